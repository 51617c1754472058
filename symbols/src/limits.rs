//! Bounds on input, each far above what real apps bring.

/// The largest mapping, in bytes. The largest apps have a few hundred megabytes.
pub const MAPPING_BYTES: usize = 2 << 30;

/// The longest pattern, in bytes.
pub const PATTERN_BYTES: usize = 4096;
