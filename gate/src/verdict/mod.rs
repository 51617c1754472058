//! Holding a build against its budgets.
//!
//! A budget fails only if its figure is surely over the limit, and passes only if it is surely not. Whatever
//! stands in the way of either makes it inconclusive.

mod causes;
mod doubts;
mod estimate;
mod figures;
mod formats;
mod judge;
mod matching;

use serde::Serialize;

pub use self::formats::VerdictFormat;
use crate::{Baseline, Config, Error, Unit};

/// How a check ended. A later one is graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It needs the app, or captures, and those were not given.
    Skipped,
    /// The figure is within the budget.
    Passed,
    /// The figures cannot tell.
    Inconclusive,
    /// The figure is over the budget.
    Failed,
}

/// The result of a gate.
#[derive(Debug, Serialize)]
pub struct Verdict {
    /// The gravest outcome of any check. It is never `Skipped`.
    pub outcome: Outcome,
    /// One for each budget, in the file's order.
    pub checks: Vec<Check>,
    /// What a reader of the figures must know.
    pub notes: Vec<String>,
}

/// The result of one budget. A figure that is not known is `None`.
#[derive(Debug, Serialize)]
pub struct Check {
    /// The budget in words, as `calls of com.example.** in startup`.
    pub name: String,
    /// Its metric.
    pub metric: &'static str,
    /// Its line in the file.
    pub line: usize,
    /// How it ended.
    pub outcome: Outcome,
    /// Why, unless it passed.
    pub reason: String,
    /// What the figures count.
    pub unit: Unit,
    /// The ceiling.
    pub max: Option<i64>,
    /// The growth that is allowed from this baseline, tolerance included.
    pub max_increase: Option<i64>,
    /// The baseline's figure.
    pub before: Option<i64>,
    /// This build's.
    pub after: Option<i64>,
    /// Their difference.
    pub change: Option<i64>,
    /// The range that the true change lies in, if the runs differ.
    pub interval: Option<[i64; 2]>,
    /// What made it fail, the likeliest first.
    pub causes: Vec<Cause>,
}

/// A file, class, method or permission that is behind a failure.
#[derive(Debug, Serialize)]
pub struct Cause {
    /// Its real name.
    pub name: String,
    /// What the figures count.
    pub unit: Unit,
    /// Its figure in the baseline, if there is one to compare with.
    pub before: Option<i64>,
    /// Its figure now.
    pub after: i64,
    /// Their difference.
    pub change: Option<i64>,
}

impl Verdict {
    /// Judges `after`, which was measured with `config`. Without a baseline, only ceilings can pass.
    pub fn new(config: &Config, before: Option<&Baseline>, after: &Baseline) -> Result<Self, Error> {
        let builds: Vec<_> = before.into_iter().chain([after]).collect();
        let mut notes = after.notes.clone();
        let checks = config.budgets.iter().map(|budget| {
            if !judge::applies(budget, after) {
                return Ok(judge::skipped(budget));
            }
            matching::check(config, budget, &builds)?;
            Ok(judge::check(budget, before, after, &mut notes))
        });
        let checks = checks.collect::<Result<Vec<_>, Error>>()?;
        match checks.iter().map(|check| check.outcome).max() {
            None => Err(Error::unfit(config.path(), "has no [[budget]]")),
            Some(Outcome::Skipped) => Err(Error::unfit(
                config.path(),
                format_args!("none of its budgets applies, as {}", checks[0].reason),
            )),
            Some(outcome) => Ok(Self { outcome, checks, notes }),
        }
    }

    fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.outcome == outcome)
    }
}
