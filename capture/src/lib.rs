//! The capture format: what one process recorded.
//!
//! | to | use |
//! |---|---|
//! | read a capture, even a live or damaged one | [`Capture::read`] |
//! | make one for a test or a benchmark | [`Builder`] |
//! | see what the JVMTI agent added | [`agent`] |
//! | read or make what a shipped build uploads | [`field`] |
//! | write one from inside an app, without `std` | [`layout`] |
//!
//! The reader turns ticks into nanoseconds, counts open frames up to the last known moment,
//! estimates calls that were not timed, and **subtracts the probes' own cost**.
//!
//! ```
//! use dexlathe_capture::{Builder, Capture, MethodId};
//!
//! let mut builder = Builder::new([7; 16], 4242, "com.example");
//! let thread = builder.thread(4242, "main");
//! let root = builder.tree(thread, None);
//! let outer = builder.calls(root, MethodId(0), 1, 900);
//! builder.calls(outer, MethodId(1), 3, 600);
//!
//! let capture = Capture::read(&builder.finish())?;
//! let outer = &capture.trees[0].nodes[0];
//! assert_eq!((outer.total_ns, outer.self_ns), (900, 300));
//! # Ok::<(), dexlathe_capture::Error>(())
//! ```
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

#[macro_use]
pub mod layout;

#[cfg(feature = "std")]
mod builder;
#[cfg(feature = "std")]
#[macro_use]
mod model;
#[cfg(feature = "std")]
mod read;

// After the modules whose macros it uses.
pub mod agent;
pub mod coverage;
pub mod field;
pub mod growth;

#[cfg(feature = "std")]
pub use {builder::Builder, model::*, read::Error};

/// The extension of a capture's file name.
pub const EXTENSION: &str = "dlcap";
