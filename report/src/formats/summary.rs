//! What a table or Markdown says of a profile or a diff.

use super::document::{Block, Document};
use crate::units::{count, counted, share, size, time};
use crate::{Change, Diff, Presence, Profile, Series, Totals};

pub type Unit = fn(u64) -> String;

const ESTIMATES: &str = "~ marks an estimate: the method is so hot that only some of its calls were timed.";

pub fn of_profile(profile: &Profile, most_rows: usize) -> Document {
    let totals = &profile.totals;
    let methods = &profile.methods[..profile.methods.len().min(most_rows)];
    let sites = &profile.sites[..profile.sites.len().min(most_rows)];
    let method_rows = methods.iter().map(|row| {
        let mark = if row.untimed_calls > 0 { "~" } else { "" };
        vec![
            format!("{mark}{}", figure(&row.self_ns, time)),
            share(row.self_ns.median(), totals.self_ns.median()),
            format!("{mark}{}", figure(&row.total_ns, time)),
            figure(&row.calls, count),
            profile[row.name].text.clone(),
        ]
    });
    let site_rows = sites.iter().map(|row| {
        vec![
            format!("{}{}", if row.bytes_are_lower_bound { "≥" } else { "" }, figure(&row.bytes, size)),
            share(row.bytes.median(), totals.bytes.median()),
            figure(&row.count, count),
            row.type_name.clone(),
            format!(
                "{}{}",
                profile[row.method].text,
                row.line.map(|line| format!(":{line}")).unwrap_or_default()
            ),
        ]
    });
    let legend = [
        (
            profile.runs > 1 && totals.methods + totals.sites > 0,
            "Each figure is the median run's, ± the median distance of a run from it.",
        ),
        (methods.iter().any(|row| row.untimed_calls > 0), ESTIMATES),
        (
            sites.iter().any(|row| row.bytes_are_lower_bound),
            "≥ marks a size without the fields of a framework class.",
        ),
        (
            !sites.is_empty() && profile.agent.is_empty(),
            "Allocations are those in the app's own code, not those inside the framework.",
        ),
    ];
    let mut blocks = vec![
        Block::Lines(overview(profile)),
        Block::Table {
            title: title("Methods by self time", methods.len(), totals.methods),
            figures: vec!["self", "share", "total", "calls"],
            names: vec!["method"],
            rows: method_rows.collect(),
        },
        Block::Table {
            title: title("Allocation sites by bytes", sites.len(), totals.sites),
            figures: vec!["bytes", "share", "objects"],
            names: vec!["type", "site"],
            rows: site_rows.collect(),
        },
    ];
    blocks
        .extend(profile.agent.iter().flat_map(|findings| crate::agent::summary::blocks(findings, most_rows)));
    blocks
        .extend(profile.field.iter().flat_map(|findings| crate::field::summary::blocks(findings, most_rows)));
    blocks.push(super::blocking::block(profile, most_rows));
    blocks.extend(profile.coverage.iter().flat_map(|own| crate::coverage::formats::blocks(own, most_rows)));
    blocks.extend(super::events::blocks(profile, most_rows));
    blocks.push(Block::Lines(applicable(legend).chain(profile.remarks().map(str::to_owned)).collect()));
    Document(blocks)
}

fn overview(profile: &Profile) -> Vec<String> {
    let Totals { calls, self_ns, objects, bytes, probes_ns, .. } = &profile.totals;
    let mut lines = vec![extent(profile)];
    if profile.totals.methods > 0 && calls.median() == 0 {
        // A field build samples stacks, and counts no call.
        lines.push(format!("Time: {}, over all threads", figure(self_ns, time)));
    } else if profile.totals.methods > 0 {
        let (calls, spent, probes) = (figure(calls, count), figure(self_ns, time), time(probes_ns.median()));
        lines.push(format!(
            "Time: {spent} in {calls} calls, over all threads (the probes' own {probes} is taken out)"
        ));
    }
    if profile.totals.sites > 0 {
        lines.push(format!("Allocated: {} in {} objects", figure(bytes, size), figure(objects, count)));
    }
    if lines.len() == 1 && profile.coverage.is_none() {
        lines.push("No call or allocation to show.".into());
    }
    lines
}

/// As in `com.example, com.example:remote`.
pub fn process_names(profile: &Profile) -> String {
    let mut names: Vec<_> = profile.processes.iter().map(|process| process.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names.join(", ")
}

/// As in `Recorded: com.example (1.20 s, 3 threads)`.
pub fn extent(profile: &Profile) -> String {
    let detail = match &profile.processes[..] {
        // Nothing in such a build reads the clock as it runs.
        [only] if only.threads.is_empty() && profile.coverage.is_some() => "1 run".into(),
        [only] => {
            let ending = if only.exited { "" } else { "; it was killed or is still running" };
            let threads = counted(only.threads.len(), "thread", "threads");
            let threads =
                if only.threads.is_empty() && !profile.agent.is_empty() { "no probes" } else { &threads };
            format!("{}, {threads}{ending}", time(only.during.end.saturating_sub(only.during.start)))
        }
        all if all.len() == profile.runs => counted(profile.runs, "run", "runs"),
        all => format!(
            "{}, {}",
            counted(profile.runs, "run", "runs"),
            counted(all.len(), "process", "processes")
        ),
    };
    format!("Recorded: {} ({detail})", process_names(profile))
}

/// The extent of each side.
pub fn extents(diff: &Diff) -> Vec<String> {
    let sides = ["Before", "After"].into_iter().zip(diff.profiles);
    sides.map(|(side, profile)| extent(profile).replacen("Recorded", side, 1)).collect()
}

pub fn of_diff(diff: &Diff, most_rows: usize) -> Document {
    let totals = |name: &str, pick: fn(&Totals) -> &Series, unit| {
        let change = Change::new(diff.profiles.map(|profile| Some(pick(&profile.totals))));
        compared(&change, unit, "").into_iter().chain([name.to_owned()]).collect()
    };
    let changed = |changes: &[Change]| changes.iter().any(|change| change.delta() != 0);
    let methods: Vec<_> =
        diff.methods.iter().filter(|row| changed(&[row.self_ns, row.total_ns, row.calls])).collect();
    let sites: Vec<_> = diff.sites.iter().filter(|row| changed(&[row.bytes, row.count])).collect();
    let method_rows = methods.iter().take(most_rows).map(|row| {
        let more = [delta(&row.total_ns, time), delta(&row.calls, count), presence(row.name, row.presence)];
        compared(&row.self_ns, time, if row.estimated { "~" } else { "" }).into_iter().chain(more).collect()
    });
    let site_rows = sites.iter().take(most_rows).map(|row| {
        let more = [delta(&row.count, count), row.type_name.to_owned(), presence(row.method, row.presence)];
        compared(&row.bytes, size, "").into_iter().chain(more).collect()
    });
    let is_repeated = diff.profiles.iter().all(|profile| profile.runs > 1);
    let legend = [
        (
            diff.profiles.iter().any(|profile| profile.runs > 1),
            "Figures are medians. ? marks a change within the range of the runs.",
        ),
        (
            !is_repeated && !methods.is_empty(),
            "Times vary from run to run: record each side several times to see by how much.",
        ),
        (methods.iter().take(most_rows).any(|row| row.estimated), ESTIMATES),
    ];
    Document(vec![
        Block::Lines(extents(diff)),
        Block::Table {
            title: "Totals".into(),
            figures: vec!["before", "after", "change", "by"],
            names: vec!["figure"],
            rows: vec![
                totals("time", |totals| &totals.self_ns, time),
                totals("calls", |totals| &totals.calls, count),
                totals("bytes", |totals| &totals.bytes, size),
                totals("objects", |totals| &totals.objects, count),
            ],
        },
        Block::Table {
            title: title("Methods by change in self time", methods.len().min(most_rows), methods.len()),
            figures: vec!["before", "after", "change", "by", "total", "calls"],
            names: vec!["method"],
            rows: method_rows.collect(),
        },
        Block::Table {
            title: title("Allocations by change in bytes", sites.len().min(most_rows), sites.len()),
            figures: vec!["before", "after", "change", "by", "objects"],
            names: vec!["type", "method"],
            rows: site_rows.collect(),
        },
        Block::Lines(applicable(legend).chain(diff.remarks()).collect()),
    ])
}

fn applicable<const N: usize>(lines: [(bool, &str); N]) -> impl Iterator<Item = String> {
    lines.into_iter().filter(|(applies, _)| *applies).map(|(_, line)| line.to_owned())
}

pub fn title(what: &str, shown: usize, all: usize) -> String {
    if shown < all { format!("{what} (top {shown} of {})", count(all as u64)) } else { what.to_owned() }
}

/// The median, with its spread if the runs differ.
pub fn figure(series: &Series, unit: Unit) -> String {
    match series.spread() {
        spread if spread.min == spread.max => unit(spread.median),
        spread if spread.median == 0 => format!("{} (up to {})", unit(0), unit(spread.max)),
        spread => format!("{} ±{}", unit(spread.median), share(spread.mad, spread.median)),
    }
}

/// Before, after, the change, and the change as a share.
fn compared(change: &Change, unit: Unit, mark: &str) -> [String; 4] {
    let (before, after) = (change.before.median, change.after.median);
    let relative = if before == 0 { String::new() } else { signed(change, |amount| share(amount, before)) };
    [format!("{mark}{}", unit(before)), format!("{mark}{}", unit(after)), delta(change, unit), relative]
}

pub fn delta(change: &Change, unit: Unit) -> String {
    signed(change, unit) + if change.delta() != 0 && change.overlaps() { "?" } else { "" }
}

fn signed(change: &Change, unit: impl Fn(u64) -> String) -> String {
    let amount = unit(change.after.median.abs_diff(change.before.median));
    match change.delta() {
        0 => "=".into(),
        1.. => format!("+{amount}"),
        _ => format!("-{amount}"),
    }
}

fn presence(name: &str, presence: Presence) -> String {
    match presence {
        Presence::Gone => format!("{name} (gone)"),
        Presence::New => format!("{name} (new)"),
        Presence::Both => name.to_owned(),
    }
}
