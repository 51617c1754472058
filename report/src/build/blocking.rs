//! The main thread's calls out of the app, which `instrument --calls` times.

use std::cmp::Reverse;

use dexlathe_symbols::{MethodId, Probing, Symbols};
use foldhash::HashMap;

use super::names::Names;
use super::selection::Part;
use crate::{BlockingCall, Series};

/// A kind of call that need not block is listed if, at one place, it took this long in all and on average.
const NOTABLE_NS: u64 = 1_000_000;
const NOTABLE_EACH_NS: u64 = 50_000;

pub fn calls(parts: &[Part], runs: usize, names: &Names, symbols: Option<&Symbols>) -> Vec<BlockingCall> {
    let Some(symbols) = symbols else { return Vec::new() };
    let kind_of = |id| match symbols.method(MethodId(id))?.probing {
        Probing::Called(kind) => Some(kind),
        _ => None,
    };
    // They follow the app's own methods.
    let kinds: HashMap<u32, _> =
        (0..symbols.method_count() as u32).rev().map_while(|id| Some((id, kind_of(id)?))).collect();
    let mut rows = HashMap::default();
    for part in parts.iter().filter(|_| !kinds.is_empty()) {
        let capture = part.capture;
        for tree in
            part.trees().filter(|tree| capture.threads[tree.thread.index()].tid == capture.process.pid)
        {
            let with_path = tree.nodes.iter().map(|node| {
                let caller = node.parent.map(|parent| tree.nodes[parent.index()].method);
                (node.method, caller, node.calls, node.total_ns)
            });
            let folded = tree.flat.iter().map(|flat| (flat.method, None, flat.calls, flat.total_ns));
            for (method, caller, calls, total_ns) in with_path.chain(folded) {
                let Some(&kind) = kinds.get(&method.0) else { continue };
                let (name, caller) = (names.method(method), caller.map(|caller| names.method(caller)));
                let row = rows.entry((name, caller)).or_insert_with(|| BlockingCall {
                    name,
                    caller,
                    kind,
                    calls: Series::zeros(runs),
                    total_ns: Series::zeros(runs),
                });
                row.calls.add(part.run, calls);
                row.total_ns.add(part.run, total_ns);
            }
        }
    }
    let is_notable = |row: &BlockingCall| {
        let (calls, total_ns) = (row.calls.sum(), row.total_ns.sum());
        total_ns >= NOTABLE_NS && total_ns / calls.max(1) >= NOTABLE_EACH_NS
    };
    let mut rows: Vec<_> =
        rows.into_values().filter(|row| row.kind.always_blocks() || is_notable(row)).collect();
    rows.sort_by_key(|row| {
        (Reverse(row.total_ns.sum()), names.text(row.name), row.caller.map(|id| names.text(id)))
    });
    rows
}
