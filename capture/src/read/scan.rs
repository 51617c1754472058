//! One pass over the cells, which sorts the records by kind and owner.

use std::collections::HashMap;

use scroll::{LE, Pread};

use super::coverage::Covered;
use crate::coverage::{Flags, SpanFlags};
use crate::layout::{self, CELL, FOLDED, Head, ID_MASK, Record, Ref, Text};
use crate::{Allocation, MethodId, NodeId, SiteId, Span, SpanId, Thread, ThreadId};

/// What a cell turned out to hold. The numbers index [`Scan::trees`], then a list in that tree.
#[derive(Clone, Copy)]
pub enum Slot {
    Other,
    Thread(ThreadId),
    Span(SpanId),
    Root(u32),
    Event(u32),
    Node(u32, NodeId),
    Flat(u32, u32),
}

/// A node with its times still in ticks.
#[derive(Clone, Copy, Default)]
pub struct RawNode {
    pub parent: Option<NodeId>,
    pub method: MethodId,
    pub timed: u64,
    pub untimed: u64,
    pub ticks: u64,
    pub start: u64,
    pub folded: u64,
    pub upkeep: u64,
    /// The mean of the calls that stand for the untimed ones.
    pub sample_ticks: f32,
}

/// Flat totals with their times still in ticks.
#[derive(Clone, Copy, Default)]
pub struct RawFlat {
    pub method: MethodId,
    pub calls: u64,
    pub ticks: u64,
    pub self_ticks: u64,
    pub start: u64,
}

#[derive(Default)]
pub struct RawTree {
    pub thread: ThreadId,
    pub span: Option<SpanId>,
    /// The event and its text, if the tree is an event's and not a thread's.
    pub event: Option<(layout::Event, String)>,
    pub nodes: Vec<RawNode>,
    pub allocations: Vec<Allocation>,
    pub flat: Vec<RawFlat>,
}

impl RawTree {
    /// Adds the times of `other`, whose nodes are a single path.
    pub fn absorb_path(&mut self, other: Self) {
        let mut parent: Option<NodeId> = None;
        for added in other.nodes {
            // Children lie after their parent, so all the searches together pass over the tree once.
            let from = parent.map_or(0, |id| id.index() + 1);
            let same = |node: &RawNode| (node.parent, node.method) == (parent, added.method);
            let at = self.nodes[from..].iter().position(same).map_or(self.nodes.len(), |at| from + at);
            if at == self.nodes.len() {
                self.nodes.push(RawNode { parent, method: added.method, ..Default::default() });
            }
            let node = &mut self.nodes[at];
            node.ticks = node.ticks.saturating_add(added.ticks);
            node.folded = node.folded.saturating_add(added.folded);
            parent = Some(NodeId(at as u32));
        }
        let known: HashMap<_, _> = self.flat.iter().enumerate().map(|(at, flat)| (flat.method, at)).collect();
        for added in other.flat {
            match known.get(&added.method).map(|&at| &mut self.flat[at]) {
                Some(flat) => {
                    flat.ticks = flat.ticks.saturating_add(added.ticks);
                    flat.self_ticks = flat.self_ticks.saturating_add(added.self_ticks);
                }
                None => self.flat.push(added),
            }
        }
    }
}

#[derive(Default)]
pub struct Scan {
    slots: Vec<Slot>,
    pub status: layout::Status,
    pub cost: layout::Cost,
    pub process_name: String,
    pub conditions: Vec<(String, String)>,
    pub pairs: Vec<layout::ClockPair>,
    pub spans: Vec<Span>,
    /// Each change of the innermost span, with its tick.
    pub switches: Vec<(u64, Option<SpanId>)>,
    pub threads: Vec<(Thread, layout::Thread)>,
    pub trees: Vec<RawTree>,
    pub long_calls: Vec<layout::LongCall>,
    /// Where the agent's records are.
    pub agent: Vec<usize>,
    pub covered: Covered,
    pub unknown_records: u64,
    pub damage: Vec<String>,
}

impl Scan {
    pub fn of(bytes: &[u8]) -> Self {
        let mut scan = Self { slots: vec![Slot::Other; bytes.len() / CELL], ..Default::default() };
        let (mut unreadable, mut first_unreadable) = (0u64, None);
        let mut at = CELL;
        while let Some(cell) = bytes.get(at..at + CELL) {
            let head: Head = cell.pread_with(0, LE).unwrap_or_default();
            let mut length = CELL;
            if head != Head::default() {
                let record = bytes[at..].get(..usize::from(head.cells) * CELL).filter(|_| head.cells > 0);
                match record.and_then(|record| Some((scan.add(at, head, record)?, record.len()))) {
                    Some(added) => (scan.slots[at / CELL], length) = added,
                    None => {
                        unreadable += 1;
                        first_unreadable.get_or_insert(at);
                    }
                }
            }
            at += length;
        }

        let (found, expected) = (bytes.len(), scan.status.length as usize);
        if found < expected {
            scan.damage.push(format!("the file is cut short: it has {found} of {expected} bytes"));
        } else if found % CELL != 0 || scan.status.head.tag == 0 {
            scan.damage.push(format!("the file is cut short or damaged: it ends at byte {found}"));
        }
        if let Some(first) = first_unreadable {
            scan.damage.push(format!("{unreadable} records could not be read, the first at byte {first}"));
        }
        scan
    }

    /// What `at` holds. During the scan only earlier records are known, which rules out cycles.
    pub fn slot(&self, at: Ref) -> Slot {
        let offset = at.offset as usize;
        self.slots.get(offset / CELL).copied().filter(|_| offset % CELL == 0).unwrap_or(Slot::Other)
    }

    fn span(&self, at: Ref) -> Option<Option<SpanId>> {
        match self.slot(at) {
            Slot::Span(span) => Some(Some(span)),
            _ => (at == Ref::NONE).then_some(None),
        }
    }

    fn place(&self, at: Ref) -> Option<(u32, Option<NodeId>)> {
        match self.slot(at) {
            Slot::Root(tree) | Slot::Event(tree) => Some((tree, None)),
            Slot::Node(tree, node) => Some((tree, Some(node))),
            _ => None,
        }
    }

    /// Files one record, or gives `None` if it makes no sense.
    fn add(&mut self, at: usize, head: Head, bytes: &[u8]) -> Option<Slot> {
        match head.tag {
            0 => return None,
            Text::CONDITION..=Text::SPAN | Text::SPAN_NAME | Text::EVENT => return self.add_text(bytes),
            layout::Node::TAG => return self.add_node(bytes.pread_with(0, LE).ok()?),
            layout::Flat::TAG => return self.add_flat(bytes.pread_with(0, LE).ok()?),
            layout::Root::TAG => return self.add_root(bytes.pread_with(0, LE).ok()?),
            layout::Thread::TAG => {
                let record: layout::Thread = bytes.pread_with(0, LE).ok()?;
                let thread = Thread { tid: record.tid, lives: record.lives, ..Default::default() };
                self.threads.push((thread, record));
                return Some(Slot::Thread(ThreadId(self.threads.len() as u32 - 1)));
            }
            layout::Event::TAG => {
                let event = Some((bytes.pread_with(0, LE).ok()?, String::new()));
                self.trees.push(RawTree { event, ..Default::default() });
                return Some(Slot::Event(self.trees.len() as u32 - 1));
            }
            layout::Status::TAG => self.status = bytes.pread_with(0, LE).ok()?,
            layout::Cost::TAG => self.cost = bytes.pread_with(0, LE).ok()?,
            layout::ClockPair::TAG => self.pairs.push(bytes.pread_with(0, LE).ok()?),
            layout::SpanSwitch::TAG => {
                let switch: layout::SpanSwitch = bytes.pread_with(0, LE).ok()?;
                self.switches.push((switch.at, self.span(switch.span)?));
            }
            layout::Samples::TAG => {
                let samples: layout::Samples = bytes.pread_with(0, LE).ok()?;
                let (tree, node) = self.place(samples.link.owner)?;
                self.trees[tree as usize].nodes[node?.index()].sample_ticks = mean(&samples);
            }
            layout::Allocation::TAG => {
                let layout::Allocation { link, count, bytes, length, .. } = bytes.pread_with(0, LE).ok()?;
                let (tree, node) = self.place(link.owner)?;
                let (folded, site) = (link.key & FOLDED != 0, SiteId(link.key & ID_MASK));
                let allocation = Allocation { node, folded, site, count, bytes, length };
                self.trees[tree as usize].allocations.push(allocation);
            }
            layout::LongCall::TAG => {
                let call: layout::LongCall = bytes.pread_with(0, LE).ok()?;
                self.long_calls.extend((call.start != 0 && call.start <= call.end).then_some(call));
            }
            Flags::TAG => self.covered.add_live(bytes)?,
            SpanFlags::TAG => {
                let record: SpanFlags = bytes.pread_with(0, LE).ok()?;
                self.covered.add_moved(self.span(record.link.owner)?, record);
            }
            tag if crate::agent::layout::TAGS.contains(&tag) => self.agent.push(at),
            _ => self.unknown_records += 1,
        }
        Some(Slot::Other)
    }

    fn add_root(&mut self, root: layout::Root) -> Option<Slot> {
        let Slot::Thread(thread) = self.slot(root.link.owner) else { return None };
        let span = self.span(Ref { offset: root.link.key })?;
        self.trees.push(RawTree { thread, span, ..Default::default() });
        Some(Slot::Root(self.trees.len() as u32 - 1))
    }

    fn add_node(&mut self, node: layout::Node) -> Option<Slot> {
        let layout::Node { link, timed, untimed, ticks, start, folded, upkeep, .. } = node;
        let ((tree, parent), method) = (self.place(link.owner)?, MethodId(link.key & ID_MASK));
        let nodes = &mut self.trees[tree as usize].nodes;
        let sample_ticks = 0.0;
        nodes.push(RawNode { parent, method, timed, untimed, ticks, start, folded, upkeep, sample_ticks });
        Some(Slot::Node(tree, NodeId(nodes.len() as u32 - 1)))
    }

    fn add_flat(&mut self, flat: layout::Flat) -> Option<Slot> {
        let layout::Flat { link, calls, ticks, self_ticks, start, .. } = flat;
        let (tree, None) = self.place(link.owner)? else { return None };
        let all = &mut self.trees[tree as usize].flat;
        all.push(RawFlat { method: MethodId(link.key & ID_MASK), calls, ticks, self_ticks, start });
        Some(Slot::Flat(tree, all.len() as u32 - 1))
    }

    fn add_text(&mut self, bytes: &[u8]) -> Option<Slot> {
        let text: Text = bytes.pread_with(0, LE).ok()?;
        let (key, rest) = bytes[size_of::<Text>()..].split_at_checked(text.key_bytes as usize)?;
        let value = String::from_utf8_lossy(rest.get(..text.value_bytes as usize)?).into_owned();
        match text.head.tag {
            Text::CONDITION => self.conditions.push((String::from_utf8_lossy(key).into_owned(), value)),
            Text::PROCESS_NAME => self.process_name = value,
            Text::THREAD_NAME => {
                let Slot::Thread(thread) = self.slot(text.owner) else { return None };
                self.threads[thread.index()].0.name = value;
            }
            Text::SPAN_NAME => {
                let span = self.span(text.owner)??;
                self.spans[span.index()].name = value;
            }
            Text::EVENT => {
                let Slot::Event(tree) = self.slot(text.owner) else { return None };
                self.trees[tree as usize].event.as_mut()?.1 = value;
            }
            _ => {
                self.spans.push(Span { name: value, parent: self.span(text.owner)?, intervals: Vec::new() });
                return Some(Slot::Span(SpanId(self.spans.len() as u32 - 1)));
            }
        }
        Some(Slot::Other)
    }
}

/// The mean of a node's samples. Slow ones count only once there are too many to be chance.
fn mean(samples: &layout::Samples) -> f32 {
    let (mut calls, mut ticks) = (samples.calls as f32, samples.ticks as f32);
    if samples.slow_calls >= layout::Samples::ENOUGH_SLOW_CALLS {
        calls += samples.slow_calls as f32;
        ticks += samples.slow_ticks as f32;
    }
    ticks / calls.max(1.0)
}
