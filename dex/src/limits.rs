//! Bounds on input, set above what compilers write.

/// How deep arrays and annotations may nest in one value.
pub const VALUE_NESTING: usize = 128;

/// Items may be shared, so a small file can describe a vast program. Counted once for each use, a file's
/// code units, members and values may come to this many times its size in bytes, plus [`EXPANSION_ALLOWANCE`].
pub const EXPANSION_FACTOR: usize = 4;

/// What any file may expand to, however small it is.
pub const EXPANSION_ALLOWANCE: usize = 4 << 20;
