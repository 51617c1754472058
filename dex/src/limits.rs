//! Bounds on input, set above what compilers write.

/// How deep arrays and annotations may nest in one value.
pub const VALUE_NESTING: usize = 128;

/// Items may be shared, so a small file can describe a vast program. Counted once for each use, a file's
/// code units, members and values may come to this many times its size in bytes, plus [`EXPANSION_ALLOWANCE`].
pub const EXPANSION_FACTOR: usize = 4;

/// What any file may expand to, however small it is.
pub const EXPANSION_ALLOWANCE: usize = 4 << 20;

/// How many register types the verifier keeps for one method: its frame, once for each place where paths meet.
pub const VERIFIER_STATE: usize = 1 << 24;

/// How many registers the verifier may visit for each instruction of a method.
pub const VERIFIER_WORK: usize = 1 << 14;

/// How many superclasses, and how many interfaces, the verifier follows from one class. It holds nothing
/// against a class that has more.
pub const CLASS_DEPTH: u16 = 256;
