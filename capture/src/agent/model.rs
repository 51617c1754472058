//! What the agent recorded, as plain owned data.

use super::Snapshot;

ids! {
    /// An index into [`Agent::classes`].
    ClassId
    /// An index into [`Agent::methods`].
    MethodId
    /// An index into [`Agent::frames`].
    FrameId
    /// An index into [`Agent::threads`].
    ThreadId
    /// An index into [`Agent::sites`].
    SiteId
}

/// What the agent recorded in one process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Agent {
    /// The mean number of bytes between samples, or zero if every allocation was recorded.
    pub interval: u32,
    /// The classes that anything below names.
    pub classes: Vec<Class>,
    /// The methods that anything below names.
    pub methods: Vec<Method>,
    /// The stacks. A caller comes before its callees.
    pub frames: Vec<Frame>,
    /// The names of threads.
    pub threads: Vec<String>,
    /// The allocations.
    pub sites: Vec<Site>,
    /// The waits for contended locks.
    pub locks: Vec<Tally>,
    /// The exceptions, if they were asked for.
    pub exceptions: Vec<Tally>,
    /// The calls, if they were asked for.
    pub calls: Vec<Tally>,
    /// The latest events of each kind, in order of time.
    pub events: Vec<Event>,
    /// How many events there were in all.
    pub counts: Counts,
    /// How many collections each of [`Site::survivors`] covers, but for the last.
    pub stride: u32,
    /// The latest snapshot that is whole.
    pub snapshot: Option<Snapshot>,
    /// How many snapshots were cut short.
    pub broken_snapshots: u32,
    /// Samples, waits, exceptions and calls that there was no room for.
    pub dropped: u64,
}

/// How many events there were, whether or not [`Agent::events`] still has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// How often the collector stopped the world.
    pub pauses: u64,
    /// For how long in all.
    pub pause_ns: u64,
    /// The longest pause.
    pub longest_pause_ns: u64,
    /// Threads that started.
    pub thread_starts: u64,
    /// Threads that ended.
    pub thread_ends: u64,
    /// Classes that were loaded.
    pub class_loads: u64,
}

/// A class, as the app names it. Only a snapshot fills in its supertypes and fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Class {
    /// As in `Ljava/lang/String;`.
    pub descriptor: String,
    /// Its source file, if known.
    pub file: Option<String>,
    /// The class that it extends.
    pub superclass: Option<ClassId>,
    /// The interfaces that it names itself.
    pub interfaces: Vec<ClassId>,
    /// The name and descriptor of each field that it declares, in JVMTI's order.
    pub fields: Vec<(String, String)>,
}

/// A method, as the app names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method {
    /// Its class.
    pub class: ClassId,
    /// Its name.
    pub name: String,
    /// As in `(I)V`.
    pub descriptor: String,
}

/// The innermost frame of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The frame above it.
    pub caller: Option<FrameId>,
    /// None for an outermost frame that stands for those that were cut off.
    pub method: Option<MethodId>,
    /// Its position in code units.
    pub pc: u32,
    /// Its line, if known.
    pub line: Option<u32>,
}

/// Where something happened, and to what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The thread.
    pub thread: ThreadId,
    /// The innermost frame, if there was one.
    pub stack: Option<FrameId>,
    /// The class of the object, the lock or the exception.
    pub class: Option<ClassId>,
}

/// The objects of one class that one stack allocated. Figures are scaled up for sampling.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// Where, and what.
    pub origin: Origin,
    /// How many.
    pub count: f64,
    /// Their size.
    pub bytes: u64,
    /// How many were freed.
    pub freed_count: f64,
    /// Their size.
    pub freed_bytes: u64,
    /// The sum of their lifetimes.
    pub lifetimes_ns: f64,
    /// The least bytes that survived in each stretch of collections, and then those that survived the last.
    pub survivors: Vec<u64>,
}

/// The waits, exceptions or calls of one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    /// Where, and what.
    pub origin: Origin,
    /// How many.
    pub count: u64,
    /// Their time.
    pub total_ns: u64,
    /// The part of it spent in no callee.
    pub self_ns: u64,
    /// The longest.
    pub longest_ns: u64,
}

/// Something that happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub at_ns: u64,
    /// The kernel's id for the thread that it happened on.
    pub tid: u32,
    /// What.
    pub what: Happening,
}

/// A kind of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Happening {
    /// The collector stopped the world.
    Pause {
        /// For how long.
        duration_ns: u64,
        /// The recorded bytes that had survived the collection before.
        survivors: u64,
    },
    /// A thread started.
    ThreadStart(ThreadId),
    /// A thread ended.
    ThreadEnd(ThreadId),
    /// A class was loaded.
    ClassLoad(ClassId),
}

impl Agent {
    /// The frames of a stack, innermost first.
    pub fn stack(&self, innermost: Option<FrameId>) -> impl Iterator<Item = FrameId> {
        std::iter::successors(innermost, |frame| self.frames[frame.index()].caller)
    }
}
