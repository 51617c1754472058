//! Checked reading, and writing, of the integers and length-prefixed fields that binary formats are made of.

use bytes::BufMut;
use scroll::ctx::TryFromCtx;
use scroll::{Endian, Pread};

use crate::{Error, Result};

/// A place in a slice, which moves on as it is read.
#[derive(Clone)]
pub struct Reader<'a> {
    rest: &'a [u8],
    endian: Endian,
}

fn cut_short() -> Error {
    Error::new("the data is cut short")
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, endian: scroll::LE }
    }

    pub fn big_endian(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, endian: scroll::BE }
    }

    /// A little-endian reader from `offset` to the end of `bytes`.
    pub fn at(bytes: &'a [u8], offset: impl TryInto<usize>) -> Result<Self> {
        offset.try_into().ok().and_then(|offset| bytes.get(offset..)).map(Self::new).ok_or_else(cut_short)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self, length: impl TryInto<usize>) -> Result<&'a [u8]> {
        length.try_into().ok().and_then(|length| self.rest.split_off(..length)).ok_or_else(cut_short)
    }

    pub fn read<T: TryFromCtx<'a, Endian, Error = scroll::Error>>(&mut self) -> Result<T> {
        let mut length = 0;
        let value = self.rest.gread_with(&mut length, self.endian).map_err(|_| cut_short())?;
        self.rest = &self.rest[length..];
        Ok(value)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.read()
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.read()
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.read()
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.read()
    }

    /// The bytes after a 16-bit length.
    pub fn short_field(&mut self) -> Result<&'a [u8]> {
        let length = self.u16()?;
        self.take(length)
    }

    /// The bytes after a 32-bit length.
    pub fn field(&mut self) -> Result<&'a [u8]> {
        let length = self.u32()?;
        self.take(length)
    }

    /// A reader of the bytes after a 32-bit length.
    pub fn nested(&mut self) -> Result<Self> {
        Ok(Self { rest: self.field()?, endian: self.endian })
    }
}

/// Little-endian writing, beyond what [`BufMut`] has.
pub trait PutFields: BufMut {
    fn put_u16s(&mut self, values: &[u16]) {
        values.iter().for_each(|&value| self.put_u16_le(value));
    }

    fn put_u32s(&mut self, values: &[u32]) {
        values.iter().for_each(|&value| self.put_u32_le(value));
    }

    /// Writes `bytes` after their 16-bit length.
    fn put_short_field(&mut self, bytes: &[u8]) {
        self.put_u16_le(bytes.len() as u16);
        self.put_slice(bytes);
    }
}

impl PutFields for Vec<u8> {}

/// `parts` one after another, behind their 32-bit length.
pub fn field(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32).to_le_bytes(), &body[..]].concat()
}
