//! Reads, edits and writes DEX files, versions 035 to 041.
//!
//! | to | use |
//! |---|---|
//! | look at a file | [`read::DexFile`], which borrows from the bytes and parses only what is asked for |
//! | change classes | [`Dex`], [`Class`] and [`Pools`], a model that still borrows what is not changed |
//! | make classes from nothing | [`build::ClassBuilder`], with variables in place of registers |
//! | read a method's instructions | [`code::Body`] |
//! | add, replace or remove calls in a method | [`edit::Editor`], which finds the registers |
//! | check code as ART would | [`verify`] |
//! | write a file | [`Dex::write`], or [`Dex::write_split`] if the ids may not fit in one |
//! | see raw items and the opcode table | [`mod@format`] |
//!
//! Everything is named by id, and positions by label. Sorting the pools, widening strings and branches,
//! and the checksums are the writer's business.
//!
//! ```
//! use dexlathe_dex::build::ClassBuilder;
//! use dexlathe_dex::{Access, Dex, Version};
//!
//! let mut dex = Dex::new(Version::V035);
//! let mut class = ClassBuilder::new(&mut dex.pools, "LAnswer;");
//! class.method(Access::PUBLIC | Access::STATIC, "get()I", |code| {
//!     let answer = code.int(42);
//!     code.return_value(answer);
//! })?;
//! dex.classes.push(class.finish());
//!
//! let bytes = dex.write()?;
//! let dex = Dex::read(&bytes)?;
//! assert_eq!(dex.pools.show_method(dex.classes[0].methods[0].id).to_string(), "LAnswer;->get()I");
//! # Ok::<(), dexlathe_dex::Error>(())
//! ```

pub mod build;
pub mod code;
pub mod edit;
mod error;
pub mod format;
mod ids;
pub mod limits;
mod model;
mod mutf8;
pub mod read;
pub mod verify;
mod write;

pub use error::{Error, Result};
pub use format::{Access, Flow, Format, Kind, Opcode, RegisterUse, Version};
pub use ids::*;
pub use model::*;
pub use mutf8::Mutf8;
pub use write::{EncodedBody, Numbering, Replacements, Written};
