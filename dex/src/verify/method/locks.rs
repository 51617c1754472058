//! Lock balance (`PushMonitor`, `PopMonitor` and `MergeRegisters` in register_line.cc).
//!
//! Locks form a stack. Each register has a bit for each level whose object it is known to hold.

use super::step::copies_object;
use super::{Check, Checked};
use crate::Opcode;
use crate::code::{Label, Reg};
use crate::verify::Severity;
use crate::verify::types::Type;

const MOST_LOCKS: u8 = u32::BITS as u8;

impl Check<'_> {
    #[inline]
    pub(super) fn copy_object(&mut self, to: Reg, from: Reg) {
        self.set(to, self.get(from));
        if let Some(&locks) = self.memory.aliases.get(usize::from(from.0)) {
            self.memory.aliases[usize::from(to.0)] = locks;
        }
    }

    /// The places in `aliases` that stand for a register's object. All nulls are the same object.
    fn names_of(&self, register: Reg) -> Checked<[usize; 2]> {
        let held = self.expect_that(register, Type::is_reference, "a reference")?;
        Ok([register.0, if held == Type::ZERO { self.body.registers } else { register.0 }].map(usize::from))
    }

    pub(super) fn lock(&mut self, register: Reg) -> Checked {
        let names = self.names_of(register)?;
        if self.status.locks == MOST_LOCKS {
            self.note(Severity::Lock, |_| format!("over {MOST_LOCKS} locks are held at once"));
            return Ok(());
        }
        names.into_iter().for_each(|name| self.memory.aliases[name] |= 1 << self.status.locks);
        self.status.locks += 1;
        self.caught_by = None;
        if let Some(alias) = self.fresh_alias(register) {
            self.copy_object(alias, register);
        }
        Ok(())
    }

    /// A register that the last instructions have given the same object: a copy, or the same `const-class`.
    fn fresh_alias(&self, locked: Reg) -> Option<Reg> {
        let (at, last) = self.only_predecessor(self.at)?;
        if copies_object(last.opcode) {
            return (last.register(1) == locked).then(|| last.register(0));
        }
        let (_, earlier) = self.only_predecessor(at)?;
        if [last.opcode, earlier.opcode] != [Opcode::ConstClass; 2] || last.operand != earlier.operand {
            return None;
        }
        match [last.register(0), earlier.register(0)] {
            [same, alias] | [alias, same] if same == locked => Some(alias),
            _ => None,
        }
    }

    pub(super) fn unlock(&mut self, register: Reg) -> Checked {
        let names = self.names_of(register)?;
        let Some(level) = self.status.locks.checked_sub(1) else {
            self.note(Severity::Lock, |_| "no lock is held here".into());
            return Ok(());
        };
        (self.status.locks, self.caught_by) = (level, None);
        if names.iter().any(|&name| self.memory.aliases[name] & 1 << level != 0) {
            self.memory.aliases.iter_mut().for_each(|locks| *locks &= !(1 << level));
        } else {
            self.note(Severity::Lock, |check| {
                format!("{} is not known to hold the object that was locked last", check.name(register))
            });
        }
        self.spend(self.memory.aliases.len())
    }

    /// Compares the locks with those of a junction that holds `held` and has saved `line`. A register may
    /// differ if another names its locks on both paths: it then stops naming them.
    pub(super) fn merge_locks(&mut self, to: Label, line: usize, held: u8) -> Checked {
        if held != self.status.locks {
            self.note(Severity::Lock, |check| {
                let (place, locks) = (check.place(to), check.status.locks);
                format!(
                    "paths meet at {place} with different numbers of locks: {locks} from here, and {held}"
                )
            });
            return Ok(());
        }
        let count = self.memory.aliases.len();
        for register in 0..count - 1 {
            let saved = &mut self.memory.saved_aliases[line * count..][..count];
            let pair = [saved[register], self.memory.aliases[register]];
            if pair[0] == pair[1] {
                continue;
            }
            let is_named_elsewhere = |locks: &u32| {
                *locks == 0
                    || saved.iter().enumerate().any(|(other, named)| other != register && named == locks)
            };
            if !pair.iter().all(is_named_elsewhere) {
                self.note(Severity::Lock, |check| {
                    let (place, name) = (check.place(to), check.name(Reg(register as u16)));
                    format!("paths meet at {place}, and {name} does not hold the same locked object on each")
                });
                break;
            }
            saved[register] = 0;
            self.spend(count)?;
        }
        Ok(())
    }
}
