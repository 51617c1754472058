//! Two profiles compared by real names, so that they may come from different builds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::model::tree::Growing;
use crate::{Amounts, Frame, Profile, Series, Spread, Track};

/// Conditions that tell builds apart, and so differ in any comparison of two.
pub const IDENTITY: [&str; 4] = ["app", "coverage.flags", "methods", "sites"];

/// What changed between two profiles.
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    /// The profile before, and the one after.
    pub profiles: [&'a Profile; 2],
    /// The methods of either, the greatest change in self time first.
    pub methods: Vec<MethodChange<'a>>,
    /// What each method allocated of each type, the greatest change in bytes first. Lines are ignored, as
    /// any edit moves them.
    pub sites: Vec<SiteChange<'a>>,
    /// The conditions that differ, which may explain a change better than the code does.
    pub conditions: Vec<ConditionChange<'a>>,
    is_cut: bool,
}

/// One figure over the runs before and the runs after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// Zero if there is no such row before.
    pub before: Spread,
    /// Zero if there is no such row after.
    pub after: Spread,
}

impl Change {
    /// Compares two figures.
    pub fn new([before, after]: [Option<&Series>; 2]) -> Self {
        let [before, after] = [before, after].map(|side| side.map(Series::spread).unwrap_or_default());
        Self { before, after }
    }

    /// How much the median grew.
    pub fn delta(&self) -> i128 {
        i128::from(self.after.median) - i128::from(self.before.median)
    }

    /// Whether the runs of one side reach into those of the other, so that the change may be chance.
    pub fn overlaps(&self) -> bool {
        self.before.min <= self.after.max && self.after.min <= self.before.max
    }
}

/// Which of the profiles have a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// Only the one before. The method may also have been inlined, or lost its probes.
    Gone,
    /// Only the one after.
    New,
    /// Both.
    Both,
}

impl Presence {
    fn of<T>(sides: &[Option<T>; 2]) -> Self {
        match sides {
            [None, _] => Self::New,
            [_, None] => Self::Gone,
            _ => Self::Both,
        }
    }
}

/// One method's figures on both sides.
#[derive(Clone, Debug)]
pub struct MethodChange<'a> {
    /// Its real name.
    pub name: &'a str,
    /// Where it ran.
    pub presence: Presence,
    /// Its calls.
    pub calls: Change,
    /// Its total time.
    pub total_ns: Change,
    /// Its self time.
    pub self_ns: Change,
    /// Whether the times of either side are estimates.
    pub estimated: bool,
}

/// One method's allocations of one type on both sides.
#[derive(Clone, Debug)]
pub struct SiteChange<'a> {
    /// The method's real name.
    pub method: &'a str,
    /// The type.
    pub type_name: &'a str,
    /// Where it allocated.
    pub presence: Presence,
    /// How many objects.
    pub count: Change,
    /// Their size.
    pub bytes: Change,
}

/// A condition with its values on each side, none if that side does not state it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ConditionChange<'a> {
    /// The condition.
    pub name: &'a str,
    /// Its values before.
    pub before: &'a [String],
    /// Its values after.
    pub after: &'a [String],
}

/// The call paths of both sides together, for a differential flame graph.
#[derive(Clone, Debug)]
pub struct DiffPaths<'a> {
    /// What the frames stand for. The types of [`Diff::sites`] come first, in order; then methods.
    pub labels: Vec<&'a str>,
    /// Each node has the amounts of a mean run before, and of one after.
    pub tracks: Vec<Track<LabelId, [Amounts; 2]>>,
}

/// A position in [`DiffPaths::labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct LabelId(pub u32);

impl<'a> Diff<'a> {
    /// Compares two profiles, which should not have been cut to their own `top` rows.
    /// Here `top` keeps the methods, and the sites, that changed most.
    pub fn new(before: &'a Profile, after: &'a Profile, top: Option<usize>) -> Self {
        let profiles = [before, after];
        let names: BTreeSet<_> = profiles.iter().flat_map(|profile| profile.conditions.keys()).collect();
        let conditions =
            names.into_iter().filter(|name| !IDENTITY.contains(&name.as_str())).filter_map(|name| {
                let [before, after] =
                    profiles.map(|side| side.conditions.get(name).map_or(&[][..], Vec::as_slice));
                (before != after).then_some(ConditionChange { name, before, after })
            });
        let (mut methods, mut sites) = rayon::join(|| methods(profiles), || sites(profiles));
        let is_cut = top.is_some_and(|top| top < methods.len().max(sites.len()));
        methods.truncate(top.unwrap_or(usize::MAX));
        sites.truncate(top.unwrap_or(usize::MAX));
        Self { profiles, methods, sites, conditions: conditions.collect(), is_cut }
    }

    /// Merges the call paths of both sides. Frames without a row are labelled as others.
    pub fn paths(&self) -> DiffPaths<'a> {
        let methods = self.methods.iter().map(|row| row.name).chain(self.sites.iter().map(|row| row.method));
        let methods: HashSet<_> = methods.collect();
        let sites = self.sites.iter().map(|row| (row.method, row.type_name));
        let sites: HashMap<_, _> = sites.zip((0..).map(LabelId)).collect();
        let mut labels: Vec<_> = self.sites.iter().map(|row| row.type_name).collect();
        let mut ids = HashMap::default();
        let mut id = |label| {
            *ids.entry(label).or_insert_with(|| {
                labels.push(label);
                LabelId(labels.len() as u32 - 1)
            })
        };
        let [folded, others] = [Frame::Folded, Frame::Others].map(|frame| id(self.profiles[0].label(frame)));
        let known = self.profiles.map(|profile| {
            let names = profile.names.iter().map(|name| name.text.as_str());
            let names =
                names.map(|name| if !self.is_cut || methods.contains(name) { id(name) } else { others });
            let rows = profile.sites.iter().map(|row| (&*profile[row.method].text, &*row.type_name));
            let rows = rows.map(|row| sites.get(&row).copied().unwrap_or(others));
            (names.collect::<Vec<_>>(), rows.collect::<Vec<_>>())
        });

        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (side, profile) in self.profiles.into_iter().enumerate() {
            for Track { process, thread, spans, tree } in &profile.tracks {
                groups.entry((process, thread, spans)).or_default().push((side, tree));
            }
        }
        let tracks = groups.into_par_iter().map(|((process, thread, spans), trees)| {
            let mut merged = Growing::<_, [Amounts; 2]>::with_capacity(trees[0].1.nodes.len());
            for (side, tree) in trees {
                let label = |&frame: &Frame| match frame {
                    Frame::Method(name) => known[side].0[name.0 as usize],
                    Frame::Site(site) => known[side].1[site.0 as usize],
                    Frame::Folded => folded,
                    Frame::Others => others,
                };
                merged.absorb(tree, label, |both, amounts| both[side] += amounts);
            }
            let mut tree = merged.finish();
            for node in &mut tree.nodes {
                node.own = [0, 1].map(|side| node.own[side].mean_of(self.profiles[side].runs));
            }
            Track { process: process.clone(), thread: thread.clone(), spans: spans.clone(), tree }
        });
        DiffPaths { tracks: tracks.collect(), labels }
    }

    /// All that should be said beside the figures.
    pub fn remarks(&self) -> Vec<String> {
        let conditions = self.conditions.iter().map(|ConditionChange { name, before, after }| {
            let [before, after] = [before, after].map(|all| match all.join(", ") {
                text if text.is_empty() => "not set".to_owned(),
                text => text,
            });
            format!("The conditions differ: {name} is {before} before, and {after} after.")
        });
        let sides = ["Before", "After"].into_iter().zip(self.profiles);
        let own = sides
            .flat_map(|(side, profile)| profile.remarks().map(move |remark| format!("{side}: {remark}")));
        conditions.chain(own).collect()
    }
}

fn methods(profiles: [&Profile; 2]) -> Vec<MethodChange<'_>> {
    let mut pairs = HashMap::<_, [Option<_>; 2]>::default();
    for (side, profile) in profiles.into_iter().enumerate() {
        for row in &profile.methods {
            pairs.entry(profile[row.name].text.as_str()).or_default()[side] = Some(row);
        }
    }
    let mut changes: Vec<_> = (pairs.into_iter())
        .map(|(name, rows)| MethodChange {
            name,
            presence: Presence::of(&rows),
            calls: Change::new(rows.map(|row| Some(&row?.calls))),
            total_ns: Change::new(rows.map(|row| Some(&row?.total_ns))),
            self_ns: Change::new(rows.map(|row| Some(&row?.self_ns))),
            estimated: rows.iter().flatten().any(|row| row.untimed_calls > 0),
        })
        .collect();
    changes.sort_by_cached_key(|row| {
        (Reverse([row.self_ns, row.calls, row.total_ns].map(|change| change.delta().abs())), row.name)
    });
    changes
}

fn sites(profiles: [&Profile; 2]) -> Vec<SiteChange<'_>> {
    let mut pairs = HashMap::<_, [Option<[Series; 2]>; 2]>::default();
    for (side, profile) in profiles.into_iter().enumerate() {
        for row in &profile.sites {
            let sides = pairs.entry((profile[row.method].text.as_str(), row.type_name.as_str())).or_default();
            let [count, bytes] = sides[side].get_or_insert_with(|| [profile.runs; 2].map(Series::zeros));
            count.absorb(&row.count);
            bytes.absorb(&row.bytes);
        }
    }
    let mut changes: Vec<_> = (pairs.into_iter())
        .map(|((method, type_name), sides)| {
            let [count, bytes] =
                [0, 1].map(|figure| Change::new(sides.each_ref().map(|side| Some(&side.as_ref()?[figure]))));
            SiteChange { method, type_name, presence: Presence::of(&sides), count, bytes }
        })
        .collect();
    changes.sort_by_cached_key(|row| {
        (Reverse([row.bytes, row.count].map(|change| change.delta().abs())), row.method, row.type_name)
    });
    changes
}
