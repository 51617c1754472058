//! The strings, types and members that a file's classes refer to.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Index;

use smallvec::SmallVec;

use super::{Table, Value};
use crate::{
    CallSiteId, Counts, FieldId, Id, Kind, MethodHandleId, MethodId, Mutf8, ProtoId, Reference, StringId,
    TypeId,
};

/// A method's signature without its name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Proto {
    /// The result's type.
    pub returns: TypeId,
    /// The parameters' types, without `this`.
    pub parameters: SmallVec<TypeId, 4>,
    /// A letter for the result, then one for each parameter.
    pub shorty: StringId,
}

/// Leaves out the shorty, so that a prototype can be found before its shorty is made.
impl Hash for Proto {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.returns, &self.parameters[..]).hash(state);
    }
}

/// A field, as code names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldRef {
    /// The class to look in.
    pub class: TypeId,
    /// The field's name.
    pub name: StringId,
    /// The field's type.
    pub ty: TypeId,
}

/// A method, as code names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodRef {
    /// The class to look in.
    pub class: TypeId,
    /// The method's name.
    pub name: StringId,
    /// The method's parameters and result.
    pub proto: ProtoId,
}

/// What a method handle does: 0 to 3 put or get a static or an instance field, and 4 to 8 invoke a static,
/// instance, constructor, direct or interface method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HandleKind(pub u16);

impl HandleKind {
    /// The highest kind.
    pub const LAST: Self = Self(8);

    /// Whether the handle names a field, and not a method.
    pub fn is_field(self) -> bool {
        self.0 < 4
    }
}

/// A `method_handle_item`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct MethodHandle {
    /// What it does.
    pub kind: HandleKind,
    /// The field or method.
    pub member: Reference,
}

/// An entry of the string pool. It hashes and sorts as its [`Mutf8`] does.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Text<'a>(pub Cow<'a, [u8]>);

impl Ord for Text<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        Mutf8(&self.0).cmp(&Mutf8(&other.0))
    }
}

impl PartialOrd for Text<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Everything that ids name. Index it with an id: `pools[method].proto`.
///
/// Entries are only ever added, so ids stay valid. The writer leaves out those that nothing uses.
#[derive(Debug, Clone, Default)]
pub struct Pools<'a> {
    pub(crate) strings: Table<Text<'a>>,
    pub(crate) types: Table<StringId>,
    pub(crate) protos: Table<Proto>,
    pub(crate) fields: Table<FieldRef>,
    pub(crate) methods: Table<MethodRef>,
    pub(crate) call_sites: Vec<Vec<Value>>,
    pub(crate) method_handles: Vec<MethodHandle>,
    /// How many entries came from the file.
    pub(crate) stored: Counts,
}

macro_rules! index {
    ($($id:ty => $entry:ty, $($path:ident).+;)*) => {$(
        impl Index<$id> for Pools<'_> {
            type Output = $entry;

            #[inline]
            fn index(&self, id: $id) -> &$entry {
                &self.$($path).+[id.index()]
            }
        }
    )*};
}

index! {
    TypeId => StringId, types.entries;
    ProtoId => Proto, protos.entries;
    FieldId => FieldRef, fields.entries;
    MethodId => MethodRef, methods.entries;
    CallSiteId => Vec<Value>, call_sites;
    MethodHandleId => MethodHandle, method_handles;
}

/// Looking up.
impl Pools<'_> {
    /// How many entries each pool has.
    pub fn counts(&self) -> Counts {
        let lengths = [
            self.strings.entries.len(),
            self.types.entries.len(),
            self.protos.entries.len(),
            self.fields.entries.len(),
            self.methods.entries.len(),
            self.call_sites.len(),
            self.method_handles.len(),
        ];
        Counts(lengths.map(|length| length as u32))
    }

    /// A string's text.
    #[inline]
    pub fn string(&self, id: StringId) -> Mutf8<'_> {
        Mutf8(&self.strings.entries[id.index()].0)
    }

    /// A type's descriptor, such as `Ljava/lang/String;`.
    #[inline]
    pub fn descriptor(&self, id: TypeId) -> Mutf8<'_> {
        self.string(self[id])
    }

    /// What a register holds that has this type; none for `void`.
    #[inline]
    pub fn kind(&self, id: TypeId) -> Option<Kind> {
        Kind::of(self.descriptor(id).0)
    }

    /// How many registers a prototype's parameters take, without `this`.
    pub fn parameter_width(&self, id: ProtoId) -> usize {
        self[id].parameters.iter().map(|&ty| usize::from(self.kind(ty).map_or(1, Kind::width))).sum()
    }

    /// The id of a string, if it is there.
    pub fn find_string(&self, text: Mutf8<'_>) -> Option<StringId> {
        self.strings.find_by(text, |entry| Mutf8(&entry.0)).map(StringId)
    }

    /// The id of a type, if it is there.
    pub fn find_type(&self, descriptor: Mutf8<'_>) -> Option<TypeId> {
        self.types.find_by(self.find_string(descriptor)?, |&entry| entry).map(TypeId)
    }

    /// The strings in which D8 and R8 describe a build, such as `~~R8{"min-api":21}`. No code uses them.
    pub fn markers(&self) -> impl Iterator<Item = StringId> {
        let entries = self.strings.entries.iter().zip(0..);
        entries.filter(|(text, _)| text.0.starts_with(b"~~")).map(|(_, index)| StringId(index))
    }

    /// Shows a prototype as `(IJ)V`.
    pub fn show_proto(&self, id: ProtoId) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            f.write_str("(")?;
            self[id].parameters.iter().try_for_each(|&ty| write!(f, "{}", self.descriptor(ty)))?;
            write!(f, "){}", self.descriptor(self[id].returns))
        })
    }

    /// Shows a method as `LClass;->name(IJ)V`.
    pub fn show_method(&self, id: MethodId) -> impl fmt::Display {
        let MethodRef { class, name, proto } = self[id];
        fmt::from_fn(move |f| {
            write!(f, "{}->{}{}", self.descriptor(class), self.string(name), self.show_proto(proto))
        })
    }

    /// Shows a field as `LClass;->name:I`.
    pub fn show_field(&self, id: FieldId) -> impl fmt::Display {
        let FieldRef { class, name, ty } = self[id];
        fmt::from_fn(move |f| {
            write!(f, "{}->{}:{}", self.descriptor(class), self.string(name), self.descriptor(ty))
        })
    }
}

/// Adding. Each of these gives the id of an equal entry if there is one.
impl<'a> Pools<'a> {
    /// Adds a string that is encoded already.
    pub fn add_mutf8(&mut self, bytes: impl Into<Cow<'a, [u8]>>) -> StringId {
        StringId(self.strings.intern(Text(bytes.into())))
    }

    /// Adds a copy of a string.
    pub fn copy_string(&mut self, text: Mutf8<'_>) -> StringId {
        self.find_string(text).unwrap_or_else(|| StringId(self.strings.push(Text(text.0.to_vec().into()))))
    }

    /// Adds a string.
    pub fn add_string(&mut self, text: &str) -> StringId {
        self.copy_string(Mutf8(&Mutf8::encode(text)))
    }

    /// Adds the type whose descriptor is a string of this pool.
    pub fn add_type_named(&mut self, descriptor: StringId) -> TypeId {
        TypeId(self.types.intern(descriptor))
    }

    /// Adds a type, such as `Ljava/lang/String;`.
    pub fn add_type(&mut self, descriptor: &str) -> TypeId {
        let descriptor = self.add_string(descriptor);
        self.add_type_named(descriptor)
    }

    /// Adds a prototype.
    pub fn add_proto(&mut self, parameters: &[TypeId], returns: TypeId) -> ProtoId {
        if let Some(index) = self.find_proto(parameters, returns) {
            return index;
        }
        let letter = |&ty: &TypeId| match self.descriptor(ty).0 {
            [b'[', ..] | [] => b'L',
            [first, ..] => *first,
        };
        let shorty: Vec<u8> = [returns].iter().chain(parameters).map(letter).collect();
        let shorty = self.add_mutf8(shorty);
        ProtoId(self.protos.push(Proto { returns, parameters: parameters.into(), shorty }))
    }

    fn find_proto(&self, parameters: &[TypeId], returns: TypeId) -> Option<ProtoId> {
        self.protos
            .find_by((returns, parameters), |proto| (proto.returns, &proto.parameters[..]))
            .map(ProtoId)
    }

    /// Adds a field.
    pub fn add_field_ref(&mut self, field: FieldRef) -> FieldId {
        FieldId(self.fields.intern(field))
    }

    /// Adds a method.
    pub fn add_method_ref(&mut self, method: MethodRef) -> MethodId {
        MethodId(self.methods.intern(method))
    }

    /// Adds a field, by descriptors.
    pub fn add_field(&mut self, class: &str, name: &str, ty: &str) -> FieldId {
        let field =
            FieldRef { class: self.add_type(class), name: self.add_string(name), ty: self.add_type(ty) };
        self.add_field_ref(field)
    }

    /// Adds a method, by descriptors.
    pub fn add_method(&mut self, class: &str, name: &str, parameters: &[&str], returns: &str) -> MethodId {
        let parameters: Vec<TypeId> = parameters.iter().map(|ty| self.add_type(ty)).collect();
        let returns = self.add_type(returns);
        let proto = self.add_proto(&parameters, returns);
        let method = MethodRef { class: self.add_type(class), name: self.add_string(name), proto };
        self.add_method_ref(method)
    }

    /// Adds a method handle.
    pub fn add_method_handle(&mut self, handle: MethodHandle) -> MethodHandleId {
        let known = self.method_handles.iter().position(|known| *known == handle);
        let index = known.unwrap_or_else(|| {
            self.method_handles.push(handle);
            self.method_handles.len() - 1
        });
        MethodHandleId(index as u32)
    }

    /// Adds a call site: a bootstrap handle, a name, a method type and further arguments. Each call site is
    /// linked apart, so equal ones are never merged.
    pub fn add_call_site(&mut self, values: Vec<Value>) -> CallSiteId {
        self.call_sites.push(values);
        CallSiteId(self.call_sites.len() as u32 - 1)
    }
}
