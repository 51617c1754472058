//! The one pass that builds an edited body.

use super::cover::{Cover, Coverage, catches_already};
use super::frame::Frame;
use super::locks::LockDepths;
use super::{Call, Editor};
use crate::code::{Body, Instruction, Label, Line, Operand};
use crate::{Error, Flow, Opcode, Result};

/// Where an original instruction went.
#[derive(Clone, Copy)]
struct Place {
    /// The first of the calls before it. Branches land here.
    start: Label,
    /// The instruction itself.
    own: Label,
}

struct Splicer<'s> {
    editor: &'s Editor<'s>,
    frame: Frame,
    locks: LockDepths,
    /// For each original list of handlers, whether the added handler follows it.
    extends: Vec<bool>,
    out: Vec<Instruction>,
    coverage: Coverage,
}

pub(super) fn splice(editor: Editor<'_>) -> Result<Body> {
    let original = &editor.body;
    let catch = editor.on_throw.as_ref().map(|&(catch, _)| catch);
    let returns =
        original.instructions.iter().filter(|instruction| instruction.opcode.flow() == Flow::Return).count();
    let mut splicer = Splicer {
        editor: &editor,
        frame: Frame::new(&editor)?,
        locks: if catch.is_some() { LockDepths::of(original) } else { LockDepths::Unbalanced },
        extends: original
            .handlers
            .iter()
            .map(|list| catch.is_some_and(|catch| !catches_already(list, catch, editor.pools)))
            .collect(),
        out: Vec::with_capacity(original.instructions.len() + 2 * editor.before.len() + returns + 7),
        coverage: Coverage::default(),
    };
    let (places, handler) = splicer.run()?;
    let Splicer { frame, out: mut instructions, coverage, .. } = splicer;

    // Added code has no labels of its own, so each label in the new code is still an old one.
    let Body { ins, mut payloads, handlers, mut debug, .. } = editor.body;
    let moved = |label: Label| places[label.index()].start;
    for instruction in &mut instructions {
        if let Operand::Target(label) = &mut instruction.operand {
            *label = moved(*label);
        }
    }
    payloads.iter_mut().flat_map(|payload| payload.targets_mut()).for_each(|label| *label = moved(*label));
    let handlers: Vec<_> = handlers.iter().map(|list| list.map(moved)).collect();
    let (tries, handlers) = coverage.finish(&handlers, catch.zip(handler))?;
    if let Some(debug) = &mut debug {
        move_lines(&mut debug.lines, &places);
        debug.events.iter_mut().for_each(|(at, _)| *at = moved(*at));
        frame.move_locals(debug, moved(Label(0)));
    }
    Ok(Body {
        registers: frame.registers,
        ins,
        instructions,
        payloads,
        tries,
        handlers,
        debug,
        pcs: Vec::new(),
    })
}

/// Gives the calls before an instruction its line, and the prologue the first line.
fn move_lines(lines: &mut Vec<Line>, places: &[Place]) {
    let start = |at: Label| if at == Label(0) { at } else { places[at.index()].start };
    if lines.array_windows().all(|[a, b]| a.at != b.at) {
        return lines.iter_mut().for_each(|line| line.at = start(line.at));
    }
    // Of several entries the first counts only for the instruction that they are on, so they stay on it.
    for group in std::mem::take(lines).chunk_by(|a, b| a.at == b.at) {
        let (start, own) = (start(group[0].at), places[group[0].at.index()].own);
        lines.extend((start != own).then_some(Line { at: start, ..group[0] }));
        lines.extend(group.iter().map(|&line| Line { at: own, ..line }));
    }
}

impl Splicer<'_> {
    fn here(&self) -> Label {
        Label(self.out.len() as u32)
    }

    /// Gives the place of each original instruction and of the end, and that of the added handler.
    fn run(&mut self) -> Result<(Vec<Place>, Option<Label>)> {
        let (editor, original) = (self.editor, &self.editor.body);
        self.frame.prologue(&editor.on_entry, &mut self.out)?;
        let mut catching = if editor.on_catch.is_empty() { Vec::new() } else { working_handlers(original) }
            .into_iter()
            .peekable();
        let mut before = editor.before.iter().peekable();
        let mut tries = original.tries.iter().peekable();
        // The added handler goes after the last instruction, before the payloads and their padding.
        let last = original.instructions.iter().rposition(|instruction| instruction.opcode != Opcode::Nop);
        let (mut places, mut handler) = (Vec::with_capacity(original.instructions.len() + 1), None);

        for (at, instruction) in original.labelled() {
            while tries.next_if(|run| run.end <= at).is_some() {}
            let list = tries.peek().filter(|run| run.start <= at).map(|run| run.handlers);
            let (opcode, start) = (instruction.opcode, self.here());
            let catches_here = catching.next_if_eq(&at).is_some();
            if catches_here && opcode != Opcode::MoveException {
                self.guarded(&editor.on_catch)?;
            }
            while let Some((_, call)) = before.next_if(|&&(label, _)| label == at) {
                self.before(instruction, call, self.cover(at, list))?;
            }
            if opcode.flow() == Flow::Return {
                self.covered(&editor.on_return, Cover::None)?;
            }

            let own = self.here();
            places.push(Place { start, own });
            let mut renumbered = *instruction;
            renumbered.registers.stated_mut().iter_mut().for_each(|register| register.0 += self.frame.shift);
            self.out.push(renumbered);
            // After a soft failure the verifier lets two more instructions throw (`IsCompatThrow`).
            if opcode.can_throw() || opcode == Opcode::MoveException {
                self.coverage.set(own, own.next(), self.cover(at, list));
            } else if opcode == Opcode::ReturnObject {
                self.coverage.set(own, own.next(), list.map_or(Cover::None, Cover::Original));
            }

            if catches_here && opcode == Opcode::MoveException {
                self.guarded(&editor.on_catch)?;
            }
            if Some(at.index()) == last && self.coverage.uses_added_handler() {
                handler = Some(self.here());
                self.handler()?;
            }
        }
        places.push(Place { start: self.here(), own: self.here() });
        if before.next().is_some() {
            return Err(Error::new("a call was queued before an instruction that does not exist"));
        }
        Ok((places, handler))
    }

    /// The cover of the original instruction at `label`, which had this `list` of handlers.
    #[inline]
    fn cover(&self, label: Label, list: Option<usize>) -> Cover {
        if self.locks.is_free(label) && list.is_none_or(|list| self.extends[list]) {
            Cover::Extended(list)
        } else {
            list.map_or(Cover::None, Cover::Original)
        }
    }

    fn before(&mut self, instruction: &Instruction, call: &Call, cover: Cover) -> Result<()> {
        use Opcode::*;
        let calls = std::slice::from_ref(call);
        match instruction.opcode {
            MoveResult | MoveResultWide | MoveResultObject | MoveException => {
                Err(Error::new(format_args!("nothing can go before {}", instruction.opcode.mnemonic())))
            }
            _ if instruction.is_payload() => Err(Error::new("nothing can go before a payload")),
            opcode if opcode.can_throw() && opcode != MonitorExit => self.covered(calls, cover),
            _ => self.guarded(calls),
        }
    }

    fn covered(&mut self, calls: &[Call], cover: Cover) -> Result<()> {
        for call in calls {
            let start = self.here();
            self.frame.call(call, false, &mut self.out)?;
            self.coverage.set(start, self.here(), cover);
        }
        Ok(())
    }

    fn guarded(&mut self, calls: &[Call]) -> Result<()> {
        for call in calls {
            if call.result.is_some() {
                return Err(Error::new("a call whose exceptions are discarded cannot keep its result"));
            }
            let start = self.here();
            self.frame.call(call, false, &mut self.out)?;
            self.coverage.set(start, self.here(), Cover::Guard(self.here()));
            self.out.push(Instruction::NOP);
        }
        Ok(())
    }

    fn handler(&mut self) -> Result<()> {
        let Some((_, calls)) = &self.editor.on_throw else { return Ok(()) };
        let exception = [self.frame.exception(self.editor)];
        self.out.push(Instruction::new(Opcode::MoveException, &exception, Operand::None));
        self.covered(calls, Cover::None)?;
        self.out.push(Instruction::new(Opcode::Throw, &exception, Operand::None));
        Ok(())
    }
}

/// The handlers that do more than release a lock and throw again, in ascending order.
///
/// Those that do only that cover themselves. With a call in one it would be a loop's header, and ART would not
/// compile the method (`kAnalysisFailThrowCatchLoop`).
fn working_handlers(body: &Body) -> Vec<Label> {
    /// Compilers take a handful of instructions to release a lock.
    const LOOK_AHEAD: usize = 16;
    let only_rethrows = |mut at: Label| {
        for _ in 0..LOOK_AHEAD {
            let Some(instruction) = body.instructions.get(at.index()) else { break };
            at = match instruction.opcode.flow() {
                Flow::Throw => return true,
                Flow::Goto => instruction.target().unwrap_or(at),
                Flow::Next if !instruction.opcode.is_invoke() => at.next(),
                _ => break,
            };
        }
        false
    };
    let mut handlers: Vec<Label> = body.handlers.iter().flat_map(|list| list.targets()).collect();
    handlers.sort_unstable();
    handlers.dedup();
    handlers.retain(|&at| !only_rethrows(at));
    handlers
}
