//! DEX to smali text and back, in the dialect of baksmali, smali and apktool.
//!
//! | to | use |
//! |---|---|
//! | make classes from one text | [`assemble`] |
//! | make classes from many files, on all cores | [`Source::find`], [`Assembly`] |
//! | show a class, a method, a body or the code around an instruction | [`Printer`] |
//! | print an app, or write it to a folder, on all cores | [`Disassembly`] |
//!
//! Code that would fail verification is assembled all the same: only what a DEX cannot hold is an error.
//!
//! ```
//! use dexlathe_smali_lite::{Printer, assemble};
//!
//! let dex = assemble(
//!     ".class public LAnswer;
//!      .super Ljava/lang/Object;
//!      .method public static get()I
//!          .locals 1
//!          const/16 v0, 42
//!          return v0
//!      .end method",
//! )?;
//! assert!(Printer::new(&dex.pools).class(&dex.classes[0]).contains("const/16 v0, 0x2a"));
//! assert!(dex.write()?.starts_with(b"dex\n035"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assembly;
mod disassembly;
mod error;
mod folder;
pub mod limits;
mod parse;
mod print;
mod rejections;
mod source;
mod syntax;

pub use assembly::{Assembly, assemble};
pub use disassembly::{Choices, Disassembly, Outcome};
pub use error::{Diagnostic, Error, Result};
pub use print::{Printer, Style};
pub use rejections::Rejections;
pub use source::Source;
