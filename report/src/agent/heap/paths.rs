//! The shortest path from a root, in words.

use dexlathe_capture::agent::Link;
use foldhash::HashMap;

use super::{Graph, ROOTS, fields};
use crate::agent::RootPath;
use crate::limits::END_STEPS;
use crate::units::count;

impl Graph<'_> {
    /// The path to each of `objects`, all of which can be reached.
    pub(super) fn paths(&self, objects: &[u32]) -> Vec<RootPath> {
        let chains = objects.iter().map(|&object| {
            let holder =
                |&node: &u32| Some(self.nodes[node as usize].holder).filter(|&holder| holder != ROOTS);
            let mut chain: Vec<_> = std::iter::successors(Some(object), holder).collect();
            chain.reverse();
            let skipped = chain.len().saturating_sub(2 * END_STEPS);
            if skipped > 0 {
                chain.drain(END_STEPS..END_STEPS + skipped);
            }
            (chain, skipped)
        });
        let chains: Vec<_> = chains.collect();

        let mut links: HashMap<u32, Link> =
            chains.iter().flat_map(|chain| &chain.0).map(|&node| (node, Link::Runtime)).collect();
        for reference in self.strong().filter(|edge| self.nodes[edge.target.index()].holder == edge.holder.0)
        {
            // Of several roots, these two say the least. The agent itself makes local references.
            if let Some(link) = links.get_mut(&reference.target.0)
                && matches!(link, Link::Runtime | Link::JniLocal)
                && reference.link != Link::Runtime
            {
                *link = reference.link;
            }
        }
        let describe = |(chain, skipped): &(Vec<u32>, usize)| {
            let mut steps: Vec<_> = chain[1..].iter().map(|node| self.step(*node, links[node])).collect();
            if *skipped > 0 {
                steps.insert(END_STEPS - 1, format!("({} more)", count(*skipped as u64)));
            }
            steps.extend(chain.last().map(|&object| self.names.type_name(self.class(object)).to_owned()));
            RootPath { root: self.root(chain[0], links[&chain[0]]), steps }
        };
        chains.iter().map(describe).collect()
    }

    fn root(&self, object: u32, link: Link) -> String {
        match link {
            _ if self.classes.contains_key(&object) => "static field",
            Link::Local(Some(method)) => return format!("local variable of {}", self.names.method(method)),
            Link::Local(None) => "local variable",
            Link::JniGlobal => "JNI global reference",
            Link::JniLocal => "JNI local reference",
            Link::Thread => "thread",
            Link::Monitor => "held lock",
            Link::Runtime | Link::Field(_) | Link::Element => "runtime",
        }
        .to_owned()
    }

    /// The field or the array that holds `object`.
    fn step(&self, object: u32, link: Link) -> String {
        let holder = self.nodes[object as usize].holder;
        let class = self.classes.get(&holder).copied().or(self.class(holder));
        if let Link::Field(index) = link
            && let Some((owner, field)) = class.and_then(|class| fields::find(self.agent, class, index))
        {
            return self.names.field(owner, field);
        }
        self.names.type_name(class).to_owned()
    }
}
