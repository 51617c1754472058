//! A process as lanes.

use super::data::{Labels, Lane, Slice, Timeline};
use crate::{LabelId, Process, Profile};

pub fn of<'a>(profile: &Profile, process: &'a Process, labels: &mut Labels<'a>) -> Timeline<'a> {
    let mut lanes = vec![Lane {
        title: "Spans",
        tid: None,
        slices: slices(process, &process.spans, |name| labels.id(name)),
    }];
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
