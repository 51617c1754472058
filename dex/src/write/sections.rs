//! Appending items to a file, section by section.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

use super::buffer::Put;
use crate::format::{MapItem, Section};

/// A file being laid out. All items of a section must be added together.
#[derive(Default)]
pub(super) struct Sections {
    pub bytes: Vec<u8>,
    pub map: Vec<MapItem>,
    /// The current section's items that may be shared, with their hashes.
    shared: HashTable<(u64, Range<u32>)>,
    hasher: RandomState,
}

impl Sections {
    /// Appends an item, and gives its offset.
    pub fn add(&mut self, section: Section, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        self.add_many(section, 1, write)
    }

    /// Appends `count` items that need no padding between them, and gives the offset of the first; or 0.
    #[inline]
    pub fn add_many(&mut self, section: Section, count: usize, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        if count == 0 {
            return 0;
        }
        self.bytes.align(section.alignment());
        let offset = self.bytes.len() as u32;
        match self.map.last_mut() {
            Some(last) if last.kind == section.0 => last.size += count as u32,
            _ => {
                self.map.push(MapItem { kind: section.0, unused: 0, size: count as u32, offset });
                self.shared.clear();
            }
        }
        write(&mut self.bytes);
        offset
    }

    /// Appends `count` items on all cores. `fill` gets each of the `parts`, its offset, and as many zeros as it asked for.
    pub fn add_parts<P: Send>(
        &mut self,
        section: Section,
        count: usize,
        parts: Vec<(usize, P)>,
        fill: impl Fn(P, u32, &mut [u8]) + Sync,
    ) {
        // The first touch of each page costs more than filling it, so the cores share that too.
        let zeros = rayon::iter::repeat_n(0, parts.iter().map(|(size, _)| size).sum()).with_min_len(1 << 18);
        let mut next = self.add_many(section, count, |out| out.par_extend(zeros));
        let mut rest = &mut self.bytes[next as usize..];
        let placed = parts.into_iter().map(|(size, part)| {
            let room = rest.split_off_mut(..size).expect("the room was just made");
            next = next.wrapping_add(size as u32);
            (part, next.wrapping_sub(size as u32), room)
        });
        placed.collect::<Vec<_>>().into_par_iter().for_each(|(part, offset, room)| fill(part, offset, room));
    }

    /// Gives the offset of an equal item that was shared before, or else appends this one.
    pub fn share(&mut self, section: Section, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        let before = self.bytes.len();
        let offset = self.add(section, write);
        let (bytes, item) = (&self.bytes, &self.bytes[offset as usize..]);
        let hash = self.hasher.hash_one(item);
        let is_equal = |(known, range): &(u64, Range<u32>)| {
            *known == hash && bytes[range.start as usize..range.end as usize] == *item
        };
        match self.shared.entry(hash, is_equal, |&(hash, _)| hash) {
            Entry::Vacant(entry) => entry.insert((hash, offset..bytes.len() as u32)).get().1.start,
            Entry::Occupied(entry) => {
                self.bytes.truncate(before);
                self.map.last_mut().into_iter().for_each(|last| last.size -= 1);
                entry.get().1.start
            }
        }
    }
}
