//! `dexlathe disasm`.

use std::io;
use std::path::PathBuf;

use anyhow::ensure;
use dexlathe_apk::App;
use dexlathe_smali_lite::{Choices, Disassembly, Style, limits};
use dexlathe_symbols::Mapping;

use super::classes;
use crate::Status;

#[derive(clap::Args)]
pub struct Args {
    /// An APK, a split set, a bundle, a jar of DEX files or a DEX file
    input: PathBuf,
    /// Write a file for each class inside this folder [default: print]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace files in DIR that say something else
    #[arg(short, long, requires = "output")]
    force: bool,
    /// Only classes that match, such as `com.example.**` or `MainActivity`; may be repeated
    #[arg(long = "class", value_name = "PATTERN")]
    classes: Vec<String>,
    /// Only methods that match, such as `onCreate` or `Cache.get(int)`; with -o, the classes that have one
    #[arg(long = "method", value_name = "PATTERN")]
    methods: Vec<String>,
    /// An R8 or ProGuard mapping, for real names in comments and patterns
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Write `.locals`, as apktool does, and not `.registers`
    #[arg(short = 'l', long)]
    use_locals: bool,
    /// Number labels in sequence, as apktool does, and not by address
    #[arg(long)]
    sequential_labels: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        // On a worker, each parallel step starts at once.
        rayon::scope(|_| self.disassemble())
    }

    fn disassemble(self) -> anyhow::Result<Status> {
        let app = App::open(&self.input)?;
        let (code, mapping) =
            rayon::join(|| app.code(), || self.mapping.as_deref().map(Mapping::open).transpose());
        let (code, mapping) = (code?, mapping?.unwrap_or_default());
        let models = code.models()?;
        ensure!(!models.is_empty(), "{}: has no DEX code", self.input.display());

        let style = Style { locals: self.use_locals, sequential_labels: self.sequential_labels };
        let choices = Choices { classes: self.classes, methods: self.methods, mapping, style };
        let files: Vec<_> = models.iter().map(|model| &model.dex).collect();
        let disassembly = Disassembly::new(&files, &choices)?;
        let outcome = match &self.output {
            None => disassembly.print(&mut io::stdout())?,
            Some(folder) => disassembly.write_folder(folder, self.force)?,
        };

        for method in outcome.undecodable.iter().take(limits::DIAGNOSTICS) {
            eprintln!("warning: {method}");
        }
        if let count @ 1.. = outcome.undecodable.len() {
            eprintln!("warning: methods whose code is invalid, and is shown in hex: {count}");
        }
        if outcome.shadowed > 0 {
            eprintln!("note: later definitions of {} are in *.smali.shadowed", classes(outcome.shadowed));
        }
        if let Some(folder) = &self.output {
            eprintln!("wrote {} to {}", classes(outcome.classes), folder.display());
        }
        Ok(Status::Done)
    }
}
