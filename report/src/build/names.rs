//! From the numbers in captures to real names. Only those that the selected parts use are looked up.

use dexlathe_capture::{self as capture, Allocation};
use dexlathe_symbols::{self as symbols, Size, Symbols};
use foldhash::HashMap;

use super::selection::Part;
use crate::agent;
use crate::{Name, NameId};

/// A type allocated at a line of the source. R8 may have copied that line to many sites.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place<'s> {
    pub method: NameId,
    pub line: Option<u32>,
    pub type_name: &'s str,
}

/// A position in [`Names::places`].
#[derive(Clone, Copy)]
pub struct PlaceId(pub u32);

pub struct Names<'s> {
    symbols: Option<&'s Symbols>,
    /// For a field build, what method ids stand for.
    sampled: Option<&'s [agent::Place]>,
    pub names: Vec<Name>,
    pub places: Vec<Place<'s>>,
    /// Whether a capture had an id that the symbol file lacks.
    pub met_unknown: bool,
    name_ids: HashMap<Option<symbols::MethodName<'s>>, NameId>,
    place_ids: HashMap<Place<'s>, PlaceId>,
    /// By id, with one more entry for all unknown ids.
    methods: Vec<Option<NameId>>,
    sites: Vec<Option<(PlaceId, Size)>>,
}

const UNKNOWN: &str = "[unknown]";

impl<'s> Names<'s> {
    pub fn new(symbols: Option<&'s Symbols>, sampled: Option<&'s [agent::Place]>, parts: &[Part]) -> Self {
        let mut names = Self {
            symbols,
            sampled,
            names: Vec::new(),
            places: Vec::new(),
            met_unknown: false,
            name_ids: HashMap::default(),
            place_ids: HashMap::default(),
            methods: vec![None; sampled.map_or(symbols.map_or(0, Symbols::method_count), <[_]>::len) + 1],
            sites: vec![None; symbols.map_or(0, Symbols::site_count) + 1],
        };
        for part in parts {
            for tree in part.trees().chain(super::events::selected(part).map(|event| &event.tree)) {
                tree.nodes.iter().for_each(|node| names.look_up_method(node.method));
                tree.flat.iter().for_each(|flat| names.look_up_method(flat.method));
                tree.allocations.iter().for_each(|allocation| names.look_up_site(allocation.site));
            }
            for thread in part.threads() {
                let open =
                    thread.open_frames.iter().map(|frame| frame.method).chain(thread.open_folded_method);
                thread
                    .timeline
                    .iter()
                    .map(|call| call.method)
                    .chain(open)
                    .for_each(|id| names.look_up_method(id));
            }
        }
        names
    }

    pub fn text(&self, name: NameId) -> &str {
        &self.names[name.0 as usize].text
    }

    pub fn method(&self, id: capture::MethodId) -> NameId {
        self.methods[id.index().min(self.methods.len() - 1)].expect("`new` met every id")
    }

    /// Where `allocation` was made, its bytes, and whether those are only a lower bound.
    pub fn allocation(&self, allocation: &Allocation) -> (PlaceId, u64, bool) {
        let (place, size) =
            self.sites[allocation.site.index().min(self.sites.len() - 1)].expect("`new` met every id");
        let bytes = match size {
            Size::Exact(each) | Size::AtLeast(each) => allocation.count.saturating_mul(each.into()),
            Size::Array => allocation.bytes,
        };
        (place, bytes, matches!(size, Size::AtLeast(_)))
    }

    fn look_up_method(&mut self, id: capture::MethodId) {
        let slot = id.index().min(self.methods.len() - 1);
        if self.methods[slot].is_some() {
            return;
        }
        let start = match self.sampled {
            Some(places) => places.get(id.index()).map(|place| symbols::Frame {
                method: symbols::MethodName::parse(&place.method),
                file: place.file.as_deref(),
                line: None,
            }),
            None => {
                self.symbols.and_then(|all| all.method(symbols::MethodId(id.0))).map(|method| method.start)
            }
        };
        let name = self.intern(start);
        let line = &mut self.names[name.0 as usize].line;
        *line = line.or(start.and_then(|start| start.line));
        self.methods[slot] = Some(name);
    }

    fn look_up_site(&mut self, id: capture::SiteId) {
        let slot = id.index().min(self.sites.len() - 1);
        if self.sites[slot].is_some() {
            return;
        }
        let site = self.symbols.and_then(|all| all.site(symbols::SiteId(id.0)));
        let place = Place {
            method: self.intern(site.map(|site| site.frame)),
            line: site.and_then(|site| site.frame.line),
            type_name: site.map_or(UNKNOWN, |site| site.type_name),
        };
        let id = *self.place_ids.entry(place).or_insert_with(|| {
            self.places.push(place);
            PlaceId(self.places.len() as u32 - 1)
        });
        self.sites[slot] = Some((id, site.map_or(Size::AtLeast(0), |site| site.size)));
    }

    fn intern(&mut self, frame: Option<symbols::Frame<'s>>) -> NameId {
        self.met_unknown |= frame.is_none();
        *self.name_ids.entry(frame.map(|frame| frame.method)).or_insert_with(|| {
            let text = match frame.map(|frame| frame.method) {
                None => UNKNOWN.to_owned(),
                // A stand-in, such as `[platform]`.
                Some(method) if method.class.is_empty() => method.name.to_owned(),
                Some(method) => method.to_string(),
            };
            self.names.push(Name {
                text,
                file: frame.and_then(|frame| frame.file).map(str::to_owned),
                line: None,
            });
            NameId(self.names.len() as u32 - 1)
        })
    }
}
