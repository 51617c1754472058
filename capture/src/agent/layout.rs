//! The agent's records. Each comes later in the file than those that it names.

use core::ops::RangeInclusive;

use crate::layout::{CELL, Head, Record, Ref};

/// Every tag below lies in this range.
pub const TAGS: RangeInclusive<u16> = 0xD200..=0xD2FF;

/// A text record for a class: its source file as the key, and its descriptor.
pub const CLASS: u16 = 0xD280;
/// A text record for a method of the owner: its name as the key, and its descriptor.
pub const METHOD: u16 = 0xD281;
/// A text record for the threads of one name.
pub const THREAD: u16 = 0xD282;
/// A text record that completes the owner, a class. The key is the `Ref` of its superclass, then those of
/// its interfaces. The value has each field's name and descriptor, each followed by a zero.
pub const FIELDS: u16 = 0xD283;
/// A text record with the next references of the owner, a [`Snapshot`].
///
/// A reference is four LEB128 numbers: its JVMTI kind; its holder's number less the previous reference's,
/// wrapping in 32 bits; its label; and its target's number. Objects count from 1, and a root's holder is 0.
/// A target of 0 is the next new object, and three more numbers follow: the cell of its class, its size,
/// and the cell of its [`Site`] or of the class that it stands for, or 0.
pub const REFERENCES: u16 = 0xD284;

/// Counts of objects are multiplied by this, since a sample stands for a fraction more than one.
pub const COUNT_SCALE: u64 = 256;
/// The step of lifetimes.
pub const LIFETIME_STEP_NS: u64 = 10_000_000;
/// How many windows a [`History`] has.
pub const WINDOWS: usize = 12;
/// The bytes in a unit of [`History::floors`].
pub const FLOOR_UNIT: u64 = 8;

records! {
    /// The agent's settings and sums.
    Totals = 0xD201 {
        /// The mean number of bytes between samples, or zero if every allocation is recorded.
        pub interval: u32,
        /// How often the collector stopped the world.
        pub pauses: u64,
        /// For how long in all.
        pub pause_ticks: u64,
        /// The longest pause.
        pub longest_pause: u64,
        /// Samples, waits, exceptions and calls that there was no room for.
        pub dropped: u64,
        /// How many of the windows of each [`History`] are in use.
        pub windows: u32,
        /// How many collections a window covers.
        pub stride: u32,
        /// How many events of each kind after [`Event::PAUSE`] there were, overwritten ones included.
        pub events: [u32; 3],
        /// Unused.
        pub spare: u32,
    }

    /// The innermost frame of a stack.
    Frame = 0xD202 {
        /// The frame above it, if any.
        pub caller: Ref,
        /// Its method, or none for an outermost frame that stands for those that were cut off.
        pub method: Ref,
        /// Its position in code units.
        pub pc: u32,
        /// Its line, or zero.
        pub line: u32,
        /// Unused.
        pub spare: [u32; 11],
    }

    /// The objects of one class that one stack allocated. Figures are scaled up for sampling.
    Site = 0xD203 {
        /// The thread.
        pub thread: Ref,
        /// The [`Frame`], if there was one.
        pub stack: Ref,
        /// The class.
        pub class: Ref,
        /// How many, times [`COUNT_SCALE`].
        pub count: u64,
        /// Their size.
        pub bytes: u64,
        /// How many were freed, times [`COUNT_SCALE`].
        pub freed_count: u64,
        /// Their size.
        pub freed_bytes: u64,
        /// The sum of their lifetimes in steps, each times its part of `freed_count`.
        pub lifetimes: u64,
        /// The recorder's own: the part of a huge object's size that its tag has no room for.
        pub size_rest: u32,
        /// The recorder's own: whether it had survivors at the latest count.
        pub has_survivors: u32,
    }

    /// The bytes of a [`Site`] that survived collections.
    History = 0xD204 {
        /// The site.
        pub site: Ref,
        /// What it had allocated at the latest pause.
        pub marked: u64,
        /// The least that survived a collection in each window, in [`FLOOR_UNIT`]s.
        pub floors: [u32; 12],
    }

    /// The waits for a lock, the exceptions or the calls of one place.
    Tally = 0xD205 {
        /// The thread.
        pub thread: Ref,
        /// The [`Frame`], if there was one.
        pub stack: Ref,
        /// The class of the lock or the exception.
        pub class: Ref,
        /// How many.
        pub count: u64,
        /// Their time.
        pub ticks: u64,
        /// The part of it spent in no callee.
        pub self_ticks: u64,
        /// The longest.
        pub longest: u64,
        /// One of this type's constants.
        pub kind: u32,
        /// Unused.
        pub spare: [u32; 3],
    }

    /// Something that happened. The recorder reuses the oldest of a kind once it has many.
    Event = 0xD206 {
        /// One of this type's constants.
        pub kind: u32,
        /// When, or zero while the record is being written.
        pub start: u64,
        /// When it ended.
        pub end: u64,
        /// For a pause: the recorded bytes that had survived the collection before it.
        pub survivors: u64,
        /// The thread or the class, which may lie later in the file.
        pub subject: Ref,
        /// The kernel's id for the thread that it happened on.
        pub tid: u32,
        /// Unused.
        pub spare: [u64; 3],
    }

    /// A walk over the live heap.
    Snapshot = 0xD207 {
        /// Whether all its [`REFERENCES`] were written.
        pub complete: u32,
        /// When it began.
        pub at: u64,
        /// Whether the samples of sites that have survivors name them.
        pub has_sites: u32,
        /// Unused.
        pub spare: [u32; 11],
    }
}

impl Tally {
    /// Waits for a contended lock.
    pub const LOCK: u32 = 0;
    /// Thrown exceptions.
    pub const EXCEPTION: u32 = 1;
    /// Calls of the frame's method.
    pub const CALL: u32 = 2;
}

impl Event {
    /// The collector stopped the world.
    pub const PAUSE: u32 = 0;
    /// A thread started.
    pub const THREAD_START: u32 = 1;
    /// A thread ended.
    pub const THREAD_END: u32 = 2;
    /// A class was loaded.
    pub const CLASS_LOAD: u32 = 3;
}
