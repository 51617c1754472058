//! Bounds on input, each far above what real apps bring.

/// The largest mapping, in bytes. The largest apps have a few hundred megabytes.
pub const MAPPING_BYTES: usize = 2 << 30;

/// The longest pattern, in bytes.
pub const PATTERN_BYTES: usize = 4096;

/// The most source lines that `retrace` offers for one position that the mapping leaves ambiguous.
pub const ALTERNATIVE_LINES: usize = 256;

/// The longest line of a stack trace, in bytes. Logcat cuts its own at 4 KiB.
pub const TRACE_LINE_BYTES: u64 = 64 << 20;
