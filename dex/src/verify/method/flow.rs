//! Following a method's paths, and merging the registers where they meet.
//!
//! Paths are taken in ART's order, because a few of its rules depend on which path arrives first.

use super::explain::Clash;
use super::{Check, Checked};
use crate::code::{Instruction, Label, Reg};
use crate::verify::Severity;
use crate::verify::types::{ClassId, Type};
use crate::{Access, Flow, MethodId, Opcode, limits};

/// What is known at an instruction besides the registers.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Status {
    /// How many locks are held.
    pub locks: u8,
    /// Whether this is a constructor that on some path has yet to call another.
    pub owes_constructor: bool,
}

/// An instruction that is jumped to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Junction {
    /// Which of the saved copies of the registers is its own, once it has been reached.
    pub line: Option<u32>,
    pub status: Status,
    /// The instruction from which the first path came; none for the method's entry.
    pub first_from: Option<Label>,
    /// What it catches, if it is a handler.
    pub caught: Option<Type>,
    /// A bit for each of the first 64 registers that it has as undefined, which no path can change.
    undefined: u64,
}

/// A bit for each of the first 64 `flags`. By way of bytes, the compiler finds several flags at once.
#[inline]
fn bits(flags: impl ExactSizeIterator<Item = bool>) -> u64 {
    /// Multiplies the low bit of each byte into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (mut bytes, words) = ([0; 64], flags.len().div_ceil(8));
    bytes.iter_mut().zip(flags).for_each(|(byte, flag)| *byte = flag.into());
    let words = bytes.as_chunks().0.iter().take(words).rev();
    words.fold(0, |bits, &word| bits << 8 | u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56)
}

impl Check<'_> {
    /// Puts the arguments in their registers (`SetTypesFromSignature`).
    pub(super) fn enter(&mut self, method: MethodId, access: Access) -> Checked {
        let (body, pools, memory) = (self.body, self.scope.pools, &mut self.memory);
        self.at = Label(0);
        memory.saved_types.clear();
        memory.saved_aliases.clear();
        memory.clashes.clear();
        memory.pending.clear();
        memory.pending.resize(body.instructions.len().div_ceil(64), 0);
        memory.types.clear();
        memory.types.resize((body.registers - body.ins).into(), Type::UNDEFINED);
        if !access.contains(Access::STATIC) {
            let owes = pools.string(pools[method].name) == "<init>" && self.class != ClassId::OBJECT;
            self.status.owes_constructor = owes;
            memory.types.push(if owes { Type::UNINITIALISED_THIS } else { Type::class(self.class) });
        }
        for &parameter in &pools[pools[method].proto].parameters {
            let ty = self.scope.ty(parameter);
            memory.types.push(ty);
            memory.types.extend(ty.is_wide().then(|| ty.high_half()));
        }
        let (stated, needed) = (body.ins, memory.types.len() - usize::from(body.registers - body.ins));
        if usize::from(stated) != needed {
            return self.reject(format_args!("the arguments take {needed} registers, but get {stated}"));
        }
        Ok(())
    }

    pub(super) fn flow(&mut self) -> Checked {
        if self.is_junction(Label(0)) {
            self.merge(None, Label(0))?;
            self.resume(Label(0))?;
        }
        loop {
            let from = self.follow()?;
            let Some(label) = self.next_pending(from).or_else(|| self.next_pending(Label(0))) else {
                return Ok(());
            };
            self.result = Type::UNDEFINED;
            self.resume(label)?;
        }
    }

    #[inline]
    pub(super) fn is_junction(&self, label: Label) -> bool {
        self.memory.junction_of[label.index()] != 0
    }

    /// The junction at `label`, if it is one.
    pub(super) fn junction_at(&self, label: Label) -> Option<&Junction> {
        self.memory.junctions.get((self.memory.junction_of[label.index()] as usize).checked_sub(1)?)
    }

    fn next_pending(&self, from: Label) -> Option<Label> {
        let (first, words) = (from.index() / 64, self.memory.pending.iter().enumerate());
        words.skip(first).find_map(|(index, &word)| {
            let word = if index == first { word & u64::MAX << (from.0 % 64) } else { word };
            (word != 0).then(|| Label(index as u32 * 64 + word.trailing_zeros()))
        })
    }

    /// Takes up the registers that a junction has saved.
    fn resume(&mut self, label: Label) -> Checked {
        let Some(&Junction { line: Some(line), status, .. }) = self.junction_at(label) else { return Ok(()) };
        let memory = &mut self.memory;
        memory.pending[label.index() / 64] &= !(1 << (label.0 % 64));
        let (registers, aliases) = (memory.types.len(), memory.aliases.len());
        memory.types.copy_from_slice(&memory.saved_types[line as usize * registers..][..registers]);
        if aliases != 0 {
            memory.aliases.copy_from_slice(&memory.saved_aliases[line as usize * aliases..][..aliases]);
        }
        (self.at, self.status, self.caught_by) = (label, status, None);
        self.spend(registers + self.memory.pending.len())
    }

    /// Goes on until the path ends or brings nothing new. Gives the place from which to seek the next.
    fn follow(&mut self) -> Checked<Label> {
        let body = self.body;
        let mut tries = &body.tries[body.tries.partition_point(|run| run.end <= self.at)..];
        loop {
            let (at, instruction) = (self.at, &body.instructions[self.at.index()]);
            let opcode = instruction.opcode;
            while let [first, rest @ ..] = tries
                && first.end <= at
            {
                tries = rest;
            }
            // ART gives `monitor-exit` no edge, or the handler that releases a lock could never balance.
            if let Some(run) = tries.first()
                && run.start <= at
                && opcode.can_throw()
                && opcode != Opcode::MonitorExit
            {
                self.throw(run.handlers)?;
            }
            self.spend(1)?;
            self.step(instruction)?;
            match opcode.flow() {
                Flow::Next => {}
                Flow::Branch => self.branch(instruction)?,
                Flow::Switch => body.branch_targets(instruction).iter().try_for_each(|&to| self.jump(to))?,
                Flow::Goto => {
                    let to = instruction.target().unwrap_or(at);
                    return self.jump(to).map(|()| to);
                }
                Flow::Return | Flow::Throw => return Ok(at),
            }
            let next = at.next();
            match body.instructions.get(next.index()).map(|next| next.opcode) {
                None => return self.reject("execution runs past the last instruction"),
                Some(Opcode::MoveException) => {
                    return self
                        .reject("execution runs on into a move-exception, which only a throw may reach");
                }
                Some(_) if !self.is_junction(next) => self.at = next,
                Some(_) => {
                    self.merge(Some(at), next)?;
                    if self.memory.pending[next.index() / 64] & 1 << (next.0 % 64) == 0 {
                        return Ok(next);
                    }
                    self.resume(next)?;
                }
            }
        }
    }

    /// Shows the handlers the registers as they are before the instruction.
    fn throw(&mut self, handlers: usize) -> Checked {
        let list = &self.body.handlers[handlers];
        let suspects = (self.caught_by == Some(handlers)).then_some(self.written & self.watched);
        if suspects != Some(0) {
            self.watched = if self.traces || self.status.locks > 0 { u64::MAX } else { 0 };
            // Several classes often share one handler.
            let mut last = None;
            let mut targets = list.targets().filter(|&to| last.replace(to) != Some(to));
            targets.try_for_each(|to| -> Checked {
                self.merge_some(Some(self.at), to, suspects)?;
                self.watched |= self.junction_at(to).map_or(0, |handler| !handler.undefined);
                Ok(())
            })?;
            (self.caught_by, self.written) = (Some(handlers), 0);
        }
        if self.status.locks > 0
            && list.catch_all.is_none()
            && !list.typed.iter().any(|&(ty, _)| self.scope.ty(ty) == Type::THROWABLE)
        {
            return self.reject("this can throw while a lock is held, and its try has no catch-all");
        }
        Ok(())
    }

    /// Takes an `if`. One that tests an `instance-of` narrows the object on the side where it held.
    fn branch(&mut self, instruction: &Instruction) -> Checked {
        let to = instruction.target().unwrap_or(self.at);
        let Some((registers, ty)) = self.narrowing(instruction) else { return self.jump(to) };
        let swap = |check: &mut Self, registers: [Reg; 2], types: [Type; 2]| {
            let old = registers.map(|register| check.get(register));
            registers.into_iter().zip(types).for_each(|(register, ty)| check.retype(register, ty));
            old
        };
        if instruction.opcode == Opcode::IfEqz {
            self.jump(to)?;
            swap(self, registers, [ty; 2]);
        } else {
            let old = swap(self, registers, [ty; 2]);
            self.jump(to)?;
            swap(self, registers, old);
        }
        Ok(())
    }

    fn jump(&mut self, to: Label) -> Checked {
        let target @ Instruction { opcode, .. } = self.body.instructions[to.index()];
        if target.takes_result() || opcode == Opcode::MoveException {
            return self.reject(format_args!("no branch may lead to a {}", opcode.mnemonic()));
        }
        self.merge(Some(self.at), to)
    }

    /// Brings the registers to a junction, which is then pending if that changed it.
    fn merge(&mut self, from: Option<Label>, to: Label) -> Checked {
        self.merge_some(from, to, None)
    }

    /// The same for a junction that has seen all registers but the `suspects`, if there is a bit for each of those.
    fn merge_some(&mut self, from: Option<Label>, to: Label, suspects: Option<u64>) -> Checked {
        let registers = self.memory.types.len();
        self.spend(registers + 1)?;
        let (memory, hierarchy) = (&mut self.memory, self.scope.hierarchy);
        let junction = &mut memory.junctions[memory.junction_of[to.index()] as usize - 1];
        let Some(line) = junction.line else { return self.save(from, to) };
        let mut changed = self.status.owes_constructor && !junction.status.owes_constructor;
        junction.status.owes_constructor |= changed;
        let saved = &mut memory.saved_types[line as usize * registers..][..registers];
        let types = &memory.types[..registers];
        let may_change = |old: Type, new: Type| (old != new) & (self.traces | !old.absorbs(new));
        for first in (0..registers).step_by(64) {
            let mut suspects = match suspects {
                Some(_) if first > 0 => break,
                Some(suspects) => suspects,
                // A handler of the whole method meets every instruction, and has most registers undefined.
                None if junction.caught.is_some() && registers <= 64 && !self.traces => {
                    !junction.undefined & u64::MAX >> (64 - registers)
                }
                None => {
                    bits(saved[first..].iter().zip(&types[first..]).map(|(&old, &new)| may_change(old, new)))
                }
            };
            while let Some(bit) = suspects.lowest_one() {
                suspects &= suspects - 1;
                let (old, new) = (&mut saved[first + bit as usize], types[first + bit as usize]);
                if !may_change(*old, new) {
                    continue;
                }
                let mut merged = old.merge(new, |a, b| hierarchy.join(a, b));
                if self.traces
                    && merged.is_spoiled()
                    && merged.clash().is_none()
                    && memory.clashes.len() < Type::CLASHES
                {
                    merged = merged.with_clash(memory.clashes.len());
                    memory.clashes.push(Clash { at: to, paths: [(junction.first_from, *old), (from, new)] });
                }
                changed |= std::mem::replace(old, merged) != merged;
                junction.undefined |= u64::from(first == 0 && merged == Type::UNDEFINED) << bit;
            }
        }
        memory.pending[to.index() / 64] |= u64::from(changed) << (to.0 % 64);
        let locks = junction.status.locks;
        if locks != 0 || self.status.locks != 0 {
            self.merge_locks(to, line as usize, locks)?;
        }
        Ok(())
    }

    /// Keeps the registers for a junction that is reached for the first time.
    fn save(&mut self, from: Option<Label>, to: Label) -> Checked {
        let memory = &mut self.memory;
        if memory.saved_types.len() > limits::VERIFIER_STATE {
            return self.too_large();
        }
        let junction = &mut memory.junctions[memory.junction_of[to.index()] as usize - 1];
        let line = memory.saved_types.len().checked_div(memory.types.len()).unwrap_or(0);
        (junction.line, junction.status, junction.first_from) = (Some(line as u32), self.status, from);
        if junction.caught.is_some() {
            junction.undefined = bits(memory.types.iter().map(|&ty| ty == Type::UNDEFINED));
        }
        memory.saved_types.extend_from_slice(&memory.types);
        memory.saved_aliases.extend_from_slice(&memory.aliases);
        memory.pending[to.index() / 64] |= 1 << (to.0 % 64);
        Ok(())
    }

    #[inline]
    pub(super) fn spend(&mut self, work: usize) -> Checked {
        let Some(left) = self.work_left.checked_sub(work) else { return self.too_large() };
        self.work_left = left;
        Ok(())
    }

    #[cold]
    fn too_large(&self) -> Checked {
        let (registers, junctions) = (self.body.registers, self.memory.junctions.len());
        let message = format_args!(
            "with {registers} registers and {junctions} places where paths meet, the method is past the limit of \
             what is checked"
        );
        self.stop(Severity::Unchecked, message)
    }
}
