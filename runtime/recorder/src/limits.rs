//! The recorder's bounds and thresholds.

/// The largest capture. All of it is mapped at once, and a 32-bit process has little address space.
pub const FILE_BYTES: u32 = if usize::BITS == 64 { 256 << 20 } else { 64 << 20 };
/// The least that a user may lower that to.
pub const SMALLEST_FILE_BYTES: u32 = 64 << 10;
/// A thread takes room in blocks that double from the first size to the last.
pub const FIRST_BLOCK_BYTES: u32 = 512;
pub const LAST_BLOCK_BYTES: u32 = 64 << 10;

/// Deeper calls are folded.
pub const DEPTH: u32 = 1024;
/// Calls are folded below a path on which this many frames repeat a method.
pub const REPEATS: u8 = 128;

/// A call this long goes on the timeline.
pub const LONG_CALL_NS: u64 = 100_000;
/// How many long calls a thread keeps.
pub const LONG_CALLS: u32 = 16_384;

/// A path is reviewed after this many timed calls. A power of two.
pub const REVIEW_CALLS: u64 = 512;
/// While only some of its calls are timed, it is reviewed after this many of those.
pub const REVIEW_SAMPLES: u64 = 16;
/// A path whose calls take less than this on average is timed only now and then.
pub const BRIEF_NS: u64 = 3_000;
/// The mean number of untimed calls between two samples.
pub const SKIPPED_CALLS: u32 = 128;
/// A sample this long puts its path back to timing every call. It is less than [`LONG_CALL_NS`].
pub const SLOW_SAMPLE_NS: u64 = 50_000;
/// A slow sample stands for other calls as if it took at most this long.
pub const SLOW_SAMPLE_CAP_NS: u64 = 500_000;
/// A slow call has every call of its path timed for this many times as long. So a path that spends over a tenth of its
/// time in slow calls stays timed.
pub const WATCHED_PER_SLOW: u64 = 10;
/// That is, if its samples take this long on average. To time a briefer one costs too much.
pub const WORTH_WATCHING_NS: u64 = 80;
/// The mean gap between such a path's samples, so that its slow calls are found early.
pub const SKIPPED_WATCHED_CALLS: u32 = 32;

/// Up to this many threads have figures of their own. Later ones join an ended thread of a like name.
pub const DISTINCT_THREADS: usize = 256;
/// Past this many, they join any ended thread.
pub const THREAD_FAMILIES: usize = 1024;

/// How many distinct spans a process can have.
pub const SPANS: usize = 16_384;
/// A thread that slept through more span switches than this has that time outside all spans.
pub const REPLAYED_SWITCHES: usize = 64;

/// Once an eighth of the file is used, only an event this long gets a copy of its calls.
pub const LONG_EVENT_NS: u64 = 100_000_000;

/// Longer names and conditions are cut, in UTF-16 units.
pub const TEXT_UNITS: usize = 1 << 20;

/// How many events of each kind the agent keeps.
pub const AGENT_EVENTS: usize = 32_768;
/// With more samples alive than this, a snapshot does not name their sites. ART aborts at twice as many.
pub const LOCAL_REFERENCES: usize = 4_000_000;
