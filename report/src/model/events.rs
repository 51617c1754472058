//! What an installed app's main thread went through.

pub use dexlathe_capture::EventKind;
pub use dexlathe_symbols::CallKind;

use super::{NameId, Series, sum};

/// The main thread's calls of one method outside the app, from one caller.
///
/// If [`CallKind::always_blocks`], any call makes a row, so their number is as steady as any count. Other kinds
/// have a row only where they were slow.
#[derive(Clone, Debug)]
pub struct BlockingCall {
    /// What was called.
    pub name: NameId,
    /// The app's method that called it, unless that path was folded away.
    pub caller: Option<NameId>,
    /// What it does.
    pub kind: CallKind,
    /// Exactly how often.
    pub calls: Series,
    /// The time of those calls.
    pub total_ns: Series,
}

/// A start-up, a slow message or frame, a hang, or the end of the run before.
#[derive(Clone, Debug)]
pub struct Event {
    /// Which of them.
    pub kind: EventKind,
    /// Its process's id.
    pub pid: u32,
    /// Its process's run.
    pub run: usize,
    /// When it began, on the boot clock.
    pub start_ns: u64,
    /// How long it took, probes included.
    pub duration_ns: u64,
    /// Whether it had not ended by the last known moment.
    pub unfinished: bool,
    /// In words: which message it was, or why the last run ended.
    pub text: String,
    /// For a hang, the main thread's stack under real names, innermost first.
    pub stack: Vec<String>,
    /// The call paths within it, depth first.
    pub calls: Vec<EventCall>,
    /// The allocations within it, most bytes first.
    pub allocations: Vec<EventAllocation>,
}

/// The calls of one method by one path, within an event.
#[derive(Clone, Copy, Debug)]
pub struct EventCall {
    /// The method.
    pub name: NameId,
    /// How many frames lie above it, or none if its path was folded away.
    pub depth: Option<u32>,
    /// Exactly how often it was called.
    pub calls: u64,
    /// The time of those calls.
    pub total_ns: u64,
    /// The part of that spent in no other timed method.
    pub self_ns: u64,
}

/// The allocations of one type at one line, within an event.
#[derive(Clone, Debug)]
pub struct EventAllocation {
    /// The method in which it was written.
    pub method: NameId,
    /// The line, if known.
    pub line: Option<u32>,
    /// The type.
    pub type_name: String,
    /// Exactly how many objects.
    pub count: u64,
    /// Their size.
    pub bytes: u64,
}

impl Event {
    /// The size of all that was allocated within it.
    pub fn allocated_bytes(&self) -> u64 {
        sum(self.allocations.iter().map(|row| row.bytes))
    }

    /// The path with the most self time.
    pub fn heaviest(&self) -> Option<&EventCall> {
        self.calls.iter().max_by_key(|call| call.self_ns)
    }
}
