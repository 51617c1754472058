//! A call to add, before it has registers.

use smallvec::SmallVec;

use crate::code::{Instruction, Reg};
use crate::{Kind, MethodId, Opcode, StringId, TypeId};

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
    /// `null`.
    Null,
    /// A constant string.
    String(StringId),
    /// A type's `Class` object.
    Class(TypeId),
    /// A fresh variable.
    Local(Local),
    /// What a register of the original code holds at that point.
    Register(Reg, Kind),
    /// What a register held on entry, whatever the code has put there since. [`Editor::this`](super::Editor::this)
    /// and [`Editor::parameters`](super::Editor::parameters) give these.
    Parameter(Reg, Kind),
    /// What the method is about to return, from [`Editor::result`](super::Editor::result).
    Result(Kind),
    /// In [`Editor::on_throw`](super::Editor::on_throw), the exception.
    Exception,
}

impl Argument {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Null | Self::String(_) | Self::Class(_) | Self::Exception => Kind::Reference,
            Self::Local(Local { kind, .. })
            | Self::Register(_, kind)
            | Self::Parameter(_, kind)
            | Self::Result(kind) => kind,
        }
    }

    pub(super) fn constant(self) -> Option<Constant> {
        match self {
            Self::Int(value) => Some(Constant::Int(value)),
            Self::Null => Some(Constant::Null),
            Self::String(id) => Some(Constant::String(id)),
            Self::Class(id) => Some(Constant::Class(id)),
            _ => None,
        }
    }
}

impl From<Local> for Argument {
    fn from(local: Local) -> Self {
        Self::Local(local)
    }
}

/// An argument that no register holds yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Constant {
    Int(i32),
    Null,
    String(StringId),
    Class(TypeId),
}

impl Constant {
    pub fn kind(self) -> Kind {
        if let Self::Int(_) = self { Kind::Int } else { Kind::Reference }
    }

    pub fn load(self, to: Reg) -> Instruction {
        match self {
            Self::Int(value) => Instruction::constant(to, value),
            Self::Null => Instruction::constant(to, 0),
            Self::String(id) => Instruction::new(Opcode::ConstString, &[to], id),
            Self::Class(id) => Instruction::new(Opcode::ConstClass, &[to], id),
        }
    }
}

/// What becomes of a call's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    Nothing,
    In(Local),
    AsResult,
}

/// A call of a static method.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub(super) method: MethodId,
    pub(super) arguments: SmallVec<Argument, 2>,
    pub(super) keep: Keep,
}

impl Call {
    /// A call whose result, if it has one, is dropped.
    pub fn new(method: MethodId, arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self { method, arguments: arguments.into_iter().collect(), keep: Keep::Nothing }
    }

    /// Keeps the result in `local`.
    pub fn storing(self, local: Local) -> Self {
        Self { keep: Keep::In(local), ..self }
    }

    /// In [`Editor::on_return`](super::Editor::on_return), has the method return the call's result in place of
    /// its own. A different object is cast to the method's return type.
    pub fn changing_result(self) -> Self {
        Self { keep: Keep::AsResult, ..self }
    }

    /// The registers that the arguments take.
    pub(super) fn width(&self) -> usize {
        self.arguments.iter().map(|argument| usize::from(argument.kind().width())).sum()
    }

    pub(super) fn constants(&self) -> impl Iterator<Item = Constant> {
        self.arguments.iter().filter_map(|argument| argument.constant())
    }
}
