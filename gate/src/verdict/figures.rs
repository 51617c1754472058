//! The rows that one budget covers, on one side.

use std::collections::BTreeMap;

use crate::baseline::{Recording, Runs, STARTUP, Shipped, Stretch, Table, Time};
use crate::config::{Budget, CALLS, Metric};

/// Stands for the part of the DEX files that belongs to no one class.
pub const SHARED: &str = "(shared among classes)";
const PATHLESS: &str = "have calls without a path, which may match";

/// Rows that add up to a budget's figure.
pub struct Figures<'a> {
    pub runs: usize,
    pub rows: BTreeMap<&'a str, Runs>,
    /// What explains a time better than the rows do.
    pub time: Option<&'a Time>,
}

impl<'a> Figures<'a> {
    fn new(runs: usize, rows: impl IntoIterator<Item = (&'a str, Runs)>) -> Self {
        Self { runs, rows: rows.into_iter().collect(), time: None }
    }

    pub fn of_app(app: &'a Shipped, budget: &Budget) -> Self {
        let fixed = |rows: &mut dyn Iterator<Item = (&'a str, i64)>| {
            Self::new(
                1,
                rows.filter(|(name, _)| budget.covers(name)).map(|(name, value)| (name, Runs::Same(value))),
            )
        };
        let files =
            |column: usize| fixed(&mut app.files.iter().map(|(name, row)| (name.as_str(), row[column])));
        let classes = |column: usize| {
            let rows = app.classes.iter().map(|(name, row)| (name.as_str(), row[column]));
            let shared = rows.clone().fold(app.code[column], |rest, (_, own)| rest.saturating_sub(own));
            fixed(&mut rows.chain(budget.patterns.is_empty().then_some((SHARED, shared))))
        };
        match budget.metric {
            Metric::FileSize => files(0),
            Metric::DownloadSize => files(1),
            Metric::InstalledSize => files(2),
            Metric::UnpackedSize => files(3),
            Metric::CodeSize => classes(0),
            Metric::MethodIds => classes(1),
            Metric::Permissions => fixed(&mut app.permissions.iter().map(|name| (name.as_str(), 1))),
            Metric::Debuggable => fixed(&mut [("android:debuggable", app.debuggable.into())].into_iter()),
            other => unreachable!("{other:?} comes from captures"),
        }
    }

    /// Fails with what follows "the captures", if they do not have the figure.
    pub fn of_captures(captures: &'a Recording, budget: &Budget) -> Result<Self, String> {
        let Some(whole) = captures.spans.get("") else { return Err("are empty".to_owned()) };
        let stretch = match budget.metric {
            // A program that draws no frame is starting up all the time.
            Metric::StartupClasses => captures.spans.get(STARTUP).or(Some(whole)),
            Metric::StartupTime => captures.spans.get(STARTUP),
            _ => captures.spans.get(budget.span_name()),
        };
        let span = budget.span.as_ref().map_or(STARTUP, |span| span.get_ref());
        let stretch = stretch.ok_or_else(|| format!("have no figures for the span {span}"))?;
        if let Some(reason) = unrecorded(captures, whole, stretch, budget) {
            return Err(reason.to_owned());
        }

        let covered = |rows: &mut dyn Iterator<Item = (&'a String, &Runs)>| {
            let rows = rows.filter(|(name, _)| budget.covers(name));
            Self::new(stretch.runs, rows.map(|(name, runs)| (name.as_str(), runs.clone())))
        };
        let table = |table: &'a Table| covered(&mut table.iter());
        let allocations =
            |column: usize| covered(&mut stretch.allocations.iter().map(|(name, row)| (name, &row[column])));
        let time = stretch.times.get(&budget.pattern_text());
        Ok(match budget.metric {
            Metric::Calls => table(&stretch.calls),
            Metric::Objects => allocations(0),
            Metric::AllocatedBytes => allocations(1),
            Metric::StartupClasses => {
                covered(&mut stretch.calls.iter().filter(|(name, _)| name.ends_with(".<clinit>()")))
            }
            Metric::BlockingCalls => table(&stretch.blocking_calls),
            Metric::SlowFrames => table(&stretch.slow_frames),
            Metric::StartupTime => {
                let runs = Runs::new(captures.startup_ns.clone());
                Self { time, ..Self::new(captures.startup_ns.len(), [("", runs)]) }
            }
            Metric::Time => match time {
                None => {
                    return Err(
                        "have no time for this pattern; write the baseline again with this budget".into()
                    );
                }
                Some(Time { folded: true, .. }) => return Err(PATHLESS.into()),
                Some(own) => Self { time, ..table(&own.outermost) },
            },
            other => unreachable!("{other:?} comes from the app"),
        })
    }

    /// The sum of the rows in each run.
    pub fn totals(&self) -> Vec<f64> {
        (0..self.runs).map(|run| self.rows.values().map(|row| row.get(run) as f64).sum()).collect()
    }

    /// A figure for each name that can be blamed.
    pub fn parts(&self) -> BTreeMap<&'a str, i64> {
        match self.time {
            Some(time) => time.heaviest.iter().map(|(name, &median)| (name.as_str(), median)).collect(),
            None => self.rows.iter().map(|(&name, runs)| (name, runs.median())).collect(),
        }
    }
}

/// Why the rows would not have all that happened.
fn unrecorded(
    captures: &Recording,
    whole: &Stretch,
    stretch: &Stretch,
    budget: &Budget,
) -> Option<&'static str> {
    use Metric::*;
    let may_be_covered = |call: &String| !call.contains(CALLS) && !budget.covers(call);
    match budget.metric {
        Calls | StartupClasses | Time if whole.calls.is_empty() => Some("have no calls"),
        Objects | AllocatedBytes if captures.sampled => Some("have only sampled allocations"),
        // The agent's allocations are in the whole run, but in no span.
        Objects | AllocatedBytes if stretch.allocations.is_empty() && captures.has_option("--no-allocs") => {
            Some("were made with --no-allocs")
        }
        BlockingCalls if !captures.has_option("--calls") => Some("were made without --calls"),
        BlockingCalls if stretch.blocking_calls.keys().any(may_be_covered) => Some(PATHLESS),
        StartupTime if captures.startup_ns.is_empty() => Some("have no first frame"),
        // Only an installed app knows its API level.
        SlowFrames if !captures.conditions.contains_key("api") => {
            Some("are not of an installed app, and so have no frames")
        }
        SlowFrames if captures.conditions.contains_key("messages") => Some("were made with --no-jank"),
        _ => None,
    }
}
