//! The figures of each method and each allocation site, and which of them a profile shows.

use std::cmp::Reverse;
use std::num::Saturating;

use dexlathe_capture as capture;
use dexlathe_symbols::MethodName;
use rayon::prelude::*;

use super::names::{Names, Place, PlaceId};
use super::selection::{Part, Selection};
use crate::model::tree::depth_first;
use crate::{MethodRow, NameId, Series, SiteRow, SiteRowId, Totals};

/// The rows of a profile, heaviest first.
pub struct Rows {
    pub methods: Vec<MethodRow>,
    pub sites: Vec<SiteRow>,
    pub totals: Totals,
    /// By name; or `None` if the selection leaves no method out.
    shown_methods: Option<Vec<bool>>,
    /// By place.
    shown_sites: Vec<Option<SiteRowId>>,
}

impl Rows {
    pub fn new(parts: &[Part], runs: usize, selection: &Selection, names: &Names) -> Self {
        let filter = &selection.methods;
        let selected = |name| filter.is_empty() || filter.selects(MethodName::parse(names.text(name)));
        let ((mut methods, probes_ns), mut sites) =
            rayon::join(|| methods(parts, runs, names), || sites(parts, runs, names));
        methods.retain(|row| selected(row.name));
        sites.retain(|(_, row)| selected(row.method));

        let sum = |all: &mut dyn Iterator<Item = &Series>| {
            let mut sum = Series::zeros(runs);
            all.for_each(|series| sum.absorb(series));
            sum
        };
        let totals = Totals {
            methods: methods.len(),
            sites: sites.len(),
            calls: sum(&mut methods.iter().map(|row| &row.calls)),
            self_ns: sum(&mut methods.iter().map(|row| &row.self_ns)),
            objects: sum(&mut sites.iter().map(|(_, row)| &row.count)),
            bytes: sum(&mut sites.iter().map(|(_, row)| &row.bytes)),
            probes_ns,
        };
        methods.truncate(selection.top.unwrap_or(usize::MAX));
        sites.truncate(selection.top.unwrap_or(usize::MAX));

        let shown_methods = (!selection.methods.is_empty() || methods.len() < totals.methods).then(|| {
            let mut shown = vec![false; names.names.len()];
            methods.iter().for_each(|row| shown[row.name.0 as usize] = true);
            shown
        });
        let mut shown_sites = vec![None; names.places.len()];
        for (row, &(place, _)) in sites.iter().enumerate() {
            shown_sites[place] = Some(SiteRowId(row as u32));
        }
        Self {
            methods,
            sites: sites.into_iter().map(|(_, row)| row).collect(),
            totals,
            shown_methods,
            shown_sites,
        }
    }

    pub fn shows(&self, method: NameId) -> bool {
        self.shown_methods.as_ref().is_none_or(|shown| shown.get(method.0 as usize) == Some(&true))
    }

    pub fn site_row(&self, place: PlaceId) -> Option<SiteRowId> {
        self.shown_sites[place.0 as usize]
    }
}

/// The methods that ran, heaviest first, and what their probes cost.
fn methods(parts: &[Part], runs: usize, names: &Names) -> (Vec<MethodRow>, Series) {
    let zeros = || Series::zeros(runs);
    let new_row = |name| MethodRow {
        name: NameId(name),
        calls: zeros(),
        total_ns: zeros(),
        self_ns: zeros(),
        untimed_calls: 0,
    };
    let mut rows: Vec<_> = (0..names.names.len() as u32).map(new_row).collect();
    let mut probes_ns = zeros();
    for part in parts {
        let mut tallies = vec![Tally::default(); rows.len()];
        let trees: Vec<_> = part.trees().collect();
        let new_counts = || vec![0; rows.len()];
        let outermost =
            trees.par_iter().map_init(new_counts, |open, tree| outermost_nodes(tree, names, open));
        for (tree, is_outermost) in trees.iter().zip(outermost.collect::<Vec<_>>()) {
            tally(tree, &is_outermost, names, &mut tallies);
            for outermost in tree.nodes.iter().filter(|node| node.parent.is_none()) {
                probes_ns.add(part.run, outermost.raw_ns.saturating_sub(outermost.total_ns));
            }
        }
        for (row, tally) in rows.iter_mut().zip(tallies) {
            row.calls.add(part.run, tally.calls.0);
            row.total_ns.add(part.run, tally.total_ns.0);
            row.self_ns.add(part.run, tally.self_ns.0);
            row.untimed_calls = (tally.untimed_calls + Saturating(row.untimed_calls)).0;
        }
    }
    let weight =
        |row: &MethodRow| [row.self_ns.median(), row.self_ns.sum(), row.total_ns.sum(), row.calls.sum()];
    rows.retain(|row| weight(row) != [0; 4]);
    rows.sort_by_cached_key(|row| (Reverse(weight(row)), names.text(row.name)));
    (rows, probes_ns)
}

/// One method's figures in one capture.
#[derive(Clone, Copy, Default)]
struct Tally {
    calls: Saturating<u64>,
    untimed_calls: Saturating<u64>,
    total_ns: Saturating<u64>,
    self_ns: Saturating<u64>,
}

/// For each node, whether no caller has its method: a moment counts towards a method's total only once.
/// `open` has a zero for each name, before and after.
fn outermost_nodes(tree: &capture::Tree, names: &Names, open: &mut [u32]) -> Vec<bool> {
    let (parents, methods): (Vec<_>, Vec<_>) = tree
        .nodes
        .iter()
        .map(|node| (node.parent.map(|parent| parent.0), names.method(node.method).0))
        .unzip();
    let gather = |at: u32| (at, parents[at as usize], methods[at as usize]);
    let walk: Vec<_> = depth_first(&parents).into_iter().map(gather).collect();

    let mut is_outermost = vec![false; walk.len()];
    let mut path: Vec<(u32, u32)> = Vec::new();
    for (at, parent, method) in walk {
        while let Some((_, left)) = path.pop_if(|(open, _)| Some(*open) != parent) {
            open[left as usize] -= 1;
        }
        is_outermost[at as usize] = open[method as usize] == 0;
        open[method as usize] += 1;
        path.push((at, method));
    }
    path.into_iter().for_each(|(_, left)| open[left as usize] -= 1);
    is_outermost
}

fn tally(tree: &capture::Tree, is_outermost: &[bool], names: &Names, tallies: &mut [Tally]) {
    let slot = |method| names.method(method).0 as usize;
    for (node, &is_outermost) in tree.nodes.iter().zip(is_outermost) {
        let tally = &mut tallies[slot(node.method)];
        tally.calls += node.calls;
        tally.untimed_calls += node.untimed_calls;
        tally.total_ns += if is_outermost { node.total_ns } else { 0 };
        tally.self_ns += node.self_ns;
    }
    for flat in &tree.flat {
        let tally = &mut tallies[slot(flat.method)];
        tally.calls += flat.calls;
        tally.total_ns += flat.total_ns;
        tally.self_ns += flat.self_ns;
    }
}

/// The places that allocated, heaviest first, each with its position among the places.
fn sites(parts: &[Part], runs: usize, names: &Names) -> Vec<(usize, SiteRow)> {
    let new_row = |place: &Place| SiteRow {
        method: place.method,
        line: place.line,
        type_name: place.type_name.to_owned(),
        count: Series::zeros(runs),
        bytes: Series::zeros(runs),
        bytes_are_lower_bound: false,
    };
    let mut rows: Vec<_> = names.places.iter().map(new_row).enumerate().collect();
    for part in parts {
        for allocation in part.trees().flat_map(|tree| &tree.allocations) {
            let (place, bytes, is_lower_bound) = names.allocation(allocation);
            let (_, row) = &mut rows[place.0 as usize];
            row.count.add(part.run, allocation.count);
            row.bytes.add(part.run, bytes);
            row.bytes_are_lower_bound |= is_lower_bound;
        }
    }
    rows.retain(|(_, row)| row.count.sum() > 0);
    rows.sort_by_cached_key(|(place, row)| {
        let weight = [row.bytes.median(), row.bytes.sum(), row.count.sum()];
        (Reverse(weight), names.text(row.method), row.line, names.places[*place].type_name)
    });
    rows
}
