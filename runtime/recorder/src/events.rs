//! Events: what the shim sees of the framework, such as a slow message or a hang.

use dexlathe_capture::layout::{Event, Ref, Text};

use crate::process::Process;
use crate::store::{Block, Purpose};
use crate::{clock, limits, probes};

/// Notes an event that ends now. Gives none if there is no room.
pub fn note(process: &Process, kind: u32, duration_ns: u64, text: &[u8]) -> Ref {
    // Slow messages may never stop coming, so they leave room for the rarer kinds.
    let frequent = matches!(kind, Event::SLOW_MESSAGE | Event::SLOW_FRAME);
    let add = || {
        let mut block = Block::single(process.store);
        let end = clock::now();
        process.keep_time(end, &mut block);
        let event = block.add(Event { kind, end, duration_ns, ..Default::default() })?;
        block.add_text(Text::EVENT, event, b"", text);
        Some(event)
    };
    let room = process.store.has_room(if frequent { Purpose::Detail } else { Purpose::Totals });
    room.then(add).flatten().unwrap_or_else(|| {
        process.store.count_dropped_mark();
        Ref::NONE
    })
}

/// Moves the end of an event to now.
pub fn extend(process: &Process, event: Ref, duration_ns: u64, unfinished: bool) {
    if event != Ref::NONE {
        let mut event = process.store.base.get::<Event>(event);
        (event.end, event.duration_ns, event.unfinished) = (clock::now(), duration_ns, unfinished.into());
    }
}

/// Gives `event`, unless it is none, the calling thread's calls and allocations since the last excerpt.
pub fn excerpt(process: &Process, event: Ref) {
    let Some(tree) = probes::tree() else { return };
    let is_worth_room = event != Ref::NONE
        && (process.store.has_room(Purpose::Excerpt)
            || process.store.base.get::<Event>(event).duration_ns >= limits::LONG_EVENT_NS);
    tree.excerpt(if is_worth_room { event } else { Ref::NONE });
}
