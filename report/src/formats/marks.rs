//! What a timeline shows of a process besides its threads' calls. Moments are on the boot clock.

use std::ops::Range;

use crate::agent::Pause;
use crate::{Event, EventKind, Process, Profile, Slice};

/// Stretches of one kind, in the order of their starts.
pub struct Marks<'a> {
    pub title: &'static str,
    pub slices: Vec<Slice<&'a str>>,
}

/// The lanes that have anything in them.
pub fn of<'a>(profile: &'a Profile, process: &'a Process) -> Vec<Marks<'a>> {
    let spans = process.spans.iter().map(|Slice { what, during, depth, unfinished }| Slice {
        what: what.as_str(),
        during: during.clone(),
        depth: *depth,
        unfinished: *unfinished,
    });
    let events = |kinds: &[EventKind]| {
        let own = profile.events.iter().filter(|event| (event.pid, event.run) == (process.pid, process.run));
        let wanted = own.filter(|event| kinds.contains(&event.kind));
        in_a_row(wanted.map(|event| (name(event), event.start_ns, event.duration_ns, event.unfinished)))
    };
    let pauses = pauses(profile, process).map(|pause| ("GC pause", pause.start_ns, pause.duration_ns, false));
    let lanes = [
        ("Spans", spans.collect()),
        ("Slow frames and messages", events(&[EventKind::SlowFrame, EventKind::SlowMessage])),
        ("Hangs", events(&[EventKind::Hang])),
        ("GC", in_a_row(pauses)),
    ];
    let filled = lanes.into_iter().filter(|(_, slices): &(_, Vec<_>)| !slices.is_empty());
    filled.map(|(title, slices)| Marks { title, slices }).collect()
}

/// Moments, each with the bytes of recorded objects that survived the collection then.
pub fn live_heap(profile: &Profile, process: &Process) -> Vec<[u64; 2]> {
    // A pause knows what survived the one before it.
    let pairs = pauses(profile, process).zip(pauses(profile, process).skip(1));
    pairs.map(|(pause, next)| [pause.start_ns, next.survivor_bytes]).collect()
}

/// What to call a slow frame, a slow message or a hang.
pub fn name(event: &Event) -> &str {
    match event.kind {
        EventKind::SlowFrame => "Slow frame",
        EventKind::Hang => "Hang",
        _ => &event.text,
    }
}

fn pauses<'a>(profile: &'a Profile, process: &'a Process) -> impl Iterator<Item = &'a Pause> {
    let found = profile.agent.iter().filter(|found| (found.pid, found.run) == (process.pid, process.run));
    found.flat_map(|found| &found.gc.pauses)
}

/// Slices from names, starts, durations and whether unfinished. Each is cut where the next begins.
fn in_a_row<'a>(all: impl Iterator<Item = (&'a str, u64, u64, bool)>) -> Vec<Slice<&'a str>> {
    let slice = |(what, start, duration, unfinished): (_, u64, _, _)| Slice {
        what,
        during: start..start.saturating_add(duration),
        depth: 0,
        unfinished,
    };
    let mut slices: Vec<_> = all.map(slice).collect();
    slices.sort_by_key(|slice| slice.during.start);
    let mut next = u64::MAX;
    for Slice { during: Range { start, end }, .. } in slices.iter_mut().rev() {
        (*end, next) = (next.min(*end), *start);
    }
    slices
}
