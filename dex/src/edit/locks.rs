//! How many locks a method holds as it reaches each instruction.

use crate::Opcode;
use crate::code::{Body, Label};

pub(super) enum LockDepths {
    /// The method takes no lock.
    NoLocks,
    /// The depth before each instruction that can be reached.
    Balanced(Vec<Option<u16>>),
    /// Paths meet at different depths.
    Unbalanced,
}

impl LockDepths {
    /// Follows the edges that ART's verifier follows. It gives `monitor-exit` none to a handler.
    pub fn of(body: &Body) -> Self {
        if !body.instructions.iter().any(|instruction| instruction.opcode == Opcode::MonitorEnter) {
            return Self::NoLocks;
        }
        let mut depths = vec![None; body.instructions.len()];
        let mut pending = vec![(Label(0), 0u16)];
        while let Some((at, depth)) = pending.pop() {
            let Some(instruction) = body.instructions.get(at.index()) else { continue };
            match depths[at.index()].replace(depth) {
                Some(known) if known == depth => continue,
                Some(_) => return Self::Unbalanced,
                None => {}
            }
            let after = match instruction.opcode {
                Opcode::MonitorEnter => depth.checked_add(1),
                Opcode::MonitorExit => depth.checked_sub(1),
                _ => Some(depth),
            };
            let Some(after) = after else { return Self::Unbalanced };
            if instruction.opcode.can_throw() && instruction.opcode != Opcode::MonitorExit {
                pending.extend(
                    body.handlers_at(at).iter().flat_map(|list| list.targets()).map(|to| (to, depth)),
                );
            }
            let next = instruction.opcode.flow().continues().then(|| at.next());
            pending
                .extend(body.branch_targets(instruction).iter().copied().chain(next).map(|to| (to, after)));
        }
        Self::Balanced(depths)
    }

    /// Whether the instruction at `label` is known to run with no lock held.
    pub fn is_free(&self, label: Label) -> bool {
        match self {
            Self::NoLocks => true,
            Self::Balanced(depths) => depths[label.index()] == Some(0),
            Self::Unbalanced => false,
        }
    }
}
