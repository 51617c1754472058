//! `dexlathe diff`

use std::path::PathBuf;

use anyhow::ensure;
use dexlathe_report::{Profile, Selection, Sources};

use super::options::Options;
use crate::commands::output::write_to;

/// Compare two sets of captures by real names, also across builds
#[derive(clap::Args)]
pub struct Diff {
    /// A capture, or a folder of them, from before the change
    before: PathBuf,
    /// The same from after it
    after: PathBuf,
    #[command(flatten)]
    options: Options,
}

impl Diff {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { before, after, options } = self;
        let format = options.format()?;
        ensure!(format.shows_diffs(), "a diff is written as table, json, markdown or folded");
        let load = |place: PathBuf| {
            let sources = Sources::open_side(&place, &options.symbols)?;
            let profile = Profile::new(&sources, &Selection { top: None, ..options.selection(format)? })?;
            anyhow::Ok((profile, sources.files().to_vec()))
        };
        let (before, after) = rayon::join(|| load(before), || load(after));
        let ((before, first_files), (after, last_files)) = (before?, after?);
        let diff = dexlathe_report::Diff::new(&before, &after, options.top());
        write_to(options.output.as_deref(), first_files.iter().chain(&last_files), |out| {
            Ok(format.write_diff(&diff, options.style(), out)?)
        })?;
        options.remark(format, diff.remarks());
        Ok(())
    }
}
