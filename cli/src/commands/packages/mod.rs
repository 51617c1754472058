//! Commands on an app as a package.

mod passwords;
mod sign;
mod signing_args;

pub use signing_args::SigningArgs;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Align and sign an app, and change nothing else
    Sign(sign::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Sign(args) => args.run(),
        }
    }
}
