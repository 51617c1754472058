//! One budget against two builds.

use std::cmp::Reverse;

use dexlathe_report::units::counted;

use super::estimate::{Estimate, LEAST_TIMED_RUNS};
use super::figures::Figures;
use super::{Check, Outcome, causes, doubts};
use crate::baseline::Runs;
use crate::config::{Budget, Metric, Nature, Rows};
use crate::{Baseline, Unit};

/// Whether a build has the half that a budget needs.
pub fn applies(budget: &Budget, build: &Baseline) -> bool {
    if budget.metric.nature() == Nature::Fixed { build.app.is_some() } else { build.captures.is_some() }
}

/// A check that has not been made.
pub fn skipped(budget: &Budget) -> Check {
    let missing =
        if budget.metric.nature() == Nature::Fixed { "no app was given" } else { "no captures were given" };
    Check {
        name: budget.name(),
        metric: budget.metric.name(),
        line: budget.line,
        outcome: Outcome::Skipped,
        reason: missing.to_owned(),
        unit: budget.metric.unit(),
        max: budget.max.map(|max| max as i64),
        max_increase: None,
        before: None,
        after: None,
        change: None,
        interval: None,
        causes: Vec::new(),
    }
}

/// Adds to `notes` what it has made allowance for.
pub fn check(budget: &Budget, before: Option<&Baseline>, after: &Baseline, notes: &mut Vec<String>) -> Check {
    let mut check = Check { outcome: Outcome::Passed, reason: String::new(), ..skipped(budget) };
    let doubt = doubts::of_build(budget, before, after);
    let mut new = match doubt.map_or_else(|| figures(budget, after, "the captures"), Err) {
        Ok(figures) => figures,
        Err(reason) => return Check { outcome: Outcome::Inconclusive, reason, ..check },
    };
    let comparable = before.ok_or_else(|| "no baseline was given".to_owned()).and_then(|before| {
        let doubt = doubts::of_comparison(budget, before, after);
        Ok((before, doubt.map_or_else(|| figures(budget, before, "the baseline's captures"), Err)?))
    });

    let (nature, unit) = (budget.metric.nature(), check.unit);
    // A ceiling holds for what was measured, whatever allowance the comparison makes.
    let measured = Estimate::of(&new.totals(), nature);
    check.after = Some(measured.value as i64);
    match comparable {
        Err(reason) if budget.max_increase.is_some() => check.find(None, reason),
        Err(_) => {}
        Ok((before, mut old)) => {
            let excuses = even_out(budget, [before, after], &mut old, &mut new, notes);
            let level = Estimate::of(&old.totals(), nature).value;
            let change = Estimate::of_change(&old.totals(), &new.totals(), nature);
            let change = excuses.iter().fold(change, |change, excuse| change.doubting(excuse.part));
            (check.before, check.change) = (Some(level as i64), Some(change.value as i64));
            check.interval = (change.low < change.high).then_some([change.low as i64, change.high as i64]);
            check.causes = causes::rank(Some(&old.parts()), &new.parts(), unit);
            if let (Some(Rows::Files), Some(old), Some(new)) = (budget.metric.rows(), &before.app, &after.app)
            {
                causes::explain_dex(&mut check.causes, old, new);
            }
            if let Some(allowed) = budget.max_increase {
                let allowed = allowed.of(level).max(budget.tolerance.of(level));
                check.max_increase = Some(allowed as i64);
                let growth = unit.show_growth(change.value as i64, level as i64);
                let finding = format!("changed by {growth}, and may grow by {}", unit.show(allowed as i64));
                check.hold(change, allowed, finding, excuses.first());
            }
        }
    }
    if let Some(max) = budget.max {
        let finding =
            format!("is {}, and may be {}", unit.show(measured.value as i64), unit.show(max as i64));
        check.hold(measured, max, finding, None);
    }
    match check.outcome {
        Outcome::Failed if check.before.is_none() => check.causes = causes::rank(None, &new.parts(), unit),
        Outcome::Failed => {}
        _ => check.causes.clear(),
    }
    check
}

/// A side's figures, or why it has none that will do. `captures` is what to call its captures.
fn figures<'a>(budget: &Budget, build: &'a Baseline, captures: &str) -> Result<Figures<'a>, String> {
    let figures = match (budget.metric.nature(), &build.app, &build.captures) {
        (Nature::Fixed, Some(app), _) => return Ok(Figures::of_app(app, budget)),
        (Nature::Fixed, None, _) => return Err("the baseline was made without the app".to_owned()),
        (_, _, None) => return Err("the baseline was made without captures".to_owned()),
        (_, _, Some(own)) => {
            Figures::of_captures(own, budget).map_err(|reason| format!("{captures} {reason}"))?
        }
    };
    if budget.metric.nature() == Nature::Timing && figures.runs < LEAST_TIMED_RUNS {
        let runs = counted(figures.runs, "run", "runs");
        return Err(format!("too few runs: {captures} have {runs}, and it needs {LEAST_TIMED_RUNS}"));
    }
    Ok(figures)
}

/// A part of a change that the code may not be to blame for.
struct Excuse {
    part: f64,
    reason: String,
}

/// Takes out of the figures what is surely no change in the code, and gives what may not be.
fn even_out<'a>(
    budget: &Budget,
    builds: [&Baseline; 2],
    old: &mut Figures<'a>,
    new: &mut Figures<'a>,
    notes: &mut Vec<String>,
) -> Vec<Excuse> {
    if budget.max_increase.is_none() {
        return Vec::new();
    }
    if budget.metric == Metric::Permissions {
        // One that went does not make up for one that came.
        old.rows.retain(|name, _| new.rows.contains_key(name));
    }
    let [Some(before), Some(after)] = builds.map(|build| build.captures.as_ref()) else { return Vec::new() };
    let mut excuses = Vec::new();
    if matches!(budget.metric, Metric::Calls | Metric::StartupClasses) {
        let mut uneven = doubts::of_probes([before, after], old, new);
        new.rows.extend(
            uneven.iter().map(|&(name, _)| (name, Runs::Same(old.rows.get(name).map_or(0, Runs::median)))),
        );
        uneven.sort_by_key(|&(_, change)| Reverse(change.unsigned_abs()));
        notes.extend(uneven.first().map(|(largest, _)| {
            let (name, methods) = (budget.name(), counted(uneven.len(), "method", "methods"));
            format!("{name}: one build inlined or filtered {methods} that the other did not, such as {largest}. The change leaves those out.")
        }));
    }
    if budget.metric == Metric::Time {
        excuses.extend(doubts::of_probes([before, after], old, new).into_iter().map(|(name, change)| {
            Excuse { part: change as f64, reason: format!("only one build inlined or filtered {name}") }
        }));
    }
    if budget.metric.unit() == Unit::Nanoseconds {
        excuses.extend(doubts::of_speed([before, after]).map(|slowed| Excuse {
            part: slowed * Estimate::of(&old.totals(), Nature::Timing).value,
            reason: format!(
                "most methods' times moved by {:+.0}%, as on another or a busier machine",
                slowed * 100.0
            ),
        }));
    }
    excuses.sort_by(|a, b| b.part.abs().total_cmp(&a.part.abs()));
    excuses
}

impl Check {
    /// Notes that a limit is exceeded, or that this is unknown. The gravest finding stands.
    fn find(&mut self, exceeds: Option<bool>, reason: String) {
        let outcome =
            exceeds.map_or(Outcome::Inconclusive, |yes| if yes { Outcome::Failed } else { Outcome::Passed });
        if outcome > self.outcome {
            (self.outcome, self.reason) = (outcome, reason);
        }
    }

    fn hold(&mut self, figure: Estimate, limit: f64, finding: String, excuse: Option<&Excuse>) {
        let [low, high] = [figure.low, figure.high].map(|end| self.unit.show(end as i64));
        let exceeds = figure.exceeds(limit);
        let reason = match (exceeds, excuse) {
            (Some(_), _) if figure.low == figure.high => format!("it {finding}"),
            (Some(_), _) => format!("it {finding}; the true figure lies from {low} to {high}"),
            (None, Some(excuse)) => format!("it {finding}, but {}", excuse.reason),
            (None, None) => {
                format!("too much noise: it {finding}, but the true figure lies from {low} to {high}")
            }
        };
        self.find(exceeds, reason);
    }
}
