//! The figures of each method and each allocation site, and which of them a profile shows.

use std::cmp::Reverse;

use dexlathe_capture as capture;
use dexlathe_symbols::MethodName;

use super::names::{Names, PlaceId};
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
    pub fn new(parts: &[Part], runs: usize, selection: &Selection, names: &mut Names) -> Self {
        let mut tally = Tally { runs, methods: Vec::new(), sites: Vec::new(), on_stack: Vec::new() };
        let mut probes_ns = Series::zeros(runs);
        for part in parts {
            for tree in part.trees() {
                tally.add_calls(tree, part.run, names);
                tally.add_allocations(tree, part.run, names);
                for outermost in tree.nodes.iter().filter(|node| node.parent.is_none()) {
                    probes_ns.add(part.run, outermost.raw_ns.saturating_sub(outermost.total_ns));
                }
            }
        }

        let text = |name: NameId| names.names[name.0 as usize].text.as_str();
        let selected =
            |name| selection.methods.is_empty() || selection.methods.selects(MethodName::parse(text(name)));
        let mut methods: Vec<_> = tally.methods.into_iter().flatten().collect();
        methods.retain(|row| {
            (row.calls.sum(), row.total_ns.sum(), row.self_ns.sum()) != (0, 0, 0) && selected(row.name)
        });
        methods.sort_by_cached_key(|row| {
            (
                Reverse([row.self_ns.median(), row.self_ns.sum(), row.total_ns.sum(), row.calls.sum()]),
                text(row.name),
            )
        });
        let mut sites: Vec<_> =
            tally.sites.into_iter().enumerate().filter_map(|(at, row)| Some((at, row?))).collect();
        sites.retain(|(_, row)| row.count.sum() > 0 && selected(row.method));
        sites.sort_by_cached_key(|(place, row)| {
            let weight = Reverse([row.bytes.median(), row.bytes.sum(), row.count.sum()]);
            (weight, text(row.method), row.line, names.places[*place].type_name)
        });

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

struct Tally {
    runs: usize,
    /// By name.
    methods: Vec<Option<MethodRow>>,
    /// By place.
    sites: Vec<Option<SiteRow>>,
    /// By name, how many frames of the path being walked have it.
    on_stack: Vec<u32>,
}

impl Tally {
    fn method(&mut self, name: NameId) -> &mut MethodRow {
        let zeros = || Series::zeros(self.runs);
        slot(&mut self.methods, name.0).get_or_insert_with(|| MethodRow {
            name,
            calls: zeros(),
            total_ns: zeros(),
            self_ns: zeros(),
            untimed_calls: 0,
        })
    }

    fn add_calls(&mut self, tree: &capture::Tree, run: usize, names: &mut Names) {
        let mut path: Vec<(u32, NameId)> = Vec::new();
        for at in depth_first(tree.nodes.len(), |at| tree.nodes[at].parent.map(|parent| parent.0)) {
            let node = &tree.nodes[at as usize];
            while let Some((_, left)) = path.pop_if(|(open, _)| node.parent != Some(capture::NodeId(*open))) {
                self.on_stack[left.0 as usize] -= 1;
            }
            let name = names.method(node.method);
            path.push((at, name));
            let frames = slot(&mut self.on_stack, name.0);
            *frames += 1;
            let is_outermost = *frames == 1;

            let row = self.method(name);
            row.calls.add(run, node.calls);
            row.self_ns.add(run, node.self_ns);
            row.total_ns.add(run, if is_outermost { node.total_ns } else { 0 });
            row.untimed_calls = row.untimed_calls.saturating_add(node.untimed_calls);
        }
        path.iter().for_each(|(_, name)| self.on_stack[name.0 as usize] -= 1);

        for flat in &tree.flat {
            let row = self.method(names.method(flat.method));
            row.calls.add(run, flat.calls);
            row.self_ns.add(run, flat.self_ns);
            row.total_ns.add(run, flat.total_ns);
        }
    }

    fn add_allocations(&mut self, tree: &capture::Tree, run: usize, names: &mut Names) {
        for allocation in &tree.allocations {
            let (id, bytes, is_lower_bound) = names.allocation(allocation);
            let row = slot(&mut self.sites, id.0).get_or_insert_with(|| {
                let place = names.places[id.0 as usize];
                SiteRow {
                    method: place.method,
                    line: place.line,
                    type_name: place.type_name.to_owned(),
                    count: Series::zeros(self.runs),
                    bytes: Series::zeros(self.runs),
                    bytes_are_lower_bound: false,
                }
            });
            row.count.add(run, allocation.count);
            row.bytes.add(run, bytes);
            row.bytes_are_lower_bound |= is_lower_bound;
        }
    }
}

fn slot<T: Default>(table: &mut Vec<T>, at: u32) -> &mut T {
    if table.len() <= at as usize {
        table.resize_with(at as usize + 1, T::default);
    }
    &mut table[at as usize]
}
