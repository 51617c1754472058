//! The bytes of a capture, for the recorder and the reader alike.
//!
//! A file is a run of 64-byte cells, little-endian. The first is the [`Header`]. Each record after it
//! starts on a cell with a [`Head`], which is written last; a cell whose tag is zero is unused. A record
//! names its owner by a [`Ref`], and the owner always comes earlier in the file, so there can be no cycle.
//!
//! The format grows by new tags, which older readers skip, and by giving a meaning to `spare` fields,
//! which are zero until then. Times are in ticks of the recorder's clock.

/// The first bytes of a capture.
pub const MAGIC: [u8; 8] = *b"DLCAP\r\n\x1a";
/// Changes only if an older reader would misread a file.
pub const VERSION: u32 = 1;
/// The bytes in a cell.
pub const CELL: usize = 64;
/// A [`Cost`] is in ticks times this.
pub const COST_SCALE: u64 = 1024;
/// The bits of a [`Link::key`] that hold a method or site id. The rest are the recorder's own.
pub const ID_MASK: u32 = (1 << 30) - 1;
/// The bit of an [`Allocation`]'s key that says that its stack was folded away.
pub const FOLDED: u32 = 1 << 31;

macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "std", derive(scroll::Pread, scroll::Pwrite))]
        #[repr(C)]
        $item
    )*};
}

/// A kind of record that fills exactly one cell.
pub trait Record: Copy + Default {
    /// The tag in its [`Head`].
    const TAG: u16;
}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident = $tag:literal { $($fields:tt)* })*) => {$(
        plain! {
            $(#[$doc])*
            pub struct $name {
                /// Its tag and length.
                pub head: Head,
                $($fields)*
            }
        }
        impl Record for $name {
            const TAG: u16 = $tag;
        }
        const _: () = assert!(size_of::<$name>() == CELL);
    )*};
}

plain! {
    /// A record's offset in the file.
    pub struct Ref {
        /// In bytes. Zero names no record.
        pub offset: u32,
    }

    /// The start of each record.
    pub struct Head {
        /// The kind of record.
        pub tag: u16,
        /// Its length in cells, this one included.
        pub cells: u16,
    }

    /// Where a record hangs in a tree.
    pub struct Link {
        /// The record above it.
        pub owner: Ref,
        /// What tells it from the owner's other records.
        pub key: u32,
    }

    /// The first cell of a capture.
    pub struct Header {
        /// [`MAGIC`].
        pub magic: [u8; 8],
        /// [`VERSION`].
        pub version: u32,
        /// The process id.
        pub pid: u32,
        /// Matches the symbol file's.
        pub build_id: [u8; 16],
        /// The clock's rate, or zero if it must be worked out from the [`ClockPair`]s.
        pub ticks_per_second: u64,
        /// When recording began.
        pub start: u64,
        /// The same moment in nanoseconds since 1970.
        pub start_unix_ns: u64,
        /// When the process exited, or zero if it has not, or was killed.
        pub end: u64,
    }

    /// The start of a record of text. The key's bytes follow it, then the value's, in UTF-8.
    pub struct Text {
        /// Its tag, which is one of this type's constants, and its length.
        pub head: Head,
        /// What the text is about.
        pub owner: Ref,
        /// The key's length in bytes.
        pub key_bytes: u32,
        /// The value's length in bytes.
        pub value_bytes: u32,
    }
}

const _: () = assert!(size_of::<Header>() == CELL);

impl Ref {
    /// No record.
    pub const NONE: Self = Self { offset: 0 };
}

impl Text {
    /// A condition of the run. A later one replaces an earlier one with the same key.
    pub const CONDITION: u16 = 0xD180;
    /// The process's name.
    pub const PROCESS_NAME: u16 = 0xD181;
    /// The name of the owner, a [`Thread`]. A later one replaces an earlier one.
    pub const THREAD_NAME: u16 = 0xD182;
    /// A span and its name. The owner is the span that encloses it, if any.
    pub const SPAN: u16 = 0xD183;
    /// Another name for the owner, a span.
    pub const SPAN_NAME: u16 = 0xD190;
    /// What is known of the owner, an [`Event`].
    pub const EVENT: u16 = 0xD191;

    /// Describes a record for `key` and `value`, unless they are too long for one.
    pub fn new(tag: u16, owner: Ref, key: &[u8], value: &[u8]) -> Option<Self> {
        let cells = (size_of::<Self>() + key.len() + value.len()).div_ceil(CELL).try_into().ok()?;
        let (key_bytes, value_bytes) = (key.len() as u32, value.len() as u32);
        Some(Self { head: Head { tag, cells }, owner, key_bytes, value_bytes })
    }
}

impl Samples {
    /// Fewer slow calls than this are chance, and must not be multiplied.
    pub const ENOUGH_SLOW_CALLS: u64 = 8;
}

impl Event {
    /// From the start of the process to its first frame.
    pub const STARTUP: u32 = 1;
    /// A slow message on the main thread.
    pub const SLOW_MESSAGE: u32 = 2;
    /// A slow message that drew a frame.
    pub const SLOW_FRAME: u32 = 3;
    /// The main thread did not answer.
    pub const HANG: u32 = 4;
    /// Why the run before ended.
    pub const LAST_EXIT: u32 = 5;
}

records! {
    /// Something that the framework did. It may own a tree, as a [`Root`] does: a copy of what the main
    /// thread's trees gained meanwhile.
    Event = 0xD120 {
        /// One of this type's constants.
        pub kind: u32,
        /// When it ended, or was last seen to go on.
        pub end: u64,
        /// How long it had taken by then. It may have begun before the recording.
        pub duration_ns: u64,
        /// One if it was still going on.
        pub unfinished: u32,
        /// Unused.
        pub spare: [u32; 9],
    }

    /// Figures for the whole process.
    Status = 0xD101 {
        /// The file is at least this long, unless it was cut.
        pub length: u32,
        /// Calls and allocations that no thread had room to count.
        pub dropped: u64,
        /// Spans, events and clock pairs that there was no room for.
        pub dropped_marks: u64,
        /// Unused.
        pub spare: [u64; 5],
    }

    /// What probes cost, in ticks times [`COST_SCALE`].
    Cost = 0xD102 {
        /// The part of a timed call's probes that falls within its own time.
        pub inside: u32,
        /// The part that falls in its caller's time.
        pub outside: u32,
        /// The probes of a call that is counted but not timed.
        pub untimed: u32,
        /// An allocation probe.
        pub allocation: u32,
        /// The probes of a folded call. The recorder itself takes this out of folded figures.
        pub folded: u32,
        /// Like `inside`, for a rare timed call among untimed ones, which the processor does not expect.
        pub sampled: u32,
        /// Unused.
        pub spare: [u32; 9],
    }

    /// One moment on each clock.
    ClockPair = 0xD103 {
        /// Unused.
        pub spare_word: u32,
        /// The recorder's clock.
        pub ticks: u64,
        /// `CLOCK_MONOTONIC`.
        pub monotonic_ns: u64,
        /// `CLOCK_BOOTTIME`.
        pub boot_ns: u64,
        /// Unused.
        pub spare: [u64; 4],
    }

    /// The process moved into a span, or out of all of them.
    SpanSwitch = 0xD104 {
        /// The innermost span from now on.
        pub span: Ref,
        /// When.
        pub at: u64,
        /// The switch after this one, for the recorder's use.
        pub next: Ref,
        /// Unused.
        pub spare: [u32; 11],
    }

    /// A thread, or several that ran one after another.
    Thread = 0xD105 {
        /// The kernel's id for the latest of them.
        pub tid: u32,
        /// The innermost open [`Node`], or the [`Root`].
        pub current: Ref,
        /// While `fold_start` is set: how many frames are open, folded ones included.
        pub depth: u32,
        /// When it last read the clock.
        pub last: u64,
        /// Calls and allocations that there was no room to count.
        pub dropped: u64,
        /// Long calls that the timeline no longer holds.
        pub dropped_long_calls: u64,
        /// The [`Flat`] of the innermost frame, if that is folded.
        pub current_flat: Ref,
        /// How many threads have used this record.
        pub lives: u32,
        /// When the outermost open folded frame began, or zero.
        pub fold_start: u64,
        /// When it ended, or zero.
        pub end: u64,
    }

    /// The top of one thread's tree for one span.
    Root = 0xD106 {
        /// Unused.
        pub spare_word: u32,
        /// The [`Thread`], and as the key the offset of the span, or zero.
        pub link: Link,
        /// The recorder's own: it treats a root as a [`Node`].
        pub private: [u64; 6],
    }

    /// The calls of one method by one path.
    Node = 0xD107 {
        /// The recorder's own: how many frames of the path repeat a method.
        pub repeats: u8,
        /// The recorder's own: whether only some calls are timed now.
        pub sampling: u8,
        /// The recorder's own: calls go untimed until the low bits of `untimed` are this.
        pub due: u16,
        /// The caller's [`Node`] or the [`Root`], and the method.
        pub link: Link,
        /// Calls that were counted but not timed.
        pub untimed: u64,
        /// Calls that were timed.
        pub timed: u64,
        /// Their time, without that of a call still open.
        pub ticks: u64,
        /// When the open timed call began, or zero.
        pub start: u64,
        /// The time of folded calls made from here, less their probes' cost.
        pub folded: u64,
        /// Time that the recorder took here, beyond the [`Cost`] of probes in the tree.
        pub upkeep: u64,
    }

    /// The timed calls that stand for a [`Node`]'s untimed ones. They are in the node's figures too.
    Samples = 0xD108 {
        /// The recorder's own: for how much more of the node's time every call is timed, to watch for slow ones.
        pub watched_ticks: u32,
        /// The [`Node`].
        pub link: Link,
        /// How many were brief.
        pub calls: u64,
        /// Their time.
        pub ticks: u64,
        /// The recorder's own: the node's timed calls when it was last reviewed.
        pub reviewed_calls: u64,
        /// The recorder's own: the node's time at that moment.
        pub reviewed_ticks: u64,
        /// How many were slow. Other slow calls of the node count too, up to [`Samples::ENOUGH_SLOW_CALLS`].
        pub slow_calls: u64,
        /// The time of the slow samples, with each cut to a limit.
        pub slow_ticks: u64,
    }

    /// The allocations of one site by one path.
    Allocation = 0xD109 {
        /// Unused.
        pub spare_word: u32,
        /// The [`Node`] or [`Root`], and the site, perhaps with [`FOLDED`].
        pub link: Link,
        /// How many objects.
        pub count: u64,
        /// Their size, if the probe knew it.
        pub bytes: u64,
        /// The sum of the arrays' lengths.
        pub length: u64,
        /// Unused.
        pub spare: [u64; 3],
    }

    /// One method's calls on paths that the tree does not hold. Times are less the probes' cost.
    Flat = 0xD10A {
        /// The recorder's own: how many open frames have this method.
        pub active: u32,
        /// The [`Root`], and the method.
        pub link: Link,
        /// How many calls.
        pub calls: u64,
        /// The time of those that had no frame of the same method above them, folded or not.
        pub ticks: u64,
        /// The time for which the method was the innermost frame.
        pub self_ticks: u64,
        /// When the open call that will add to `ticks` began, or zero.
        pub start: u64,
        /// Unused.
        pub spare: [u64; 2],
    }

    /// A call on a thread's timeline. The recorder reuses the oldest once it has many.
    LongCall = 0xD10B {
        /// The kernel's id for the thread.
        pub tid: u32,
        /// The [`Root`] at the time, and the method. The root may lie later in the file.
        pub link: Link,
        /// When it began, or zero while the record is being written.
        pub start: u64,
        /// When it ended.
        pub end: u64,
        /// How many frames were open above it.
        pub depth: u32,
        /// The next in the ring, for the recorder's use.
        pub next: Ref,
        /// Unused.
        pub spare: [u64; 3],
    }
}
