//! Mapped inputs, and outputs that appear whole or not at all.
//!
//! Every error names the file and the cause.
//!
//! ```
//! use std::io::Write;
//! use dexlathe_files::{Input, Output};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("hello.txt");
//! let mut output = Output::create(&path)?;
//! output.write_all(b"hello")?;
//! assert!(!path.exists());
//! output.commit()?;
//! assert_eq!(&Input::open(&path)?[..], b"hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod staging;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use atomic_write_file::AtomicWriteFile;
use memmap2::Mmap;
pub use staging::Staging;

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What went wrong with it.
    pub cause: io::Error,
}

impl Error {
    /// Names `path` in an I/O error, for use with `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self { path: path.to_owned(), cause }
    }
}

/// A file mapped into memory. It dereferences to its bytes.
#[derive(Debug)]
pub struct Input(Mmap);

impl Input {
    /// Maps the regular file at `path`, read-only.
    #[expect(unsafe_code, reason = "mmap")]
    pub fn open(path: &Path) -> Result<Self, Error> {
        let map = || {
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("not a regular file"));
            }
            // SAFETY: the mapping is read-only, and our outputs replace files instead of writing into them.
            unsafe { Mmap::map(&File::open(path)?) }
        };
        map().map(Self).map_err(Error::at(path))
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// The text of a file that people edit, of at most `limit` bytes. It is UTF-8, unless a byte-order mark says otherwise.
pub fn read_text(path: &Path, limit: usize) -> Result<String, Error> {
    let input = Input::open(path)?;
    if input.len() > limit {
        return Err(Error::at(path)(io::Error::other(format!("is over the limit of {} MiB", limit >> 20))));
    }
    Ok(encoding_rs::UTF_8.decode(&input).0.into_owned())
}

/// A file being written. Until [`commit`](Self::commit), whatever is at its path stays as it was.
#[derive(Debug)]
pub struct Output {
    file: AtomicWriteFile,
    path: PathBuf,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl Output {
    /// Starts a file that will replace `path`, or the file that it links to.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let open = || {
            if path.metadata().is_ok_and(|existing| !existing.is_file()) {
                return Err(io::Error::other("exists and is not a regular file"));
            }
            if path.to_string_lossy().ends_with(std::path::is_separator) {
                return Err(io::Error::other("names a folder, but the output is one file"));
            }
            let is_link = path.is_symlink() && path.exists();
            AtomicWriteFile::options().read(true).open(if is_link {
                path.canonicalize()?
            } else {
                path.to_owned()
            })
        };
        Ok(Self { file: open().map_err(Error::at(path))?, path: path.to_owned(), syncing: None })
    }

    /// Where the file will appear.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file so far, which can also be read.
    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// Starts to bring the bytes so far to the disk, so that [`commit`](Self::commit) has less to wait for.
    pub fn start_sync(&mut self) -> io::Result<()> {
        self.finish_sync()?;
        let file = self.as_file().try_clone()?;
        // Not on a thread that has work to do.
        self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
        Ok(())
    }

    /// Waits for [`start_sync`](Self::start_sync), and gives its outcome.
    pub fn finish_sync(&mut self) -> io::Result<()> {
        self.syncing.take().map_or(Ok(()), |syncing| syncing.join().expect("it only waits"))
    }

    /// Puts the finished file in place.
    pub fn commit(mut self) -> Result<(), Error> {
        self.finish_sync().and_then(|()| self.file.commit()).map_err(Error::at(&self.path))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Output {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// Replaces the file at `path` with `bytes`, whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut output = Output::create(path)?;
    output.write_all(bytes).map_err(Error::at(path))?;
    output.commit()
}

/// Fails if `output` is one of `inputs`, under any name.
pub fn refuse_overwriting(output: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Error> {
    if inputs.into_iter().any(|input| same_file::is_same_file(output, input).unwrap_or(false)) {
        return Err(Error::at(output)(io::Error::other("is also an input; choose another output name")));
    }
    Ok(())
}

/// Whether a file's name ends in `extension`, in capitals or not.
pub fn has_extension(name: impl AsRef<Path>, extension: &str) -> bool {
    name.as_ref().extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
