//! What a field build found, as findings.

use super::data::{Finding, Item};
use super::findings::{finding, simple_name};
use crate::Profile;
use crate::units::{count, size};

/// How many frames of a stack a finding shows.
const FRAMES: usize = 8;

fn note(stack: &[String]) -> Option<String> {
    (!stack.is_empty()).then(|| stack[..stack.len().min(FRAMES)].join(" ← "))
}

pub fn leaks(profile: &Profile) -> Option<Finding<'_>> {
    let items = profile.field.as_ref()?.leaks.iter().map(|leak| Item {
        name: &leak.place.method,
        detail: format!("{} × {}", count(leak.live_count), simple_name(&leak.type_name)),
        figure: size(leak.live_bytes),
        weight: leak.live_bytes,
        note: note(&leak.stack),
        ..Item::default()
    });
    finding("Leak suspects", items, |_| "What these sites allocate keeps surviving full collections.".into())
}

pub fn crashes(profile: &Profile) -> Option<Finding<'_>> {
    let items = profile.field.as_ref()?.crashes.iter().map(|crash| Item {
        name: crash.cause.as_ref().map_or(&crash.exception, |cause| &cause.method),
        detail: simple_name(&crash.exception).to_owned(),
        weight: 1,
        note: note(&crash.stack),
        ..Item::default()
    });
    finding("Crashes", items, |_| "Nothing caught these exceptions.".into())
}
