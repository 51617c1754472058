//! Which object each one can only be reached through: Lengauer and Tarjan's algorithm with path compression.
//!
//! Nothing recurses, since a linked list makes the search as deep as the heap is large.

const NONE: u32 = u32::MAX;

/// The edges of a graph, by their sources.
pub struct Edges {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Edges {
    /// Goes over `edges` twice.
    pub fn new<I: Iterator<Item = (u32, u32)>>(nodes: usize, edges: impl Fn() -> I) -> Self {
        let mut starts = vec![0u32; nodes + 2];
        edges().for_each(|(from, _)| starts[from as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut targets = vec![0; starts[nodes + 1] as usize];
        edges().for_each(|(from, to)| {
            let next = &mut starts[from as usize + 1];
            targets[*next as usize] = to;
            *next += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn from(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

/// The nodes that node 0 reaches, depth first, and the position in that list of each one's immediate dominator.
pub fn dominators(edges: Edges) -> (Vec<u32>, Vec<u32>) {
    let mut numbers = vec![NONE; edges.nodes()];
    let (mut order, mut parents, mut stack) = (Vec::new(), Vec::new(), vec![(0, 0)]);
    while let Some((node, parent)) = stack.pop() {
        if numbers[node as usize] == NONE {
            let number = order.len() as u32;
            numbers[node as usize] = number;
            order.push(node);
            parents.push(parent);
            let unseen = edges.from(node).iter().filter(|&&next| numbers[next as usize] == NONE);
            stack.extend(unseen.map(|&next| (next, number)));
        }
    }
    let into = Edges::new(order.len(), || {
        let (numbers, edges) = (&numbers, &edges);
        order.iter().zip(0..).flat_map(move |(&node, from)| {
            edges.from(node).iter().map(move |&to| (numbers[to as usize], from))
        })
    });
    drop((edges, numbers, stack));

    let own = || Vec::from_iter(0..order.len() as u32);
    let mut forest = Forest { ancestors: parents, least: own(), semi: own(), path: Vec::new() };
    // A ring for each node, of those whose semidominator it is.
    let (mut rings, mut dominators) = (own(), vec![0; order.len()]);
    for node in (0..order.len() as u32).rev() {
        let mut member = rings[node as usize];
        while member != node {
            let least = forest.least_above(member, node);
            dominators[member as usize] = if forest.semi[least as usize] < node { least } else { node };
            member = rings[member as usize];
        }
        if node > 0 {
            let mut semi = node;
            for &from in into.from(node) {
                let least = forest.least_above(from, node);
                semi = semi.min(forest.semi[least as usize]);
            }
            forest.semi[node as usize] = semi;
            rings[node as usize] = std::mem::replace(&mut rings[semi as usize], node);
        }
    }
    for node in 1..order.len() {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    (order, dominators)
}

struct Forest {
    ancestors: Vec<u32>,
    least: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// Of `node` and its ancestors that come after `current`, the one with the earliest semidominator.
    fn least_above(&mut self, node: u32, current: u32) -> u32 {
        let mut top = node;
        while self.ancestors[top as usize] > current {
            self.path.push(top);
            top = self.ancestors[top as usize];
        }
        while let Some(below) = self.path.pop() {
            let [upper, lower] = [top, below].map(|at| self.least[at as usize]);
            if self.semi[upper as usize] < self.semi[lower as usize] {
                self.least[below as usize] = upper;
            }
            self.ancestors[below as usize] = self.ancestors[top as usize];
            top = below;
        }
        self.least[node as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By the definition: a node dominates those that cannot be reached without it.
    #[test]
    fn agrees_with_removing_each_node() {
        let mut seed = 1u64;
        let mut below = |end: u32| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as u32 % end
        };
        for _ in 0..500 {
            let nodes = 2 + below(24);
            let list: Vec<_> = (0..below(3 * nodes)).map(|_| (below(nodes), below(nodes))).collect();
            let (order, above) = dominators(Edges::new(nodes as usize, || list.iter().copied()));
            for (removed_at, &removed) in order.iter().enumerate().skip(1) {
                let mut reached = vec![0];
                while let Some(&(_, to)) = list
                    .iter()
                    .find(|(from, to)| reached.contains(from) && !reached.contains(to) && *to != removed)
                {
                    reached.push(to);
                }
                for (at, node) in order.iter().enumerate() {
                    let mut chain =
                        std::iter::successors(Some(at), |&at| (at > 0).then(|| above[at] as usize));
                    assert_eq!(chain.any(|at| at == removed_at), !reached.contains(node), "{list:?}");
                }
            }
        }
    }
}
