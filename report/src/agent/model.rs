//! The agent's findings. They go into JSON as they are, so a field is never renamed.

use std::fmt;

use serde::Serialize;

/// Who counted a profile's allocations. The two are never added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AllocationSource {
    /// Probes, which count exactly those in the app's own code.
    #[default]
    Probes,
    /// The agent, which sees the framework's and the runtime's too.
    Agent,
}

/// What the agent saw in one process. Each list has the heaviest first.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    /// The process's name.
    pub process: String,
    /// Its id.
    pub pid: u32,
    /// The run that it belongs to.
    pub run: usize,
    /// The mean number of bytes between samples, or zero if every allocation was recorded.
    pub sample: u32,
    /// Events that there was no room for.
    pub dropped: u64,
    /// The sums over `sites`, before `top` cut the list.
    pub totals: Lives,
    /// The places that allocated, by live bytes.
    pub sites: Vec<LiveSite>,
    /// The sites whose survivors keep growing.
    pub leak_suspects: Vec<Suspect>,
    /// The collector's pauses.
    pub gc: Pauses,
    /// The waits for contended locks.
    pub locks: Vec<Counted>,
    /// The exceptions, if they were asked for.
    pub exceptions: Vec<Counted>,
    /// The calls, if they were asked for.
    pub methods: Vec<Counted>,
    /// The threads that started.
    pub thread_starts: Occurrences,
    /// The threads that ended.
    pub thread_ends: Occurrences,
    /// The classes that were loaded.
    pub class_loads: Occurrences,
    /// The latest heap snapshot.
    pub heap: Option<Heap>,
}

/// A line of the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    /// As in `com.example.Cache.get(int)`.
    pub method: String,
    /// The line, if known.
    pub line: Option<u32>,
    /// The source file, if known.
    pub file: Option<String>,
}

impl Place {
    pub(crate) fn of(frame: dexlathe_symbols::Frame) -> Self {
        Self { method: frame.method.to_string(), line: frame.line, file: frame.file.map(str::to_owned) }
    }

    /// A text such as `[runtime]`, where there is no method to name.
    pub(crate) fn stand_in(text: &str) -> Self {
        Self { method: text.into(), line: None, file: None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.method)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// Where something happened, and to what.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Source {
    /// The innermost frame.
    #[serde(flatten)]
    pub place: Place,
    /// The innermost frame outside the platform's packages, if that is another.
    pub caller: Option<Place>,
    /// The class of the objects, the lock or the exception.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The heaviest of the stacks that lead here, innermost first.
    pub stack: Vec<String>,
}

/// What became of some objects.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Lives {
    /// How many were allocated.
    pub count: u64,
    /// Their size.
    pub bytes: u64,
    /// How many were freed.
    pub freed_count: u64,
    /// Their size.
    pub freed_bytes: u64,
    /// How many were not, garbage that awaits a collection included.
    pub live_count: u64,
    /// Their size.
    pub live_bytes: u64,
    /// The mean time from allocation to free, of those that were freed.
    pub mean_lifetime_ns: Option<u64>,
}

/// The objects of one type from one place.
#[derive(Clone, Debug, Serialize)]
pub struct LiveSite {
    /// Where, and what.
    #[serde(flatten)]
    pub source: Source,
    /// What became of them.
    #[serde(flatten)]
    pub lives: Lives,
    /// The least bytes that survived in each stretch of collections, and then those that survived the last.
    pub survivor_bytes: Vec<u64>,
}

/// A site whose survivors keep growing.
#[derive(Clone, Debug, Serialize)]
pub struct Suspect {
    /// The site.
    #[serde(flatten)]
    pub site: LiveSite,
    /// By how much they grew.
    pub growth_bytes: u64,
    /// What holds a typical one, if there is a snapshot.
    pub path: Option<RootPath>,
}

/// The shortest chain of strong references from a root to an object.
#[derive(Clone, Debug, Serialize)]
pub struct RootPath {
    /// The kind of root, such as `static field` or `thread`.
    pub root: String,
    /// Each field or array on the way, then the object's type.
    pub steps: Vec<String>,
}

impl fmt::Display for RootPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.root, self.steps.join(" → "))
    }
}

/// The times that the collector stopped the world.
#[derive(Clone, Debug, Serialize)]
pub struct Pauses {
    /// How many.
    pub count: u64,
    /// For how long in all.
    pub total_ns: u64,
    /// The longest.
    pub longest_ns: u64,
    /// The latest of them, in order.
    pub pauses: Vec<Pause>,
}

/// One pause.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Pause {
    /// When, on the boot clock.
    pub start_ns: u64,
    /// For how long.
    pub duration_ns: u64,
    /// The recorded bytes that had survived the collection before.
    pub survivor_bytes: u64,
}

/// The waits, exceptions or calls of one place.
#[derive(Clone, Debug, Serialize)]
pub struct Counted {
    /// Where, and what.
    #[serde(flatten)]
    pub source: Source,
    /// How many.
    pub count: u64,
    /// Their time.
    pub total_ns: u64,
    /// For calls: the part of it spent in no callee.
    pub self_ns: u64,
    /// The longest.
    pub longest_ns: u64,
}

/// The events of one kind.
#[derive(Clone, Debug, Serialize)]
pub struct Occurrences {
    /// How many.
    pub count: u64,
    /// The latest of them, in order.
    pub events: Vec<Occurrence>,
}

/// A thread's start or end, or the loading of a class.
#[derive(Clone, Debug, Serialize)]
pub struct Occurrence {
    /// The thread's or the class's name.
    pub name: String,
    /// The kernel's id for the thread that it happened on.
    pub tid: u32,
    /// When, on the boot clock.
    pub at_ns: u64,
}

/// The objects that strong references could reach at one moment. These figures are not sampled.
#[derive(Clone, Debug, Serialize)]
pub struct Heap {
    /// When, on the boot clock.
    pub at_ns: u64,
    /// How many.
    pub objects: u64,
    /// Their size.
    pub bytes: u64,
    /// By class, most retained bytes first.
    pub classes: Vec<HeapClass>,
    /// The roots and static fields that retain the most.
    pub retainers: Vec<Retainer>,
}

/// The reachable objects of one class.
#[derive(Clone, Debug, Default, Serialize)]
pub struct HeapClass {
    /// The class.
    #[serde(rename = "type")]
    pub type_name: String,
    /// How many.
    pub count: u64,
    /// Their own size.
    pub bytes: u64,
    /// The size of all that can be reached only through one of them, themselves included.
    pub retained_bytes: u64,
}

/// An object that keeps much alive.
#[derive(Clone, Debug, Serialize)]
pub struct Retainer {
    /// The size of all that can be reached only through it, itself included.
    pub retained_bytes: u64,
    /// What holds it.
    pub path: RootPath,
}
