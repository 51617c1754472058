//! The strings of binary XML, with the resource ids of those that name attributes.
//!
//! Old strings are written back as the bytes that they were, so junk in them does no harm.

use bytes::{BufMut, Bytes};

use super::binary::{Chunk, put_chunk};
use crate::wire::{PutFields, Reader};
use crate::{Result, limits};

pub const STRING_POOL: u16 = 0x0001;
pub const RESOURCE_MAP: u16 = 0x0180;
/// The index that stands for no string.
pub const NO_STRING: u32 = u32::MAX;
const HEADER_SIZE: u16 = 28;
const UTF8: u32 = 0x100;

#[derive(Clone, Default)]
pub struct Pool {
    utf8: bool,
    offsets: Vec<u32>,
    data: Bytes,
    /// The resource id of each of the first strings.
    pub ids: Vec<u32>,
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

impl Pool {
    pub fn read(strings: &Chunk, map: Option<&Chunk>) -> Result<Self> {
        let mut header = Reader::at(&strings.bytes, 8)?;
        let [count, styles, flags, start, styles_start] = header.read::<[u32; 5]>()?;
        let end = if styles == 0 { strings.bytes.len() } else { styles_start as usize };
        let data = Reader::at(&strings.bytes, start)?.take(end.saturating_sub(start as usize))?;
        let offsets = words(Reader::new(strings.body()).take(u64::from(count) * 4)?);
        let mut ids = map.map_or_else(Vec::new, |map| words(map.body()));
        ids.truncate(offsets.len());
        Ok(Self { utf8: flags & UTF8 != 0, offsets, data: strings.bytes.slice_ref(data), ids })
    }

    /// The string at `index`, unless there is none or it is broken.
    pub fn get(&self, index: u32) -> Option<String> {
        let mut reader = Reader::at(&self.data, *self.offsets.get(index as usize)?).ok()?;
        if self.utf8 {
            let mut length = || match reader.u8().ok()? {
                short @ ..0x80 => Some(usize::from(short)),
                high => Some(usize::from(high & 0x7f) << 8 | usize::from(reader.u8().ok()?)),
            };
            let (_units, bytes) = (length()?, length()?);
            return Some(
                String::from_utf8_lossy(reader.take(bytes.min(limits::MANIFEST_STRING_UNITS)).ok()?).into(),
            );
        }
        let units = match reader.u16().ok()? {
            short @ ..0x8000 => usize::from(short),
            high => usize::from(high & 0x7fff) << 16 | usize::from(reader.u16().ok()?),
        };
        Some(String::from_utf16le_lossy(reader.take(2 * units.min(limits::MANIFEST_STRING_UNITS)).ok()?))
    }

    fn encode(&self, text: &str, data: &mut Vec<u8>) {
        let units: Vec<u16> = text.encode_utf16().collect();
        if self.utf8 {
            for length in [units.len(), text.len()] {
                if length >= 0x80 {
                    data.put_u8((length >> 8) as u8 | 0x80);
                }
                data.put_u8(length as u8);
            }
            data.put_slice(text.as_bytes());
            data.put_u8(0);
        } else {
            if units.len() >= 0x8000 {
                data.put_u16_le((units.len() >> 16) as u16 | 0x8000);
            }
            data.put_u16_le(units.len() as u16);
            data.put_u16s(&units);
            data.put_u16_le(0);
        }
    }
}

/// A pool with strings added. New attribute names must join the strings that have ids, at the front,
/// which moves the rest up. Other new strings go last.
pub struct GrownPool<'a> {
    old: &'a Pool,
    names: Vec<(u32, &'a str)>,
    added: Vec<&'a str>,
}

impl<'a> GrownPool<'a> {
    /// Takes the id and name of each new attribute.
    pub fn new(old: &'a Pool, mut names: Vec<(u32, &'a str)>) -> Self {
        names.sort_unstable();
        names.dedup();
        Self { old, names, added: Vec::new() }
    }

    /// The new index of an old string. An index that named no string still names none.
    pub fn moved(&self, index: u32) -> u32 {
        match index as usize {
            old if old < self.old.ids.len() => index,
            old if old < self.old.offsets.len() => index + self.names.len() as u32,
            _ => NO_STRING,
        }
    }

    /// The index of a new attribute's name.
    pub fn name(&self, id: u32, name: &str) -> u32 {
        (self.old.ids.len() + self.names.partition_point(|&other| other < (id, name))) as u32
    }

    /// The index of a new string.
    pub fn add(&mut self, text: &'a str) -> u32 {
        let position = self.added.iter().position(|&other| other == text).unwrap_or_else(|| {
            self.added.push(text);
            self.added.len() - 1
        });
        (self.old.offsets.len() + self.names.len() + position) as u32
    }

    /// Writes the string pool and the resource map.
    pub fn write(&self, out: &mut Vec<u8>) {
        let pad = |data: &mut Vec<u8>| data.resize(data.len().next_multiple_of(4), 0);
        let mut data = self.old.data.to_vec();
        pad(&mut data);
        let mut append = |text: &str| {
            let offset = data.len() as u32;
            self.old.encode(text, &mut data);
            offset
        };
        let (mapped, unmapped) = self.old.offsets.split_at(self.old.ids.len());
        let mut offsets = mapped.to_vec();
        offsets.extend(self.names.iter().map(|(_, name)| append(name)));
        offsets.extend(unmapped);
        offsets.extend(self.added.iter().map(|text| append(text)));
        pad(&mut data);

        let (count, flags) = (offsets.len() as u32, if self.old.utf8 { UTF8 } else { 0 });
        let mut strings = Vec::new();
        strings.put_u32s(&[count, 0, flags, u32::from(HEADER_SIZE) + 4 * count, 0]);
        strings.put_u32s(&offsets);
        strings.put_slice(&data);
        put_chunk(out, STRING_POOL, HEADER_SIZE, &strings);

        let mut map = Vec::new();
        map.put_u32s(&self.old.ids);
        self.names.iter().for_each(|&(id, _)| map.put_u32_le(id));
        put_chunk(out, RESOURCE_MAP, 8, &map);
    }
}
