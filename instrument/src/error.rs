//! Why an app could not be instrumented.

use std::path::PathBuf;

/// An input was refused, or an output could not be written. The message names the file and the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The app could not be read or written.
    #[error(transparent)]
    App(#[from] dexlathe_apk::Error),
    /// A mapping or a pattern is at fault.
    #[error(transparent)]
    Names(#[from] dexlathe_symbols::Error),
    /// Another file could not be written.
    #[error(transparent)]
    File(#[from] dexlathe_files::Error),
    /// The file is readable, but not fit for the job.
    #[error("{}: {cause}", path.display())]
    Unfit {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
}

impl Error {
    pub(crate) fn unfit(path: impl Into<PathBuf>, cause: impl std::fmt::Display) -> Self {
        Self::Unfit { path: path.into(), cause: cause.to_string() }
    }
}
