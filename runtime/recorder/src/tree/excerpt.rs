//! Copies what a stretch of time added to a thread's trees, such as one slow message.
//!
//! Nobody knows that a message is slow until it ends, and probes must not pay for that. So each record's
//! figures are remembered between messages. A record can only change while its owner is open, so a walk
//! that turns back at each unchanged node finds every change, and costs about as much as the calls did.

use alloc::vec::Vec;
use core::array;

use dexlathe_capture::layout::{Allocation, Flat, Link, Node, Record, Ref, Root, Samples};

use super::{TOTALS, Tree};
use crate::store::{Base, Block};
use crate::{clock, sys};

/// A position in [`Ledger::entries`].
type EntryId = u32;
const NO_ENTRY: EntryId = EntryId::MAX;

/// The sums in a record.
type Figures = [u64; 5];

#[derive(Clone, Copy)]
struct Entry {
    record: Ref,
    first_child: EntryId,
    next_sibling: EntryId,
    seen: Figures,
}

/// A thread's records, with their figures at the last walk.
#[derive(Default)]
pub struct Ledger {
    /// In the order of the file.
    entries: Vec<Entry>,
    /// The trees that the thread has been in since then.
    roots: Vec<Ref>,
    /// The entries still to visit, each with its depth and the owner of its copy.
    pending: Vec<(EntryId, u32, Ref)>,
}

impl Ledger {
    fn find(&self, record: Ref) -> Option<usize> {
        self.entries.binary_search_by_key(&record.offset, |entry| entry.record.offset).ok()
    }

    /// Takes a record that lies after all the others.
    pub fn add(&mut self, base: Base, record: Ref) -> Option<()> {
        let (id, owner) = (self.entries.len() as EntryId, self.find(base.get::<Node>(record).link.owner));
        let next_sibling = owner.map_or(NO_ENTRY, |owner| self.entries[owner].first_child);
        sys::try_push(
            &mut self.entries,
            Entry { record, first_child: NO_ENTRY, next_sibling, seen: [0; 5] },
        )?;
        if let Some(owner) = owner {
            self.entries[owner].first_child = id;
        }
        Some(())
    }

    pub fn visit(&mut self, root: Ref) -> Option<()> {
        if self.roots.contains(&root) { Some(()) } else { sys::try_push(&mut self.roots, root) }
    }
}

impl Tree {
    /// Copies all that has changed since the last call to below `event`, unless that is none.
    pub fn excerpt(&mut self, event: Ref) {
        let began = clock::now();
        // If memory runs out, the ledger is dropped, and the next call begins a new one.
        let (ledger, event) = match self.ledger.take() {
            Some(ledger) => (Some(ledger), event),
            None => (self.new_ledger(), Ref::NONE),
        };
        self.ledger = ledger.and_then(|mut ledger| self.walk(&mut ledger, event).map(|()| ledger));
        self.charge_since(began);
    }

    fn new_ledger(&self) -> Option<Ledger> {
        let (mut ledger, mut records) = (Ledger::default(), sys::try_collect(self.index.records())?);
        records.sort_unstable_by_key(|record| record.offset);
        for record in records {
            ledger.add(self.index.base, record)?;
            if self.get::<Root>(record).head.tag == Root::TAG {
                sys::try_push(&mut ledger.roots, record)?;
            }
        }
        Some(ledger)
    }

    fn walk(&self, ledger: &mut Ledger, event: Ref) -> Option<()> {
        // The thread's own block may lie before the event, and a record must come after its owner.
        let mut block = Block::new(self.block.store);
        while let Some(root) = ledger.roots.pop() {
            let first = ledger.entries[ledger.find(root)?].first_child;
            sys::try_push(&mut ledger.pending, (first, 0, event))?;
        }
        while let Some((mut id, depth, owner)) = ledger.pending.pop() {
            while let Some(entry) = ledger.entries.get_mut(id as usize) {
                id = entry.next_sibling;
                let figures = self.figures(entry.record);
                let added: Figures = array::from_fn(|at| figures[at].wrapping_sub(entry.seen[at]));
                entry.seen = figures;
                // The frames that are still open enclose the stretch, and are no part of it.
                let encloses = depth < self.depth && entry.first_child != NO_ENTRY;
                if added == [0; 5] && !encloses {
                    continue;
                }
                let copy = if encloses || owner == Ref::NONE {
                    owner
                } else {
                    self.copy(&mut block, entry.record, owner, added)
                };
                sys::try_push(&mut ledger.pending, (entry.first_child, depth + 1, copy))?;
            }
        }
        ledger.visit(self.root)
    }

    fn figures(&self, record: Ref) -> Figures {
        let (node, site, flat) =
            (self.get::<Node>(record), self.get::<Allocation>(record), self.get::<Flat>(record));
        match node.head.tag {
            Node::TAG => [node.untimed, node.timed, node.ticks, node.folded, node.upkeep],
            Allocation::TAG => [site.count, site.bytes, site.length, 0, 0],
            Flat::TAG => [flat.calls, flat.ticks, flat.self_ticks, 0, 0],
            _ => [0; 5],
        }
    }

    /// Adds a record like `record`, with other figures.
    fn copy(&self, block: &mut Block, record: Ref, owner: Ref, figures: Figures) -> Ref {
        let Node { head, link, .. } = *self.get::<Node>(record);
        let link = Link { owner, ..link };
        let copy = match (head.tag, figures) {
            (Node::TAG, [untimed, timed, ticks, folded, upkeep]) => {
                let node = Node { link, untimed, timed, ticks, folded, upkeep, ..Default::default() };
                let samples = self.index.find(Link { owner: record, key: TOTALS }).filter(|_| untimed > 0);
                let samples = samples.map(|samples| *self.get::<Samples>(samples));
                block.add(node).inspect(|&owner| {
                    let link = Link { owner, key: TOTALS };
                    samples.map(|samples| block.add(Samples { head: Default::default(), link, ..samples }));
                })
            }
            (Allocation::TAG, [count, bytes, length, ..]) => {
                block.add(Allocation { link, count, bytes, length, ..Default::default() })
            }
            (_, [calls, ticks, self_ticks, ..]) => {
                block.add(Flat { link, calls, ticks, self_ticks, ..Default::default() })
            }
        };
        copy.unwrap_or_default()
    }
}
