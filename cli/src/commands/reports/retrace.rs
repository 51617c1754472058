//! `dexlathe retrace`

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use dexlathe_symbols::{Error, retrace};

use crate::commands::output::write_to;

/// Put real names back into a stack trace or a logcat dump
#[derive(clap::Args)]
pub struct Retrace {
    /// An R8 or ProGuard mapping, or the symbol file of an app that was instrumented with one
    mapping: PathBuf,
    /// The text to retrace [default: standard input]
    trace: Option<PathBuf>,
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Retrace {
    pub fn run(self) -> anyhow::Result<()> {
        let (trace, trace_path): (Box<dyn Read>, _) = match self.trace.as_deref() {
            Some(path) if path != "-" => {
                (Box::new(File::open(path).map_err(dexlathe_files::Error::at(path))?), path)
            }
            _ => (Box::new(io::stdin()), Path::new("standard input")),
        };
        let found = write_to(self.output.as_deref(), self.trace.iter().chain([&self.mapping]), |out| {
            retrace(&self.mapping, trace, trace_path, out).map_err(|error| match error {
                Error::Output(error) => error.into(),
                error => error.into(),
            })
        })?;
        let mapping = self.mapping.display();
        if found.from_other_builds > 0 {
            let count = found.from_other_builds;
            eprintln!(
                "note: {count} frames are from another build than {mapping}, and were left as they are"
            );
        } else if found.frames > 0 && found.mapped == 0 {
            eprintln!("note: {mapping} renames no class of these frames");
        }
        Ok(())
    }
}
