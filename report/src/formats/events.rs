//! Start-up, jank and hangs, as tables and as JSON.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::json;

use super::document::Block;
use super::summary::title;
use crate::units::{size, time};
use crate::{Event, EventKind, Profile};

/// How many hangs a table shows, and how many frames of each. JSON has all.
const HANGS: usize = 3;
const FRAMES: usize = 24;

/// The events of these kinds, longest first.
pub fn longest<'a>(profile: &'a Profile, kinds: &[EventKind]) -> Vec<&'a Event> {
    let mut events: Vec<_> = profile.events.iter().filter(|event| kinds.contains(&event.kind)).collect();
    events.sort_by_key(|event| Reverse(event.duration_ns));
    events
}

pub fn blocks(profile: &Profile, most_rows: usize) -> Vec<Block> {
    let lines = profile.events.iter().filter_map(|event| match event.kind {
        EventKind::Startup => {
            Some(format!("Start-up: {} {} (pid {})", time(event.duration_ns), event.text, event.pid))
        }
        EventKind::LastExit => Some(format!("The run before pid {} ended by: {}", event.pid, event.text)),
        _ => None,
    });

    let slow = longest(profile, &[EventKind::SlowMessage, EventKind::SlowFrame]);
    let rows = slow.iter().take(most_rows).map(|event| {
        let heaviest = event.heaviest();
        vec![
            time(event.duration_ns),
            heaviest.map(|call| time(call.self_ns)).unwrap_or_default(),
            size(event.allocated_bytes()),
            heaviest.map(|call| profile[call.name].text.clone()).unwrap_or_default(),
            if event.kind == EventKind::SlowFrame { "frame".into() } else { event.text.clone() },
        ]
    });
    let slow = Block::Table {
        title: title("Slow messages and frames on the main thread", slow.len().min(most_rows), slow.len()),
        figures: vec!["took", "self", "allocated"],
        names: vec!["heaviest method", "message"],
        rows: rows.collect(),
    };

    let hangs = longest(profile, &[EventKind::Hang]);
    let stacks = hangs.iter().take(HANGS).zip(1..).map(|(hang, number)| Block::Table {
        title: format!(
            "Hang {number} of {}: the main thread of pid {} stood for {}{}",
            hangs.len(),
            hang.pid,
            if hang.unfinished { "at least " } else { "" },
            time(hang.duration_ns)
        ),
        figures: Vec::new(),
        names: vec!["at"],
        rows: hang.stack.iter().take(FRAMES).map(|frame| vec![frame.clone()]).collect(),
    });
    [Block::Lines(lines.collect()), slow].into_iter().chain(stacks).collect()
}

pub fn json(profile: &Profile, event: &Event) -> impl Serialize {
    let calls = event.calls.iter().map(|call| {
        json!({
            "name": profile[call.name].text,
            "depth": call.depth,
            "calls": call.calls,
            "total_ns": call.total_ns,
            "self_ns": call.self_ns,
        })
    });
    let allocations = event.allocations.iter().map(|row| {
        json!({
            "method": profile[row.method].text,
            "line": row.line,
            "type": row.type_name,
            "count": row.count,
            "bytes": row.bytes,
        })
    });
    json!({
        "kind": match event.kind {
            EventKind::Startup => "startup",
            EventKind::SlowMessage => "slow_message",
            EventKind::SlowFrame => "slow_frame",
            EventKind::Hang => "hang",
            EventKind::LastExit => "last_exit",
        },
        "pid": event.pid,
        "run": event.run,
        "start_ns": event.start_ns,
        "duration_ns": event.duration_ns,
        "unfinished": event.unfinished,
        "text": event.text,
        "stack": event.stack,
        "calls": calls.collect::<Vec<_>>(),
        "allocations": allocations.collect::<Vec<_>>(),
    })
}
