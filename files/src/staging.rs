//! Hidden folders in which many files are prepared before they move into place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Error;

const PREFIX: &str = ".dexlathe-";
/// Its owner holds this file's lock, which ends with the process however that ends.
const LOCK: &str = "lock";

/// Those of this process.
static UNFINISHED: Mutex<Vec<Remains>> = Mutex::new(Vec::new());

/// What has to go when the work ends.
#[derive(Debug)]
struct Remains {
    hidden: PathBuf,
    /// The folders that were made to hold it, innermost first.
    made: Vec<PathBuf>,
    lock: File,
}

impl Remains {
    fn remove(self) {
        // Under another name, no thread that is still at work can add to it.
        let aside = self.hidden.with_added_extension("old");
        drop(self.lock);
        _ = fs::remove_dir_all(if fs::rename(&self.hidden, &aside).is_ok() { aside } else { self.hidden });
        _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

fn unfinished() -> MutexGuard<'static, Vec<Remains>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An empty, hidden folder. It goes when it is dropped, and so do the folders made for it, if they are empty.
/// One that a killed process left is removed by the next that is made beside it.
#[derive(Debug)]
pub struct Staging(PathBuf);

impl Staging {
    /// Makes one in `folder`, and makes that if need be.
    pub fn inside(folder: &Path) -> Result<Self, Error> {
        let mut unfinished = unfinished();
        let missing = folder.ancestors().take_while(|folder| !folder.is_empty() && !folder.exists());
        let made = missing.map(Path::to_owned).collect();
        let create = || {
            if folder.exists() && !folder.is_dir() {
                return Err(io::Error::other("exists and is not a folder"));
            }
            fs::create_dir_all(folder)?;
            remove_abandoned(folder)?;
            let hidden = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder)?;
            // It gets its name only once it is held. Some file systems have no locks, and then nobody takes it.
            let lock = tempfile::NamedTempFile::new_in(&hidden)?;
            _ = lock.as_file().lock();
            let lock = lock.persist(hidden.path().join(LOCK))?;
            fs::create_dir(hidden.path().join("work"))?;
            Ok(Remains { hidden: hidden.keep(), made, lock })
        };
        let remains = create().map_err(Error::at(folder))?;
        let path = remains.hidden.join("work");
        unfinished.push(remains);
        Ok(Self(path))
    }

    /// Where the files go.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Removes all of this process's, and ends it with `status`. For when it is interrupted.
    pub fn discard_all_and_exit(status: i32) -> ! {
        let mut unfinished = unfinished();
        unfinished.drain(..).for_each(Remains::remove);
        std::process::exit(status)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        unfinished().extract_if(.., |remains| self.0.starts_with(&remains.hidden)).for_each(Remains::remove);
    }
}

fn remove_abandoned(folder: &Path) -> io::Result<()> {
    let is_ours = |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
    for hidden in fs::read_dir(folder)?.flatten().filter(is_ours).map(|entry| entry.path()) {
        if let Ok(lock) = File::open(hidden.join(LOCK))
            && lock.try_lock().is_ok()
        {
            Remains { hidden, made: Vec::new(), lock }.remove();
        }
    }
    Ok(())
}
