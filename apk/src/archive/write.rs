//! Laying out an archive: aligned, with fixed times and no data descriptors.

use bytes::{BufMut, Bytes};

use super::{DEFLATED, DIRECTORY_HEADER, END_RECORD, Entry, LOCAL_HEADER, Rope, STORED};
use crate::Result;
use crate::error::fail;
use crate::wire::PutFields;

const VERSION: u16 = 20;
const UTF8_NAME: u16 = 1 << 11;
/// 1 January 1981 at 01:01, as the Android Gradle plugin writes it.
const TIME_AND_DATE: [u16; 2] = [0x0821, 0x0221];
/// The extra field that pads to an alignment (apksig's `ApkSigner.java`), and its least size.
const ALIGNMENT_EXTRA: u16 = 0xd935;
const ALIGNMENT_EXTRA_SIZE: usize = 6;
const LOCAL_HEADER_SIZE: usize = 30;
/// Room kept under 4 GiB for a signing block.
const SIGNING_ROOM: usize = 1 << 20;

/// An archive in the sections that an APK signature covers.
pub struct Sections {
    /// The local headers and the data.
    pub body: Rope,
    pub directory: Vec<u8>,
    count: u16,
    comment: Bytes,
}

impl Sections {
    pub fn lay_out(entries: &[Entry], comment: Bytes, aligned: bool) -> Result<Self> {
        let Ok(count) = u16::try_from(entries.len()) else {
            fail!("{} entries are too many: a package holds at most 65,535", entries.len());
        };
        let (mut body, mut directory) = (Rope::default(), Vec::new());
        for entry in entries {
            let Ok(size) = u32::try_from(entry.size) else {
                fail!("{}: a package cannot hold an entry of 4 GiB or more", entry.name.escape_debug());
            };
            let mut shared = Vec::with_capacity(24);
            shared.put_u16s(&[VERSION, UTF8_NAME, if entry.stored { STORED } else { DEFLATED }]);
            shared.put_u16s(&TIME_AND_DATE);
            shared.put_u32s(&[entry.crc32, entry.data.len() as u32, size]);
            shared.put_u16_le(entry.name.len() as u16);

            directory.put_u32_le(DIRECTORY_HEADER);
            directory.put_u16_le(VERSION);
            directory.put_slice(&shared);
            // No extra field, comment, disk number or attributes.
            directory.put_bytes(0, 12);
            directory.put_u32_le(body.len() as u32);
            directory.put_slice(entry.name.as_bytes());

            let unpadded = body.len() + LOCAL_HEADER_SIZE + entry.name.len();
            let extra = padding(unpadded, if aligned { entry.alignment() } else { 1 });
            let extra_length = (extra.len() as u16).to_le_bytes();
            let signature = LOCAL_HEADER.to_le_bytes();
            body.push([&signature, &shared[..], &extra_length, entry.name.as_bytes(), &extra].concat());
            body.push(entry.data.clone());
        }
        if u32::try_from(body.len() + directory.len() + SIGNING_ROOM).is_err() {
            fail!("the package would reach 4 GiB, which Android's signatures do not allow");
        }
        Ok(Self { body, directory, count, comment })
    }

    /// The end record, for a directory that starts `gap` bytes after the body.
    pub fn end_record(&self, gap: usize) -> Vec<u8> {
        let mut record = END_RECORD.to_le_bytes().to_vec();
        record.put_u16s(&[0, 0, self.count, self.count]);
        record.put_u32s(&[self.directory.len() as u32, (self.body.len() + gap) as u32]);
        record.put_short_field(&self.comment);
        record
    }
}

/// The extra field that moves data from `offset` to a multiple of `alignment`.
fn padding(offset: usize, alignment: u16) -> Vec<u8> {
    let mut extra = Vec::new();
    if alignment > 1 {
        let length = (offset + ALIGNMENT_EXTRA_SIZE).next_multiple_of(alignment.into()) - offset;
        extra.put_u16s(&[ALIGNMENT_EXTRA, length as u16 - 4, alignment]);
        extra.resize(length, 0);
    }
    extra
}
