//! A process as lanes.

use super::data::{Labels, Lane, Slice, Timeline};
use crate::agent::Pause;
use crate::{LabelId, Process, Profile};

pub fn of<'a>(profile: &Profile, process: &'a Process, labels: &mut Labels<'a>) -> Timeline<'a> {
    let mut lanes = vec![Lane {
        title: "Spans",
        tid: None,
        slices: slices(process, &process.spans, |name| labels.id(name)),
    }];
    let found = profile.agent.iter().filter(|found| found.pid == process.pid);
    let pauses =
        found.flat_map(|found| &found.gc.pauses).filter(|pause| pause.start_ns >= process.during.start);
    let since = |pause: &Pause| pause.start_ns - process.during.start;
    let collections =
        pauses.clone().map(|pause| Slice(labels.id("GC pause"), since(pause), pause.duration_ns, 0, false));
    lanes.push(Lane { title: "GC", tid: None, slices: collections.collect() });
    lanes.extend(process.threads.iter().map(|thread| Lane {
        title: &thread.name,
        tid: Some(thread.tid),
        slices: slices(process, &thread.timeline, |name| LabelId(name.0)),
    }));
    lanes.retain(|lane| !lane.slices.is_empty());
    let run = if profile.runs > 1 { format!("Run {}: ", process.run + 1) } else { String::new() };
    Timeline {
        title: format!("{run}{} ({})", process.name, process.pid),
        process: &process.name,
        duration: process.during.end.saturating_sub(process.during.start),
        // A pause knows what survived the one before it.
        heap: pauses
            .clone()
            .zip(pauses.skip(1))
            .map(|(pause, next)| [since(pause), next.survivor_bytes])
            .collect(),
        lanes,
    }
}

fn slices<'a, T>(
    process: &Process,
    all: &'a [crate::Slice<T>],
    mut label: impl FnMut(&'a T) -> LabelId,
) -> Vec<Slice> {
    let slice = |crate::Slice { what, during, depth, unfinished }: &'a _| {
        let start = during.start.saturating_sub(process.during.start);
        Slice(label(what), start, during.end.saturating_sub(during.start), *depth, *unfinished)
    };
    all.iter().map(slice).collect()
}
