//! Rules on how code is stored. A [`Body`] cannot break them, since the writer sees to them.

use super::{Subject, Verifier};
use crate::code::{Body, Instruction, Label};
use crate::read::CodeItem;
use crate::verify::{Finding, Scope, Severity};
use crate::{Format, Method, Opcode};

impl Verifier {
    /// As [`check`](Self::check), and also what decoding hides: branch offsets, the alignment of payloads,
    /// and `outs_size`. `body` is what `item` decodes to.
    pub fn check_stored(
        &mut self,
        scope: Scope<'_>,
        method: &Method<'_>,
        item: &CodeItem<'_>,
        body: &Body,
    ) -> Option<Finding> {
        let fault = |(at, instruction): (Label, &Instruction)| {
            let (opcode, target) = (instruction.opcode, instruction.target()?);
            let message = if opcode.format() == Format::F31t {
                // A copy of a shared payload stands past the code's end.
                let pc = body.pcs[target.index()].0;
                (pc % 2 == 1 && pc < item.header.insns_size)
                    .then_some("the payload is not aligned to 4 bytes")
            } else {
                (target == at && opcode != Opcode::Goto32).then_some("only goto/32 may branch to itself")
            };
            Some(Finding { severity: Severity::Rejected, at, message: message?.into() })
        };
        let subject = Subject { method: method.id, access: method.access, body, outs: item.header.outs_size };
        body.labelled().find_map(fault).or_else(|| self.explain(scope, subject))
    }
}
