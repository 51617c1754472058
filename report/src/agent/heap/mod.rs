//! A heap snapshot as a graph of strong references: sizes by class, retained sizes and paths from roots.

mod dominators;
mod fields;
mod paths;

use std::cmp::Reverse;

use dexlathe_capture::Clock;
use dexlathe_capture::agent::{Agent, ClassId, Link, Reference, SiteId, Snapshot};
use foldhash::HashMap;

use self::dominators::{Edges, dominators};
use super::names::Names;
use super::{Heap, HeapClass, Retainer, RootPath};
use crate::limits;
use crate::model::tree::depth_first;

const NONE: u32 = u32::MAX;
/// The node that holds the roots.
const ROOTS: u32 = 0;

/// An object, kept small since there may be millions.
#[derive(Clone, Copy)]
struct Node {
    class: u32,
    bytes: u32,
    /// The object before it on a shortest path from a root.
    holder: u32,
}

pub struct Graph<'a> {
    pub snapshot: &'a Snapshot,
    agent: &'a Agent,
    names: &'a Names<'a>,
    nodes: Vec<Node>,
    edges: Option<Edges>,
    /// The objects that are classes.
    classes: HashMap<u32, ClassId>,
    /// By class.
    referents: Vec<Option<u32>>,
}

impl<'a> Graph<'a> {
    pub fn new(snapshot: &'a Snapshot, agent: &'a Agent, names: &'a Names<'a>) -> Self {
        let mut nodes = vec![Node { class: NONE, bytes: 0, holder: ROOTS }];
        let mut classes = HashMap::default();
        for object in snapshot.references().filter_map(|reference| reference.new) {
            classes.extend(object.stands_for.map(|class| (nodes.len() as u32, class)));
            nodes.push(Node {
                class: object.class.map_or(NONE, |class| class.0),
                bytes: object.bytes,
                holder: NONE,
            });
        }
        let referents =
            (0..agent.classes.len() as u32).map(|class| fields::referent(agent, ClassId(class))).collect();
        let mut graph = Self { snapshot, agent, names, nodes, edges: None, classes, referents };
        let edges =
            Edges::new(graph.nodes.len(), || graph.strong().map(|edge| (edge.holder.0, edge.target.0)));

        // Classes go first, so that of two paths as short the one from a static field is shown.
        let mut queue = edges.from(ROOTS).to_vec();
        queue.sort_by_key(|root| !graph.classes.contains_key(root));
        queue.iter().for_each(|&root| graph.nodes[root as usize].holder = ROOTS);
        let mut done = 0;
        while let Some(&holder) = queue.get(done) {
            done += 1;
            for &target in edges.from(holder) {
                if graph.nodes[target as usize].holder == NONE {
                    graph.nodes[target as usize].holder = holder;
                    queue.push(target);
                }
            }
        }
        Self { edges: Some(edges), ..graph }
    }

    fn strong(&self) -> impl Iterator<Item = Reference> {
        self.snapshot.references().filter(|reference| {
            let referent = self.class(reference.holder.0).and_then(|class| self.referents[class.index()]);
            referent.is_none_or(|index| reference.link != Link::Field(index))
        })
    }

    fn class(&self, node: u32) -> Option<ClassId> {
        Some(self.nodes[node as usize].class).filter(|&class| class != NONE).map(ClassId)
    }

    /// For each group of sites: the bytes of its objects that can be reached, and the path to a typical one.
    pub fn held_from(&self, groups: &[&[SiteId]]) -> Vec<(u64, Option<RootPath>)> {
        let members =
            groups.iter().enumerate().flat_map(|(at, group)| group.iter().map(move |&site| (site, at)));
        let group_of: HashMap<_, _> = members.collect();
        let mut held = vec![Vec::new(); groups.len()];
        for Reference { target, new, .. } in self.snapshot.references() {
            if let Some(&group) = new.and_then(|object| group_of.get(&object.site?))
                && self.nodes[target.index()].holder != NONE
            {
                held[group].push(target.0);
            }
        }
        // Objects are numbered breadth first, so the middle one lies among the bulk of them.
        let typical: Vec<_> =
            held.iter().filter_map(|objects| objects.get(objects.len() / 2).copied()).collect();
        let mut paths = self.paths(&typical).into_iter();
        let weight = |&node: &u32| {
            let bytes = self.nodes[node as usize].bytes;
            u64::from(if bytes >= self.agent.interval / 2 { bytes } else { self.agent.interval })
        };
        held.iter()
            .map(|objects| (objects.iter().map(weight).sum(), objects.first().and_then(|_| paths.next())))
            .collect()
    }

    pub fn summarise(mut self, clock: &Clock, top: usize) -> Heap {
        let (order, above) = self.edges.take().map(dominators).unwrap_or_default();
        let mut retained: Vec<u64> =
            order.iter().map(|&node| self.nodes[node as usize].bytes.into()).collect();
        (1..order.len()).rev().for_each(|at| retained[above[at] as usize] += retained[at]);

        // What an object of a class retains counts once, however many more of that class lie below it.
        let unknown = self.agent.classes.len();
        let (mut classes, mut open) = (vec![HeapClass::default(); unknown + 1], vec![0u32; unknown + 1]);
        let walk = depth_first(&Vec::from_iter((0..order.len()).map(|at| (at > 0).then(|| above[at]))));
        let class_at = |at: u32| self.class(order[at as usize]).map_or(unknown, ClassId::index);
        let mut current = ROOTS;
        for at in walk.into_iter().skip(1) {
            while current != above[at as usize] {
                open[class_at(current)] -= 1;
                current = above[current as usize];
            }
            let class = class_at(at);
            classes[class].count += 1;
            classes[class].bytes += u64::from(self.nodes[order[at as usize] as usize].bytes);
            classes[class].retained_bytes += if open[class] == 0 { retained[at as usize] } else { 0 };
            open[class] += 1;
            current = at;
        }
        for (class, at) in classes.iter_mut().zip(0..) {
            class.type_name =
                self.names.type_name(((at as usize) < unknown).then_some(ClassId(at))).to_owned();
        }
        classes.retain(|class| class.count > 0);
        classes.sort_by_key(|class| Reverse(class.retained_bytes));
        classes.truncate(top);

        let is_class = |at: u32| self.classes.contains_key(&order[at as usize]);
        let is_outermost =
            |&at: &u32| (above[at as usize] == ROOTS || is_class(above[at as usize])) && !is_class(at);
        let mut largest: Vec<_> = (1..order.len() as u32).filter(is_outermost).collect();
        largest.sort_by_key(|&at| Reverse(retained[at as usize]));
        largest.truncate(limits::RETAINERS.min(top));
        let paths = self.paths(&Vec::from_iter(largest.iter().map(|&at| order[at as usize])));
        let retainers = largest
            .iter()
            .zip(paths)
            .map(|(&at, path)| Retainer { retained_bytes: retained[at as usize], path });
        Heap {
            at_ns: clock.boot_ns(self.snapshot.at_ns),
            objects: order.len().saturating_sub(1) as u64,
            bytes: retained.first().copied().unwrap_or(0),
            classes,
            retainers: retainers.collect(),
        }
    }
}
