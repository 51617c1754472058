//! Reading forward through a file, with bounds and indices checked.

use std::sync::atomic::{AtomicUsize, Ordering};

use scroll::ctx::TryFromCtx;
use scroll::{Endian, LE, Pread, Sleb128, Uleb128};

use crate::format::NO_INDEX;
use crate::{Counts, Error, Id, Result, TypeId, limits};

/// A position in a file.
#[derive(Debug, Clone)]
pub(crate) struct Cursor<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], offset: u32) -> Self {
        Self { bytes, offset: offset as usize }
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::at(self.offset, message)
    }

    #[cold]
    fn ended(&self) -> Error {
        self.error(format_args!("an item runs past the end of the file ({} bytes)", self.bytes.len()))
    }

    #[inline]
    pub fn read<T: TryFromCtx<'a, Endian, Error = scroll::Error>>(&mut self) -> Result<T> {
        self.bytes.gread_with(&mut self.offset, LE).map_err(|_| self.ended())
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.offset).ok_or_else(|| self.ended())?;
        self.offset += 1;
        Ok(byte)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.bytes.get(self.offset..).and_then(|rest| rest.get(..length));
        let taken = taken.ok_or_else(|| self.ended())?;
        self.offset += length;
        Ok(taken)
    }

    #[inline]
    pub fn uleb(&mut self) -> Result<u32> {
        if let Some(&byte @ ..0x80) = self.bytes.get(self.offset) {
            self.offset += 1;
            return Ok(byte.into());
        }
        Uleb128::read(self.bytes, &mut self.offset).map(|value| value as u32).map_err(|_| self.ended())
    }

    pub fn sleb(&mut self) -> Result<i32> {
        Sleb128::read(self.bytes, &mut self.offset).map(|value| value as i32).map_err(|_| self.ended())
    }

    /// Checks that `count` items of at least `size` bytes can follow, before anything is allocated for them.
    pub fn fitting(&self, count: u32, size: usize) -> Result<usize> {
        self.clone().take((count as usize).saturating_mul(size)).map(|_| count as usize)
    }

    /// Reads `count` items of at least `size` bytes.
    pub fn list<T>(
        &mut self,
        count: u32,
        size: usize,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(self.fitting(count, size)?);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Checks an index that was just read.
    #[inline]
    pub fn id<I: Id>(&self, index: u32, counts: &Counts) -> Result<I> {
        let count = counts.of(I::KIND);
        if (index as usize) < count {
            return Ok(I::new(index));
        }
        Err(self.error(format_args!("{} {index} does not exist; the file has {count}", I::KIND.name())))
    }

    pub fn optional_id<I: Id>(&self, index: u32, counts: &Counts) -> Result<Option<I>> {
        (index != NO_INDEX).then(|| self.id(index, counts)).transpose()
    }

    pub fn uleb_id<I: Id>(&mut self, counts: &Counts) -> Result<I> {
        let index = self.uleb()?;
        self.id(index, counts)
    }

    /// Reads a `uleb128p1` index.
    pub fn optional_uleb_id<I: Id>(&mut self, counts: &Counts) -> Result<Option<I>> {
        let index = self.uleb()?.wrapping_sub(1);
        self.optional_id(index, counts)
    }

    /// Reads the `type_list` here. At offset 0 it is empty.
    pub fn type_list<C: FromIterator<TypeId>>(mut self, counts: &Counts, budget: &Budget) -> Result<C> {
        let count = if self.offset == 0 { 0 } else { self.read()? };
        budget.spend(self.fitting(count, 2)?)?;
        (0..count).map(|_| self.read().and_then(|index: u16| self.id(index.into(), counts))).collect()
    }
}

/// What is left of [`limits::EXPANSION_FACTOR`] for one reading of a file.
pub(crate) struct Budget(AtomicUsize);

impl Budget {
    pub fn for_file(bytes: &[u8]) -> Self {
        Self(AtomicUsize::new(
            bytes.len().saturating_mul(limits::EXPANSION_FACTOR) + limits::EXPANSION_ALLOWANCE,
        ))
    }

    pub fn spend(&self, amount: usize) -> Result<()> {
        if amount == 0
            || self
                .0
                .try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(amount))
                .is_ok()
        {
            return Ok(());
        }
        Err(Error::new(format_args!(
            "shared items expand the file to over {} times its size, which no compiler's output does",
            limits::EXPANSION_FACTOR
        ))
        .past_limit())
    }
}
