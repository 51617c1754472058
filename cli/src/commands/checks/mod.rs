//! Commands that describe and check an app.

mod inspect;
mod verify;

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
