//! `dexlathe gate`

use std::env;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use dexlathe_files::refuse_overwriting;
use dexlathe_gate::{Baseline, Config, Outcome, Verdict, VerdictFormat};

use super::BuildArgs;
use crate::Status;
use crate::commands::config;
use crate::commands::output::{allow_closed_pipe, format_of, write_to};

/// Pass or fail a build by the budgets in dexlathe.toml
///
/// The exit status is 0 if it passes, 1 if it fails, and 3 if the figures cannot tell.
#[derive(clap::Args)]
#[command(mut_arg("inputs", |inputs| inputs.required(false).required_unless_present("init")))]
pub struct Gate {
    #[command(flatten)]
    build: BuildArgs,
    /// What `dexlathe baseline` wrote for the build to compare with
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write a starting dexlathe.toml, and do nothing else
    #[arg(long, conflicts_with_all = ["baseline", "format", "output"])]
    init: bool,
    /// What to write [default: what each output's extension says, or else a table]
    #[arg(long, ignore_case = true)]
    format: Option<VerdictFormat>,
    /// Write to FILE, and the table to standard output. Can be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
}

impl Gate {
    pub fn run(self) -> anyhow::Result<Status> {
        if self.init {
            let path = self.build.config.unwrap_or(Config::FILE_NAME.into());
            Config::write_starter(&path)?;
            eprintln!("wrote {}", path.display());
            return Ok(Status::Done);
        }
        ensure!(
            self.format.is_none() || self.output.len() < 2,
            "with several outputs, their extensions say the formats"
        );
        let formats = self.output.iter().map(|path| format_of(self.format, path, VerdictFormat::of_file));
        let formats = formats.collect::<anyhow::Result<Vec<_>>>()?;
        let config = config::find(self.build.config.as_deref())?;
        let config = config.context("there is no dexlathe.toml here; `dexlathe gate --init` writes one")?;
        let inputs = self.build.inputs();
        let (before, after) = rayon::join(
            || self.baseline.as_deref().map(Baseline::open).transpose(),
            || Baseline::measure(&inputs, &config),
        );
        let (before, after) = (before?, after?);
        let verdict = Verdict::new(&config, before.as_ref(), &after)?;

        let inputs = after.inputs.iter().chain(&self.baseline).map(PathBuf::as_path).chain([config.path()]);
        self.output.iter().try_for_each(|path| refuse_overwriting(path, inputs.clone()))?;
        for (path, format) in self.output.iter().zip(formats) {
            write_to(Some(path), inputs.clone(), |out| Ok(format.write(&verdict, out)?))?;
        }
        let printed = self.format.filter(|_| self.output.is_empty()).unwrap_or(VerdictFormat::Table);
        // Whoever asks for Markdown on standard output, or names the summary, is placing it themselves.
        if let Some(summary) =
            env::var_os("GITHUB_STEP_SUMMARY").filter(|name| !name.is_empty()).map(PathBuf::from)
            && printed != VerdictFormat::Markdown
            && !self.output.contains(&summary)
            && let Err(cause) = append(&verdict, &summary)
        {
            eprintln!("note: {}: {cause}", summary.display());
        }
        allow_closed_pipe(printed.write(&verdict, &mut io::stdout().lock()))?;
        Ok(match verdict.outcome {
            Outcome::Passed | Outcome::Skipped => Status::Done,
            Outcome::Failed => Status::Rejected,
            Outcome::Inconclusive => Status::Inconclusive,
        })
    }
}

fn append(verdict: &Verdict, summary: &Path) -> io::Result<()> {
    VerdictFormat::Markdown.write(verdict, &mut File::options().append(true).create(true).open(summary)?)
}
