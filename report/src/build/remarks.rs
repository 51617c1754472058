//! What must be said beside the figures.

use std::collections::BTreeMap;

use super::selection::{Part, Selection};
use crate::model::sum;
use crate::units::count;
use crate::{Losses, Profile};

pub fn losses(parts: &[Part]) -> Losses {
    let trees = || parts.iter().flat_map(Part::trees);
    let folded = trees().flat_map(|tree| &tree.allocations).filter(|allocation| allocation.folded);
    Losses {
        dropped: sum(parts.iter().map(|part| part.capture.losses.dropped)),
        folded_calls: sum(trees().flat_map(|tree| &tree.flat).map(|flat| flat.calls)),
        folded_allocations: sum(folded.map(|allocation| allocation.count)),
        dropped_long_calls: sum(parts.iter().map(|part| part.capture.losses.dropped_long_calls)),
    }
}

pub fn conditions(parts: &[Part]) -> BTreeMap<String, Vec<String>> {
    let mut conditions = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in parts.iter().flat_map(|part| &part.capture.conditions) {
        let values = conditions.entry(key.clone()).or_default();
        if !values.contains(value) {
            values.push(value.clone());
        }
    }
    conditions
}

pub fn damage(parts: &[Part]) -> impl Iterator<Item = String> {
    parts.iter().flat_map(|part| {
        let file = part.source.path.display();
        part.capture
            .damage
            .iter()
            .map(move |what| format!("Damaged, so figures may be short: {file}: {what}."))
    })
}

pub fn notes(profile: &Profile, parts: &[Part], selection: &Selection) -> Vec<String> {
    let Losses { dropped, folded_calls, folded_allocations, dropped_long_calls } = profile.losses;
    let of_captures =
        |loss: fn(&dexlathe_capture::Losses) -> u64| sum(parts.iter().map(|part| loss(&part.capture.losses)));
    let counted = [
        (dropped, "calls and allocations were dropped for lack of room, and are in no figure."),
        (folded_calls, "calls are folded: they are in their methods' figures, but have no call path."),
        (
            folded_allocations,
            "allocations are folded: they are in their sites' figures, but have no call path.",
        ),
        (dropped_long_calls, "long calls were dropped from the timeline. The methods' figures include them."),
        (
            of_captures(|losses| losses.dropped_marks),
            "spans, slow messages or clock readings were dropped for lack of room.",
        ),
        (
            of_captures(|losses| losses.unknown_records),
            "records were skipped that only a later dexlathe can read.",
        ),
    ];
    let mut notes: Vec<_> =
        counted.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{} {what}", count(*n))).collect();
    for (key, values) in profile.conditions.iter().filter(|(_, values)| values.len() > 1) {
        notes.push(format!("The captures differ in {key}: {}.", values.join(", ")));
    }
    notes.extend(
        selection.methods.unmatched().map(|pattern| format!("No method that ran matches {pattern}.")),
    );
    notes
}
