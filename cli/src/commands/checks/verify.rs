//! `dexlathe verify`.

use std::io::{self, Write};
use std::path::PathBuf;

use dexlathe_apk::App;
use dexlathe_apk::verify::{Fault, Severity};
use dexlathe_smali_lite::Printer;

use crate::Status;
use crate::commands::output::{allow_closed_pipe, print};

/// How many instructions are shown on each side of a finding.
const REACH: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// An APK, a split set, a bundle, a jar or a DEX file
    input: PathBuf,
    /// Fail on unbalanced locks and on warnings too
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let verdict =
            App::open(&self.input)?.verify(|pools, body, at| Printer::new(pools).window(body, at, REACH))?;
        let mut faults = verdict.warnings.iter().chain(&verdict.findings);
        allow_closed_pipe(print(&verdict, self.json, |out| faults.try_for_each(|fault| show(out, fault))))?;
        let [rejected, locks, warnings] =
            [Severity::Rejected, Severity::Lock, Severity::Soft].map(|of| verdict.count(of));
        eprintln!(
            "{} DEX, {} classes, {} methods: {rejected} rejected, {locks} with unbalanced locks, {warnings} warnings",
            verdict.dex_files, verdict.classes, verdict.methods
        );
        Ok(if rejected > 0 || self.strict && locks + warnings > 0 { Status::Rejected } else { Status::Done })
    }
}

fn show(out: &mut dyn Write, fault: &Fault) -> io::Result<()> {
    let heading = match fault.severity {
        Severity::Soft => "warning",
        Severity::Lock => "never compiled",
        Severity::Rejected | Severity::Unchecked => "rejected",
    };
    let Some(subject) = fault.method.as_ref().or(fault.class.as_ref()) else {
        return writeln!(out, "{heading}: {}: {}", fault.file, fault.message);
    };
    let place = fault.pc.map_or_default(|pc| format!(" at {pc:#06x}"));
    writeln!(out, "{heading}: {}: {subject}{place}\n  {}", fault.file, fault.message)?;
    writeln!(out, "{}", fault.smali.as_deref().unwrap_or_default())
}
