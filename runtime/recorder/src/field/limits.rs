//! The bounds and thresholds of a field build. Times are in milliseconds.

const MINUTE: u64 = 60_000;
pub const DAY: u64 = 24 * 60 * MINUTE;

/// From these lengths on, each is an incident.
pub const SLOW_FRAME: u64 = 50;
pub const SLOW_MESSAGE: u64 = 100;
pub const SLOW_START: u64 = 2000;
pub const HANG: u64 = 2000;
/// A slow message with no sample for this long was not slow: the system had frozen the process.
pub const FROZEN: u64 = 5000;
/// The heap is under pressure if a full collection leaves this share of it in use.
pub const FULL_PERCENT: u64 = 85;

/// How many stacks the ring holds, and how many frames of each.
pub const RING: usize = 128;
pub const FRAMES: usize = 192;
/// An incident keeps its heaviest stacks.
pub const SAMPLES: usize = 16;
/// How many stalls a capture holds. It keeps the longest.
pub const STALLS: usize = 8;
/// How many captures in a run may be for something that went wrong, other than a crash.
pub const URGENT_CAPTURES: u32 = 16;
/// How many crashes a run may have, if the app outlives them.
pub const CRASHES: u32 = 4;

/// How many objects are followed at once. `ObjectSampler.java` has the same number.
pub const OBJECTS: usize = 8192;
/// How many sites have figures, and how many of them a capture lists.
pub const SITES: usize = 8192;
pub const LISTED_SITES: usize = 100;
/// A site is sampled once in this many objects at first, as in `ObjectSampler.java`, and at last.
pub const FIRST_INTERVAL: u32 = 8;
pub const LAST_INTERVAL: u32 = 8192;
/// In between, the interval is this fraction of what the site has allocated so far.
pub const INTERVAL_DIVISOR: u64 = 16;
/// A suspect has grown over this many counts of survivors, and by this many objects.
pub const LEAK_POINTS: usize = 6;
pub const LEAK_OBJECTS: u64 = 64;
/// How many suspects a run reports, and for how many growing sites it keeps a stack.
pub const LEAKS: usize = 32;

/// A run that lasts this long has survived its start.
pub const SURVIVED: u64 = 5000;
/// After this many runs in a row that did not, recording is off for a while, or until the next build.
pub const FAILED_STARTS: u64 = 3;
pub const OFF_AFTER_FAILED_STARTS: u64 = 7 * DAY;

/// A run's first capture is due after this long, and later ones after this much more.
pub const FIRST_STRETCH: u64 = 15_000;
pub const STRETCH: u64 = 30 * MINUTE;
/// A stretch that has lasted this long also ends when the app is hidden.
pub const SHORTEST_STRETCH: u64 = MINUTE;
/// A stall waits this long for others to join it.
pub const GATHERING: u64 = 3000;
/// A stretch in which anything happened is saved as a draft this often.
pub const DRAFTS: u64 = 30_000;

/// How many of an app's processes can record at once.
pub const PROCESSES: u64 = 8;
/// How many captures wait on disk, and how large each may be.
pub const QUEUE: u64 = 32;
pub const CAPTURE_BYTES: usize = 64 << 10;
/// What may be sent in a day. Each request counts for its body, and for a handshake and headers.
pub const DAILY_BYTES: u64 = 1 << 20;
pub const REQUEST_BYTES: u64 = 6 << 10;
/// The wait after a failure doubles from the first of these to the second.
pub const FIRST_BACK_OFF: u64 = MINUTE;
pub const LAST_BACK_OFF: u64 = DAY / 4;
/// An app that has had no reply for this long asks for the rate.
pub const CHECK_IN: u64 = DAY;
