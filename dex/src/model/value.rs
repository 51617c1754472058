//! Constants and annotations.

use crate::{FieldId, MethodHandleId, MethodId, ProtoId, Reference, StringId, TypeId};

/// An `encoded_value`: a static field's first value, an annotation's element or a call site's argument.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum Value {
    Byte(i8),
    Short(i16),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    MethodType(ProtoId),
    MethodHandle(MethodHandleId),
    String(StringId),
    Type(TypeId),
    Field(FieldId),
    Method(MethodId),
    Enum(FieldId),
    Array(Vec<Value>),
    Annotation(Box<Annotation>),
    Null,
    Boolean(bool),
}

impl Value {
    /// What a field of this type holds until it is assigned.
    pub fn default_for(descriptor: &[u8]) -> Self {
        match descriptor {
            b"Z" => Self::Boolean(false),
            b"B" => Self::Byte(0),
            b"S" => Self::Short(0),
            b"C" => Self::Char(0),
            b"I" => Self::Int(0),
            b"J" => Self::Long(0),
            b"F" => Self::Float(0.0),
            b"D" => Self::Double(0.0),
            _ => Self::Null,
        }
    }

    /// Calls `visit` with each id in the value.
    pub fn for_each_reference(&self, visit: &mut impl FnMut(Reference)) {
        match self {
            Self::MethodType(id) => visit((*id).into()),
            Self::MethodHandle(id) => visit((*id).into()),
            Self::String(id) => visit((*id).into()),
            Self::Type(id) => visit((*id).into()),
            Self::Field(id) | Self::Enum(id) => visit((*id).into()),
            Self::Method(id) => visit((*id).into()),
            Self::Array(values) => values.iter().for_each(|value| value.for_each_reference(visit)),
            Self::Annotation(annotation) => annotation.for_each_reference(visit),
            _ => {}
        }
    }
}

/// An `encoded_annotation`.
#[derive(Debug, Clone, PartialEq)]
pub struct Annotation {
    /// The annotation's class.
    pub ty: TypeId,
    /// Names and values, in any order.
    pub elements: Vec<(StringId, Value)>,
}

impl Annotation {
    /// Calls `visit` with each id in the annotation.
    pub fn for_each_reference(&self, visit: &mut impl FnMut(Reference)) {
        visit(self.ty.into());
        for (name, value) in &self.elements {
            visit((*name).into());
            value.for_each_reference(visit);
        }
    }
}

/// Who is meant to see an annotation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Visibility(pub u8);

impl Visibility {
    /// Build tools. ART reads some of these too, such as `@CriticalNative`.
    pub const BUILD: Self = Self(0);
    /// The app, by reflection.
    pub const RUNTIME: Self = Self(1);
    /// The platform.
    pub const SYSTEM: Self = Self(2);
}

/// An annotation on a class, a member or a parameter.
#[derive(Debug, Clone, PartialEq)]
pub struct AnnotationItem {
    /// Who is meant to see it.
    pub visibility: Visibility,
    /// Its class and elements.
    pub annotation: Annotation,
}
