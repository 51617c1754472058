//! One figure over several runs.

/// A figure's value in each run. Sums saturate, because a damaged capture may hold any number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Series(Box<[u64]>);

/// Where a figure's runs lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Spread {
    /// The middle value.
    pub median: u64,
    /// The median distance from it.
    pub mad: u64,
    /// The least value.
    pub min: u64,
    /// The greatest value.
    pub max: u64,
}

impl Series {
    pub(crate) fn zeros(runs: usize) -> Self {
        Self(vec![0; runs.max(1)].into())
    }

    pub(crate) fn add(&mut self, run: usize, amount: u64) {
        self.0[run] = self.0[run].saturating_add(amount);
    }

    /// Adds another figure of the same runs.
    pub(crate) fn absorb(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(run, &amount)| self.add(run, amount));
    }

    /// The value in each run, earliest first.
    pub fn runs(&self) -> &[u64] {
        &self.0
    }

    /// All runs together.
    pub fn sum(&self) -> u64 {
        sum(self.0.iter().copied())
    }

    /// The middle run, or halfway between the middle two.
    pub fn median(&self) -> u64 {
        match *self.0 {
            [only] => only,
            _ => median(self.0.to_vec()),
        }
    }

    /// The median, and how far the runs lie from it.
    pub fn spread(&self) -> Spread {
        let middle = self.median();
        Spread {
            median: middle,
            mad: median(self.0.iter().map(|value| value.abs_diff(middle)).collect()),
            min: self.0.iter().copied().min().unwrap_or(0),
            max: self.0.iter().copied().max().unwrap_or(0),
        }
    }
}

/// A sum that saturates.
pub(crate) fn sum(figures: impl Iterator<Item = u64>) -> u64 {
    figures.fold(0, u64::saturating_add)
}

fn median(mut values: Vec<u64>) -> u64 {
    values.sort_unstable();
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
