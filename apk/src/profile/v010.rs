//! Version 010, which builds put in APKs (profgen's `ArtProfileSerializer.kt`).

use bytes::BufMut;

use super::{MAGIC, MethodFlags, Record, put_body, put_deltas, read_body, read_deltas};
use crate::Result;
use crate::wire::{PutFields, Reader};

pub const VERSION: &[u8] = b"010\0";
const BITMAP_FLAGS: u16 = MethodFlags::STARTUP.union(MethodFlags::POST_STARTUP).bits();

pub fn read(mut file: Reader) -> Result<Vec<Record>> {
    let count = file.u8()?;
    let body = read_body(&mut file)?;
    let mut reader = Reader::new(&body);
    let mut headers = Vec::new();
    for _ in 0..count {
        let [key_length, classes] = reader.read::<[u16; 2]>()?;
        let [hot_size, crc32, method_ids] = reader.read::<[u32; 3]>()?;
        let key = String::from_utf8_lossy(reader.take(key_length)?).into();
        headers.push((Record { key, crc32, method_ids, ..Record::default() }, classes, hot_size));
    }
    let read_data = |(mut record, classes, hot_size): (Record, u16, u32)| {
        record.read_hot(Reader::new(reader.take(hot_size)?), skip_receivers)?;
        record.profile.types = read_deltas(&mut reader, classes)?;
        record.read_bitmap(&mut reader, BITMAP_FLAGS)?;
        Ok(record)
    };
    headers.into_iter().map(read_data).collect()
}

fn skip_receivers(reader: &mut Reader, dex_files: u8) -> Result<()> {
    for _ in 0..dex_files {
        let (_dex, types) = (reader.u8()?, reader.u8()?);
        reader.take(2 * usize::from(types))?;
    }
    Ok(())
}

pub fn write(records: &[Record]) -> Vec<u8> {
    let (mut headers, mut data) = (Vec::new(), Vec::new());
    for record in records {
        let hot = record.hot_bytes();
        headers.put_u16s(&[record.key.len() as u16, record.profile.types.len() as u16]);
        headers.put_u32s(&[hot.len() as u32, record.crc32, record.method_ids]);
        headers.put_slice(record.key.as_bytes());
        data.extend(hot);
        put_deltas(&mut data, &record.profile.types);
        data.extend(record.bitmap(BITMAP_FLAGS));
    }
    let mut file = [MAGIC, VERSION, &[records.len() as u8]].concat();
    put_body(&mut file, &[headers, data].concat());
    file
}
