//! Which methods are too small to time.
//!
//! A probe costs more than such a method does, and keeps ART from inlining it. Nothing can hide in one: it has
//! no loop or lock, each way through it is short, and whatever it calls is either the app's, and judged in its
//! turn, or known to be brief. Only on its way to a `throw` may it do more, to describe the failure.

use dexlathe_dex::code::{Body, Label};
use dexlathe_dex::read::CodeItem;
use dexlathe_dex::{Flow, Method, MethodId, Opcode, Pools, Reference};

use super::callees::{Callees, Speed};
use super::classes::Classes;

/// The longest way through a small method, in code units.
const LONGEST_PATH: u32 = 96;
/// A longer method is timed whatever its paths.
const MOST_UNITS: u32 = 1024;

/// Methods that the platform calls and whose failure it survives, such as `Runnable.run` in an executor.
const ENTRY_POINTS: [&str; 6] = ["run", "call", "compute", "doInBackground", "finalize", "<clinit>"];

/// Whether a method may be the outermost of the app's on a thread that lives on after it fails.
pub(crate) fn is_entry_point(pools: &Pools<'_>, method: MethodId) -> bool {
    let name = pools.string(pools[method].name);
    ENTRY_POINTS.iter().any(|entry| name == *entry)
}

/// Whether a method's probes are needed to close the frames that an `Error` leaves open: it makes calls, and it
/// is an entry point or may catch one.
pub(super) fn stops_errors(
    method: &Method<'_>,
    code: &CodeItem<'_>,
    pools: &Pools<'_>,
    classes: &Classes<'_>,
) -> bool {
    let is_exception = |ty| {
        classes.outside_ancestor(pools.descriptor(ty)).is_some_and(|root| root.0.ends_with(b"Exception;"))
    };
    let catches_only_exceptions = code.tries(pools).is_ok_and(|tries| {
        let mut lists = tries.handlers.iter().map(|(_, list)| list);
        lists.all(|list| list.catch_all.is_none() && list.typed.iter().all(|&(ty, _)| is_exception(ty)))
    });
    (!catches_only_exceptions || is_entry_point(pools, method.id))
        && code.instructions().any(|raw| raw.opcode.is_some_and(Opcode::is_invoke))
}

pub(super) fn is_small(
    method: &Method<'_>,
    code: &CodeItem<'_>,
    pools: &Pools<'_>,
    callees: &Callees<'_>,
) -> bool {
    if code.header.insns_size > MOST_UNITS {
        return false;
    }
    // Most methods can be judged without following their branches.
    let mut is_plain = code.header.insns_size <= LONGEST_PATH && code.header.tries_size == 0;
    for raw in code.instructions() {
        match raw.reference() {
            Some(Reference::Method(callee)) if callee == method.id => return false,
            Some(Reference::Method(callee)) => match callees.speed(callee) {
                Speed::Brief => {}
                Speed::Describing => is_plain = false,
                Speed::Unknown => return false,
            },
            Some(Reference::CallSite(_)) => return false,
            _ if raw.opcode == Some(Opcode::MonitorEnter) => return false,
            _ => is_plain &= raw.branch_offset().is_none_or(|offset| offset > 0),
        }
    }
    is_plain
        || code.decode_without_debug(pools).is_ok_and(|body| {
            let mut paths =
                Paths { seen: vec![Ahead::Unseen; body.instructions.len()], body: &body, callees };
            matches!(paths.ahead(Label(0)), Ahead::Returns(_))
        })
}

/// What lies ahead of an instruction. Of several ways on, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ahead {
    Unseen,
    /// Every way ends in a `throw`.
    Throws,
    /// The longest way to a return has this many code units.
    Returns(u32),
    /// A loop, a long way or a slow call.
    TooMuch,
}

struct Paths<'p> {
    body: &'p Body,
    callees: &'p Callees<'p>,
    seen: Vec<Ahead>,
}

impl Paths<'_> {
    fn ahead(&mut self, at: Label) -> Ahead {
        match self.seen.get_mut(at.index()) {
            // Until it is settled, meeting it again means a loop.
            Some(seen @ Ahead::Unseen) => *seen = Ahead::TooMuch,
            seen => return seen.map_or(Ahead::TooMuch, |seen| *seen),
        }
        let (body, instruction) = (self.body, &self.body.instructions[at.index()]);
        let (opcode, flow) = (instruction.opcode, instruction.opcode.flow());
        let handlers = body.handlers_at(at).filter(|_| opcode.can_throw());
        let ways = (body.branch_targets(instruction).iter().copied())
            .chain(flow.continues().then(|| at.next()))
            .chain(handlers.into_iter().flat_map(|list| list.targets()));
        let end = if flow == Flow::Return { Ahead::Returns(0) } else { Ahead::Throws };
        let mut ahead = ways.map(|to| self.ahead(to)).fold(end, Ahead::max);
        if let Ahead::Returns(units) = ahead {
            let units = units + opcode.format().units() as u32;
            let is_slow = matches!(instruction.reference(), Some(Reference::Method(callee))
                if self.callees.speed(callee) != Speed::Brief);
            ahead = if is_slow || units > LONGEST_PATH { Ahead::TooMuch } else { Ahead::Returns(units) };
        }
        self.seen[at.index()] = ahead;
        ahead
    }
}
