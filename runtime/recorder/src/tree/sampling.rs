//! Decides which paths are hot and brief enough to time only now and then.
//!
//! Reading the clock is most of a probe's cost. Every call is still counted, and an outermost frame is
//! always timed, so the time of a rare slow call that goes untimed shows in the nearest timed caller.
//! Samples cannot weigh slow calls that keep coming, so a path that has them goes back to timing every call.

use dexlathe_capture::layout::{Link, Node, Ref, Samples};

use super::{TOTALS, Tree};
use crate::store::Purpose;
use crate::{limits, threads};

/// A kind of probe whose cost is being measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Timed,
    Sampled,
    Allocations,
    Folded,
}

impl Tree {
    /// Looks at a timed call of `ticks` that is a sample, or slow, or that ends a run of timed calls.
    pub(super) fn review(&mut self, at: Ref, ticks: u64) {
        let mut node = self.get::<Node>(at);
        let was_sampling = node.sampling != 0;
        let ends_run = was_sampling || node.timed != 0 && node.timed % limits::REVIEW_CALLS == 0;
        // A path's first calls are slow for reasons that pass.
        let slow = (was_sampling || node.untimed > 0) && ticks >= self.tuning.slow_sample;
        if ends_run && !was_sampling {
            self.count_towards_measuring(limits::REVIEW_CALLS);
        }
        if !(ends_run || slow) || node.link.key >= self.tuning.estimated_below || node.link.owner == self.root
        {
            return;
        }
        let link = Link { owner: at, key: TOTALS };
        let Some(samples) = self.record(link, Purpose::Totals, || Samples { link, ..Default::default() })
        else {
            return;
        };
        let mut samples = self.get::<Samples>(samples);
        if slow {
            self.note_slow_call(&mut samples, ticks, was_sampling);
        } else if was_sampling {
            samples.calls += 1;
            samples.ticks += ticks;
        }

        let (calls, run_ticks) = (node.timed - samples.reviewed_calls, node.ticks - samples.reviewed_ticks);
        if was_sampling && (slow || calls >= limits::REVIEW_SAMPLES)
            || ends_run && calls >= limits::REVIEW_CALLS
        {
            samples.watched_ticks = u64::from(samples.watched_ticks).saturating_sub(run_ticks) as u32;
            let brief = run_ticks < calls.saturating_mul(self.tuning.brief);
            node.sampling = u8::from(brief && !slow && samples.watched_ticks == 0);
            (samples.reviewed_calls, samples.reviewed_ticks) = (node.timed, node.ticks);
        }
        // A random gap, so that a loop's own rhythm cannot bias the samples.
        let mean = if self.is_worth_watching(&samples) {
            limits::SKIPPED_WATCHED_CALLS
        } else {
            limits::SKIPPED_CALLS
        };
        let gap = if node.sampling == 0 { 0 } else { self.next_random() % (2 * mean) };
        self.count_towards_measuring(gap.into());
        node.due = (node.untimed + u64::from(gap)) as u16;
    }

    fn is_worth_watching(&self, samples: &Samples) -> bool {
        samples.ticks >= samples.calls.max(1).saturating_mul(self.tuning.worth_watching)
    }

    fn note_slow_call(&self, samples: &mut Samples, ticks: u64, is_sample: bool) {
        if is_sample {
            samples.slow_calls += 1;
            samples.slow_ticks += ticks.min(self.tuning.slow_sample_cap);
        } else if samples.slow_calls < Samples::ENOUGH_SLOW_CALLS {
            samples.slow_calls += 1;
        }
        if self.is_worth_watching(samples) {
            let watched =
                u64::from(samples.watched_ticks) + ticks.min(u32::MAX.into()) * limits::WATCHED_PER_SLOW;
            samples.watched_ticks = watched.min(u32::MAX.into()) as u32;
        }
    }

    fn next_random(&mut self) -> u32 {
        self.random = self.random.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        self.random >> 16
    }

    pub(super) fn count_towards_measuring(&mut self, calls: u64) {
        self.until_measuring = self.until_measuring.saturating_sub(calls);
        if self.wants_measuring() {
            threads::interrupt_self();
        }
    }

    pub fn wants_measuring(&self) -> bool {
        self.until_measuring == 0
    }

    pub fn measure_after(&mut self, calls: u64) {
        self.until_measuring = calls;
    }

    /// Makes this the tree that probes are measured on.
    pub fn become_scratch(&mut self) {
        self.seen_switch = None;
        self.until_measuring = u64::MAX;
        (self.tuning.long_call, self.tuning.slow_sample) = (u64::MAX, u64::MAX);
        (self.tuning.brief, self.tuning.worth_watching) = (u64::MAX, u64::MAX);
    }

    /// Sets the scratch tree up so that probes with the id zero take one kind of path.
    pub fn begin_trial(&mut self, trial: Trial) {
        self.enter(trial as u32);
        self.fold.forced = trial == Trial::Folded;
        self.tuning.estimated_below = u32::from(trial == Trial::Sampled);
        self.allocate(0, 0, 0);
        let token = self.enter(0);
        self.unwind(token as u32);
        if let Some(at) = self.child(0) {
            let mut node = self.get::<Node>(at);
            node.sampling = u8::from(trial == Trial::Sampled);
            self.trial_start = (node.timed, node.ticks);
        }
    }

    /// Gives how many of the trial's calls were timed, and their ticks.
    pub fn end_trial(&mut self) -> (u64, u64) {
        self.unwind(1);
        let link = Link { owner: self.current, key: 0 };
        let node = self.index.find(link).filter(|_| !self.is_idle()).map(|at| self.get::<Node>(at));
        self.unwind(0);
        self.fold.forced = false;
        let (timed, ticks) = self.trial_start;
        node.map_or((0, 0), |node| (node.timed.saturating_sub(timed), node.ticks.saturating_sub(ticks)))
    }
}
