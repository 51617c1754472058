//! The ways to write a size, or its change.

mod json;
mod tables;
mod treemap;

use std::io::{self, Write};
use std::path::Path;

use dexlathe_report::Format;

use super::Size;

/// A kind of output for a [`Size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum SizeFormat {
    /// The largest rows, for a terminal (.txt)
    Table,
    /// Every file, class and method, for scripts (.json)
    Json,
    /// The largest rows, for a pull request (.md)
    Markdown,
    /// A treemap, for a browser (.html)
    Html,
}

/// A size, or its change, as it is shown.
struct View<'a> {
    app: &'a Size,
    old: Option<&'a Size>,
    /// The app's rows, or their changes if there is an old one.
    rows: &'a Size,
}

impl SizeFormat {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        match Format::of_file(path)? {
            Format::Table => Some(Self::Table),
            Format::Json => Some(Self::Json),
            Format::Markdown => Some(Self::Markdown),
            Format::Html => Some(Self::Html),
            _ => None,
        }
    }

    /// Writes the size of `app`, or what changed since `old`. Each table has at most `top` rows.
    pub fn write(self, app: &Size, old: Option<&Size>, top: usize, out: &mut dyn Write) -> io::Result<()> {
        let change = old.map(|old| app.since(old));
        let view = View { app, old, rows: change.as_ref().unwrap_or(app) };
        match self {
            Self::Table => tables::document(&view, top).write_plain(out),
            Self::Markdown => tables::document(&view, top).write_markdown(out),
            Self::Json => json::write(&view, out),
            Self::Html => treemap::write(&view, out),
        }
    }
}

impl View<'_> {
    /// A row's bytes, with a sign if they are a change.
    fn bytes(&self, bytes: i64) -> String {
        if self.old.is_some() {
            crate::Unit::Bytes.show_change(bytes)
        } else {
            crate::Unit::Bytes.show(bytes)
        }
    }

    fn title(&self) -> String {
        self.old.map_or(self.app.name.clone(), |old| format!("{} against {}", self.app.name, old.name))
    }

    /// What must be said beside the figures, and what changed in the manifest.
    fn notes(&self) -> Vec<String> {
        let mut notes = self.app.notes.clone();
        if let Some(old) = self.old {
            let (new, gone) =
                (&self.app.permissions - &old.permissions, &old.permissions - &self.app.permissions);
            notes.extend(old.notes.iter().filter(|note| !self.app.notes.contains(note)).cloned());
            notes.extend(new.iter().map(|name| format!("It now asks for {name}.")));
            notes.extend(gone.iter().map(|name| format!("It no longer asks for {name}.")));
            notes
                .extend((self.app.debuggable && !old.debuggable).then(|| "It is now debuggable.".to_owned()));
        }
        notes
    }
}
