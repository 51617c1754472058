//! The instructions that a call takes in a [`Frame`].

use smallvec::SmallVec;

use super::call::Keep;
use super::frame::{BYTE_LIMIT, Frame, NIBBLE_LIMIT};
use super::{Argument, Call, Editor};
use crate::code::{Instruction, Label, Operand, Reg, Registers};
use crate::{Error, Kind, Opcode, Result, TypeId};

/// Where in the new code a call stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    /// Before the arguments are in their old registers.
    Entry,
    Body,
    /// Before a return of this register.
    Return(Reg),
    /// In the added handler, with the exception in this register.
    Handler(Reg),
}

impl Frame {
    /// The register that holds an argument already.
    fn home(&self, argument: Argument, site: Site) -> Option<Reg> {
        match (argument, site) {
            (Argument::Local(local), _) => Some(self.local(local)),
            (Argument::Parameter(old, _), _) | (Argument::Register(old, _), Site::Entry) => {
                Some(self.arrival(old))
            }
            (Argument::Register(old, _), _) => Some(self.shifted(old)),
            (Argument::Result(_), Site::Return(home)) | (Argument::Exception, Site::Handler(home)) => {
                Some(home)
            }
            _ => {
                let position = self.constants.binary_search(&argument.constant()?).ok()?;
                Some(Reg(self.scratch.end + position as u16))
            }
        }
    }

    /// The registers of a call, with its constants in the scratch ones, if one list can name them all.
    pub fn listed(&self, call: &Call, site: Site) -> Option<SmallVec<Reg, 5>> {
        let mut scratch = self.scratch.clone().map(Reg);
        let mut list = SmallVec::new();
        for &argument in &call.arguments {
            let first = self.home(argument, site).or_else(|| argument.constant().and(scratch.next()))?;
            list.extend((0..argument.kind().width()).map(|half| Reg(first.0.saturating_add(half))));
        }
        (list.len() <= 5 && list.iter().all(|register| register.0 < NIBBLE_LIMIT)).then_some(list)
    }

    /// Appends the instructions of a call, up to the `invoke`.
    pub fn invoke(&self, call: &Call, site: Site, out: &mut Vec<Instruction>) -> Result<()> {
        let width =
            u8::try_from(call.width()).map_err(|_| Error::new("a call has over 255 argument registers"))?;
        let invoke =
            |opcode, registers| Instruction { opcode, registers, operand: Operand::from(call.method) };
        if let Some(list) = self.listed(call, site) {
            out.extend(call.constants().zip(self.scratch.clone()).map(|(value, to)| value.load(Reg(to))));
            out.push(invoke(Opcode::InvokeStatic, Registers::list(&list)));
        } else if let [only] = call.arguments[..]
            && let Some(home) = self.home(only, site)
        {
            out.push(invoke(Opcode::InvokeStaticRange, Registers::range(home, width)));
        } else {
            let mut to = Reg(self.scratch.start);
            for &argument in &call.arguments {
                out.push(match (self.home(argument, site), argument.constant()) {
                    (Some(home), _) => Instruction::copy(argument.kind(), to, home),
                    (None, Some(value)) => value.load(to),
                    (None, None) => {
                        return Err(Error::new("a call takes a result or an exception where there is none"));
                    }
                });
                to.0 += argument.kind().width();
            }
            out.push(invoke(Opcode::InvokeStaticRange, Registers::range(Reg(self.scratch.start), width)));
        }
        Ok(())
    }

    /// Appends the instructions of a call, and those that keep its result.
    pub fn call(
        &self,
        editor: &Editor<'_>,
        call: &Call,
        site: Site,
        out: &mut Vec<Instruction>,
    ) -> Result<()> {
        self.invoke(call, site, out)?;
        match (call.keep, site) {
            (Keep::Nothing, ..) => {}
            (Keep::In(local), ..) if self.local(local).0 < BYTE_LIMIT => {
                out.push(Instruction::take_result(local.kind, self.local(local)));
            }
            (Keep::In(local), Site::Entry) => out.extend([
                Instruction::take_result(local.kind, Reg(0)),
                Instruction::copy(local.kind, self.local(local), Reg(0)),
            ]),
            (Keep::In(_), ..) => {
                return Err(Error::new(
                    "in a frame of over 255 registers, only a call on entry can keep its result",
                ));
            }
            (Keep::AsResult, ..) => match (site, editor.result(), editor.cast_after(call)) {
                (Site::Return(result), _, Some(ty)) => self.cast_if_changed(result, ty, out),
                (Site::Return(to), Some(result), None) => {
                    out.push(Instruction::take_result(result.kind(), to))
                }
                _ => return Err(Error::new("a call changes a result where there is none")),
            },
        }
        Ok(())
    }

    /// The method's own result needs no cast, which would throw if its type were absent or not accessible.
    fn cast_if_changed(&self, result: Reg, ty: TypeId, out: &mut Vec<Instruction>) {
        let [new, old] = self.spare_at_return(result);
        let end = Label(out.len() as u32 + 5);
        out.extend([
            Instruction::take_result(Kind::Reference, new),
            Instruction::copy(Kind::Reference, old, result),
            Instruction::new(Opcode::IfEq, &[new, old], Operand::Target(end)),
            Instruction::new(Opcode::CheckCast, &[new], ty),
            Instruction::copy(Kind::Reference, result, new),
        ]);
    }
}

impl Editor<'_> {
    /// The type to which a call's result must be cast for the method to return it.
    pub(super) fn cast_after(&self, call: &Call) -> Option<TypeId> {
        let wanted = self.returns(self.method);
        let needs_cast = wanted != self.returns(call.method)
            && self.pools.kind(wanted) == Some(Kind::Reference)
            && self.pools.descriptor(wanted) != "Ljava/lang/Object;";
        needs_cast.then_some(wanted)
    }
}
