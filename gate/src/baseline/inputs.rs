//! Telling the app from the captures.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use dexlathe_files::has_extension;
use dexlathe_symbols::Symbols;

/// What a build is measured from. Either the app or the captures may be missing.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The app as it is shipped.
    pub app: Option<PathBuf>,
    /// Its R8 mapping.
    pub mapping: Option<PathBuf>,
    /// Captures, or folders of them.
    pub captures: Vec<PathBuf>,
    /// Their symbol file, unless it lies among them.
    pub symbols: Vec<PathBuf>,
}

impl Inputs {
    /// Takes the first of `paths` as the app, unless it is a capture or a folder of them.
    pub fn of(mut paths: Vec<PathBuf>) -> Self {
        let app = paths.first().is_some_and(|first| is_app(first)).then(|| paths.remove(0));
        Self { app, captures: paths, ..Self::default() }
    }
}

fn is_recorded(file: &Path) -> bool {
    let mut start = [0; 16];
    let is_read = file.is_file() && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    has_extension(file, dexlathe_capture::EXTENSION)
        || is_read && (start.starts_with(&dexlathe_capture::layout::MAGIC) || Symbols::recognises(&start))
}

/// What cannot be read counts as an app, so that opening it tells why.
fn is_app(path: &Path) -> bool {
    let Ok(entries) = fs::read_dir(path) else { return !is_recorded(path) };
    let files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.iter().any(|file| has_extension(file, "apk")) && !files.iter().any(|file| is_recorded(file))
}
