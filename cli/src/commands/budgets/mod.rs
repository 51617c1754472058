//! Commands that measure a build, and hold it against budgets.

mod baseline;
mod gate;
mod size;

use std::path::PathBuf;

use dexlathe_gate::Inputs;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    Size(size::Size),
    Baseline(baseline::Baseline),
    Gate(gate::Gate),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Size(command) => command.run(),
            Self::Baseline(command) => command.run(),
            Self::Gate(command) => command.run(),
        }
    }
}

/// The build that `baseline` and `gate` measure.
#[derive(clap::Args)]
struct BuildArgs {
    /// The app as it is shipped, then captures or folders of them. Either can be left out
    #[arg(value_name = "APP|CAPTURES", required = true)]
    inputs: Vec<PathBuf>,
    /// The app's R8 or ProGuard mapping [default: that of dexlathe.toml, or a bundle's own]
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// The symbol file that `instrument` wrote, unless it lies among the captures
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// The file of budgets [default: dexlathe.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl BuildArgs {
    fn inputs(self) -> Inputs {
        Inputs { mapping: self.mapping, symbols: self.symbols, ..Inputs::of(self.inputs) }
    }
}
