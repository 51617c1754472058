//! `dexlathe report`

use std::path::PathBuf;

use dexlathe_report::{Profile, Sources};

use super::options::Options;
use crate::commands::output::write_to;

/// Show where the time and the allocations of recorded runs went
#[derive(clap::Args)]
pub struct Report {
    /// Capture files, or folders that hold them
    #[arg(required = true)]
    captures: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Report {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { captures, options } = self;
        let format = options.format()?;
        let selection = options.selection(format)?;
        let sources = Sources::open(&captures, &options.symbols)?;
        let profile = Profile::new(&sources, &selection)?;
        write_to(options.output.as_deref(), sources.files(), |out| {
            Ok(format.write(&profile, options.style(), out)?)
        })?;
        options.remark(format, profile.remarks());
        Ok(())
    }
}
