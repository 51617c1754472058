//! The labels that a body needs, and their names.

use dexlathe_dex::code::{Body, Label, Payload};
use dexlathe_dex::{Flow, Opcode};

/// Why a position has a label. Several at one position are printed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    TryEnd,
    Array,
    Catch,
    CatchAll,
    Condition,
    Goto,
    PackedCase,
    PackedData,
    SparseCase,
    SparseData,
    TryStart,
}

impl Role {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::TryEnd => ":try_end_",
            Self::Array => ":array_",
            Self::Catch => ":catch_",
            Self::CatchAll => ":catchall_",
            Self::Condition => ":cond_",
            Self::Goto => ":goto_",
            Self::PackedCase => ":pswitch_",
            Self::PackedData => ":pswitch_data_",
            Self::SparseCase => ":sswitch_",
            Self::SparseData => ":sswitch_data_",
            Self::TryStart => ":try_start_",
        }
    }

    /// The role of an instruction's target.
    pub fn of_target(opcode: Opcode) -> Self {
        match opcode {
            Opcode::FillArrayData => Self::Array,
            Opcode::PackedSwitch => Self::PackedData,
            Opcode::SparseSwitch => Self::SparseData,
            _ if opcode.flow() == Flow::Goto => Self::Goto,
            _ => Self::Condition,
        }
    }

    /// The role of a payload's targets.
    pub fn of_cases(payload: &Payload) -> Self {
        if matches!(payload, Payload::PackedSwitch { .. }) { Self::PackedCase } else { Self::SparseCase }
    }
}

/// Every label of a body, in the order of the text.
pub fn collect(body: &Body) -> Vec<(Label, Role)> {
    let mut labels = Vec::new();
    labels.extend(
        body.instructions
            .iter()
            .filter_map(|branch| Some((branch.target()?, Role::of_target(branch.opcode)))),
    );
    for payload in &body.payloads {
        labels.extend(payload.targets().iter().map(|&target| (target, Role::of_cases(payload))));
    }
    for run in &body.tries {
        let handlers = &body.handlers[run.handlers];
        labels.extend([(run.start, Role::TryStart), (run.end, Role::TryEnd)]);
        labels.extend(handlers.typed.iter().map(|&(_, target)| (target, Role::Catch)));
        labels.extend(handlers.catch_all.map(|target| (target, Role::CatchAll)));
    }
    labels.sort_unstable();
    labels.dedup();
    labels
}
