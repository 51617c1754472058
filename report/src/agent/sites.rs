//! The agent's allocations as a profile's sites and call paths, so that every format shows them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dexlathe_capture::agent::{FrameId, Site};
use foldhash::HashMap;

use super::{AllocationSource, Place, Recording};
use crate::model::tree::{Growing, Path};
use crate::{Amounts, Frame, Name, NameId, Profile, Selection, Series, SiteRow, SiteRowId, Track};

/// A profile's names, by their text.
struct Methods<'a> {
    names: &'a mut Vec<Name>,
    ids: HashMap<String, NameId>,
}

impl Methods<'_> {
    fn id(&mut self, place: &Place) -> NameId {
        if let Some(&id) = self.ids.get(&place.method) {
            return id;
        }
        let id = NameId(self.names.len() as u32);
        self.names.push(Name { text: place.method.clone(), file: place.file.clone(), line: None });
        self.ids.insert(place.method.clone(), id);
        id
    }
}

impl Recording<'_> {
    fn sites(&self) -> impl Iterator<Item = &Site> {
        self.agent.sites.iter().filter(|site| site.bytes > 0 && self.selects(site.origin))
    }

    fn row(&self, site: &Site) -> (&Place, &str) {
        (&self.names[self.names.inlined(site.origin.stack)[0]], self.names.type_name(site.origin.class))
    }
}

fn amounts(site: &Site) -> Amounts {
    Amounts { objects: site.count.round() as u64, bytes: site.bytes, ..Amounts::default() }
}

pub fn add(profile: &mut Profile, recordings: &[Recording], selection: &Selection) {
    profile.allocations_from = AllocationSource::Agent;
    let mut rows = HashMap::default();
    for recording in recordings {
        for site in recording.sites() {
            let zeros = || [Series::zeros(profile.runs), Series::zeros(profile.runs)];
            let [count, bytes] = rows.entry(recording.row(site)).or_insert_with(zeros);
            count.add(recording.part.run, amounts(site).objects);
            bytes.add(recording.part.run, site.bytes);
        }
    }
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_cached_key(|&(key, [_, ref bytes])| (Reverse([bytes.median(), bytes.sum()]), key));
    profile.totals.sites = rows.len();
    for (_, [count, bytes]) in &rows {
        profile.totals.objects.absorb(count);
        profile.totals.bytes.absorb(bytes);
    }
    rows.truncate(selection.top.unwrap_or(usize::MAX));

    let ids = profile.names.iter().zip(0..).map(|(name, id)| (name.text.clone(), NameId(id))).collect();
    let mut methods = Methods { names: &mut profile.names, ids };
    let mut row_ids = HashMap::default();
    for (key @ (place, type_name), [count, bytes]) in rows {
        row_ids.insert(key, SiteRowId(profile.sites.len() as u32));
        let (method, line, type_name) = (methods.id(place), place.line, type_name.to_owned());
        profile.sites.push(SiteRow { method, line, type_name, count, bytes, bytes_are_lower_bound: false });
    }
    if !selection.without_paths {
        add_paths(&mut profile.tracks, recordings, &row_ids, &mut methods);
    }
}

fn add_paths(
    tracks: &mut Vec<Track>,
    recordings: &[Recording],
    rows: &HashMap<(&Place, &str), SiteRowId>,
    methods: &mut Methods,
) {
    let mut trees = BTreeMap::<_, Growing<Frame, Amounts>>::new();
    for recording @ Recording { part, agent, names, .. } in recordings {
        let mut ends = HashMap::<_, Path>::default();
        for site in recording.sites() {
            let Some(&row) = rows.get(&recording.row(site)) else { continue };
            let thread = site.origin.thread;
            let key = (part.capture.process.name.clone(), agent.threads[thread.index()].clone());
            let tree = trees.entry(key).or_insert_with(|| Growing::with_capacity(0));
            let stack = names.stack(site.origin.stack).map(Some);
            let stack = stack.chain(site.origin.stack.is_none().then_some(None::<FrameId>));
            let mut end = None;
            let unknown = stack.take_while(|&frame| {
                end = ends.get(&(thread, frame)).copied();
                end.is_none()
            });
            for frame in unknown.collect::<Vec<_>>().into_iter().rev() {
                for &place in names.inlined(frame).iter().rev() {
                    let step =
                        if place.is_cut() { Frame::Folded } else { Frame::Method(methods.id(&names[place])) };
                    end = Some(tree.child(end, step));
                }
                ends.extend(end.map(|end| ((thread, frame), end)));
            }
            let leaf = tree.child(end, Frame::Site(row));
            tree.node(leaf).own += &amounts(site);
        }
    }
    for ((process, thread), mut tree) in trees {
        let is_same = |track: &mut Track| {
            (&track.process, &track.thread) == (&process, &thread) && track.spans.is_empty()
        };
        for timed in tracks.extract_if(.., is_same) {
            tree.absorb(&timed.tree, |&frame| frame, |sum, own| *sum += own);
        }
        tracks.push(Track { process, thread, spans: Vec::new(), tree: tree.finish() });
    }
}
