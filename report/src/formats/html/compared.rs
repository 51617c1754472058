//! The page of a diff.

use rayon::prelude::*;

use super::data::{Column, Finding, Item, Labels, Link, Metric, Page, Role, Row, Table, Tile, Track};
use super::findings::{finding, simple_name};
use super::single::facts;
use crate::formats::summary::{Unit, delta, extents, process_names};
use crate::units::{count, size, time};
use crate::{Change, Diff, DiffPaths, LabelId, Presence, Series, Totals};

const METHOD_COLUMNS: &[Column] = &[
    Column("Δ Self", Metric::Time, Role::Change),
    Column("Before", Metric::Time, Role::Before),
    Column("After", Metric::Time, Role::Own),
    Column("Δ Total", Metric::Time, Role::TotalChange),
    Column("Δ Calls", Metric::Calls, Role::Change),
];
const SITE_COLUMNS: &[Column] = &[
    Column("Δ Bytes", Metric::Bytes, Role::Change),
    Column("Before", Metric::Bytes, Role::Before),
    Column("After", Metric::Bytes, Role::Own),
    Column("Δ Objects", Metric::Objects, Role::Change),
];

pub fn page<'a>(diff: &Diff<'a>) -> Page<'a> {
    let DiffPaths { labels, tracks } = diff.paths();
    let mut labels = Labels::new(labels);
    let methods = diff.methods.iter().map(|method| Row {
        mark: method.estimated.then_some('~'),
        ..row(labels.id(method.name), method.presence, method.self_ns, &[method.total_ns, method.calls])
    });
    let methods = Table { columns: METHOD_COLUMNS, rows: methods.collect() };
    let sites = diff.sites.iter().zip(0..).map(|(site, id)| Row {
        site: Some(LabelId(id)),
        ..row(labels.id(site.method), site.presence, site.bytes, &[site.count])
    });
    let sites = Table { columns: SITE_COLUMNS, rows: sites.collect() };
    let tile = |title, pick: fn(&Totals) -> &Series, unit| {
        let change = Change::new(diff.profiles.map(|profile| Some(pick(&profile.totals))));
        let tile = Tile { title, figure: delta(&change, unit), detail: from_and_to(&change, unit) };
        (change != Change::default()).then_some(tile)
    };
    let [before, after] = diff.profiles;
    Page {
        title: format!("{}: what changed", process_names(after)),
        extents: extents(diff),
        tiles: [
            tile("Time", |totals| &totals.self_ns, time),
            tile("Calls", |totals| &totals.calls, count),
            tile("Allocated", |totals| &totals.bytes, size),
            tile("Objects", |totals| &totals.objects, count),
        ]
        .into_iter()
        .flatten()
        .collect(),
        findings: findings(diff),
        labels,
        runs: 1,
        tracks: tracks.par_iter().map(|track| Track::new(track, |label| label, <[_; 2]>::each_ref)).collect(),
        methods,
        sites,
        timelines: Vec::new(),
        coverage: None,
        facts: [facts(before, ", before"), facts(after, ", after")].into_iter().flatten().collect(),
        remarks: diff.remarks(),
    }
}

fn row(method: LabelId, presence: Presence, main: Change, more: &[Change]) -> Row {
    let doubt = |change: &Change| if change.delta() != 0 && change.overlaps() { "?" } else { "" };
    let figures = [main.delta(), main.before.median.into(), main.after.median.into()];
    let suffixes = [doubt(&main), "", ""].into_iter().chain(more.iter().map(doubt));
    Row {
        method,
        site: None,
        line: None,
        mark: None,
        tag: match presence {
            Presence::Gone => Some("gone"),
            Presence::New => Some("new"),
            Presence::Both => None,
        },
        figures: figures.into_iter().chain(more.iter().map(Change::delta)).collect(),
        suffixes: suffixes.map(str::to_owned).collect(),
    }
}

fn from_and_to(change: &Change, unit: Unit) -> String {
    format!("{} → {}", unit(change.before.median), unit(change.after.median))
}

fn findings<'a>(diff: &Diff<'a>) -> Vec<Finding<'a>> {
    let item = |name, change: &Change, unit, link| Item {
        name,
        detail: from_and_to(change, unit),
        figure: delta(change, unit),
        weight: change.after.median.abs_diff(change.before.median),
        link: Some(link),
        ..Item::default()
    };
    let methods = |title, sign, word| {
        let rows = diff.methods.iter().enumerate().filter(|(_, row)| row.self_ns.delta().signum() == sign);
        let items = rows.map(|(at, row)| item(row.name, &row.self_ns, time, Link::Methods(at)));
        finding(title, items, |sum| format!("These methods themselves take {} {word}.", time(sum)))
    };
    let sites = |title, sign, word| {
        let rows = diff.sites.iter().enumerate().filter(|(_, row)| row.bytes.delta().signum() == sign);
        let items = rows.map(|(at, row)| Item {
            detail: simple_name(row.type_name).to_owned(),
            ..item(row.method, &row.bytes, size, Link::Sites(at))
        });
        finding(title, items, |sum| format!("These methods allocate {} {word}.", size(sum)))
    };
    let all = [
        methods("Slower", 1, "more"),
        methods("Faster", -1, "less"),
        sites("Allocates more", 1, "more"),
        sites("Allocates less", -1, "less"),
    ];
    all.into_iter().flatten().collect()
}
