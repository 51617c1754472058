//! An app's classes, and what the ids of each of its files resolve to.

mod build;
mod linkage;
mod members;
mod platform;
mod queries;
mod relations;

use std::fmt;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::quality::FixedState;
use hashbrown::HashTable;
pub(super) use members::{Member, Resolution, Role};
pub use relations::Fit;

use super::types::{ClassId, Type};
use crate::{Access, Id, Mutf8, Pools, TypeId};

/// What an app's files say of its classes. It borrows nothing, so the files may be edited meanwhile.
#[derive(Debug, Default)]
pub struct Hierarchy {
    classes: Vec<ClassInfo>,
    /// Every class's descriptor, one after the other.
    names: Vec<u8>,
    by_name: HashTable<ClassId>,
    /// What [`ClassInfo::interfaces`] names.
    interfaces: Vec<ClassId>,
    files: Vec<Links>,
}

/// How much is known of a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The app defines it, and each supertype is the app's or the platform's.
    App,
    /// The platform's, with known superclasses and unknown members.
    Core,
    /// The platform's. No class of the app is among its supertypes, and little else is known.
    Platform,
    /// It or a supertype is absent, or the platform may replace it. Nothing is held against it.
    Unknown,
}

#[derive(Debug, Clone)]
pub(super) struct ClassInfo {
    pub origin: Origin,
    pub access: Access,
    pub superclass: Option<ClassId>,
    /// The file that defines it first, and its position there.
    pub definition: Option<(u32, u32)>,
    /// Whether it is sure not to be an interface.
    is_class: bool,
    /// Whether it closes a cycle of supertypes.
    is_circular: bool,
    /// How many superclasses are known.
    depth: u16,
    /// A hash of its package's name.
    package: u64,
    name: Range<u32>,
    interfaces: Range<u32>,
}

/// What one file's ids resolve to.
#[derive(Debug, Default)]
struct Links {
    types: Vec<Type>,
    /// Each class's fields and methods, sorted by the hash of name and type.
    declared: Vec<(u64, Access)>,
    /// Where each class starts in `declared`, and where the last ends.
    starts: Vec<u32>,
    /// Filled on first use. There is room for a few ids that are added later.
    methods: Vec<OnceLock<Member>>,
    fields: Vec<OnceLock<Member>>,
}

/// One file's view of a [`Hierarchy`].
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub(super) hierarchy: &'s Hierarchy,
    pub(super) pools: &'s Pools<'s>,
    links: &'s Links,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn slice<'t, T>(all: &'t [T], range: &Range<u32>) -> &'t [T] {
    &all[range.start as usize..range.end as usize]
}

impl Hierarchy {
    /// The view of the file that had this `position` in [`new`](Self::new). `pools` must be that file's, to
    /// which entries may have been added since.
    pub fn scope<'s>(&'s self, position: usize, pools: &'s Pools<'s>) -> Scope<'s> {
        Scope { hierarchy: self, pools, links: &self.files[position] }
    }

    #[inline]
    pub(super) fn class(&self, id: ClassId) -> &ClassInfo {
        &self.classes[id.0 as usize]
    }

    pub(super) fn name(&self, id: ClassId) -> Mutf8<'_> {
        Mutf8(slice(&self.names, &self.class(id).name))
    }

    pub(super) fn interfaces(&self, id: ClassId) -> &[ClassId] {
        slice(&self.interfaces, &self.class(id).interfaces)
    }

    fn find(&self, descriptor: &[u8]) -> Option<ClassId> {
        self.by_name.find(hash(descriptor), |&id| self.name(id).0 == descriptor).copied()
    }

    /// Shows an object's type as a descriptor.
    pub(super) fn show(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| write!(f, "{}{}", "[".repeat(ty.dimensions().into()), self.name(ty.element())))
    }
}

impl Scope<'_> {
    /// What a register holds that has this type.
    #[inline]
    pub(super) fn ty(&self, id: TypeId) -> Type {
        self.links.types.get(id.index()).copied().unwrap_or_else(|| self.added_type(id))
    }

    #[cold]
    fn added_type(&self, id: TypeId) -> Type {
        parse(self.pools.descriptor(id).0, |name| self.hierarchy.find(name).unwrap_or(ClassId::UNKNOWN))
    }

    /// The class in which a type's members are looked up.
    pub(super) fn class_of(&self, id: TypeId) -> ClassId {
        match self.ty(id) {
            ty if ty.is_object() && ty.dimensions() == 0 => ty.element(),
            _ => ClassId::UNKNOWN,
        }
    }
}

/// The type that a descriptor names. `void` and nonsense give [`Type::UNDEFINED`].
fn parse(descriptor: &[u8], class: impl FnOnce(&[u8]) -> ClassId) -> Type {
    let dimensions = descriptor.iter().take_while(|&&byte| byte == b'[').count();
    let element = match &descriptor[dimensions..] {
        name @ [b'L', ..] => Some(class(name)),
        [letter] => ClassId::PRIMITIVES.iter().position(|known| known == letter).map(|at| ClassId(at as u32)),
        _ => None,
    };
    element.zip(dimensions.try_into().ok()).map_or(Type::UNDEFINED, |(id, count)| Type::array(id, count))
}
