//! What a capture says, as plain owned data. A moment is in nanoseconds since recording began.

use std::ops::Range;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id as an index.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A method in the symbol file. A damaged capture may name one that is not there.
    MethodId
    /// An allocation site in the symbol file. A damaged capture may name one that is not there.
    SiteId
    /// A block's flag, counted from the first. A damaged capture may name one that is not there.
    FlagId
    /// An index into [`Capture::threads`].
    ThreadId
    /// An index into [`Capture::spans`].
    SpanId
    /// An index into [`Tree::nodes`].
    NodeId
}

/// What one process recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Capture {
    /// Matches the symbol file's.
    pub build_id: [u8; 16],
    /// Who recorded it.
    pub process: Process,
    /// How the app was built and run. Each key appears once.
    pub conditions: Vec<(String, String)>,
    /// Relates moments to the system's clocks.
    pub clock: Clock,
    /// What probes cost. It is already out of every `total_ns` and `self_ns`.
    pub cost: ProbeCost,
    /// The threads, in the order of their first probes.
    pub threads: Vec<Thread>,
    /// The spans. One that encloses another comes before it.
    pub spans: Vec<Span>,
    /// One for each thread and span. Each call, allocation and moment is in exactly one.
    pub trees: Vec<Tree>,
    /// What the JVMTI agent recorded, if it ran.
    pub agent: Option<crate::agent::Agent>,
    /// With coverage, each flag that was set, with the innermost span at the time. One may come several times.
    pub coverage: Option<Vec<(Option<SpanId>, FlagId)>>,
    /// What the framework did, by its end.
    pub events: Vec<Event>,
    /// What was folded or dropped.
    pub losses: Losses,
    /// What could not be read, in words. Empty for a sound file.
    pub damage: Vec<String>,
}

/// The recorded process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// Its name.
    pub name: String,
    /// When recording began, in nanoseconds since 1970.
    pub start_unix_ns: u64,
    /// The last known moment.
    pub duration_ns: u64,
    /// Whether it was seen to exit, rather than being killed or still running.
    pub exited: bool,
}

/// Relates moments to the system's clocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clock {
    /// The step of the recorder's clock.
    pub ns_per_tick: f64,
    /// In order of time.
    pub pairs: Vec<ClockPair>,
}

/// One moment on each clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockPair {
    /// Since recording began.
    pub moment_ns: u64,
    /// `CLOCK_MONOTONIC`, which is `System.nanoTime`.
    pub monotonic_ns: u64,
    /// `CLOCK_BOOTTIME`, which system traces use.
    pub boot_ns: u64,
}

impl Clock {
    /// A moment on the boot clock. A later moment never gives an earlier result.
    pub fn boot_ns(&self, moment_ns: u64) -> u64 {
        let after = self.pairs.partition_point(|pair| pair.moment_ns <= moment_ns).max(1);
        let Some(pair) = self.pairs.get(after - 1) else { return moment_ns };
        let boot_ns = i128::from(pair.boot_ns) + i128::from(moment_ns) - i128::from(pair.moment_ns);
        boot_ns.clamp(0, self.pairs.get(after).map_or(u64::MAX, |next| next.boot_ns).into()) as u64
    }
}

/// What probes cost, as the recorder measured it in the app.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProbeCost {
    /// The part of a timed call's probes that falls within its own time.
    pub inside_ns: f64,
    /// The part that falls in its caller's time.
    pub outside_ns: f64,
    /// The probes of a call that is counted but not timed.
    pub untimed_ns: f64,
    /// An allocation probe.
    pub allocation_ns: f64,
}

/// A thread, or several short-lived ones that ran one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thread {
    /// The kernel's id for it, or for the latest of them.
    pub tid: u32,
    /// Its name at its first probe.
    pub name: String,
    /// How many threads these figures are for.
    pub lives: u32,
    /// When it ended, if it has.
    pub end_ns: Option<u64>,
    /// Its finished long calls, by start, and a caller before its callees.
    pub timeline: Vec<LongCall>,
    /// Where it stood at the last known moment, outermost first.
    pub open_frames: Vec<OpenFrame>,
    /// How many more frames were open below those, on a folded path.
    pub open_folded_frames: u32,
    /// The innermost of the folded frames.
    pub open_folded_method: Option<MethodId>,
}

/// A call on the timeline, probes included. One that crosses the edge of a span is cut in two there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LongCall {
    /// What was called.
    pub method: MethodId,
    /// The kernel's id for the thread, which matters where [`Thread::lives`] is above one.
    pub tid: u32,
    /// The innermost span at the time.
    pub span: Option<SpanId>,
    /// How many frames were open above it.
    pub depth: u32,
    /// When it began.
    pub start_ns: u64,
    /// How long it took.
    pub duration_ns: u64,
}

/// A call that had not returned. Its time up to the last known moment is in the tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenFrame {
    /// What was called.
    pub method: MethodId,
    /// When, unless this call was only counted.
    pub start_ns: Option<u64>,
}

/// A named stretch of the run, or several with the same name and parent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// Its name.
    pub name: String,
    /// The span that encloses it. Selecting a span should select those within it too.
    pub parent: Option<SpanId>,
    /// When it was open, in order.
    pub intervals: Vec<Range<u64>>,
}

/// Something that happened on an installed app's main thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// When it ended, or was last seen to go on.
    pub end_ns: u64,
    /// How long it took, probes included. It may have begun before the recording.
    pub duration_ns: u64,
    /// Whether it was still going on.
    pub unfinished: bool,
    /// What [`EventKind`] says.
    pub text: String,
    /// The calls and allocations within it, which [`Capture::trees`] count too. Its thread and span mean nothing.
    pub tree: Tree,
}

/// A kind of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// It ends with the first frame, and its text says where it begins.
    Startup,
    /// Its text has the message's handler and callback.
    SlowMessage,
    /// A slow message that drew a frame.
    SlowFrame,
    /// Its text is the main thread's stack trace.
    Hang,
    /// Its text says why the run before ended.
    LastExit,
}

/// What one thread did while one span was the innermost.
///
/// A method's total, with each moment counted once, is the `total_ns` of its nodes that have no
/// ancestor of the same method, plus the `total_ns` of its [`Flat`]. Its calls and self time are
/// the plain sums over its nodes and its `Flat`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    /// The thread.
    pub thread: ThreadId,
    /// The span, or none for the time outside all of them.
    pub span: Option<SpanId>,
    /// The call paths. A parent comes before its children.
    pub nodes: Vec<Node>,
    /// The allocations.
    pub allocations: Vec<Allocation>,
    /// The calls whose paths were folded away.
    pub flat: Vec<Flat>,
}

/// The calls of one method by one path. `total_ns` is `self_ns`, `folded_ns` and the children's totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// The caller, or none for an outermost frame.
    pub parent: Option<NodeId>,
    /// What was called.
    pub method: MethodId,
    /// Exactly how often. Zero for a call that began before the span did.
    pub calls: u64,
    /// How many of them were counted but not timed. If any were, the times are estimates.
    pub untimed_calls: u64,
    /// Their time with the probes' cost still in it.
    pub raw_ns: u64,
    /// Their time, less the probes' cost.
    pub total_ns: u64,
    /// The part of it spent in no timed callee.
    pub self_ns: u64,
    /// The part of it spent in folded calls, which [`Tree::flat`] breaks down by method.
    pub folded_ns: u64,
}

/// The allocations of one site by one path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// The innermost open frame, or none if no frame was open or the path was folded.
    pub node: Option<NodeId>,
    /// Whether the path was folded away.
    pub folded: bool,
    /// Where.
    pub site: SiteId,
    /// How many objects.
    pub count: u64,
    /// Their size for a `new-array` site. Zero for other sites, whose size is in the symbol file.
    pub bytes: u64,
    /// The sum of their lengths, for a `new-array` site.
    pub length: u64,
}

/// One method's calls on folded paths. Times are less the probes' cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flat {
    /// What was called.
    pub method: MethodId,
    /// Exactly how often.
    pub calls: u64,
    /// The time of the calls that had no frame of the same method above them, in the tree or folded.
    pub total_ns: u64,
    /// The time for which the method was the innermost frame. It can exceed `total_ns`.
    pub self_ns: u64,
}

/// What was folded or dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// Calls that are counted, but have no path.
    pub folded_calls: u64,
    /// Allocations that are counted, but have no path.
    pub folded_allocations: u64,
    /// Calls and allocations that are not counted at all.
    pub dropped: u64,
    /// Long calls that the timelines no longer hold. The trees still count them.
    pub dropped_long_calls: u64,
    /// Spans, events and clock pairs that there was no room for.
    pub dropped_marks: u64,
    /// Records of kinds that only a later release knows.
    pub unknown_records: u64,
}
