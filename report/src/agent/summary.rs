//! What a table or Markdown says of the agent's findings.

use super::leaks::LEAST_COLLECTIONS;
use super::names::UNKNOWN_TYPE;
use super::{Counted, Findings, RootPath, Source};
use crate::Block;
use crate::units::{count, size, time};

fn place(source: &Source) -> String {
    match &source.caller {
        Some(caller) => format!("{caller} via {}", source.place),
        None => source.place.to_string(),
    }
}

fn named<const N: usize>(figures: [String; N], source: &Source) -> Vec<String> {
    let type_name = source.type_name.as_deref().unwrap_or(UNKNOWN_TYPE);
    figures.into_iter().chain([type_name.to_owned(), place(source)]).collect()
}

fn overview(findings: &Findings) -> Vec<String> {
    let Findings { process, pid, totals, gc, .. } = findings;
    let [bytes, freed, live] = [totals.bytes, totals.freed_bytes, totals.live_bytes].map(size);
    let [starts, ends, loads] =
        [&findings.thread_starts, &findings.thread_ends, &findings.class_loads].map(|all| count(all.count));
    let mut lines = vec![
        format!("The agent, in {process} ({pid}): {bytes} allocated, {freed} freed, {live} live"),
        format!(
            "GC pauses: {}, {} in all, the longest {}",
            count(gc.count),
            time(gc.total_ns),
            time(gc.longest_ns)
        ),
        format!("Threads started: {starts}, ended: {ends}. Classes loaded: {loads}"),
    ];
    let heap = findings.heap.as_ref();
    lines.extend(
        heap.map(|heap| format!("Heap snapshot: {} in {} objects", size(heap.bytes), count(heap.objects))),
    );
    if findings.leak_suspects.is_empty() {
        lines.push(
            if gc.count < LEAST_COLLECTIONS as u64 {
                "Too few collections to find leaks."
            } else {
                "No leak suspects."
            }
            .into(),
        );
    }
    lines
}

pub fn blocks(findings: &Findings, most_rows: usize) -> Vec<Block> {
    let table = Block::tables_of(most_rows);
    let mut suspects = findings.leak_suspects.iter().map(|suspect| {
        let mut row =
            named([suspect.growth_bytes, suspect.site.lives.live_bytes].map(size), &suspect.site.source);
        row.push(suspect.path.as_ref().map_or("(take a heap snapshot to see)".into(), RootPath::to_string));
        row
    });
    let mut sites = findings.sites.iter().map(|site| {
        let lifetime = site.lives.mean_lifetime_ns.map(time).unwrap_or_default();
        named(
            [size(site.lives.live_bytes), count(site.lives.live_count), size(site.lives.bytes), lifetime],
            &site.source,
        )
    });
    let lock =
        |row: &Counted| named([time(row.total_ns), time(row.longest_ns), count(row.count)], &row.source);
    let exception = |row: &Counted| named([count(row.count)], &row.source);
    let method =
        |row: &Counted| vec![time(row.self_ns), time(row.total_ns), count(row.count), place(&row.source)];
    let mut classes = findings.heap.iter().flat_map(|heap| &heap.classes).map(|class| {
        vec![size(class.retained_bytes), size(class.bytes), count(class.count), class.type_name.clone()]
    });
    let retainers = findings.heap.iter().flat_map(|heap| &heap.retainers);
    let mut retainers =
        retainers.map(|retainer| vec![size(retainer.retained_bytes), retainer.path.to_string()]);
    vec![
        Block::Lines(overview(findings)),
        table("Leak suspects", &["growth", "live"], &["type", "site", "held by"], &mut suspects),
        table(
            "The agent's sites by live bytes",
            &["live", "objects", "allocated", "lifetime"],
            &["type", "site"],
            &mut sites,
        ),
        table(
            "Contended locks",
            &["waited", "longest", "waits"],
            &["lock", "site"],
            &mut findings.locks.iter().map(lock),
        ),
        table("Exceptions", &["thrown"], &["type", "site"], &mut findings.exceptions.iter().map(exception)),
        table(
            "Methods, as the agent timed them",
            &["self", "total", "calls"],
            &["method"],
            &mut findings.methods.iter().map(method),
        ),
        table("The heap by class", &["retained", "bytes", "objects"], &["type"], &mut classes),
        table("Largest retainers", &["retained"], &["held by"], &mut retainers),
    ]
}
