//! Whether a site's survivors grow as those of a leak do. The agent's reader and a field build both ask.

/// Growth must be this many standard deviations of the sampling error.
const DEVIATIONS: u128 = 3;

/// How much evidence a leak takes, in bytes or in objects.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    /// Fewer points than this show no trend.
    pub least_points: usize,
    /// Less growth than this does not matter.
    pub least: u64,
    /// How much each sample stands for, or zero if the points are exact.
    pub interval: u64,
}

impl Growth {
    /// By how much survivors grew, if they rose through each third of the run and never fell back far.
    pub fn of(self, survivors: &[u64]) -> Option<u64> {
        // A leak may begin late.
        let start = survivors.iter().position(|&amount| amount > 0)?.saturating_sub(1);
        let points = Some(&survivors[start..]).filter(|points| points.len() >= self.least_points)?;
        let [first, early, late, last] = [0, 1, 2, 3].map(|thirds| points[(points.len() - 1) * thirds / 3]);
        let growth = last.checked_sub(first)?;
        let rises = |from: u64, to: u64| to > from.saturating_add(growth / 20);
        let variance = u128::from(self.interval) * u128::from(first.saturating_add(last));
        (rises(first, early)
            && rises(early, late)
            && rises(late, last)
            && points.windows(2).all(|pair| pair[0].saturating_sub(pair[1]) <= growth / 10)
            && growth >= self.least
            && u128::from(growth).pow(2) >= variance.saturating_mul(DEVIATIONS.pow(2)))
        .then_some(growth)
    }
}
