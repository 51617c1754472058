//! Frame times.

/// How many frames took how long. The buckets are fixed, so histograms add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Histogram(pub [u32; Self::BUCKETS]);

impl Histogram {
    /// How many buckets there are.
    pub const BUCKETS: usize = 32;
    /// A bucket counts the times up to its bound that fit in no earlier one. The last also has all longer ones.
    pub const BOUNDS_MS: [u32; Self::BUCKETS] = [
        1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 33, 40, 50, 64, 80, 100, 130, 160, 200, 260, 350,
        500, 700, 1000, 2000, 5000, 10_000,
    ];

    /// Counts a frame.
    pub fn add(&mut self, nanoseconds: u64) {
        let at = Self::BOUNDS_MS.partition_point(|&bound| u64::from(bound) * 1_000_000 < nanoseconds);
        let count = &mut self.0[at.min(Self::BUCKETS - 1)];
        *count = count.saturating_add(1);
    }

    /// Adds the frames of another.
    pub fn absorb(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum = sum.saturating_add(count));
    }

    /// How many frames there were.
    pub fn count(&self) -> u64 {
        self.0.iter().copied().map(u64::from).sum()
    }

    /// The least bound that `percent` of the frames keep to, unless there were none.
    pub fn percentile_ms(&self, percent: u8) -> Option<u32> {
        let (wanted, mut seen) = ((self.count() * u64::from(percent)).div_ceil(100).max(1), 0);
        let is_enough = |&count: &u32| {
            seen += u64::from(count);
            seen >= wanted
        };
        self.0.iter().position(is_enough).map(|at| Self::BOUNDS_MS[at])
    }
}
