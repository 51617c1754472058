//! Baseline profiles: the methods and classes that ART compiles and loads ahead of time.
//!
//! A profile holds raw indices, and knows each DEX file by its CRC-32. So ART drops it after any
//! rewrite, unless its indices are renumbered and its checksums renewed.

mod metadata;
mod v010;
mod v015;

use std::collections::{BTreeMap, BTreeSet};

use bytes::BufMut;

use crate::archive::{deflate_zlib, inflate_zlib};
use crate::error::fail;
use crate::wire::{PutFields, Reader};
use crate::{Result, limits};

const MAGIC: &[u8] = b"pro\0";

bitflags::bitflags! {
    /// What a profile says of a method.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
    pub struct MethodFlags: u16 {
        /// It runs often.
        const HOT = 1;
        /// It runs during start-up.
        const STARTUP = 2;
        /// It runs after start-up.
        const POST_STARTUP = 4;
        // Newer runtimes have more.
        const _ = !0;
    }
}

/// What a baseline profile says of one DEX file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DexProfile {
    /// The listed methods, by method index.
    pub methods: BTreeMap<u16, MethodFlags>,
    /// The start-up classes, by type index.
    pub types: BTreeSet<u16>,
    /// The same classes by the index of their definition, which Android 7 wants.
    pub class_defs: BTreeSet<u16>,
}

impl DexProfile {
    /// A profile in which each of a DEX file's first `count` method ids is hot, from start-up on.
    pub fn all_hot(count: usize) -> Self {
        let flags = MethodFlags::HOT | MethodFlags::STARTUP | MethodFlags::POST_STARTUP;
        Self { methods: (0..=u16::MAX).take(count).map(|index| (index, flags)).collect(), ..Self::default() }
    }

    /// Adds what `old` says, given where each of its indices went in this profile's DEX file.
    ///
    /// Each function gives `None` for what went elsewhere. That includes a method or class that this
    /// file only refers to, if another new file has its definition. The indices that they are asked
    /// about come from the app, and may be out of range.
    pub fn carry(
        &mut self,
        old: &Self,
        method: impl Fn(u16) -> Option<u16>,
        type_id: impl Fn(u16) -> Option<u16>,
        class_def: impl Fn(u16) -> Option<u16>,
    ) {
        self.methods.extend(old.methods.iter().filter_map(|(&index, &flags)| Some((method(index)?, flags))));
        self.types.extend(old.types.iter().copied().filter_map(type_id));
        self.class_defs.extend(old.class_defs.iter().copied().filter_map(class_def));
    }

    /// Whether it lists nothing.
    pub fn is_empty(&self) -> bool {
        self.methods.is_empty() && self.types.is_empty() && self.class_defs.is_empty()
    }
}

/// One DEX file in a profile.
#[derive(Clone, Default)]
pub(crate) struct Record {
    /// Such as `classes2.dex`, or `base.apk!classes2.dex`.
    pub key: String,
    pub crc32: u32,
    pub method_ids: u32,
    pub type_ids: u32,
    pub profile: DexProfile,
}

/// A `.prof` file, with what its `.profm` file adds.
#[derive(Clone)]
pub(crate) struct Profile {
    pub records: Vec<Record>,
    version: Version,
    metadata: Option<metadata::Version>,
}

#[derive(Clone, Copy)]
enum Version {
    V010,
    V015,
}

impl Profile {
    pub fn parse(prof: &[u8], profm: Option<&[u8]>) -> Result<Self> {
        let (version, mut records) = match version_of(prof, MAGIC)? {
            (v010::VERSION, reader) => (Version::V010, v010::read(reader)?),
            (v015::VERSION, reader) => (Version::V015, v015::read(prof, reader)?),
            (other, _) => fail!("version {} is not one that we know", other[..3].escape_ascii()),
        };
        let metadata = profm.map(|profm| metadata::read(profm, &mut records)).transpose()?;
        Ok(Self { records, version, metadata })
    }

    /// The key of the DEX file called `name`, in the style of this profile's keys.
    pub fn key_for(&self, name: &str) -> String {
        let first = self.records.first().and_then(|record| record.key.split(['!', ':']).next());
        match first.filter(|apk| apk.ends_with(".apk")) {
            Some(apk) if name == "classes.dex" => apk.to_owned(),
            Some(apk) => format!("{apk}!{name}"),
            None => name.to_owned(),
        }
    }

    /// A `.prof` file with `records`, and a `.profm` file if this has one, in this profile's versions.
    pub fn write(&self, records: &[Record]) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        check_count(records.len())?;
        let prof = match self.version {
            Version::V010 => v010::write(records),
            Version::V015 => v015::write(records),
        };
        Ok((prof, self.metadata.map(|version| metadata::write(version, records))))
    }
}

fn check_count(dex_files: usize) -> Result<()> {
    if dex_files > limits::PROFILED_DEX_FILES {
        fail!("a profile lists at most {} DEX files, not {dex_files}", limits::PROFILED_DEX_FILES);
    }
    Ok(())
}

/// A file's version, and a reader of what follows it.
fn version_of<'a>(bytes: &'a [u8], magic: &[u8]) -> Result<(&'a [u8], Reader<'a>)> {
    let mut reader = Reader::new(bytes);
    if reader.take(4)? != magic {
        fail!("not an ART profile");
    }
    Ok((reader.take(4)?, reader))
}

/// Reads a zlib stream after its two sizes.
fn read_body(reader: &mut Reader) -> Result<Vec<u8>> {
    let _inflated_size = reader.u32()?;
    inflate_zlib(reader.field()?)
}

fn put_body(out: &mut Vec<u8>, body: &[u8]) {
    let deflated = deflate_zlib(body);
    out.put_u32s(&[body.len() as u32, deflated.len() as u32]);
    out.extend(deflated);
}

/// Reads ascending indices, each stored as its distance from the last.
fn read_deltas(reader: &mut Reader, count: u16) -> Result<BTreeSet<u16>> {
    let mut index = 0u16;
    let next = |_| {
        index = index.wrapping_add(reader.u16()?);
        Ok(index)
    };
    (0..count).map(next).collect()
}

fn deltas(indices: impl IntoIterator<Item = u16>) -> impl Iterator<Item = u16> {
    indices.into_iter().scan(0, |last, index| Some(index - std::mem::replace(last, index)))
}

fn put_deltas(out: &mut Vec<u8>, indices: &BTreeSet<u16>) {
    deltas(indices.iter().copied()).for_each(|delta| out.put_u16_le(delta));
}

/// The parts that both versions encode alike.
impl Record {
    /// Reads the hot methods. Their inline caches hold code offsets, which a rewrite makes wrong,
    /// so `skip_receivers` passes over each one's list of a given length.
    fn read_hot(
        &mut self,
        mut reader: Reader,
        skip_receivers: fn(&mut Reader, u8) -> Result<()>,
    ) -> Result<()> {
        // Lengths that stand for missing types and for a megamorphic call, with no list.
        const NO_RECEIVERS: [u8; 2] = [6, 7];
        let mut index = 0u16;
        while !reader.is_empty() {
            index = index.wrapping_add(reader.u16()?);
            *self.profile.methods.entry(index).or_default() |= MethodFlags::HOT;
            for _ in 0..reader.u16()? {
                let (_pc, length) = (reader.u16()?, reader.u8()?);
                if !NO_RECEIVERS.contains(&length) {
                    skip_receivers(&mut reader, length)?;
                }
            }
        }
        Ok(())
    }

    fn methods_with(&self, flag: MethodFlags) -> impl Iterator<Item = u16> {
        let listed = self.profile.methods.iter().filter(move |(_, flags)| flags.contains(flag));
        listed.map(|(&index, _)| index).filter(|&index| u32::from(index) < self.method_ids)
    }

    fn hot_bytes(&self) -> Vec<u8> {
        let with_no_caches = |delta: u16| u32::from(delta).to_le_bytes();
        deltas(self.methods_with(MethodFlags::HOT)).flat_map(with_no_caches).collect()
    }

    /// Reads a bitmap that has a row for each of `flags`, with a bit for each method id.
    fn read_bitmap(&mut self, reader: &mut Reader, flags: u16) -> Result<()> {
        let width = self.method_ids as usize;
        let bitmap = reader.take((rows(flags).count() * width).div_ceil(8))?;
        for (row, flag) in rows(flags).enumerate() {
            for index in (0..=u16::MAX).take(width) {
                let bit = row * width + usize::from(index);
                if bitmap[bit / 8] >> (bit % 8) & 1 != 0 {
                    *self.profile.methods.entry(index).or_default() |= flag;
                }
            }
        }
        Ok(())
    }

    fn bitmap(&self, flags: u16) -> Vec<u8> {
        let width = self.method_ids as usize;
        let mut bitmap = vec![0; (rows(flags).count() * width).div_ceil(8)];
        for (row, flag) in rows(flags).enumerate() {
            for bit in self.methods_with(flag).map(|index| row * width + usize::from(index)) {
                bitmap[bit / 8] |= 1 << (bit % 8);
            }
        }
        bitmap
    }
}

/// Each of `flags` that has a row in a bitmap, which all but the first do.
fn rows(flags: u16) -> impl Iterator<Item = MethodFlags> {
    (1..u16::BITS)
        .map(|bit| 1 << bit)
        .filter(move |flag| flags & flag != 0)
        .map(MethodFlags::from_bits_retain)
}
