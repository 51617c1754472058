//! Thousands of small files that appear together or not at all.
//!
//! They are written to a hidden folder inside their destination, and moved up once all are there: a few
//! renames if the destination was empty.

mod paths;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use dexlathe_files::{Error, Staging};
pub use paths::paths;

pub struct Folder<'f> {
    root: &'f Path,
    staging: Staging,
    /// Whether `root` has anything that a file could meet.
    is_in_use: bool,
    replaces: bool,
}

impl<'f> Folder<'f> {
    /// Prepares for files at `paths`, which are relative and have no `..`.
    pub fn create(root: &'f Path, paths: &[PathBuf], replaces: bool) -> Result<Self, Error> {
        let staging = Staging::inside(root)?;
        let is_in_use = fs::read_dir(root).map_err(Error::at(root))?.nth(1).is_some();
        let folder = Self { root, staging, is_in_use, replaces };

        let mut packages: Vec<_> = paths.iter().filter_map(|path| path.parent()).collect();
        packages.dedup_by_key(|package| package.as_os_str());
        let packages: BTreeSet<_> = packages.into_iter().flat_map(Path::ancestors).collect();
        for package in packages.into_iter().filter(|package| !package.as_os_str().is_empty()) {
            let place = root.join(package);
            if is_in_use && place.symlink_metadata().is_ok_and(|existing| !existing.is_dir()) {
                return Err(Error::at(&place)(io::Error::other(
                    "is a file or a link, where a package needs a folder",
                )));
            }
            fs::create_dir(folder.staging.path().join(package)).map_err(Error::at(&place))?;
        }
        Ok(folder)
    }

    pub fn add(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let add = || {
            if self.is_in_use && self.has_already(&self.root.join(path), bytes)? {
                return Ok(());
            }
            File::create_new(self.staging.path().join(path))?.write_all(bytes)
        };
        add().map_err(|cause| Error { path: self.root.join(path), cause })
    }

    /// Whether the file at `place` is `bytes`. Anything else there is an error, unless it may be replaced.
    fn has_already(&self, place: &Path, bytes: &[u8]) -> io::Result<bool> {
        match place.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
            Ok(existing) if !existing.is_file() => Err(io::Error::other("exists and is not a regular file")),
            Ok(existing) if existing.len() == bytes.len() as u64 && fs::read(place)? == bytes => Ok(true),
            Ok(_) if self.replaces => Ok(false),
            Ok(_) => Err(io::Error::other(
                "exists with other text, which may be your edit; choose another folder, or add --force",
            )),
        }
    }

    pub fn commit(self) -> Result<(), Error> {
        move_contents(self.staging.path(), self.root)
    }
}

fn move_contents(from: &Path, to: &Path) -> Result<(), Error> {
    let entries =
        fs::read_dir(from).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(Error::at(to))?;
    for entry in entries {
        let place = to.join(entry.file_name());
        if place.is_dir() {
            move_contents(&entry.path(), &place)?;
        } else {
            fs::rename(entry.path(), &place).map_err(Error::at(&place))?;
        }
    }
    Ok(())
}
