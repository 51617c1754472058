//! The selected events, under real names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dexlathe_capture::{self as capture, EventKind, SpanId};
use dexlathe_symbols::{Mapping, Symbols, retrace};

use super::names::Names;
use super::selection::Part;
use crate::model::tree::depth_first;
use crate::{Error, Event, EventAllocation, EventCall};

/// A part's events, unless the selection leaves out the main thread or their time.
pub fn selected<'a>(part: &'a Part) -> impl Iterator<Item = &'a capture::Event> {
    let is_main = |thread: &capture::Thread| thread.tid == part.capture.process.pid;
    let has_main = part.threads().any(is_main) || !part.capture.threads.iter().any(is_main);
    let spans = part.capture.spans.iter().zip(0..).filter(|&(_, id)| part.has_span(Some(SpanId(id))));
    let windows: Vec<_> = spans.flat_map(|(span, _)| &span.intervals).collect();
    part.capture.events.iter().filter(move |event| {
        let start = event.end_ns.saturating_sub(event.duration_ns);
        let overlaps = || windows.iter().any(|window| start < window.end && window.start <= event.end_ns);
        has_main && (part.spans.is_none() || overlaps())
    })
}

pub fn events(parts: &[Part], names: &Names, symbols: Option<&Symbols>) -> Result<Vec<Event>, Error> {
    let all = || parts.iter().flat_map(|part| selected(part).map(move |event| (part, event)));
    let hangs = all().filter(|(_, event)| event.kind == EventKind::Hang);
    let mut stacks = real_stacks(hangs.map(|(_, event)| event.text.as_str()), symbols)?.into_iter();
    let has_messages = |_: &&Symbols| all().any(|(_, event)| event.kind == EventKind::SlowMessage);
    let mapping = symbols.filter(has_messages).map(Symbols::mapping).transpose()?.unwrap_or_default();
    let events = all().map(|(&Part { capture, run, .. }, event)| {
        let is_hang = event.kind == EventKind::Hang;
        Event {
            kind: event.kind,
            pid: capture.process.pid,
            run,
            start_ns: capture.clock.boot_ns(event.end_ns).saturating_sub(event.duration_ns),
            duration_ns: event.duration_ns,
            unfinished: event.unfinished,
            text: match event.kind {
                EventKind::Hang => String::new(),
                EventKind::SlowMessage => real_classes(&event.text, &mapping),
                _ => event.text.clone(),
            },
            stack: is_hang.then(|| stacks.next()).flatten().unwrap_or_default(),
            calls: calls(&event.tree, names),
            allocations: allocations(&event.tree, names),
        }
    });
    Ok(events.collect())
}

/// A message is known by the classes of its handler and its callback.
fn real_classes(message: &str, mapping: &Mapping) -> String {
    message.split(' ').map(|class| mapping.type_name(&format!("L{class};"))).collect::<Vec<_>>().join(" ")
}

/// Retraces all the stacks at once, since each retracing opens the mapping.
fn real_stacks<'a>(
    stacks: impl Iterator<Item = &'a str>,
    symbols: Option<&Symbols>,
) -> Result<Vec<Vec<String>>, Error> {
    const END: &str = "---\n";
    let lines = stacks.flat_map(|stack| stack.split_inclusive('\n').chain([END]));
    let (text, mut real) = (lines.collect::<String>(), Vec::new());
    match symbols.filter(|_| !text.is_empty()) {
        Some(symbols) => _ = retrace(symbols.path(), text.as_bytes(), symbols.path(), &mut real)?,
        None => real = text.into_bytes(),
    }
    let frame = |line: &str| line.trim().trim_start_matches("at ").to_owned();
    let real = String::from_utf8_lossy(&real);
    Ok(real.split_terminator(END).map(|stack| stack.lines().map(frame).collect()).collect())
}

fn calls(tree: &capture::Tree, names: &Names) -> Vec<EventCall> {
    let parents: Vec<_> = tree.nodes.iter().map(|node| node.parent.map(|parent| parent.0)).collect();
    let mut depths = Vec::new();
    for parent in &parents {
        depths.push(parent.map_or(0, |parent| depths[parent as usize] + 1));
    }
    let nodes = depth_first(&parents).into_iter().map(|at| {
        let capture::Node { method, calls, total_ns, self_ns, .. } = tree.nodes[at as usize];
        EventCall { name: names.method(method), depth: Some(depths[at as usize]), calls, total_ns, self_ns }
    });
    let folded = tree.flat.iter().map(|&capture::Flat { method, calls, total_ns, self_ns }| EventCall {
        name: names.method(method),
        depth: None,
        calls,
        total_ns,
        self_ns,
    });
    nodes.chain(folded).collect()
}

fn allocations(tree: &capture::Tree, names: &Names) -> Vec<EventAllocation> {
    let mut sums = BTreeMap::<u32, (u64, u64)>::new();
    for allocation in &tree.allocations {
        let (place, bytes, _) = names.allocation(allocation);
        let sum = sums.entry(place.0).or_default();
        *sum = (sum.0.saturating_add(allocation.count), sum.1.saturating_add(bytes));
    }
    let rows = sums.into_iter().map(|(place, (count, bytes))| {
        let place = names.places[place as usize];
        EventAllocation {
            method: place.method,
            line: place.line,
            type_name: place.type_name.to_owned(),
            count,
            bytes,
        }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.bytes));
    rows
}
