//! What a baseline keeps of some captures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use dexlathe_capture::{Capture, EventKind};
use dexlathe_report::{self as report, Profile, Selection, Sources};
use dexlathe_symbols::{Mapping, Symbols};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Inputs;
use super::probes::Probes;
use super::stretch::{Run, Stretch};
use crate::config::Metric;
use crate::{Config, Error, limits};

/// The span from the first probe to the first frame.
pub const STARTUP: &str = "startup";

/// Some runs of one build.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recording {
    /// The distinct values of each of the captures' conditions, and of those that we find in them.
    pub conditions: BTreeMap<String, BTreeSet<String>>,
    /// Calls, allocations, spans and events that the recorder had no room for.
    pub dropped: u64,
    /// Whether a part of a capture could not be read.
    pub damaged: bool,
    /// Whether the allocations are the agent's samples, scaled up.
    pub sampled: bool,
    /// The time to the first frame, in each run that drew one.
    pub startup_ns: Vec<i64>,
    /// By name, and with none for the whole run.
    pub spans: BTreeMap<String, Stretch>,
    pub probes: Probes,
    /// The names of all spans, kept or not. They are not stored.
    #[serde(skip)]
    pub span_names: BTreeSet<String>,
}

impl Recording {
    /// Also gives the files that it read.
    pub(super) fn read(inputs: &Inputs, config: &Config) -> Result<(Self, Vec<PathBuf>), Error> {
        let sources = Sources::open(&inputs.captures, &inputs.symbols)?;
        if sources.is_field() {
            return Err(Error::unfit(
                &inputs.captures[0],
                "a field build's captures have no counts to budget",
            ));
        }
        let (files, symbols) = (sources.files().to_vec(), sources.symbols().cloned());
        let runs = sources.into_runs();
        if runs.len() > limits::RUNS {
            let cause = format_args!("has {} runs, past the limit of {}", runs.len(), limits::RUNS);
            return Err(Error::unfit(&inputs.captures[0], cause));
        }
        let captures = || runs.iter().flat_map(Sources::captures);
        let span_names: BTreeSet<_> =
            captures().flat_map(|own| &own.spans).map(|span| span.name.clone()).collect();

        let mut kept = BTreeSet::from(["", STARTUP]);
        kept.extend(config.budgets.iter().map(|budget| budget.span_name()));
        kept.extend(span_names.iter().map(String::as_str).filter(|_| span_names.len() <= limits::SPANS));
        let (mut spans, mut damaged) = (BTreeMap::new(), false);
        for span in kept {
            let (stretch, is_damaged) = measure(&runs, span, config)?;
            spans.extend(stretch.map(|stretch| (span.to_owned(), stretch)));
            damaged |= is_damaged;
        }

        let mapping = symbols.as_ref().map(Symbols::mapping).transpose()?.unwrap_or_default();
        let losses = |own: &Capture| {
            [
                own.losses.dropped,
                own.losses.dropped_marks,
                own.agent.as_ref().map_or(0, |agent| agent.dropped),
            ]
        };
        let startups =
            captures().flat_map(|own| &own.events).filter(|event| event.kind == EventKind::Startup);
        let recording = Self {
            conditions: conditions(&runs, &mapping),
            dropped: captures().flat_map(losses).fold(0, u64::saturating_add),
            damaged,
            sampled: captures().flat_map(|own| &own.trees).all(|tree| tree.allocations.is_empty())
                && captures().filter_map(|own| own.agent.as_ref()).any(|agent| agent.interval > 0),
            startup_ns: startups.map(|event| event.duration_ns.cast_signed()).collect(),
            spans,
            probes: symbols.map_or_default(|symbols| Probes::new(&symbols, &mapping)),
            span_names,
        };
        Ok((recording, files))
    }

    /// The conditions that must be the same for figures to be comparable.
    pub fn comparable_conditions(&self) -> impl Iterator<Item = (&String, &BTreeSet<String>)> {
        self.conditions.iter().filter(|(name, _)| !report::IDENTITY.contains(&name.as_str()))
    }

    /// A condition's values, in words.
    pub fn condition(&self, name: &str) -> String {
        let values =
            self.conditions.get(name).map(|values| Vec::from_iter(values.iter().map(String::as_str)));
        values.map_or("not set".to_owned(), |values| values.join(" or "))
    }

    /// Whether the app was instrumented with an option, such as `--calls`.
    pub fn has_option(&self, option: &str) -> bool {
        self.condition("filters").split(' ').any(|word| word == option)
    }

    /// Why none of its figures can be trusted, each as what follows "the captures".
    pub(super) fn doubts(&self) -> Vec<String> {
        let mixed = self.comparable_conditions().filter(|(_, values)| values.len() > 1);
        let mixed =
            mixed.map(|(name, _)| format!("differ among themselves: {name} is {}", self.condition(name)));
        let dropped = (self.dropped > 0).then(|| format!("dropped {} events for lack of room", self.dropped));
        let damaged = self.damaged.then(|| "are damaged; `dexlathe report` says where".to_owned());
        dropped.into_iter().chain(damaged).chain(mixed).collect()
    }
}

/// One span's figures, unless no run has it, and whether the captures are damaged.
fn measure(runs: &[Sources], span: &str, config: &Config) -> Result<(Option<Stretch>, bool), Error> {
    let budgets =
        config.budgets.iter().filter(|budget| budget.metric == Metric::Time && budget.span_name() == span);
    let timed: Vec<_> = budgets.filter(|budget| !budget.patterns.is_empty()).collect();
    let selection = Selection {
        spans: Vec::from_iter((!span.is_empty()).then(|| span.to_owned())),
        without_paths: timed.is_empty(),
        ..Selection::default()
    };
    let measured = runs.par_iter().filter_map(|run| match Profile::new(run, &selection) {
        Err(report::Error::NothingSelected { .. }) => None,
        profile => Some(profile.map(|profile| (Run::new(&profile, &timed), !profile.damage.is_empty()))),
    });
    let (runs, damaged): (Vec<_>, Vec<_>) =
        measured.collect::<Vec<_>>().into_iter().collect::<Result<_, _>>()?;
    Ok((Stretch::join(&runs), damaged.contains(&true)))
}

fn conditions(runs: &[Sources], mapping: &Mapping) -> BTreeMap<String, BTreeSet<String>> {
    let mut conditions = BTreeMap::<_, BTreeSet<_>>::new();
    let mut add =
        |name: &str, value: &str| conditions.entry(name.to_owned()).or_default().insert(value.to_owned());
    add("mapping", if mapping.is_empty() { "none" } else { "given" });
    for run in runs {
        run.captures().flat_map(|own| &own.conditions).for_each(|(name, value)| _ = add(name, value));
        // A run that was cut short does less, which must not pass for an improvement.
        add("exit", if run.captures().any(|own| own.process.exited) { "seen" } else { "not seen" });
    }
    conditions
}
