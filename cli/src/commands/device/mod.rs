//! Commands that drive a phone.

mod console;
mod record;
mod running;

pub use console::{DeviceArgs, for_terminal};

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install an app on a phone with probes, run it, and fetch its captures
    Record(Box<record::Record>),
    /// Put back the app that `record` replaced
    Restore(running::Restore),
    /// Fetch the captures of an app on a phone
    Pull(running::Pull),
    /// Start a span in an app that is running on a phone
    Mark(running::Mark),
    /// Have the agent in a running app take a snapshot of the heap
    Heap(running::AppArgs),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Record(command) => return command.run(),
            Self::Restore(command) => command.run(),
            Self::Pull(command) => command.run(),
            Self::Mark(command) => command.run(),
            Self::Heap(app) => running::heap(app),
        }
        .map(|()| Status::Done)
    }
}
