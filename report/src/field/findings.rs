//! What only a field build records. It goes into JSON as it is, so a field is never renamed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dexlathe_capture::field::{FieldCapture, Histogram, Kind, Site};
use serde::Serialize;

use super::Namer;
use crate::agent::Place;
use crate::model::sum;

/// What the captures of a field build say, beside their stalls and allocations.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    /// Each recorded run.
    pub runs: Vec<Run>,
    /// The leak suspects, by growth.
    pub leaks: Vec<Leak>,
    /// The crashes.
    pub crashes: Vec<Crash>,
    /// The sampled sites, by live bytes.
    pub sites: Vec<LiveSite>,
}

/// One recorded run.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// Stands in for a process id, which is not recorded. Runs count from 1.
    pub pid: u32,
    /// Its random id, in hexadecimal.
    pub id: String,
    /// The kind of device.
    pub device: String,
    /// Android's API level.
    pub api_level: u32,
    /// What ended each of its captures.
    pub triggers: Vec<&'static str>,
    /// From the start of the process to its first frame.
    pub startup_ms: Option<u32>,
    /// Why the run before ended, as one of `ApplicationExitInfo`'s `REASON` constants.
    pub last_exit: Option<u32>,
    /// How many frames it drew.
    pub frames: u64,
    /// The main thread's time that half of the frames kept to.
    pub frame_p50_ms: Option<u32>,
    /// The time that 99% of them kept to.
    pub frame_p99_ms: Option<u32>,
    /// The most of the Java heap that was seen in use.
    pub peak_heap_bytes: u64,
    /// How many collections there were.
    pub collections: u64,
}

/// A site whose survivors kept growing, in one run.
#[derive(Clone, Debug, Serialize)]
pub struct Leak {
    /// The run's [`Run::pid`].
    pub pid: u32,
    /// The site.
    #[serde(flatten)]
    pub place: Place,
    /// What it allocates.
    #[serde(rename = "type")]
    pub type_name: String,
    /// By how many objects its survivors had grown when it came under suspicion.
    pub growth_count: u64,
    /// How many there were then.
    pub live_count: u64,
    /// Their size.
    pub live_bytes: u64,
    /// One of the stacks that lead to it, innermost first.
    pub stack: Vec<String>,
}

/// An exception that was not caught.
#[derive(Clone, Debug, Serialize)]
pub struct Crash {
    /// The run's [`Run::pid`].
    pub pid: u32,
    /// The class of the exception that began it.
    pub exception: String,
    /// The innermost frame of the app's own.
    pub cause: Option<Place>,
    /// Innermost first.
    pub stack: Vec<String>,
}

/// What became of a site's objects, summed over the runs.
#[derive(Clone, Debug, Serialize)]
pub struct LiveSite {
    /// The site.
    #[serde(flatten)]
    pub place: Place,
    /// What it allocates.
    #[serde(rename = "type")]
    pub type_name: String,
    /// How many had outlived a full collection, in each run's last capture.
    pub live_count: u64,
    /// Their size.
    pub live_bytes: u64,
    /// The mean time from allocation to free, of those that were freed.
    pub mean_lifetime_ms: Option<u64>,
}

impl Findings {
    /// `runs` has the captures of each run, in order.
    pub(super) fn new(runs: &[&[FieldCapture]], namer: &Namer) -> Self {
        let mut findings = Self { sites: live_sites(runs, namer), ..Self::default() };
        let stack = |frames| namer.stack(frames).iter().map(Place::to_string).collect();
        for (captures, pid) in runs.iter().zip(1..) {
            findings.runs.push(run(captures, pid));
            findings.leaks.extend(captures.iter().flat_map(|capture| &capture.leaks).map(|leak| {
                let site = namer.site(leak.site);
                Leak {
                    pid,
                    growth_count: leak.growth,
                    live_count: leak.live.count,
                    live_bytes: site.bytes(leak.live),
                    stack: stack(&leak.frames),
                    place: site.place,
                    type_name: site.type_name,
                }
            }));
            let incidents = captures.iter().flat_map(|capture| &capture.incidents);
            findings.crashes.extend(incidents.filter(|incident| incident.kind == Kind::Crash).map(|crash| {
                Crash {
                    pid,
                    exception: namer.class(crash.exception.unwrap_or_default()),
                    cause: namer.cause(crash),
                    stack: stack(crash.stack()),
                }
            }));
        }
        findings.leaks.sort_by_key(|leak| Reverse((leak.live_bytes, leak.growth_count)));
        findings
    }
}

fn run(captures: &[FieldCapture], pid: u32) -> Run {
    let mut frames = Histogram::default();
    captures.iter().for_each(|capture| frames.absorb(&capture.frames));
    Run {
        pid,
        id: format!("{:016x}", captures[0].run_id),
        device: captures[0].device.to_string(),
        api_level: captures[0].api_level,
        triggers: captures.iter().map(|capture| capture.trigger.name()).collect(),
        startup_ms: captures.iter().find_map(|capture| capture.startup_ms),
        last_exit: captures.iter().find_map(|capture| capture.last_exit),
        frames: frames.count(),
        frame_p50_ms: frames.percentile_ms(50),
        frame_p99_ms: frames.percentile_ms(99),
        peak_heap_bytes: captures.iter().map(|capture| capture.heap.peak_bytes).max().unwrap_or(0),
        collections: sum(captures.iter().map(|capture| capture.heap.collections)),
    }
}

fn live_sites(runs: &[&[FieldCapture]], namer: &Namer) -> Vec<LiveSite> {
    // Each record of a site, and whether it is from the last capture of its run.
    let mut records = BTreeMap::<u32, Vec<(&Site, bool)>>::new();
    for captures in runs {
        for (capture, count) in captures.iter().zip(1..) {
            for site in &capture.sites {
                records.entry(site.id).or_default().push((site, count == captures.len()));
            }
        }
    }
    let rows = records.into_iter().map(|(id, records)| {
        let name = namer.site(id);
        let live = || records.iter().filter(|(_, is_last)| *is_last).map(|(site, _)| site.live);
        let total = |figure: fn(&Site) -> u64| sum(records.iter().map(|(site, _)| figure(site)));
        LiveSite {
            live_count: sum(live().map(|live| live.count)),
            live_bytes: sum(live().map(|live| name.bytes(live))),
            mean_lifetime_ms: total(|site| site.lifetimes_ms).checked_div(total(|site| site.freed)),
            place: name.place,
            type_name: name.type_name,
        }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.live_bytes));
    rows
}
