//! Why a job on the phone could not be done.

/// A failure. Its message names the cause and, where there is one, the way out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// adb, the phone or the user said no.
    #[error("{0}")]
    Refused(String),
    /// A command on the phone did not end in time.
    #[error("the phone did not answer `{0}` in time: unlock it, and check the connection")]
    Timeout(String),
    /// An app could not be read or signed.
    #[error(transparent)]
    App(#[from] dexlathe_apk::Error),
    /// An app could not be instrumented.
    #[error(transparent)]
    Instrument(#[from] dexlathe_instrument::Error),
    /// A symbol file is at fault.
    #[error(transparent)]
    Names(#[from] dexlathe_symbols::Error),
    /// A file on this computer could not be read or written.
    #[error(transparent)]
    File(#[from] dexlathe_files::Error),
}

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an [`Error::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Refused(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &std::path::Path) -> Result<T>;
}

impl<T> At<T> for std::io::Result<T> {
    fn at(self, path: &std::path::Path) -> Result<T> {
        Ok(self.map_err(dexlathe_files::Error::at(path))?)
    }
}
