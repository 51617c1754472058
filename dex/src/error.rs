//! The crate's error: what is wrong, and where.

use std::fmt;

/// The result of reading, editing or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in a DEX file, or a limit of the format. The caller adds the file's name.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    message: String,
    offset: Option<usize>,
    /// The class or method.
    owner: Option<String>,
    is_limit: bool,
}

impl Error {
    /// An error with no place, such as a pass's reason for leaving a method alone.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), offset: None, owner: None, is_limit: false }))
    }

    #[cold]
    pub(crate) fn at(offset: usize, message: impl fmt::Display) -> Self {
        let mut error = Self::new(message);
        error.0.offset = Some(offset);
        error
    }

    /// Names the class or method, unless a closer one is named already.
    #[cold]
    pub(crate) fn within(mut self, owner: impl fmt::Display) -> Self {
        self.0.owner.get_or_insert_with(|| owner.to_string());
        self
    }

    pub(crate) fn past_limit(mut self) -> Self {
        self.0.is_limit = true;
        self
    }

    /// Whether the file is only past one of our [`limits`](crate::limits), and so may well be valid.
    pub fn is_limit(&self) -> bool {
        self.0.is_limit
    }

    /// The cause alone, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The byte of the file at which the fault lies, if it lies in a file.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(owner) = &self.0.owner {
            write!(f, "{owner}: ")?;
        }
        if let Some(offset) = self.0.offset {
            write!(f, "at byte {offset:#x}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
