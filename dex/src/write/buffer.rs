//! Appending the format's primitives to a vector.

use scroll::ctx::{SizeWith, TryIntoCtx};
use scroll::{Endian, LE};

pub(super) trait Put {
    /// Appends an integer or a fixed-size item.
    fn put<T: TryIntoCtx<Endian, Error = scroll::Error> + SizeWith<Endian>>(&mut self, item: T);
    fn put_uleb(&mut self, value: u32);
    fn put_sleb(&mut self, value: i32);
    /// Appends zeros until the length is a multiple of `alignment`.
    fn align(&mut self, alignment: usize);
}

impl Put for Vec<u8> {
    #[inline]
    fn put<T: TryIntoCtx<Endian, Error = scroll::Error> + SizeWith<Endian>>(&mut self, item: T) {
        let start = self.len();
        self.resize(start + T::size_with(&LE), 0);
        item.try_into_ctx(&mut self[start..], LE).expect("the room was just made");
    }

    #[inline]
    fn put_uleb(&mut self, mut value: u32) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn put_sleb(&mut self, mut value: i32) {
        while !(-0x40..0x40).contains(&value) {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8 & 0x7f);
    }

    #[inline]
    fn align(&mut self, alignment: usize) {
        self.resize(self.len().next_multiple_of(alignment), 0);
    }
}
