//! The `.profm` file, with which androidx's `ProfileTranscoder.java` converts a profile for a device.

use bytes::BufMut;

use super::{Record, put_body, put_deltas, read_body, read_deltas, version_of};
use crate::Result;
use crate::error::fail;
use crate::wire::{PutFields, Reader};

const MAGIC: &[u8] = b"prm\0";
const V001: &[u8] = b"001\0";
const V002: &[u8] = b"002\0";

#[derive(Clone, Copy)]
pub enum Version {
    V001,
    V002,
}

/// Adds each record's class definitions.
pub fn read(bytes: &[u8], records: &mut [Record]) -> Result<Version> {
    let (version, count, mut file) = match version_of(bytes, MAGIC)? {
        (V001, mut file) => (Version::V001, file.u8()?.into(), file),
        (V002, mut file) => (Version::V002, file.u16()?, file),
        (other, _) => fail!("metadata version {} is not one that we know", other[..3].escape_ascii()),
    };
    let body = read_body(&mut file)?;
    let mut reader = Reader::new(&body);
    let mut read_classes = |reader: &mut Reader, key: &[u8], count| {
        let class_defs = read_deltas(reader, count)?;
        if let Some(record) =
            records.iter_mut().find(|record| dex_name(record.key.as_bytes()) == dex_name(key))
        {
            record.profile.class_defs = class_defs;
        }
        Ok(())
    };
    match version {
        Version::V001 => {
            let header = |_| {
                let [key_length, classes] = reader.read::<[u16; 2]>()?;
                Ok((reader.take(key_length)?, classes))
            };
            let headers = (0..count).map(header).collect::<Result<Vec<_>>>()?;
            headers.into_iter().try_for_each(|(key, classes)| read_classes(&mut reader, key, classes))
        }
        Version::V002 => (0..count).try_for_each(|_| {
            let (_number, key, _type_ids) = (reader.u16()?, reader.short_field()?, reader.u32()?);
            let classes = reader.u16()?;
            read_classes(&mut reader, key, classes)
        }),
    }
    .map(|()| version)
}

/// A key without its APK's name.
fn dex_name(key: &[u8]) -> &[u8] {
    let last = key.rsplit(|byte| b"!:".contains(byte)).next().unwrap_or(key);
    if last.ends_with(b".apk") { b"classes.dex" } else { last }
}

pub fn write(version: Version, records: &[Record]) -> Vec<u8> {
    let mut body = Vec::new();
    let mut file = match version {
        Version::V001 => {
            for record in records {
                body.put_u16s(&[record.key.len() as u16, record.profile.class_defs.len() as u16]);
                body.put_slice(record.key.as_bytes());
            }
            records.iter().for_each(|record| put_deltas(&mut body, &record.profile.class_defs));
            [MAGIC, V001, &[records.len() as u8]].concat()
        }
        Version::V002 => {
            for (number, record) in (0..).zip(records) {
                body.put_u16_le(number);
                body.put_short_field(record.key.as_bytes());
                body.put_u32_le(record.type_ids);
                body.put_u16_le(record.profile.class_defs.len() as u16);
                put_deltas(&mut body, &record.profile.class_defs);
            }
            [MAGIC, V002, &(records.len() as u16).to_le_bytes()].concat()
        }
    };
    put_body(&mut file, &body);
    file
}
