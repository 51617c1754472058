//! Version 015, ART's own from API level 31 (`libprofile/profile/profile_compilation_info.cc`).

use std::borrow::Cow;

use bytes::BufMut;

use super::{MAGIC, Record, check_count, put_deltas, read_deltas};
use crate::archive::{deflate_zlib, inflate_zlib};
use crate::wire::{PutFields, Reader, field};
use crate::{Error, Result};

pub const VERSION: &[u8] = b"015\0";
const DEX_FILES: u32 = 0;
const CLASSES: u32 = 2;
const METHODS: u32 = 3;

pub fn read(file: &[u8], mut header: Reader) -> Result<Vec<Record>> {
    let table = (0..header.u32()?).map(|_| header.read()).collect::<Result<Vec<[u32; 4]>>>()?;
    let section = |kind| match table.iter().find(|row| row[0] == kind) {
        None => Ok(Cow::Borrowed(&[][..])),
        Some(&[_, offset, size, 0]) => Reader::at(file, offset)?.take(size).map(Cow::Borrowed),
        Some(&[_, offset, size, _]) => inflate_zlib(Reader::at(file, offset)?.take(size)?).map(Cow::Owned),
    };
    let [dex_files, classes, methods] = [section(DEX_FILES)?, section(CLASSES)?, section(METHODS)?];

    let mut records = Vec::new();
    let mut reader = Reader::new(&dex_files);
    let count = reader.u16()?;
    check_count(count.into())?;
    for _ in 0..count {
        let [crc32, type_ids, method_ids] = reader.read::<[u32; 3]>()?;
        let key = String::from_utf8_lossy(reader.short_field()?).into();
        records.push(Record { key, crc32, type_ids, method_ids, ..Record::default() });
    }
    let unlisted = || Error::new("a section is about a DEX file that is not listed");
    let mut reader = Reader::new(&classes);
    while !reader.is_empty() {
        let record = records.get_mut(usize::from(reader.u16()?)).ok_or_else(unlisted)?;
        let count = reader.u16()?;
        record.profile.types = read_deltas(&mut reader, count)?;
        // Higher indices name extra descriptors: classes that the DEX file does not have.
        record.profile.types.retain(|&index| u32::from(index) < record.type_ids);
    }
    let mut reader = Reader::new(&methods);
    while !reader.is_empty() {
        let record = records.get_mut(usize::from(reader.u16()?)).ok_or_else(unlisted)?;
        let mut data = reader.nested()?;
        let flags = data.u16()?;
        record.read_bitmap(&mut data, flags)?;
        record.read_hot(data, |reader, types| reader.take(2 * usize::from(types)).map(drop))?;
    }
    Ok(records)
}

pub fn write(records: &[Record]) -> Vec<u8> {
    let mut dex_files = (records.len() as u16).to_le_bytes().to_vec();
    let (mut classes, mut methods) = (Vec::new(), Vec::new());
    for (number, record) in (0u16..).zip(records) {
        dex_files.put_u32s(&[record.crc32, record.type_ids, record.method_ids]);
        dex_files.put_short_field(record.key.as_bytes());
        if !record.profile.types.is_empty() {
            classes.put_u16s(&[number, record.profile.types.len() as u16]);
            put_deltas(&mut classes, &record.profile.types);
        }
        let flags = record.profile.methods.values().fold(0, |all, flags| all | flags.bits());
        if flags != 0 {
            methods.put_u16_le(number);
            methods.extend(field(&[&flags.to_le_bytes(), &record.bitmap(flags), &record.hot_bytes()]));
        }
    }
    let mut sections = vec![(DEX_FILES, dex_files), (CLASSES, classes), (METHODS, methods)];
    sections.retain(|(_, body)| !body.is_empty());

    let (mut file, mut bodies) = ([MAGIC, VERSION].concat(), Vec::new());
    file.put_u32_le(sections.len() as u32);
    let start = file.len() + 16 * sections.len();
    for (kind, body) in sections {
        let deflated = deflate_zlib(&body);
        file.put_u32s(&[kind, (start + bodies.len()) as u32, deflated.len() as u32, body.len() as u32]);
        bodies.extend(deflated);
    }
    [file, bodies].concat()
}
