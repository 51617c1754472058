//! Finding the field or method that an id names. Members are told apart by a 64-bit hash of name and type.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::OnceLock;

use foldhash::quality::FixedState;
use smallvec::SmallVec;

use super::{Hierarchy, Origin, Scope, hash, platform, slice};
use crate::verify::types::ClassId;
use crate::{Access, Class, FieldId, Id, MethodId, limits};

/// What a field or method id names.
#[derive(Debug, Clone, Copy)]
pub(in crate::verify) struct Member {
    /// The class in which the search starts.
    pub named: ClassId,
    pub role: Role,
    pub resolution: Resolution,
}

/// What a member's name makes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::verify) enum Role {
    Constructor,
    ClassInitialiser,
    /// Perhaps a method of `Object`, or a default method.
    Universal,
    Ordinary,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::verify) enum Resolution {
    /// This class of the app declares it, with these flags.
    Found(ClassId, Access),
    /// The platform may declare it.
    Outside,
    /// Every supertype is known, and none declares it.
    Missing,
    /// The class is unknown.
    Unknown,
}

impl Hierarchy {
    /// The flags of the member with this key, if the class itself declares it.
    pub(in crate::verify) fn declared(&self, class: ClassId, key: u64) -> Option<Access> {
        let (file, index) = self.class(class).definition?;
        let (links, index) = (&self.files[file as usize], index as usize);
        let members = slice(&links.declared, &(links.starts[index]..links.starts[index + 1]));
        members.binary_search_by_key(&key, |&(key, _)| key).ok().map(|found| members[found].1)
    }

    /// Looks in the superclasses, and then in the interfaces.
    fn resolve(&self, named: ClassId, role: Role, key: impl FnOnce() -> u64) -> Member {
        let resolution = match self.class(named).origin {
            Origin::Unknown => Resolution::Unknown,
            Origin::Core | Origin::Platform => Resolution::Outside,
            Origin::App => self.search(named, role, key()),
        };
        Member { named, role, resolution }
    }

    fn search(&self, named: ClassId, role: Role, key: u64) -> Resolution {
        let mut has_interfaces = false;
        for id in self.lineage(named) {
            match self.declared(id, key) {
                // An interface's default method would hide it.
                Some(access) if has_interfaces && access.contains(Access::PRIVATE) => {
                    return Resolution::Outside;
                }
                Some(access) => return Resolution::Found(id, access),
                None => has_interfaces |= !self.interfaces(id).is_empty(),
            }
        }
        let mut waiting: SmallVec<ClassId, 16> = SmallVec::new();
        for id in self.lineage(named) {
            match self.class(id).origin {
                Origin::App => waiting.extend(self.interfaces(id)),
                _ if id == ClassId::OBJECT && matches!(role, Role::Ordinary | Role::ClassInitialiser) => {}
                _ => return Resolution::Outside,
            }
        }
        let mut otherwise = Resolution::Missing;
        for _ in 0..limits::CLASS_DEPTH {
            let Some(id) = waiting.pop() else { return otherwise };
            match self.declared(id, key) {
                // Of an interface's members, only constants and public instance methods are inherited.
                Some(access) if access.contains(Access::FINAL) || !access.contains(Access::STATIC) => {
                    if access.contains(Access::PUBLIC) {
                        return Resolution::Found(id, access);
                    }
                    otherwise = Resolution::Outside;
                }
                None if self.class(id).origin == Origin::App => {}
                _ => otherwise = Resolution::Outside,
            }
            waiting.extend(self.interfaces(id));
        }
        Resolution::Outside
    }
}

impl Scope<'_> {
    #[inline]
    pub(in crate::verify) fn method(&self, id: MethodId) -> Member {
        remembered(self.links.methods.get(id.index()), || {
            let role = match self.pools.string(self.pools[id].name).0 {
                b"<init>" => Role::Constructor,
                b"<clinit>" => Role::ClassInitialiser,
                name if platform::is_universal(name) => Role::Universal,
                _ => Role::Ordinary,
            };
            self.hierarchy.resolve(self.class_of(self.pools[id].class), role, || self.method_key(id))
        })
    }

    #[inline]
    pub(in crate::verify) fn field(&self, id: FieldId) -> Member {
        remembered(self.links.fields.get(id.index()), || {
            self.hierarchy.resolve(self.class_of(self.pools[id].class), Role::Ordinary, || self.field_key(id))
        })
    }

    pub(in crate::verify) fn method_key(&self, id: MethodId) -> u64 {
        let (method, mut hasher) = (self.pools[id], FixedState::default().build_hasher());
        let proto = &self.pools[method.proto];
        (self.pools.string(method.name), proto.parameters.len()).hash(&mut hasher);
        proto.parameters.iter().chain([&proto.returns]).for_each(|&ty| self.ty(ty).hash(&mut hasher));
        hasher.finish()
    }

    fn field_key(&self, id: FieldId) -> u64 {
        hash((self.pools.string(self.pools[id].name), self.ty(self.pools[id].ty)))
    }

    /// The keys and flags of each class's members, and where each class starts among them.
    pub(super) fn declared_members(&self, classes: &[Class<'_>]) -> (Vec<(u64, Access)>, Vec<u32>) {
        let count = classes.iter().map(|class| class.fields.len() + class.methods.len()).sum();
        let (mut members, mut starts) = (Vec::with_capacity(count), vec![0]);
        for class in classes {
            let start = members.len();
            members.extend(class.fields.iter().map(|field| (self.field_key(field.id), field.access)));
            members.extend(class.methods.iter().map(|method| (self.method_key(method.id), method.access)));
            members[start..].sort_unstable_by_key(|&(key, _)| key);
            starts.push(members.len() as u32);
        }
        (members, starts)
    }
}

#[inline]
fn remembered(slot: Option<&OnceLock<Member>>, resolve: impl FnOnce() -> Member) -> Member {
    match slot {
        Some(slot) => *slot.get_or_init(resolve),
        None => resolve(),
    }
}
