//! What tools other than the verifier ask of a [`Hierarchy`], by descriptor.

use super::{Fit, Hierarchy, Origin, platform};
use crate::Mutf8;
use crate::verify::types::{ClassId, Type};

impl Hierarchy {
    /// The position of the file that defines a class first, and the class's position in it.
    pub fn definition(&self, descriptor: Mutf8<'_>) -> Option<(usize, usize)> {
        let (file, class) = self.class(self.find(descriptor.0)?).definition?;
        Some((file as usize, class as usize))
    }

    /// A class, and then its superclasses and interfaces at any depth, the nearest first. Of most of the
    /// platform's classes no supertype is known.
    pub fn supertypes(&self, descriptor: Mutf8<'_>) -> impl Iterator<Item = Mutf8<'_>> + use<'_> {
        self.ancestry(descriptor.0).into_iter().map(|id| self.name(id))
    }

    /// Whether each object of the type `value` is one of the type `target`.
    pub fn assignable(&self, value: Mutf8<'_>, target: Mutf8<'_>) -> Fit {
        match (value.0, target.0) {
            (value, target) if value == target => Fit::Yes,
            ([b'[', value @ ..], [b'[', target @ ..]) => self.assignable(Mutf8(value), Mutf8(target)),
            ([b'[' | b'L', ..], b"Ljava/lang/Object;")
            | ([b'[', ..], b"Ljava/lang/Cloneable;" | b"Ljava/io/Serializable;") => Fit::Yes,
            ([b'L', ..], [b'L', ..]) => self.class_assignable(value.0, target.0),
            _ => Fit::No,
        }
    }

    fn class_assignable(&self, value: &[u8], target: &[u8]) -> Fit {
        let (ancestry, wanted) = (self.ancestry(value), self.find(target));
        let Some(&own) = ancestry.first() else { return Fit::Maybe };
        if wanted.is_some_and(|wanted| ancestry.contains(&wanted)) {
            return Fit::Yes;
        }
        let may_lead_there = |&id: &ClassId| match self.class(id) {
            class if class.definition.is_some() || id == ClassId::OBJECT => false,
            class => class.origin == Origin::Unknown || platform::may_define(target),
        };
        let is_ruled_out = |wanted| self.fit(Type::array(own, 0), Type::array(wanted, 0)) == Fit::No;
        if ancestry.iter().any(may_lead_there) && !wanted.is_some_and(is_ruled_out) {
            Fit::Maybe
        } else {
            Fit::No
        }
    }

    fn ancestry(&self, descriptor: &[u8]) -> Vec<ClassId> {
        let (mut all, mut next) = (Vec::from_iter(self.find(descriptor)), 0);
        while let Some(&id) = all.get(next).filter(|_| next < crate::limits::CLASS_DEPTH.into()) {
            for supertype in self.class(id).superclass.iter().chain(self.interfaces(id)) {
                if !all.contains(supertype) {
                    all.push(*supertype);
                }
            }
            next += 1;
        }
        all
    }
}
