//! Commands that read captures and stack traces.

mod diff;
mod options;

mod report;
mod retrace;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    Report(report::Report),
    Diff(diff::Diff),
    Retrace(retrace::Retrace),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Report(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Retrace(command) => command.run(),
        }
        .map(|()| Status::Done)
    }
}
