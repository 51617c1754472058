//! The main thread's latest stacks. They are numbers from the moment that they arrive.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use dexlathe_capture::field::{Frame, Sample};

use super::limits;
use crate::sys;

/// Reads what the shim makes of a stack trace: `CLASS;METHOD;LINE;` for each frame.
pub fn parse(text: &[u8]) -> Option<Vec<Frame>> {
    let mut parts = text.split(|&byte| byte == b';');
    let frame = || {
        let (class, name, line) = (parts.next()?, parts.next()?, parts.next()?);
        let line = core::str::from_utf8(line).ok().and_then(|line| line.parse().ok());
        Some(Frame::new(class, name, line.unwrap_or(0)))
    };
    sys::try_collect(core::iter::from_fn(frame).take(limits::FRAMES))
}

/// One stack, from the first to the last of some samples in a row that had it.
struct Entry {
    first_ms: u64,
    last_ms: u64,
    frames: Vec<Frame>,
}

/// Oldest first.
#[derive(Default)]
pub struct Ring(Vec<Entry>);

impl Ring {
    pub fn add(&mut self, now_ms: u64, frames: Vec<Frame>) {
        if let Some(last) = self.0.last_mut().filter(|last| last.frames == frames) {
            last.last_ms = now_ms;
            return;
        }
        if self.0.len() == limits::RING {
            self.0.remove(0);
        }
        sys::try_push(&mut self.0, Entry { first_ms: now_ms, last_ms: now_ms, frames });
    }

    /// When the latest sample was taken.
    pub fn last_ms(&self) -> u64 {
        self.0.last().map_or(0, |entry| entry.last_ms)
    }

    /// The heaviest stacks of a stretch. Each moment goes to the nearest sample within it.
    pub fn during(&self, during: Range<u64>) -> Option<Vec<Sample>> {
        let is_within = |entry: &&Entry| entry.last_ms > during.start && entry.first_ms <= during.end;
        let (mut entries, mut samples) = (self.0.iter().filter(is_within).peekable(), Vec::<Sample>::new());
        // What the ring has lost of a long stretch goes to no stack.
        let oldest = self.0.first().filter(|_| self.0.len() == limits::RING);
        let mut from = during.start.max(oldest.map_or(0, |oldest| oldest.first_ms));
        while let Some(entry) = entries.next() {
            let to = entries.peek().map_or(during.end, |next| (entry.last_ms + next.first_ms) / 2);
            let ms = to.saturating_sub(core::mem::replace(&mut from, to)) as u32;
            match samples.iter_mut().find(|sample| sample.frames == entry.frames) {
                Some(same) => same.ms = same.ms.saturating_add(ms),
                None => {
                    let frames = sys::try_collect(entry.frames.iter().copied())?;
                    sys::try_push(&mut samples, Sample { ms, frames })?;
                }
            }
        }
        sys::keep_least(&mut samples, limits::SAMPLES, |sample| Reverse(sample.ms));
        Some(samples)
    }
}
