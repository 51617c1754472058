//! Rules on how code is stored. A [`Body`] cannot break them, since the writer sees to them.

use super::{Finding, Severity};
use crate::code::{Body, Instruction, Label};
use crate::read::CodeItem;
use crate::{Format, Opcode};

/// Checks what decoding hides: branch offsets, the alignment of payloads, and `outs_size`. `body` is what
/// `item` decodes to.
pub fn check_stored(item: &CodeItem<'_>, body: &Body) -> Option<Finding> {
    let outs = item.header.outs_size;
    let fault = |at: Label, instruction: &Instruction| {
        let (opcode, arguments) = (instruction.opcode, instruction.registers.len());
        match instruction.target() {
            Some(target) if opcode.format() == Format::F31t => {
                // A copy of a shared payload stands past the code's end.
                let pc = body.pcs[target.index()].0;
                (pc % 2 == 1 && pc < item.header.insns_size)
                    .then(|| "the payload is not aligned to 4 bytes".into())
            }
            Some(target) if target == at && opcode != Opcode::Goto32 => {
                Some("only goto/32 may branch to itself".into())
            }
            None if arguments > outs.into() && opcode.is_invoke() => {
                Some(format!("the call passes {arguments} registers, but outs_size is {outs}"))
            }
            _ => None,
        }
    };
    body.labelled().find_map(|(at, instruction)| {
        fault(at, instruction).map(|message| Finding { severity: Severity::Rejected, at, message })
    })
}
