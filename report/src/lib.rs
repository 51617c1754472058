//! Captures to one profile model, and that model to each format.
//!
//! | step | use | in |
//! |---|---|---|
//! | find and read the captures and their symbol file | [`Sources`] | `sources.rs` |
//! | merge the part that is wanted | [`Profile::new`], [`Selection`] | `build/` |
//! | look at the result | [`Profile`] | `model/` |
//! | see what the JVMTI agent added | [`agent::Findings`] | `agent/` |
//! | name and merge a field build's captures | [`field`] | `field/` |
//! | see which code ran | [`coverage::Coverage`] | `coverage/` |
//! | compare two results | [`Diff`] | `diff.rs` |
//! | choose the probes to drop | [`hot_and_brief`] | `pruning.rs` |
//! | write either | [`Format`] | `formats/` |
//!
//! ```
//! use dexlathe_report::{Format, Profile, Selection, Sources, Style};
//!
//! # let captures = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/reports/sample");
//! let sources = Sources::open(&[captures.into()], &[])?;
//! let profile = Profile::new(&sources, &Selection { top: Some(5), ..Selection::default() })?;
//! for row in &profile.methods {
//!     println!("{} calls of {}", row.calls.sum(), profile[row.name].text);
//! }
//! Format::Markdown.write(&profile, Style::default(), &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod agent;
mod build;
pub mod coverage;
mod diff;
mod error;
pub mod field;
mod formats;
mod limits;
mod model;
mod pruning;
mod sources;
pub mod units;

pub use build::Selection;
pub use diff::*;
pub use error::Error;
pub use formats::{Block, Document, Format, Metric, Style, printable};
pub use model::*;
pub use pruning::hot_and_brief;
pub use sources::Sources;
