//! Each process with its threads' long calls and its spans, on the boot clock.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use dexlathe_capture::{self as capture, Clock, LongCall};

use super::names::Names;
use super::rows::Rows;
use super::selection::Part;
use crate::{Frame, Process, Slice, Thread};

pub fn process(part: &Part, rows: &Rows, names: &Names) -> Process {
    let capture::Capture { process, clock, .. } = part.capture;
    let selected =
        part.capture.spans.iter().zip(0..).filter(|&(_, id)| part.has_span(Some(capture::SpanId(id))));
    let mut spans: Vec<_> = selected
        .flat_map(|(span, id)| span.intervals.iter().map(move |during| (span, id, during.clone())))
        .map(|(span, depth, during)| Slice { what: span.name.clone(), during, depth, unfinished: false })
        .collect();
    nest(&mut spans);
    let everything = 0..u64::MAX;
    let windows: Vec<_> = match part.spans {
        Some(_) => spans.iter().filter(|span| span.depth == 0).map(|span| span.during.clone()).collect(),
        None => vec![everything],
    };

    // One record of the capture may serve several short-lived threads, so calls are sorted by their own id.
    let mut threads = BTreeMap::<u32, Thread>::new();
    for record in part.threads() {
        let new = |tid| Thread { tid, name: record.name.clone(), ..Thread::default() };
        threads.entry(record.tid).or_insert_with(|| new(record.tid)).stack = stack(record, rows, names);
        for (call, unfinished) in calls(part, record, &windows) {
            let what = names.method(call.method);
            if rows.shows(what) {
                let slice = Slice { what, during: call.start_ns..end(&call), depth: call.depth, unfinished };
                threads.entry(call.tid).or_insert_with(|| new(call.tid)).timeline.push(slice);
            }
        }
    }
    for thread in threads.values_mut() {
        nest(&mut thread.timeline);
        to_boot_clock(&mut thread.timeline, clock);
    }
    to_boot_clock(&mut spans, clock);
    Process {
        file: part.source.path.clone(),
        run: part.run,
        pid: process.pid,
        name: process.name.clone(),
        start_unix_ns: process.start_unix_ns,
        during: clock.boot_ns(0)..clock.boot_ns(process.duration_ns),
        exited: process.exited,
        cost: part.capture.cost,
        threads: threads.into_values().collect(),
        spans,
    }
}

fn stack(thread: &capture::Thread, rows: &Rows, names: &Names) -> Vec<Frame> {
    let shown = |method| Some(names.method(method)).filter(|&name| rows.shows(name)).map(Frame::Method);
    let mut stack: Vec<_> = thread.open_frames.iter().filter_map(|frame| shown(frame.method)).collect();
    stack.extend((thread.open_folded_frames > 1).then_some(Frame::Folded));
    stack.extend(thread.open_folded_method.and_then(shown));
    stack
}

fn end(call: &LongCall) -> u64 {
    call.start_ns.saturating_add(call.duration_ns)
}

/// A thread's selected calls, and whether each is unfinished. Those that the edge of a span cut are joined.
fn calls(part: &Part, thread: &capture::Thread, windows: &[Range<u64>]) -> Vec<(LongCall, bool)> {
    let mut calls: Vec<_> =
        thread.timeline.iter().filter(|call| part.has_span(call.span)).map(|&call| (call, false)).collect();
    let last = part.capture.process.duration_ns;
    for (frame, depth) in thread.open_frames.iter().zip(0..) {
        let Some(since) = frame.start_ns else { continue };
        for window in windows.iter().filter(|window| since < window.end) {
            let (start_ns, end) = (since.max(window.start), last.min(window.end));
            let duration_ns = end.saturating_sub(start_ns);
            let call =
                LongCall { method: frame.method, tid: thread.tid, span: None, depth, start_ns, duration_ns };
            calls.push((call, end == last));
        }
    }
    if !part.capture.spans.is_empty() {
        calls.sort_by_key(|(call, _)| (call.tid, call.depth, call.start_ns));
        calls.dedup_by(|(next, unfinished), (call, whole_unfinished)| {
            let continues = (next.tid, next.depth, next.method, next.start_ns)
                == (call.tid, call.depth, call.method, end(call))
                && (next.span != call.span || *unfinished);
            if continues {
                (call.duration_ns, call.span, *whole_unfinished) =
                    (end(next) - call.start_ns, next.span, *unfinished);
            }
            continues
        });
    }
    calls
}

/// Sorts slices, cuts each to fit in the one that it starts in, and replaces its depth, which until then
/// only breaks ties, by the number that enclose it.
fn nest<T>(slices: &mut [Slice<T>]) {
    slices.sort_by_key(|slice| (slice.during.start, Reverse(slice.during.end), slice.depth));
    let mut ends: Vec<u64> = Vec::new();
    for slice in slices {
        while ends.pop_if(|end| *end <= slice.during.start).is_some() {}
        slice.during.end =
            slice.during.end.min(ends.last().copied().unwrap_or(u64::MAX)).max(slice.during.start);
        slice.depth = ends.len() as u32;
        ends.push(slice.during.end);
    }
}

fn to_boot_clock<T>(slices: &mut [Slice<T>], clock: &Clock) {
    for Slice { during, .. } in slices {
        *during = clock.boot_ns(during.start)..clock.boot_ns(during.end);
    }
}
