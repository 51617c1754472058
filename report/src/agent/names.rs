//! From the app's names, which the agent recorded, to the source's.

use dexlathe_capture::agent::{Agent, ClassId, FrameId, MethodId, Origin};
use dexlathe_symbols::{Mapping, Position};
use foldhash::HashMap;

use super::{Place, Source};

/// Frames in these packages allocate on the app's behalf.
const PLATFORM: [&str; 10] =
    ["java.", "javax.", "jdk.", "sun.", "libcore.", "dalvik.", "android.", "com.android.", "kotlin.", "["];

/// A position in [`Names::places`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PlaceId(u32);

const NO_FRAME: PlaceId = PlaceId(0);
const CUT: PlaceId = PlaceId(1);

/// What the rows of a table are told apart by: the innermost frame, the app's own, and the type.
pub type Group<'a> = (PlaceId, PlaceId, Option<&'a str>);

pub struct Names<'a> {
    agent: &'a Agent,
    mapping: &'a Mapping,
    types: Vec<String>,
    places: Vec<Place>,
    /// The source's frames at each position, innermost first. R8 may have inlined several.
    inlined: Vec<Vec<PlaceId>>,
    /// By frame: its entry in `inlined`, and the innermost place of its stack that is the app's own.
    frames: Vec<(u32, Option<PlaceId>)>,
}

impl<'a> Names<'a> {
    pub fn new(agent: &'a Agent, mapping: &'a Mapping) -> Self {
        let types = agent.classes.iter().map(|class| mapping.type_name(&class.descriptor)).collect();
        let places =
            ["[runtime]", "[folded]"].map(|text| Place { method: text.into(), line: None, file: None });
        let mut names =
            Self { agent, mapping, types, places: places.into(), inlined: vec![], frames: vec![] };
        let (mut positions, mut place_ids) = (HashMap::default(), HashMap::default());
        for frame in &agent.frames {
            let at = *positions.entry((frame.method, frame.pc)).or_insert_with(|| {
                let position = frame.line.map_or(Position::Pc(frame.pc), Position::Line);
                let places = frame.method.map(|method| names.look_up(method, position));
                let mut intern = |place| {
                    *place_ids.entry(place).or_insert_with_key(|place: &Place| {
                        names.places.push(place.clone());
                        PlaceId(names.places.len() as u32 - 1)
                    })
                };
                let ids = places.map_or(vec![CUT], |places| places.into_iter().map(&mut intern).collect());
                names.inlined.push(ids);
                names.inlined.len() as u32 - 1
            });
            let is_own = |&id: &PlaceId| !PLATFORM.iter().any(|start| names[id].method.starts_with(start));
            let own = names.inlined[at as usize].iter().copied().find(is_own);
            names.frames.push((at, own.or_else(|| names.frames[frame.caller?.index()].1)));
        }
        names
    }

    fn look_up(&self, method: MethodId, position: Position) -> Vec<Place> {
        let method = &self.agent.methods[method.index()];
        let class = &self.agent.classes[method.class.index()];
        let class = self.mapping.class(&class.descriptor, class.file.as_deref());
        let (mut rest, returns) =
            method.descriptor.trim_start_matches('(').split_once(')').unwrap_or_default();
        let parameters = std::iter::from_fn(|| {
            let element = rest.trim_start_matches('[');
            let length = if element.starts_with('L') { element.find(';')? + 1 } else { 1 };
            let parameter;
            (parameter, rest) = rest.split_at_checked(rest.len() - element.len() + length)?;
            Some(parameter)
        });
        let method = class.method(&method.name, parameters, returns, position);
        let frames = method.stack(position).map(|frame| Place {
            method: frame.method.to_string(),
            line: frame.line,
            file: frame.file.map(str::to_owned),
        });
        frames.collect()
    }

    pub fn method(&self, method: MethodId) -> String {
        self.look_up(method, Position::Pc(0)).pop().map(|place| place.method).unwrap_or_default()
    }

    pub fn type_name(&self, class: Option<ClassId>) -> &str {
        class.map_or("[unknown]", |class| &self.types[class.index()])
    }

    /// As in `com.example.Cache.entries`.
    pub fn field(&self, class: ClassId, (name, descriptor): &(String, String)) -> String {
        let owner = self.mapping.class(&self.agent.classes[class.index()].descriptor, None);
        format!("{}.{}", owner.name(), owner.field(name, descriptor))
    }

    /// The source's frames that one of the app's stands for, innermost first. Never empty.
    pub fn inlined(&self, frame: Option<FrameId>) -> &[PlaceId] {
        frame.map_or(&[NO_FRAME], |frame| &self.inlined[self.frames[frame.index()].0 as usize])
    }

    pub fn group(&self, origin: Origin) -> Group<'_> {
        let class = origin.class.map(|class| self.type_name(Some(class)));
        (self.inlined(origin.stack)[0], self.own(origin.stack), class)
    }

    fn own(&self, stack: Option<FrameId>) -> PlaceId {
        stack.and_then(|frame| self.frames[frame.index()].1).unwrap_or(self.inlined(stack)[0])
    }

    /// The innermost frame of the app's own, or else the innermost of all.
    pub fn own_place(&self, stack: Option<FrameId>) -> &Place {
        &self[self.own(stack)]
    }

    pub fn source(&self, origin: Origin) -> Source {
        let (place, own, class) = self.group(origin);
        let stack = self.agent.stack(origin.stack).flat_map(|frame| self.inlined(Some(frame)));
        Source {
            place: self[place].clone(),
            caller: (own != place).then(|| self[own].clone()),
            type_name: class.map(str::to_owned),
            stack: stack.map(|&place| self[place].to_string()).collect(),
        }
    }
}

impl PlaceId {
    /// Whether it stands for frames that were cut off.
    pub fn is_cut(self) -> bool {
        self == CUT
    }
}

impl std::ops::Index<PlaceId> for Names<'_> {
    type Output = Place;

    fn index(&self, id: PlaceId) -> &Place {
        &self.places[id.0 as usize]
    }
}
