//! Merging the captures' trees into tracks.
//!
//! A method that the selection leaves out has no frame. Its time goes to an `Others` frame below the nearest
//! caller that is shown, so that every shown frame keeps its true self and total time.

use std::collections::BTreeMap;

use dexlathe_capture as capture;
use rayon::prelude::*;

use super::names::Names;
use super::rows::Rows;
use super::selection::Part;
use crate::model::tree::{Growing, Path};
use crate::{Amounts, Frame, NameId, Track, limits};

pub fn tracks(parts: &[Part], rows: &Rows, names: &Names) -> Vec<Track> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for part in parts {
        let capture = part.capture;
        for tree in part.trees() {
            let enclosing = std::iter::successors(tree.span, |span| capture.spans[span.index()].parent);
            let innermost = enclosing.take(limits::SPAN_DEPTH);
            let mut spans: Vec<_> = innermost.map(|span| capture.spans[span.index()].name.clone()).collect();
            spans.reverse();
            let key = (&capture.process.name, &capture.threads[tree.thread.index()].name, spans);
            groups.entry(key).or_default().push(tree);
        }
    }
    let tracks = groups.into_par_iter().map(|((process, thread, spans), trees)| {
        let largest = trees.iter().map(|tree| tree.nodes.len() + tree.allocations.len()).max().unwrap_or(0);
        let mut merger = Merger { into: Growing::with_capacity(largest), rows, names };
        trees.into_iter().for_each(|tree| merger.add(tree));
        Track { process: process.clone(), thread: thread.clone(), spans, tree: merger.into.finish() }
    });
    tracks.filter(|track| !track.tree.nodes.is_empty()).collect()
}

struct Merger<'a> {
    into: Growing<Frame, Amounts>,
    rows: &'a Rows,
    names: &'a Names<'a>,
}

impl Merger<'_> {
    fn add(&mut self, tree: &capture::Tree) {
        // For each node, the end of its path of shown frames.
        let mut ends: Vec<Option<Path>> = Vec::with_capacity(tree.nodes.len());
        for node in &tree.nodes {
            let caller = node.parent.and_then(|parent| ends[parent.index()]);
            let name = self.names.method(node.method);
            ends.push(self.add_calls(caller, name, node.calls, node.self_ns));
        }

        let above_folds = common_caller_of_folds(tree).and_then(|node| ends[node]);
        for flat in &tree.flat {
            let name = self.names.method(flat.method);
            let caller = if self.rows.shows(name) {
                Some(self.into.child(above_folds, Frame::Folded))
            } else {
                above_folds
            };
            self.add_calls(caller, name, flat.calls, flat.self_ns);
        }

        for allocation in tree.allocations.iter().filter(|allocation| allocation.count > 0) {
            let (place, bytes, _) = self.names.allocation(allocation);
            let Some(site) = self.rows.site_row(place) else { continue };
            let mut end = allocation.node.and_then(|node| ends[node.index()]);
            if allocation.folded {
                end = Some(self.into.child(above_folds, Frame::Folded));
            }
            // The method is not on the path if it has no timing probes, or if R8 inlined it.
            let method = Frame::Method(self.rows.sites[site.0 as usize].method);
            if end.is_none_or(|end| self.into.node(end).frame != method) {
                end = Some(self.into.child(end, method));
            }
            let leaf = self.into.child(end, Frame::Site(site));
            self.into.node(leaf).own += &Amounts { objects: allocation.count, bytes, ..Amounts::default() };
        }
    }

    /// Returns where the callees go.
    fn add_calls(&mut self, caller: Option<Path>, name: NameId, calls: u64, self_ns: u64) -> Option<Path> {
        if self.rows.shows(name) {
            let node = self.into.child(caller, Frame::Method(name));
            self.into.node(node).own += &Amounts { calls, self_ns, ..Amounts::default() };
            return Some(node);
        }
        if caller.is_some() && self_ns > 0 {
            let others = self.into.child(caller, Frame::Others);
            self.into.node(others).own += &Amounts { self_ns, ..Amounts::default() };
        }
        caller
    }
}

/// The deepest node that all folded calls were made under. A capture does not say which went where.
fn common_caller_of_folds(tree: &capture::Tree) -> Option<usize> {
    if tree.flat.is_empty() {
        return None;
    }
    let mut folds_below: Vec<u32> = tree.nodes.iter().map(|node| u32::from(node.folded_ns > 0)).collect();
    let all: u32 = folds_below.iter().sum();
    for (at, node) in tree.nodes.iter().enumerate().rev().filter(|_| all > 0) {
        if folds_below[at] == all {
            return Some(at);
        }
        if let Some(parent) = node.parent {
            folds_below[parent.index()] += folds_below[at];
        }
    }
    None
}
