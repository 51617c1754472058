//! `debug_info_item`.

use super::Numbering;
use super::buffer::Put;
use crate::code::{DebugEvent, DebugInfo, Pc};
use crate::format::debug_op::*;
use crate::read::{DebugEntry, DebugItem};
use crate::{Reference, StringId};

/// Writes a stored item again with new indices. It must be readable to its end.
pub(super) fn put_stored(out: &mut Vec<u8>, item: DebugItem<'_>, numbering: &Numbering) {
    let put_index = |out: &mut Vec<u8>, id| out.put_uleb(numbering.of(id) + 1);
    let mut writer = Writer::new(out, put_index, item.line, item.parameter_names.iter().copied());
    for (pc, entry) in item.flatten() {
        match entry {
            DebugEntry::Line(line) => writer.line(pc, line),
            DebugEntry::Event(event) => writer.event(pc, event),
        }
    }
    out.push(END_SEQUENCE);
}

/// Writes the debug info of a method with this many `parameters`, whose labels lie at `pcs`.
pub(super) fn put_edited(
    out: &mut Vec<u8>,
    debug: &DebugInfo,
    parameters: usize,
    pcs: &[Pc],
    put_index: impl FnMut(&mut Vec<u8>, Reference),
) {
    let names = (0..parameters).map(|index| debug.parameter_names.get(index).copied().flatten());
    let mut writer = Writer::new(out, put_index, debug.lines.first().map_or(0, |line| line.number), names);
    let mut events = debug.events.iter().peekable();
    let mut inner_lines = debug.inner_lines.iter().peekable();
    for line in &debug.lines {
        let pc = pcs[line.at.index()];
        // A line goes before the locals at its address, because its opcode also advances the address.
        let is_due = |(at, event): &&(_, DebugEvent)| {
            *at < line.at
                || *at == line.at
                    && matches!(
                        event,
                        DebugEvent::PrologueEnd | DebugEvent::EpilogueBegin | DebugEvent::SetFile(_)
                    )
        };
        while let Some(&(at, event)) = events.next_if(is_due) {
            writer.event(pcs[at.index()], event);
        }
        while let Some(inner) = inner_lines.next_if(|inner| inner.at <= line.at) {
            // On an instruction's own address it would be reported, so without room it is left out.
            let has_room = |previous: &Pc| previous.0 + 1 < pc.0 && writer.pc < pc.0;
            if inner.at == line.at && pcs[..line.at.index()].last().is_some_and(has_room) {
                writer.line(Pc(pc.0 - 1), inner.number);
            }
        }
        writer.line(pc, line.number);
    }
    events.for_each(|&(at, event)| writer.event(pcs[at.index()], event));
    out.push(END_SEQUENCE);
}

struct Writer<'w, P> {
    out: &'w mut Vec<u8>,
    /// Writes one more than an id's index.
    put_index: P,
    pc: u32,
    line: u32,
}

impl<'w, P: FnMut(&mut Vec<u8>, Reference)> Writer<'w, P> {
    fn new(
        out: &'w mut Vec<u8>,
        put_index: P,
        line: u32,
        names: impl ExactSizeIterator<Item = Option<StringId>>,
    ) -> Self {
        let mut writer = Self { out, put_index, pc: 0, line };
        writer.out.put_uleb(writer.line);
        writer.out.put_uleb(names.len() as u32);
        names.for_each(|name| writer.index(name));
        writer
    }

    /// Writes a `uleb128p1`.
    fn index(&mut self, id: Option<impl Into<Reference>>) {
        match id {
            Some(id) => (self.put_index)(self.out, id.into()),
            None => self.out.push(0),
        }
    }

    fn advance_to(&mut self, pc: Pc) {
        if pc.0 > self.pc {
            self.out.push(ADVANCE_PC);
            self.out.put_uleb(pc.0 - self.pc);
            self.pc = pc.0;
        }
    }

    #[inline]
    fn line(&mut self, pc: Pc, line: u32) {
        let mut step = line.wrapping_sub(self.line) as i32;
        if !(LINE_BASE..LINE_BASE + i32::from(LINE_RANGE)).contains(&step) {
            self.out.push(ADVANCE_LINE);
            self.out.put_sleb(std::mem::take(&mut step));
        }
        let special = FIRST_SPECIAL + (step - LINE_BASE) as u8;
        if pc.0.saturating_sub(self.pc) > ((u8::MAX - special) / LINE_RANGE).into() {
            self.advance_to(pc);
        }
        self.out.push(special + pc.0.saturating_sub(self.pc) as u8 * LINE_RANGE);
        (self.pc, self.line) = (self.pc.max(pc.0), line);
    }

    fn event(&mut self, pc: Pc, mut event: DebugEvent) {
        self.advance_to(pc);
        self.out.push(match event {
            DebugEvent::StartLocal { signature: None, .. } => START_LOCAL,
            DebugEvent::StartLocal { .. } => START_LOCAL_EXTENDED,
            DebugEvent::EndLocal(_) => END_LOCAL,
            DebugEvent::RestartLocal(_) => RESTART_LOCAL,
            DebugEvent::PrologueEnd => SET_PROLOGUE_END,
            DebugEvent::EpilogueBegin => SET_EPILOGUE_BEGIN,
            DebugEvent::SetFile(_) => SET_FILE,
        });
        if let Some(register) = event.register_mut() {
            self.out.put_uleb(register.0.into());
        }
        match event {
            DebugEvent::StartLocal { name, ty, signature, .. } => {
                self.index(name);
                self.index(ty);
                if signature.is_some() {
                    self.index(signature);
                }
            }
            DebugEvent::SetFile(name) => self.index(name),
            _ => {}
        }
    }
}
