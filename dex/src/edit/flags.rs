//! Setting elements of a static `byte[]` as code is reached, which costs far less than a call.
//!
//! ```text
//! on entry:   sget-object array, FIELD       for each flag:   const index, N
//!             const/4 one, 1                                  aput-byte one, array, index
//! ```
//!
//! None of this is in a try, so no handler gains an edge. A handler loads the array again: if it needed the
//! old register, compiled code would have to copy that at each throw (see [`Editor::on_throw`]).

use super::frame::{BYTE_LIMIT, Frame};
use super::{Argument, Call, Editor, Local};
use crate::code::{Instruction, Label, Operand};
use crate::{Error, FieldId, Kind, MethodId, Opcode, Result};

/// In a larger frame, fresh registers may lie beyond the reach of `aput-byte`.
const LARGEST_FRAME: u16 = 200;

/// An array of flags, for [`Editor::set_flags`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FlagArray {
    /// A static `byte[]` that is never null, and that has every index.
    pub field: FieldId,
    /// A static method that takes an index and does the same, for methods with very many registers.
    pub setter: MethodId,
}

/// One way to set a flag.
pub(super) enum Flag {
    Store { stores: Stores, index: i32, reloads: bool },
    Call(Call),
}

/// What the stores of one method share.
#[derive(Clone, Copy)]
pub(super) struct Stores {
    field: FieldId,
    /// For the array, the value and the index.
    locals: [Local; 3],
}

impl Editor<'_> {
    /// Sets the element at each index to 1 whenever the instruction at its label is reached. For `move-result`
    /// and `move-exception`, that is right after it. A method can use only one array.
    pub fn set_flags(&mut self, array: FlagArray, flags: impl IntoIterator<Item = (Label, i32)>) {
        if self.stores.is_none() && self.body.registers <= LARGEST_FRAME {
            let locals = [Kind::Reference, Kind::Int, Kind::Int].map(|kind| self.local(kind));
            self.stores = Some(Stores { field: array.field, locals });
        }
        let mut handlers: Vec<_> = self.body.handlers.iter().flat_map(|list| list.targets()).collect();
        handlers.sort_unstable();
        self.flags.extend(flags.into_iter().map(|(at, index)| match self.stores {
            Some(stores) => (at, Flag::Store { stores, index, reloads: handlers.binary_search(&at).is_ok() }),
            None => (at, Flag::Call(Call::new(array.setter, [Argument::Int(index)]))),
        }));
        self.flags.sort_by_key(|&(at, _)| at);
    }

    pub(super) fn flag_calls(&self) -> impl Iterator<Item = &Call> {
        self.flags.iter().filter_map(|(_, flag)| if let Flag::Call(call) = flag { Some(call) } else { None })
    }
}

impl Stores {
    pub fn load(self, frame: &Frame, out: &mut Vec<Instruction>) -> Result<()> {
        let [array, one, index] = self.locals.map(|local| frame.local(local));
        if index.0 >= BYTE_LIMIT {
            return Err(Error::new("no register below 256 is free for the flags"));
        }
        out.extend([
            Instruction::new(Opcode::SgetObject, &[array], self.field),
            Instruction::constant(one, 1),
        ]);
        Ok(())
    }

    pub fn store(self, at: i32, frame: &Frame, out: &mut Vec<Instruction>) {
        let [array, one, index] = self.locals.map(|local| frame.local(local));
        let store = Instruction::new(Opcode::AputByte, &[one, array, index], Operand::None);
        out.extend([Instruction::constant(index, at), store]);
    }
}
