//! Which methods cost more to time than their times are worth, for `instrument --prune`.

use std::path::Path;

use dexlathe_symbols::{MethodId, MethodSet, Probing};
use foldhash::HashMap;

use crate::{Error, Profile, Sources};

/// A method is brief if its mean call, callees included, takes less than this.
const BRIEF_NS: u64 = 2_000;
/// It is hot if it has this many calls, and one for each `HOT_EVERY_NS` of the time that was recorded.
const HOT_CALLS: u64 = 1_000;
const HOT_EVERY_NS: u64 = 100_000;

impl Profile {
    /// Whether the probes added over a tenth to the time, and hot, brief methods are there to be dropped.
    pub fn is_worth_pruning(&self) -> bool {
        self.totals.probes_ns.sum() > self.totals.self_ns.sum() / 10
            && self.methods.iter().any(|row| row.untimed_calls > HOT_CALLS)
    }
}

/// The methods that the captures in `place` show to be hot and brief. They have names if a symbol file lies
/// among the captures, and otherwise only their numbers in that app.
pub fn hot_and_brief(place: &Path) -> Result<MethodSet, Error> {
    let sources = Sources::open_unless_unnamed(&[place.to_owned()])?;
    let (mut sums, mut recorded_ns) = (HashMap::<u32, [u64; 2]>::default(), 0u64);
    for tree in sources.captures.iter().flat_map(|source| &source.capture.trees) {
        let nodes = tree.nodes.iter().map(|node| (node.method, node.calls, node.total_ns, node.self_ns));
        // A folded method's total counts recursion once, which only makes its calls look briefer.
        let folded = tree.flat.iter().map(|flat| (flat.method, flat.calls, flat.total_ns, flat.self_ns));
        for (method, calls, total_ns, self_ns) in nodes.chain(folded) {
            let [all_calls, all_ns] = sums.entry(method.0).or_default();
            (*all_calls, *all_ns) = (all_calls.saturating_add(calls), all_ns.saturating_add(total_ns));
            recorded_ns = recorded_ns.saturating_add(self_ns);
        }
    }
    let least_calls = HOT_CALLS.max(recorded_ns / HOT_EVERY_NS);
    let chosen = sums.into_iter().filter(|&(_, [calls, ns])| calls >= least_calls && ns / calls < BRIEF_NS);
    let ids = chosen.map(|(id, _)| MethodId(id));
    Ok(match &sources.symbols {
        Some(symbols) => {
            let own =
                ids.filter_map(|id| symbols.method(id)).filter(|method| method.probing == Probing::Timed);
            MethodSet::Named(own.map(|method| method.start.method.to_string()).collect())
        }
        None => {
            let mut conditions = sources.captures.iter().flat_map(|source| &source.capture.conditions);
            let app = conditions.find(|(key, _)| key == "app").map(|(_, hash)| hash.clone());
            MethodSet::Numbered { app: app.unwrap_or_default(), ids: ids.collect() }
        }
    })
}
