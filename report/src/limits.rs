//! Bounds on input, each far above what real runs bring.

/// How deep folders of captures may nest.
pub const FOLDER_DEPTH: usize = 32;

/// The deepest call path. Frames below it are listed side by side, since formats that spell out each
/// stack grow with the square of its depth.
pub const PATH_DEPTH: u32 = 4096;

/// How many superclasses of a class in a heap snapshot are looked at.
pub const CLASS_DEPTH: usize = 1024;
