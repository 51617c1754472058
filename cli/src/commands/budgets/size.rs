//! `dexlathe size`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::ensure;
use dexlathe_gate::SizeFormat;

use crate::Status;
use crate::commands::output::{format_of, write_to};

/// Show what an app's bytes go to, or what changed since another build
#[derive(clap::Args)]
pub struct Size {
    /// An APK, a folder of split APKs, or an .apks, .xapk, .apkm, .aab, .jar or .dex file
    app: PathBuf,
    /// Its R8 or ProGuard mapping, for real names [default: a bundle's own]
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// An earlier build to compare with
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    /// The mapping of that build
    #[arg(long, value_name = "FILE", requires = "against")]
    against_mapping: Option<PathBuf>,
    /// What to write [default: what the output's extension says, or else a table]
    #[arg(long, ignore_case = true)]
    format: Option<SizeFormat>,
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The most rows in each table
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
}

impl Size {
    pub fn run(self) -> anyhow::Result<Status> {
        let format = match &self.output {
            Some(path) => format_of(self.format, path, SizeFormat::of_file)?,
            None => self.format.unwrap_or(SizeFormat::Table),
        };
        let to_terminal = self.output.is_none() && io::stdout().is_terminal();
        ensure!(
            !(format == SizeFormat::Html && to_terminal),
            "a page is for a browser; name a file with `-o`"
        );
        let measure = |app, mapping: &Option<PathBuf>| dexlathe_gate::Size::of(app, mapping.as_deref());
        let (app, old) = rayon::join(
            || measure(&self.app, &self.mapping),
            || self.against.as_ref().map(|old| measure(old, &self.against_mapping)).transpose(),
        );
        let (app, old) = (app?, old?);
        let inputs = old.iter().chain([&app]).flat_map(|size| &size.inputs);
        write_to(self.output.as_deref(), inputs, |out| {
            Ok(format.write(&app, old.as_ref(), self.top as usize, out)?)
        })?;
        Ok(Status::Done)
    }
}
