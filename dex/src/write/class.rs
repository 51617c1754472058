//! Everything of one class that can be encoded before its place in the file is known.

use std::ops::Range;

use smallvec::SmallVec;

use super::buffer::Put;
use super::value::{put_annotation, put_value};
use super::{Numbering, code};
use crate::format::ClassDefItem;
use crate::{Access, AnnotationItem, Class, Code, Error, Field, Method, Pools, Result, Value};

/// An item in [`EncodedClass::bytes`], and its offset in the file once it is placed. An empty one is absent.
#[derive(Clone, Default)]
pub(super) struct Piece {
    pub range: Range<usize>,
    pub offset: u32,
}

/// A field or a method.
#[derive(Default)]
pub(super) struct Member {
    pub index: u32,
    pub access: Access,
    /// Whether it goes in the second of its two lists: an instance field, or a virtual method.
    pub in_second_list: bool,
    pub code: Piece,
    pub debug: Piece,
    /// The offset in the input of debug info that others may share.
    pub stored_debug: u32,
    /// A set: its range is in [`EncodedClass::annotations`].
    pub annotations: Piece,
    pub parameter_annotations: Vec<Piece>,
    pub parameter_annotations_offset: u32,
}

#[derive(Default)]
pub(super) struct EncodedClass {
    pub bytes: Vec<u8>,
    /// Its offsets are filled in as the items are placed.
    pub def: ClassDefItem,
    pub interfaces: Vec<u16>,
    pub static_values: Piece,
    /// Every annotation in the class, set by set.
    pub annotations: Vec<Piece>,
    pub class_annotations: Piece,
    /// By ascending index.
    pub fields: Vec<Member>,
    /// By ascending index.
    pub methods: Vec<Member>,
}

pub(super) fn encode(class: &Class<'_>, pools: &Pools<'_>, numbering: &Numbering) -> Result<EncodedClass> {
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
    let methods = class.methods.iter();
    let methods =
        methods.map(|method| encoder.method(method).map_err(|e| e.within(pools.show_method(method.id))));
    encoder.class.methods = methods.collect::<Result<_>>()?;
    encoder.class.methods.sort_by_key(|method| method.index);
    Ok(encoder.class)
}

struct Encoder<'e> {
    pools: &'e Pools<'e>,
    numbering: &'e Numbering,
    class: EncodedClass,
}

impl Encoder<'_> {
    fn piece_from(&self, start: usize) -> Piece {
        Piece { range: start..self.class.bytes.len(), offset: 0 }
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
        Ok(Piece { range: first..self.class.annotations.len(), offset: 0 })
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

    fn method(&mut self, method: &Method<'_>) -> Result<Member> {
        let mut member = Member {
            index: self.numbering.of(method.id),
            access: method.access,
            in_second_list: !method.is_direct(self.pools),
            annotations: self.annotation_set(&method.annotations)?,
            ..Member::default()
        };
        for set in &method.parameter_annotations {
            member.parameter_annotations.push(self.annotation_set(set)?);
        }
        let (start, widened) = (self.class.bytes.len(), &mut None);
        let body = match &method.code {
            None => return Ok(member),
            Some(Code::Edited(body)) => body,
            Some(Code::Stored(code)) => {
                // Code that does not decode cannot run either, so it need not be widened.
                match code::needs_jumbo(code, self.numbering).then(|| code.decode(self.pools)) {
                    Some(Ok(body)) => &*widened.insert(body),
                    _ => {
                        code::put_stored(&mut self.class.bytes, code, self.pools, self.numbering)?;
                        return Ok(Member {
                            code: self.piece_from(start),
                            stored_debug: code.header.debug_info_off,
                            ..member
                        });
                    }
                }
            }
        };
        let parameters = self.pools[self.pools[method.id].proto].parameters.len();
        let code_end = code::put_edited(&mut self.class.bytes, body, parameters, self.numbering)?;
        Ok(Member {
            code: Piece { range: start..code_end, offset: 0 },
            debug: self.piece_from(code_end),
            ..member
        })
    }
}
