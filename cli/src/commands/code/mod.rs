//! Commands that turn bytecode into text and back.

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {}
    }
}
