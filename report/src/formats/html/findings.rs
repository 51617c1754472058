//! What the page of a profile opens on: its heaviest parts, in plain words.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::data::{Finding, Item, Link};
use super::{agent, coverage, field, jank};
use crate::units::{count, counted, share, size, time};
use crate::{NameId, Profile};

/// How many items a finding lists.
const ITEMS: usize = 5;

pub fn of_profile(profile: &Profile) -> Vec<Finding<'_>> {
    [
        field::crashes,
        jank::hangs,
        field::leaks,
        agent::leaks,
        jank::start_up,
        jank::slow_messages,
        blocking_calls,
        main_thread,
        methods,
        sites,
        agent::live_sites,
        agent::locks,
        coverage::never_ran,
    ]
    .into_iter()
    .filter_map(|find| find(profile))
    .collect()
}

/// A finding of the first few `items` that weigh anything. `sentence` is given their weight together.
pub fn finding<'a>(
    title: &'static str,
    items: impl IntoIterator<Item = Item<'a>>,
    sentence: impl FnOnce(u64) -> String,
) -> Option<Finding<'a>> {
    let items: Vec<_> = items.into_iter().filter(|item| item.weight > 0).take(ITEMS).collect();
    let weight = items.iter().map(|item| item.weight).reduce(u64::saturating_add)?;
    Some(Finding { title, sentence: sentence(weight), items })
}

/// A type without its package.
pub fn simple_name(type_name: &str) -> &str {
    type_name.rsplit_once('.').map_or(type_name, |(_, name)| name)
}

/// The way to a method's row, if it has one.
pub fn link(profile: &Profile, name: NameId) -> Option<Link> {
    profile.methods.iter().position(|row| row.name == name).map(Link::Methods)
}

/// The methods with the most nanoseconds.
fn slowest(profile: &Profile, times: HashMap<NameId, u64>) -> impl Iterator<Item = Item<'_>> {
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort_unstable_by_key(|&(name, nanoseconds)| (Reverse(nanoseconds), name));
    times.into_iter().take(ITEMS).map(|(name, weight)| Item {
        name: &profile[name].text,
        figure: time(weight),
        weight,
        link: link(profile, name),
        ..Item::default()
    })
}

fn blocking_calls(profile: &Profile) -> Option<Finding<'_>> {
    let items = profile.blocking_calls.iter().map(|row| {
        let caller = row.caller.map(|caller| format!("From {}", profile[caller].text));
        Item {
            name: &profile[row.name].text,
            detail: format!("{}, {}", row.kind.name(), counted(row.calls.median() as usize, "call", "calls")),
            figure: time(row.total_ns.median()),
            // A call that may block matters even if it was quick this time.
            weight: row.total_ns.median().max(1),
            note: caller,
            link: link(profile, row.name),
            ..Item::default()
        }
    });
    finding("Blocking calls on the main thread", items, |_| {
        let all = profile.blocking_calls.iter().map(|row| row.total_ns.median()).fold(0, u64::saturating_add);
        let places = counted(profile.blocking_calls.len(), "place", "places");
        format!("At {places} it waited for something outside the app, for {} in all.", time(all))
    })
}

/// The calls that kept a main thread longest, not counting the long calls within them.
fn main_thread(profile: &Profile) -> Option<Finding<'_>> {
    /// A frame at 60 Hz.
    const FRAME_NS: u64 = 16_666_667;
    let mut longest = HashMap::<_, u64>::default();
    for process in &profile.processes {
        for calls in
            process.threads.iter().filter(|thread| thread.tid == process.pid).map(|main| &main.timeline)
        {
            let (mut own, mut callers) = (Vec::<u64>::new(), Vec::<usize>::new());
            for (at, call) in calls.iter().enumerate() {
                own.push(call.during.end.saturating_sub(call.during.start));
                callers.truncate(call.depth as usize);
                if let Some(&caller) = callers.last() {
                    own[caller] = own[caller].saturating_sub(own[at]);
                }
                callers.push(at);
            }
            for (call, own) in calls.iter().zip(own).filter(|&(_, own)| own > FRAME_NS) {
                longest.entry(call.what).and_modify(|most| *most = own.max(*most)).or_insert(own);
            }
        }
    }
    let methods = counted(longest.len(), "method", "methods");
    finding("Long calls on the main thread", slowest(profile, longest), |_| {
        format!(
            "In one call, {methods} kept it for longer than a 60 Hz frame, not counting long calls within."
        )
    })
}

fn methods(profile: &Profile) -> Option<Finding<'_>> {
    let items = profile.methods.iter().enumerate().map(|(at, row)| Item {
        name: &profile[row.name].text,
        detail: counted(row.calls.median() as usize, "call", "calls"),
        figure: format!("{}{}", if row.untimed_calls > 0 { "~" } else { "" }, time(row.self_ns.median())),
        weight: row.self_ns.median(),
        link: Some(Link::Methods(at)),
        ..Item::default()
    });
    finding("Where the time goes", items.take(ITEMS), |sum| {
        let all = profile.totals.self_ns.median().max(sum);
        format!("{} of the time is spent in these methods themselves, waiting included.", share(sum, all))
    })
}

fn sites(profile: &Profile) -> Option<Finding<'_>> {
    let items = profile.sites.iter().enumerate().map(|(at, row)| Item {
        name: &profile[row.method].text,
        detail: format!("{} × {}", count(row.count.median()), simple_name(&row.type_name)),
        figure: format!("{}{}", if row.bytes_are_lower_bound { "≥" } else { "" }, size(row.bytes.median())),
        weight: row.bytes.median(),
        link: Some(Link::Sites(at)),
        ..Item::default()
    });
    finding("Heaviest allocation sites", items.take(ITEMS), |sum| {
        format!("{} of the bytes are allocated here.", share(sum, profile.totals.bytes.median().max(sum)))
    })
}
