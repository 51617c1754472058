//! The profile: what a set of captures says, under real names. Every format is written from it alone.

mod events;
mod series;
pub(crate) mod tree;

use std::collections::BTreeMap;
use std::ops::{AddAssign, Index, Range};
use std::path::PathBuf;

pub use dexlathe_capture::ProbeCost;

pub use self::events::{BlockingCall, CallKind, Event, EventAllocation, EventCall, EventKind};
pub(crate) use self::series::sum;
pub use self::series::{Series, Spread};
pub use self::tree::{Node, Tree};

/// The selected part of some captures. Times are wall time, less the probes' cost.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The instrumented build.
    pub build_id: [u8; 16],
    /// How many runs of the app it covers: the length of each [`Series`].
    pub runs: usize,
    /// The methods that anything below refers to.
    pub names: Vec<Name>,
    /// The methods that ran, most self time first.
    pub methods: Vec<MethodRow>,
    /// The places that allocated, most bytes first.
    pub sites: Vec<SiteRow>,
    /// Who counted those.
    pub allocations_from: crate::agent::AllocationSource,
    /// What the JVMTI agent saw in each process that it ran in.
    pub agent: Vec<crate::agent::Findings>,
    /// What only a field build records.
    pub field: Option<crate::field::Findings>,
    /// Which code ran, in a build with `--coverage`.
    pub coverage: Option<crate::coverage::Coverage>,
    /// The sums over the selected methods and sites, before `top` cut the lists.
    pub totals: Totals,
    /// The call paths, unless [`Selection::without_paths`](crate::Selection) was set.
    pub tracks: Vec<Track>,
    /// The recorded processes, with their timelines, in the order in which they began.
    pub processes: Vec<Process>,
    /// What the main thread of each process went through.
    pub events: Vec<Event>,
    /// The main thread's calls that may block, longest first. Only `instrument --calls` sees them.
    pub blocking_calls: Vec<BlockingCall>,
    /// Each condition's distinct values over the processes. Normally there is one.
    pub conditions: BTreeMap<String, Vec<String>>,
    /// What was folded or dropped.
    pub losses: Losses,
    /// What could not be read, in words.
    pub damage: Vec<String>,
    /// Anything else that a reader of the figures must know, in words.
    pub notes: Vec<String>,
}

/// A position in [`Profile::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(pub u32);

/// A position in [`Profile::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteRowId(pub u32);

/// A method of the source. Methods of the app that share a real name are one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// As in `com.example.Cache$Entry.get(int,java.lang.String)`.
    pub text: String,
    /// Its source file, if known.
    pub file: Option<String>,
    /// Its first line, if known.
    pub line: Option<u32>,
}

/// The calls of one method.
#[derive(Clone, Debug)]
pub struct MethodRow {
    /// The method.
    pub name: NameId,
    /// Exactly how often it was called.
    pub calls: Series,
    /// The time for which it was on the stack, each moment counted once.
    pub total_ns: Series,
    /// The part of that spent in no other timed method.
    pub self_ns: Series,
    /// How many calls were counted but not timed. If any were, its times are estimates.
    pub untimed_calls: u64,
}

/// The allocations of one type at one line of the source.
#[derive(Clone, Debug)]
pub struct SiteRow {
    /// The method in which it was written, even if R8 inlined that.
    pub method: NameId,
    /// The line, if known.
    pub line: Option<u32>,
    /// The type.
    pub type_name: String,
    /// Exactly how many objects.
    pub count: Series,
    /// Their size.
    pub bytes: Series,
    /// Whether `bytes` lacks the fields of a framework class.
    pub bytes_are_lower_bound: bool,
}

/// Sums over rows.
#[derive(Clone, Debug)]
pub struct Totals {
    /// How many methods ran.
    pub methods: usize,
    /// How many sites allocated.
    pub sites: usize,
    /// Calls.
    pub calls: Series,
    /// Self time, over all threads.
    pub self_ns: Series,
    /// Objects allocated.
    pub objects: Series,
    /// Their size.
    pub bytes: Series,
    /// The probes' cost, which is in no other figure.
    pub probes_ns: Series,
}

/// One step of a call path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    /// A method.
    Method(NameId),
    /// An allocation, always directly below its method.
    Site(SiteRowId),
    /// Stands for the frames that the recorder had no room for.
    Folded,
    /// Stands for the methods that the selection leaves out.
    Others,
}

/// What happened on one path, over all runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amounts {
    /// Calls.
    pub calls: u64,
    /// Self time.
    pub self_ns: u64,
    /// Objects allocated.
    pub objects: u64,
    /// Their size.
    pub bytes: u64,
}

impl Amounts {
    /// What one of `runs` runs had on average, to the nearest whole number.
    pub fn mean_of(self, runs: usize) -> Self {
        let mean = |sum: u64| sum.saturating_add(runs as u64 / 2) / runs as u64;
        Self {
            calls: mean(self.calls),
            self_ns: mean(self.self_ns),
            objects: mean(self.objects),
            bytes: mean(self.bytes),
        }
    }
}

impl AddAssign<&Self> for Amounts {
    fn add_assign(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.self_ns = self.self_ns.saturating_add(other.self_ns);
        self.objects = self.objects.saturating_add(other.objects);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

/// The call paths of the threads of one name, in the processes of one name, within one span.
#[derive(Clone, Debug)]
pub struct Track<F = Frame, V = Amounts> {
    /// The processes' name.
    pub process: String,
    /// The threads' name.
    pub thread: String,
    /// The names of the spans that were open, outermost first.
    pub spans: Vec<String>,
    /// The paths. A method's nodes add up to exactly its row's calls and self time, and a site's to its row.
    pub tree: Tree<F, V>,
}

/// A recorded process. Its moments are on the boot clock, in nanoseconds.
#[derive(Clone, Debug)]
pub struct Process {
    /// Its capture.
    pub file: PathBuf,
    /// The run that it belongs to, from 0.
    pub run: usize,
    /// Its id.
    pub pid: u32,
    /// Its name.
    pub name: String,
    /// When recording began, in nanoseconds since 1970.
    pub start_unix_ns: u64,
    /// From then to the last known moment.
    pub during: Range<u64>,
    /// Whether it was seen to exit, rather than being killed or still running.
    pub exited: bool,
    /// What each probe cost in it.
    pub cost: ProbeCost,
    /// Its selected threads.
    pub threads: Vec<Thread>,
    /// Each stretch of each selected span, properly nested.
    pub spans: Vec<Slice<String>>,
}

/// A thread of a process.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    /// The kernel's id for it.
    pub tid: u32,
    /// Its name.
    pub name: String,
    /// Its long calls, properly nested. Unlike all other times, theirs include the probes' cost.
    pub timeline: Vec<Slice<NameId>>,
    /// Where it stood at the last known moment, outermost first.
    pub stack: Vec<Frame>,
}

/// A stretch of a timeline. In a list, one comes before those that lie within it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice<T> {
    /// What went on.
    pub what: T,
    /// When.
    pub during: Range<u64>,
    /// How many slices of the list enclose it.
    pub depth: u32,
    /// Whether it had not ended by the last known moment.
    pub unfinished: bool,
}

/// What was folded or dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// Calls and allocations that are not counted at all.
    pub dropped: u64,
    /// Calls that are counted, but have no path.
    pub folded_calls: u64,
    /// Allocations that are counted, but have no path.
    pub folded_allocations: u64,
    /// Long calls that the timelines no longer hold.
    pub dropped_long_calls: u64,
}

impl Index<NameId> for Profile {
    type Output = Name;

    fn index(&self, id: NameId) -> &Name {
        &self.names[id.0 as usize]
    }
}

impl Index<SiteRowId> for Profile {
    type Output = SiteRow;

    fn index(&self, id: SiteRowId) -> &SiteRow {
        &self.sites[id.0 as usize]
    }
}

impl Profile {
    /// What to call a frame: a method by its name, and a site by its type.
    pub fn label(&self, frame: Frame) -> &str {
        match frame {
            Frame::Method(name) => &self[name].text,
            Frame::Site(site) => &self[site].type_name,
            Frame::Folded => "[folded]",
            Frame::Others => "[others]",
        }
    }

    /// The damage and then the notes: all that should be said beside the figures.
    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        self.damage.iter().chain(&self.notes).map(String::as_str)
    }
}
