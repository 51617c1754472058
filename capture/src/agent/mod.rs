//! What the JVMTI agent adds to a capture. Its names are in the capture, so it needs no symbol file.

pub mod layout;
mod options;

#[cfg(feature = "std")]
mod heap;
#[cfg(feature = "std")]
mod model;
#[cfg(feature = "std")]
pub(crate) mod read;

pub use options::{Heap, Options};
#[cfg(feature = "std")]
pub use {heap::*, model::*};
