//! The files of a field build. They have a fixed set of names, so their number is bounded whatever happens.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::fmt::{self, Write};
use core::iter;

use dexlathe_capture::field::EXTENSION;

use super::limits;
use crate::sys::{self, Text};

#[derive(Clone, Copy)]
pub enum Name {
    State,
    /// Held by the process that writes the draft of the same number.
    Lock(u64),
    Draft(u64),
    /// A file that is being written, with the state locked.
    Unfinished,
    /// The capture with this serial number, until a later one takes its place.
    Queued(u64),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::State => f.write_str("field.state"),
            Self::Lock(process) => write!(f, "field-{process}.lock"),
            Self::Draft(process) => write!(f, "field-{process}.draft"),
            Self::Unfinished => f.write_str("field.new"),
            Self::Queued(serial) => write!(f, "{}.{EXTENSION}", serial % limits::QUEUE),
        }
    }
}

pub struct Folder(Vec<u8>);

impl Folder {
    pub fn create(path: Vec<u8>) -> Option<Self> {
        sys::make_folder(&path)?;
        Some(Self(path))
    }

    /// With a final zero.
    fn path(&self, name: Name) -> Option<Vec<u8>> {
        let mut path = Text(sys::try_collect(self.0.iter().copied())?);
        write!(path, "/{name}\0").ok()?;
        Some(path.0)
    }

    pub fn open(&self, name: Name, flags: c_int) -> Option<File> {
        File::open(&self.path(name)?, flags)
    }

    /// Replaces a file, whole or not at all.
    pub fn write(&self, name: Name, bytes: &[u8]) -> Option<()> {
        self.open(Name::Unfinished, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC)?.write(bytes)?;
        self.rename(Name::Unfinished, name)
    }

    pub fn rename(&self, from: Name, to: Name) -> Option<()> {
        let (from, to) = (self.path(from)?, self.path(to)?);
        // SAFETY: both paths end in a zero.
        (unsafe { libc::rename(from.as_ptr().cast(), to.as_ptr().cast()) } == 0).then_some(())
    }

    pub fn remove(&self, name: Name) {
        if let Some(path) = self.path(name) {
            // SAFETY: the path ends in a zero.
            unsafe { libc::unlink(path.as_ptr().cast()) };
        }
    }
}

pub struct File(c_int);

impl File {
    /// `path` ends in a zero.
    pub fn open(path: &[u8], flags: c_int) -> Option<Self> {
        path.last().filter(|&&last| last == 0)?;
        // SAFETY: the path ends in a zero.
        let file = unsafe { libc::open(path.as_ptr().cast(), flags | libc::O_CLOEXEC, 0o600) };
        (file >= 0).then(|| Self(file))
    }

    /// The first bytes of the file.
    pub fn read(&self, most: usize) -> Option<Vec<u8>> {
        let mut bytes = sys::try_collect(iter::repeat_n(0, most))?;
        // SAFETY: `bytes` is writable.
        let length = unsafe { libc::read(self.0, bytes.as_mut_ptr().cast(), most) };
        bytes.truncate(length.try_into().ok()?);
        Some(bytes)
    }

    /// Writes over the start of the file.
    pub fn write(&self, bytes: &[u8]) -> Option<()> {
        // SAFETY: `bytes` is readable.
        let written = unsafe { libc::pwrite64(self.0, bytes.as_ptr().cast(), bytes.len(), 0) };
        (usize::try_from(written) == Ok(bytes.len())).then_some(())
    }

    /// Takes the file's lock, unless another process has it. It lasts until this is dropped or the process ends.
    pub fn try_lock(&self) -> bool {
        // SAFETY: `flock` has no preconditions.
        unsafe { libc::flock(self.0, libc::LOCK_EX | libc::LOCK_NB) == 0 }
    }

    /// Waits only briefly, since the holder may be a frozen process.
    pub fn lock(self) -> Option<Self> {
        for _ in 0..200 {
            if self.try_lock() {
                return Some(self);
            }
            // SAFETY: `usleep` has no preconditions.
            unsafe { libc::usleep(1000) };
        }
        None
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours. A child of a fork may share it, so closing it need not unlock it.
        unsafe {
            libc::flock(self.0, libc::LOCK_UN);
            libc::close(self.0);
        }
    }
}
