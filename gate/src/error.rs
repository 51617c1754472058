//! Why no size, baseline or verdict could be made.

use std::fmt::Display;
use std::path::Path;

/// An input was refused. The message names it and gives the cause.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each wraps the error of the crate that it names")]
pub enum Error {
    #[error(transparent)]
    File(#[from] dexlathe_files::Error),
    #[error(transparent)]
    App(#[from] dexlathe_apk::Error),
    #[error(transparent)]
    Symbols(#[from] dexlathe_symbols::Error),
    #[error(transparent)]
    Report(#[from] dexlathe_report::Error),
    /// Anything else, in words.
    #[error("{0}")]
    Unfit(String),
}

impl Error {
    pub(crate) fn unfit(path: &Path, cause: impl Display) -> Self {
        Self::Unfit(format!("{}: {cause}", path.display()))
    }
}
