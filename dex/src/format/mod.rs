//! The format's raw definitions, shared by reading and writing.
//!
//! See <https://source.android.com/docs/core/runtime/dex-format>.

mod access;
mod checksum;
mod fields;
mod items;
mod opcode;

pub use access::Access;
pub(crate) use checksum::{adler32, join_adler32};
pub use items::*;
pub use opcode::{Flow, Format, Kind, Opcode, RegisterUse};
