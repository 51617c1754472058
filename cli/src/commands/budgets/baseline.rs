//! `dexlathe baseline`

use std::path::PathBuf;

use dexlathe_report::printable;

use super::BuildArgs;
use crate::Status;
use crate::commands::config;
use crate::commands::output::write_to;

/// Store a build's size and counts, for `gate` to compare with
#[derive(clap::Args)]
pub struct Baseline {
    #[command(flatten)]
    build: BuildArgs,
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Baseline {
    pub fn run(self) -> anyhow::Result<Status> {
        let config = config::find(self.build.config.as_deref())?.unwrap_or_default();
        let baseline = dexlathe_gate::Baseline::measure(&self.build.inputs(), &config)?;
        let inputs = baseline.inputs.iter().map(PathBuf::as_path).chain([config.path()]);
        write_to(self.output.as_deref(), inputs, |out| Ok(baseline.write(out)?))?;
        let doubts =
            baseline.doubts().map(|doubt| format!("No gate will trust these captures, as they {doubt}."));
        baseline.notes.iter().cloned().chain(doubts).for_each(|note| eprintln!("note: {}", printable(&note)));
        Ok(Status::Done)
    }
}
