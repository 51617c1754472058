//! A method's blocks, and which of them need a flag.
//!
//! A block ends at a branch, before a join, and at the end of a line that may not finish: one with a call or, in
//! a try, with anything that can throw. Its flag is set as it begins. It needs none if it is sure to reach its end
//! and the blocks that come next can be reached only through it: it then ran exactly if one of those did.

use dexlathe_dex::code::{Body, Label};
use dexlathe_dex::{Flow, Opcode};

use super::sources::Sources;

pub struct Block {
    pub start: Label,
    pub end: Label,
    pub has_flag: bool,
    /// How far back in the list a block without a flag lies that ran if this one did.
    pub implies: Option<u32>,
}

#[derive(Default)]
struct Node {
    start: u32,
    end: u32,
    /// Where it goes on, and where its exceptions go.
    next: Vec<usize>,
    handlers: Vec<usize>,
    may_stop: bool,
    needs_flag: bool,
}

/// The blocks that can be reached, the entry first, without those that only release a lock for an exception.
pub fn of(body: &Body, sources: &Sources<'_>) -> Vec<Block> {
    let nodes = nodes(body, sources);
    let order = reverse_postorder(&nodes);
    let (dominators, hidden) = (dominators(&nodes, &order), lock_releases(body, &nodes, &order));
    let is_handler = marks(nodes.len(), nodes.iter().flat_map(|node| node.handlers.iter().copied()));

    let (mut blocks, mut inferred) = (Vec::new(), vec![None; nodes.len()]);
    for at in order.into_iter().filter(|&at| !hidden[at]) {
        let Node { start, end, ref next, may_stop, needs_flag, .. } = nodes[at];
        let speaks_for_it = |&next: &usize| next != 0 && dominators[next] == at && !hidden[next];
        let has_flag =
            may_stop || needs_flag || is_handler[at] || next.is_empty() || !next.iter().all(speaks_for_it);
        let here = blocks.len() as u32;
        let implies = inferred[dominators[at]].map(|there| here - there);
        inferred[at] = (!has_flag).then_some(here);
        blocks.push(Block { start: Label(start), end: Label(end), has_flag, implies });
    }
    blocks
}

fn marks(length: usize, marked: impl Iterator<Item = usize>) -> Vec<bool> {
    let mut marks = vec![false; length];
    marked.filter(|&at| at < length).for_each(|at| marks[at] = true);
    marks
}

/// Whether the code after an instruction may well not be reached.
fn may_stop(body: &Body, at: Label, opcode: Opcode) -> bool {
    use Opcode::*;
    // The verifier reads each of these together with the next instruction, so nothing may come between.
    let is_joined = matches!(opcode, InstanceOf | ConstClass);
    let is_sure = is_joined || matches!(opcode, ConstString | ConstStringJumbo | MonitorExit);
    opcode.is_invoke() || opcode.can_throw() && !is_sure && body.try_at(at).is_some()
}

fn nodes(body: &Body, sources: &Sources<'_>) -> Vec<Node> {
    let branches = body.instructions.iter().flat_map(|own| body.branch_targets(own).iter().copied());
    let targets = branches.chain(body.handlers.iter().flat_map(|list| list.targets()));
    let is_target = marks(body.instructions.len(), targets.map(Label::index));
    let (mut nodes, mut previous) = (Vec::<Node>::new(), Opcode::Nop);
    for (at, instruction) in body.labelled() {
        use Opcode::*;
        let opcode = instruction.opcode;
        let is_bound = matches!(opcode, MoveResult | MoveResultWide | MoveResultObject | MonitorEnter)
            || matches!(previous, InstanceOf | MoveObject | MoveObjectFrom16 | MoveObject16)
                && matches!(opcode, InstanceOf | IfEqz | IfNez);
        let goes_on = |node: &Node| {
            let ends_line = node.may_stop && !is_bound && sources.starts_line(at);
            previous.flow() == Flow::Next && !is_target[at.index()] && !ends_line
        };
        if !nodes.last().is_some_and(goes_on) {
            nodes.push(Node { start: at.0, ..Node::default() });
        }
        let is_entry = nodes.len() == 1;
        let node = nodes.last_mut().expect("one was just added");
        node.end = at.0 + 1;
        node.may_stop |= may_stop(body, at, opcode);
        // Whether a method ran is exact, whatever it throws.
        node.needs_flag |= is_entry && opcode.can_throw();
        previous = opcode;
    }

    let starts: Vec<u32> = nodes.iter().map(|node| node.start).collect();
    let node_at = |label: Label| starts.binary_search(&label.0).ok();
    for node in &mut nodes {
        let last = &body.instructions[node.end as usize - 1];
        let following = last.opcode.flow().continues().then_some(Label(node.end));
        node.next.extend(body.branch_targets(last).iter().copied().chain(following).filter_map(node_at));
        let throwing =
            (node.start..node.end).map(Label).filter(|at| body.instructions[at.index()].opcode.can_throw());
        let mut lists: Vec<_> = throwing.filter_map(|at| Some(body.try_at(at)?.handlers)).collect();
        lists.dedup();
        node.handlers
            .extend(lists.into_iter().flat_map(|list| body.handlers[list].targets()).filter_map(node_at));
    }
    nodes
}

fn reverse_postorder(nodes: &[Node]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), marks(nodes.len(), [0].into_iter()));
    let edges = |at: usize| (at, nodes[at].next.iter().chain(&nodes[at].handlers));
    let mut path = Vec::from_iter((!nodes.is_empty()).then(|| edges(0)));
    while let Some((at, rest)) = path.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => path.push(edges(next)),
            None => {
                order.push(*at);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// For each node, the last one that every way to it passes (Cooper, Harvey and Kennedy's iteration).
fn dominators(nodes: &[Node], order: &[usize]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let (mut ranks, mut dominators) = (vec![0; nodes.len()], vec![UNKNOWN; nodes.len()]);
    order.iter().enumerate().for_each(|(rank, &at)| ranks[at] = rank);
    dominators.iter_mut().take(1).for_each(|entry| *entry = 0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &from in order {
            for &to in nodes[from].next.iter().chain(&nodes[from].handlers) {
                let (mut a, mut b) = (from, if dominators[to] == UNKNOWN { from } else { dominators[to] });
                while a != b {
                    if ranks[a] > ranks[b] { a = dominators[a] } else { b = dominators[b] }
                }
                changed |= std::mem::replace(&mut dominators[to], a) != a;
            }
        }
    }
    dominators
}

/// Which nodes belong to the handlers that compilers add for `synchronized`.
fn lock_releases(body: &Body, nodes: &[Node], order: &[usize]) -> Vec<bool> {
    use Opcode::*;
    if !body.instructions.iter().any(|instruction| instruction.opcode == MonitorEnter) {
        return vec![false; nodes.len()];
    }
    let only_releases = |node: &Node| {
        body.instructions[node.start as usize..node.end as usize].iter().all(|instruction| {
            let opcode = instruction.opcode;
            matches!(opcode, Nop | MoveException | MoveObject | MoveObjectFrom16 | MonitorExit | Throw)
                || opcode.flow() == Flow::Goto
        })
    };
    let caught = body.handlers.iter().flat_map(|list| list.typed.iter().map(|&(_, at)| at.index()));
    let is_typed = marks(body.instructions.len(), caught);
    let mut hidden: Vec<_> =
        nodes.iter().map(|node| only_releases(node) && !is_typed[node.start as usize]).collect();
    hidden[0] = false;
    for &at in order {
        if !hidden[at] {
            nodes[at].next.iter().for_each(|&next| hidden[next] = false);
        }
    }
    hidden
}
