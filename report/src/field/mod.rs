//! Field captures: naming their numbers, and making a profile of them.
//!
//! | to | use |
//! |---|---|
//! | name the cause of one incident or leak | [`Namer`] |
//! | make a profile of captures in memory | [`Sources::of_field`](crate::Sources::of_field) |
//! | see what only a field build records | [`Findings`], in [`Profile::field`](crate::Profile) |

mod findings;
mod namer;
mod runs;
pub(crate) mod summary;

pub use findings::*;
pub use namer::{Namer, SiteName};
pub(crate) use runs::{Recorded, convert};
