//! Everything of one class that can be encoded before its place in the file is known.

use std::ops::Range;

use smallvec::SmallVec;

use super::buffer::Put;
use super::code::Source;
use super::value::{put_annotation, put_value};
use super::{EncodedBody, Input, Numbering};
use crate::format::ClassDefItem;
use crate::{Access, AnnotationItem, Error, Field, Method, Pools, Result, Value};

/// A run in one of an [`EncodedClass`]'s lists, and its offset in the file once it is placed. An empty one is absent.
#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    start: u32,
    end: u32,
    pub offset: u32,
}

impl Piece {
    /// What `list` has gained since it had the length `start`.
    pub fn since<T>(list: &[T], start: usize) -> Self {
        Self { start: start as u32, end: list.len() as u32, offset: 0 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A field or a method.
#[derive(Default)]
pub(super) struct Member {
    pub index: u32,
    pub access: Access,
    /// Whether it goes in the second of its two lists: an instance field, or a virtual method.
    pub in_second_list: bool,
    pub code_offset: u32,
    /// A set, in [`EncodedClass::annotations`].
    pub annotations: Piece,
    /// In [`EncodedClass::parameter_sets`].
    pub parameter_annotations: Piece,
}

/// A method's code. Its instructions go straight from their source to the file.
pub(super) struct MethodCode<'c> {
    /// Its position in [`EncodedClass::methods`].
    pub method: u32,
    pub source: Source<'c>,
    /// In [`EncodedClass::bytes`].
    pub tries: Piece,
    /// The same, unless the code is stored: then others may share it.
    pub debug: Piece,
}

impl MethodCode<'_> {
    /// With the padding up to the next item.
    pub fn size(&self) -> usize {
        (self.source.size() + self.tries.range().len()).next_multiple_of(4)
    }
}

#[derive(Default)]
pub(super) struct EncodedClass<'c> {
    pub bytes: Vec<u8>,
    /// Its offsets are filled in as the items are placed.
    pub def: ClassDefItem,
    pub interfaces: Vec<u16>,
    /// In `bytes`.
    pub static_values: Piece,
    /// Every annotation in the class, set by set, in `bytes`.
    pub annotations: Vec<Piece>,
    pub class_annotations: Piece,
    /// The set of each parameter of each method.
    pub parameter_sets: Vec<Piece>,
    /// By ascending index.
    pub fields: Vec<Member>,
    /// By ascending index.
    pub methods: Vec<Member>,
    pub code: Vec<MethodCode<'c>>,
    /// The bytes that all of `code` takes in the file.
    pub code_size: usize,
}

pub(super) fn encode<'c>(
    input: Input<'c>,
    position: usize,
    numbering: &Numbering,
) -> Result<EncodedClass<'c>> {
    let (class, pools) = (&input.dex.classes[position], &input.dex.pools);
    let def = ClassDefItem {
        class_idx: numbering.of(class.ty),
        access_flags: class.access.bits(),
        superclass_idx: numbering.of_optional(class.superclass),
        source_file_idx: numbering.of_optional(class.source_file),
        ..ClassDefItem::default()
    };
    let interfaces = class.interfaces.iter().map(|&ty| numbering.of(ty) as u16).collect();
    let mut encoder =
        Encoder { pools, numbering, class: EncodedClass { def, interfaces, ..EncodedClass::default() } };
    let in_class = |error: Error| error.within(pools.descriptor(class.ty));
    encoder.class.class_annotations = encoder.annotation_set(&class.annotations).map_err(in_class)?;
    encoder.fields(&class.fields).map_err(in_class)?;
    let mut methods: SmallVec<_, 16> = input.methods(position).collect();
    methods.sort_by_key(|(method, _)| numbering.of(method.id));
    encoder.class.methods.reserve_exact(methods.len());
    encoder.class.code.reserve_exact(methods.len());
    for (method, replacement) in methods {
        encoder.method(method, replacement).map_err(|error| error.within(pools.show_method(method.id)))?;
    }
    Ok(encoder.class)
}

struct Encoder<'e, 'c> {
    pools: &'e Pools<'e>,
    numbering: &'e Numbering,
    class: EncodedClass<'c>,
}

impl<'c> Encoder<'_, 'c> {
    fn piece_from(&self, start: usize) -> Piece {
        Piece::since(&self.class.bytes, start)
    }

    fn annotation_set(&mut self, items: &[AnnotationItem]) -> Result<Piece> {
        if items.is_empty() {
            return Ok(Piece::default());
        }
        let mut items: SmallVec<_, 8> = items.iter().collect();
        items.sort_by_key(|item| self.numbering.of(item.annotation.ty));
        if let Some([twice, _]) = items.array_windows().find(|[a, b]| a.annotation.ty == b.annotation.ty) {
            let name = self.pools.descriptor(twice.annotation.ty);
            return Err(Error::new(format_args!("the annotation {name} is applied twice")));
        }
        let first = self.class.annotations.len();
        for item in items {
            let start = self.class.bytes.len();
            self.class.bytes.push(item.visibility.0);
            put_annotation(&mut self.class.bytes, &item.annotation, self.numbering);
            self.class.annotations.push(self.piece_from(start));
        }
        Ok(Piece::since(&self.class.annotations, first))
    }

    fn fields(&mut self, fields: &[Field]) -> Result<()> {
        let mut fields: Vec<&Field> = fields.iter().collect();
        fields.sort_by_key(|field| self.numbering.of(field.id));
        self.class.fields.reserve_exact(fields.len());
        for field in &fields {
            let annotations = self.annotation_set(&field.annotations)?;
            let (index, access) = (self.numbering.of(field.id), field.access);
            let in_second_list = !access.contains(Access::STATIC);
            self.class.fields.push(Member {
                index,
                access,
                in_second_list,
                annotations,
                ..Member::default()
            });
        }

        // Values go by position, so each static field before the last with a value needs one.
        fields.retain(|field| field.access.contains(Access::STATIC));
        let Some(last) = fields.iter().rposition(|field| field.initial.is_some()) else { return Ok(()) };
        let start = self.class.bytes.len();
        self.class.bytes.put_uleb(last as u32 + 1);
        for field in &fields[..=last] {
            let default = Value::default_for(self.pools.descriptor(self.pools[field.id].ty).0);
            put_value(&mut self.class.bytes, field.initial.as_ref().unwrap_or(&default), self.numbering);
        }
        self.class.static_values = self.piece_from(start);
        Ok(())
    }

    fn method(&mut self, method: &'c Method<'c>, replacement: Option<&'c EncodedBody>) -> Result<()> {
        let Self { pools, numbering, .. } = *self;
        let (annotations, first_set) =
            (self.annotation_set(&method.annotations)?, self.class.parameter_sets.len());
        for set in &method.parameter_annotations {
            let set = self.annotation_set(set)?;
            self.class.parameter_sets.push(set);
        }
        if let Some(own) = &method.code {
            let (source, start) =
                (Source::of((method.id, own), replacement, pools, numbering)?, self.class.bytes.len());
            source.put_tries(&mut self.class.bytes, pools, numbering)?;
            let tries = self.piece_from(start);
            if let Ok(body) = source.encoded() {
                body.put_debug(&mut self.class.bytes, |id| numbering.of(id));
            }
            let debug = self.piece_from(tries.range().end);
            let code = MethodCode { method: self.class.methods.len() as u32, source, tries, debug };
            self.class.code_size += code.size();
            self.class.code.push(code);
        }
        self.class.methods.push(Member {
            index: numbering.of(method.id),
            access: method.access,
            in_second_list: !method.is_direct(pools),
            code_offset: 0,
            annotations,
            parameter_annotations: Piece::since(&self.class.parameter_sets, first_set),
        });
        Ok(())
    }
}
