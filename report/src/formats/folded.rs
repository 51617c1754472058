//! Folded stacks: a line for each path, as `outer;inner 123`. A diff has two numbers, before and after.

use std::io::{self, Write};

use foldhash::HashMap;

use super::Metric;
use crate::{Amounts, Diff, Frame, Node, Profile};

/// Subtrees, one after another, whose roots have one depth.
type Forest<'a> = &'a [Node<Frame, Amounts>];

/// Merges the tracks while it writes them, since building their merged tree would take longer than the rest.
pub fn write_profile(profile: &Profile, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = Lines::new(out);
    let mut pending = by_root(profile.tracks.iter().map(|track| &track.tree.nodes[..]));
    while let Some(subtrees) = pending.pop() {
        if let [only] = subtrees[..] {
            for node in only {
                lines.add(node.depth, profile.label(node.frame), [metric.of(&node.own)])?;
            }
        } else {
            let sum = subtrees.iter().map(|subtree| metric.of(&subtree[0].own)).fold(0, u64::saturating_add);
            lines.add(subtrees[0][0].depth, profile.label(subtrees[0][0].frame), [sum])?;
            pending.extend(by_root(subtrees.iter().map(|subtree| &subtree[1..])));
        }
    }
    Ok(())
}

/// Groups subtrees by their root's frame. The frame that occurs first comes last.
fn by_root<'a>(forests: impl Iterator<Item = Forest<'a>>) -> Vec<Vec<Forest<'a>>> {
    let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), HashMap::default());
    for subtree in forests.flat_map(|forest| forest.chunk_by(|_, next| next.depth > forest[0].depth)) {
        let position = *positions.entry(subtree[0].frame).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[position].push(subtree);
    }
    groups.reverse();
    groups
}

pub fn write_diff(diff: &Diff, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let (both, mut lines) = (diff.tree(), Lines::new(out));
    both.tree.nodes.iter().try_for_each(|node| {
        lines.add(
            node.depth,
            both.labels[node.frame.0 as usize],
            node.own.each_ref().map(|side| metric.of(side)),
        )
    })
}

/// Turns nodes, depth first, into lines.
struct Lines<'a> {
    out: &'a mut dyn Write,
    path: Vec<u8>,
    /// The length of `path` up to each of its frames.
    lengths: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(out: &'a mut dyn Write) -> Self {
        Self { out, path: Vec::new(), lengths: Vec::new() }
    }

    fn add<const N: usize>(&mut self, depth: u32, label: &str, values: [u64; N]) -> io::Result<()> {
        let Self { out, path, lengths } = self;
        lengths.truncate(depth as usize);
        path.truncate(lengths.last().copied().unwrap_or(0));
        path.extend((depth > 0).then_some(b';'));
        // The format has no way to escape a separator.
        path.extend(label.bytes().map(|byte| if (byte == b';') | (byte < b' ') { b'_' } else { byte }));
        lengths.push(path.len());
        if values == [0; N] {
            return Ok(());
        }
        values.iter().try_for_each(|value| write!(path, " {value}"))?;
        path.push(b'\n');
        out.write_all(path)
    }
}
