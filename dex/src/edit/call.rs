//! A call to add, before it has registers.

use smallvec::SmallVec;

use crate::code::Reg;
use crate::{Kind, MethodId};

/// A variable from [`Editor::local`](super::Editor::local).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Local {
    /// Its distance from the first fresh register.
    pub(super) offset: u16,
    pub(super) kind: Kind,
}

/// A value to pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    /// A constant.
    Int(i32),
    /// A fresh variable.
    Local(Local),
    /// What a register of the original code holds at that point.
    Register(Reg, Kind),
}

impl Argument {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Local(Local { kind, .. }) | Self::Register(_, kind) => kind,
        }
    }
}

/// A call of a static method.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub(super) method: MethodId,
    pub(super) arguments: SmallVec<Argument, 2>,
    pub(super) result: Option<Local>,
}

impl Call {
    /// A call whose result, if it has one, is dropped.
    pub fn new(method: MethodId, arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self { method, arguments: arguments.into_iter().collect(), result: None }
    }

    /// Keeps the result in `local`.
    pub fn storing(self, local: Local) -> Self {
        Self { result: Some(local), ..self }
    }

    /// The registers that the arguments take.
    pub(super) fn width(&self) -> usize {
        self.arguments.iter().map(|argument| usize::from(argument.kind().width())).sum()
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = i32> {
        self.arguments
            .iter()
            .filter_map(|&argument| if let Argument::Int(value) = argument { Some(value) } else { None })
    }
}
