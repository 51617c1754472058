//! The crate's error: a cause, with the places that lead to it in front.

use std::fmt::Display;

/// Why an app could not be read or written, such as `app.apk: classes.dex: the data is cut short`.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<str>);

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with the message `cause`.
    pub fn new(cause: impl Display) -> Self {
        Self(cause.to_string().into())
    }
}

impl From<dexlathe_files::Error> for Error {
    fn from(error: dexlathe_files::Error) -> Self {
        Self::new(error)
    }
}

/// Puts a place in front of an error.
pub(crate) trait Within<T> {
    fn within(self, place: impl Display) -> Result<T>;
}

impl<T, E: Display> Within<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format_args!("{place}: {cause}")))
    }
}

/// Returns an error with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::Error::new(format_args!($($message)*)))
    };
}
pub(crate) use fail;
