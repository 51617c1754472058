//! Where text comes from.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use dexlathe_files::{Error as FileError, has_extension};
use foldhash::HashSet;

use crate::{Result, limits};

/// Smali text with one class or several.
#[derive(Debug, Clone)]
pub enum Source<'t> {
    /// A UTF-8 file, which is read when its turn comes.
    File(PathBuf),
    /// Text in memory.
    Text {
        /// What to call it in a message.
        name: &'t str,
        /// The text.
        text: &'t str,
    },
}

impl Source<'_> {
    /// The files among `paths`, and the `.smali` files at any depth in the folders among them, each once.
    /// Names that start with a dot are passed over. A folder without any is an error.
    pub fn find(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>> {
        let (mut files, mut seen) = (Vec::new(), HashSet::default());
        for path in paths.iter().map(AsRef::as_ref) {
            let (real, mut found) = (path.canonicalize().map_err(FileError::at(path))?, Vec::new());
            if !real.is_dir() {
                found.push((path.to_owned(), real));
            } else {
                walk(path, &real, &mut HashSet::default(), &mut found)?;
            }
            if found.is_empty() {
                return Err(FileError::at(path)(io::Error::other("has no .smali files")).into());
            }
            files.extend(
                found
                    .into_iter()
                    .filter_map(|(path, real)| seen.insert(real.into_os_string()).then_some(path)),
            );
        }
        Ok(files.into_iter().map(Self::File).collect())
    }

    /// The file, if it is one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Text { name, .. } => (*name).to_owned(),
        }
    }

    /// The bytes. Files are small and many, so they are read and not mapped.
    pub(crate) fn read(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Text { text, .. } => Ok(text.as_bytes().into()),
            Self::File(path) => Ok(read_file(path).map_err(FileError::at(path))?.into()),
        }
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= limits::SOURCE_BYTES {
        bytes.reserve_exact(size as usize + 1);
        file.take(limits::SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limits::SOURCE_BYTES {
        return Err(io::Error::other(format!(
            "is over {} MiB, which is the limit",
            limits::SOURCE_BYTES >> 20
        )));
    }
    Ok(bytes)
}

/// Lists each file by the path that the user would type, and by its `real` one. Links are followed once.
fn walk(
    folder: &Path,
    real: &Path,
    visited: &mut HashSet<PathBuf>,
    found: &mut Vec<(PathBuf, PathBuf)>,
) -> Result<()> {
    if !visited.insert(real.to_owned()) {
        return Ok(());
    }
    let list = || -> io::Result<Vec<_>> {
        fs::read_dir(folder)?
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
            .collect()
    };
    let mut entries = list().map_err(FileError::at(folder))?;
    entries.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    for (name, kind) in entries {
        let (path, mut real) = (folder.join(&name), real.join(&name));
        if kind.is_symlink() {
            real = real.canonicalize().unwrap_or(real);
        }
        if kind.is_dir() || kind.is_symlink() && real.is_dir() {
            walk(&path, &real, visited, found)?;
        } else if has_extension(&path, "smali") {
            found.push((path, real));
        }
    }
    Ok(())
}
