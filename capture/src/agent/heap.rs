//! A heap snapshot. It stays packed until it is walked, since it may have millions of objects.

use super::read::{Slot, Slots};
use super::{ClassId, MethodId, SiteId};

ids! {
    /// An object of a snapshot. They count from 1 in the order of their first mention; 0 holds the roots.
    ObjectId
}

/// The references that could be reached from the collector's roots at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// When.
    pub at_ns: u64,
    /// Whether the samples of sites that have survivors name them.
    pub has_sites: bool,
    pub(super) packed: Vec<u8>,
    pub(super) slots: Slots,
}

/// One reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The object that has it, or 0 for a root.
    pub holder: ObjectId,
    /// How it is held.
    pub link: Link,
    /// The object that it refers to.
    pub target: ObjectId,
    /// That object, at its first mention.
    pub new: Option<Object>,
}

/// How a reference is held: JVMTI's `jvmtiHeapReferenceKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// In an instance or static field with this JVMTI index.
    Field(u32),
    /// In an array.
    Element,
    /// By a global reference of native code.
    JniGlobal,
    /// By a local reference of native code.
    JniLocal,
    /// By a variable of this method.
    Local(Option<MethodId>),
    /// As a running thread.
    Thread,
    /// As a lock that is held.
    Monitor,
    /// By the runtime itself.
    Runtime,
}

/// An object of a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Object {
    /// Its class, unless that was loaded as the snapshot began.
    pub class: Option<ClassId>,
    /// Its size.
    pub bytes: u32,
    /// Where it was allocated, if it was sampled.
    pub site: Option<SiteId>,
    /// The class that it stands for, if it is a `java.lang.Class`.
    pub stands_for: Option<ClassId>,
}

impl Snapshot {
    /// Its references, as far as they make sense. Each names only objects that have been mentioned.
    pub fn references(&self) -> impl Iterator<Item = Reference> {
        let (mut rest, mut holder, mut objects) = (self.packed.iter(), 0u32, 0u32);
        let mut number = move || {
            let mut value = 0u32;
            for shift in (0..32).step_by(7) {
                let byte = rest.next()?;
                value |= u32::from(byte & 0x7f) << shift;
                if byte & 0x80 == 0 {
                    return Some(value);
                }
            }
            None
        };
        std::iter::from_fn(move || {
            let (kind, step, label, mut target) = (number()?, number()?, number()?, number()?);
            holder = holder.wrapping_add(step);
            let mut new = None;
            if target == 0 {
                let (class, bytes, more) =
                    (self.slots.cell(number()?), number()?, self.slots.cell(number()?));
                // ART gives the size without its padding here, but with it when it allocates.
                let bytes = bytes.checked_next_multiple_of(8)?;
                let site = if let Slot::Site(site) = more { Some(site) } else { None };
                new = Some(Object { class: class.class(), bytes, site, stands_for: more.class() });
                objects += 1;
                target = objects;
            }
            let link = match kind {
                2 | 8 => Link::Field(label),
                3 => Link::Element,
                21 => Link::JniGlobal,
                23 => Link::Monitor,
                24 => Link::Local(self.slots.cell(label).method()),
                25 => Link::JniLocal,
                26 => Link::Thread,
                _ => Link::Runtime,
            };
            let reference = Reference { holder: ObjectId(holder), link, target: ObjectId(target), new };
            (holder.max(target) <= objects).then_some(reference)
        })
    }
}
