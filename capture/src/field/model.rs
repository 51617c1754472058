//! What a field capture says. A moment is in milliseconds since recording began: there is no time of day.

use alloc::vec::Vec;

use super::{Device, Histogram};

/// One stretch of one run of one process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldCapture {
    /// Matches the symbol file's.
    pub build_id: [u8; 16],
    /// Drawn at random for each run, and tied to nothing else.
    pub run_id: u64,
    /// Counts the run's captures from 0. Each recorded run has a capture 0.
    pub sequence: u32,
    /// What ended the stretch.
    pub trigger: Trigger,
    /// The manifest's `versionCode`, or zero.
    pub version_code: u32,
    /// Android's API level, or zero on another runtime.
    pub api_level: u32,
    /// The share of runs that were being recorded when this one began, in millionths.
    pub rate_ppm: u32,
    /// Whether the process is one of the app's `:named` ones.
    pub is_side_process: bool,
    /// When the stretch ended.
    pub end_ms: u64,
    /// Incidents and samples that there was no room for.
    pub dropped: u64,
    /// The kind of device.
    pub device: Device,
    /// From the start of the process to its first frame. At most one capture of a run has it.
    pub startup_ms: Option<u32>,
    /// Why the run before ended, as one of `ApplicationExitInfo`'s `REASON` constants. At most one has it.
    pub last_exit: Option<u32>,
    /// How long the main thread took over each frame.
    pub frames: Histogram,
    /// The Java heap.
    pub heap: Heap,
    /// What went wrong, in order.
    pub incidents: Vec<Incident>,
    /// The sites that allocated most or keep most alive.
    pub sites: Vec<Site>,
    /// The sites that came under suspicion. Each does so once in a run.
    pub leaks: Vec<Leak>,
}

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $number:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant = $number,)*
        }

        impl $name {
            /// The one with this number, unless only a later release knows it.
            pub fn from_number(number: u64) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// Its name in JSON and in tables.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

numbered! {
    /// What ended a stretch.
    Trigger {
        /// Time passed, or the process ended.
        #[default]
        Routine = 0 "routine",
        /// The app only asks for the sampling rate. **This is no recorded run**, and it has no figures.
        CheckIn = 1 "check_in",
        /// A slow start.
        SlowStart = 2 "slow_start",
        /// A slow frame or message.
        Stall = 3 "stall",
        /// A hang.
        Hang = 4 "hang",
        /// An uncaught exception.
        Crash = 5 "crash",
        /// The heap is nearly full, or the system is short of memory.
        MemoryPressure = 6 "memory_pressure",
        /// A new leak suspect.
        Leak = 7 "leak",
    }
}

numbered! {
    /// A kind of [`Incident`].
    Kind {
        /// The first frame came late.
        SlowStart = 1 "slow_start",
        /// A message on the main thread took long.
        #[default]
        SlowMessage = 2 "slow_message",
        /// So did one that drew a frame.
        SlowFrame = 3 "slow_frame",
        /// The main thread did not answer.
        Hang = 4 "hang",
        /// An exception was not caught.
        Crash = 6 "crash",
    }
}

/// The Java heap during a stretch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heap {
    /// In use at the end.
    pub used_bytes: u64,
    /// The most that was seen in use.
    pub peak_bytes: u64,
    /// The most that the app may use.
    pub limit_bytes: u64,
    /// How many collections there were.
    pub collections: u64,
    /// How many of them a thread had to wait for.
    pub blocking_collections: u64,
    /// The time of all of them.
    pub collection_ms: u64,
}

/// A stall, hang or crash.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Incident {
    /// Which of them.
    pub kind: Kind,
    /// When it ended, or was last seen to go on.
    pub end_ms: u64,
    /// How long it took. Zero for a crash.
    pub duration_ms: u64,
    /// Whether it was still going on.
    pub unfinished: bool,
    /// For a crash, the class of the exception that began it.
    pub exception: Option<NameKey>,
    /// Where the main thread was meanwhile. A crash has one: where that exception was made.
    pub samples: Vec<Sample>,
}

/// A stack, and the time that it stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// The time.
    pub ms: u32,
    /// Innermost first. A very deep stack lacks its outermost frames.
    pub frames: Vec<Frame>,
}

/// A hash of a class's or method's name as the app's DEX has it. The symbol file turns it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameKey(pub u64);

impl NameKey {
    /// The top 56 bits of the 64-bit FNV-1a hash of these parts, one after another.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self(parts.into_iter().flatten().fold(0xcbf2_9ce4_8422_2325, step) >> 8)
    }

    /// The key of a class, named as in `com.example.Cache$Entry`.
    pub fn class(class: impl AsRef<[u8]>) -> Self {
        Self::of([class.as_ref()])
    }

    /// The key of a method. Overloads share it, and lines tell them apart.
    pub fn method(class: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Self {
        Self::of([class.as_ref(), b".", name.as_ref()])
    }
}

/// A line of a stack trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    /// The method.
    pub method: NameKey,
    /// The line as the runtime gave it. Zero if it gave none, and for the platform, whose lines vary by device.
    pub line: u32,
    /// Whether the method is the platform's or ours, and so is not to blame.
    pub is_platform: bool,
}

impl Frame {
    /// The frame for a line of a stack trace.
    pub fn new(class: impl AsRef<[u8]>, name: impl AsRef<[u8]>, line: u32) -> Self {
        const PLATFORM: [&str; 9] = [
            "java.",
            "javax.",
            "jdk.",
            "sun.",
            "libcore.",
            "dalvik.",
            "android.",
            "com.android.",
            "dexlathe.",
        ];
        let is_platform = PLATFORM.iter().any(|start| class.as_ref().starts_with(start.as_bytes()));
        Self { method: NameKey::method(class, name), line: if is_platform { 0 } else { line }, is_platform }
    }
}

/// The objects of one allocation site. Figures are scaled up for sampling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// Its id in the symbol file.
    pub id: u32,
    /// What it allocated during the stretch.
    pub allocated: Objects,
    /// How many objects were freed during the stretch.
    pub freed: u64,
    /// The sum of their lifetimes.
    pub lifetimes_ms: u64,
    /// What had outlived a full collection, at the latest one.
    pub live: Objects,
}

/// Some objects of one site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Objects {
    /// How many.
    pub count: u64,
    /// Their size, for arrays. Zero for other objects, whose size is in the symbol file.
    pub array_bytes: u64,
}

/// A site whose survivors keep growing over full collections.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Leak {
    /// Its id in the symbol file.
    pub site: u32,
    /// By how many objects they grew.
    pub growth: u64,
    /// The survivors at the latest full collection.
    pub live: Objects,
    /// One of the stacks that led to the site, innermost first, if one was taken.
    pub frames: Vec<Frame>,
}
