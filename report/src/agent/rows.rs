//! The findings of one process.

use std::cmp::Reverse;

use dexlathe_capture::agent::{Happening, Origin, Site, SiteId, Tally};
use foldhash::HashMap;

use super::heap::Graph;
use super::{Counted, Findings, LiveSite, Lives, Occurrence, Occurrences, Pause, Pauses, Recording, leaks};
use crate::model::sum;

pub fn findings(recording: &Recording) -> Findings {
    let Recording { part, agent, names, selection } = recording;
    let top = selection.top.unwrap_or(usize::MAX);
    let groups = groups(recording, agent.sites.iter().map(|site| site.origin));
    let totals = lives(&groups.iter().flatten().map(|&at| &agent.sites[at]).collect::<Vec<_>>());
    let mut sites: Vec<_> = groups.iter().map(|group| site(recording, group)).collect();
    sites.sort_by(|(a, _), (b, _)| {
        let weight = |site: &LiveSite| Reverse((site.lives.live_bytes, site.lives.bytes));
        (weight(a), &a.source).cmp(&(weight(b), &b.source))
    });

    let boot_ns = |moment| part.capture.clock.boot_ns(moment);
    let graph = agent.snapshot.as_ref().map(|snapshot| Graph::new(snapshot, agent, names));
    let leak_suspects = leaks::suspects(&sites, agent, graph.as_ref());
    let occurrences = |count, name: &dyn Fn(Happening) -> Option<String>| {
        let events = agent.events.iter().filter_map(|event| {
            Some(Occurrence { name: name(event.what)?, tid: event.tid, at_ns: boot_ns(event.at_ns) })
        });
        Occurrences { count, events: events.collect() }
    };
    let pauses = agent.events.iter().filter_map(|event| match event.what {
        Happening::Pause { duration_ns, survivors } => {
            Some(Pause { start_ns: boot_ns(event.at_ns), duration_ns, survivor_bytes: survivors })
        }
        _ => None,
    });
    let counts = agent.counts;
    Findings {
        process: part.capture.process.name.clone(),
        pid: part.capture.process.pid,
        run: part.run,
        sample: agent.interval,
        dropped: agent.dropped,
        totals,
        sites: sites.into_iter().take(top).map(|(site, _)| site).collect(),
        leak_suspects,
        gc: Pauses {
            count: counts.pauses,
            total_ns: counts.pause_ns,
            longest_ns: counts.longest_pause_ns,
            pauses: pauses.collect(),
        },
        locks: counted(recording, &agent.locks, top),
        exceptions: counted(recording, &agent.exceptions, top),
        methods: counted(recording, &agent.calls, top),
        thread_starts: occurrences(counts.thread_starts, &|what| match what {
            Happening::ThreadStart(thread) => Some(agent.threads[thread.index()].clone()),
            _ => None,
        }),
        thread_ends: occurrences(counts.thread_ends, &|what| match what {
            Happening::ThreadEnd(thread) => Some(agent.threads[thread.index()].clone()),
            _ => None,
        }),
        class_loads: occurrences(counts.class_loads, &|what| match what {
            Happening::ClassLoad(class) => Some(names.type_name(Some(class)).to_owned()),
            _ => None,
        }),
        heap: graph.map(|graph| graph.summarise(&part.capture.clock, top)),
    }
}

/// The positions of the selected origins, with those of one row together. No group is empty.
fn groups(recording: &Recording, origins: impl Iterator<Item = Origin>) -> Vec<Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::default();
    for (at, origin) in origins.enumerate().filter(|&(_, origin)| recording.selects(origin)) {
        groups.entry(recording.names.group(origin)).or_default().push(at);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_unstable_by_key(|group| group[0]);
    groups
}

fn lives(sites: &[&Site]) -> Lives {
    let total = |figure: fn(&Site) -> f64| sites.iter().map(|site| figure(site)).sum::<f64>();
    let [count, freed_count] = [total(|site| site.count), total(|site| site.freed_count)];
    let bytes = sum(sites.iter().map(|site| site.bytes));
    let freed_bytes = sum(sites.iter().map(|site| site.freed_bytes));
    Lives {
        count: count.round() as u64,
        bytes,
        freed_count: freed_count.round() as u64,
        freed_bytes,
        live_count: (count.round() - freed_count.round()) as u64,
        live_bytes: bytes.saturating_sub(freed_bytes),
        mean_lifetime_ns: (freed_count > 0.0).then(|| (total(|site| site.lifetimes_ns) / freed_count) as u64),
    }
}

fn site(recording: &Recording, group: &[usize]) -> (LiveSite, Vec<SiteId>) {
    let sites: Vec<_> = group.iter().map(|&at| &recording.agent.sites[at]).collect();
    let heaviest = sites.iter().max_by_key(|site| (site.bytes.saturating_sub(site.freed_bytes), site.bytes));
    let points = sites.iter().map(|site| site.survivors.len()).max().unwrap_or(0);
    let survivors = |point| sum(sites.iter().filter_map(|site| site.survivors.get(point).copied()));
    let row = LiveSite {
        source: recording.names.source(heaviest.unwrap_or(&sites[0]).origin),
        lives: lives(&sites),
        survivor_bytes: (0..points).map(survivors).collect(),
    };
    (row, group.iter().map(|&at| SiteId(at as u32)).collect())
}

fn counted(recording: &Recording, tallies: &[Tally], top: usize) -> Vec<Counted> {
    let rows = groups(recording, tallies.iter().map(|tally| tally.origin)).into_iter().filter_map(|group| {
        let all = || group.iter().map(|&at| &tallies[at]);
        Some(Counted {
            source: recording.names.source(all().max_by_key(|tally| (tally.total_ns, tally.count))?.origin),
            count: sum(all().map(|tally| tally.count)),
            total_ns: sum(all().map(|tally| tally.total_ns)),
            self_ns: sum(all().map(|tally| tally.self_ns)),
            longest_ns: all().map(|tally| tally.longest_ns).max()?,
        })
    });
    let mut rows: Vec<_> = rows.filter(|row| row.count > 0).collect();
    rows.sort_by_key(|row| Reverse((row.self_ns, row.total_ns, row.count)));
    rows.truncate(top);
    rows
}
