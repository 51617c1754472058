//! Views that borrow from a file's bytes.
//!
//! [`DexFile::parse`] checks the header and the id tables. Classes, code and debug info are read when asked
//! for, so a tool pays only for what it looks at.

mod annotation;
mod class;
mod code;
mod cursor;
mod debug;
mod file;
mod pools;
mod value;

pub use class::{ClassDef, EncodedField, EncodedMethod, Members};
pub use code::{CodeItem, RawInstruction, StoredTries};
pub(crate) use cursor::{Budget, Cursor};
pub use debug::{DebugEntry, DebugItem};
pub use file::DexFile;
pub(crate) use value::ValueReader;
