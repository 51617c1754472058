//! Pieces that the pages share.

use std::collections::BTreeMap;

use chrono::{NaiveDate, Utc};
use dexlathe_report::units::{count, share, size, time};
use dexlathe_symbols::MethodName;
use maud::{Html, html};

use crate::query::{Cause, Group, Scope};
use crate::upload::Measure;

/// The most days in a chart.
const CHART_DAYS: u16 = 365;

/// `?days=30&version=7`
pub fn query(Scope { days, version }: Scope) -> String {
    format!("?days={days}{}", version.map_or(String::new(), |version| format!("&version={version}")))
}

pub fn link(page: &str, scope: Scope, id: Cause) -> String {
    format!("/{page}{}&id={}", query(scope), String::from(id))
}

/// What one and several of a kind are called.
pub fn words(kind: Measure) -> [&'static str; 2] {
    match kind {
        Measure::Hang => ["Hang", "Hangs"],
        Measure::Leak => ["Leak", "Leaks"],
        Measure::Crash => ["Crash", "Crashes"],
        Measure::SlowStart => ["Slow start", "Slow starts"],
        _ => ["Stall", "Stalls"],
    }
}

pub fn choice(text: impl ToString, href: &str, is_current: bool) -> Html {
    html! { a href=(href) aria-current=[is_current.then_some("true")] { (text.to_string()) } }
}

/// The header's choice of days, each leading to the page that `href` gives.
pub fn periods(scope: Scope, href: impl Fn(Scope) -> String) -> Html {
    html! {
        nav.choices aria-label="Days" {
            @for (days, text) in [(1, "Today"), (7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "Year")] {
                (choice(text, &href(Scope { days, ..scope }), days == scope.days))
            }
        }
        form method="post" action="/sign-out" { button.quiet { "Sign out" } }
    }
}

pub fn tile(label: &str, figure: &str, note: &str) -> Html {
    html! { .card { h3 { (label) } strong { (figure) } small { (note) } } }
}

pub fn kind_badge(kind: Measure) -> Html {
    html! { span.kind.(kind.name()) { (words(kind)[0]) } }
}

/// A group's method without its package and parameters.
pub fn title(group: &Group) -> String {
    let MethodName { class, name, .. } = MethodName::parse(&group.name.method);
    match (group.name.is_named, class.rsplit('.').next()) {
        (true, Some(class)) if !class.is_empty() => format!("{class}.{name}"),
        (true, _) => name.to_owned(),
        (false, _) => name.split(" of ").next().unwrap_or(name).to_owned(),
    }
}

/// What goes beside the title: the type that leaks or was thrown, and whether the cause is new.
pub fn marks(group: &Group) -> Html {
    html! {
        @if let Some(type_name) = &group.name.type_name { code { (type_name) } }
        @if group.is_new { mark { "New in v" (group.first_version) } }
    }
}

/// The method in full, and its place in the source.
pub fn full_name(group: &Group) -> String {
    let name = &group.name;
    match (&name.file, name.line) {
        (Some(file), Some(line)) => format!("{} · {file}:{line}", name.method),
        (Some(file), None) => format!("{} · {file}", name.method),
        (None, Some(line)) => format!("{} · line {line}", name.method),
        (None, None) => name.method.clone(),
    }
}

pub fn milliseconds(ms: u64) -> String {
    time(ms.saturating_mul(1_000_000))
}

/// How bad it is each time: a mean duration, or what one run leaks.
pub fn typical(group: &Group) -> String {
    match group.kind {
        Measure::Crash => "–".into(),
        Measure::Leak if group.total == 0 => "–".into(),
        Measure::Leak => size(group.total / group.runs.max(1)),
        _ => milliseconds(group.total / group.count.max(1)),
    }
}

/// A run counts on its first day, so over a short period more runs may be affected than began.
pub fn affected_share(affected: u64, runs: u64) -> String {
    let text = share(affected.min(runs), runs);
    if affected > 0 && text == "0.0%" { "<0.1%".into() } else { text }
}

/// A bar as long as `part` is of `whole`.
pub fn bar(part: u64, whole: u64) -> Html {
    html! { span.bar { @if part > 0 { i style={ "width:" (affected_share(part, whole).replace('<', "")) } {} } } }
}

/// A column for each day of `scope`.
pub fn chart(title: &str, runs: &BTreeMap<NaiveDate, u64>, scope: Scope) -> Html {
    let first = Scope { days: scope.days.min(CHART_DAYS), ..scope }.first_day();
    let (today, most) =
        (Utc::now().date_naive(), runs.range(first..).map(|(_, &runs)| runs).max().unwrap_or(0));
    html! {
        @if first < today {
            section.card {
                .heading { h2 { (title) } small { "up to " (count(most)) " a day (UTC)" } }
                ol.chart {
                    @for day in first.iter_days().take_while(|&day| day <= today) {
                        @let runs = runs.get(&day).copied().unwrap_or(0);
                        li title={ (day) ": " (count(runs)) } {
                            @if runs > 0 { i style={ "height:" (share(runs, most)) } {} }
                        }
                    }
                }
                .heading { small { (first) } small { (today) } }
            }
        }
    }
}
