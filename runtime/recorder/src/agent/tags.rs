//! Tags on sampled objects, placed so that they keep no garbage alive.
//!
//! When a tag is set while the collector copies, ART first reads every object of that environment through
//! the read barrier (`JvmtiWeakTable::UpdateTableWithReadBarrier`). They all survive that collection, and
//! are copied and hashed again. So from a pause until the first free, new tags go to a side table with few
//! objects in it. The side table changes each time, so that its own garbage goes at the next collection.

use core::sync::atomic::{AtomicUsize, Ordering};

use jni_sys::{JavaVM, jobject};

use super::allocations::{Tag, on_free};
use super::jvmti::{Event, Jvmti, can};

const MAIN: usize = 0;
const SIDE_TABLES: usize = 3;

pub struct Tags {
    /// An environment for each table.
    pub tables: [Jvmti; 1 + SIDE_TABLES],
    current: AtomicUsize,
    last_side: AtomicUsize,
    /// How many objects have tags.
    pub count: AtomicUsize,
}

impl Tags {
    /// `main` must get frees and be able to tag.
    pub fn new(vm: *mut JavaVM, main: Jvmti) -> Option<Self> {
        let mut tables = [main; 1 + SIDE_TABLES];
        for side in &mut tables[1..] {
            *side = Jvmti::new(vm, can::TAG | can::SEE_FREES)?;
            side.set_callbacks(&[(Event::ObjectFree, on_free as _)])?;
            side.enable(Event::ObjectFree)?;
        }
        Some(Self { tables, current: MAIN.into(), last_side: 0.into(), count: 0.into() })
    }

    /// A thread that has just chosen the main table as a pause begins still sets its tag there.
    pub fn set(&self, object: jobject, tag: Tag) -> Option<()> {
        self.count.fetch_add(1, Ordering::Relaxed);
        self.tables[self.current.load(Ordering::Relaxed)].set_tag(object, tag.0)
    }

    /// Taking the side tables in turn could pair one with every full collection.
    pub fn collection_begins(&self, random: u64) {
        let step = 1 + random.count_ones() as usize % (SIDE_TABLES - 1);
        let side = (self.last_side.load(Ordering::Relaxed) + step) % SIDE_TABLES;
        self.last_side.store(side, Ordering::Relaxed);
        self.current.store(1 + side, Ordering::Relaxed);
    }

    /// ART reports frees once it has swept the tables.
    pub fn freed(&self) {
        self.count.fetch_sub(1, Ordering::Relaxed);
        self.current.store(MAIN, Ordering::Relaxed);
    }
}
