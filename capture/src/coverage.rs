//! Coverage: a flag for each block of code, which the app sets with a plain store.
//!
//! The flags are a Java array whose pages are pages of the capture, held by [`Flags`] records. They belong to
//! the innermost span. When that changes, the recorder moves those that are set to [`SpanFlags`] records.

use crate::layout::{CELL, Head, Link, Record};

/// The index of the first flag in the array. The array's ends share pages with other things, so they stay
/// unused, and no Android has larger pages than this.
pub const FIRST_FLAG: u32 = 16 << 10;
/// How many flags a [`SpanFlags`] holds.
pub const FLAGS_PER_RECORD: u32 = 384;

records! {
    /// The start of a record of many cells that holds a part of the array, a byte for each flag.
    Flags = 0xD130 {
        /// The index of the first in the array.
        pub first: u32,
        /// Where they begin, in bytes from the start of the record.
        pub offset: u32,
        /// How many there are.
        pub count: u32,
        /// Unused.
        pub spare: [u32; 12],
    }

    /// Flags that were set while a span was the innermost.
    SpanFlags = 0xD131 {
        /// Unused.
        pub spare_word: u32,
        /// The span, or none; and the index of the first flag in the array.
        pub link: Link,
        /// A bit for each flag, the lowest first.
        pub bits: [u32; 12],
    }
}
