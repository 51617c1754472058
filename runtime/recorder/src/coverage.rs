//! Coverage: puts the capture's pages under the array of flags, so that a store in the app is a store in the file.

use alloc::vec::Vec;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU8, Ordering};

use dexlathe_capture::coverage::{FIRST_FLAG, FLAGS_PER_RECORD, SpanFlags};
use dexlathe_capture::layout::{Link, Ref};

use crate::store::{Block, Purpose, Store};
use crate::sys;

/// A multiple of any size of page.
const PAGE: usize = FIRST_FLAG as usize;
/// The most flags in one record.
const PIECE: usize = 1 << 20;

/// The array, once it is a part of the capture.
pub struct Coverage {
    /// Its whole pages.
    flags: &'static [AtomicU8],
    /// The index of the first of those in the array.
    first: u32,
    block: Block,
    /// For each span that has any, its record for each run of flags. Sorted by span.
    spans: Vec<(Ref, Vec<Ref>)>,
}

impl Coverage {
    /// # Safety
    /// The `length` bytes at `array` must be the elements of an array that is never moved or freed.
    pub unsafe fn share(store: &'static Store, array: NonNull<u8>, length: usize) -> Option<Self> {
        let first = array.align_offset(PAGE);
        let count = length.checked_sub(first)? / PAGE * PAGE;
        let mut block = Block::single(store);
        for start in (first..first + count).step_by(PIECE) {
            let bytes = PIECE.min(first + count - start);
            // SAFETY: these are whole pages of the array.
            unsafe { block.add_flags(array.add(start), start as u32, bytes as u32, PAGE as u32)? };
        }
        // SAFETY: the range lies in the array, which the app only stores single bytes in.
        let flags = unsafe { core::slice::from_raw_parts(array.add(first).as_ptr().cast(), count) };
        Some(Self { flags, first: first as u32, block: Block::new(store), spans: Vec::new() })
    }

    /// Moves the flags that are set to `span`. Those that find no room stay, and pass to a later span.
    pub fn collect(&mut self, span: Ref) {
        if self.try_collect(span).is_none() {
            self.block.store.count_dropped_mark();
        }
    }

    fn try_collect(&mut self, span: Ref) -> Option<()> {
        let runs = self.flags.chunks(FLAGS_PER_RECORD as usize);
        let at = match self.spans.binary_search_by_key(&span.offset, |(known, _)| known.offset) {
            Ok(at) => at,
            Err(at) => {
                self.spans.try_reserve(1).ok()?;
                self.spans.insert(at, (span, sys::try_collect(runs.clone().map(|_| Ref::NONE))?));
                at
            }
        };
        let store = self.block.store;
        self.block.skip_past(span);
        let firsts = (self.first..).step_by(FLAGS_PER_RECORD as usize);
        for ((flags, record), key) in runs.zip(&mut self.spans[at].1).zip(firsts) {
            for (bit, flag) in flags.iter().enumerate().filter(|(_, flag)| flag.load(Ordering::Relaxed) != 0)
            {
                if *record == Ref::NONE {
                    let empty = SpanFlags { link: Link { owner: span, key }, ..Default::default() };
                    *record = store.has_room(Purpose::Path).then(|| self.block.add(empty))??;
                }
                // In this order, a kill between the two loses nothing.
                store.base.get::<SpanFlags>(*record).bits[bit / 32] |= 1 << (bit % 32);
                flag.store(0, Ordering::Release);
            }
        }
        Some(())
    }
}
