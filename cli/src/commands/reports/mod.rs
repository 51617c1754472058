//! Commands that read captures and stack traces.

mod output;
mod retrace;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    Retrace(retrace::Retrace),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Retrace(command) => command.run(),
        }
        .map(|()| Status::Done)
    }
}
