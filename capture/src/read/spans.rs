//! When each span was open.

use super::clock::Ticks;
use super::scan::Scan;
use crate::SpanId;

/// Replays the switches. Each opens one span within the innermost, or closes some.
pub fn set_intervals(scan: &mut Scan, ticks: &Ticks) {
    scan.switches.sort_by_key(|&(at, _)| at);
    let mut open: Vec<(SpanId, u64)> = Vec::new();
    let mut is_open = vec![false; scan.spans.len()];
    for &(at, innermost) in scan.switches.iter().chain(&[(ticks.last, None)]) {
        let opened = innermost.filter(|span| !is_open[span.index()]);
        let kept = opened.map_or(innermost, |span| scan.spans[span.index()].parent);
        while let Some(&(span, since)) = open.last().filter(|(span, _)| Some(*span) != kept) {
            scan.spans[span.index()].intervals.push(ticks.moment(since)..ticks.moment(at));
            is_open[span.index()] = false;
            open.pop();
        }
        if let Some(span) = opened {
            is_open[span.index()] = true;
            open.push((span, at));
        }
    }
}

/// The tick of the first switch after `tick`.
pub fn next_switch(switches: &[(u64, Option<SpanId>)], tick: u64) -> Option<u64> {
    switches.get(switches.partition_point(|&(at, _)| at <= tick)).map(|&(at, _)| at)
}
