//! The page of one profile.

use rayon::prelude::*;

use super::data::{Column, Facts, Labels, Metric, Page, Role, Row, Table, Tile, Track};
use super::{coverage, findings, jank, timeline};
use crate::agent::{AllocationSource, Findings};
use crate::formats::summary::{extent, figure, process_names};
use crate::units::{count, counted, share, size, time};
use crate::{Frame, LabelId, Losses, ProbeCost, Profile, Series, SiteRowId};

const METHOD_COLUMNS: &[Column] = &[
    Column("Self", Metric::Time, Role::Own),
    Column("Total", Metric::Time, Role::Total),
    Column("Calls", Metric::Calls, Role::Own),
];
const SITE_COLUMNS: &[Column] =
    &[Column("Bytes", Metric::Bytes, Role::Own), Column("Objects", Metric::Objects, Role::Own)];

pub fn page(profile: &Profile) -> Page<'_> {
    // Each site has a label of its own, though many share a type, so that the viewer can tell them apart.
    let names = profile.names.iter().map(|name| name.text.as_str());
    let types = profile.sites.iter().map(|site| site.type_name.as_str());
    let mut labels = Labels::new(names.chain(types).collect());
    let [folded, others] = [Frame::Folded, Frame::Others].map(|frame| labels.id(profile.label(frame)));
    let label = |frame| match frame {
        Frame::Method(name) => LabelId(name.0),
        Frame::Site(site) => LabelId(profile.names.len() as u32 + site.0),
        Frame::Folded => folded,
        Frame::Others => others,
    };

    let tracks = profile.tracks.par_iter().map(|track| Track::new(track, label, |own| [own]));
    let methods = profile.methods.iter().map(|method| Row {
        mark: (method.untimed_calls > 0).then_some('~'),
        ..row(label(Frame::Method(method.name)), &[&method.self_ns, &method.total_ns, &method.calls])
    });
    let sites = profile.sites.iter().zip(0..).map(|(site, id)| Row {
        site: Some(label(Frame::Site(SiteRowId(id)))),
        line: site.line,
        mark: site.bytes_are_lower_bound.then_some('≥'),
        ..row(label(Frame::Method(site.method)), &[&site.bytes, &site.count])
    });
    Page {
        title: process_names(profile),
        extents: vec![extent(profile)],
        tiles: tiles(profile),
        findings: findings::of_profile(profile),
        runs: profile.runs,
        tracks: tracks.collect(),
        methods: Table { columns: METHOD_COLUMNS, rows: methods.collect() },
        sites: Table { columns: SITE_COLUMNS, rows: sites.collect() },
        timelines: profile
            .processes
            .iter()
            .map(|process| timeline::of(profile, process, &mut labels))
            .collect(),
        coverage: profile.coverage.as_ref().map(|own| coverage::tree(own, &mut labels)),
        labels,
        facts: facts(profile, "").into(),
        remarks: profile.remarks().map(str::to_owned).collect(),
    }
}

fn row(method: LabelId, figures: &[&Series]) -> Row {
    let repeated = figures.iter().filter(|series| series.runs().len() > 1);
    let suffixes = repeated.map(|series| match series.spread() {
        spread if spread.min == spread.max || spread.median == 0 => String::new(),
        spread => format!("±{}", share(spread.mad, spread.median)),
    });
    Row {
        method,
        site: None,
        line: None,
        mark: None,
        tag: None,
        figures: figures.iter().map(|series| series.median().into()).collect(),
        suffixes: suffixes.collect(),
    }
}

fn tiles(profile: &Profile) -> Vec<Tile> {
    let totals = &profile.totals;
    let counter = match profile.allocations_from {
        AllocationSource::Probes => "in the app's own code",
        AllocationSource::Agent => "as the agent saw them",
    };
    let tile = |title, series: &Series, unit, detail| Tile { title, figure: figure(series, unit), detail };
    let mut tiles = Vec::new();
    let start_up = jank::start_up_time(profile);
    tiles.extend(start_up.map(|times| tile("Start-up", &times, time, "to the first frame".into())));
    if totals.methods > 0 {
        let methods = counted(totals.methods, "method", "methods");
        tiles.push(tile("Time", &totals.self_ns, time, "over all threads".into()));
        tiles.push(tile("Calls", &totals.calls, count, format!("of {methods}")));
    }
    if totals.sites > 0 {
        let sites = counted(totals.sites, "site", "sites");
        tiles.push(tile("Allocated", &totals.bytes, size, format!("at {sites}")));
        tiles.push(tile("Objects", &totals.objects, count, counter.into()));
    }
    if !profile.agent.is_empty() {
        let sum = |pick: fn(&Findings) -> u64| {
            let mut sum = Series::zeros(profile.runs);
            profile.agent.iter().for_each(|found| sum.add(found.run, pick(found)));
            sum
        };
        let pauses = counted(sum(|found| found.gc.count).median() as usize, "pause", "pauses");
        tiles.push(tile("Still live", &sum(|found| found.totals.live_bytes), size, "at the end".into()));
        tiles.push(tile("Stopped for GC", &sum(|found| found.gc.total_ns), time, format!("in {pauses}")));
    }
    tiles.extend(profile.coverage.iter().flat_map(coverage::tiles));
    tiles
}

/// How far the figures can be trusted. `side` follows each title.
pub fn facts(profile: &Profile, side: &str) -> [Facts; 3] {
    let facts = |title, rows: &mut dyn Iterator<Item = (&str, String)>| Facts {
        title: format!("{title}{side}"),
        rows: rows.map(|(name, value)| (name.to_owned(), value)).collect(),
    };
    let cost = |pick: fn(&ProbeCost) -> f64| {
        let sum: f64 = profile.processes.iter().map(|process| pick(&process.cost)).sum();
        format!("{:.1} ns", sum / profile.processes.len().max(1) as f64)
    };
    let costs = [
        ("in all, taken out of the times", time(profile.totals.probes_ns.median())),
        ("a timed call", cost(|cost| cost.inside_ns + cost.outside_ns)),
        ("a call that is only counted", cost(|cost| cost.untimed_ns)),
        ("an allocation", cost(|cost| cost.allocation_ns)),
    ];
    let has_probes = profile.processes.iter().any(|process| !process.threads.is_empty());
    let Losses { dropped, folded_calls, folded_allocations, dropped_long_calls } = profile.losses;
    let losses = [
        ("events in no figure", dropped),
        ("calls without a path", folded_calls),
        ("allocations without a path", folded_allocations),
        ("long calls not on the timeline", dropped_long_calls),
    ];
    [
        facts(
            "Conditions",
            &mut profile.conditions.iter().map(|(name, all)| (name.as_str(), all.join(", "))),
        ),
        facts("What the probes cost", &mut costs.into_iter().filter(|_| has_probes)),
        facts("Dropped or folded", &mut losses.into_iter().map(|(name, lost)| (name, count(lost)))),
    ]
}
