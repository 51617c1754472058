//! What stands in for the original instructions that an edit replaces.

use super::call::Keep;
use super::emit::Site;
use super::frame::{BYTE_LIMIT, Frame};
use super::uninitialised::calls_constructor;
use super::{Call, Construction, Editor};
use crate::code::{Instruction, Label, Operand, Reg};
use crate::{Error, Kind, Opcode, Result};

pub(super) enum Replacement<'r> {
    Nothing,
    /// Zero or null, in the register that the instruction would have written.
    Zero,
    /// A call, whose result also goes to these registers.
    Call(&'r Call, Vec<Reg>),
}

/// The replacements of an edit, by ascending label.
pub(super) fn replacements<'r>(editor: &'r Editor<'_>) -> Result<Vec<(Label, Replacement<'r>)>> {
    let Editor { body, pools, replaced, .. } = editor;
    let (mut all, mut constructions) = (Vec::new(), None);
    for (at, stand_in) in replaced {
        let instruction = body.instructions.get(at.index()).filter(|call| call.opcode.is_invoke());
        let instruction = instruction.ok_or_else(|| Error::new("only a call can be replaced or removed"))?;
        match stand_in {
            Some(call) if call.keep != Keep::Nothing => {
                return Err(Error::new("a call that replaces another leaves its result to the code"));
            }
            Some(call) if calls_constructor(instruction, pools) => {
                let constructions = constructions.get_or_insert_with(|| Construction::all_in(body, pools));
                let construction = constructions.iter().find(|construction| construction.call == *at);
                let construction = construction
                    .ok_or_else(|| Error::new("a call of `super` or `this` cannot be replaced"))?;
                all.push((*at, Replacement::Call(call, construction.holders.to_vec())));
            }
            Some(call) => all.push((*at, Replacement::Call(call, Vec::new()))),
            None if calls_constructor(instruction, pools) => {
                return Err(Error::new("the call of a constructor cannot be removed"));
            }
            None => {
                all.push((*at, Replacement::Nothing));
                let next = body.instructions.get(at.index() + 1);
                all.extend(next.filter(|next| next.takes_result()).map(|_| (at.next(), Replacement::Zero)));
            }
        }
    }
    // An object that no path constructs any more is not allocated either: its finaliser would run.
    let is_replaced = |construction: &Construction| {
        replaced.binary_search_by_key(&construction.call, |&(at, _)| at).is_ok()
    };
    let objects = constructions.iter().flat_map(|all| all.chunk_by(|a, b| a.allocation == b.allocation));
    let unused = objects.filter(|calls| calls.iter().all(is_replaced));
    all.extend(unused.map(|calls| (calls[0].allocation, Replacement::Zero)));
    all.sort_by_key(|&(at, _)| at);
    Ok(all)
}

impl Replacement<'_> {
    pub fn emit(&self, original: &Instruction, frame: &Frame, out: &mut Vec<Instruction>) -> Result<()> {
        match self {
            Self::Nothing => out.push(Instruction::NOP),
            Self::Zero if original.opcode == Opcode::MoveResultWide => {
                let to = frame.shifted(original.register(0));
                out.push(Instruction::new(Opcode::ConstWide16, &[to], Operand::Literal(0)));
            }
            Self::Zero => out.push(Instruction::constant(frame.shifted(original.register(0)), 0)),
            Self::Call(call, holders) => {
                frame.invoke(call, Site::Body, out)?;
                let holders = || holders.iter().map(|&holder| frame.shifted(holder));
                let Some(first) = holders().min() else { return Ok(()) };
                if first.0 >= BYTE_LIMIT {
                    return Err(Error::new("a new object is only in registers past 255"));
                }
                out.push(Instruction::take_result(Kind::Reference, first));
                let others = holders().filter(|&holder| holder != first);
                out.extend(others.map(|holder| Instruction::copy(Kind::Reference, holder, first)));
            }
        }
        Ok(())
    }
}
