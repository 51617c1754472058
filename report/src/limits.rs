//! Bounds on input, each far above what real runs bring, and on what a profile keeps.

/// How deep folders of captures may nest.
pub const FOLDER_DEPTH: usize = 32;

/// The deepest call path. Frames below it are listed side by side, since formats that spell out each
/// stack grow with the square of its depth.
pub const PATH_DEPTH: u32 = 4096;

/// How many of the spans around a call path name its track. An app that never ends its spans nests thousands.
pub const SPAN_DEPTH: usize = 64;

/// How many superclasses of a class in a heap snapshot are looked at.
pub const CLASS_DEPTH: usize = 1024;

/// How many of the agent's leak suspects a process has, and how many of its heap's largest retainers.
pub const SUSPECTS: usize = 100;
pub const RETAINERS: usize = 20;

/// A longer path from a root of the heap, as along a linked list, keeps this many steps at each end.
pub const END_STEPS: usize = 12;
