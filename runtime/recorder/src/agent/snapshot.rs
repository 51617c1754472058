//! Walks the live heap, and writes its references. The analysis is left to the host.
//!
//! The walk has an environment of its own, whose tags go with it. A tag's low half is the object's number,
//! given at its first mention. Its high half is the record of the class that it stands for, or of its site.

use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::sync::atomic::Ordering;

use dexlathe_capture::agent::layout::{FIELDS, REFERENCES, Site, Snapshot};
use dexlathe_capture::layout::{CELL, Ref, Text};
use jni_sys::jclass;

use super::Agent;
use super::allocations::Tag;
use super::entry::NO_ROOM;
use super::journal::Key;
use super::jvmti::{Jni, Jvmti, StackLocal, can};
use crate::store::Purpose;
use crate::sys::{self, Lock};
use crate::{clock, limits};

/// In a class's lasting tag: its fields are in the capture.
const HAS_FIELDS: u64 = 1 << 32;
const PIECE_BYTES: usize = limits::LAST_BLOCK_BYTES as usize - size_of::<Text>();
/// Seven numbers of five bytes.
const REFERENCE_BYTES: usize = 35;

// From `jvmtiHeapReferenceKind` and `jvmtiHeapVisitControl`.
const FIELD: u32 = 2;
const ARRAY_ELEMENT: u32 = 3;
const STATIC_FIELD: u32 = 8;
const FIRST_ROOT: u32 = 21;
const STACK_LOCAL: u32 = 24;
const VISIT_OBJECTS: i32 = 0x100;
const VISIT_ABORT: i32 = 0x8000;

struct Walk<'a> {
    agent: &'a Agent,
    snapshot: Ref,
    piece: Vec<u8>,
    objects: u32,
    holder: u32,
    failed: bool,
}

impl Agent {
    pub fn snapshot(&self, jni: Jni) -> Result<(), &'static CStr> {
        static ONE_AT_A_TIME: Lock<()> = Lock::new(());
        ONE_AT_A_TIME.with(|()| {
            let jvmti = Jvmti::new(self.vm, can::TAG).ok_or(c"the runtime refused to walk its heap")?;
            let outcome = jni.scoped(|| self.walk(jni, jvmti));
            jvmti.dispose();
            outcome.ok_or(NO_ROOM)
        })
    }

    fn walk(&self, jni: Jni, jvmti: Jvmti) -> Option<()> {
        let mark = |&table: &Jvmti| jni.scoped(|| self.mark_samples(table, jvmti));
        let has_sites = self.tags.tables.iter().try_for_each(mark).is_some().into();
        let record = Snapshot { at: clock::now(), has_sites, ..Default::default() };
        let snapshot = self.journal.with(|journal| journal.block.add(record))?;
        // ART does not follow a loader to its classes. These local references make each class a root.
        for &class in self.events.loaded_classes()?.iter() {
            let record = self.class(class)?;
            // A class that is not prepared yet has no fields to give.
            jni.scoped(|| self.describe(jni, class, record));
            jvmti.set_tag(class, u64::from(record.offset) << 32)?;
        }
        let mut walk =
            Walk { agent: self, snapshot, piece: Vec::new(), objects: 0, holder: 0, failed: false };
        walk.piece.try_reserve_exact(PIECE_BYTES).ok()?;
        jvmti.follow_references(on_reference, (&raw mut walk).cast())?;
        walk.flush();
        (!walk.failed).then(|| self.process.store.base.get::<Snapshot>(snapshot).complete = 1)
    }

    fn mark_samples(&self, table: Jvmti, jvmti: Jvmti) -> Option<()> {
        let has_history = self.journal.with(|journal| journal.totals.windows > 0);
        (has_history && self.tags.count.load(Ordering::Relaxed) <= limits::LOCAL_REFERENCES).then_some(())?;
        let (objects, tags) = table.tagged()?;
        // Most samples are garbage by now, and tagging is dear.
        let may_leak = |site: &Site| site.has_survivors != 0 || site.freed_bytes == 0;
        let sites = objects.iter().zip(tags.iter().map(|&tag| Tag(tag).site()));
        let mut marked = sites.filter(|&(_, site)| may_leak(&self.process.store.base.get(site)));
        marked.try_for_each(|(&object, site)| jvmti.set_tag(object, u64::from(site.offset) << 32))
    }

    /// Writes what the host needs to turn a field's index into its name.
    fn describe(&self, jni: Jni, class: jclass, record: Ref) -> Option<()> {
        (self.classes.tag(class) & HAS_FIELDS == 0).then_some(())?;
        let (mut supertypes, mut fields) = (Vec::new(), Vec::new());
        for &supertype in [jni.superclass(class)].iter().chain(self.events.interfaces(class)?.iter()) {
            let record = if supertype.is_null() { Ref::NONE } else { self.class(supertype)? };
            append(&mut supertypes, &record.offset.to_le_bytes())?;
        }
        for &field in self.events.fields(class)?.iter() {
            for word in self.events.field_names(class, field)? {
                append(&mut fields, &word)?;
                sys::try_push(&mut fields, 0)?;
            }
        }
        self.add_text(FIELDS, record, &supertypes, &fields)?;
        self.classes.set_tag(class, HAS_FIELDS | u64::from(record.offset))
    }
}

fn append(bytes: &mut Vec<u8>, more: &[u8]) -> Option<()> {
    bytes.try_reserve(more.len()).ok().map(|()| bytes.extend_from_slice(more))
}

impl Walk<'_> {
    fn put(&mut self, numbers: &[u32]) {
        for &(mut number) in numbers {
            while number >= 0x80 {
                self.piece.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.piece.push(number as u8);
        }
    }

    /// Leaves half of the capture to what keeps the counts exact.
    fn flush(&mut self) {
        self.failed |= !self.agent.process.store.has_room(Purpose::Path)
            || self.agent.add_text(REFERENCES, self.snapshot, b"", &self.piece).is_none();
        self.piece.clear();
    }
}

/// Runs with the world stopped, and may call neither JNI nor JVMTI.
unsafe extern "C" fn on_reference(
    kind: u32,
    info: *const StackLocal,
    class_tag: u64,
    _: u64,
    size: i64,
    tag: *mut u64,
    holder_tag: *const u64,
    _: i32,
    walk: *mut c_void,
) -> i32 {
    let cell = |offset: u32| offset / CELL as u32;
    // SAFETY: `walk` is ours, a root has no holder, and `kind` says what `info` is.
    let (walk, holder, label, old) = unsafe {
        let walk = &mut *walk.cast::<Walk>();
        let label = match kind {
            FIELD | STATIC_FIELD => *info.cast::<u32>(),
            // The name is known if the method was ever on a recorded stack.
            STACK_LOCAL => walk
                .agent
                .find(Key::METHOD.and((*info).method as usize as u64))
                .map_or(0, |at| cell(at.offset)),
            _ => 0,
        };
        (walk, holder_tag.as_ref().map_or(0, |&tag| tag as u32), label, *tag)
    };
    let is_new = old as u32 == 0;
    // The other kinds lead to classes and their loaders, which are roots or nearly so.
    if is_new || matches!(kind, FIELD | ARRAY_ELEMENT | STATIC_FIELD | FIRST_ROOT..) {
        let step = holder.wrapping_sub(core::mem::replace(&mut walk.holder, holder));
        walk.put(&[kind, step, label, old as u32]);
    }
    if is_new {
        walk.objects += 1;
        walk.put(&[cell((class_tag >> 32) as u32), size as u32, cell((old >> 32) as u32)]);
        // SAFETY: the runtime lets us set the tag.
        unsafe { *tag = old | u64::from(walk.objects) };
    }
    if walk.piece.len() + REFERENCE_BYTES > PIECE_BYTES {
        walk.flush();
    }
    if walk.failed { VISIT_ABORT } else { VISIT_OBJECTS }
}
