//! Values and annotations.

use dexlathe_dex::{
    Annotation, AnnotationItem, FieldId, Id, PoolKind, Reference, TypeId, Value, Version, Visibility,
};
use foldhash::HashSet;

use super::{Parsed, Parser};
use crate::limits;
use crate::syntax::VISIBILITIES;

/// The annotations of a class, a member or a parameter.
#[derive(Default, Clone)]
pub(super) struct AnnotationSet {
    pub items: Vec<AnnotationItem>,
    types: HashSet<TypeId>,
}

/// An annotation, and where it starts.
pub(super) type Located = (usize, AnnotationItem);

impl Parser<'_, '_> {
    pub(super) fn value(&mut self) -> Parsed<Value> {
        let start = self.text.start();
        match self.text.peek() {
            Some(b'"') => return self.string().map(Value::String),
            Some(b'{') => return self.nested(start, Self::array),
            Some(b'(') => {
                self.require(Version::V038);
                return self.proto().map(Value::MethodType);
            }
            Some(b'.') if self.text.eat_directive(".enum", "") => {
                return Ok(Value::Enum(FieldId::new(self.member(PoolKind::Field)?.index() as u32)));
            }
            Some(b'.') if self.text.eat_directive(".subannotation", "") => {
                return self.nested(start, |parser| {
                    Ok(Value::Annotation(Box::new(parser.annotation("subannotation")?)))
                });
            }
            _ => {}
        }
        let member = if self.is_at_type() {
            let ty = self.ty()?;
            if !self.text.eat("->") {
                return Ok(Value::Type(ty));
            }
            self.name().and_then(|name| self.member_named(ty, name))?
        } else if let Some(kind) = self.handle_kind() {
            return self.handle_of_kind(kind).map(Value::MethodHandle);
        } else {
            let word = self.text.word();
            let is_member = matches!(self.text.rest().first(), Some(b':' | b'(' | b'<' | b'`'));
            if word == "null" && !is_member {
                return Ok(Value::Null);
            }
            self.text.at = start;
            if !is_member {
                return self.text.primitive("a value");
            }
            self.name().and_then(|name| self.member_named(self.class, name))?
        };
        Ok(match member {
            Reference::Field(field) => Value::Field(field),
            method => Value::Method(Id::new(method.index() as u32)),
        })
    }

    fn nested(&mut self, start: usize, parse: impl FnOnce(&mut Self) -> Parsed<Value>) -> Parsed<Value> {
        if self.depth == limits::VALUE_NESTING {
            let limit = limits::VALUE_NESTING;
            return Err(self
                .text
                .fault(start, format_args!("values nest over {limit} deep, which is the limit")));
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn array(&mut self) -> Parsed<Value> {
        self.text.expect("{")?;
        let mut values = Vec::new();
        while !self.text.eat("}") {
            values.push(self.value()?);
            if !self.text.eat(",") && self.text.peek() != Some(b'}') {
                return Err(self.text.expected("`,` or `}`"));
            }
        }
        Ok(Value::Array(values))
    }

    /// Reads a type and elements, up to `.end` and the word `kind`.
    fn annotation(&mut self, kind: &str) -> Parsed<Annotation> {
        let (ty, mut elements, mut names) = (self.class_type()?, Vec::new(), HashSet::default());
        while !self.text.eat_directive(".end", kind) {
            let start = self.text.at;
            if matches!(self.text.peek(), None | Some(b'.')) {
                return Err(self.text.unexpected(start, format_args!("an element or `.end {kind}`")));
            }
            let name = self.name()?;
            if !names.insert(name) {
                return Err(self.text.fault(start, "this element is given twice"));
            }
            self.text.expect("=")?;
            elements.push((name, self.value()?));
        }
        Ok(Annotation { ty, elements })
    }

    /// Reads each `.annotation` that is next.
    pub(super) fn annotations(&mut self) -> Parsed<Vec<Located>> {
        let mut items = Vec::new();
        loop {
            let start = self.text.start();
            if !self.text.eat_directive(".annotation", "") {
                return Ok(items);
            }
            let (word_start, word) = (self.text.start(), self.text.word());
            let visibility = VISIBILITIES.iter().position(|&known| known == word);
            let visibility = visibility
                .ok_or_else(|| self.text.unexpected(word_start, "`build`, `runtime` or `system`"))?;
            let annotation = self.annotation("annotation")?;
            items.push((start, AnnotationItem { visibility: Visibility(visibility as u8), annotation }));
        }
    }

    pub(super) fn annotate(&self, set: &mut AnnotationSet, items: Vec<Located>) -> Parsed<()> {
        for (start, item) in items {
            if !set.types.insert(item.annotation.ty) {
                return Err(self.text.fault(start, "this annotation is applied twice"));
            }
            set.items.push(item);
        }
        Ok(())
    }

    /// Reads the annotations after a `.field` or a `.param`. Unless `.end` and the word `kind` closes them,
    /// they are those of the `outer` class or method.
    pub(super) fn inner_annotations(
        &mut self,
        kind: &str,
        outer: &mut AnnotationSet,
    ) -> Parsed<Vec<AnnotationItem>> {
        let (items, mut own) = (self.annotations()?, AnnotationSet::default());
        let is_closed = self.text.eat_directive(".end", kind);
        self.annotate(if is_closed { &mut own } else { outer }, items)?;
        Ok(own.items)
    }
}
