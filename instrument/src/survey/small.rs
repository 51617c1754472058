//! Which methods are too small to time.
//!
//! A probe costs more than such a method does, and keeps ART from inlining it. Nothing can hide in one: it has
//! no loop or lock, and whatever it calls is either the app's, and judged in its turn, or known to be brief.

use std::sync::OnceLock;

use dexlathe_dex::read::CodeItem;
use dexlathe_dex::{Access, Id, Method, MethodId, MethodRef, Opcode, PoolKind, Pools, Reference};

use super::classes::Classes;
use crate::pass::Defined;

/// The longest method, in code units, that can be small.
const MOST_UNITS: u32 = 64;

/// Methods that the platform calls and whose failure it survives, such as `Runnable.run` in an executor.
const ENTRY_POINTS: [&str; 6] = ["run", "call", "compute", "doInBackground", "finalize", "<clinit>"];

/// Platform methods that take nanoseconds, by class. `*` stands for all of a class's methods.
#[rustfmt::skip]
const BRIEF: &[(&str, &[&str])] = &[
    ("Ljava/lang/Object;", &["<init>", "getClass"]),
    ("Ljava/lang/Math;", &["*"]),
    ("Ljava/lang/Boolean;", &["*"]),
    ("Ljava/lang/Byte;", &["*"]),
    ("Ljava/lang/Character;", &["*"]),
    ("Ljava/lang/Short;", &["*"]),
    ("Ljava/lang/Integer;", &["*"]),
    ("Ljava/lang/Long;", &["*"]),
    ("Ljava/lang/Float;", &["*"]),
    ("Ljava/lang/Double;", &["*"]),
    ("Ljava/lang/Number;", &["*"]),
    ("Ljava/lang/Enum;", &["<init>", "name", "ordinal"]),
    ("Ljava/lang/String;", &["charAt", "equals", "hashCode", "isEmpty", "length"]),
    ("Ljava/lang/StringBuilder;", &["<init>", "append", "charAt", "length", "setLength", "toString"]),
    ("Ljava/util/Objects;", &["requireNonNull"]),
    ("Ljava/util/AbstractCollection;", &["<init>"]),
    ("Ljava/util/AbstractList;", &["<init>"]),
    ("Ljava/util/AbstractSet;", &["<init>"]),
    ("Ljava/util/AbstractMap;", &["<init>"]),
    ("Ljava/util/ArrayList;", &["add", "get", "isEmpty", "iterator", "set", "size"]),
    ("Ljava/util/Collection;", &["isEmpty", "iterator", "size"]),
    ("Ljava/util/List;", &["add", "get", "isEmpty", "iterator", "set", "size"]),
    ("Ljava/util/Iterator;", &["hasNext", "next"]),
    ("Ljava/util/Map$Entry;", &["getKey", "getValue"]),
    ("Ljava/util/concurrent/atomic/AtomicBoolean;", &["*"]),
    ("Ljava/util/concurrent/atomic/AtomicInteger;", &["*"]),
    ("Ljava/util/concurrent/atomic/AtomicLong;", &["*"]),
    ("Ljava/util/concurrent/atomic/AtomicReference;", &["*"]),
];

/// Whether a method may be the outermost of the app's on a thread that lives on after it fails.
pub(crate) fn is_entry_point(pools: &Pools<'_>, method: MethodId) -> bool {
    let name = pools.string(pools[method].name);
    ENTRY_POINTS.iter().any(|entry| name == *entry)
}

pub(super) struct SmallMethods<'s> {
    pools: &'s Pools<'s>,
    classes: &'s Classes<'s>,
    /// For each method that has been asked about, whether a call of it can hide no time.
    harmless: Vec<OnceLock<bool>>,
}

impl<'s> SmallMethods<'s> {
    pub fn new(pools: &'s Pools<'s>, classes: &'s Classes<'s>) -> Self {
        Self { pools, classes, harmless: vec![OnceLock::new(); pools.counts().of(PoolKind::Method)] }
    }

    /// A method with a handler, or an entry point that makes calls, is never small: its probes close the
    /// frames that an `Error` leaves open.
    pub fn contains(&self, method: &Method<'_>, code: &CodeItem<'_>) -> bool {
        code.header.insns_size <= MOST_UNITS
            && code.header.tries_size == 0
            && code.instructions().all(|raw| match raw.reference() {
                Some(Reference::Method(callee)) => {
                    let known = self.harmless.get(callee.index());
                    known.is_some_and(|known| *known.get_or_init(|| self.is_harmless(self.pools[callee])))
                        && callee != method.id
                        && !is_entry_point(self.pools, method.id)
                }
                Some(Reference::CallSite(_)) => false,
                _ => {
                    raw.opcode != Some(Opcode::MonitorEnter)
                        && raw.branch_offset().is_none_or(|offset| offset > 0)
                }
            })
    }

    fn is_harmless(&self, callee: MethodRef) -> bool {
        let (class, name) = (self.pools.descriptor(callee.class), self.pools.string(callee.name));
        let mut outside = Some(class);
        for defined in self.classes.lineage(class) {
            if let Some(found) = self.find(defined, callee) {
                return !found.access.contains(Access::NATIVE);
            }
            outside = defined.superclass();
        }
        let Some(outside) = outside else { return false };
        let names = BRIEF.iter().find(|(class, _)| outside == *class).map_or(&[][..], |(_, names)| names);
        // What a class that extends only `Object` does not declare comes from one of its interfaces.
        let from_interface = class != outside && outside == "Ljava/lang/Object;" && name != "wait";
        from_interface || names.iter().any(|brief| *brief == "*" || name == *brief)
    }

    fn find<'d>(&self, Defined { class, pools }: Defined<'d>, callee: MethodRef) -> Option<&'d Method<'d>> {
        let parameters = self.pools[callee.proto].parameters.iter().map(|&ty| self.pools.descriptor(ty).0);
        let name = self.pools.string(callee.name);
        class.methods.iter().find(|method| {
            let own = pools[method.id];
            let own_parameters = pools[own.proto].parameters.iter().map(|&ty| pools.descriptor(ty).0);
            pools.string(own.name).0 == name.0 && own_parameters.eq(parameters.clone())
        })
    }
}
