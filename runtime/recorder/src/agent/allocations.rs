//! Samples allocations by bytes, and follows each sample to its free.
//!
//! An object of half the interval or more is always recorded. The smaller ones are laid end to end, and
//! marks fall among their bytes at random gaps of a half to one and a half intervals. So an object is hit
//! at most once, with a chance of its size over the interval, and a hit stands for one interval of bytes.

use core::sync::atomic::{AtomicU64, Ordering};

use dexlathe_capture::agent::layout::{COUNT_SCALE, History, LIFETIME_STEP_NS, Site};
use dexlathe_capture::layout::{CELL, Ref};
use jni_sys::{jclass, jobject};

use super::Agent;
use super::jvmti::{Jni, Jvmti};
use super::local::{self, Local};
use super::names::Origin;
use crate::{clock, limits, sys};

pub struct Sampler {
    interval: u32,
    /// The bytes before the next mark.
    gap: u32,
    random: u64,
}

impl Sampler {
    pub fn new(interval: u32) -> Self {
        let mut sampler = Self { interval, gap: 0, random: clock::now() ^ sys::thread_pointer() as u64 };
        // The distance from a random byte to the next mark, so that short threads are sampled fairly too.
        let half = interval / 2;
        sampler.gap = match sampler.below(2) {
            0 => sampler.below(half),
            _ => half + sampler.below(interval).min(sampler.below(interval)),
        };
        sampler
    }

    fn below(&mut self, end: u32) -> u32 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.random >> 32) * u64::from(end)) >> 32) as u32
    }

    #[inline(always)]
    fn takes(&mut self, size: u32) -> bool {
        if size >= self.interval / 2 {
            return true;
        }
        let is_hit = size > self.gap;
        if is_hit {
            self.gap += self.interval / 2 + self.below(self.interval);
        }
        self.gap -= size;
        is_hit
    }
}

/// The scaled count and the bytes that a recorded object stands for.
fn weight(interval: u32, size: u32) -> (u64, u64) {
    if size >= interval / 2 {
        return (COUNT_SCALE, size.into());
    }
    ((u64::from(interval) * COUNT_SCALE + u64::from(size / 2)) / u64::from(size.max(1)), interval.into())
}

/// All that a free needs, since it is told nothing else: the site's cell, the size and the time of birth.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Tag(pub u64);

const FIELD_BITS: u32 = 21;
const FIELD_MASK: u32 = (1 << FIELD_BITS) - 1;
/// A size from this up loses its low bits to its site, and has this bit set in the tag.
const HUGE: u32 = 1 << (FIELD_BITS - 1);
const REST_BITS: u32 = 12;
const _: () = assert!((limits::FILE_BYTES as u64 / CELL as u64) <= 1 << (64 - 2 * FIELD_BITS));

impl Tag {
    fn new(site: Ref, size: u32) -> Self {
        let size = if size < HUGE { size } else { HUGE | (size >> REST_BITS) };
        let cell = u64::from(site.offset) / CELL as u64;
        Self((cell << (2 * FIELD_BITS)) | (u64::from(size) << FIELD_BITS) | u64::from(Self::now()))
    }

    fn now() -> u32 {
        (clock::system_ns(libc::CLOCK_MONOTONIC_COARSE) / LIFETIME_STEP_NS) as u32 & FIELD_MASK
    }

    pub fn site(self) -> Ref {
        Ref { offset: (self.0 >> (2 * FIELD_BITS)) as u32 * CELL as u32 }
    }

    fn size(self, rest: u32) -> u32 {
        let size = (self.0 >> FIELD_BITS) as u32 & FIELD_MASK;
        if size < HUGE { size } else { ((size - HUGE) << REST_BITS) | rest }
    }

    fn age(self) -> u32 {
        Self::now().wrapping_sub(self.0 as u32) & FIELD_MASK
    }
}

/// A figure of a record that is changed without the journal's lock.
pub fn counter(figure: &mut u64) -> &AtomicU64 {
    // SAFETY: records keep their 64-bit figures aligned within their cells.
    unsafe { AtomicU64::from_ptr(figure) }
}

pub extern "C" fn on_allocation(
    _: Jvmti,
    jni: Jni,
    thread: jobject,
    object: jobject,
    class: jclass,
    size: i64,
) {
    let size = size as u32;
    local::with(|agent, local| {
        if local.sampler.takes(size) {
            record(agent, local, jni, [thread, object, class], size)
        } else {
            Some(())
        }
    });
}

#[inline(never)]
fn record(
    agent: &Agent,
    local: &mut Local,
    jni: Jni,
    [thread, object, class]: [jobject; 3],
    size: u32,
) -> Option<()> {
    let origin @ Origin { thread, stack, class } = agent.origin(jni, thread, class, local)?;
    let size_rest = if size < HUGE { 0 } else { size % (1 << REST_BITS) };
    let (count, bytes) = weight(agent.options.sample, size);
    let site = agent.journal.with(|journal| {
        let at = journal.intern(origin.key(size_rest), &mut |journal| {
            let site = journal.block.add(Site { thread, stack, class, size_rest, ..Default::default() })?;
            sys::try_push(
                &mut journal.histories,
                journal.block.add(History { site, ..Default::default() })?,
            )?;
            agent.process.keep_time(clock::now(), &mut journal.block);
            Some(site)
        })?;
        let mut site = agent.process.store.base.get::<Site>(at);
        site.count += count;
        site.bytes += bytes;
        Some(at)
    })?;
    agent.tags.set(object, Tag::new(site, size))
}

pub extern "C" fn on_free(_: Jvmti, tag: Tag) {
    let Some(agent) = super::get() else { return };
    let mut site = agent.process.store.base.get::<Site>(tag.site());
    let (count, bytes) = weight(agent.options.sample, tag.size(site.size_rest));
    counter(&mut site.freed_count).fetch_add(count, Ordering::Relaxed);
    counter(&mut site.freed_bytes).fetch_add(bytes, Ordering::Relaxed);
    counter(&mut site.lifetimes).fetch_add(count * u64::from(tag.age()), Ordering::Relaxed);
    agent.tags.freed();
}
