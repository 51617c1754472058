//! Folded stacks: a line for each path, as `outer;inner 123`. A diff has two numbers, before and after.

use std::borrow::Cow;
use std::hash::Hash;
use std::io::{self, Write};

use foldhash::HashMap;

use super::Metric;
use crate::{Diff, DiffPaths, Frame, NameId, Node, Profile, SiteRowId, Track};

/// Lines are handed on in batches of this many bytes, which a buffered writer does not copy again.
const BATCH_BYTES: usize = 1 << 18;

pub fn write_profile(profile: &Profile, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let names =
        Labels::new((0..profile.names.len() as u32).map(|id| profile.label(Frame::Method(NameId(id)))));
    let types =
        Labels::new((0..profile.sites.len() as u32).map(|id| profile.label(Frame::Site(SiteRowId(id)))));
    let label = |frame| match frame {
        Frame::Method(name) => &*names.0[name.0 as usize],
        Frame::Site(site) => &*types.0[site.0 as usize],
        Frame::Folded | Frame::Others => profile.label(frame),
    };
    write(&profile.tracks, label, |own| [metric.of(own)], out)
}

pub fn write_diff(diff: &Diff, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let DiffPaths { labels, tracks } = diff.paths();
    let labels = Labels::new(labels.into_iter());
    write(&tracks, |label| &labels.0[label.0 as usize], |own| own.each_ref().map(|side| metric.of(side)), out)
}

/// Names without separators, which the format has no way to escape.
struct Labels<'a>(Vec<Cow<'a, str>>);

impl<'a> Labels<'a> {
    fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let separates = |letter: char| letter == ';' || letter < ' ';
        let clean = |name: &'a str| {
            if name.contains(separates) { name.replace(separates, "_").into() } else { name.into() }
        };
        Self(names.map(clean).collect())
    }
}

/// Merges the tracks while it writes them, since building their merged tree would take longer than the rest.
fn write<'a, F: Copy + Eq + Hash, V, const N: usize>(
    tracks: &[Track<F, V>],
    label: impl Fn(F) -> &'a str,
    values: impl Fn(&V) -> [u64; N],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut lines = Lines { out, batch: Vec::new(), path: Vec::new(), lengths: Vec::new() };
    let mut pending = by_root(tracks.iter().map(|track| &track.tree.nodes[..]));
    while let Some(subtrees) = pending.pop() {
        if let [only] = subtrees[..] {
            only.iter().try_for_each(|node| lines.add(node.depth, label(node.frame), values(&node.own)))?;
        } else {
            let add =
                |sums: [u64; N], own: [u64; N]| std::array::from_fn(|at| sums[at].saturating_add(own[at]));
            let sums = subtrees.iter().map(|subtree| values(&subtree[0].own)).fold([0; N], add);
            lines.add(subtrees[0][0].depth, label(subtrees[0][0].frame), sums)?;
            pending.extend(by_root(subtrees.iter().map(|subtree| &subtree[1..])));
        }
    }
    lines.out.write_all(&lines.batch)
}

/// Subtrees, one after another, whose roots have one depth.
type Forest<'a, F, V> = &'a [Node<F, V>];

/// Groups subtrees by their root's frame. The frame that occurs first comes last.
fn by_root<'a, F: Copy + Eq + Hash, V>(
    forests: impl Iterator<Item = Forest<'a, F, V>>,
) -> Vec<Vec<Forest<'a, F, V>>> {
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

/// Turns nodes, depth first, into lines.
struct Lines<'a> {
    out: &'a mut dyn Write,
    batch: Vec<u8>,
    path: Vec<u8>,
    /// The length of `path` up to each of its frames.
    lengths: Vec<usize>,
}

impl Lines<'_> {
    fn add<const N: usize>(&mut self, depth: u32, label: &str, values: [u64; N]) -> io::Result<()> {
        let Self { out, batch, path, lengths } = self;
        lengths.truncate(depth as usize);
        path.truncate(lengths.last().copied().unwrap_or(0));
        path.extend((depth > 0).then_some(b';'));
        path.extend_from_slice(label.as_bytes());
        lengths.push(path.len());
        if values == [0; N] {
            return Ok(());
        }
        batch.extend_from_slice(path);
        values.iter().try_for_each(|value| write!(batch, " {value}"))?;
        batch.push(b'\n');
        if batch.len() >= BATCH_BYTES {
            out.write_all(batch)?;
            batch.clear();
        }
        Ok(())
    }
}
