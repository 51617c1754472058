//! From ticks to nanoseconds.

use super::scan::Scan;
use crate::layout::{self, Header};
use crate::{Clock, ClockPair};

pub struct Ticks {
    pub ns_per_tick: f64,
    start: u64,
    /// The last known moment.
    pub last: u64,
}

impl Ticks {
    pub fn new(header: &Header, scan: &mut Scan) -> Self {
        scan.pairs.sort_by_key(|pair| pair.ticks);
        let stated = (header.ticks_per_second != 0).then(|| 1e9 / header.ticks_per_second as f64);
        let ns_per_tick = stated.or_else(|| measured_rate(&scan.pairs)).unwrap_or_else(|| {
            scan.damage.push("the clock's rate is missing, so times are in ticks".into());
            1.0
        });
        let moments = (scan.threads.iter().flat_map(|(_, thread)| [thread.last, thread.end]))
            .chain(scan.trees.iter().flat_map(|tree| &tree.nodes).map(|node| node.start))
            .chain(scan.long_calls.iter().map(|call| call.end))
            .chain(scan.trees.iter().filter_map(|tree| Some(tree.event.as_ref()?.0.end)))
            .chain(scan.pairs.iter().map(|pair| pair.ticks))
            .chain(scan.switches.iter().map(|&(at, _)| at));
        Self { ns_per_tick, start: header.start, last: moments.fold(header.end, u64::max) }
    }

    pub fn ns(&self, ticks: u64) -> f64 {
        ticks as f64 * self.ns_per_tick
    }

    pub fn moment(&self, tick: u64) -> u64 {
        self.ns(tick.saturating_sub(self.start)) as u64
    }

    pub fn clock(&self, pairs: &[layout::ClockPair]) -> Clock {
        let mut boot_ns = 0;
        let pairs = pairs.iter().map(|pair| {
            boot_ns = pair.boot_ns.max(boot_ns);
            ClockPair { moment_ns: self.moment(pair.ticks), monotonic_ns: pair.monotonic_ns, boot_ns }
        });
        Clock { ns_per_tick: self.ns_per_tick, pairs: pairs.collect() }
    }
}

/// The rate over the longest stretch without a suspend, in which a counter may or may not run on.
fn measured_rate(pairs: &[layout::ClockPair]) -> Option<f64> {
    const SUSPEND_NS: u64 = 1_000_000;
    let asleep = |pair: &layout::ClockPair| pair.boot_ns.saturating_sub(pair.monotonic_ns);
    let stretches = pairs.chunk_by(|a, b| asleep(a).abs_diff(asleep(b)) < SUSPEND_NS).filter_map(|awake| {
        let (first, last) = (awake.first()?, awake.last()?);
        Some((last.ticks - first.ticks, last.monotonic_ns.checked_sub(first.monotonic_ns)?))
    });
    stretches.filter(|&(ticks, ns)| ticks > 0 && ns > 0).max().map(|(ticks, ns)| ns as f64 / ticks as f64)
}
