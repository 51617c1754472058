//! The one pass that builds an edited body.

use super::call::Keep;
use super::cover::{Cover, Coverage, catches_already};
use super::emit::Site;
use super::flags::Flag;
use super::frame::{BYTE_LIMIT, Frame};
use super::locks::LockDepths;
use super::replace::replacements;
use super::uninitialised::Trail;
use super::{Argument, Call, Editor, Shortcut};
use crate::code::{Body, Instruction, Label, Line, Operand, Reg};
use crate::{Error, FieldId, Flow, Kind, Opcode, Result};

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
    let catch = editor.catch();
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

    // The labels in added code are new already.
    let moved = |label: Label| places[label.index()].start;
    for place in &places[..places.len() - 1] {
        if let Operand::Target(label) = &mut instructions[place.own.index()].operand {
            *label = moved(*label);
        }
    }
    let handlers: Vec<_> = original.handlers.iter().map(|list| list.map(moved)).collect();
    let (tries, handlers) = coverage.finish(&handlers, catch.zip(handler))?;
    let Body { ins, mut payloads, mut debug, .. } = editor.body;
    payloads.iter_mut().flat_map(|payload| payload.targets_mut()).for_each(|label| *label = moved(*label));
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

impl<'s> Splicer<'s> {
    fn here(&self) -> Label {
        Label(self.out.len() as u32)
    }

    /// Gives the place of each original instruction and of the end, and that of the added handler.
    fn run(&mut self) -> Result<(Vec<Place>, Option<Label>)> {
        let (editor, original) = (self.editor, &self.editor.body);
        let this = self.prologue()?;
        let initialisers: Vec<_> = this.iter().flat_map(Trail::constructor_calls).map(|(at, _)| at).collect();
        let replacements = replacements(editor)?;
        let replaced = replacements.iter().map(|&(label, _)| label);
        let mut replacements = replacements.iter().peekable();
        let working = if editor.on_catch.is_empty() { Vec::new() } else { working_handlers(original) };
        let mut catching = working.iter().copied().peekable();
        let mut before = editor.before.iter().peekable();
        let mut after = editor.after.iter().peekable();
        let mut flags = &editor.flags[..];
        let mut tries = original.tries.iter().peekable();
        // The added handler goes after the last instruction, before the payloads and their padding.
        let last = original.instructions.iter().rposition(|instruction| instruction.opcode != Opcode::Nop);
        let last = last.map(|index| Label(index as u32));
        let (mut places, mut handler) = (Vec::with_capacity(original.instructions.len() + 1), None);

        let stops = self.stops(working.iter().chain(&initialisers).copied().chain(replaced).chain(last));

        while let Some(instruction) = original.instructions.get(places.len()) {
            let at = Label(places.len() as u32);
            while tries.next_if(|run| run.end <= at).is_some() {}
            let list = tries.peek().filter(|run| run.start <= at).map(|run| run.handlers);
            if let plain @ 1.. = memchr::memchr(1, &stops[at.index()..]).unwrap_or(0) {
                self.copy(&original.instructions[at.index()..][..plain], self.cover(at, list), &mut places);
                continue;
            }
            let (opcode, start) = (instruction.opcode, self.here());
            let catches_here = catching.next_if_eq(&at).is_some();
            let flags_here;
            (flags_here, flags) = flags.split_at(flags.iter().take_while(|(label, _)| *label == at).count());
            let comes_first = || opcode == Opcode::MoveException || instruction.takes_result();
            if !flags_here.is_empty() && !comes_first() {
                self.flags(flags_here)?;
            }
            if catches_here && opcode != Opcode::MoveException {
                self.guarded(&editor.on_catch)?;
            }
            while let Some((_, call)) = before.next_if(|&&(label, _)| label == at) {
                self.before(instruction, call, self.cover(at, list))?;
            }
            if opcode.flow() == Flow::Return {
                let result = instruction.registers.iter().next().map(|result| self.frame.shifted(result));
                self.covered(&editor.on_return.calls, result.map_or(Site::Body, Site::Return), Cover::None)?;
            }

            let own = self.here();
            places.push(Place { start, own });
            if let Some((_, replacement)) = replacements.next_if(|&&(label, _)| label == at) {
                replacement.emit(instruction, &self.frame, &mut self.out)?;
            } else {
                let registers = instruction.registers.shifted(self.frame.shift);
                self.out.push(Instruction { registers, ..*instruction });
            }
            // After a soft failure the verifier lets two more instructions throw (`IsCompatThrow`).
            if opcode.can_throw() || opcode == Opcode::MoveException {
                self.coverage.set(own, self.here(), self.cover(at, list));
            } else if opcode == Opcode::ReturnObject {
                self.coverage.set(own, own.next(), list.map_or(Cover::None, Cover::Original));
            }

            if !flags_here.is_empty() && comes_first() {
                self.flags(flags_here)?;
            }
            if catches_here && opcode == Opcode::MoveException {
                self.guarded(&editor.on_catch)?;
            }
            while let Some((_, flag, call)) = after.next_if(|&&(label, ..)| label == at) {
                // An instruction that wrote a register has left a state that its handlers have not accepted.
                let cover = (list.is_none() || opcode.is_invoke()).then(|| self.cover(at, list));
                self.unless(*flag, call, cover)?;
            }
            if let Some(this) = &this
                && initialisers.contains(&at)
            {
                self.covered(&editor.on_initialised, Site::Body, self.cover(at, None))?;
                self.shortcuts(Some((this, at)))?;
            }
            if Some(at) == last && self.coverage.uses_added_handler() {
                handler = Some(self.here());
                self.handler()?;
            }
        }
        places.push(Place { start: self.here(), own: self.here() });
        if before.next().is_some() || after.next().is_some() || !flags.is_empty() {
            return Err(Error::new("a call was queued beside an instruction that does not exist"));
        }
        Ok((places, handler))
    }

    /// A one for the end, and for each instruction that needs more than [`copy`](Self::copy), as `others` do.
    fn stops(&self, others: impl Iterator<Item = Label>) -> Vec<u8> {
        use Opcode::*;
        let Editor { body, before, after, flags, .. } = self.editor;
        let has_locks = matches!(self.locks, LockDepths::Balanced(_));
        let is_special =
            |opcode: Opcode| has_locks | (opcode == MoveException) | (opcode.flow() == Flow::Return);
        let special = body.instructions.iter().map(|instruction| u8::from(is_special(instruction.opcode)));
        let mut stops: Vec<u8> = special.chain([1]).collect();
        let queued = before.iter().map(|call| call.0).chain(after.iter().map(|call| call.0));
        let bounds = body.tries.iter().flat_map(|run| [run.start, run.end]);
        let labels = queued.chain(flags.iter().map(|flag| flag.0)).chain(bounds).chain(others);
        labels.for_each(|label| stops.get_mut(label.index()).into_iter().for_each(|stop| *stop = 1));
        stops
    }

    /// Appends original instructions that get nothing added, and that have one `cover`.
    fn copy(&mut self, plain: &[Instruction], cover: Cover, places: &mut Vec<Place>) {
        let (first, shift) = (self.here().0, self.frame.shift);
        let label = |index: usize| Label(first + index as u32);
        places.extend((0..plain.len()).map(label).map(|own| Place { start: own, own }));
        self.out.extend_from_slice(plain);
        if shift > 0 {
            self.out[first as usize..]
                .iter_mut()
                .for_each(|copy| copy.registers = copy.registers.shifted(shift));
        }
        let throws = |instruction: &Instruction| instruction.opcode.can_throw();
        if let Some((first, last)) = plain.iter().position(throws).zip(plain.iter().rposition(throws)) {
            self.coverage.set(label(first), label(last).next(), cover);
        }
    }

    /// Appends all that comes before the first original instruction. Gives the trail of a constructor's `this`,
    /// if something waits for its end.
    fn prologue(&mut self) -> Result<Option<Trail<'s>>> {
        let editor = self.editor;
        self.frame.load_constants(&mut self.out);
        editor.stores.map(|stores| stores.load(&self.frame, &mut self.out)).transpose()?;
        editor
            .on_entry
            .iter()
            .try_for_each(|call| self.frame.call(editor, call, Site::Entry, &mut self.out))?;
        let waits =
            !(editor.on_initialised.is_empty() && editor.shortcuts.is_empty()) && editor.is_constructor();
        if !waits {
            self.shortcuts(None)?;
        }
        self.frame.copy_arguments(&mut self.out);
        Ok(waits.then(|| Trail::follow(&editor.body, editor.pools, Label(0), editor.first_argument())))
    }

    /// Appends the early returns: in the prologue, or after the call that initialises a constructor's `this`.
    fn shortcuts(&mut self, after: Option<(&Trail<'_>, Label)>) -> Result<()> {
        let editor = self.editor;
        for Shortcut { condition, value, local } in &editor.shortcuts {
            let is_unused = |&register: &Reg| {
                after.is_none_or(|(this, _)| register < editor.first_argument() && !this.writes(register))
            };
            let register = Some(self.frame.local(*local))
                .filter(|local| local.0 < BYTE_LIMIT)
                .or_else(|| (0..BYTE_LIMIT).map(Reg).find(is_unused))
                .ok_or_else(|| Error::new("no register below 256 is free for an early return"))?;
            let (site, at) = after.map_or((Site::Entry, Label(0)), |(_, at)| (Site::Body, at));

            let start = self.here();
            self.frame.invoke(condition, site, &mut self.out)?;
            self.out.push(Instruction::take_result(Kind::Int, register));
            let branch = self.out.len();
            self.out.push(Instruction::new(Opcode::IfEqz, &[register], Operand::None));
            self.frame.invoke(value, site, &mut self.out)?;
            let kind = editor.result().map(Argument::kind);
            self.out.extend(kind.map(|kind| Instruction::take_result(kind, register)));
            self.out.extend(
                editor.cast_after(value).map(|ty| Instruction::new(Opcode::CheckCast, &[register], ty)),
            );
            self.coverage.set(start, self.here(), self.cover(at, None));

            let site = kind.map_or(Site::Body, |_| Site::Return(register));
            self.covered(&editor.on_return.calls, site, Cover::None)?;
            self.out.push(Instruction::give_back(kind.map(|kind| (kind, register))));
            self.coverage.set(Label(self.here().0 - 1), self.here(), Cover::None);
            self.out[branch].operand = Operand::Target(self.here());
        }
        Ok(())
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
            opcode if opcode.can_throw() && opcode != MonitorExit => self.covered(calls, Site::Body, cover),
            _ => self.guarded(calls),
        }
    }

    fn flags(&mut self, flags: &[(Label, Flag)]) -> Result<()> {
        for (_, flag) in flags {
            match *flag {
                Flag::Store { stores, index, reloads } => {
                    let start = self.here();
                    if reloads {
                        stores.load(&self.frame, &mut self.out)?;
                    }
                    stores.store(index, &self.frame, &mut self.out);
                    self.coverage.set(start, self.here(), Cover::None);
                }
                Flag::Call(ref call) => self.guarded(std::slice::from_ref(call))?,
            }
        }
        Ok(())
    }

    fn covered(&mut self, calls: &[Call], site: Site, cover: Cover) -> Result<()> {
        for call in calls {
            let start = self.here();
            self.frame.call(self.editor, call, site, &mut self.out)?;
            self.coverage.set(start, self.here(), cover);
        }
        Ok(())
    }

    fn guarded(&mut self, calls: &[Call]) -> Result<()> {
        for call in calls {
            if call.keep != Keep::Nothing {
                return Err(Error::new("a call whose exceptions are discarded cannot keep its result"));
            }
            let start = self.here();
            self.frame.invoke(call, Site::Body, &mut self.out)?;
            self.coverage.set(start, self.here(), Cover::Guard(self.here()));
            self.out.push(Instruction::NOP);
        }
        Ok(())
    }

    /// Appends a call that `flag` skips. Without a `cover`, what it throws is discarded.
    fn unless(&mut self, flag: FieldId, call: &Call, cover: Option<Cover>) -> Result<()> {
        let start = self.here();
        let register = self.frame.scratch.clone().find(|&register| register < BYTE_LIMIT).map(Reg);
        if let Some(register) = register {
            self.out.push(Instruction::new(Opcode::SgetBoolean, &[register], flag));
            self.out.push(Instruction::new(Opcode::IfNez, &[register], Operand::None));
        }
        self.frame.invoke(call, Site::Body, &mut self.out)?;
        let end = self.here();
        if register.is_some() {
            self.out[start.next().index()].operand = Operand::Target(end);
        }
        self.coverage.set(start, end, cover.unwrap_or(Cover::Guard(end)));
        self.out.extend(cover.is_none().then_some(Instruction::NOP));
        Ok(())
    }

    fn handler(&mut self) -> Result<()> {
        let exception = [self.frame.exception(self.editor)];
        self.out.push(Instruction::new(Opcode::MoveException, &exception, Operand::None));
        self.covered(&self.editor.on_throw.calls, Site::Handler(exception[0]), Cover::None)?;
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
