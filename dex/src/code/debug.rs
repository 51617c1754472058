//! Lines and local variables.

use super::{Body, Label, Reg};
use crate::{Reference, StringId, TypeId};

/// The source line of an instruction, and of those after it up to the next entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line {
    /// The instruction.
    pub at: Label,
    /// The line.
    pub number: u32,
}

/// What debug info can say besides a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DebugEvent {
    /// A variable comes into scope.
    StartLocal {
        /// Where it lives.
        register: Reg,
        /// Its name.
        name: Option<StringId>,
        /// Its type.
        ty: Option<TypeId>,
        /// Its generic type.
        signature: Option<StringId>,
    },
    /// The variable in this register goes out of scope.
    EndLocal(Reg),
    /// The variable that was last in this register comes back.
    RestartLocal(Reg),
    /// A breakpoint on the method stops here.
    PrologueEnd,
    /// A breakpoint on the method's exit stops here.
    EpilogueBegin,
    /// Lines from here on are in another file.
    SetFile(Option<StringId>),
}

impl DebugEvent {
    /// The register that it speaks of.
    pub fn register_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Self::StartLocal { register, .. } | Self::EndLocal(register) | Self::RestartLocal(register) => {
                Some(register)
            }
            _ => None,
        }
    }

    /// The ids in it.
    pub fn references(&self) -> impl Iterator<Item = Reference> + use<> {
        let (name, ty, signature) = match *self {
            Self::StartLocal { name, ty, signature, .. } => (name, ty, signature),
            Self::SetFile(name) => (name, None, None),
            _ => (None, None, None),
        };
        [name.map(Reference::from), ty.map(Reference::from), signature.map(Reference::from)]
            .into_iter()
            .flatten()
    }
}

/// A method's debug info.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DebugInfo {
    /// A name for each parameter, without `this`. The writer makes it as long as the prototype's list.
    pub parameter_names: Vec<Option<StringId>>,
    /// By ascending label.
    pub lines: Vec<Line>,
    /// Entries that lie inside the instruction before their label, and that nothing reports: R8 gives each
    /// code unit a line. Only text has them, and [`Body::pin_lines`] drops them. By ascending label.
    pub inner_lines: Vec<Line>,
    /// By ascending label.
    pub events: Vec<(Label, DebugEvent)>,
}

impl Body {
    /// The line entries.
    pub fn lines(&self) -> &[Line] {
        self.debug.as_ref().map_or(&[], |debug| &debug.lines)
    }

    /// The line that a stack trace shows for the instruction at `label`.
    ///
    /// Of several entries on the instruction itself the first counts, and otherwise the last before it
    /// (`GetLineNumForPc` in ART's code_item_accessors-inl.h). Without any, Android 8 and later show its pc.
    pub fn line_at(&self, label: Label) -> Option<u32> {
        let lines = self.lines();
        let (before, rest) = lines.split_at(lines.partition_point(|line| line.at < label));
        let entry = rest.first().filter(|line| line.at == label).or(before.last());
        entry.map(|line| line.number).or_else(|| self.pcs.get(label.index()).map(|pc| pc.0))
    }

    /// Gives each instruction that has no line its stored pc as one, so that it can move.
    ///
    /// R8 leaves lines out for that reason, and writes its mapping in pcs: an instruction that moved without
    /// this would be retraced to the wrong line, or to the wrong inlined method.
    pub fn pin_lines(&mut self) {
        let pcs = std::mem::take(&mut self.pcs);
        self.debug.iter_mut().for_each(|debug| debug.inner_lines.clear());
        let without_line = self.lines().first().map_or(self.instructions.len(), |line| line.at.index());
        if without_line == 0 || pcs.is_empty() {
            return;
        }
        let pinned =
            (0..).zip(&pcs[..without_line]).map(|(index, pc)| Line { at: Label(index), number: pc.0 });
        self.debug.get_or_insert_default().lines.splice(0..0, pinned);
    }
}
