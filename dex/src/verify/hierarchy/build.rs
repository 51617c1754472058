//! From an app's files to its [`Hierarchy`].

use std::sync::OnceLock;

use rayon::prelude::*;

use super::{ClassInfo, Hierarchy, Links, Origin, hash, parse, platform, slice};
use crate::verify::types::ClassId;
use crate::{Access, Dex, Mutf8, PoolKind, TypeId, limits};

/// For how many members that are added later each file keeps what they resolve to.
const SPARE_LINKS: usize = 64;

impl Hierarchy {
    /// Takes an app's files in the order in which they are loaded: a class's first definition wins.
    pub fn new<'d>(files: impl IntoIterator<Item = &'d Dex<'d>>) -> Self {
        let files: Vec<&Dex<'_>> = files.into_iter().collect();
        let mut hierarchy = Self::default();
        hierarchy.add_core_classes();
        for (position, dex) in files.iter().enumerate() {
            hierarchy.add_types(dex);
            hierarchy.add_definitions(position, dex);
        }
        hierarchy.link();
        let members = |(position, dex): (usize, &&Dex<'_>)| {
            hierarchy.scope(position, &dex.pools).declared_members(&dex.classes)
        };
        let declared: Vec<_> = files.par_iter().enumerate().map(members).collect();
        for (links, declared) in hierarchy.files.iter_mut().zip(declared) {
            (links.declared, links.starts) = declared;
        }
        hierarchy
    }

    fn add_core_classes(&mut self) {
        for letter in ClassId::PRIMITIVES {
            self.add(&[*letter], Origin::Core);
        }
        self.add(b"(an absent class)", Origin::Unknown);
        self.add(b"(a platform class)", Origin::Platform);
        let descriptor = |name| format!("Ljava/{name};").into_bytes();
        for &(access, superclass, names) in platform::CORE {
            let superclass = self.find(&descriptor(superclass));
            let depth = superclass.map_or(0, |id| self.class(id).depth + 1);
            for name in names {
                let id = self.add(&descriptor(name), Origin::Core);
                let class = self.class_mut(id);
                (class.access, class.superclass, class.depth) = (access | Access::PUBLIC, superclass, depth);
                class.is_class = !access.contains(Access::INTERFACE);
            }
        }
    }

    fn class_mut(&mut self, id: ClassId) -> &mut ClassInfo {
        &mut self.classes[id.0 as usize]
    }

    fn add(&mut self, descriptor: &[u8], origin: Origin) -> ClassId {
        let (id, start) = (ClassId(self.classes.len() as u32), self.names.len() as u32);
        if id.0 == ClassId::COUNT {
            return ClassId::UNKNOWN;
        }
        self.names.extend(descriptor);
        self.classes.push(ClassInfo {
            origin,
            access: Access::PUBLIC,
            superclass: None,
            definition: None,
            is_class: false,
            is_circular: false,
            depth: 0,
            package: hash(&descriptor[..memchr::memrchr(b'/', descriptor).unwrap_or(0)]),
            name: start..self.names.len() as u32,
            interfaces: 0..0,
        });
        let rehash = |id: &ClassId| hash(slice(&self.names, &self.classes[id.0 as usize].name));
        self.by_name.insert_unique(hash(descriptor), id, rehash);
        id
    }

    fn add_types(&mut self, dex: &Dex<'_>) {
        let counts = dex.pools.counts();
        let mut intern = |name: &[u8]| {
            self.find(name).unwrap_or_else(|| {
                self.add(name, if platform::may_define(name) { Origin::Platform } else { Origin::Unknown })
            })
        };
        let ids = (0..counts.of(PoolKind::Type) as u32).map(TypeId);
        let types = ids.map(|id| parse(dex.pools.descriptor(id).0, &mut intern)).collect();
        let empty = |kind| vec![OnceLock::new(); counts.of(kind) + SPARE_LINKS];
        let (methods, fields) = (empty(PoolKind::Method), empty(PoolKind::Field));
        self.files.push(Links { types, methods, fields, ..Links::default() });
    }

    fn add_definitions(&mut self, position: usize, dex: &Dex<'_>) {
        let class_of = |hierarchy: &Self, ty| hierarchy.scope(position, &dex.pools).class_of(ty);
        for (index, class) in dex.classes.iter().enumerate() {
            let id = class_of(self, class.ty);
            let known = self.class(id);
            if id == ClassId::UNKNOWN || known.origin == Origin::Core || known.definition.is_some() {
                continue;
            }
            let start = self.interfaces.len() as u32;
            for &interface in &class.interfaces {
                self.interfaces.push(class_of(self, interface));
            }
            let interfaces = start..self.interfaces.len() as u32;
            let superclass = Some(class.superclass.map_or(ClassId::UNKNOWN, |ty| class_of(self, ty)));
            let info = self.class_mut(id);
            *info = ClassInfo {
                origin: if info.origin == Origin::Platform { Origin::Unknown } else { Origin::App },
                access: class.access,
                superclass,
                definition: Some((position as u32, index as u32)),
                is_class: !class.access.contains(Access::INTERFACE),
                interfaces,
                ..info.clone()
            };
        }
        // Whatever has a constructor is no interface.
        let constructor = dex.pools.find_string(Mutf8(b"<init>"));
        for method in dex.pools.methods.entries.iter().filter(|method| Some(method.name) == constructor) {
            let id = class_of(self, method.class);
            let class = self.class_mut(id);
            class.is_class |= class.origin == Origin::Platform;
        }
    }

    /// Gives each class of the app its depth, supertypes first. One that ART could not load becomes unknown,
    /// and so does one in a cycle: every walk up from a known class then ends.
    fn link(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let state = |class: &ClassInfo| if class.origin == Origin::App { State::New } else { State::Done };
        let mut states: Vec<State> = self.classes.iter().map(state).collect();
        let mut stack: Vec<ClassId> = (0..self.classes.len() as u32).rev().map(ClassId).collect();
        while let Some(&id) = stack.last() {
            let (index, superclass) = (id.0 as usize, self.class(id).superclass);
            let supertypes = self.interfaces(id).iter().copied().chain(superclass);
            match states[index] {
                State::New => {
                    states[index] = State::Open;
                    stack.extend(supertypes.filter(|id| states[id.0 as usize] == State::New));
                }
                State::Open => {
                    let depth = superclass.map_or(0, |id| self.class(id).depth + 1).min(limits::CLASS_DEPTH);
                    let is_known = |id: ClassId| {
                        states[id.0 as usize] == State::Done && self.class(id).origin != Origin::Unknown
                    };
                    let loads = depth < limits::CLASS_DEPTH && supertypes.clone().all(is_known);
                    let is_circular = supertypes.clone().any(|id| states[id.0 as usize] == State::Open);
                    let class = self.class_mut(id);
                    class.is_circular = is_circular;
                    (class.origin, class.depth) = (if loads { Origin::App } else { Origin::Unknown }, depth);
                    states[index] = State::Done;
                }
                State::Done => drop(stack.pop()),
            }
        }
    }
}
