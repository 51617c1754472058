//! Leak suspects: sites whose survivors keep growing over collections.

use std::cmp::Reverse;

use dexlathe_capture::agent::Happening::Pause;
use dexlathe_capture::agent::{Agent, SiteId};

use super::heap::Graph;
use super::{LiveSite, Suspect};

/// Fewer points than this show no trend.
const POINTS: usize = 4;
const LEAST_GROWTH_BYTES: u64 = 4096;
/// Growth must be this many standard deviations of the sampling error.
const DEVIATIONS: f64 = 3.0;
/// Paths are found for this many suspects.
const SUSPECTS: usize = 100;

/// By how much survivors grew, if they rose through each third of the run and never fell back far.
fn growth(survivors: &[u64], interval: u32) -> Option<u64> {
    // A leak may begin late.
    let start = survivors.iter().position(|&bytes| bytes > 0)?.saturating_sub(1);
    let points = Some(&survivors[start..]).filter(|points| points.len() >= POINTS)?;
    let [first, early, late, last] = [0, 1, 2, 3].map(|thirds| points[(points.len() - 1) * thirds / 3]);
    let growth = last.checked_sub(first)?;
    let rises = |from: u64, to: u64| to > from.saturating_add(growth / 20);
    let noise = (f64::from(interval) * (first as f64 + last as f64)).sqrt();
    (rises(first, early)
        && rises(early, late)
        && rises(late, last)
        && points.windows(2).all(|pair| pair[0].saturating_sub(pair[1]) <= growth / 10)
        && growth >= LEAST_GROWTH_BYTES
        && growth as f64 >= DEVIATIONS * noise)
        .then_some(growth)
}

pub fn suspects(sites: &[(LiveSite, Vec<SiteId>)], agent: &Agent, graph: Option<&Graph>) -> Vec<Suspect> {
    let growing =
        sites.iter().filter_map(|site| Some((growth(&site.0.survivor_bytes, agent.interval)?, site)));
    let mut growing: Vec<_> = growing.collect();
    growing.sort_by_key(|&(growth, _)| Reverse(growth));
    growing.truncate(SUSPECTS);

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
