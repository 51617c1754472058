//! Call paths, merged.

use std::hash::Hash;

use foldhash::HashMap;

use crate::limits;

/// The end of one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node<F, V> {
    /// How many frames lie above it.
    pub depth: u32,
    /// Its last frame.
    pub frame: F,
    /// What happened there, and not in a path below it.
    pub own: V,
}

/// Distinct paths of frames `F`, each with a value `V`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree<F, V> {
    /// Depth first: a node's caller is the last one before it with a smaller depth.
    pub nodes: Vec<Node<F, V>>,
}

/// Orders nodes so that each subtree is one run. `parents` gives each node's, which must come before it.
pub(crate) fn depth_first(parents: &[Option<u32>]) -> Vec<u32> {
    let mut sizes = vec![1u32; parents.len()];
    for (at, parent) in parents.iter().enumerate().rev() {
        if let &Some(parent) = parent {
            sizes[parent as usize] += sizes[at];
        }
    }
    // Once a node is placed, its entry says where its next child goes.
    let (mut entries, mut next_root) = (sizes, 0);
    let mut order = vec![0; parents.len()];
    for (at, parent) in parents.iter().enumerate() {
        let size = entries[at];
        let next = parent.map_or(&mut next_root, |parent| &mut entries[parent as usize]);
        let place = std::mem::replace(next, *next + size);
        order[place as usize] = at as u32;
        entries[at] = place + 1;
    }
    order
}

/// A path in a [`Growing`] tree.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    index: u32,
    depth: u32,
}

/// A tree that is still growing.
pub(crate) struct Growing<F, V> {
    nodes: Vec<Node<F, V>>,
    parents: Vec<Option<u32>>,
    children: HashMap<(u32, F), u32>,
}

impl<F: Copy + Eq + Hash, V: Copy + Default> Growing<F, V> {
    pub fn with_capacity(nodes: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(nodes),
            parents: Vec::with_capacity(nodes),
            children: HashMap::with_capacity_and_hasher(nodes, Default::default()),
        }
    }

    pub fn node(&mut self, path: Path) -> &mut Node<F, V> {
        &mut self.nodes[path.index as usize]
    }

    /// The path `parent` with `frame` added.
    pub fn child(&mut self, parent: Option<Path>, frame: F) -> Path {
        let (parent, depth) = match parent {
            None => (None, 0),
            Some(Path { index, depth: limits::PATH_DEPTH }) => {
                (self.parents[index as usize], limits::PATH_DEPTH)
            }
            Some(Path { index, depth }) => (Some(index), depth + 1),
        };
        let index = *self.children.entry((parent.unwrap_or(u32::MAX), frame)).or_insert_with(|| {
            self.nodes.push(Node { depth, frame, own: V::default() });
            self.parents.push(parent);
            self.nodes.len() as u32 - 1
        });
        Path { index, depth }
    }

    /// Adds the paths of `other`.
    pub fn absorb<G, W>(
        &mut self,
        other: &Tree<G, W>,
        mut frame: impl FnMut(&G) -> F,
        add: impl Fn(&mut V, &W),
    ) {
        let mut callers = Vec::new();
        for node in &other.nodes {
            callers.truncate(node.depth as usize);
            let path = self.child(callers.last().copied(), frame(&node.frame));
            add(&mut self.node(path).own, &node.own);
            callers.push(path);
        }
    }

    pub fn finish(self) -> Tree<F, V> {
        drop(self.children);
        Tree { nodes: depth_first(&self.parents).into_iter().map(|at| self.nodes[at as usize]).collect() }
    }
}
