//! What can be wrong with a mapping, a pattern or a symbol file.

use std::path::PathBuf;

/// An input was refused. The message names it and gives the cause.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
pub enum Error {
    #[error(transparent)]
    File(#[from] dexlathe_files::Error),
    #[error("{}:{line}: {cause}", path.display())]
    MappingLine { path: PathBuf, line: usize, cause: String },
    #[error("{}: {cause}", path.display())]
    Mapping { path: PathBuf, cause: String },
    #[error("{}: this mapping is from another build: {evidence}", path.display())]
    OtherBuild { path: PathBuf, evidence: String },
    #[error(transparent)]
    Output(std::io::Error),
    #[error("pattern `{pattern}`: {cause}")]
    Pattern { pattern: String, cause: String },
    #[error("{}: {cause}", path.display())]
    Symbols { path: PathBuf, cause: String },
}
