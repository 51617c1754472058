//! Figures by name and by run.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A figure for each method, or for whatever else has a name.
pub type Table = BTreeMap<String, Runs>;

/// One figure in each run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Runs {
    Same(i64),
    Each(Vec<i64>),
}

impl Runs {
    pub fn new(each: Vec<i64>) -> Self {
        if each.iter().all(|&value| value == each[0]) {
            Self::Same(each.first().copied().unwrap_or(0))
        } else {
            Self::Each(each)
        }
    }

    pub fn get(&self, run: usize) -> i64 {
        match self {
            &Self::Same(value) => value,
            Self::Each(values) => values[run],
        }
    }

    pub fn median(&self) -> i64 {
        let Self::Each(values) = self else { return self.get(0) };
        let mut sorted = values.clone();
        sorted.sort_unstable();
        sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
    }

    pub fn fits(&self, runs: usize) -> bool {
        !matches!(self, Self::Each(values) if values.len() != runs)
    }
}

/// The figures of one run.
#[derive(Default)]
pub struct Tally(HashMap<String, i64>);

impl Tally {
    pub fn add(&mut self, name: impl Into<String>, amount: u64) {
        if amount > 0 {
            let sum = self.0.entry(name.into()).or_default();
            *sum = sum.saturating_add_unsigned(amount);
        }
    }

    /// Puts runs side by side. A name that one lacks is zero there.
    pub fn join<'a>(runs: impl ExactSizeIterator<Item = &'a Self>) -> Table {
        let (count, mut rows) = (runs.len(), HashMap::<&str, Vec<i64>>::default());
        for (run, tally) in runs.enumerate() {
            for (name, &value) in &tally.0 {
                rows.entry(name).or_insert_with(|| vec![0; count])[run] = value;
            }
        }
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.par_sort_unstable_by_key(|&(name, _)| name);
        rows.into_iter().map(|(name, each)| (name.to_owned(), Runs::new(each))).collect()
    }
}
