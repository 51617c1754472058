//! Counts and percentiles for any set of runs.

use std::collections::BTreeMap;

use serde::Serialize;

use super::sums::Sum;
use crate::upload::Measure;

/// What a set of runs was like.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub runs: u64,
    pub captures: u64,
    pub startup_us: Option<Percentiles>,
    pub frame_us: Option<Percentiles>,
    pub heap_bytes: Option<Percentiles>,
}

/// By nearest rank. Each is exact if it is first or last in its bucket, and is otherwise interpolated there.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Percentiles {
    pub samples: u64,
    pub p50: u64,
    pub p90: u64,
    pub p99: u64,
}

impl Figures {
    pub fn of(sums: &[&Sum]) -> Self {
        let only = |measure| sums.iter().copied().filter(move |sum| sum.cause.kind == measure);
        Self {
            runs: only(Measure::Run).map(|sum| sum.runs).sum(),
            captures: only(Measure::Run).map(|sum| sum.count).sum(),
            startup_us: Percentiles::of(only(Measure::Startup)),
            frame_us: Percentiles::of(only(Measure::Frame)),
            heap_bytes: Percentiles::of(only(Measure::Heap)),
        }
    }
}

impl Percentiles {
    fn of<'a>(sums: impl Iterator<Item = &'a Sum>) -> Option<Self> {
        let mut buckets = BTreeMap::new();
        for sum in sums {
            let (count, low, high) = buckets.entry(sum.cause.key).or_insert((0, u64::MAX, 0));
            (*count, *low, *high) = (*count + sum.count, sum.low.min(*low), sum.high.max(*high));
        }
        let samples: u64 = buckets.values().map(|(count, ..)| count).sum();
        let at = |percent: u128| {
            let mut before = ((u128::from(samples) * percent).div_ceil(100) as u64).checked_sub(1)?;
            for &(count, low, high) in buckets.values() {
                if before < count {
                    let place = if count == 1 { 0.5 } else { before as f64 / (count - 1) as f64 };
                    return Some(low + (high.saturating_sub(low) as f64 * place).round() as u64);
                }
                before -= count;
            }
            None
        };
        Some(Self { samples, p50: at(50)?, p90: at(90)?, p99: at(99)? })
    }
}
