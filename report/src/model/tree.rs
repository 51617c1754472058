//! Call paths, merged.

use std::hash::Hash;

use foldhash::HashMap;

use crate::limits;

/// A position in [`Tree::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

/// The end of one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node<F, V> {
    /// The path without its last frame, unless that is its only one.
    pub parent: Option<NodeId>,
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
    /// A parent comes before its children.
    pub nodes: Vec<Node<F, V>>,
}

impl<F, V> Tree<F, V> {
    /// The nodes, each directly before all those below it.
    pub fn depth_first(&self) -> impl Iterator<Item = &Node<F, V>> {
        let order = depth_first(self.nodes.len(), |at| self.nodes[at].parent.map(|parent| parent.0));
        order.into_iter().map(|at| &self.nodes[at as usize])
    }
}

/// Orders `count` nodes, of which each comes after its parent, so that each subtree is one run.
pub(crate) fn depth_first(count: usize, parent: impl Fn(usize) -> Option<u32>) -> Vec<u32> {
    let mut sizes = vec![1u32; count];
    for at in (0..count).rev() {
        if let Some(parent) = parent(at) {
            sizes[parent as usize] += sizes[at];
        }
    }
    // Once a node is placed, its entry says where its next child goes.
    let (mut entries, mut next_root) = (sizes, 0);
    let mut order = vec![0; count];
    for at in 0..count {
        let size = entries[at];
        let next = parent(at).map_or(&mut next_root, |parent| &mut entries[parent as usize]);
        let place = std::mem::replace(next, *next + size);
        order[place as usize] = at as u32;
        entries[at] = place + 1;
    }
    order
}

/// A tree that is still growing.
pub(crate) struct Growing<F, V> {
    pub tree: Tree<F, V>,
    children: HashMap<(u32, F), NodeId>,
}

impl<F, V> Default for Growing<F, V> {
    fn default() -> Self {
        Self { tree: Tree { nodes: Vec::new() }, children: HashMap::default() }
    }
}

impl<F: Copy + Eq + Hash, V: Default> Growing<F, V> {
    pub fn reserve(&mut self, nodes: usize) {
        let more = nodes.saturating_sub(self.tree.nodes.len());
        self.tree.nodes.reserve(more);
        self.children.reserve(more);
    }

    pub fn node(&mut self, id: NodeId) -> &mut Node<F, V> {
        &mut self.tree.nodes[id.0 as usize]
    }

    /// The path `parent` with `frame` added.
    pub fn child(&mut self, mut parent: Option<NodeId>, frame: F) -> NodeId {
        let nodes = &mut self.tree.nodes;
        let mut depth = parent.map_or(0, |id| nodes[id.0 as usize].depth + 1);
        if depth > limits::PATH_DEPTH {
            (parent, depth) = (parent.and_then(|id| nodes[id.0 as usize].parent), depth - 1);
        }
        *self.children.entry((parent.map_or(u32::MAX, |id| id.0), frame)).or_insert_with(|| {
            nodes.push(Node { parent, depth, frame, own: V::default() });
            NodeId(nodes.len() as u32 - 1)
        })
    }

    /// Adds the paths of `other`.
    pub fn absorb<G, W>(
        &mut self,
        other: &Tree<G, W>,
        mut frame: impl FnMut(&G) -> F,
        add: impl Fn(&mut V, &W),
    ) {
        self.reserve(other.nodes.len());
        let mut ids: Vec<NodeId> = Vec::with_capacity(other.nodes.len());
        for node in &other.nodes {
            let id = self.child(node.parent.map(|parent| ids[parent.0 as usize]), frame(&node.frame));
            add(&mut self.node(id).own, &node.own);
            ids.push(id);
        }
    }
}
