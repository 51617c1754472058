//! Bounds on input, set above what compilers and people write.

pub use dexlathe_dex::limits::VALUE_NESTING;

/// The bytes of one source.
pub const SOURCE_BYTES: u64 = 1 << 30;

/// The dimensions of an array type, as the format has it.
pub const ARRAY_DIMENSIONS: usize = 255;

/// What a method's overlapping `.catch` ranges may come to, counted once for each run that they cover.
pub const HANDLERS: usize = 1 << 20;

/// The cases that a method's switches may copy, when several share a payload.
pub const COPIED_CASES: usize = 1 << 20;

/// How many faulty sources one error shows.
pub const DIAGNOSTICS: usize = 20;

/// How far past a method's code the entries of its debug info are shown, in code units.
pub const DEBUG_OVERHANG: u32 = 1 << 16;
