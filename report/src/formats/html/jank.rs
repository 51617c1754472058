//! Start-up, slow frames and hangs, as findings.

use std::cmp::Reverse;

use super::data::{Finding, Item, Step};
use super::findings::{finding, link};
use crate::formats::events::longest;
use crate::formats::marks;
use crate::model::tree::Growing;
use crate::units::{counted, size, time};
use crate::{Event, EventKind, Frame, NameId, Profile, Series, Track};

/// How many calls are shown inside an item, and how many frames of a hang's stack.
const CALLS: usize = 8;
const FRAMES: usize = 16;

/// The calls of one method by one path. Lists of them are depth first.
#[derive(Clone, Copy)]
struct Call {
    name: NameId,
    depth: u32,
    calls: u64,
    total_ns: u64,
}

/// The outermost calls of the start-up, on the main thread if it made any.
pub fn start_up(profile: &Profile) -> Option<Finding<'_>> {
    let during = |track: &&Track| track.spans.iter().any(|span| span == "startup");
    let is_main = |track: &Track| {
        let processes = profile.processes.iter().filter(|process| process.name == track.process);
        let mut threads = processes.flat_map(|process| process.threads.iter().map(move |own| (process, own)));
        threads.any(|(process, own)| own.tid == process.pid && own.name == track.thread)
    };
    let (main, others): (Vec<_>, Vec<_>) = profile.tracks.iter().filter(during).partition(|own| is_main(own));
    let (tracks, place) = if main.is_empty() { (others, "") } else { (main, " of the main thread") };
    let calls = merged(&tracks, profile.runs);
    let mut steps: Vec<_> = calls.chunk_by(|_, next| next.depth > 0).collect();
    steps.sort_by_key(|step| Reverse(step[0].total_ns));
    let items = steps.into_iter().map(|step| Item {
        name: &profile[step[0].name].text,
        detail: counted(step[0].calls as usize, "call", "calls"),
        figure: time(step[0].total_ns),
        weight: step[0].total_ns,
        link: link(profile, step[0].name),
        inside: heaviest(profile, &step[1..]),
        ..Item::default()
    });
    let whole = start_up_time(profile).map(|whole| format!("Start-up took {}. ", time(whole.median())));
    finding("Slowest start-up steps", items, |sum| {
        format!("{}These calls take {}{place}.", whole.unwrap_or_default(), time(sum))
    })
}

/// How long each start-up took.
pub fn start_up_time(profile: &Profile) -> Option<Series> {
    let events = longest(profile, &[EventKind::Startup]);
    let mut times = Series::zeros(events.len());
    events.iter().enumerate().for_each(|(at, event)| times.add(at, event.duration_ns));
    (!events.is_empty()).then_some(times)
}

pub fn slow_messages(profile: &Profile) -> Option<Finding<'_>> {
    let slow = longest(profile, &[EventKind::SlowFrame, EventKind::SlowMessage]);
    let items = slow.iter().map(|event| {
        let calls = event.calls.iter().map(|call| Call {
            name: call.name,
            depth: call.depth.unwrap_or(0),
            calls: call.calls,
            total_ns: if call.depth.is_some() { call.total_ns } else { call.self_ns },
        });
        let bytes = event.allocated_bytes();
        let allocated = if bytes > 0 { format!(", allocating {}", size(bytes)) } else { String::new() };
        let cause = event.heaviest().map(|call| call.name);
        Item {
            name: cause.map_or("[no timed call]", |name| &profile[name].text),
            link: cause.and_then(|name| link(profile, name)),
            note: Some(format!("{} {}{allocated}", marks::name(event), moment(profile, event))),
            inside: heaviest(profile, &calls.collect::<Vec<_>>()),
            ..item(event)
        }
    });
    let frames = slow.iter().filter(|event| event.kind == EventKind::SlowFrame).count();
    finding("Slowest frames and messages", items, |_| {
        let (frames, others) = (counted(frames, "frame", "frames"), slow.len() - frames);
        let others = counted(others, "other message", "other messages");
        format!("{frames} and {others} took over 16.7 ms. Each is named by the method with most of its time.")
    })
}

pub fn hangs(profile: &Profile) -> Option<Finding<'_>> {
    let hangs = longest(profile, &[EventKind::Hang]);
    let items = hangs.iter().map(|hang| {
        // A frame is `method(file:line)`.
        let frames = hang.stack.iter().take(FRAMES).map(|frame| Step {
            name: frame,
            figure: frame.rsplit_once('(').map_or("", |(_, place)| place.trim_end_matches(')')).to_owned(),
            ..Step::default()
        });
        Item {
            name: hang.stack.first().map_or("[no stack]", String::as_str),
            detail: moment(profile, hang),
            inside: frames.collect(),
            ..item(hang)
        }
    });
    finding("Hangs", items, |_| {
        let times = if hangs.len() == 1 { "once".into() } else { counted(hangs.len(), "time", "times") };
        format!("The main thread stopped answering {times}. This is where it stood.")
    })
}

fn item<'a>(event: &Event) -> Item<'a> {
    let figure = format!("{}{}", if event.unfinished { "≥" } else { "" }, time(event.duration_ns));
    Item { figure, weight: event.duration_ns, ..Item::default() }
}

/// When it began, as the timeline counts.
fn moment(profile: &Profile, event: &Event) -> String {
    let process = profile.processes.iter().find(|own| (own.pid, own.run) == (event.pid, event.run));
    let since = event.start_ns.saturating_sub(process.map_or(0, |process| process.during.start));
    let run = if profile.runs > 1 { format!(" of run {}", event.run + 1) } else { String::new() };
    format!("at {}{run}", time(since))
}

/// The calls of `tracks` in a mean run.
fn merged(tracks: &[&Track], runs: usize) -> Vec<Call> {
    let mut tree = Growing::<_, crate::Amounts>::with_capacity(0);
    tracks.iter().for_each(|track| tree.absorb(&track.tree, |&frame| frame, |sum, own| *sum += own));
    let (mut calls, mut callers) = (Vec::new(), Vec::<(u32, u64)>::new());
    // Backwards, a node comes right after all that lies below it.
    for node in tree.finish().nodes.iter().rev() {
        let own = node.own.mean_of(runs);
        let mut total_ns = own.self_ns;
        while let Some((_, below)) = callers.pop_if(|(depth, _)| *depth > node.depth) {
            total_ns = total_ns.saturating_add(below);
        }
        callers.push((node.depth, total_ns));
        if let Frame::Method(name) = node.frame {
            calls.push(Call { name, depth: node.depth, calls: own.calls, total_ns });
        }
    }
    calls.reverse();
    calls
}

/// The few calls that explain the most. One that only hands its time on to a single callee explains nothing.
fn heaviest<'a>(profile: &'a Profile, calls: &[Call]) -> Vec<Step<'a>> {
    let (mut explained, mut callers) = (Vec::<u64>::new(), Vec::<usize>::new());
    for (at, call) in calls.iter().enumerate() {
        while callers.pop_if(|caller| calls[*caller].depth >= call.depth).is_some() {}
        if let Some(&caller) = callers.last() {
            explained[caller] = explained[caller].min(calls[caller].total_ns.saturating_sub(call.total_ns));
        }
        explained.push(call.total_ns);
        callers.push(at);
    }
    let least = explained.iter().max().map_or(0, |most| most / 100);
    let mut shown: Vec<_> = (0..calls.len()).filter(|&at| explained[at] > least).collect();
    shown.sort_by_key(|&at| Reverse(explained[at]));
    shown.truncate(CALLS);

    let (mut steps, mut open) = (Vec::new(), Vec::new());
    for (at, call) in calls.iter().enumerate() {
        while open.pop_if(|depth| *depth >= call.depth).is_some() {}
        if shown.contains(&at) {
            steps.push(Step {
                name: &profile[call.name].text,
                depth: open.len(),
                detail: counted(call.calls as usize, "call", "calls"),
                figure: time(call.total_ns),
            });
            open.push(call.depth);
        }
    }
    steps
}
