//! Why no report could be made.

use std::path::PathBuf;

/// An input was refused. The message names it and gives the cause.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
pub enum Error {
    #[error(transparent)]
    File(#[from] dexlathe_files::Error),
    #[error(transparent)]
    Symbols(#[from] dexlathe_symbols::Error),
    #[error("{}: {cause}", path.display())]
    Capture { path: PathBuf, cause: dexlathe_capture::Error },
    #[error("{}: {cause}", path.display())]
    FieldCapture { path: PathBuf, cause: dexlathe_capture::field::Error },
    #[error("{places}: no capture here; run the instrumented app first")]
    NoCaptures { places: String },
    #[error(
        "{}: no symbol file lies with this capture; pass `--symbols OUT.symbols`, which `dexlathe instrument` wrote",
        capture.display()
    )]
    NoSymbols { capture: PathBuf },
    #[error(
        "{}: this capture is from another build than {}; a report takes the captures of one build, with its symbol file",
        capture.display(), other.display()
    )]
    OtherBuild { capture: PathBuf, other: PathBuf },
    #[error("the captures have no {kind} `{wanted}`; they have {known}")]
    NothingSelected { kind: &'static str, wanted: String, known: String },
}
