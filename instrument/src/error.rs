//! Why an app could not be instrumented.

use std::path::PathBuf;

/// The result of a job, or of a pass's step.
pub type Result<T, E = Error> = std::result::Result<T, E>;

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
    /// A pass has named or built something wrongly.
    #[error(transparent)]
    Dex(#[from] dexlathe_dex::Error),
    /// Smali for the app is at fault.
    #[error(transparent)]
    Smali(#[from] dexlathe_smali_lite::Error),
    /// A pass has ended the job.
    #[error(transparent)]
    Pass(Box<dyn std::error::Error + Send + Sync>),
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
    /// A pass's own error, or its message.
    pub fn pass(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Pass(cause.into())
    }

    pub(crate) fn unfit(path: impl Into<PathBuf>, cause: impl std::fmt::Display) -> Self {
        Self::Unfit { path: path.into(), cause: cause.to_string() }
    }
}
