//! `debug_info_item`: a state machine that gives lines and local variables.

use super::Cursor;
use crate::code::{DebugEvent, Pc, Reg};
use crate::format::debug_op::*;
use crate::{Counts, Result, StringId};

/// One thing that debug info says of an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DebugEntry {
    /// The source line from here on.
    Line(u32),
    /// Anything else.
    Event(DebugEvent),
}

/// Debug info in a file. It iterates over its entries, by ascending address.
///
/// R8 shares one item among many methods, so an address can lie inside an instruction or past the code's end.
#[derive(Debug, Clone)]
pub struct DebugItem<'a> {
    /// A name for each parameter, without `this`.
    pub parameter_names: Vec<Option<StringId>>,
    cursor: Cursor<'a>,
    counts: Counts,
    pc: u32,
    pub(crate) line: u32,
    ended: bool,
}

impl<'a> DebugItem<'a> {
    pub(crate) fn read(bytes: &'a [u8], offset: u32, counts: Counts) -> Result<Self> {
        let mut cursor = Cursor::new(bytes, offset);
        let (line, count) = (cursor.uleb()?, cursor.uleb()?);
        if count > u16::MAX.into() {
            return Err(cursor.error(format_args!("debug info names {count} parameters")));
        }
        let parameter_names = cursor.list(count, 1, |cursor| cursor.optional_uleb_id(&counts))?;
        Ok(Self { parameter_names, cursor, counts, pc: 0, line, ended: false })
    }

    /// The offset of the first byte not yet read: after the last entry, the item's end.
    pub fn position(&self) -> usize {
        self.cursor.offset
    }

    #[inline]
    fn advance(&mut self) -> Result<Option<DebugEntry>> {
        loop {
            match self.cursor.byte()? {
                END_SEQUENCE => return Ok(None),
                ADVANCE_PC => self.pc = self.pc.saturating_add(self.cursor.uleb()?),
                ADVANCE_LINE => self.line = self.line.wrapping_add_signed(self.cursor.sleb()?),
                op @ FIRST_SPECIAL.. => {
                    let step = op - FIRST_SPECIAL;
                    self.line = self.line.wrapping_add_signed(LINE_BASE + i32::from(step % LINE_RANGE));
                    self.pc = self.pc.saturating_add((step / LINE_RANGE).into());
                    return Ok(Some(DebugEntry::Line(self.line)));
                }
                op => return self.event(op).map(|event| Some(DebugEntry::Event(event))),
            }
        }
    }

    fn event(&mut self, op: u8) -> Result<DebugEvent> {
        let (cursor, counts) = (&mut self.cursor, &self.counts);
        let register = |cursor: &mut Cursor<'_>| {
            u16::try_from(cursor.uleb()?)
                .map(Reg)
                .map_err(|_| cursor.error("a local's register is past 65535"))
        };
        Ok(match op {
            START_LOCAL | START_LOCAL_EXTENDED => DebugEvent::StartLocal {
                register: register(cursor)?,
                name: cursor.optional_uleb_id(counts)?,
                ty: cursor.optional_uleb_id(counts)?,
                signature: if op == START_LOCAL { None } else { cursor.optional_uleb_id(counts)? },
            },
            END_LOCAL => DebugEvent::EndLocal(register(cursor)?),
            RESTART_LOCAL => DebugEvent::RestartLocal(register(cursor)?),
            SET_PROLOGUE_END => DebugEvent::PrologueEnd,
            SET_EPILOGUE_BEGIN => DebugEvent::EpilogueBegin,
            _ => DebugEvent::SetFile(cursor.optional_uleb_id(counts)?),
        })
    }
}

impl Iterator for DebugItem<'_> {
    type Item = Result<(Pc, DebugEntry)>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let entry = self.advance();
        self.ended = !matches!(entry, Ok(Some(_)));
        entry.map(|entry| Some((Pc(self.pc), entry?))).transpose()
    }
}
