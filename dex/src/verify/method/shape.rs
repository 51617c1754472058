//! What must hold of each instruction, whether it can be reached or not (`VerifyInstruction` and
//! `ScanTryCatchBlocks`). Later steps rely on it: each register and label is in range.

use super::flow::Junction;
use super::{Check, Checked};
use crate::code::{Instruction, Label, Operand, Payload};
use crate::verify::types::Type;
use crate::{Flow, Opcode, PoolKind, Reference, TypeId};

impl Check<'_> {
    pub(super) fn shape(&mut self) -> Checked {
        let body = self.body;
        if body.instructions.is_empty() {
            return self.reject("the method has no instructions");
        }
        if body.ins > body.registers {
            return self.reject("the frame is smaller than the arguments");
        }
        self.memory.junctions.clear();
        self.memory.junction_of.clear();
        self.memory.junction_of.resize(body.instructions.len(), 0);
        let mut has_locks = false;
        for (at, instruction) in body.labelled() {
            self.at = at;
            self.operands(instruction)?;
            has_locks |= instruction.opcode == Opcode::MonitorEnter;
        }
        self.memory.aliases.clear();
        self.memory.aliases.resize(if has_locks { usize::from(body.registers) + 1 } else { 0 }, 0);
        self.handlers()
    }

    #[inline]
    fn operands(&mut self, instruction: &Instruction) -> Checked {
        use Opcode::*;
        let (opcode, registers) = (instruction.opcode, &instruction.registers);
        let (uses, frame) = (opcode.registers(), u32::from(self.body.registers));
        if registers.len() < uses.len() || instruction.reference().map(Reference::kind) != opcode.pool() {
            return self.reject(format_args!("the operands are not those of {}", opcode.mnemonic()));
        }
        // Only the frame's last register is too late for a wide value.
        let doubtful = if registers.bound() < frame { 0 } else { registers.len() };
        for (position, register) in registers.iter().enumerate().take(doubtful) {
            let width = uses.get(position).map_or(1, |used| used.kind.width());
            if u32::from(register.0) + u32::from(width) > frame {
                let last = u32::from(register.0) + u32::from(width) - 1;
                return self.reject(format_args!("v{last} lies outside the frame of {frame} registers"));
            }
        }
        match (opcode, instruction.operand) {
            (NewInstance, Operand::Reference(Reference::Type(id))) => {
                let ty = self.scope.ty(id);
                self.require_type(ty.is_object() && ty.dimensions() == 0, id, "a class")
            }
            (NewArray, Operand::Reference(Reference::Type(id))) => {
                self.require_type(self.scope.ty(id).component().is_some(), id, "an array type")
            }
            (PackedSwitch | SparseSwitch, _) => self.switch(instruction),
            (_, Operand::Target(label)) if opcode != FillArrayData => self.junction(label).map(drop),
            (_, _) if matches!(opcode.flow(), Flow::Branch | Flow::Goto) => {
                self.reject("the branch has no target")
            }
            (InvokeStatic | InvokeStaticRange, _) => Ok(()),
            _ if registers.is_empty() && opcode.pool() == Some(PoolKind::Method) => {
                self.reject("the call has no register for its object")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn require_type(&self, holds: bool, id: TypeId, needed: &str) -> Checked {
        if holds {
            return Ok(());
        }
        self.reject(format_args!("{} is not {needed}", self.scope.pools.descriptor(id)))
    }

    fn switch(&mut self, instruction: &Instruction) -> Checked {
        let payload = instruction.target().and_then(|label| self.body.payload_at(label));
        let targets = match (instruction.opcode, payload) {
            (Opcode::PackedSwitch, Some(Payload::PackedSwitch { first_key, targets })) => {
                if first_key.checked_add_unsigned(targets.len().saturating_sub(1) as u32).is_none() {
                    return self.reject("the switch's keys run past the largest int");
                }
                targets
            }
            (Opcode::SparseSwitch, Some(Payload::SparseSwitch { keys, targets })) => {
                if let Some([a, b]) = keys.array_windows().find(|[a, b]| a >= b) {
                    return self.reject(format_args!("the switch's keys must ascend, but {b} follows {a}"));
                }
                targets
            }
            _ => return self.reject("the switch does not point to a payload of its kind"),
        };
        targets.iter().try_for_each(|&label| self.junction(label).map(drop))
    }

    /// Marks a place that is jumped to.
    fn junction(&mut self, label: Label) -> Checked<&mut Junction> {
        if label.index() >= self.body.instructions.len() {
            return self.reject("a label lies past the last instruction");
        }
        let (number, junctions) = (&mut self.memory.junction_of[label.index()], &mut self.memory.junctions);
        if *number == 0 {
            junctions.push(Junction::default());
            *number = junctions.len() as u32;
        }
        Ok(&mut junctions[*number as usize - 1])
    }

    fn handlers(&mut self) -> Checked {
        let (body, hierarchy) = (self.body, self.scope.hierarchy);
        let mut free_from = Label(0);
        for run in &body.tries {
            if run.start < free_from || run.end < run.start || run.handlers >= body.handlers.len() {
                return self.reject("a try overlaps another, or has no handlers");
            }
            free_from = run.end;
        }
        for list in &body.handlers {
            let scope = self.scope;
            let typed = list.typed.iter().map(|&(ty, label)| (scope.ty(ty), label));
            for (ty, label) in typed.chain(list.catch_all.map(|label| (Type::THROWABLE, label))) {
                let caught = &mut self.junction(label)?.caught;
                let join = |known: Type| known.merge(ty, |a, b| hierarchy.join(a, b));
                *caught = Some(caught.filter(|&known| known != ty).map_or(ty, join));
                if body.instructions[label.index()].takes_result() {
                    self.at = label;
                    return self.reject("a handler cannot start with move-result");
                }
            }
        }
        Ok(())
    }
}
