//! From the app's names, which the agent recorded, to the source's.

use dexlathe_capture::agent::{Agent, ClassId, Frame, FrameId, MethodId, Origin};
use dexlathe_symbols::{Mapping, Method, Position};
use foldhash::HashMap;

use super::{Place, Source};

/// Stands for a type whose record is lost.
pub const UNKNOWN_TYPE: &str = "[unknown]";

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
    frames: Vec<Named>,
}

/// What is known of one of the agent's frames.
#[derive(Clone, Copy)]
struct Named {
    /// Its entry in [`Names::inlined`].
    inlined: u32,
    /// The innermost place of its stack that is the app's own.
    own: Option<PlaceId>,
    /// The frame above it. One in an outline stands for its caller too, so this is that one's.
    caller: Option<FrameId>,
}

impl<'a> Names<'a> {
    pub fn new(agent: &'a Agent, mapping: &'a Mapping) -> Self {
        let types = agent.classes.iter().map(|class| mapping.type_name(&class.descriptor)).collect();
        let places = ["[runtime]", "[folded]"].map(Place::stand_in);
        let mut names =
            Self { agent, mapping, types, places: places.into(), inlined: vec![], frames: vec![] };
        let (mut positions, mut place_ids) = (HashMap::default(), HashMap::default());
        let mut outlines = HashMap::default();
        let position = |frame: &Frame| frame.line.map_or(Position::Pc(frame.pc), Position::Line);
        for frame in &agent.frames {
            let is_outline = |&method: &MethodId| {
                *outlines
                    .entry(method)
                    .or_insert_with(|| names.with(method, position(frame), |own| own.is_outline()))
            };
            let in_caller = frame.method.filter(is_outline).and_then(|_| {
                let caller = &agent.frames[frame.caller?.index()];
                let (call, inside) = (position(caller), position(frame));
                Some((caller, names.with(caller.method?, call, |own| own.through_outline(call, inside))?))
            });
            let (frame, position) = in_caller.unwrap_or((frame, position(frame)));
            let at = *positions.entry((frame.method, position)).or_insert_with(|| {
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
            let own = own.or_else(|| names.frames[frame.caller?.index()].own);
            names.frames.push(Named { inlined: at, own, caller: frame.caller });
        }
        names
    }

    /// Gives `read` the mapping's view of a method that has this position.
    fn with<R>(&self, method: MethodId, position: Position, read: impl FnOnce(&Method) -> R) -> R {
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
        read(&class.method(&method.name, parameters, returns, position))
    }

    fn look_up(&self, method: MethodId, position: Position) -> Vec<Place> {
        self.with(method, position, |method| method.stack(position).map(Place::of).collect())
    }

    /// A frame and those above it.
    pub fn stack(&self, innermost: Option<FrameId>) -> impl Iterator<Item = FrameId> {
        std::iter::successors(innermost, |frame| self.frames[frame.index()].caller)
    }

    pub fn method(&self, method: MethodId) -> String {
        self.look_up(method, Position::Pc(0)).pop().map(|place| place.method).unwrap_or_default()
    }

    pub fn type_name(&self, class: Option<ClassId>) -> &str {
        class.map_or(UNKNOWN_TYPE, |class| &self.types[class.index()])
    }

    /// As in `com.example.Cache.entries`.
    pub fn field(&self, class: ClassId, (name, descriptor): &(String, String)) -> String {
        let owner = self.mapping.class(&self.agent.classes[class.index()].descriptor, None);
        format!("{}.{}", owner.name(), owner.field(name, descriptor))
    }

    /// The source's frames that one of the app's stands for, innermost first. Never empty.
    pub fn inlined(&self, frame: Option<FrameId>) -> &[PlaceId] {
        frame.map_or(&[NO_FRAME], |frame| &self.inlined[self.frames[frame.index()].inlined as usize])
    }

    pub fn group(&self, origin: Origin) -> Group<'_> {
        let class = origin.class.map(|class| self.type_name(Some(class)));
        (self.inlined(origin.stack)[0], self.own(origin.stack), class)
    }

    fn own(&self, stack: Option<FrameId>) -> PlaceId {
        stack.and_then(|frame| self.frames[frame.index()].own).unwrap_or(self.inlined(stack)[0])
    }

    /// The innermost frame of the app's own, or else the innermost of all.
    pub fn own_place(&self, stack: Option<FrameId>) -> &Place {
        &self[self.own(stack)]
    }

    pub fn source(&self, origin: Origin) -> Source {
        let (place, own, class) = self.group(origin);
        let stack = self.stack(origin.stack).flat_map(|frame| self.inlined(Some(frame)));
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
