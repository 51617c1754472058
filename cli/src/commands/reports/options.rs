//! The options that `report` and `diff` share.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::ensure;
use dexlathe_report::{Format, Metric, Selection, Style, printable};
use dexlathe_symbols::Filter;

use crate::commands::output::format_of;

#[derive(clap::Args)]
pub struct Options {
    /// The symbol file that `instrument` wrote, unless it lies among the captures
    #[arg(long, value_name = "FILE")]
    pub symbols: Vec<PathBuf>,
    /// What to write [default: what the output's extension says, or else a table]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What folded stacks count [default: time]
    #[arg(long, ignore_case = true)]
    metric: Option<Metric>,
    /// Only the N heaviest methods and allocation sites [default: 20 in a table or Markdown, else all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Selection")]
    top: Option<u32>,
    /// Only threads with this name or id; `*` at either end stands for any text
    #[arg(long, value_name = "NAME", help_heading = "Selection")]
    thread: Vec<String>,
    /// Only processes with this name or id
    #[arg(long, value_name = "NAME", help_heading = "Selection")]
    process: Vec<String>,
    /// Only what happened in this span
    #[arg(long, value_name = "NAME", help_heading = "Selection")]
    span: Vec<String>,
    /// Only methods that match, such as `com.example.**`
    #[arg(long, value_name = "PATTERN", help_heading = "Selection")]
    include: Vec<String>,
    /// No methods that match
    #[arg(long, value_name = "PATTERN", help_heading = "Selection")]
    exclude: Vec<String>,
}

impl Options {
    pub fn format(&self) -> anyhow::Result<Format> {
        let format = match &self.output {
            Some(path) => format_of(self.format, path, Format::of_file)?,
            None => self.format.unwrap_or(Format::Table),
        };
        let to_terminal = self.output.is_none() && io::stdout().is_terminal();
        ensure!(!(format.is_binary() && to_terminal), "this format is not text; name a file with `-o`");
        ensure!(
            self.metric.is_none() || format == Format::Folded,
            "`--metric` applies only to `--format folded`"
        );
        Ok(format)
    }

    pub fn top(&self) -> Option<usize> {
        self.top.map(|top| top as usize)
    }

    pub fn style(&self) -> Style {
        Style { rows: self.top().unwrap_or(Style::default().rows), metric: self.metric.unwrap_or_default() }
    }

    pub fn selection(&self, format: Format) -> anyhow::Result<Selection> {
        Ok(Selection {
            processes: self.process.clone(),
            threads: self.thread.clone(),
            spans: self.span.clone(),
            methods: Filter::new(&self.include, &self.exclude)?,
            top: self.top(),
            without_paths: !format.shows_paths(),
        })
    }

    /// Prints `remarks`, unless standard output has just shown them.
    pub fn remark(&self, format: Format, remarks: impl IntoIterator<Item: AsRef<str>>) {
        if self.output.is_some() || !format.shows_remarks() {
            remarks.into_iter().for_each(|remark| eprintln!("note: {}", printable(remark.as_ref())));
        }
    }
}
