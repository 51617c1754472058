//! Sampled objects, which the shim follows through phantom references.
//!
//! Each site has its own countdown, whose interval grows with what the site has allocated. So a site that leaks a
//! few objects is seen as well as one that makes millions, and a sample stands for the interval that it ended.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::{iter, mem};

use dexlathe_capture::field::{Frame, Leak, Objects, Site};
use dexlathe_capture::growth::Growth;

use super::limits;
use crate::sys;

/// How many counts of survivors a site keeps. They spread over the whole run.
const POINTS: usize = 12;

/// The place of a sampled object in the shim's table and in ours.
#[derive(Clone, Copy)]
pub struct Slot(pub u16);

/// A position in [`Sampler::records`].
#[derive(Clone, Copy)]
struct RecordId(u16);

#[derive(Clone, Copy)]
struct Followed {
    record: RecordId,
    /// How many objects it stands for.
    weight: u32,
    array_bytes: u32,
    /// How many censuses came before it.
    epoch: u32,
    born_ms: u64,
}

#[derive(Default)]
struct Record {
    site: Site,
    /// What it has allocated in the whole run.
    total: u64,
    /// The length of its countdown.
    interval: u32,
    /// How many samples [`Site::live`] rests on.
    live_samples: u16,
    /// In how many censuses in a row its survivors rose.
    rises: u8,
    is_reported: bool,
    history: [u32; POINTS],
}

/// What the shim must do after a sample.
pub struct Verdict {
    pub interval: u32,
    pub slot: Option<Slot>,
    pub wants_stack: bool,
}

#[derive(Default)]
pub struct Sampler {
    records: Vec<Record>,
    /// Each record's site, in ascending order.
    index: Vec<(u32, RecordId)>,
    slots: Vec<Option<Followed>>,
    free: Vec<Slot>,
    /// How many more samples must find no room before thinning is tried again.
    thinning_pause: usize,
    /// A stack for some of the sites that are growing.
    stacks: Vec<(RecordId, Vec<Frame>)>,
    censuses: u32,
    /// The point of each history that is being written, and the logarithm of how many censuses a point covers.
    point: usize,
    stride_log: u32,
    reported: usize,
    random: u64,
}

fn add(objects: &mut Objects, weight: u32, array_bytes: u32) {
    objects.count += u64::from(weight);
    objects.array_bytes = objects.array_bytes.saturating_add(u64::from(weight) * u64::from(array_bytes));
}

/// A number below `end`, from the top of a linear congruential generator.
fn draw(random: &mut u64, end: u32) -> u32 {
    *random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    (((*random >> 32) * u64::from(end)) >> 32) as u32
}

impl Sampler {
    pub fn new(seed: u64) -> Self {
        Self { random: seed, ..Self::default() }
    }

    fn record(&mut self, site: u32) -> Option<RecordId> {
        let at = self.index.partition_point(|&(known, _)| known < site);
        if let Some(&(_, id)) = self.index.get(at).filter(|&&(known, _)| known == site) {
            return Some(id);
        }
        let id = (self.records.len() < limits::SITES).then_some(RecordId(self.records.len() as u16))?;
        self.index.try_reserve(1).ok()?;
        let (figures, interval) = (Site { id: site, ..Site::default() }, limits::FIRST_INTERVAL);
        sys::try_push(&mut self.records, Record { site: figures, interval, ..Record::default() })?;
        self.index.insert(at, (site, id));
        Some(id)
    }

    /// A site's countdown has run out. Gives none if there is no room for the site.
    pub fn sampled(&mut self, site: u32, array_bytes: u32, now_ms: u64) -> Option<Verdict> {
        let id = self.record(site)?;
        let record = self.records.get_mut(usize::from(id.0))?;
        let weight = record.interval;
        record.total += u64::from(weight);
        add(&mut record.site.allocated, weight, array_bytes);
        let mean = (record.total / limits::INTERVAL_DIVISOR).min(limits::LAST_INTERVAL.into()) as u32;
        let mean = mean.max(limits::FIRST_INTERVAL);
        // A fixed interval could keep in step with the app's loop.
        record.interval = mean / 2 + draw(&mut self.random, mean + 1);
        let wants_stack = record.rises >= 2
            && !record.is_reported
            && self.stacks.len() < limits::LEAKS
            && self.stacks.iter().all(|(known, _)| known.0 != id.0);
        let interval = record.interval;
        let slot =
            self.follow(Followed { record: id, weight, array_bytes, epoch: self.censuses, born_ms: now_ms });
        Some(Verdict { interval, slot, wants_stack })
    }

    fn follow(&mut self, object: Followed) -> Option<Slot> {
        if self.free.is_empty() && self.slots.len() < limits::OBJECTS {
            sys::try_push(&mut self.slots, Some(object))?;
            return Some(Slot(self.slots.len() as u16 - 1));
        }
        if self.free.is_empty() {
            self.thin();
        }
        let slot = self.free.pop()?;
        *self.slots.get_mut(usize::from(slot.0))? = Some(object);
        Some(slot)
    }

    /// Makes room by merging samples of one site in pairs. The one that stays is drawn by weight and stands for
    /// both, so no estimate is biased.
    fn thin(&mut self) -> Option<()> {
        self.thinning_pause = self.thinning_pause.checked_sub(1).unwrap_or(limits::OBJECTS / 16);
        (self.thinning_pause == limits::OBJECTS / 16).then_some(())?;
        let mut unpaired = sys::try_collect(iter::repeat_n(None::<Slot>, self.records.len()))?;
        for at in 0..self.slots.len() {
            let Some(one) = self.slots[at] else { continue };
            let waiting = unpaired.get_mut(usize::from(one.record.0))?;
            let Some(partner) = waiting.take().map(|slot| usize::from(slot.0)) else {
                *waiting = Some(Slot(at as u16));
                continue;
            };
            let weight = one.weight.saturating_add((*self.slots.get(partner)?)?.weight);
            let (kept, lost) =
                if draw(&mut self.random, weight) < one.weight { (at, partner) } else { (partner, at) };
            sys::try_push(&mut self.free, Slot(lost as u16))?;
            self.slots[lost] = None;
            self.slots[kept].as_mut()?.weight = weight;
        }
        Some(())
    }

    pub fn add_stack(&mut self, site: u32, frames: Vec<Frame>) -> Option<()> {
        let id = self.record(site)?;
        sys::try_push(&mut self.stacks, (id, frames))
    }

    pub fn freed(&mut self, slot: Slot, now_ms: u64) -> Option<()> {
        let object = self.slots.get_mut(usize::from(slot.0))?.take()?;
        let (site, weight) =
            (&mut self.records.get_mut(usize::from(object.record.0))?.site, u64::from(object.weight));
        site.freed += weight;
        site.lifetimes_ms = site.lifetimes_ms.saturating_add(weight.saturating_mul(now_ms - object.born_ms));
        sys::try_push(&mut self.free, slot)
    }

    /// Counts the survivors of a full collection, and adds each new suspect to `leaks`.
    pub fn census(&mut self, leaks: &mut Vec<Leak>) -> Option<()> {
        let before = sys::try_collect(self.records.iter_mut().map(|record| {
            record.live_samples = 0;
            mem::take(&mut record.site.live).count
        }))?;
        // One that came after the census before may have been made during this collection.
        for object in self.slots.iter().flatten().filter(|object| object.epoch < self.censuses) {
            let record = self.records.get_mut(usize::from(object.record.0))?;
            add(&mut record.site.live, object.weight, object.array_bytes);
            record.live_samples += 1;
        }
        self.censuses += 1;
        for ((record, before), id) in self.records.iter_mut().zip(before).zip(0..) {
            let live = record.site.live;
            record.rises = if live.count < before {
                0
            } else {
                record.rises.saturating_add((live.count > before).into())
            };
            *record.history.get_mut(self.point)? = live.count.min(u32::MAX.into()) as u32;
            let test = Growth {
                least_points: limits::LEAK_POINTS,
                least: limits::LEAK_OBJECTS,
                interval: live.count / u64::from(record.live_samples.max(1)),
            };
            let growth = test.of(record.history.map(u64::from).get(..=self.point)?);
            let growth = growth.filter(|_| !record.is_reported && self.reported < limits::LEAKS);
            if growth.is_none() && record.rises > 0 {
                continue;
            }
            let stack = self.stacks.iter().position(|(known, _)| known.0 == id);
            let frames = stack.map(|at| self.stacks.swap_remove(at).1).unwrap_or_default();
            if let Some(growth) = growth {
                (record.is_reported, self.reported) = (true, self.reported + 1);
                sys::try_push(leaks, Leak { site: record.site.id, growth, live, frames })?;
            }
        }
        self.advance();
        Some(())
    }

    /// Moves on to the next point if it is due. When the histories are full, every other point goes.
    fn advance(&mut self) {
        self.point += usize::from(self.censuses.trailing_zeros() >= self.stride_log);
        if self.point == POINTS {
            for Record { history, .. } in &mut self.records {
                (0..POINTS / 2).for_each(|at| history[at] = history[2 * at + 1]);
            }
            (self.point, self.stride_log) = (POINTS / 2, self.stride_log + 1);
        }
    }

    /// The sites that matter most in this stretch.
    pub fn sites(&self) -> Option<Vec<Site>> {
        // Only the symbol file knows an object's size.
        let bytes = |objects: Objects| objects.array_bytes.saturating_add(objects.count * 24);
        let weight = |site: &Site| bytes(site.allocated).saturating_add(bytes(site.live).saturating_mul(64));
        let mut sites = Vec::new();
        for record in self.records.iter().filter(|record| weight(&record.site) > 0) {
            sys::try_push(&mut sites, record.site)?;
            sys::keep_least(&mut sites, limits::LISTED_SITES, |site| Reverse(weight(site)));
        }
        Some(sites)
    }

    pub fn begin_stretch(&mut self) {
        for Record { site, .. } in &mut self.records {
            *site = Site { id: site.id, live: site.live, ..Site::default() };
        }
    }
}
