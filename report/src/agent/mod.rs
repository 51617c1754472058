//! What the JVMTI agent saw: live bytes, lifetimes, collections, locks, the heap and leak suspects.

mod heap;
mod leaks;
mod model;
mod names;
mod rows;
mod sites;
pub(crate) mod summary;

use dexlathe_capture::agent::Agent;
use dexlathe_symbols::{Mapping, MethodName};

pub use self::model::*;
use self::names::Names;
use crate::build::Part;
use crate::units::{count, size};
use crate::{Profile, Selection};

/// One process that the agent ran in.
struct Recording<'a> {
    part: &'a Part<'a>,
    agent: &'a Agent,
    names: Names<'a>,
    selection: &'a Selection,
}

impl Recording<'_> {
    fn selects(&self, origin: dexlathe_capture::agent::Origin) -> bool {
        let methods = &self.selection.methods;
        let is_selected = |place: &Place| methods.selects(MethodName::parse(&place.method));
        self.part.agent_threads[origin.thread.index()]
            && (methods.is_empty() || is_selected(self.names.own_place(origin.stack)))
    }
}

/// Adds the agent's findings. Its allocations become the profile's sites only if probes counted none.
pub(crate) fn add(profile: &mut Profile, parts: &[Part], mapping: &Mapping, selection: &Selection) {
    let recordings = parts.iter().filter_map(|part| {
        let agent = part.capture.agent.as_ref()?;
        Some(Recording { part, agent, names: Names::new(agent, mapping), selection })
    });
    let recordings: Vec<_> = recordings.collect();
    let failures = profile.conditions.get("agent").into_iter().flatten();
    let failures = failures.filter_map(|state| state.strip_prefix("off: "));
    profile.notes.extend(failures.map(|why| format!("The agent did not run: {why}.")));
    if recordings.is_empty() {
        return;
    }
    if !selection.spans.is_empty() {
        return profile.notes.push("The agent's figures are left out, as they are not split by span.".into());
    }
    let mut trees = parts.iter().flat_map(|part| &part.capture.trees);
    if trees.all(|tree| tree.allocations.is_empty()) {
        sites::add(profile, &recordings, selection);
        profile.notes.push("Allocations are the agent's: they include those inside the framework.".into());
    } else {
        let apart = "The agent's, which include the framework's, are listed apart in the table and in JSON.";
        profile.notes.push(format!("Allocations are the probes': those in the app's own code. {apart}"));
    }
    for recording in &recordings {
        let Agent { dropped, broken_snapshots, interval, .. } = *recording.agent;
        let sampled = format!(
            "The agent sampled about once in {} and scaled up, so its allocation figures are estimates.",
            size(interval.into())
        );
        let notes = [
            (interval > 0, sampled),
            (dropped > 0, format!("The agent dropped {} events for lack of room.", count(dropped))),
            (broken_snapshots > 0, "A heap snapshot was cut short, and is left out.".into()),
        ];
        for (applies, note) in notes {
            if applies && !profile.notes.contains(&note) {
                profile.notes.push(note);
            }
        }
        profile.agent.push(rows::findings(recording));
    }
}
