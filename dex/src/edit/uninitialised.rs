//! Following a new object to the call of its constructor.
//!
//! Until that call the object can only be moved, and the call then initialises each register that holds it on
//! every path (`MarkRefsAsInitialized` in ART's register_line.cc).

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::code::{Body, Instruction, Label, Operand, Reg};
use crate::{Opcode, Pools, Reference, TypeId};

type Holders = SmallVec<Reg, 2>;

/// A `new` of the source: a `new-instance`, and where that object's constructor is called.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Construction {
    /// The `new-instance`.
    pub allocation: Label,
    /// The object's class. R8 may call a superclass's constructor on it.
    pub ty: TypeId,
    /// The call of the constructor.
    pub call: Label,
    /// The registers that hold the object then.
    pub(super) holders: Holders,
}

impl Construction {
    /// All in a method. A constructor's call of `super` or `this` is none.
    pub fn all_in(body: &Body, pools: &Pools<'_>) -> Vec<Self> {
        let mut all = Vec::new();
        for (allocation, instruction) in body.labelled() {
            if let (Opcode::NewInstance, Operand::Reference(Reference::Type(ty))) =
                (instruction.opcode, instruction.operand)
            {
                let trail = Trail::follow(body, pools, allocation.next(), instruction.register(0));
                let calls = trail.constructor_calls();
                all.extend(calls.map(|(call, holders)| Self {
                    allocation,
                    ty,
                    call,
                    holders: holders.clone(),
                }));
            }
        }
        all
    }
}

/// The instructions that an object reaches uninitialised, each with the registers that hold it before.
pub(super) struct Trail<'t> {
    body: &'t Body,
    pools: &'t Pools<'t>,
    reached: BTreeMap<Label, Holders>,
}

impl<'t> Trail<'t> {
    pub fn follow(body: &'t Body, pools: &'t Pools<'t>, start: Label, register: Reg) -> Self {
        let mut reached: BTreeMap<Label, Holders> = BTreeMap::new();
        let mut pending: Vec<(Label, Holders)> = vec![(start, [register].into())];
        while let Some((at, mut holders)) = pending.pop() {
            // Back at its `new-instance`, a loop goes on with another object.
            let Some(instruction) = body.instructions.get(at.index()).filter(|_| at.next() != start) else {
                continue;
            };
            if let Some(known) = reached.get(&at) {
                holders.retain(|holder| known.contains(holder));
                if holders.len() == known.len() {
                    continue;
                }
            }
            reached.insert(at, holders.clone());
            if instruction.opcode.can_throw() {
                let handlers = body.handlers_at(at).into_iter().flat_map(|list| list.targets());
                pending.extend(handlers.map(|to| (to, holders.clone())));
            }
            if initialises(instruction, &holders, pools) {
                continue;
            }
            let copied = matches!(
                instruction.opcode,
                Opcode::MoveObject | Opcode::MoveObjectFrom16 | Opcode::MoveObject16
            ) && holders.contains(&instruction.register(1));
            holders.retain(|&holder| !instruction.writes(holder));
            holders.extend(copied.then(|| instruction.register(0)));
            if !holders.is_empty() {
                let next = instruction.opcode.flow().continues().then(|| at.next());
                let successors = body.branch_targets(instruction).iter().copied().chain(next);
                pending.extend(successors.map(|to| (to, holders.clone())));
            }
        }
        Self { body, pools, reached }
    }

    /// In ascending order.
    pub fn constructor_calls(&self) -> impl Iterator<Item = (Label, &Holders)> {
        let reached = self.reached.iter().map(|(&at, holders)| (at, holders));
        reached.filter(|(at, holders)| initialises(&self.body.instructions[at.index()], holders, self.pools))
    }

    /// Whether an instruction on the trail writes this register.
    pub fn writes(&self, register: Reg) -> bool {
        self.reached.keys().any(|at| self.body.instructions[at.index()].writes(register))
    }
}

pub(super) fn calls_constructor(instruction: &Instruction, pools: &Pools<'_>) -> bool {
    matches!(instruction.opcode, Opcode::InvokeDirect | Opcode::InvokeDirectRange)
        && !instruction.registers.is_empty()
        && instruction.callee().is_some_and(|callee| pools.string(pools[callee].name) == "<init>")
}

fn initialises(instruction: &Instruction, holders: &[Reg], pools: &Pools<'_>) -> bool {
    calls_constructor(instruction, pools) && holders.contains(&instruction.register(0))
}
