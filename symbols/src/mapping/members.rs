//! The fields and methods of one class, as its mapping lines give them (R8's `doc/retrace.md`).

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use proguard::{LineMapping, ProguardRecord};

use super::index::{Index, Section};
use crate::{Error, MethodName};

pub struct Field<'t> {
    pub obfuscated: &'t str,
    pub real: &'t str,
    pub java_type: &'t str,
    /// Its type descriptor in the app, where R8 changed it.
    pub residual: Option<&'t str>,
}

/// One method line: a source method and the lines that it contributes.
pub struct Origin<'t> {
    pub method: MethodName<'t>,
    pub returns: &'t str,
    /// First and last original line. Without them, lines are unchanged.
    pub lines: Option<(u32, u32)>,
}

/// A run of positions in the app that share one inline stack.
pub struct Stretch<'t> {
    /// The lines, or code offsets, that a stack trace shows. Without them it covers the whole method.
    pub positions: Option<RangeInclusive<u32>>,
    /// Its stack in [`Members::origins`], innermost first.
    origins: Range<u32>,
    pub obfuscated: &'t str,
    /// What the outermost method returns.
    pub returns: &'t str,
    pub synthesized: bool,
    /// The comments under it that need more than a flag.
    pub notes: Box<[Note<'t>]>,
}

impl Stretch<'_> {
    pub fn covers(&self, position: u32) -> bool {
        self.positions.as_ref().is_some_and(|positions| positions.contains(&position))
    }

    /// The original lines that `position` can stand for in `origin`, one of this stretch's frames.
    pub fn lines(&self, origin: &Origin, position: u32) -> RangeInclusive<u32> {
        match (origin.lines, &self.positions) {
            (None, _) => position..=position,
            (Some((first, last)), Some(positions))
                if last.checked_sub(first) == Some(positions.end() - positions.start())
                    && self.covers(position) =>
            {
                let line = first + (position - positions.start());
                line..=line
            }
            (Some((first, last)), _) => first..=last.max(first),
        }
    }
}

/// A `# {json}` comment. The `proguard` crate keeps its type for these private, and lacks some of them.
#[derive(serde::Deserialize)]
#[serde(tag = "id")]
pub enum Note<'t> {
    #[serde(rename = "com.android.tools.r8.mapping")]
    Format { version: &'t str },
    #[serde(rename = "sourceFile")]
    SourceFile {
        #[serde(rename = "fileName")]
        name: &'t str,
    },
    #[serde(rename = "com.android.tools.r8.synthesized", alias = "com.android.tools.r8.synthesizedV2")]
    Synthesized,
    #[serde(rename = "com.android.tools.r8.residualsignature")]
    Residual { signature: &'t str },
    #[serde(rename = "com.android.tools.r8.outline")]
    Outline,
    /// For each position in the outline that is called here, the position in this method that it stands for.
    #[serde(rename = "com.android.tools.r8.outlineCallsite")]
    OutlineCallsite { positions: BTreeMap<&'t str, u32> },
    #[serde(rename = "com.android.tools.r8.rewriteFrame")]
    RewriteFrame { conditions: Vec<&'t str>, actions: Vec<&'t str> },
    #[serde(other)]
    Other,
}

impl<'t> Note<'t> {
    /// Reads the text after a `#`.
    pub fn parse(comment: &'t str) -> Self {
        if comment.trim_ascii() == r#"{"id":"com.android.tools.r8.synthesized"}"# {
            return Self::Synthesized; // By far the commonest.
        }
        serde_json::from_str(comment).unwrap_or(Self::Other)
    }
}

/// A method of the app.
pub struct Compiled<'t> {
    pub obfuscated: &'t str,
    /// Its run in [`Members::stretches`], never empty.
    stretches: Range<usize>,
}

/// A class's members, each list sorted by obfuscated name.
#[derive(Default)]
pub struct Members<'t> {
    fields: Vec<Field<'t>>,
    methods: Vec<Compiled<'t>>,
    stretches: Vec<Stretch<'t>>,
    origins: Vec<Origin<'t>>,
}

impl<'t> Members<'t> {
    pub fn parse(index: &Index<'t>, section: &Section<'t>) -> Result<Self, Error> {
        let mut members = Self::default();
        let mut under_field = false;
        for line in section.body.lines().map(str::trim_ascii_end).filter(|line| !line.is_empty()) {
            if let Some(comment) = line.trim_ascii_start().strip_prefix('#') {
                members.add_comment(comment, under_field);
                continue;
            }
            match ProguardRecord::try_parse(line.as_bytes()) {
                Ok(ProguardRecord::Field { ty, original, obfuscated }) => {
                    let real = original.rsplit('.').next().unwrap_or(original);
                    members.fields.push(Field { obfuscated, real, java_type: ty, residual: None });
                    under_field = true;
                }
                Ok(ProguardRecord::Method {
                    ty,
                    original,
                    obfuscated,
                    arguments,
                    original_class,
                    line_mapping,
                }) => {
                    let class = original_class.unwrap_or(section.real);
                    let method = MethodName { class, name: original, parameters: arguments };
                    members.add_method_line(method, ty, obfuscated, line_mapping);
                    under_field = false;
                }
                _ => {
                    return Err(index.unexpected(
                        line,
                        "a field or a method, as `type name -> obfuscated`",
                        "",
                    ));
                }
            }
        }
        members.group();
        Ok(members)
    }

    fn add_comment(&mut self, comment: &'t str, under_field: bool) {
        match (Note::parse(comment), self.stretches.last_mut()) {
            (Note::Residual { signature }, _) if under_field => {
                if let Some(field) = self.fields.last_mut() {
                    field.residual = Some(signature);
                }
            }
            _ if under_field => {}
            (Note::Other, _) | (_, None) => {}
            (Note::Synthesized, Some(stretch)) => stretch.synthesized = true,
            (note, Some(stretch)) => {
                stretch.notes = std::mem::take(&mut stretch.notes).into_iter().chain([note]).collect();
            }
        }
    }

    fn add_method_line(
        &mut self,
        method: MethodName<'t>,
        returns: &'t str,
        obfuscated: &'t str,
        numbers: Option<LineMapping>,
    ) {
        let pair = |first: Option<usize>, last: Option<usize>| {
            let [first, last] = [first?, last.or(first)?].map(|line| line.try_into().unwrap_or(u32::MAX));
            Some((first, last))
        };
        let positions = numbers.and_then(|n| pair(n.startline, n.endline)).map(|(a, b)| a.min(b)..=a.max(b));
        let lines = numbers.and_then(|n| pair(n.original_startline, n.original_endline));
        let at = self.origins.len() as u32;
        // ProGuard gives overloads that share a source line the same positions, but no original lines.
        let has_original_lines =
            lines.is_some() || self.origins.last().is_some_and(|last| last.lines.is_some());
        self.origins.push(Origin { method, returns, lines });
        match self.stretches.last_mut() {
            Some(last)
                if positions.is_some()
                    && has_original_lines
                    && last.positions == positions
                    && last.obfuscated == obfuscated =>
            {
                last.origins.end = at + 1;
                last.returns = returns;
                last.synthesized = false;
            }
            _ => self.stretches.push(Stretch {
                positions,
                origins: at..at + 1,
                obfuscated,
                returns,
                synthesized: false,
                notes: Box::default(),
            }),
        }
    }

    /// Gathers the stretches into methods: those with one obfuscated name and one outermost method.
    fn group(&mut self) {
        self.fields.sort_by_key(|field| field.obfuscated);
        self.stretches.sort_by_key(|stretch| stretch.obfuscated);
        let outermost = |stretch: &Stretch| self.origins[stretch.origins.end as usize - 1].method;
        let same_method = |a: &Stretch, b: &Stretch| {
            a.obfuscated == b.obfuscated && a.returns == b.returns && outermost(a) == outermost(b)
        };
        let mut start = 0;
        for run in self.stretches.chunk_by(same_method) {
            self.methods
                .push(Compiled { obfuscated: run[0].obfuscated, stretches: start..start + run.len() });
            start += run.len();
        }
        self.stretches.shrink_to_fit();
        self.origins.shrink_to_fit();
    }

    pub fn fields_named(&self, obfuscated: &str) -> &[Field<'t>] {
        named(&self.fields, obfuscated, |field| field.obfuscated)
    }

    pub fn methods_named(&self, obfuscated: &str) -> &[Compiled<'t>] {
        named(&self.methods, obfuscated, |method| method.obfuscated)
    }

    /// Whether R8 merged several classes into this one, whose methods then serve all of them.
    pub fn is_merged(&self) -> bool {
        self.fields.iter().any(|field| field.real == "$r8$classId")
    }

    pub fn stretches(&self, method: &Compiled) -> &[Stretch<'t>] {
        &self.stretches[method.stretches.clone()]
    }

    /// A stretch's inline stack, innermost first and never empty.
    pub fn stack(&self, stretch: &Stretch) -> &[Origin<'t>] {
        &self.origins[stretch.origins.start as usize..stretch.origins.end as usize]
    }

    /// For each method, the distinct methods that were inlined into it.
    pub fn inlined(&self) -> impl Iterator<Item = MethodName<'t>> {
        self.methods.iter().flat_map(|method| {
            let inner =
                self.stretches(method).iter().flat_map(|stretch| self.stack(stretch).iter().rev().skip(1));
            inner.map(|origin| origin.method).collect::<BTreeSet<_>>()
        })
    }

    /// The method that holds a stretch.
    pub fn outermost(&self, stretch: &Stretch) -> &Origin<'t> {
        &self.origins[stretch.origins.end as usize - 1]
    }
}

fn named<'a, T>(sorted: &'a [T], name: &str, name_of: impl Fn(&T) -> &str) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| name_of(item) < name)..];
    &rest[..rest.partition_point(|item| name_of(item) == name)]
}
