//! A process as lanes.

use super::data::{Labels, Lane, Slice, Timeline};
use crate::formats::marks;
use crate::{LabelId, Process, Profile};

pub fn of<'a>(profile: &'a Profile, process: &'a Process, labels: &mut Labels<'a>) -> Timeline<'a> {
    let since = |moment: u64| moment.saturating_sub(process.during.start);
    let marks = marks::of(profile, process).into_iter().map(|marks| Lane {
        title: marks.title,
        tid: None,
        slices: slices(&marks.slices, since, |name| labels.id(name)),
    });
    let threads = process.threads.iter().filter(|thread| !thread.timeline.is_empty()).map(|thread| Lane {
        title: &thread.name,
        tid: Some(thread.tid),
        slices: slices(&thread.timeline, since, |name| LabelId(name.0)),
    });
    let heap = marks::live_heap(profile, process).into_iter();
    let run = if profile.runs > 1 { format!("Run {}: ", process.run + 1) } else { String::new() };
    Timeline {
        title: format!("{run}{} ({})", process.name, process.pid),
        process: &process.name,
        duration: since(process.during.end),
        heap: heap.map(|[moment, bytes]| [since(moment), bytes]).collect(),
        lanes: marks.chain(threads).collect(),
    }
}

fn slices<T: Copy>(
    all: &[crate::Slice<T>],
    since: impl Fn(u64) -> u64,
    mut label: impl FnMut(T) -> LabelId,
) -> Vec<Slice> {
    let slice = |crate::Slice { what, during, depth, unfinished }: &crate::Slice<T>| {
        let (start, end) = (since(during.start), since(during.end));
        Slice(label(*what), start, end.saturating_sub(start), *depth, *unfinished)
    };
    all.iter().map(slice).collect()
}
