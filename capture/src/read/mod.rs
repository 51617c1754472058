//! From bytes to the model: `scan` sorts the records, then `clock`, `spans` and `times` interpret them.

mod clock;
mod coverage;
mod scan;
mod spans;
mod times;

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;
use scroll::{LE, Pread};

pub(crate) use self::clock::Ticks;
use self::scan::{RawTree, Scan, Slot};
use crate::layout::{self, COST_SCALE, Header, ID_MASK};
use crate::{
    Capture, Event, EventKind, LongCall, Losses, MethodId, OpenFrame, ProbeCost, Process, ThreadId, Tree,
};

/// Why nothing at all could be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The file is something else.
    #[error("not a dexlathe capture")]
    NotACapture,
    /// The file ends within its header.
    #[error("the capture is cut short at byte {0}, within its header")]
    Truncated(usize),
    /// The file is from a later release.
    #[error("the capture has format version {0}, which needs a later release of dexlathe")]
    Version(u32),
    /// Offsets in a capture have 32 bits.
    #[error("the file is over 4 GiB, which no capture is")]
    TooLarge,
}

impl Capture {
    /// Reads what can be read, and lists the rest in [`Capture::damage`].
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let header = header(bytes)?;
        let mut scan = Scan::of(bytes);
        let ticks = Ticks::new(&header, &mut scan);
        spans::set_intervals(&mut scan, &ticks);
        set_timelines(&mut scan, &ticks);
        set_open_frames(&mut scan, &ticks);

        let [inside_ns, outside_ns, untimed_ns, allocation_ns, sampled_ns] =
            [scan.cost.inside, scan.cost.outside, scan.cost.untimed, scan.cost.allocation, scan.cost.sampled]
                .map(|cost| f64::from(cost) / COST_SCALE as f64 * ticks.ns_per_tick);
        let cost = ProbeCost { inside_ns, outside_ns, untimed_ns, allocation_ns };
        let settle = |tree| times::settle(tree, &ticks, &cost, sampled_ns);
        let events = take_events(&mut scan, &ticks, settle);
        Ok(Self {
            events,
            build_id: header.build_id,
            agent: crate::agent::read::read(bytes, &scan.agent, &ticks, &mut scan.damage),
            losses: losses(&scan),
            coverage: scan.covered.finish(scan.switches.last().and_then(|&(_, span)| span)),
            process: Process {
                pid: header.pid,
                name: scan.process_name,
                start_unix_ns: header.start_unix_ns,
                duration_ns: ticks.moment(ticks.last),
                exited: header.end != 0,
            },
            conditions: latest_of_each(scan.conditions),
            clock: ticks.clock(&scan.pairs),
            cost,
            threads: scan.threads.into_iter().map(|(thread, _)| thread).collect(),
            spans: scan.spans,
            trees: scan.trees.into_par_iter().map(settle).collect(),
            damage: scan.damage,
        })
    }
}

fn header(bytes: &[u8]) -> Result<Header, Error> {
    if !bytes.starts_with(&layout::MAGIC) {
        return Err(Error::NotACapture);
    }
    u32::try_from(bytes.len()).map_err(|_| Error::TooLarge)?;
    let header: Header = bytes.pread_with(0, LE).map_err(|_| Error::Truncated(bytes.len()))?;
    if header.version != layout::VERSION {
        return Err(Error::Version(header.version));
    }
    Ok(header)
}

fn latest_of_each(conditions: Vec<(String, String)>) -> Vec<(String, String)> {
    let latest: HashMap<_, _> = conditions.iter().enumerate().map(|(at, (key, _))| (key, at)).collect();
    let kept = conditions.iter().enumerate().filter(|(at, (key, _))| latest[key] == *at);
    kept.map(|(_, condition)| condition.clone()).collect()
}

fn losses(scan: &Scan) -> Losses {
    fn sum(counts: impl Iterator<Item = u64>) -> u64 {
        counts.fold(0, u64::saturating_add)
    }
    let threads = || scan.threads.iter().map(|(_, record)| record);
    let allocations = scan.trees.iter().flat_map(|tree| &tree.allocations);
    Losses {
        folded_calls: sum(scan.trees.iter().flat_map(|tree| &tree.flat).map(|flat| flat.calls)),
        folded_allocations: sum(allocations.filter(|site| site.folded).map(|site| site.count)),
        dropped: sum(threads().map(|thread| thread.dropped).chain([scan.status.dropped])),
        dropped_long_calls: sum(threads().map(|thread| thread.dropped_long_calls)),
        dropped_marks: scan.status.dropped_marks,
        unknown_records: scan.unknown_records,
    }
}

/// Leaves only the threads' trees in `scan`, so no slot is valid afterwards.
fn take_events(scan: &mut Scan, ticks: &Ticks, settle: impl Fn(RawTree) -> Tree) -> Vec<Event> {
    let mut events = Vec::new();
    let of_events: Vec<RawTree>;
    (of_events, scan.trees) =
        std::mem::take(&mut scan.trees).into_iter().partition(|tree| tree.event.is_some());
    for mut tree in of_events {
        let Some((record, text)) = tree.event.take() else { continue };
        let kind = match record.kind {
            layout::Event::STARTUP => EventKind::Startup,
            layout::Event::SLOW_MESSAGE => EventKind::SlowMessage,
            layout::Event::SLOW_FRAME => EventKind::SlowFrame,
            layout::Event::HANG => EventKind::Hang,
            layout::Event::LAST_EXIT => EventKind::LastExit,
            _ => {
                scan.unknown_records += 1;
                continue;
            }
        };
        let (end_ns, unfinished) = (ticks.moment(record.end), record.unfinished != 0);
        events.push(Event {
            kind,
            end_ns,
            duration_ns: record.duration_ns,
            unfinished,
            text,
            tree: settle(tree),
        });
    }
    events.sort_by_key(|event| event.end_ns);
    events
}

fn set_timelines(scan: &mut Scan, ticks: &Ticks) {
    for call in &scan.long_calls {
        let Slot::Root(tree) = scan.slot(call.link.owner) else { continue };
        let tree = &scan.trees[tree as usize];
        let start_ns = ticks.moment(call.start);
        scan.threads[tree.thread.index()].0.timeline.push(LongCall {
            method: MethodId(call.link.key & ID_MASK),
            tid: call.tid,
            span: tree.span,
            depth: call.depth,
            start_ns,
            duration_ns: ticks.moment(call.end).saturating_sub(start_ns),
        });
    }
    for (thread, _) in &mut scan.threads {
        thread.timeline.sort_by_key(|call| (call.start_ns, Reverse(call.duration_ns), call.depth));
    }
}

/// Lists each thread's open frames, and counts them up to the last known moment.
fn set_open_frames(scan: &mut Scan, ticks: &Ticks) {
    let mut outside_spans = HashMap::new();
    for (index, tree) in
        scan.trees.iter().enumerate().filter(|(_, tree)| tree.span.is_none() && tree.event.is_none())
    {
        outside_spans.insert(tree.thread, index);
    }
    for index in 0..scan.threads.len() {
        let (id, record) = (ThreadId(index as u32), scan.threads[index].1);
        let (current, current_flat) = (scan.slot(record.current), scan.slot(record.current_flat));
        let thread = &mut scan.threads[index].0;
        thread.end_ns = (record.end != 0).then(|| ticks.moment(record.end));
        let (tree_index, innermost) = match current {
            Slot::Root(tree) => (tree, None),
            Slot::Node(tree, node) => (tree, Some(node)),
            _ => continue,
        };
        let tree = &mut scan.trees[tree_index as usize];
        if tree.thread != id {
            continue;
        }
        let mut path: Vec<_> = std::iter::successors(innermost, |id| tree.nodes[id.index()].parent).collect();
        path.reverse();
        thread.open_frames.extend(path.iter().map(|id| {
            let node = &tree.nodes[id.index()];
            OpenFrame { method: node.method, start_ns: (node.start != 0).then(|| ticks.moment(node.start)) }
        }));
        let mut open = times::Open { path, fold_start: record.fold_start, last: record.last, flat: None };
        if record.fold_start != 0 {
            thread.open_folded_frames = record.depth.saturating_sub(open.path.len() as u32);
        }
        if let Slot::Flat(owner, flat) = current_flat {
            open.flat = (owner == tree_index).then_some(flat as usize);
            thread.open_folded_method = open.flat.map(|flat| tree.flat[flat].method);
        }

        // A thread notices the end of a span at its next probe, which a waiting thread may never reach.
        let left_span = tree.span.and_then(|_| spans::next_switch(&scan.switches, record.last));
        let rest = left_span.map(|at| open.carry_over(tree, at));
        open.count(tree, left_span.unwrap_or(ticks.last));
        if let Some(mut rest) = rest.filter(|rest| !rest.0.nodes.is_empty() || !rest.0.flat.is_empty()) {
            rest.1.count(&mut rest.0, ticks.last);
            let target = *outside_spans.entry(id).or_insert_with(|| {
                scan.trees.push(RawTree { thread: id, ..Default::default() });
                scan.trees.len() - 1
            });
            scan.trees[target].absorb_path(rest.0);
        }
    }
}
