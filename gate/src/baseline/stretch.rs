//! What happened in one span, or in the whole of each run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dexlathe_report::{EventKind, Frame, NameId, Profile};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::layout::grouped;
use super::table::{Runs, Table, Tally};
use crate::config::{Budget, CALLS};
use crate::limits;

/// The figures of the runs that have a span.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stretch {
    pub runs: usize,
    #[serde(with = "grouped")]
    pub calls: Table,
    /// Objects and bytes, by method and type. Lines are left out, as any edit moves them.
    #[serde(with = "grouped")]
    pub allocations: BTreeMap<String, [Runs; 2]>,
    /// The main thread's calls that always block, by caller and callee.
    #[serde(with = "grouped")]
    pub blocking_calls: Table,
    /// By the method that took longest in each.
    pub slow_frames: Table,
    /// By a budget's patterns, and with none for all methods.
    pub times: BTreeMap<String, Time>,
}

/// The nanoseconds for which any of some methods was on a stack.
#[derive(Debug, Serialize, Deserialize)]
pub struct Time {
    /// By the outermost of them. It is one row without a name if they are all methods.
    #[serde(with = "grouped")]
    pub outermost: Table,
    /// The median self time of the methods that most of it went to.
    #[serde(with = "grouped")]
    pub heaviest: BTreeMap<String, i64>,
    /// Whether calls lost their paths, and so may be missing from it.
    pub folded: bool,
}

/// One run's part of a [`Stretch`].
#[derive(Default)]
pub struct Run {
    calls: Tally,
    objects: Tally,
    bytes: Tally,
    blocking_calls: Tally,
    slow_frames: Tally,
    times: BTreeMap<String, RunTime>,
}

#[derive(Default)]
struct RunTime {
    outermost: Tally,
    own: Tally,
    folded: bool,
}

impl Run {
    /// `timed` are the budgets that limit the time of a pattern, for which `profile` must have paths.
    pub fn new(profile: &Profile, timed: &[&Budget]) -> Self {
        let (mut run, mut all) = (Self::default(), RunTime::default());
        for row in &profile.methods {
            run.calls.add(&profile[row.name].text, row.calls.sum());
            all.own.add(&profile[row.name].text, row.self_ns.sum());
        }
        all.outermost.add("", profile.totals.self_ns.sum());
        run.times.insert(String::new(), all);
        run.times
            .extend(timed.iter().map(|budget| (budget.pattern_text(), RunTime::within(profile, budget))));
        for site in &profile.sites {
            let name = format!("{} new {}", profile[site.method].text, site.type_name);
            run.objects.add(&name, site.count.sum());
            run.bytes.add(name, site.bytes.sum());
        }
        // The other kinds are listed only if they were slow, and so come and go.
        for row in profile.blocking_calls.iter().filter(|row| row.kind.always_blocks()) {
            let names: Vec<_> =
                row.caller.into_iter().chain([row.name]).map(|id| profile[id].text.as_str()).collect();
            run.blocking_calls.add(names.join(CALLS), row.calls.sum());
        }
        for frame in profile.events.iter().filter(|event| event.kind == EventKind::SlowFrame) {
            run.slow_frames
                .add(frame.heaviest().map_or("(no method of the app)", |call| &profile[call.name].text), 1);
        }
        run
    }
}

impl RunTime {
    fn within(profile: &Profile, budget: &Budget) -> Self {
        let covered: Vec<_> = profile.names.iter().map(|name| budget.covers(&name.text)).collect();
        let (mut time, mut sums) = (Self::default(), HashMap::<(NameId, NameId), u64>::default());
        for track in &profile.tracks {
            let mut outermost: Option<(u32, NameId)> = None;
            for node in &track.tree.nodes {
                outermost = outermost.filter(|&(depth, _)| depth < node.depth);
                time.folded |= node.frame == Frame::Folded && outermost.is_none();
                let Frame::Method(name) = node.frame else { continue };
                outermost = outermost.or(covered[name.0 as usize].then_some((node.depth, name)));
                if let Some((_, outer)) = outermost {
                    let sum = sums.entry((outer, name)).or_default();
                    *sum = sum.saturating_add(node.own.self_ns);
                }
            }
        }
        for ((outer, name), self_ns) in sums {
            time.outermost.add(&profile[outer].text, self_ns);
            time.own.add(&profile[name].text, self_ns);
        }
        time
    }
}

impl Stretch {
    /// Gives none for no runs.
    pub(super) fn join(runs: &[Run]) -> Option<Self> {
        let table = |tally: fn(&Run) -> &Tally| Tally::join(runs.iter().map(tally));
        let mut bytes = table(|run| &run.bytes);
        let allocations = table(|run| &run.objects).into_iter().map(|(name, objects)| {
            let bytes = bytes.remove(&name).unwrap_or(Runs::Same(0));
            (name, [objects, bytes])
        });
        let times = runs.first()?.times.keys().map(|patterns| {
            let each = || runs.iter().map(|run| &run.times[patterns]);
            let own = Tally::join(each().map(|time| &time.own)).into_iter();
            let mut heaviest: Vec<_> = own.map(|(name, runs)| (name, runs.median())).collect();
            heaviest.sort_by_key(|&(_, median)| Reverse(median));
            let time = Time {
                outermost: Tally::join(each().map(|time| &time.outermost)),
                heaviest: heaviest.into_iter().take(limits::TIMED_METHODS).collect(),
                folded: each().any(|time| time.folded),
            };
            (patterns.clone(), time)
        });
        Some(Self {
            runs: runs.len(),
            calls: table(|run| &run.calls),
            allocations: allocations.collect(),
            blocking_calls: table(|run| &run.blocking_calls),
            slow_frames: table(|run| &run.slow_frames),
            times: times.collect(),
        })
    }

    /// Whether each figure has a value for each run, as it may not after an edit.
    pub(super) fn is_whole(&self) -> bool {
        let tables = [&self.calls, &self.blocking_calls, &self.slow_frames]
            .into_iter()
            .chain(self.times.values().map(|time| &time.outermost));
        let mut figures = tables.flat_map(Table::values).chain(self.allocations.values().flatten());
        (1..=limits::RUNS).contains(&self.runs) && figures.all(|figure| figure.fits(self.runs))
    }
}
