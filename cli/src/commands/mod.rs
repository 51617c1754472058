//! The subcommands, grouped by what they work on.

mod budgets;
mod checks;
mod code;
pub mod config;
mod device;
mod field_args;
mod instrument;
pub mod output;
mod packages;
mod reports;
mod runtime;
mod setup;

use crate::Status;

#[derive(clap::Parser)]
#[command(name = "dexlathe", version, about)]
pub enum Command {
    /// Add timing and allocation probes to an app
    Instrument(Box<instrument::Args>),
    #[command(flatten)]
    Device(device::Command),
    #[command(flatten)]
    Reports(reports::Command),
    #[command(flatten)]
    Budgets(budgets::Command),
    #[command(flatten)]
    Code(code::Command),
    #[command(flatten)]
    Checks(checks::Command),
    #[command(flatten)]
    Packages(packages::Command),
    #[command(flatten)]
    Runtime(runtime::Command),
    #[command(flatten)]
    Setup(setup::Command),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Instrument(args) => args.run(),
            Self::Device(command) => command.run(),
            Self::Reports(command) => command.run(),
            Self::Budgets(command) => command.run(),
            Self::Code(command) => command.run(),
            Self::Checks(command) => command.run(),
            Self::Packages(command) => command.run(),
            Self::Runtime(command) => command.run(),
            Self::Setup(command) => command.run(),
        }
    }
}
