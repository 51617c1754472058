//! The ways to write a profile or a diff, one file each.

mod blocking;
mod csv;
mod document;
mod events;
mod folded;
mod html;
mod json;
mod marks;
mod perfetto;
mod pprof;
pub(crate) mod summary;

use std::io::{self, Write};
use std::path::Path;

pub use self::document::{Block, Document, printable};
use crate::coverage::formats as coverage;
use crate::{Amounts, Diff, Profile};

const NO_COVERAGE: &str =
    "this format needs coverage: record a build from `instrument --coverage`, and select no thread";

/// A kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Format {
    /// The heaviest rows, for a terminal (.txt)
    Table,
    /// A page with findings, flame graphs and a timeline, for a browser (.html)
    Html,
    /// Every row, for scripts (.json)
    Json,
    /// The timeline, for ui.perfetto.dev (.pftrace, .perfetto-trace)
    Perfetto,
    /// Call paths, for `go tool pprof` (.pprof, .pb.gz)
    Pprof,
    /// Call paths, for flame graph tools (.folded)
    Folded,
    /// Every row, for a spreadsheet (.csv)
    Csv,
    /// The heaviest rows, for a pull request (.md)
    Markdown,
    /// Coverage by line, for genhtml and CI services (.lcov, .info)
    Lcov,
    /// Each class and method that never ran, in a build with coverage
    NeverRan,
    /// The methods that ran, as the rules of a baseline profile (baseline-prof.txt)
    BaselineProfile,
}

/// What a folded stack counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Metric {
    /// Self time, in nanoseconds
    #[default]
    Time,
    /// Calls
    Calls,
    /// Objects allocated
    Objects,
    /// Bytes allocated
    Bytes,
}

impl Metric {
    /// This metric's part of `amounts`.
    pub fn of(self, amounts: &Amounts) -> u64 {
        match self {
            Self::Time => amounts.self_ns,
            Self::Calls => amounts.calls,
            Self::Objects => amounts.objects,
            Self::Bytes => amounts.bytes,
        }
    }
}

/// Choices that only some formats have.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// The most rows in each table of [`Format::Table`] and [`Format::Markdown`].
    pub rows: usize,
    /// What [`Format::Folded`] counts.
    pub metric: Metric,
}

impl Default for Style {
    fn default() -> Self {
        Self { rows: 20, metric: Metric::default() }
    }
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.rsplit_once('.')? {
            (stem, "txt") if stem.ends_with("-prof") => Some(Self::BaselineProfile),
            (_, "lcov" | "info") => Some(Self::Lcov),
            (_, "txt") => Some(Self::Table),
            (_, "html" | "htm") => Some(Self::Html),
            (_, "json") => Some(Self::Json),
            (_, "pftrace" | "perfetto-trace" | "perfetto") => Some(Self::Perfetto),
            (_, "pprof") => Some(Self::Pprof),
            (stem, "gz") if stem.ends_with(".pb") || stem.ends_with(".pprof") => Some(Self::Pprof),
            (_, "folded" | "collapsed") => Some(Self::Folded),
            (_, "csv") => Some(Self::Csv),
            (_, "md" | "markdown") => Some(Self::Markdown),
            _ => None,
        }
    }

    /// Whether it is no text to read, and so unfit for a terminal.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Html | Self::Perfetto | Self::Pprof)
    }

    /// Whether it is written from [`Profile::tracks`].
    pub fn shows_paths(self) -> bool {
        matches!(self, Self::Html | Self::Pprof | Self::Folded)
    }

    /// Whether a person who looks at it sees the profile's remarks.
    pub fn shows_remarks(self) -> bool {
        matches!(self, Self::Table | Self::Markdown)
    }

    /// Whether [`write_diff`](Self::write_diff) takes it.
    pub fn shows_diffs(self) -> bool {
        matches!(self, Self::Table | Self::Markdown | Self::Html | Self::Json | Self::Folded)
    }

    /// Writes a profile. `out` should be buffered.
    pub fn write(self, profile: &Profile, style: Style, out: &mut dyn Write) -> io::Result<()> {
        let covered = || profile.coverage.as_ref().ok_or_else(|| io::Error::other(NO_COVERAGE));
        match self {
            Self::Table => summary::of_profile(profile, style.rows).write_plain(out),
            Self::Markdown => summary::of_profile(profile, style.rows).write_markdown(out),
            Self::Html => html::write_profile(profile, out),
            Self::Json => json::write_profile(profile, out),
            Self::Perfetto => perfetto::write(profile, out),
            Self::Pprof => pprof::write(profile, out),
            Self::Folded => folded::write_profile(profile, style.metric, out),
            Self::Csv => csv::write(profile, out),
            Self::Lcov => coverage::write_lcov(covered()?, out),
            Self::NeverRan => coverage::write_never_ran(covered()?, out),
            Self::BaselineProfile => coverage::write_baseline_profile(covered()?, out),
        }
    }

    /// Writes a diff. `out` should be buffered.
    pub fn write_diff(self, diff: &Diff, style: Style, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Table => summary::of_diff(diff, style.rows).write_plain(out),
            Self::Markdown => summary::of_diff(diff, style.rows).write_markdown(out),
            Self::Html => html::write_diff(diff, out),
            Self::Json => json::write_diff(diff, out),
            Self::Folded => folded::write_diff(diff, style.metric, out),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}
