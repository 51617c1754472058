//! The agent's part of the capture, and the index that finds its records again.

use alloc::vec::Vec;

use dexlathe_capture::agent::layout::{Event, FLOOR_UNIT, History, Site, Totals, WINDOWS};
use dexlathe_capture::layout::Ref;

use super::allocations::counter;
use crate::store::{Block, Mapped, Purpose, Store};
use crate::{limits, sys};

/// Stands for a record's identity. With 64 bits, two among a full capture's millions will not be equal.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Key(u64);

impl Key {
    pub const METHOD: Self = Self(1);
    pub const THREAD: Self = Self(2);
    pub const STACK: Self = Self(3);
    pub const CUT_STACK: Self = Self(4);

    #[inline]
    pub fn and(self, word: u64) -> Self {
        let mixed = (self.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ word).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        Self(mixed ^ (mixed >> 32))
    }
}

pub struct Journal {
    pub block: Block,
    pub totals: Mapped<Totals>,
    /// Open addressing, at most half full.
    index: Vec<(Key, Ref)>,
    indexed: usize,
    pub histories: Vec<Ref>,
    /// The records of each kind of event.
    rings: [Vec<Ref>; 4],
    pub thread_names: usize,
    /// The pause that has begun.
    pub pause: Option<Event>,
}

impl Journal {
    pub fn new(store: &'static Store, interval: u32) -> Option<Self> {
        let mut block = Block::new(store);
        let totals = store.base.get(block.add(Totals { interval, stride: 1, ..Default::default() })?);
        let (index, histories, rings) = Default::default();
        Some(Self { block, totals, index, indexed: 0, histories, rings, thread_names: 0, pause: None })
    }

    /// Where `key` is, or would go.
    fn slot(&self, key: Key) -> Option<usize> {
        let mask = self.index.len().checked_sub(1)?;
        let mut slots = (0..=mask).map(|step| (key.0 as usize).wrapping_add(step) & mask);
        slots.find(|&at| self.index[at].0 == key || self.index[at].1 == Ref::NONE)
    }

    pub fn find(&self, key: Key) -> Option<Ref> {
        Some(self.index[self.slot(key)?].1).filter(|&at| at != Ref::NONE)
    }

    /// The record for `key`, which `add` makes unless another thread just has.
    pub fn intern(&mut self, key: Key, add: &mut dyn FnMut(&mut Self) -> Option<Ref>) -> Option<Ref> {
        if let Some(known) = self.find(key) {
            return Some(known);
        }
        if self.indexed * 2 >= self.index.len() {
            let larger =
                sys::try_collect(core::iter::repeat_n(Default::default(), (self.index.len() * 2).max(1024)))?;
            for entry in
                core::mem::replace(&mut self.index, larger).into_iter().filter(|entry| entry.1 != Ref::NONE)
            {
                let slot = self.slot(entry.0)?;
                self.index[slot] = entry;
            }
        }
        let (slot, added) = (self.slot(key)?, add(self)?);
        self.index[slot] = (key, added);
        self.indexed += 1;
        Some(added)
    }

    pub fn add_event(&mut self, event: Event) -> Option<()> {
        let earlier = match event.kind.checked_sub(1) {
            None => self.totals.pauses.saturating_sub(1) as usize,
            Some(kind) => {
                let count = self.totals.events.get_mut(kind as usize)?;
                core::mem::replace(count, count.wrapping_add(1)) as usize
            }
        };
        let ring = self.rings.get_mut(event.kind as usize)?;
        if ring.len() < limits::AGENT_EVENTS
            && (ring.is_empty() || self.block.store.has_room(Purpose::Detail))
        {
            return sys::try_push(ring, self.block.add(event)?);
        }
        let mut oldest = self.block.store.base.get::<Event>(ring[earlier % ring.len()]);
        *oldest = Event { head: oldest.head, ..event };
        Some(())
    }

    /// Notes what survived the last collection, as a pause begins the next, and gives the sum.
    ///
    /// ART sweeps after a pause, so by now it has freed what it will of the objects that are older than that.
    pub fn note_survivors(&mut self) -> u64 {
        let (base, totals) = (self.block.store.base, &mut *self.totals);
        let collection = totals.pauses.checked_sub(1);
        totals.pauses += 1;
        let halve = collection == Some(u64::from(totals.stride) * WINDOWS as u64);
        totals.stride <<= u32::from(halve);
        let stride = u64::from(totals.stride).max(1);
        let window = collection.map(|number| ((number / stride) as usize % WINDOWS, number % stride == 0));
        totals.windows = window.map_or(0, |(window, _)| window as u32 + 1);

        let mut sum = 0;
        for &at in &self.histories {
            let mut history = base.get::<History>(at);
            let mut site = base.get::<Site>(history.site);
            let freed = counter(&mut site.freed_bytes).load(core::sync::atomic::Ordering::Relaxed);
            let survivors = core::mem::replace(&mut history.marked, site.bytes).saturating_sub(freed);
            sum += survivors;
            site.has_survivors = (survivors > 0).into();
            let floors = &mut history.floors;
            if halve {
                (0..WINDOWS / 2).for_each(|at| floors[at] = floors[2 * at].min(floors[2 * at + 1]));
            }
            if let Some((window, is_new)) = window {
                let units = (survivors / FLOOR_UNIT).try_into().unwrap_or(u32::MAX);
                floors[window] = if is_new { units } else { floors[window].min(units) };
            }
        }
        sum
    }
}
