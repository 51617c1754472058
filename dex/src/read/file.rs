//! A file's header and map.

use rayon::prelude::*;

use super::{Budget, ClassDef, Cursor, pools};
use crate::format::{
    CHECKSUMMED_FROM, CONTAINER_HEADER_SIZE, ENDIAN_TAG, HEADER_SIZE, Header, MapItem, adler32,
};
use crate::{Dex, Error, Pools, Result, Version};

/// A DEX file, or one member of a version 041 container.
#[derive(Debug, Clone)]
pub struct DexFile<'a> {
    /// What offsets count from: the file, or the whole container.
    pub bytes: &'a [u8],
    /// Where the header lies in `bytes`.
    pub header_offset: usize,
    /// The header, as stored.
    pub header: Header,
    /// The version in the magic.
    pub version: Version,
    /// The map, as stored.
    pub map: Vec<MapItem>,
    /// The id tables, in which every index is known to be valid.
    pub pools: Pools<'a>,
}

impl<'a> DexFile<'a> {
    /// Reads a file that is not a container of several.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        match <[Self; 1]>::try_from(Self::parse_all(bytes)?) {
            Ok([file]) => Ok(file),
            Err(files) => Err(Error::new(format_args!("this is a container of {} DEX files", files.len()))),
        }
    }

    /// Reads a file, or each member of a container.
    pub fn parse_all(bytes: &'a [u8]) -> Result<Vec<Self>> {
        let budget = Budget::for_file(bytes);
        let mut files = vec![Self::parse_at(bytes, 0, &budget)?];
        while let Some(last) = files.last()
            && last.version == Version::V041
            && last.end() < bytes.len()
        {
            files.push(Self::parse_at(bytes, last.end(), &budget)?);
        }
        Ok(files)
    }

    fn parse_at(bytes: &'a [u8], header_offset: usize, budget: &Budget) -> Result<Self> {
        let (header, version) = read_header(bytes, header_offset)?;
        let mut cursor = Cursor::new(bytes, header.map_off);
        let count = cursor.read()?;
        budget.spend(cursor.fitting(count, 12)?)?;
        let map = cursor.list(count, 12, Cursor::read)?;
        Cursor::new(bytes, header.class_defs.offset).fitting(header.class_defs.size, ClassDef::SIZE)?;
        let pools = pools::read(bytes, &header, &map, budget)?;
        Ok(Self { bytes, header_offset, header, version, map, pools })
    }

    fn end(&self) -> usize {
        self.header_offset + self.header.file_size as usize
    }

    /// Fails if the Adler-32 in the header is not that of the contents. Android refuses such a file.
    pub fn check_checksum(&self) -> Result<()> {
        let contents = &self.bytes[self.header_offset + CHECKSUMMED_FROM..self.end()];
        let (actual, stated) = (adler32(contents), self.header.checksum);
        if actual == stated {
            return Ok(());
        }
        Err(Error::new(format_args!(
            "the file is damaged: its checksum is {actual:08x}, and its header says {stated:08x}"
        )))
    }

    /// How many classes the file defines.
    pub fn class_count(&self) -> usize {
        self.header.class_defs.size as usize
    }

    /// The class at `index`, which must be below [`class_count`](Self::class_count).
    pub fn class(&self, index: usize) -> Result<ClassDef<'_, 'a>> {
        assert!(index < self.class_count());
        ClassDef::read(self, self.header.class_defs.offset as usize + index * ClassDef::SIZE)
    }

    /// The classes, in the file's order.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = Result<ClassDef<'_, 'a>>> {
        (0..self.class_count()).map(|index| self.class(index))
    }

    /// Makes the editable model, on all cores. Code stays as it is stored.
    pub fn into_model(self) -> Result<Dex<'a>> {
        let budget = Budget::for_file(self.bytes);
        let load = |index| self.class(index)?.load_within(&budget);
        let classes: Vec<_> = (0..self.class_count()).into_par_iter().map(load).collect();
        let classes = classes.into_iter().collect::<Result<_>>()?;
        let version = if self.version == Version::V041 { Version::V039 } else { self.version };
        Ok(Dex { version, pools: self.pools, classes })
    }
}

impl<'a> Dex<'a> {
    /// Reads a file that is not a container of several, and checks its checksum.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let file = DexFile::parse(bytes)?;
        file.check_checksum()?;
        file.into_model()
    }
}

fn read_header(bytes: &[u8], offset: usize) -> Result<(Header, Version)> {
    let fail = |message: std::fmt::Arguments<'_>| Err(Error::at(offset, message));
    let rest = &bytes[offset..];
    if rest.starts_with(b"cdex") {
        return fail(format_args!(
            "this is compact DEX, which only ART's own caches hold; use the app's APK"
        ));
    }
    if !rest.starts_with(b"dex\n") {
        return fail(format_args!("not a DEX file"));
    }
    let mut cursor = Cursor { bytes, offset };
    let Ok(header) = cursor.read::<Header>() else {
        return fail(format_args!("the file is truncated inside its header, after {} bytes", rest.len()));
    };
    let Some(version) = Version::from_magic(header.magic) else {
        return fail(format_args!("DEX version {} is unknown", header.magic[4..7].escape_ascii()));
    };
    let header_size = if version == Version::V041 { CONTAINER_HEADER_SIZE } else { HEADER_SIZE };
    let size = header.file_size as usize;
    if header.endian_tag != ENDIAN_TAG {
        return fail(format_args!("the byte-order tag is {:#x}, not {ENDIAN_TAG:#x}", header.endian_tag));
    }
    if header.header_size as usize != header_size || size < header_size {
        return fail(format_args!("the header's sizes are impossible for version {version}"));
    }
    if size > rest.len() {
        return fail(format_args!("the file is truncated: it has {} of {size} bytes", rest.len()));
    }
    if version == Version::V041
        && [cursor.read::<u32>()?, cursor.read()?] != [bytes.len(), offset].map(|n| n as u32)
    {
        return fail(format_args!("the container is truncated, or this member is misplaced in it"));
    }
    Ok((header, version))
}
