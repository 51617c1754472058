//! A class and its fields.

use dexlathe_dex::{Access, Class, Field, FieldRef, Mutf8, Reference, StringId, Value, Version};
use foldhash::HashSet;

use super::literal::integral;
use super::value::AnnotationSet;
use super::{ClassOffsets, Parsed, Parser};
use crate::syntax::{EXCERPT, Holder, flag_named, flag_names};

const DIRECTIVES: [&str; 7] =
    [".class", ".super", ".source", ".implements", ".annotation", ".field", ".method"];

impl Parser<'_, '_> {
    /// Reads from a `.class` up to the next.
    pub(super) fn class(&mut self, source: usize) -> Parsed<()> {
        let header = self.text.start();
        if !self.text.eat_directive(".class", "") {
            return Err(self.text.unexpected(header, "`.class`"));
        }
        let mut access = Access::empty();
        while self.text.peek().is_some_and(|next| next.is_ascii_lowercase()) {
            let (start, word) = (self.text.at, self.text.word());
            access |= self.flag(start, word, Holder::Class)?;
        }
        self.class = self.class_type()?;
        let mut class = Class::new(self.class, access, None);
        let mut offsets =
            ClassOffsets { source, version: Version::V035, header: header as u32, methods: Vec::new() };
        self.class_contents(&mut class, &mut offsets)?;

        let pools = &self.unit.dex.pools;
        if class.superclass.is_none() && pools.descriptor(class.ty) != "Ljava/lang/Object;" {
            let fault = self.text.fault(header, "this class has no `.super`");
            return Err(fault.hint("add the line `.super Ljava/lang/Object;`"));
        }
        let mut with_code = class.methods.iter().filter(|method| method.code.is_some());
        if access.contains(Access::INTERFACE)
            && with_code.any(|method| pools.string(pools[method.id].name) != "<clinit>")
        {
            self.require(Version::V037);
        }
        offsets.version = std::mem::replace(&mut self.version, Version::V035);
        self.unit.dex.classes.push(class);
        self.unit.offsets.push(offsets);
        Ok(())
    }

    fn class_contents(&mut self, class: &mut Class<'static>, offsets: &mut ClassOffsets) -> Parsed<()> {
        let (mut annotations, mut defined) = (AnnotationSet::default(), HashSet::<Reference>::default());
        while self.text.peek().is_some() {
            let start = self.text.at;
            let is_new = match self.text.directive().0 {
                ".class" => {
                    self.text.at = start;
                    break;
                }
                ".super" => class.superclass.replace(self.class_type()?).is_none(),
                ".source" => class.source_file.replace(self.string()?).is_none(),
                ".implements" => defined.insert((*class.interfaces.push_mut(self.class_type()?)).into()),
                ".annotation" => {
                    self.text.at = start;
                    self.annotations().and_then(|items| self.annotate(&mut annotations, items))?;
                    true
                }
                ".field" => defined.insert(class.fields.push_mut(self.field(&mut annotations)?).id.into()),
                ".method" => {
                    let (method, method_offsets) = self.method(start)?;
                    offsets.methods.push(method_offsets);
                    defined.insert(class.methods.push_mut(method).id.into())
                }
                EXCERPT => {
                    let fault = self
                        .text
                        .fault(start, "this is only a part of the class, and the rest would be lost");
                    return Err(fault.hint("disassemble it without --method, or with -o"));
                }
                other => {
                    let fault = self.text.unexpected(start, "`.field`, `.method` or another part of a class");
                    return Err(fault.suggest(other, DIRECTIVES));
                }
            };
            if !is_new {
                return Err(self.text.fault(start, "the class has this already"));
            }
        }
        class.annotations = annotations.items;
        Ok(())
    }

    fn flag(&self, start: usize, word: &str, holder: Holder) -> Parsed<Access> {
        let hint = match holder {
            Holder::Class => "a class is declared as `.class public Lcom/example/Main;`",
            Holder::Field => "a field is declared as `.field private count:I`",
            Holder::Method => "a method is declared as `.method public add(II)I`",
        };
        flag_named(word).ok_or_else(|| {
            let fault = self.text.unexpected(start, "an access flag or a signature").hint(hint);
            fault.suggest(word, flag_names(Access::all(), holder))
        })
    }

    /// Reads a member's flags and its name, which `follower` comes after. A name can be spelt like a flag.
    pub(super) fn flags_and_name(&mut self, holder: Holder, follower: u8) -> Parsed<(Access, StringId)> {
        let mut access = Access::empty();
        loop {
            let (start, name) = (self.text.start(), self.name_text()?);
            let word = self.text.since(start);
            if self.text.peek() == Some(follower) {
                return Ok((access, self.pools().copy_string(Mutf8(&name))));
            }
            access |= self.flag(start, word, holder)?;
        }
    }

    fn field(&mut self, class_annotations: &mut AnnotationSet) -> Parsed<Field> {
        let (access, name) = self.flags_and_name(Holder::Field, b':')?;
        self.text.expect(":")?;
        let (class, ty) = (self.class, self.ty()?);
        let mut field = Field::new(self.pools().add_field_ref(FieldRef { class, name, ty }), access);
        if self.text.eat("=") {
            let (start, value) = (self.text.start(), self.value()?);
            let descriptor = self.unit.dex.pools.descriptor(ty).0;
            let value = converted(&value, descriptor).unwrap_or(value);
            if access.contains(Access::STATIC) {
                field.initial = Some(value);
            } else if value != Value::default_for(descriptor) {
                let fault = self.text.fault(start, "only a static field can have a value here");
                return Err(fault.hint("assign it in the constructor"));
            }
        }
        field.annotations = self.inner_annotations("field", class_annotations)?;
        Ok(field)
    }
}

/// The same number as a value of a field's type, if it is one. ART refuses a file where the two differ.
fn converted(value: &Value, descriptor: &[u8]) -> Option<Value> {
    Some(match (descriptor, value) {
        (b"D", &Value::Float(value)) => Value::Double(value.into()),
        (b"F", &Value::Double(value)) => Value::Float(value as f32),
        (b"D", &Value::Int(value)) => Value::Double(value.into()),
        (b"F", &Value::Int(value)) => Value::Float(value as f32),
        (b"Z", _) => Value::Boolean(integral(value).filter(|number| (0..=1).contains(number))? == 1),
        (b"B", _) => Value::Byte(integral(value)?.try_into().ok()?),
        (b"S", _) => Value::Short(integral(value)?.try_into().ok()?),
        (b"C", _) => Value::Char(integral(value)?.try_into().ok()?),
        (b"I", _) => Value::Int(integral(value)?.try_into().ok()?),
        (b"J", _) => Value::Long(integral(value)?),
        _ => return None,
    })
}
