//! Folded stacks: a line for each path, as `outer;inner 123`. A diff has two numbers, before and after.

use std::io::{self, Write};

use super::Metric;
use crate::{Diff, Frame, Profile, Tree};

pub fn write_profile(profile: &Profile, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    write(&profile.merged_tree(), |&frame: &Frame| profile.label(frame), |own| [metric.of(own)], out)
}

pub fn write_diff(diff: &Diff, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let both = diff.tree();
    write(
        &both.tree,
        |label| both.labels[label.0 as usize],
        |own| own.each_ref().map(|side| metric.of(side)),
        out,
    )
}

fn write<'a, F, V, const N: usize>(
    tree: &Tree<F, V>,
    label: impl Fn(&F) -> &'a str,
    values: impl Fn(&V) -> [u64; N],
    out: &mut dyn Write,
) -> io::Result<()> {
    // The current path, and its length up to each frame.
    let (mut path, mut lengths) = (Vec::new(), Vec::new());
    for node in &tree.nodes {
        lengths.truncate(node.depth as usize);
        path.truncate(lengths.last().copied().unwrap_or(0));
        path.extend((node.depth > 0).then_some(b';'));
        let start = path.len();
        path.extend_from_slice(label(&node.frame).as_bytes());
        // The format has no way to escape a separator.
        for byte in &mut path[start..] {
            *byte = if (*byte == b';') | (*byte < b' ') { b'_' } else { *byte };
        }
        lengths.push(path.len());
        let values = values(&node.own);
        if values != [0; N] {
            values.iter().try_for_each(|value| write!(path, " {value}"))?;
            path.push(b'\n');
            out.write_all(&path)?;
        }
    }
    Ok(())
}
