//! Leak suspects: sites whose survivors keep growing over collections.

use std::cmp::Reverse;

use dexlathe_capture::agent::Happening::Pause;
use dexlathe_capture::agent::{Agent, SiteId};
use dexlathe_capture::growth::Growth;

use super::heap::Graph;
use super::{LiveSite, Suspect};
use crate::limits;

/// Fewer show no trend.
pub const LEAST_COLLECTIONS: usize = 4;

/// By how many bytes survivors grew, if they did as a leak's do.
fn growth(survivors: &[u64], interval: u32) -> Option<u64> {
    Growth { least_points: LEAST_COLLECTIONS, least: 4096, interval: interval.into() }.of(survivors)
}

pub fn suspects(sites: &[(LiveSite, Vec<SiteId>)], agent: &Agent, graph: Option<&Graph>) -> Vec<Suspect> {
    let growing =
        sites.iter().filter_map(|site| Some((growth(&site.0.survivor_bytes, agent.interval)?, site)));
    let mut growing: Vec<_> = growing.collect();
    growing.sort_by_key(|&(growth, _)| Reverse(growth));
    growing.truncate(limits::SUSPECTS);

    let groups: Vec<_> = growing.iter().map(|(_, (_, members))| &members[..]).collect();
    let graph = graph.filter(|graph| graph.snapshot.has_sites && !groups.is_empty());
    let mut held = graph.map(|graph| graph.held_from(&groups)).unwrap_or_default().into_iter();
    // A young collection leaves old garbage, which then looks like survivors. A later snapshot knows better.
    let last_pause = agent.events.iter().rfind(|event| matches!(event.what, Pause { .. }));
    let is_late = graph.zip(last_pause).is_some_and(|(graph, pause)| graph.snapshot.at_ns >= pause.at_ns);
    let suspects = growing.into_iter().filter_map(|(growth_bytes, (site, _))| {
        let (bytes, path) = held.next().unwrap_or_default();
        (!is_late || bytes >= growth_bytes / 2).then(|| Suspect { site: site.clone(), growth_bytes, path })
    });
    suspects.collect()
}

#[cfg(test)]
mod tests {
    use super::growth;

    #[test]
    fn only_lasting_growth_counts() {
        let of = |kilobytes: &[u64], interval| {
            growth(&Vec::from_iter(kilobytes.iter().map(|k| k * 1000)), interval)
        };
        assert_eq!(of(&[10, 20, 30, 40], 0), Some(30_000));
        assert_eq!(of(&[0, 0, 0, 0, 0, 0, 10, 20, 30], 0), Some(30_000));
        assert_eq!(of(&[10, 20, 30], 0), None, "too few collections");
        assert_eq!(of(&[10, 50, 90, 90, 90, 90, 90], 0), None, "a cache that filled");
        assert_eq!(of(&[10, 40, 70, 10, 80, 85, 120], 0), None, "a full collection freed them");
        assert_eq!(of(&[100, 104, 108, 112], 2048), None, "within the sampling error");
    }
}
