//! Calls that the tree does not take: those of deep recursion, and new paths once it is full.
//!
//! From the first such call until it returns, frames go on a stack in memory and add to flat totals for
//! each method. A method's total takes only calls with no frame of that method below them, in the tree
//! or here, so each moment counts once. No reader could tell which probes fell in which total, so their
//! cost is taken out as they happen, by running a clock that stands still for it.

use alloc::vec::Vec;

use dexlathe_capture::layout::{COST_SCALE, Flat, Link, Node, Ref};

use super::{TOTALS, Tree};
use crate::store::Purpose;
use crate::{clock, process, sys};

struct Frame {
    method: u32,
    flat: Ref,
    start: u64,
    net_start: u64,
}

pub struct Fold {
    frames: Vec<Frame>,
    /// The node whose path the flat totals count as active.
    pub marked: Ref,
    /// Whether to fold every new path, for measuring.
    pub forced: bool,
    /// The clock that leaves out the probes.
    net: u64,
    /// The recorder's time that is still to be left out, and its rates, in ticks times `COST_SCALE`.
    debt: u64,
    probe_cost: u64,
    allocation_cost: u64,
}

impl Fold {
    pub fn new(root: Ref) -> Self {
        let frames = Vec::new();
        Self { frames, marked: root, forced: false, net: 0, debt: 0, probe_cost: 0, allocation_cost: 0 }
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        !self.frames.is_empty()
    }

    /// The methods of the open frames, innermost first.
    pub fn methods(&self) -> impl Iterator<Item = u32> {
        self.frames.iter().rev().map(|frame| frame.method)
    }

    pub fn charge(&mut self, ticks: u64) {
        self.debt += ticks * COST_SCALE;
    }

    pub fn charge_allocation(&mut self) {
        self.debt += self.allocation_cost;
    }
}

impl Tree {
    fn flat(&mut self, method: u32) -> Option<Ref> {
        let link = Link { owner: self.root, key: method | TOTALS };
        self.record(link, Purpose::Totals, || Flat { link, ..Default::default() })
    }

    /// Opens a folded frame: a new call, or one that is `resumed` in another span at a given tick.
    pub(super) fn enter_folded(&mut self, method: u32, resumed: Option<u64>) -> Option<i32> {
        let at = self.flat(method)?;
        self.fold.frames.try_reserve(1).ok()?;
        let outermost = !self.is_folded();
        if outermost {
            self.mark_path();
            let [call, allocation] = process::get().map_or([0; 2], |process| process.meter.folded_costs());
            (self.fold.probe_cost, self.fold.allocation_cost) = ((call / 2).into(), allocation.into());
            self.fold.debt = 0;
        }
        let now = resumed.unwrap_or_else(clock::now);
        if outermost {
            (self.thread.fold_start, self.thread.last) = (now, now);
        } else {
            self.advance(now);
        }

        let mut flat = self.get::<Flat>(at);
        flat.calls += u64::from(resumed.is_none());
        if flat.active == 0 {
            flat.start = now;
        }
        flat.active += 1;
        sys::try_push(
            &mut self.fold.frames,
            Frame { method, flat: at, start: now, net_start: self.fold.net },
        );
        self.thread.current_flat = at;
        self.count_towards_measuring(1);
        self.thread.depth = self.depth + 1;
        Some(self.push(self.current))
    }

    pub(super) fn close_folded(&mut self, now: u64) {
        self.advance(now);
        self.depth -= 1;
        self.thread.depth = self.depth;
        let Some(frame) = self.fold.frames.pop() else { return };
        let (mut flat, net) = (self.get::<Flat>(frame.flat), self.fold.net - frame.net_start);
        flat.active = flat.active.saturating_sub(1);
        if flat.active == 0 {
            flat.start = 0;
            flat.ticks += net;
        }
        self.thread.current_flat = self.fold.frames.last().map_or(Ref::NONE, |frame| frame.flat);
        if self.fold.frames.is_empty() {
            self.thread.fold_start = 0;
            let mut caller = self.get::<Node>(self.current);
            caller.folded += net;
            caller.upkeep += now.saturating_sub(frame.start + net) + self.fold.probe_cost / COST_SCALE;
        }
        self.note_if_long(frame.method, frame.start, now);
    }

    /// Gives the time since the last probe, less the recorder's own, to the innermost frame.
    fn advance(&mut self, now: u64) {
        let (elapsed, fold) = (now.saturating_sub(self.thread.last), &mut self.fold);
        fold.debt += fold.probe_cost;
        let paid = (fold.debt / COST_SCALE).min(elapsed);
        // A coarse clock needs some debt carried over; more would eat into a later, unrelated call.
        fold.debt = (fold.debt - paid * COST_SCALE).min(16 * fold.probe_cost);
        fold.net += elapsed - paid;
        self.thread.last += elapsed;
        self.get::<Flat>(self.thread.current_flat).self_ticks += elapsed - paid;
    }

    /// Makes the flat totals count the open nodes as active, in place of those of the last fold. The
    /// work is no more than the calls made between the two.
    pub(super) fn mark_path(&mut self) {
        let (mut old, mut new) = (self.fold.marked, self.current);
        self.fold.marked = new;
        while old != new {
            // An owner lies before its records, so the later of the two is not on the other's path.
            let (side, step) = if old.offset > new.offset { (&mut old, -1) } else { (&mut new, 1) };
            let link = self.get::<Node>(*side).link;
            *side = link.owner;
            if let Some(flat) = self.flat(link.key) {
                let mut flat = self.get::<Flat>(flat);
                flat.active = flat.active.saturating_add_signed(step);
            }
        }
    }
}
