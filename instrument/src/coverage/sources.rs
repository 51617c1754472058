//! Which lines of which methods of the source a method's instructions stand for.

use std::ops::Range;

use dexlathe_dex::Access;
use dexlathe_dex::code::{Body, Label};
use dexlathe_symbols::{self as symbols, Filter, Frame, MethodName, Position, Source};

use super::blocks::Block;

pub struct Sources<'s> {
    /// The method itself, with no line, if it is selected.
    own: Option<Source<'s>>,
    /// The selected part of each distinct stack, outermost first.
    all: Vec<Source<'s>>,
    places: Vec<Place>,
}

/// What is known of an instruction.
struct Place {
    /// Its run in [`Sources::all`].
    sources: Range<usize>,
    /// Whether the instruction before it has another.
    starts_line: bool,
    /// An optimising compiler gives a line only to what can throw. The rest seems to have the one before.
    is_sure: bool,
}

impl<'s> Sources<'s> {
    /// `returns` is the real name of the type that the method returns, and `access` its class's flags and its own.
    pub fn new(
        body: &Body,
        names: &'s symbols::Method<'_>,
        returns: &'s str,
        access: [Access; 2],
        filter: &Filter,
    ) -> Self {
        let start = names.source(returns);
        let is_made = is_made(start.frame.method, access);
        let selected = |mut source: Source<'s>| {
            source.is_generated |=
                has_made_name(source.frame.method) || is_made && source.frame.method == start.frame.method;
            (filter.is_empty() || filter.selects(source.frame.method)).then_some(source)
        };
        let own = selected(Source { frame: Frame { line: None, ..start.frame }, ..start });
        let (mut all, mut places) = (Vec::new(), Vec::<Place>::with_capacity(body.instructions.len()));
        let (mut stack, mut previous, mut last_position) = (Vec::new(), Vec::new(), None);
        for (at, instruction) in body.labelled() {
            let number = body.line_at(at).unwrap_or(0);
            let position =
                if body.lines().is_empty() { Position::Pc(number) } else { Position::Line(number) };
            let mut starts_line = false;
            if last_position.replace(position) != Some(position) {
                // The call of an outline stands for the code that R8 moved there.
                let outlined = names.outlined(position).map(|(_, here)| here);
                stack.clear();
                stack.extend(outlined.chain([position]).flat_map(|at| names.sources(at, returns)));
                starts_line = stack != previous;
                std::mem::swap(&mut stack, &mut previous);
            }
            let mut sources = places.last().map_or(0..0, |place| place.sources.clone());
            if starts_line {
                all.extend(previous.iter().rev().copied().filter_map(selected));
                sources = sources.end..all.len();
            }
            places.push(Place {
                sources,
                starts_line,
                is_sure: starts_line || instruction.opcode.can_throw(),
            });
        }
        Self { own, all, places }
    }

    /// Whether nothing in the method is selected.
    pub fn is_empty(&self) -> bool {
        self.own.is_none() && self.all.is_empty()
    }

    pub fn starts_line(&self, at: Label) -> bool {
        self.places[at.index()].starts_line
    }

    /// What a block stands for. The first is in the outermost method.
    pub fn within(&self, block: &Block) -> impl Iterator<Item = Source<'s>> {
        let places = self.places[block.start.index()..block.end.index()].iter().filter(|place| place.is_sure);
        let mut runs: Vec<_> = places.map(|place| place.sources.clone()).collect();
        runs.dedup();
        let mut sources: Vec<_> = runs.into_iter().flat_map(|run| &self.all[run]).copied().collect();
        let lacks =
            |own: &Source<'_>| sources.first().is_none_or(|first| first.frame.method != own.frame.method);
        let own = self.own.filter(lacks);
        sources.dedup();
        own.into_iter().chain(sources)
    }
}

/// Whether a method's flags, or its class's, show that nobody wrote it.
fn is_made(name: MethodName<'_>, [class, method]: [Access; 2]) -> bool {
    let is_of_enum = matches!((name.name, name.parameters), ("values", "") | ("valueOf", "java.lang.String"));
    method.contains(Access::BRIDGE) && method.contains(Access::SYNTHETIC)
        || class.contains(Access::ENUM) && is_of_enum
}

/// Whether its name does, as one of javac, kotlinc, D8 or R8.
fn has_made_name(MethodName { class, name, .. }: MethodName<'_>) -> bool {
    ["access$", "-$$Nest$", "$r8$", "$values", "$deserializeLambda$"]
        .iter()
        .any(|start| name.starts_with(start))
        || class.contains("$$") && ["ternalSynthetic", "$$Lambda$"].iter().any(|part| class.contains(part))
}
