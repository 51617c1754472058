//! Finds a thread's records by their [`Link`], in constant time however wide the tree is.

use alloc::vec::Vec;
use core::iter;

use dexlathe_capture::layout::{Link, Node, Ref};

use crate::store::Base;
use crate::sys;

/// An open-addressed table, at most half full. The keys are in the records themselves.
pub struct Index {
    pub base: Base,
    /// A power of two long. An empty slot names the header, which no link matches.
    slots: Vec<Ref>,
    shift: u32,
    used: usize,
}

#[inline(always)]
fn bits(link: Link) -> u64 {
    u64::from(link.owner.offset) | (u64::from(link.key) << 32)
}

impl Index {
    pub fn new(base: Base) -> Option<Self> {
        Self::with_slots(base, 64)
    }

    fn with_slots(base: Base, count: usize) -> Option<Self> {
        let slots = sys::try_collect(iter::repeat_n(Ref::NONE, count))?;
        Some(Self { base, slots, shift: 32 - count.ilog2(), used: 0 })
    }

    #[inline(always)]
    fn home(&self, link: Link) -> usize {
        // The key is known before the owner is, so it is mixed first.
        let mixed = link.key.wrapping_mul(0x85EB_CA6B) ^ link.owner.offset;
        (mixed.wrapping_mul(0x9E37_79B1) >> self.shift) as usize
    }

    /// Every kind of record in the index has its link where a node does.
    #[inline(always)]
    fn link_of(&self, record: Ref) -> Link {
        self.base.get::<Node>(record).link
    }

    #[inline(always)]
    pub fn find(&self, link: Link) -> Option<Ref> {
        let mut slot = self.home(link);
        loop {
            let record = *self.slots.get(slot)?;
            if bits(self.link_of(record)) == bits(link) {
                return Some(record);
            }
            sys::unlikely();
            if record == Ref::NONE {
                return None;
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Ref> {
        self.slots.iter().copied().filter(|&record| record != Ref::NONE)
    }

    /// Makes room for one more record. A small table is kept sparse, since a collision is a branch that
    /// the processor mispredicts.
    pub fn reserve(&mut self) -> Option<()> {
        let sparseness = if self.slots.len() < 1 << 14 { 8 } else { 2 };
        if (self.used + 1) * sparseness > self.slots.len() {
            let mut larger = Self::with_slots(self.base, self.slots.len() * 4)?;
            self.records().for_each(|record| larger.insert(record));
            *self = larger;
        }
        Some(())
    }

    /// Adds a record, after [`Index::reserve`].
    pub fn insert(&mut self, record: Ref) {
        let mut slot = self.home(self.link_of(record));
        while self.slots[slot] != Ref::NONE {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        self.slots[slot] = record;
        self.used += 1;
    }
}
