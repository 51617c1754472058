//! The method verifier, after ART's method_verifier.cc and register_line.cc.
//!
//! `shape` checks each instruction by itself and finds where paths meet. `flow` then follows the paths until
//! the registers' types stop changing, and `step` applies one instruction to them, with the help of `members`,
//! `arrays` and `locks`. `explain` words what went wrong.

mod arrays;
mod explain;
mod flow;
mod locks;
mod members;
mod shape;
mod step;
mod stored;

use explain::Clash;
use flow::{Junction, Status};

use super::types::{ClassId, Type};
use super::{Finding, Scope, Severity};
use crate::code::{Body, Label};
use crate::{Access, MethodId, limits};

/// Checks methods. It holds only memory to use again, so keep one for each thread.
#[derive(Debug, Default)]
pub struct Verifier {
    /// What each register holds now.
    types: Vec<Type>,
    /// For each register and then for null, a bit for each held lock that it names. Empty without locks.
    aliases: Vec<u32>,
    /// For each instruction at which paths meet, one more than its index in `junctions`; otherwise 0.
    junction_of: Vec<u32>,
    junctions: Vec<Junction>,
    /// A copy of `types` and of `aliases` for each junction that has been reached.
    saved_types: Vec<Type>,
    saved_aliases: Vec<u32>,
    /// A bit for each instruction whose junction has changed since it was last followed.
    pending: Vec<u64>,
    clashes: Vec<Clash>,
}

impl Verifier {
    /// The gravest fault of a method, if it has one. Its class is the one that `method` names.
    pub fn check(
        &mut self,
        scope: Scope<'_>,
        method: MethodId,
        access: Access,
        body: &Body,
    ) -> Option<Finding> {
        self.explain(scope, Subject { method, access, body, outs: u16::MAX })
    }

    fn explain(&mut self, scope: Scope<'_>, subject: Subject<'_>) -> Option<Finding> {
        let finding = self.run(scope, subject, false)?;
        if finding.severity != Severity::Rejected {
            return Some(finding);
        }
        // Only now is it worth noting which paths spoil which registers.
        self.run(scope, subject, true).or(Some(finding))
    }

    fn run(&mut self, scope: Scope<'_>, subject: Subject<'_>, traces: bool) -> Option<Finding> {
        let Subject { method, access, body, outs } = subject;
        let declared = scope.pools[method];
        let mut check = Check {
            memory: std::mem::take(self),
            scope,
            body,
            outs,
            class: scope.class_of(declared.class),
            returns: scope.ty(scope.pools[declared.proto].returns),
            traces,
            at: Label(0),
            status: Status::default(),
            result: Type::UNDEFINED,
            caught_by: None,
            written: 0,
            watched: 0,
            work_left: limits::VERIFIER_WORK.saturating_mul(body.instructions.len() + 256),
            noted: None,
        };
        let outcome = check.shape().and_then(|()| check.enter(method, access)).and_then(|()| check.flow());
        *self = check.memory;
        outcome.err().map(|finding| *finding).or(check.noted)
    }
}

/// A method to check.
#[derive(Clone, Copy)]
struct Subject<'s> {
    method: MethodId,
    access: Access,
    body: &'s Body,
    /// The most registers that a call may pass.
    outs: u16,
}

/// Fails with a finding that ends the check.
type Checked<T = ()> = Result<T, Box<Finding>>;

/// The check of one method.
struct Check<'c> {
    memory: Verifier,
    scope: Scope<'c>,
    body: &'c Body,
    outs: u16,
    class: ClassId,
    returns: Type,
    /// Whether merges record their clashes.
    traces: bool,
    /// The instruction in hand.
    at: Label,
    status: Status,
    /// What a `move-result` would take.
    result: Type,
    /// The list of handlers that has already seen the registers as they are now, but for those `written`.
    caught_by: Option<usize>,
    /// A bit for each of the first 64 registers. To write a later one clears `caught_by`.
    written: u64,
    /// Those whose types could change what those handlers hold.
    watched: u64,
    work_left: usize,
    /// The gravest finding so far that does not end the check.
    noted: Option<Finding>,
}
