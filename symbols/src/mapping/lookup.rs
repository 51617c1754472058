//! From what a DEX says of a class, field or method to what the source said.

use std::borrow::Cow;

use super::Mapping;
use super::members::{Compiled, Members, Note, Origin, Stretch};
use crate::names::java_type;
use crate::{Frame, MethodName, Source};

/// A place in a method, as a stack trace would number it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// A line from the method's debug info.
    Line(u32),
    /// An offset in code units into the original method, for one without debug info. ART shows it in
    /// place of a line, and R8 maps it like one.
    Pc(u32),
}

impl Position {
    fn number(self) -> u32 {
        let (Self::Line(number) | Self::Pc(number)) = self;
        number
    }

    fn line(self) -> Option<u32> {
        matches!(self, Self::Line(1..)).then_some(self.number())
    }
}

/// A class of the app, with its real names.
pub struct Class<'a> {
    mapping: &'a Mapping,
    name: Cow<'a, str>,
    file: Option<&'a str>,
    members: Option<&'a Members<'a>>,
}

impl Mapping {
    /// The class with this descriptor. `source_file` is the one that its DEX gives.
    pub fn class<'a>(&'a self, descriptor: &str, source_file: Option<&'a str>) -> Class<'a> {
        let parsed = self.0.borrow_dependent();
        let own_name = java_type(descriptor);
        let section = parsed.index.find(&own_name);
        let name = section.map_or(Cow::Owned(own_name), |section| parsed.index.sections[section].real.into());
        // Shrinkers put placeholders such as `SourceFile` or `r8-map-id-…` here; real files have an extension.
        let file = parsed.index.source_file(&name).or(source_file.filter(|file| file.contains('.')));
        Class { mapping: self, name, file, members: section.map(|section| &parsed.members[section]) }
    }
}

impl<'a> Class<'a> {
    /// Its real name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of its source file, if known.
    pub fn source_file(&self) -> Option<&'a str> {
        self.file
    }

    /// The real name of a field that this class defines.
    pub fn field<'b>(&'b self, name: &'b str, type_descriptor: &str) -> &'b str {
        match self.members.map_or(&[][..], |members| members.fields_named(name)) {
            [] => name,
            [only] => only.real,
            several => {
                let java_type = self.mapping.type_name(type_descriptor);
                let found = several.iter().find(|field| match field.residual {
                    Some(residual) => residual == type_descriptor,
                    None => field.java_type == java_type,
                });
                found.map_or(name, |field| field.real)
            }
        }
    }

    /// A method that this class defines, from its name and descriptors. `first` is its first line, or
    /// `Position::Pc(0)` if it has none; it tells apart overloads whose signatures R8 changed.
    pub fn method<'b>(
        &'b self,
        name: &'b str,
        parameters: impl IntoIterator<Item: AsRef<str>>,
        returns: &str,
        first: Position,
    ) -> Method<'b> {
        let candidates = self.members.map_or(&[][..], |members| members.methods_named(name));
        let (mut java_parameters, mut descriptor) = (String::new(), String::new());
        for parameter in parameters {
            match java_parameters.is_empty() {
                true => java_parameters.reserve(128),
                false => java_parameters.push(','),
            }
            self.mapping.push_type_name(&mut java_parameters, parameter.as_ref());
            if !candidates.is_empty() {
                descriptor.push_str(parameter.as_ref());
            }
        }
        let stretches = self.members.filter(|_| !candidates.is_empty()).and_then(|members| {
            let sought = Sought {
                descriptors: (&descriptor, returns),
                parameters: &java_parameters,
                returns: &self.mapping.type_name(returns),
                first,
                changes_are_noted: self.mapping.index().notes_are_per_method,
            };
            sought.best_of(members, candidates).map(|method| (members, members.stretches(method)))
        });
        Method { class: self, name, parameters: java_parameters, first, listed: stretches }
    }
}

/// What is known of a method that is looked for among those with its obfuscated name.
struct Sought<'a> {
    descriptors: (&'a str, &'a str),
    parameters: &'a str,
    returns: &'a str,
    first: Position,
    changes_are_noted: bool,
}

impl Sought<'_> {
    fn best_of<'m, 't>(&self, members: &Members, candidates: &'m [Compiled<'t>]) -> Option<&'m Compiled<'t>> {
        let ranked = candidates.iter().rev().filter_map(|method| Some((self.rank(members, method)?, method)));
        ranked.max_by_key(|&(rank, _)| rank).map(|(_, method)| method)
    }

    /// The evidence for a candidate, strongest first; or `None` if it is another method.
    fn rank(&self, members: &Members, candidate: &Compiled) -> Option<[usize; 4]> {
        let stretches = members.stretches(candidate);
        let residual = stretches.iter().flat_map(|stretch| &stretch.notes).find_map(|note| match note {
            Note::Residual { signature } => Some(signature.trim_start_matches('(').split_once(')')),
            _ => None,
        });
        if let Some(residual) = residual {
            return (residual == Some(self.descriptors)).then_some([2, 0, 0, 0]);
        }
        let real = members.outermost(&stretches[0]).method;
        let same_parameters = real.parameters == self.parameters;
        let same_signature = same_parameters && stretches[0].returns == self.returns;
        // R8 numbers overloads apart. It maps code offsets only in a method that has no overload.
        let has_line =
            self.first.line().is_some_and(|line| stretches.iter().any(|stretch| stretch.covers(line)));
        // A method that is not listed keeps its name, so one that was renamed cannot be left over.
        let renamed = real.name != candidate.obfuscated;
        let maps_offsets = matches!(self.first, Position::Pc(_))
            && stretches
                .iter()
                .any(|stretch| stretch.positions.as_ref().is_some_and(|at| at.end() > at.start()))
            && members.methods_named(candidate.obfuscated).len() == 1
            && !self.changes_are_noted;
        let shared =
            real.parameters.split(',').filter(|&real| self.parameters.split(',').any(|own| own == real));
        (same_parameters || has_line || renamed || maps_offsets)
            .then(|| [has_line.into(), same_signature.into(), same_parameters.into(), shared.count()])
    }
}

/// A method of the app, with its real names.
pub struct Method<'a> {
    class: &'a Class<'a>,
    name: &'a str,
    parameters: String,
    first: Position,
    listed: Option<(&'a Members<'a>, &'a [Stretch<'a>])>,
}

impl<'a> Method<'a> {
    /// Its real name. Code that R8 inlined into it does not change that.
    pub fn name(&self) -> MethodName<'_> {
        self.start().method
    }

    /// Its real name, its file and its first line.
    pub fn start(&self) -> Frame<'_> {
        self.source("").frame
    }

    /// The same and more. `returns` is its result's type in the app, which counts if the mapping does not list it.
    pub fn source<'s>(&'s self, returns: &'s str) -> Source<'s> {
        let Some((members, stretches)) = self.listed else {
            let method =
                MethodName { class: &self.class.name, name: self.name, parameters: &self.parameters };
            let frame = Frame { method, file: self.class.file, line: self.first.line() };
            return Source { frame, returns, is_generated: false };
        };
        let (stretch, origin) =
            lambda_body(members, stretches).unwrap_or((&stretches[0], members.outermost(&stretches[0])));
        let first =
            stretch.positions.as_ref().map_or(self.first, |positions| Position::Line(*positions.start()));
        self.listed_source(stretch, origin, first)
    }

    /// The source methods at a position, from the innermost that was inlined to this one. Never empty.
    pub fn stack(&self, position: Position) -> impl Iterator<Item = Frame<'_>> {
        self.sources(position, "").map(|source| source.frame)
    }

    /// The same and more, as for [`source`](Self::source).
    pub fn sources<'s>(&'s self, position: Position, returns: &'s str) -> impl Iterator<Item = Source<'s>> {
        let stretch = self.stretch(position).map(|(members, stretch)| (stretch, members.stack(stretch)));
        let unmapped = stretch.is_none().then(|| {
            let (start, line) = (self.source(returns), position.line().filter(|_| self.listed.is_none()));
            Source { frame: Frame { line, ..start.frame }, ..start }
        });
        let mapped = stretch.into_iter().flat_map(move |(stretch, stack)| {
            stack.iter().map(move |origin| self.listed_source(stretch, origin, position))
        });
        mapped.chain(unmapped)
    }

    /// Where the code at a position was written: the first frame of its [`stack`](Self::stack).
    pub fn innermost(&self, position: Position) -> Frame<'_> {
        self.stack(position).next().expect("a stack is never empty")
    }

    /// Whether R8 made it from code that several methods shared.
    pub fn is_outline(&self) -> bool {
        let mut notes = self.listed.iter().flat_map(|(_, stretches)| *stretches).flat_map(|own| &own.notes);
        notes.any(|note| matches!(note, Note::Outline))
    }

    /// If an outline is called at `position`: each position in the outline, with the one here that it stands for.
    pub fn outlined(&self, position: Position) -> impl Iterator<Item = (u32, Position)> {
        let notes = self.stretch(position).into_iter().flat_map(|(_, stretch)| &stretch.notes);
        let calls = notes.filter_map(|note| match note {
            Note::OutlineCallsite { positions } => Some(positions),
            _ => None,
        });
        calls.flatten().filter_map(|(there, &here)| Some((there.parse().ok()?, Position::Line(here))))
    }

    /// The position here that stands for `inside` of the outline that is called at `position`.
    pub fn through_outline(&self, position: Position, inside: Position) -> Option<Position> {
        let earlier = self.outlined(position).filter(|&(there, _)| there <= inside.number());
        earlier.max_by_key(|&(there, _)| there).map(|(_, here)| here)
    }

    fn stretch(&self, position: Position) -> Option<(&'a Members<'a>, &'a Stretch<'a>)> {
        let (members, stretches) = self.listed?;
        let covering = stretches.iter().find(|stretch| stretch.covers(position.number()));
        Some((members, covering.or_else(|| stretches.iter().find(|stretch| stretch.positions.is_none()))?))
    }

    fn listed_source(&self, stretch: &Stretch, origin: &Origin<'a>, position: Position) -> Source<'_> {
        // R8 marks only the outermost method, and perhaps only in its first stretch.
        let is_generated = self.listed.is_some_and(|(members, stretches)| {
            (stretch.synthesized || stretches[0].synthesized)
                && std::ptr::eq(origin, members.outermost(stretch))
        });
        Source { frame: self.frame(stretch, origin, position), returns: origin.returns, is_generated }
    }

    fn frame(&self, stretch: &Stretch, origin: &Origin<'a>, position: Position) -> Frame<'_> {
        let Class { mapping, name: holder, file, .. } = self.class;
        let mut method = origin.method;
        // R8's inner name for a class that it made holds a hash, which changes from build to build.
        let mut is_outline = false;
        if let Some((_, made)) = method.class.split_once("$$InternalSynthetic") {
            let (kind, numbering) = made.split_at(made.find('$').unwrap_or(made.len()));
            is_outline = kind == "Outline";
            method.class = if kind == "Lambda" && holder.contains("$$ExternalSyntheticLambda") {
                holder
            } else {
                &method.class[..method.class.len() - numbering.len()]
            };
        }
        // The initialiser that R8 makes for merged classes is listed under a half-obfuscated name.
        if method.name.starts_with("$r8$clinit") && self.name == "<clinit>" {
            (method.class, method.name) = (holder, self.name);
        }
        let file = if method.class == holder { *file } else { mapping.index().source_file(method.class) };
        let line = if origin.lines.is_some() {
            Some(*stretch.lines(origin, position.number()).start())
        } else {
            position.line()
        };
        // An outline's lines only number its instructions.
        Frame { method, file, line: line.filter(|&line| line > 0 && !is_outline) }
    }
}

/// The lambda whose body is all there is to a method of a class that R8 made for it.
fn lambda_body<'a>(
    members: &'a Members<'a>,
    stretches: &'a [Stretch<'a>],
) -> Option<(&'a Stretch<'a>, &'a Origin<'a>)> {
    let wrapper = members.outermost(&stretches[0]).method;
    if !wrapper.class.contains("ternalSyntheticLambda") || members.is_merged() {
        return None;
    }
    let mut bodies =
        stretches.iter().filter_map(|stretch| Some((stretch, members.stack(stretch).iter().nth_back(1)?)));
    let first = bodies.next()?;
    bodies.all(|(_, body)| body.method == first.1.method).then_some(first)
}
