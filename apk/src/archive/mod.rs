//! ZIP as Android reads it, and as its signatures need it written.
//!
//! The `zip` crate writes the archives that hold split sets. It cannot serve for an app itself. Android
//! installs packages that it refuses, such as those with a false encryption flag or broken extra fields.
//! Its raw copy takes no alignment, and it takes no data that was deflated elsewhere. And a signature
//! needs the archive's sections as slices, to be hashed on all cores while they are being written.

mod deflate;
mod entry;
mod read;
mod rope;
mod write;

pub(crate) use deflate::{deflate_zlib, inflate_zlib};
pub use entry::Entry;
pub(crate) use read::Archive;
pub(crate) use rope::Rope;
pub(crate) use write::Sections;

const LOCAL_HEADER: u32 = 0x0403_4b50;
const DIRECTORY_HEADER: u32 = 0x0201_4b50;
const END_RECORD: u32 = 0x0605_4b50;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
