//! Bounds on input, and on what a baseline or a page keeps.

/// The largest `dexlathe.toml`.
pub const CONFIG_BYTES: usize = 1 << 20;

/// The largest baseline.
pub const BASELINE_BYTES: usize = 256 << 20;

/// The most runs on one side of a comparison.
pub const RUNS: usize = 1000;

/// A baseline keeps every span if there are no more than this. Otherwise it keeps those that budgets name.
pub const SPANS: usize = 8;

/// How many methods' own times a baseline keeps for each stretch of time. They only explain a failure.
pub const TIMED_METHODS: usize = 200;

/// How many packages, classes and folders of a treemap can be opened.
pub const TREEMAP_VIEWS: usize = 400;

/// How many levels of a name a treemap tells apart.
pub const TREEMAP_DEPTH: usize = 32;

/// How much of a mistyped word is compared, when the nearest match is looked for.
pub const SUGGESTED_CHARS: usize = 256;
