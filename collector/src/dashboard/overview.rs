//! The first page: the causes in order, then percentiles by version and device.

use std::collections::HashMap;

use dexlathe_report::units::{count, counted, size, time};
use maud::{Html, html};

use super::page;
use super::parts::{self, bar, choice, query};
use crate::query::{Figures, Group, Overview, Percentiles, Scope};
use crate::store::SamplingRate;
use crate::upload::Measure;

/// The most rows of causes and of versions. The JSON summary has all.
const ROWS: usize = 50;
/// How many of the newest versions the header offers.
const VERSION_CHOICES: usize = 4;

/// What the page says of the collector itself.
pub struct Status {
    pub rate: SamplingRate,
    pub upload_path: String,
    pub upkeep_error: Option<String>,
}

type Unit = fn(u64) -> String;

fn gauges(figures: &Figures) -> [(&'static str, Option<Percentiles>, Unit); 3] {
    let microseconds: Unit = |us| time(us.saturating_mul(1000));
    [
        ("Start-up", figures.startup_us, microseconds),
        ("Frame time", figures.frame_us, microseconds),
        ("Peak heap", figures.heap_bytes, size),
    ]
}

/// Shows the causes of one `kind`, or of all.
pub fn overview(overview: &Overview, kind: Option<Measure>, status: Status) -> Html {
    let Overview { scope, figures, versions, devices, .. } = overview;
    let href = |scope| href(scope, kind);
    let of_version = |version| href(Scope { version, ..*scope });
    let tools = html! {
        @if !versions.is_empty() {
            nav.choices aria-label="Version" {
                (choice("All versions", &of_version(None), scope.version.is_none()))
                @for (place, version) in versions.iter().map(|row| row.version).enumerate() {
                    @let is_current = scope.version == Some(version);
                    @if place < VERSION_CHOICES || is_current { (choice(format!("v{version}"), &of_version(Some(version)), is_current)) }
                }
            }
        }
        (parts::periods(*scope, href))
    };
    let main = html! {
        @if let Some(error) = status.upkeep_error {
            p.card.wrong role="alert" { "These figures may be out of date. " (error) }
        }
        @if figures.captures == 0 {
            (first_steps(&status.upload_path))
        } @else {
            (missing_symbols(overview))
            section.tiles {
                (parts::tile("App runs", &count(figures.runs), &counted(figures.captures as usize, "capture", "captures")))
                @for (label, percentiles, unit) in gauges(figures) {
                    @if let Some(Percentiles { p50, p90, p99, .. }) = percentiles {
                        @let whole = |figure| unit(figure).replace(' ', "\u{a0}");
                        (parts::tile(&format!("{label}, median"), &unit(p50), &format!("p90\u{a0}{} · p99\u{a0}{}", whole(p90), whole(p99))))
                    } @else {
                        (parts::tile(label, "–", "none recorded"))
                    }
                }
            }
            (causes(overview, kind))
            (percentiles("Version", versions.iter().take(ROWS).map(|row| {
                (html! { a href=(of_version(Some(row.version))) { "v" (row.version) } }, &row.figures)
            })))
            (percentiles("Device", devices.iter().map(|row| (html! { (row.device) }, &row.figures))))
            (parts::chart("App runs", &overview.runs_by_day, *scope))
        }
        form.card.rate method="post" action="/rate" {
            div {
                h2 { label for="rate" { "Sampling rate" } }
                p { "The share of app runs to record, from 0 (off) to 1. Apps learn it when they next call." }
            }
            input #rate type="number" name="rate" min="0" max="1" step="any" required value=(status.rate);
            button { "Set" }
        }
    };
    page("Overview", tools, main)
}

fn href(scope: Scope, kind: Option<Measure>) -> String {
    format!("/{}{}", query(scope), kind.map_or(String::new(), |kind| format!("&kind={}", kind.name())))
}

fn symbols_command() -> Html {
    html! { pre { "curl -H \"Authorization: Bearer $TOKEN\" -T field.apk.symbols $COLLECTOR/v1/symbols" } }
}

fn first_steps(upload_path: &str) -> Html {
    html! {
        section.card.steps {
            h1 { "No app runs in this period" }
            p { "Make a field build that uploads here. " code { "$COLLECTOR" } " is this site's address, as phones reach it." }
            pre { "dexlathe instrument app.apk -o field.apk --field $COLLECTOR" (upload_path) }
            p { "Add its symbol file, before or after it ships. Runs show up a few seconds after they upload." }
            (symbols_command())
        }
    }
}

fn missing_symbols(overview: &Overview) -> Html {
    let builds = &overview.builds_without_symbols;
    html! {
        @if !builds.is_empty() {
            details.card.steps.warning {
                summary { (counted(builds.len(), "build has", "builds have")) " no symbol file yet, so some causes are only numbers" }
                @for (build, version) in builds.iter().take(ROWS) { p { "Version " (version) ", build " code { (build) } } }
                (symbols_command())
            }
        }
    }
}

fn causes(overview: &Overview, kind: Option<Measure>) -> Html {
    let scope = overview.scope;
    let of_kind = |kind: Option<Measure>| -> Vec<&Group> {
        overview.causes.iter().filter(|group| kind.is_none_or(|kind| group.kind == kind)).collect()
    };
    let groups = of_kind(kind);
    // Stalls must not crowd out the other kinds, and what is new is shown however rare it is so far.
    let mut places = HashMap::new();
    let is_shown = |&(place, group): &(usize, &&Group)| {
        let among_its_like =
            places.entry((group.kind, group.is_new)).and_modify(|count| *count += 1).or_insert(0);
        match kind {
            Some(_) => *among_its_like < ROWS,
            None => place < 6 || *among_its_like < 2,
        }
    };
    let shown: Vec<_> = groups.iter().enumerate().filter(is_shown).map(|(_, group)| group).collect();
    html! {
        section.card.list aria-label="Causes" {
            .heading {
                h2 { "Causes, by the runs that they affect" }
                nav.choices aria-label="Kind" {
                    (choice("All", &href(scope, None), kind.is_none()))
                    @for own in Measure::CAUSES {
                        @let text = format!("{} {}", parts::words(own)[1], count(of_kind(Some(own)).len() as u64));
                        (choice(text, &href(scope, Some(own)), kind == Some(own)))
                    }
                }
            }
            @if let Some(first) = groups.first() {
                table.causes {
                    thead { tr {
                        th.text { "Kind" } th.text { "Cause" } th { "Runs" } th { "Share" } th.wide {}
                        th.wide title="The mean duration, or what one run leaks" { "Typical" }
                        th.wide { "First in" } th.wide {}
                    } }
                    tbody { @for group in &shown { (cause_row(group, overview, first.runs)) } }
                }
                @if shown.len() < groups.len() {
                    p.more { (counted(groups.len() - shown.len(), "more is", "more are")) " "
                        @if kind.is_none() { "under the kinds above, and " } "in the "
                        a href={ "/v1/summary" (query(scope)) } { "JSON summary" } "." }
                }
            } @else {
                p.empty { "None in this period." }
            }
        }
    }
}

fn cause_row(group: &Group, overview: &Overview, most_runs: u64) -> Html {
    let (scope, full_name) = (overview.scope, parts::full_name(group));
    html! {
        tr {
            td.text { (parts::kind_badge(group.kind)) }
            td.text.name {
                div { a href=(parts::link("cause", scope, group.id)) { (parts::title(group)) } (parts::marks(group)) }
                small title=(full_name) { (full_name) }
            }
            td { (count(group.runs)) }
            td { (parts::affected_share(group.runs, overview.figures.runs)) }
            td.wide { (bar(group.runs, most_runs)) }
            td.wide { (parts::typical(group)) }
            td.wide { "v" (group.first_version) }
            td.wide { @if group.name.is_named { a href=(parts::link("report", scope, group.id)) { "Report" } } }
        }
    }
}

fn percentiles<'a>(what: &str, rows: impl Iterator<Item = (Html, &'a Figures)>) -> Html {
    let rows: Vec<_> = rows.collect();
    let labels = rows.first().map(|(_, figures)| gauges(figures).map(|(label, ..)| label));
    let title = format!("By {}", what.to_lowercase());
    html! {
        section.card.list aria-label=(title) {
            .heading { h2 { (title) } }
            .scroll { table.percentiles {
                thead {
                    tr { td colspan="2" {} @for label in labels.into_iter().flatten() { th.over colspan="3" { (label) } } }
                    tr { th.text { (what) } th { "Runs" } @for _ in 0..3 { th.first { "median" } th { "p90" } th { "p99" } } }
                }
                tbody { @for (name, figures) in rows {
                    tr {
                        td.text { (name) }
                        td { (count(figures.runs)) }
                        @for (_, percentiles, unit) in gauges(figures) {
                            @let [p50, p90, p99] = percentiles.map_or(["–"; 3].map(String::from), |own| [own.p50, own.p90, own.p99].map(unit));
                            td.first { (p50) } td { (p90) } td { (p99) }
                        }
                    }
                } }
            } }
        }
    }
}
