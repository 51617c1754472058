//! A method's instructions, payloads and handlers.

use smallvec::SmallVec;

use super::{DebugInfo, Instruction, Operand};
use crate::{Flow, MethodId, TypeId};

/// A position in a [`Body`]: the index of an instruction, or their count for the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

impl Label {
    /// The instruction's index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The following instruction.
    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A position in stored code, in 16-bit units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pc(pub u32);

/// Data among the instructions. Each switch has a payload of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Payload {
    /// The cases of a `packed-switch`.
    PackedSwitch {
        /// The key of the first target. The others count up from it.
        first_key: i32,
        /// Where each key goes.
        targets: Vec<Label>,
    },
    /// The cases of a `sparse-switch`.
    SparseSwitch {
        /// The keys, which must ascend.
        keys: Vec<i32>,
        /// Where each key goes.
        targets: Vec<Label>,
    },
    /// The elements of a `fill-array-data`.
    Array {
        /// Bytes for each element.
        width: u16,
        /// The elements, each low byte first.
        data: Vec<u8>,
    },
}

impl Payload {
    /// The size in code units.
    pub fn units(&self) -> usize {
        match self {
            Self::PackedSwitch { targets, .. } => 4 + 2 * targets.len(),
            Self::SparseSwitch { targets, .. } => 2 + 4 * targets.len(),
            Self::Array { data, .. } => 4 + data.len().div_ceil(2),
        }
    }

    /// Where a switch can go.
    pub fn targets(&self) -> &[Label] {
        match self {
            Self::PackedSwitch { targets, .. } | Self::SparseSwitch { targets, .. } => targets,
            Self::Array { .. } => &[],
        }
    }

    /// Where a switch can go, to change.
    pub fn targets_mut(&mut self) -> &mut [Label] {
        match self {
            Self::PackedSwitch { targets, .. } | Self::SparseSwitch { targets, .. } => targets,
            Self::Array { .. } => &mut [],
        }
    }
}

/// Where exceptions go, in the order in which they are tried. `At` is a [`Label`] or a [`Pc`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Handlers<At = Label> {
    /// Each class, and where it is caught.
    pub typed: SmallVec<(TypeId, At), 2>,
    /// Where everything else is caught.
    pub catch_all: Option<At>,
}

impl<At> Default for Handlers<At> {
    fn default() -> Self {
        Self { typed: SmallVec::new(), catch_all: None }
    }
}

impl<At: Copy> Handlers<At> {
    /// Where each handler starts.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = At> {
        self.typed.iter().map(|&(_, at)| at).chain(self.catch_all)
    }

    /// The same handlers at other positions.
    pub fn map<To>(&self, mut place: impl FnMut(At) -> To) -> Handlers<To> {
        let typed = self.typed.iter().map(|&(ty, at)| (ty, place(at))).collect();
        Handlers { typed, catch_all: self.catch_all.map(place) }
    }
}

/// A run of instructions with the same handlers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Try {
    /// The first instruction.
    pub start: Label,
    /// The position after the last.
    pub end: Label,
    /// An index into [`Body::handlers`].
    pub handlers: usize,
}

/// A method's code, decoded.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Body {
    /// The size of the frame.
    pub registers: u16,
    /// How many registers, at the top of the frame, the arguments arrive in.
    pub ins: u16,
    /// The instructions. Payloads have their place among them.
    pub instructions: Vec<Instruction>,
    /// What [`Operand::Payload`] names.
    pub payloads: Vec<Payload>,
    /// Runs that ascend and do not overlap.
    pub tries: Vec<Try>,
    /// What the tries name.
    pub handlers: Vec<Handlers>,
    /// Lines and local variables.
    pub debug: Option<DebugInfo>,
    /// Where each instruction stood in the file, and then where the code ended. Empty if the code is new or
    /// has been edited. Stack traces show these in place of missing lines: see [`Body::pin_lines`].
    pub pcs: Vec<Pc>,
}

impl Body {
    /// Each instruction with its label.
    #[inline]
    pub fn labelled(&self) -> impl ExactSizeIterator<Item = (Label, &Instruction)> {
        self.instructions.iter().enumerate().map(|(index, instruction)| (Label(index as u32), instruction))
    }

    /// Each ordinary call, with the method that it names.
    pub fn calls(&self) -> impl Iterator<Item = (Label, MethodId)> {
        self.labelled().filter_map(|(at, instruction)| Some((at, instruction.callee()?)))
    }

    /// The payload that stands at `label`.
    #[inline]
    pub fn payload_at(&self, label: Label) -> Option<&Payload> {
        match self.instructions.get(label.index())?.operand {
            Operand::Payload(index) => self.payloads.get(index as usize),
            _ => None,
        }
    }

    /// Where an instruction can jump to, apart from the next one and from handlers.
    #[inline]
    pub fn branch_targets<'b>(&'b self, instruction: &'b Instruction) -> &'b [Label] {
        match (&instruction.operand, instruction.opcode.flow()) {
            (Operand::Target(label), Flow::Branch | Flow::Goto) => std::slice::from_ref(label),
            (Operand::Target(label), Flow::Switch) => self.payload_at(*label).map_or(&[], Payload::targets),
            _ => &[],
        }
    }

    /// The try that covers the instruction at `label`.
    pub fn try_at(&self, label: Label) -> Option<&Try> {
        self.tries.get(self.tries.partition_point(|run| run.end <= label)).filter(|run| run.start <= label)
    }

    /// The handlers of the instruction at `label`.
    pub fn handlers_at(&self, label: Label) -> Option<&Handlers> {
        self.try_at(label).map(|run| &self.handlers[run.handlers])
    }

    /// Where each instruction stands, and then where the code ends, if the writer widens nothing.
    pub fn natural_pcs(&self) -> Vec<Pc> {
        let mut pcs = Vec::with_capacity(self.instructions.len() + 1);
        let mut next = 0;
        for (at, instruction) in self.labelled() {
            let payload = self.payload_at(at);
            next += next & u32::from(payload.is_some());
            pcs.push(Pc(next));
            next += payload.map_or(instruction.opcode.format().units(), Payload::units) as u32;
        }
        pcs.push(Pc(next));
        pcs
    }

    /// The size in code units, before the writer widens or aligns anything.
    pub fn units(&self) -> usize {
        let instructions = self.instructions.iter().filter(|instruction| !instruction.is_payload());
        instructions.map(|instruction| instruction.opcode.format().units()).sum::<usize>()
            + self.payloads.iter().map(Payload::units).sum::<usize>()
    }
}
