//! Commands that describe and check an app.

mod inspect;
mod verify;

use std::io::{self, Write};

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Describe an app and its DEX files, or the members of a class
    Inspect(inspect::Args),
    /// Check an app by the rules of ART's verifier, and its alignment
    Verify(verify::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Inspect(args) => args.run(),
            Self::Verify(args) => args.run(),
        }
    }
}

/// Prints a result as JSON, or else as `text` writes it.
fn print<T: serde::Serialize>(
    result: &T,
    json: bool,
    text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    if json {
        serde_json::to_writer_pretty(&mut out, result)?;
        writeln!(out)?;
    } else {
        text(&mut out)?;
    }
    out.flush()
}
