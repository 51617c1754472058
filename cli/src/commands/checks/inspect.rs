//! `dexlathe inspect`.

use std::path::PathBuf;

use anyhow::bail;
use dexlathe_apk::App;
use dexlathe_symbols::Filter;

use crate::Status;
use crate::commands::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// An APK, a split set, a bundle, a jar or a DEX file
    input: PathBuf,
    /// Show the members of the classes that match, such as com.example.Cache or 'com.example.**'
    #[arg(long, value_name = "PATTERN")]
    class: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let app = App::open(&self.input)?;
        if self.class.is_empty() {
            let summary = app.inspect()?;
            print(&summary, self.json, |out| write!(out, "{summary}"))?;
            return Ok(Status::Done);
        }
        let filter = Filter::new(&self.class, &self.class[..0])?;
        let classes = app.outline_classes(&filter)?;
        if let Some(pattern) = filter.unmatched().next() {
            bail!("{}: no class matches {pattern}", self.input.display());
        }
        let document = serde_json::json!({ "classes": classes });
        print(&document, self.json, |out| classes.iter().try_for_each(|class| write!(out, "{class}")))?;
        Ok(Status::Done)
    }
}
