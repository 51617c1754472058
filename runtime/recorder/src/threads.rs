//! Gives each thread a tree, finds it again quickly, and takes it back when the thread ends.
//!
//! A probe looks its thread up in a table indexed by the thread pointer, which takes a few instructions
//! and writes nothing. The pthread key is the truth behind that cache. To make a thread take the slow
//! way at its next probe, as a new span must, anyone may clear its seat's `holder`.

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::ptr::{self, null_mut};
use core::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use crate::limits;
use crate::process::{self, Process};
use crate::sys::{self, Lock};
use crate::tree::Tree;

const CACHE_BITS: u32 = 11;
static CACHE: [AtomicPtr<Seat>; 1 << CACHE_BITS] = [const { AtomicPtr::new(null_mut()) }; 1 << CACHE_BITS];
/// The key's value in a thread that there was no room for.
const UNSEATED: *mut c_void = ptr::without_provenance_mut(1);

/// A tree and the thread that is using it. Seats are never freed, and share no cache line.
#[repr(C, align(128))]
pub struct Seat {
    /// The thread pointer of the thread that may use the tree with no further check, or zero.
    holder: AtomicUsize,
    tree: UnsafeCell<Tree>,
    /// The seat made before this one.
    previous: Option<&'static Seat>,
}

#[inline(always)]
fn cache_slot(thread: usize) -> &'static AtomicPtr<Seat> {
    &CACHE[((thread as u32).wrapping_mul(0x9E37_79B1) >> (32 - CACHE_BITS)) as usize]
}

/// The calling thread's tree, if the cache has it and nothing needs attention.
#[inline(always)]
pub fn cached_tree() -> Option<&'static mut Tree> {
    let thread = sys::thread_pointer();
    // Relaxed is enough: a match can only be with what this thread itself wrote.
    // SAFETY: seats are never freed.
    let seat = unsafe { cache_slot(thread).load(Ordering::Relaxed).as_ref() }?;
    (seat.holder.load(Ordering::Relaxed) == thread).then(|| seat.tree())
}

/// Makes the calling thread take the slow way at its next probe.
pub fn interrupt_self() {
    if let Some(Standing::Seated(seat)) = process::get().map(|process| process.threads.standing()) {
        seat.interrupt();
    }
}

impl Seat {
    /// A seat that is on no list.
    pub fn new(tree: Tree, previous: Option<&'static Seat>) -> Option<&'static Self> {
        Some(sys::try_leak(Self { holder: AtomicUsize::new(0), tree: UnsafeCell::new(tree), previous })?)
    }

    /// Only for the thread in the seat, and not while an earlier result is in use.
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    pub fn tree(&self) -> &mut Tree {
        // SAFETY: a seat has one thread at a time, and probes do not nest.
        unsafe { &mut *self.tree.get() }
    }

    /// Lets the calling thread's probes find this seat quickly. Says whether it was interrupted.
    pub fn hold(&'static self) -> bool {
        let thread = sys::thread_pointer();
        let slot = cache_slot(thread);
        // Two threads with one slot do not take turns in it, which would share its line.
        // SAFETY: seats are never freed.
        let other = unsafe { slot.load(Ordering::Acquire).as_ref() };
        let holder = other.map_or(0, |other| other.holder.load(Ordering::Relaxed));
        if holder == 0 || !ptr::eq(cache_slot(holder), slot) {
            slot.store(ptr::from_ref(self).cast_mut(), Ordering::Release);
        }
        // Ordered, so that a thread which misses `interrupt` sees what was written before that.
        self.holder.load(Ordering::Relaxed) != thread && self.holder.swap(thread, Ordering::SeqCst) != thread
    }

    pub fn interrupt(&self) {
        self.holder.store(0, Ordering::SeqCst);
    }
}

/// What the pthread key says of the calling thread.
pub enum Standing {
    Unknown,
    Unseated,
    Seated(&'static Seat),
}

/// A seat that a thread can get.
struct Entry {
    seat: &'static Seat,
    /// Its threads' name, with `#` for each number.
    family: Vec<u8>,
    free: bool,
}

pub struct Threads {
    key: libc::pthread_key_t,
    entries: Lock<Vec<Entry>>,
    /// The newest seat: the same seats as a list that a forked child can walk without the lock.
    newest: AtomicPtr<Seat>,
}

impl Threads {
    pub fn new() -> Option<Self> {
        let mut key = 0;
        // SAFETY: `key` is writable, and the destructor stays loaded.
        let made = unsafe { libc::pthread_key_create(&mut key, Some(at_thread_end)) } == 0;
        made.then(|| Self { key, entries: Lock::new(Vec::new()), newest: AtomicPtr::new(null_mut()) })
    }

    pub fn standing(&self) -> Standing {
        // SAFETY: the key is ours, and holds null, `UNSEATED` or a seat.
        unsafe {
            match libc::pthread_getspecific(self.key) {
                UNSEATED => Standing::Unseated,
                seat => seat.cast::<Seat>().as_ref().map_or(Standing::Unknown, Standing::Seated),
            }
        }
    }

    /// Moves the calling thread to `seat`.
    pub fn sit(&self, seat: Option<&'static Seat>) {
        if let Standing::Seated(old) = self.standing() {
            old.interrupt();
        }
        // SAFETY: the key is ours.
        unsafe {
            libc::pthread_setspecific(
                self.key,
                seat.map_or(UNSEATED, |seat| ptr::from_ref(seat).cast_mut().cast()),
            )
        };
    }

    /// Finds a seat for the calling thread, which has none.
    pub fn attach(&self, process: &'static Process, name: &[u8]) {
        // SAFETY: `gettid` has no preconditions.
        let tid = unsafe { libc::gettid() } as u32;
        self.sit(self.entries.with(|entries| {
            let family = family(name)?;
            let crowded = entries.len() >= limits::DISTINCT_THREADS;
            let full = entries.len() >= limits::THREAD_FAMILIES;
            (if crowded { join(entries, &family, full, tid) } else { None })
                .or_else(|| self.add(entries, Tree::new(process.store, process.tuning, tid, name)?, family))
                .or_else(|| join(entries, VARIOUS, true, tid))
        }));
    }

    fn add(&self, entries: &mut Vec<Entry>, tree: Tree, family: Vec<u8>) -> Option<&'static Seat> {
        let seat = Seat::new(tree, entries.last().map(|entry| entry.seat))?;
        sys::try_push(entries, Entry { seat, family, free: false })?;
        self.newest.store(ptr::from_ref(seat).cast_mut(), Ordering::SeqCst);
        Some(seat)
    }

    /// Makes every thread take the slow way at its next probe.
    pub fn interrupt_all(&self) {
        // SAFETY: seats are never freed.
        let newest = unsafe { self.newest.load(Ordering::SeqCst).as_ref() };
        core::iter::successors(newest, |seat| seat.previous).for_each(Seat::interrupt);
    }
}

const VARIOUS: &[u8] = b"(various threads)";

/// Takes the seat of an ended thread of the same family or, if `any` will do, of another.
fn join(entries: &mut [Entry], family: &[u8], any: bool, tid: u32) -> Option<&'static Seat> {
    let newest_free = |family: Option<&[u8]>| {
        entries.iter().rposition(|entry| entry.free && family.is_none_or(|family| entry.family == family))
    };
    let other = || newest_free(Some(VARIOUS)).or_else(|| newest_free(None)).filter(|_| any);
    let entry = &mut entries[newest_free(Some(family)).or_else(other)?];
    let tree = entry.seat.tree();
    let strangers = entry.family != family && entry.family != VARIOUS;
    if strangers {
        entry.family = sys::try_collect(VARIOUS.iter().copied())?;
    }
    if tree.revive(tid) == 2 || strangers {
        tree.rename(&entry.family);
    }
    entry.free = false;
    Some(entry.seat)
}

fn family(name: &[u8]) -> Option<Vec<u8>> {
    let parts = name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    sys::try_collect(parts.map(|part| if part[0].is_ascii_digit() { b'#' } else { part[0] }))
}

unsafe extern "C" fn at_thread_end(seat: *mut c_void) {
    let Some(process) = process::get().filter(|_| seat != UNSEATED) else { return };
    // SAFETY: the key held a seat.
    let seat: &Seat = unsafe { &*seat.cast() };
    seat.interrupt();
    process.spans.catch_up(seat.tree());
    seat.tree().retire();
    process.threads.entries.with(|entries| {
        if let Some(entry) = entries.iter_mut().rfind(|entry| ptr::eq(entry.seat, seat)) {
            entry.free = true;
        }
    });
}
