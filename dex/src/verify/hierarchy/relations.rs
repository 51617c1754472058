//! Assigning, merging and access between classes, as far as they can be told without the platform.

use super::{Hierarchy, Origin};
use crate::Access;
use crate::verify::types::{ClassId, Type};

/// Whether an object may be used as some type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// It may.
    Yes,
    /// It depends on classes that are absent.
    Maybe,
    /// It may not.
    No,
}

impl Hierarchy {
    /// A class of known origin, and then its known superclasses.
    pub(in crate::verify) fn lineage(&self, id: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(id), |&id| self.class(id).superclass)
    }

    /// `RegType::AssignableFrom`, for two initialised objects. ART lets anything pass as an interface.
    pub(in crate::verify) fn fit(&self, value: Type, target: Type) -> Fit {
        if value == target || target == Type::OBJECT {
            return Fit::Yes;
        }
        let (have, want) = (value.element(), target.element());
        let (held, wanted) = (self.class(have), self.class(want));
        if held.origin == Origin::Unknown || wanted.origin == Origin::Unknown {
            return Fit::Maybe;
        }
        let same_dimensions = value.dimensions() == target.dimensions();
        if value.dimensions() < target.dimensions()
            || want.is_primitive()
            || have.is_primitive() && same_dimensions
        {
            return Fit::No;
        }
        if want == ClassId::OBJECT || wanted.access.contains(Access::INTERFACE) {
            return Fit::Yes;
        }
        let mut root = ClassId::OBJECT;
        if same_dimensions {
            for id in self.lineage(have) {
                if id == want {
                    return Fit::Yes;
                }
                root = id;
            }
        }
        let may_extend =
            root != ClassId::OBJECT && wanted.origin != Origin::App && !wanted.access.contains(Access::FINAL);
        if may_extend || !wanted.is_class { Fit::Maybe } else { Fit::No }
    }

    /// `RegType::ClassJoin`, for two initialised objects. `Object` stands in for an interface, since the
    /// verifier lets either pass wherever the other does.
    pub(in crate::verify) fn join(&self, a: Type, b: Type) -> Type {
        if a.dimensions() == b.dimensions() && !a.element().is_primitive() && !b.element().is_primitive() {
            return Type::array(self.common_superclass(a.element(), b.element()), a.dimensions());
        }
        let object_dimensions = |ty: Type| ty.dimensions() - u8::from(ty.element().is_primitive());
        Type::array(ClassId::OBJECT, object_dimensions(a).min(object_dimensions(b)))
    }

    fn common_superclass(&self, a: ClassId, b: ClassId) -> ClassId {
        let (first, second) = (self.class(a), self.class(b));
        if a == ClassId::OBJECT || b == ClassId::OBJECT {
            return ClassId::OBJECT;
        }
        if first.origin == Origin::Unknown || second.origin == Origin::Unknown {
            return ClassId::UNKNOWN;
        }
        let level = |id, depth: u16| self.lineage(id).skip((depth - first.depth.min(second.depth)).into());
        let common = level(a, first.depth).zip(level(b, second.depth)).find(|(a, b)| a == b);
        match common {
            Some((common, _)) => common,
            None if self.stands_apart(a) || self.stands_apart(b) => ClassId::OBJECT,
            None => ClassId::SOME_PLATFORM,
        }
    }

    /// Whether `Object` is the only superclass that a class can share with one of the platform's.
    fn stands_apart(&self, id: ClassId) -> bool {
        self.lineage(id).all(|id| {
            let class = self.class(id);
            id == ClassId::OBJECT
                || class.origin == Origin::App
                || class.access.intersects(Access::FINAL | Access::INTERFACE)
        })
    }

    /// `Class::CanAccessMember`. A class is accessed as its members are.
    #[inline]
    pub(in crate::verify) fn may_access(&self, from: ClassId, owner: ClassId, access: Access) -> bool {
        if access.contains(Access::PUBLIC) || from == owner || self.class(from).origin != Origin::App {
            return true;
        }
        !access.contains(Access::PRIVATE)
            && (self.same_package(from, owner)
                || access.contains(Access::PROTECTED) && self.lineage(from).any(|id| id == owner))
    }

    pub(in crate::verify) fn same_package(&self, a: ClassId, b: ClassId) -> bool {
        self.class(a).package == self.class(b).package
    }
}
