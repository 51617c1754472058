//! JSON, with every row. Scripts rely on its keys: add, but never rename.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use crate::{Change, Diff, Process, Profile, Series, Spread, Totals};

const VERSION: u32 = 1;

/// An object written key by key, with a line for each row of a list, so that nothing large is built first.
struct Object<'a>(&'a mut dyn Write);

impl<'a> Object<'a> {
    fn start(out: &'a mut dyn Write) -> io::Result<Self> {
        write!(out, "{{\n  \"version\": {VERSION}")?;
        Ok(Self(out))
    }

    fn value(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        write!(self.0, ",\n  \"{key}\": {}", serde_json::to_string(&value)?)
    }

    fn list(&mut self, key: &str, rows: impl IntoIterator<Item: Serialize>) -> io::Result<()> {
        write!(self.0, ",\n  \"{key}\": [")?;
        let mut line = Vec::new();
        for row in rows {
            let separator: &[u8] = if line.is_empty() { b"\n    " } else { b",\n    " };
            separator.clone_into(&mut line);
            serde_json::to_writer(&mut line, &row)?;
            self.0.write_all(&line)?;
        }
        self.0.write_all(if line.is_empty() { b"]" } else { b"\n  ]" })
    }

    fn end(self) -> io::Result<()> {
        self.0.write_all(b"\n}\n")
    }
}

/// The spread of each figure, if there are several runs.
type PerRun = Option<BTreeMap<&'static str, Spread>>;

fn per_run<const N: usize>(figures: [(&'static str, &Series); N]) -> PerRun {
    (figures[0].1.runs().len() > 1).then(|| figures.map(|(key, series)| (key, series.spread())).into())
}

#[derive(Serialize)]
struct Method<'a> {
    name: &'a str,
    calls: u64,
    total_ns: u64,
    self_ns: u64,
    estimated: bool,
    file: Option<&'a str>,
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_run: PerRun,
}

#[derive(Serialize)]
struct Allocation<'a> {
    method: &'a str,
    line: Option<u32>,
    r#type: &'a str,
    count: u64,
    bytes: u64,
    bytes_exact: bool,
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_run: PerRun,
}

#[derive(Serialize)]
struct Call<'a> {
    name: &'a str,
    pid: u32,
    tid: u32,
    start_ns: u64,
    duration_ns: u64,
    depth: u32,
    unfinished: bool,
}

pub fn write_profile(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut object = Object::start(out)?;
    object.value("build_id", build_id(profile))?;
    object.value("runs", profile.runs)?;
    object.value("dropped", profile.losses.dropped)?;
    object.value("folded_calls", profile.losses.folded_calls)?;
    object.value("folded_allocations", profile.losses.folded_allocations)?;
    object.value("dropped_long_calls", profile.losses.dropped_long_calls)?;
    object.list("damage", &profile.damage)?;
    object.list("notes", &profile.notes)?;
    object.value(
        "conditions",
        BTreeMap::from_iter(profile.conditions.iter().map(|(key, all)| (key, all.join(", ")))),
    )?;
    let mut sums = json!(BTreeMap::from(totals(&profile.totals).map(|(key, series)| (key, series.sum()))));
    if let Some(spreads) = per_run(totals(&profile.totals)) {
        sums["per_run"] = json!(spreads);
    }
    object.value("totals", sums)?;
    object.list("processes", profile.processes.iter().map(|own| process(profile, own)))?;

    let methods = profile.methods.iter().map(|row| Method {
        name: &profile[row.name].text,
        calls: row.calls.sum(),
        total_ns: row.total_ns.sum(),
        self_ns: row.self_ns.sum(),
        estimated: row.untimed_calls > 0,
        file: profile[row.name].file.as_deref(),
        line: profile[row.name].line,
        per_run: per_run([("calls", &row.calls), ("total_ns", &row.total_ns), ("self_ns", &row.self_ns)]),
    });
    object.list("methods", methods)?;

    let allocations = profile.sites.iter().map(|row| Allocation {
        method: &profile[row.method].text,
        line: row.line,
        r#type: &row.type_name,
        count: row.count.sum(),
        bytes: row.bytes.sum(),
        bytes_exact: !row.bytes_are_lower_bound,
        file: profile[row.method].file.as_deref(),
        per_run: per_run([("count", &row.count), ("bytes", &row.bytes)]),
    });
    object.value("allocations_from", profile.allocations_from)?;
    object.list("allocations", allocations)?;
    profile.coverage.iter().try_for_each(|coverage| object.value("coverage", coverage))?;
    object.list("agent", &profile.agent)?;
    profile.field.iter().try_for_each(|findings| object.value("field", findings))?;

    object.list("events", profile.events.iter().map(|event| super::events::json(profile, event)))?;
    object.list(
        "blocking_calls",
        profile.blocking_calls.iter().map(|row| super::blocking::json(profile, row)),
    )?;

    let threads =
        profile.processes.iter().flat_map(|process| process.threads.iter().map(|own| (process.pid, own)));
    let calls = threads.flat_map(|(pid, thread)| {
        thread.timeline.iter().map(move |slice| Call {
            name: &profile[slice.what].text,
            pid,
            tid: thread.tid,
            start_ns: slice.during.start,
            duration_ns: slice.during.end - slice.during.start,
            depth: slice.depth,
            unfinished: slice.unfinished,
        })
    });
    object.list("timeline", calls)?;
    object.end()
}

fn build_id(profile: &Profile) -> String {
    format!("{:032x}", u128::from_be_bytes(profile.build_id))
}

fn totals(totals: &Totals) -> [(&'static str, &Series); 5] {
    let Totals { calls, self_ns, objects, bytes, probes_ns, .. } = totals;
    [("calls", calls), ("self_ns", self_ns), ("objects", objects), ("bytes", bytes), ("probes_ns", probes_ns)]
}

fn process(profile: &Profile, process: &Process) -> impl Serialize {
    let threads = process.threads.iter().map(|thread| {
        let stack: Vec<_> = thread.stack.iter().map(|&frame| profile.label(frame)).collect();
        json!({"tid": thread.tid, "name": thread.name, "stack": stack})
    });
    let spans = process.spans.iter().map(|span| {
        let (start, end) = (span.during.start, span.during.end);
        json!({"name": span.what, "start_ns": start, "duration_ns": end - start, "depth": span.depth})
    });
    let cost = process.cost;
    json!({
        "name": process.name,
        "pid": process.pid,
        "run": process.run,
        "file": process.file.to_string_lossy(),
        "start_unix_ns": process.start_unix_ns,
        "start_ns": process.during.start,
        "duration_ns": process.during.end.saturating_sub(process.during.start),
        "exited": process.exited,
        "probe_cost_ns": {
            "timed_call": cost.inside_ns + cost.outside_ns,
            "untimed_call": cost.untimed_ns,
            "allocation": cost.allocation_ns,
        },
        "threads": threads.collect::<Vec<_>>(),
        "spans": spans.collect::<Vec<_>>(),
    })
}

#[derive(Serialize)]
struct Compared {
    before: u64,
    after: u64,
    change: i128,
    before_range: [u64; 2],
    after_range: [u64; 2],
}

impl From<Change> for Compared {
    fn from(change: Change) -> Self {
        let Change { before, after } = change;
        Self {
            before: before.median,
            after: after.median,
            change: change.delta(),
            before_range: [before.min, before.max],
            after_range: [after.min, after.max],
        }
    }
}

pub fn write_diff(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Method<'a> {
        name: &'a str,
        presence: crate::Presence,
        calls: Compared,
        total_ns: Compared,
        self_ns: Compared,
        estimated: bool,
    }

    #[derive(Serialize)]
    struct Allocation<'a> {
        method: &'a str,
        r#type: &'a str,
        presence: crate::Presence,
        count: Compared,
        bytes: Compared,
    }

    let mut object = Object::start(out)?;
    for (side, profile) in ["before", "after"].into_iter().zip(diff.profiles) {
        let dropped = profile.losses.dropped;
        object
            .value(side, json!({"build_id": build_id(profile), "runs": profile.runs, "dropped": dropped}))?;
    }
    object.list("differing_conditions", &diff.conditions)?;
    object.list("notes", diff.remarks())?;
    let [before, after] = diff.profiles.map(|profile| totals(&profile.totals));
    let sums = before
        .into_iter()
        .zip(after)
        .map(|((key, before), (_, after))| (key, Compared::from(Change::new([Some(before), Some(after)]))));
    object.value("totals", BTreeMap::from_iter(sums))?;
    let methods = diff.methods.iter().map(|row| Method {
        name: row.name,
        presence: row.presence,
        calls: row.calls.into(),
        total_ns: row.total_ns.into(),
        self_ns: row.self_ns.into(),
        estimated: row.estimated,
    });
    object.list("methods", methods)?;
    let allocations = diff.sites.iter().map(|row| Allocation {
        method: row.method,
        r#type: row.type_name,
        presence: row.presence,
        count: row.count.into(),
        bytes: row.bytes.into(),
    });
    object.list("allocations", allocations)?;
    object.end()
}
