//! What can go wrong, and how a place in a source is shown.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// The result of assembling or disassembling.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why text or a DEX could not be converted.
#[derive(thiserror::Error)]
pub enum Error {
    /// Sources have faults.
    #[error("{}", show_all(shown, *more))]
    Text {
        /// The first fault of each, up to [`limits::DIAGNOSTICS`](crate::limits::DIAGNOSTICS).
        shown: Vec<Diagnostic>,
        /// How many are left out.
        more: usize,
    },
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] dexlathe_files::Error),
    /// A DEX is damaged.
    #[error("{location}: {cause}")]
    Dex {
        /// The file.
        location: String,
        /// What is wrong with it.
        cause: dexlathe_dex::Error,
    },
    /// A pattern or a mapping is unfit.
    #[error(transparent)]
    Names(#[from] dexlathe_symbols::Error),
    /// A pattern selects nothing.
    #[error("no {kind} matches `{pattern}`; patterns are globs over Java names, such as `com.example.**`")]
    NoMatch {
        /// `class` or `method`.
        kind: &'static str,
        /// The pattern.
        pattern: String,
    },
}

/// As it displays, so that `unwrap` shows the source.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(mut shown: Vec<Diagnostic>) -> Self {
        let more = shown.len().saturating_sub(crate::limits::DIAGNOSTICS);
        shown.truncate(crate::limits::DIAGNOSTICS);
        Self::Text { shown, more }
    }
}

fn show_all(shown: &[Diagnostic], more: usize) -> String {
    let rest = (more > 0).then(|| format!("and {more} more"));
    shown.iter().map(Diagnostic::to_string).chain(rest).collect::<Vec<_>>().join("\n\nerror: ")
}

/// A message about a place in a source. It displays with that line, and the place underlined.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    /// The source's name.
    pub source: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in characters.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    excerpt: String,
    underlined: Range<usize>,
}

impl Diagnostic {
    /// `span` is in bytes, and is cut at the end of its first line.
    pub fn new(
        source: String,
        text: &str,
        span: Range<usize>,
        message: String,
        hint: Option<String>,
    ) -> Self {
        const SHOWN_AFTER: usize = 200;
        let start = text.floor_char_boundary(span.start);
        let (before, after) = text.split_at(start);
        let lead = before.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start_matches('\u{feff}');
        let after = &after[..after.floor_char_boundary(SHOWN_AFTER)];
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let ends = |ending: &str| before.matches(ending).count();
        Self {
            source,
            line: ends("\n") + ends("\r") - ends("\r\n") + 1,
            column: lead.chars().count() + 1,
            message,
            hint,
            excerpt: [lead, after].concat(),
            underlined: lead.len()..lead.len() + after.ceil_char_boundary(span.len()),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = Snippet::source(&self.excerpt)
            .line_start(self.line)
            .path(&self.source)
            .annotation(AnnotationKind::Primary.span(self.underlined.clone()));
        let hint = self.hint.iter().map(|hint| Level::HELP.message(hint));
        let report = [Level::ERROR.no_name().primary_title(&self.message).element(snippet).elements(hint)];
        f.write_str(&Renderer::plain().render(&report))
    }
}
