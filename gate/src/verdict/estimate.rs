//! How sure we are of a figure, or of its change.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::config::Nature;

/// With fewer runs, too little is known of a time's spread.
pub const LEAST_TIMED_RUNS: usize = 5;

const CONFIDENCE: f64 = 0.99;

/// A value, and the range that the true one lies in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// For a time, the mean with its confidence interval. For a count, the median with its quartiles, which
    /// one odd run in five does not move.
    pub fn of(runs: &[f64], nature: Nature) -> Self {
        if nature == Nature::Timing {
            return Self::around(runs.mean(), &[runs]);
        }
        let mut sorted = runs.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let value = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Self { value, low: sorted[last / 4], high: sorted[last - last / 4] }
    }

    /// How much a figure grew.
    pub fn of_change(before: &[f64], after: &[f64], nature: Nature) -> Self {
        if nature == Nature::Timing {
            return Self::around(after.mean() - before.mean(), &[before, after]);
        }
        let [before, after] = [before, after].map(|runs| Self::of(runs, nature));
        Self {
            value: after.value - before.value,
            low: after.low - before.high,
            high: after.high - before.low,
        }
    }

    /// Welch's interval for a sum of the samples' means. For one sample that is Student's.
    fn around(value: f64, samples: &[&[f64]]) -> Self {
        let variances =
            || samples.iter().map(|runs| (runs.variance() / runs.len() as f64, runs.len() as f64));
        let variance: f64 = variances().map(|(own, _)| own).sum();
        let freedom =
            variance.powi(2) / variances().map(|(own, runs)| own.powi(2) / (runs - 1.0)).sum::<f64>();
        // There is no such distribution if the runs are all alike, or there is only one.
        let errors = StudentsT::new(0.0, variance.sqrt(), freedom);
        let margin = errors.map_or(0.0, |errors| errors.inverse_cdf(CONFIDENCE.midpoint(1.0)));
        Self { value, low: value - margin, high: value + margin }
    }

    /// Allows for a part of the value that may be owed to something else.
    pub fn doubting(self, part: f64) -> Self {
        Self { low: self.low - part.max(0.0), high: self.high - part.min(0.0), ..self }
    }

    /// Whether it is over `limit`, unless its range lies on both sides.
    pub fn exceeds(self, limit: f64) -> Option<bool> {
        (self.low > limit || self.high <= limit).then_some(self.low > limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_agree_with_the_tables() {
        // Each mean has a variance of 0.5. Student's t at 99.5% is 4.604 for 4 degrees of freedom, 3.355 for 8.
        let (before, after) = ([1.0, 2.0, 3.0, 4.0, 5.0], [11.0, 12.0, 13.0, 14.0, 15.0]);
        let level = Estimate::of(&before, Nature::Timing);
        assert!((level.high - 3.0 - 4.604 * 0.5f64.sqrt()).abs() < 1e-3, "{level:?}");
        let change = Estimate::of_change(&before, &after, Nature::Timing);
        assert!((change.low - (10.0 - 3.355)).abs() < 1e-3, "{change:?}");
        assert_eq!([6.0, 10.0, 14.0].map(|limit| change.exceeds(limit)), [Some(true), None, Some(false)]);
    }

    #[test]
    fn one_odd_run_in_five_does_not_move_a_count() {
        let change = Estimate::of_change(&[100.0], &[900.0, 100.0, 100.0, 100.0, 100.0], Nature::Count);
        assert_eq!(change, Estimate { value: 0.0, low: 0.0, high: 0.0 });
    }
}
