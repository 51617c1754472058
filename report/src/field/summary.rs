//! What a table or Markdown says of a field build's findings.

use super::Findings;
use crate::Block;
use crate::units::{count, size, time};

/// Said beside every figure from a field build.
pub const NOTE: &str = "This is a field build. Times are from samples of the main thread while it was slow, calls \
                        are not counted, and allocations are estimates for the busiest sites.";

fn ms(ms: Option<impl Into<u64>>) -> String {
    ms.map(|ms| time(ms.into().saturating_mul(1_000_000))).unwrap_or_default()
}

pub fn blocks(findings: &Findings, most_rows: usize) -> [Block; 4] {
    let table = Block::tables_of(most_rows);
    let mut runs = findings.runs.iter().map(|run| {
        let [startup, p50, p99] = [run.startup_ms, run.frame_p50_ms, run.frame_p99_ms].map(ms);
        let (heap, device) = (size(run.peak_heap_bytes), format!("{}, API {}", run.device, run.api_level));
        vec![run.pid.to_string(), startup, count(run.frames), p50, p99, heap, count(run.collections), device]
    });
    let mut leaks = findings.leaks.iter().map(|leak| {
        let (type_name, site) = (leak.type_name.clone(), leak.place.to_string());
        vec![leak.pid.to_string(), count(leak.growth_count), size(leak.live_bytes), type_name, site]
    });
    let mut crashes = findings.crashes.iter().map(|crash| {
        let cause = crash.cause.as_ref().map(ToString::to_string).unwrap_or_default();
        vec![crash.pid.to_string(), crash.exception.clone(), cause]
    });
    let mut sites = findings.sites.iter().filter(|site| site.live_count > 0).map(|site| {
        let (type_name, place) = (site.type_name.clone(), site.place.to_string());
        vec![size(site.live_bytes), count(site.live_count), ms(site.mean_lifetime_ms), type_name, place]
    });
    [
        table(
            "Runs",
            &["pid", "start-up", "frames", "p50", "p99", "peak heap", "GCs"],
            &["device"],
            &mut runs,
        ),
        table("Leak suspects", &["pid", "more objects", "live"], &["type", "site"], &mut leaks),
        table("Crashes", &["pid"], &["exception", "in"], &mut crashes),
        table("Sites by live bytes", &["live", "objects", "lifetime"], &["type", "site"], &mut sites),
    ]
}
