//! From the ticks that the recorder summed to times that add up.

use super::clock::Ticks;
use super::scan::{RawFlat, RawNode, RawTree};
use crate::{Flat, Node, NodeId, ProbeCost, Tree};

/// One thread's calls that had not returned.
pub struct Open {
    /// Their nodes, outermost first.
    pub path: Vec<NodeId>,
    /// When the outermost folded one began, or zero.
    pub fold_start: u64,
    /// When the thread last read the clock.
    pub last: u64,
    /// The flat totals of the innermost one, if it is folded.
    pub flat: Option<usize>,
}

impl Open {
    /// Adds their time up to the tick `end`.
    pub fn count(&self, tree: &mut RawTree, end: u64) {
        let add = |sum: &mut u64, start: u64| {
            *sum = sum.saturating_add(if start == 0 { 0 } else { end.saturating_sub(start) });
        };
        for id in &self.path {
            let node = &mut tree.nodes[id.index()];
            add(&mut node.ticks, node.start);
        }
        if let Some(id) = self.path.last() {
            add(&mut tree.nodes[id.index()].folded, self.fold_start);
        }
        for flat in &mut tree.flat {
            add(&mut flat.ticks, flat.start);
        }
        if let Some(flat) = self.flat {
            add(&mut tree.flat[flat].self_ticks, self.last);
        }
    }

    /// The same calls in a tree of their own, as if they had begun at the tick `start`.
    pub fn carry_over(&self, tree: &RawTree, start: u64) -> (RawTree, Self) {
        let mut rest = RawTree::default();
        let fold_start = if self.fold_start == 0 { 0 } else { start };
        let mut open = Self { path: Vec::new(), fold_start, last: start, flat: None };
        for id in &self.path {
            let (parent, method) = (open.path.last().copied(), tree.nodes[id.index()].method);
            open.path.push(NodeId(rest.nodes.len() as u32));
            rest.nodes.push(RawNode { parent, method, start, ..Default::default() });
        }
        for (at, flat) in tree.flat.iter().enumerate() {
            if self.flat == Some(at) {
                open.flat = Some(rest.flat.len());
            } else if flat.start == 0 {
                continue;
            }
            let start = if flat.start == 0 { 0 } else { start };
            rest.flat.push(RawFlat { method: flat.method, start, ..Default::default() });
        }
        (rest, open)
    }
}

/// Working figures for one node, in nanoseconds.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// The time that clocks saw, in this node or below it.
    measured: f64,
    /// What untimed calls add to that.
    estimated: f64,
    /// The children's `measured`, with folded calls and upkeep.
    measured_below: f64,
    /// The children's `estimated`.
    estimated_below: f64,
    /// The share of `estimated_below` that there is room for.
    fit: f64,
    /// The cost of probes within this node's time, but within no child's.
    own_probes: f64,
    /// The cost of probes within its children's time.
    probes_below: f64,
    /// The children's final totals.
    total_below: u64,
}

/// Estimates untimed calls, and takes the probes' cost out.
///
/// A measurement always beats an estimate: a node is at least as long as what was measured below it,
/// and estimates shrink to fit in a caller that was timed.
///
/// `sampled_ns` is what a sample of an empty method measures.
pub fn settle(tree: RawTree, ticks: &Ticks, cost: &ProbeCost, sampled_ns: f64) -> Tree {
    let mut sums = vec![Sums::default(); tree.nodes.len()];
    for allocation in &tree.allocations {
        if let Some(node) = allocation.node {
            sums[node.index()].own_probes += allocation.count as f64 * cost.allocation_ns;
        }
    }
    estimate(&tree.nodes, &mut sums, ticks, cost, sampled_ns);
    if tree.nodes.iter().any(|node| node.untimed > 0) {
        fit_estimates(&tree.nodes, &mut sums);
    }

    let mut nodes = vec![Node::default(); tree.nodes.len()];
    for (at, raw) in tree.nodes.iter().enumerate().rev() {
        let own = sums[at];
        let raw_ns = own.measured + own.estimated;
        let probes = own.own_probes + own.probes_below + ticks.ns(raw.upkeep);
        let folded_ns = ticks.ns(raw.folded) as u64;
        let below = own.total_below.saturating_add(folded_ns);
        let total_ns = rounded(raw_ns - probes).max(below);
        nodes[at] = Node {
            parent: raw.parent,
            method: raw.method,
            calls: raw.timed.saturating_add(raw.untimed),
            untimed_calls: raw.untimed,
            raw_ns: rounded(raw_ns),
            total_ns,
            self_ns: total_ns - below,
            folded_ns,
        };
        if let Some(parent) = raw.parent.map(|id| &mut sums[id.index()]) {
            parent.probes_below += probes;
            parent.total_below = parent.total_below.saturating_add(total_ns);
        }
    }

    let used = tree.flat.iter().filter(|flat| flat.calls != 0 || flat.ticks != 0 || flat.self_ticks != 0);
    let flat = used.map(|flat| Flat {
        method: flat.method,
        calls: flat.calls,
        total_ns: ticks.ns(flat.ticks) as u64,
        self_ns: ticks.ns(flat.self_ticks) as u64,
    });
    Tree { thread: tree.thread, span: tree.span, nodes, flat: flat.collect(), allocations: tree.allocations }
}

/// Faster than `round`, which is a call into the C library.
fn rounded(ns: f64) -> u64 {
    (ns + 0.5) as u64
}

/// From the leaves up: what was measured, and what the untimed calls probably took.
fn estimate(nodes: &[RawNode], sums: &mut [Sums], ticks: &Ticks, cost: &ProbeCost, sampled_ns: f64) {
    for (at, node) in nodes.iter().enumerate().rev() {
        let own = &mut sums[at];
        let (timed, untimed) = (node.timed as f64, node.untimed as f64);
        own.own_probes += timed * cost.inside_ns;
        own.measured_below += ticks.ns(node.folded) + ticks.ns(node.upkeep);
        own.measured = ticks.ns(node.ticks).max(own.measured_below);
        if node.untimed > 0 {
            let each = f64::from(node.sample_ticks) * ticks.ns_per_tick;
            let by_samples = ticks.ns(node.ticks) + untimed * (each - sampled_ns).max(0.0);
            let by_children = own.measured_below + own.estimated_below + own.own_probes;
            own.estimated = (by_samples.max(by_children) - own.measured).max(0.0);
        }
        let own = *own;
        if let Some(parent) = node.parent.map(|id| &mut sums[id.index()]) {
            parent.measured_below += own.measured;
            parent.estimated_below += own.estimated;
            parent.own_probes += timed * cost.outside_ns + untimed * cost.untimed_ns;
        }
    }
}

/// From the top down: shrinks estimates that their caller has no room for.
fn fit_estimates(nodes: &[RawNode], sums: &mut [Sums]) {
    for (at, node) in nodes.iter().enumerate() {
        let fit = node.parent.map_or(1.0, |id| sums[id.index()].fit);
        let own = &mut sums[at];
        own.estimated *= fit;
        let room = (own.measured + own.estimated - own.measured_below - own.own_probes).max(0.0);
        own.fit = if own.estimated_below > room { room / own.estimated_below } else { 1.0 };
    }
}
