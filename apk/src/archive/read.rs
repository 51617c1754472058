//! Reading an archive by the rules of libziparchive's `zip_archive.cc`.
//!
//! The central directory is the authority. Flags, extra fields and checksums are not checked, because
//! Android does not check them, and app protectors falsify them to stop stricter readers.

use std::collections::HashMap;

use bytes::Bytes;

use super::{DEFLATED, DIRECTORY_HEADER, END_RECORD, Entry, LOCAL_HEADER, STORED};
use crate::error::{Within, fail};
use crate::wire::Reader;
use crate::{Result, limits};

const END_RECORD_SIZE: usize = 22;
const ZIP64_LOCATOR: u32 = 0x0706_4b50;
const ZIP64_LOCATOR_SIZE: usize = 20;
const ZIP64_EXTRA: u16 = 1;

/// A ZIP archive in memory.
#[derive(Default)]
pub struct Archive {
    pub bytes: Bytes,
    /// In the directory's order.
    pub entries: Vec<Entry>,
    pub directory_offset: usize,
    pub comment: Bytes,
    positions: HashMap<String, usize>,
}

/// What the directory says of an entry's data.
struct DirectoryHeader {
    flags: u16,
    method: u16,
    crc32: u32,
    compressed_size: u32,
    size: u32,
    local_offset: u32,
}

impl Archive {
    pub fn parse(bytes: Bytes) -> Result<Self> {
        let Some(end) = find_end_record(&bytes) else {
            if bytes.starts_with(&LOCAL_HEADER.to_le_bytes()) {
                fail!("the ZIP archive has no end record: the file is truncated");
            }
            fail!("not a ZIP archive");
        };
        let (count, offset) = locate_directory(&bytes, end).within("ZIP end record")?;
        let mut directory = Reader::at(&bytes, offset).within("ZIP directory")?;
        let mut record = Reader::new(&bytes[end + END_RECORD_SIZE - 2..]);
        let mut archive = Self {
            bytes: bytes.clone(),
            directory_offset: offset as usize,
            comment: bytes.slice_ref(record.short_field()?),
            ..Self::default()
        };
        let (mut held, mut inflated) = (0, 0u64);
        for number in 1..=count {
            let entry = read_entry(&bytes, &mut directory).within(format_args!("ZIP entry {number}"))?;
            held += entry.data.len();
            inflated = inflated.saturating_add(entry.size);
            archive.push(entry)?;
        }
        if held > bytes.len() {
            fail!("its entries overlap, as those of a ZIP bomb do");
        }
        if inflated > limits::ARCHIVE_SIZE {
            let limit = limits::ARCHIVE_SIZE >> 30;
            fail!("inflates to {inflated} bytes, past the limit of {limit} GiB: is this a ZIP bomb?");
        }
        Ok(archive)
    }

    pub fn push(&mut self, entry: Entry) -> Result<()> {
        if self.positions.insert(entry.name.clone(), self.entries.len()).is_some() {
            fail!("duplicate entry {:?}: Android refuses such an archive", entry.name);
        }
        self.entries.push(entry);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.positions.get(name).map(|&position| &self.entries[position])
    }
}

/// The last end record whose comment fits in the file.
fn find_end_record(bytes: &[u8]) -> Option<usize> {
    let last = bytes.len().checked_sub(END_RECORD_SIZE)?;
    (last.saturating_sub(u16::MAX.into())..=last).rev().find(|&at| {
        bytes[at..].starts_with(&END_RECORD.to_le_bytes())
            && Reader::new(&bytes[at + END_RECORD_SIZE - 2..]).short_field().is_ok()
    })
}

/// The number of entries, and the directory's offset.
fn locate_directory(bytes: &[u8], end: usize) -> Result<(u64, u64)> {
    let mut record = Reader::at(bytes, end + 10)?;
    let (count, size, offset) = (record.u16()?, record.u32()?, record.u32()?);
    let mut locator = Reader::at(bytes, end.saturating_sub(ZIP64_LOCATOR_SIZE))?;
    if (count == u16::MAX || size == u32::MAX || offset == u32::MAX) && locator.u32()? == ZIP64_LOCATOR {
        let (_disk, at) = (locator.u32()?, locator.u64()?);
        let mut record = Reader::at(bytes, at.saturating_add(32))?;
        let (count, _size, offset) = (record.u64()?, record.u64()?, record.u64()?);
        return Ok((count, offset));
    }
    Ok((count.into(), offset.into()))
}

fn read_entry(bytes: &Bytes, directory: &mut Reader) -> Result<Entry> {
    if directory.u32()? != DIRECTORY_HEADER {
        fail!("the directory is damaged");
    }
    let [_made_by, _needed, flags, method, _time, _date] = directory.read::<[u16; 6]>()?;
    let [crc32, compressed_size, size] = directory.read::<[u32; 3]>()?;
    let [name_length, extra_length, comment_length, _disk, _kind] = directory.read::<[u16; 5]>()?;
    let [_attributes, local_offset] = directory.read::<[u32; 2]>()?;
    let header = DirectoryHeader { flags, method, crc32, compressed_size, size, local_offset };
    let name = directory.take(name_length)?;
    let Some(name) = str::from_utf8(name).ok().filter(|name| !name.contains('\0')) else {
        fail!("the name \"{}\" has a NUL or is not UTF-8, which Android refuses", name.escape_ascii());
    };
    let extra = directory.take(extra_length)?;
    directory.take(comment_length)?;
    locate_data(bytes, name, &header, extra).within(name.escape_debug())
}

fn locate_data(bytes: &Bytes, name: &str, header: &DirectoryHeader, extra: &[u8]) -> Result<Entry> {
    let mut wide = Reader::new(zip64_extra(extra).unwrap_or_default());
    let [size, compressed_size, local_offset] = [header.size, header.compressed_size, header.local_offset]
        .map(|value| if value == u32::MAX { wide.u64().unwrap_or(value.into()) } else { value.into() });

    let mut local = Reader::at(bytes, local_offset)?;
    if local.u32()? != LOCAL_HEADER {
        fail!("no local header at offset {local_offset}");
    }
    local.take(22)?;
    let name_and_extra = usize::from(local.u16()?) + usize::from(local.u16()?);
    local.take(name_and_extra)?;

    let stored = match header.method {
        STORED => true,
        DEFLATED => size == 0 && compressed_size == 0,
        // Android's readers disagree on any other method, so the checksum decides.
        _ => local.clone().take(size).is_ok_and(|data| crc32fast::hash(data) == header.crc32),
    };
    let entry = Entry {
        name: name.to_owned(),
        offset: (bytes.len() - local.rest().len()) as u64,
        data: bytes.slice_ref(local.take(if stored { size } else { compressed_size })?),
        stored,
        size,
        crc32: header.crc32,
        flagged_encrypted: header.flags & 1 != 0,
        sha256: None,
    };
    // With a false checksum too, what does not inflate is taken as stored, as the asset loader takes it.
    if !stored && header.method != DEFLATED && size == compressed_size && entry.stream(|_| Ok(())).is_err() {
        return Ok(Entry { stored: true, ..entry });
    }
    Ok(entry)
}

fn zip64_extra(extra: &[u8]) -> Option<&[u8]> {
    let mut fields = Reader::new(extra);
    loop {
        if let (ZIP64_EXTRA, data) = (fields.u16().ok()?, fields.short_field().ok()?) {
            return Some(data);
        }
    }
}
