//! The stretch that is being recorded, and when to save it. Moments are in milliseconds since recording began.

use alloc::vec::Vec;
use core::ops::Range;

use dexlathe_capture::field::{FieldCapture, Frame, Heap, Incident, Kind, NameKey, Sample, Trigger};

use super::limits;
use super::objects::Sampler;
use super::stacks::Ring;
use crate::{clock, sys};

const NS_PER_MS: u64 = 1_000_000;

/// What the shim learns from the system. `FieldRecorder.java` has the same numbers.
pub mod news {
    pub const HIDDEN: u32 = 1;
    pub const SHORT_OF_MEMORY: u32 = 2;
    pub const EXITING: u32 = 3;
}

pub struct Run {
    capture: FieldCapture,
    pub objects: Sampler,
    ring: Ring,
    origin_ms: u64,
    /// Whether recording began with the process, so that it has seen the start-up.
    is_whole: bool,
    /// The runtime's totals, now and when the stretch began.
    heap: Heap,
    heap_before: Heap,
    stretch_began: u64,
    /// When the stretch should end, and when the draft on disk should be replaced.
    ends_at: u64,
    draft_at: Option<u64>,
    /// When the hang began that is still going on, and how long it was in the latest draft.
    hang: Option<(u64, u64)>,
    hang_ended: u64,
    thawed_at: u64,
    urgent_captures: u32,
    crashes: u32,
    was_short_of_memory: bool,
    /// When to tell the outbox that the run has survived its start, unless that is settled.
    survives_at: Option<u64>,
}

fn monotonic_ms() -> u64 {
    clock::system_ns(libc::CLOCK_MONOTONIC) / NS_PER_MS
}

/// The bytes of a capture, unless memory has run out.
pub fn encode(capture: &FieldCapture) -> Option<Vec<u8>> {
    let (mut bytes, mut fits) = (Vec::new(), true);
    capture.encode(&mut |byte| fits &= sys::try_push(&mut bytes, byte).is_some());
    fits.then_some(bytes)
}

impl Run {
    /// `capture` says who records.
    pub fn new(capture: FieldCapture, is_whole: bool) -> Self {
        Self {
            objects: Sampler::new(capture.run_id),
            capture,
            ring: Ring::default(),
            // So that no moment is zero.
            origin_ms: monotonic_ms().saturating_sub(1),
            is_whole,
            heap: Heap::default(),
            heap_before: Heap::default(),
            stretch_began: 0,
            ends_at: limits::FIRST_STRETCH,
            draft_at: Some(0),
            hang: None,
            hang_ended: 0,
            thawed_at: 0,
            urgent_captures: 0,
            crashes: 0,
            was_short_of_memory: false,
            survives_at: Some(limits::SURVIVED),
        }
    }

    pub fn now(&self) -> u64 {
        monotonic_ms().saturating_sub(self.origin_ms)
    }

    fn draft_within(&mut self, ms: u64) {
        self.draft_at = Some((self.now() + ms).min(self.draft_at.unwrap_or(u64::MAX)));
    }

    /// Ends the stretch soon. A run in which much goes wrong falls back on the routine.
    fn end_for(&mut self, trigger: Trigger, within_ms: u64) {
        let is_rationed = trigger != Trigger::Crash && self.urgent_captures >= limits::URGENT_CAPTURES;
        self.draft_within(if is_rationed { limits::DRAFTS } else { 0 });
        if !is_rationed {
            self.ends_at = self.ends_at.min(self.now() + within_ms);
        }
        if self.capture.trigger != Trigger::Crash
            && (trigger != Trigger::Stall || self.capture.trigger == Trigger::Routine)
        {
            self.capture.trigger = trigger;
        }
    }

    /// Adds a stack of the main thread, which has been busy for `busy_ns`.
    pub fn sample(&mut self, frames: Vec<Frame>, busy_ns: u64) {
        let now = self.now();
        self.look_for_freeze(now.saturating_sub(busy_ns / NS_PER_MS)..now);
        self.ring.add(now, frames);
    }

    fn look_for_freeze(&mut self, busy: Range<u64>) {
        if busy.end.saturating_sub(busy.start.max(self.ring.last_ms())) > limits::FROZEN {
            self.thawed_at = busy.end;
        }
    }

    fn add_incident(&mut self, kind: Kind, end_ms: u64, duration_ms: u64, unfinished: bool) {
        let samples = self.ring.during(end_ms.saturating_sub(duration_ms)..end_ms).unwrap_or_default();
        self.push(Incident { kind, end_ms, duration_ms, unfinished, exception: None, samples });
    }

    /// When there are too many, the shortest goes.
    fn push(&mut self, incident: Incident) {
        let incidents = &mut self.capture.incidents;
        let count = incidents.len() + 1;
        sys::try_push(incidents, incident);
        let rank =
            |own: &Incident| core::cmp::Reverse((own.kind == Kind::Crash, own.unfinished, own.duration_ms));
        sys::keep_least(incidents, limits::STALLS, rank);
        self.capture.dropped += (count - incidents.len()) as u64;
    }

    /// A message has ended that was slow or drew a frame.
    pub fn message(&mut self, took_ns: u64, is_frame: bool) {
        let (now, ms) = (self.now(), took_ns / NS_PER_MS);
        let began = now.saturating_sub(ms);
        self.look_for_freeze(began..now);
        if self.thawed_at > began {
            return;
        }
        if is_frame {
            self.capture.frames.add(took_ns);
            self.draft_within(limits::DRAFTS);
        }
        let (kind, least) = if is_frame {
            (Kind::SlowFrame, limits::SLOW_FRAME)
        } else {
            (Kind::SlowMessage, limits::SLOW_MESSAGE)
        };
        if ms < least || self.hang.is_some() {
            return;
        }
        if ms < limits::HANG {
            self.add_incident(kind, now, ms, false);
            return self.end_for(Trigger::Stall, limits::GATHERING);
        }
        // It ended before the watchdog's ping was overdue.
        self.hang_ended = now;
        self.add_incident(Kind::Hang, now, ms, false);
        self.end_for(Trigger::Hang, 0);
    }

    /// The watchdog has had no answer for `ns`. The system may kill the app now, so the draft keeps up.
    pub fn hang(&mut self, ns: u64, unfinished: bool) {
        let ms = ns / NS_PER_MS;
        let (began, drafted) = self.hang.unwrap_or((self.now().saturating_sub(ms), 0));
        let is_new = self.hang.is_none();
        if is_new && (!unfinished || began < self.hang_ended) || unfinished && ms < drafted + drafted / 4 {
            return;
        }
        self.capture.incidents.retain(|incident| !incident.unfinished);
        let end = (began + ms).min(self.now());
        self.add_incident(Kind::Hang, end, ms, unfinished);
        self.hang = unfinished.then_some((began, ms));
        self.hang_ended = end;
        self.end_for(Trigger::Hang, 0);
    }

    pub fn started_up(&mut self, ns: u64) {
        let ms = ns / NS_PER_MS;
        if !self.is_whole {
            return;
        }
        self.capture.startup_ms = Some(ms.min(u32::MAX.into()) as u32);
        self.draft_within(0);
        if ms >= limits::SLOW_START {
            self.add_incident(Kind::SlowStart, self.now(), ms, false);
            self.end_for(Trigger::SlowStart, limits::GATHERING);
        }
    }

    pub fn last_exit(&mut self, reason: u32) {
        self.capture.last_exit = Some(reason);
        self.draft_within(limits::DRAFTS);
    }

    pub fn crash(&mut self, exception: NameKey, frames: Vec<Frame>) {
        self.survives_at = self.survives_at.filter(|&at| at <= self.now());
        self.crashes = self.crashes.saturating_add(1);
        if self.crashes <= limits::CRASHES {
            let samples = sys::try_collect([Sample { ms: 0, frames }]).unwrap_or_default();
            let (kind, end_ms, exception) = (Kind::Crash, self.now(), Some(exception));
            self.push(Incident { kind, end_ms, exception, samples, ..Incident::default() });
            self.end_for(Trigger::Crash, 0);
        }
    }

    pub fn hear(&mut self, what: u32) {
        match what {
            news::HIDDEN
                if self.capture.sequence > 0
                    && self.now() < self.stretch_began + limits::SHORTEST_STRETCH =>
            {
                self.draft_within(0)
            }
            news::HIDDEN => self.ends_at = 0,
            news::SHORT_OF_MEMORY if !core::mem::replace(&mut self.was_short_of_memory, true) => {
                self.end_for(Trigger::MemoryPressure, 0)
            }
            news::EXITING => {
                self.survives_at = self.survives_at.map(|_| 0);
                if self.capture.sequence == 0 || self.crashes == 0 {
                    (self.ends_at, self.hang) = (0, None);
                }
            }
            _ => {}
        }
    }

    /// Takes the heap's size, and the runtime's totals for collections.
    pub fn heap(&mut self, heap: Heap) {
        if heap.collections > self.heap.collections {
            self.draft_within(limits::DRAFTS);
        }
        self.heap = Heap { peak_bytes: self.heap.peak_bytes.max(heap.used_bytes), ..heap };
    }

    /// A full collection has ended, and all that it freed is known.
    pub fn census(&mut self) {
        let known = self.capture.leaks.len();
        self.objects.census(&mut self.capture.leaks);
        if self.capture.leaks.len() > known {
            self.end_for(Trigger::Leak, 0);
        }
        if self.heap.used_bytes > self.heap.limit_bytes / 100 * limits::FULL_PERCENT {
            self.hear(news::SHORT_OF_MEMORY);
        }
    }

    /// Says so once, when the run has survived its start.
    pub fn has_just_survived(&mut self) -> bool {
        let now = self.now();
        self.survives_at.take_if(|at| *at <= now).is_some()
    }

    /// A stretch does not end during a hang, which belongs in one capture, and a later one not while it is empty.
    fn end_due_at(&self) -> Option<u64> {
        let may_end = self.hang.is_none() || self.capture.trigger == Trigger::Crash;
        let is_empty = self.capture.sequence > 0
            && self.capture.trigger == Trigger::Routine
            && self.capture.frames.count() == 0
            && self.heap.collections == self.heap_before.collections;
        (may_end && !is_empty).then_some(self.ends_at)
    }

    /// How long until there is something to save or to tell.
    pub fn wait_ms(&self) -> u64 {
        let due = [self.end_due_at(), self.draft_at, self.survives_at].into_iter().flatten().min();
        due.map_or(limits::STRETCH, |due| due.saturating_sub(self.now()))
    }

    /// The capture to save now, if any, and whether its stretch has ended.
    pub fn compose(&mut self) -> Option<(Vec<u8>, bool)> {
        let now = self.now();
        let has_ended = self.end_due_at().is_some_and(|at| at <= now);
        if self.draft_at.take_if(|at| *at <= now || has_ended).is_none() && !has_ended {
            return None;
        }
        let (heap, before, capture) = (self.heap, self.heap_before, &mut self.capture);
        capture.end_ms = now;
        capture.sites = self.objects.sites().unwrap_or_default();
        capture.heap = Heap {
            collections: heap.collections.saturating_sub(before.collections),
            blocking_collections: heap.blocking_collections.saturating_sub(before.blocking_collections),
            collection_ms: heap.collection_ms.saturating_sub(before.collection_ms),
            ..heap
        };
        let bytes = encode(capture);
        if has_ended {
            self.begin_stretch(now);
        }
        Some((bytes?, has_ended))
    }

    fn begin_stretch(&mut self, now: u64) {
        let capture = &mut self.capture;
        self.urgent_captures += u32::from(core::mem::take(&mut capture.trigger) != Trigger::Routine);
        capture.sequence += 1;
        (capture.dropped, capture.startup_ms, capture.last_exit, capture.frames) = Default::default();
        (capture.incidents, capture.leaks) = Default::default();
        (self.heap_before, self.heap.peak_bytes) = (self.heap, self.heap.used_bytes);
        (self.stretch_began, self.ends_at, self.hang) = (now, now + limits::STRETCH, None);
        self.objects.begin_stretch();
    }
}
