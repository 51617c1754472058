//! `code_item`: instructions and tries, as stored.

use smallvec::SmallVec;

use super::{Cursor, DebugEntry, DebugItem};
use crate::code::{Handlers, Pc};
use crate::format::{CodeHeader, TryItem, payload_ident};
use crate::{Format, Opcode, Pools, Reference, Result};

/// A method's code in a file. [`decode`](Self::decode) gives a form to edit.
#[derive(Clone, Copy)]
pub struct CodeItem<'a> {
    pub(crate) bytes: &'a [u8],
    /// Where it lies in the file.
    pub offset: u32,
    /// Its sizes.
    pub header: CodeHeader,
}

impl std::fmt::Debug for CodeItem<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} at {:#x}", self.header, self.offset)
    }
}

/// What follows the instructions of a [`CodeItem`].
#[derive(Debug, Clone, Default)]
pub struct StoredTries {
    /// The try items.
    pub items: Vec<TryItem>,
    /// Each list of handlers, with the `handler_off` that names it.
    pub handlers: Vec<(u16, Handlers<Pc>)>,
    /// Where the whole `code_item` ends in the file.
    pub end: usize,
}

impl StoredTries {
    /// The position in `handlers` of a try's list.
    pub fn handlers_of(&self, item: &TryItem) -> Option<usize> {
        self.handlers.binary_search_by_key(&item.handler_off, |&(offset, _)| offset).ok()
    }
}

/// An instruction or a payload, not yet taken apart.
#[derive(Debug, Clone, Copy)]
pub struct RawInstruction<'a> {
    /// Where it starts.
    pub pc: Pc,
    /// None if the opcode is unused or the code ends too soon. A payload's is `nop`.
    pub opcode: Option<Opcode>,
    /// Its code units, each low byte first.
    pub units: &'a [[u8; 2]],
}

impl RawInstruction<'_> {
    /// The code unit at `index`.
    #[inline]
    pub fn unit(&self, index: usize) -> u16 {
        u16::from_le_bytes(self.units[index])
    }

    /// The 32 bits from the code unit at `index` on.
    #[inline]
    pub fn word(&self, index: usize) -> u32 {
        u32::from(self.unit(index)) | u32::from(self.unit(index + 1)) << 16
    }

    /// The pool entry that it names, which may not exist.
    #[inline]
    pub fn reference(&self) -> Option<Reference> {
        let opcode = self.opcode?;
        let pool = opcode.pool()?;
        let index = if opcode.format() == Format::F31c { self.word(1) } else { self.unit(1).into() };
        Some(Reference::new(pool, index))
    }

    /// The prototype that `invoke-polymorphic` names as well.
    #[inline]
    pub fn polymorphic_proto(&self) -> Option<crate::ProtoId> {
        matches!(self.opcode?.format(), Format::F45cc | Format::F4rcc)
            .then(|| crate::ProtoId(self.unit(3).into()))
    }

    /// How many code units from here its label lies.
    #[inline]
    pub fn branch_offset(&self) -> Option<i32> {
        match self.opcode?.format() {
            Format::F10t => Some((self.units[0][1] as i8).into()),
            Format::F20t | Format::F21t | Format::F22t => Some((self.unit(1) as i16).into()),
            Format::F30t | Format::F31t => Some(self.word(1) as i32),
            _ => None,
        }
    }
}

impl<'a> CodeItem<'a> {
    pub(crate) const HEADER_SIZE: usize = 16;

    pub(crate) fn read(bytes: &'a [u8], offset: u32) -> Result<Self> {
        let mut cursor = Cursor::new(bytes, offset);
        let header: CodeHeader = cursor.read()?;
        cursor.fitting(header.insns_size, 2)?;
        Ok(Self { bytes, offset, header })
    }

    /// Where the instruction at `pc` lies in the file.
    pub fn offset_of(&self, pc: Pc) -> usize {
        self.offset as usize + Self::HEADER_SIZE + 2 * pc.0 as usize
    }

    /// The code units, each low byte first.
    #[inline]
    pub fn units(&self) -> &'a [[u8; 2]] {
        self.bytes[self.offset_of(Pc(0))..self.offset_of(Pc(self.header.insns_size))].as_chunks().0
    }

    /// The 16 bytes from `pc` on, with zeros past the end of the file.
    #[inline]
    pub(crate) fn window(&self, pc: Pc) -> u128 {
        let rest = &self.bytes[self.offset_of(pc)..];
        let bytes = rest.first_chunk().copied();
        u128::from_le_bytes(
            bytes.unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))),
        )
    }

    /// Walks the instructions. Invalid code does not stop the walk.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = RawInstruction<'a>> + use<'a> {
        Walk { rest: self.units(), pc: Pc(0) }
    }

    /// The try items and their handlers.
    pub fn tries(&self, pools: &Pools<'_>) -> Result<StoredTries> {
        let units = self.header.insns_size;
        if self.header.tries_size == 0 {
            return Ok(StoredTries { end: self.offset_of(Pc(units)), ..StoredTries::default() });
        }
        let mut cursor =
            Cursor { bytes: self.bytes, offset: self.offset_of(Pc(units)) + 2 * (units as usize % 2) };
        let items = cursor.list(self.header.tries_size.into(), 8, Cursor::read)?;
        let start = cursor.offset;
        let count = cursor.uleb()?;
        let handlers = cursor.list(count, 2, |cursor| {
            let offset =
                u16::try_from(cursor.offset - start).map_err(|_| cursor.error("too many handlers"))?;
            let size = cursor.sleb()?;
            let typed: SmallVec<_, 2> = (0..cursor.fitting(size.unsigned_abs(), 2)?)
                .map(|_| Ok((cursor.uleb_id(&pools.stored)?, Pc(cursor.uleb()?))))
                .collect::<Result<_>>()?;
            let catch_all = (size <= 0).then(|| cursor.uleb().map(Pc)).transpose()?;
            Ok((offset, Handlers { typed, catch_all }))
        })?;
        Ok(StoredTries { items, handlers, end: cursor.offset })
    }

    /// Lines and local variables, if there are any. Other methods may share them.
    pub fn debug_info(&self, pools: &Pools<'_>) -> Result<Option<DebugItem<'a>>> {
        let offset = self.header.debug_info_off;
        (offset != 0).then(|| DebugItem::read(self.bytes, offset, pools.stored)).transpose()
    }

    /// The lines in its debug info, by ascending address, as far as that can be read.
    pub fn lines(&self, pools: &Pools<'_>) -> impl Iterator<Item = u32> + use<'a> {
        let entries = self.debug_info(pools).ok().flatten().into_iter().flatten();
        entries
            .filter_map(|entry| if let Ok((_, DebugEntry::Line(line))) = entry { Some(line) } else { None })
    }
}

struct Walk<'a> {
    rest: &'a [[u8; 2]],
    pc: Pc,
}

impl<'a> Iterator for Walk<'a> {
    type Item = RawInstruction<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let [low, high] = *self.rest.first()?;
        let size = if low == 0 && high != 0 { payload_size(self.rest) } else { Opcode::units_of(low) };
        let pc = self.pc;
        let (opcode, units) = match self.rest.split_off(..size) {
            Some(units) => (Opcode::from_byte(low), units),
            None => (None, std::mem::take(&mut self.rest)),
        };
        self.pc.0 += units.len() as u32;
        Some(RawInstruction { pc, opcode, units })
    }
}

/// The units of the payload that starts `code`; more than it has, if the payload is cut short.
#[cold]
fn payload_size(code: &[[u8; 2]]) -> usize {
    let unit = |index: usize| code.get(index).map_or(0, |&unit| u64::from(u16::from_le_bytes(unit)));
    let size = match unit(0) as u16 {
        payload_ident::PACKED_SWITCH => 4 + 2 * unit(1),
        payload_ident::SPARSE_SWITCH => 2 + 4 * unit(1),
        payload_ident::ARRAY_DATA => 4 + (unit(1) * (unit(2) | unit(3) << 16)).div_ceil(2),
        _ => 1,
    };
    size.try_into().unwrap_or(usize::MAX)
}
