//! A thread's long calls, in a ring that grows one record at a time.

use core::sync::atomic::{Ordering, fence};

use dexlathe_capture::layout::{Link, LongCall, Ref};

use super::Tree;
use crate::store::Purpose;
use crate::{limits, process};

#[derive(Default)]
pub struct Timeline {
    /// Its `next` is the oldest.
    newest: Ref,
    length: u32,
}

impl Tree {
    /// Puts the call that has just been closed on the timeline, if it belongs there.
    #[inline]
    pub(super) fn note_if_long(&mut self, method: u32, start: u64, end: u64) {
        if end.saturating_sub(start) >= self.tuning.long_call && self.depth < limits::DEPTH {
            self.note(method, start, end);
        }
    }

    #[cold]
    fn note(&mut self, method: u32, start: u64, end: u64) {
        if let Some(process) = process::get() {
            process.keep_time(end, &mut self.block);
        }
        if self.grow_timeline().is_none() {
            self.thread.dropped_long_calls += 1;
            if self.timeline.length == 0 {
                return;
            }
        }
        self.timeline.newest = self.get::<LongCall>(self.timeline.newest).next;
        let mut call = self.get::<LongCall>(self.timeline.newest);
        call.start = 0;
        fence(Ordering::Release);
        let link = Link { owner: self.root, key: method };
        *call = LongCall { tid: self.thread.tid, link, end, depth: self.depth, ..*call };
        fence(Ordering::Release);
        call.start = start;
    }

    /// Puts an empty record after the newest.
    fn grow_timeline(&mut self) -> Option<()> {
        // Even in a crowded file, a thread keeps its last few.
        let purpose = if self.timeline.length < 256 { Purpose::Path } else { Purpose::Detail };
        if self.timeline.length == limits::LONG_CALLS || !self.block.store.has_room(purpose) {
            return None;
        }
        let began = crate::clock::now();
        let added = self.block.add(LongCall::default())?;
        if self.timeline.length == 0 {
            self.timeline.newest = added;
        }
        let mut newest = self.get::<LongCall>(self.timeline.newest);
        self.get::<LongCall>(added).next = newest.next;
        newest.next = added;
        self.timeline.length += 1;
        self.charge_since(began);
        Some(())
    }
}
