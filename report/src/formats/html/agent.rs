//! What the JVMTI agent found, as findings.

use std::cmp::Reverse;

use super::data::{Finding, Item};
use super::findings::{finding, simple_name};
use crate::Profile;
use crate::agent::Source;
use crate::units::{size, time};

/// The items of all processes, heaviest first.
fn heaviest<'a>(items: impl Iterator<Item = Item<'a>>) -> Vec<Item<'a>> {
    let mut items: Vec<_> = items.collect();
    items.sort_by_key(|item| Reverse(item.weight));
    items
}

/// Names the app's own method, where the innermost one is the platform's.
fn item(source: &Source, weight: u64, figure: String) -> Item<'_> {
    Item {
        name: &source.caller.as_ref().unwrap_or(&source.place).method,
        detail: source.type_name.as_deref().map(simple_name).unwrap_or_default().to_owned(),
        figure,
        weight,
        ..Item::default()
    }
}

pub fn leaks(profile: &Profile) -> Option<Finding<'_>> {
    let items = profile.agent.iter().flat_map(|found| &found.leak_suspects).map(|suspect| Item {
        note: suspect.path.as_ref().map(|path| format!("Held by {path}")),
        ..item(&suspect.site.source, suspect.growth_bytes, format!("+{}", size(suspect.growth_bytes)))
    });
    finding("Leak suspects", heaviest(items), |sum| {
        format!("What these sites allocate keeps surviving collections, and has grown by {}.", size(sum))
    })
}

pub fn live_sites(profile: &Profile) -> Option<Finding<'_>> {
    let sites = profile.agent.iter().flat_map(|found| &found.sites);
    let items = sites.map(|site| item(&site.source, site.lives.live_bytes, size(site.lives.live_bytes)));
    finding("Still live", heaviest(items), |sum| {
        format!("{} from these sites was not freed, garbage that awaits a collection included.", size(sum))
    })
}

pub fn locks(profile: &Profile) -> Option<Finding<'_>> {
    let locks = profile.agent.iter().flat_map(|found| &found.locks);
    let items = locks.map(|lock| item(&lock.source, lock.total_ns, time(lock.total_ns)));
    finding("Contended locks", heaviest(items), |sum| format!("Threads waited here for {}.", time(sum)))
}
