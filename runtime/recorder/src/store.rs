//! The mapped file, and room in it.
//!
//! The largest size is mapped at once, but the file is only as long as what has been claimed. A thread
//! claims a block with one atomic step and writes zeros over it. That both lengthens the file and
//! reserves the disk space, so a full disk is an error here and never a `SIGBUS` later.

use core::ffi::{CStr, c_int};
use core::ops::{Deref, DerefMut};
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use dexlathe_capture::coverage::Flags;
use dexlathe_capture::layout::{CELL, Head, Header, Record, Ref, Status, Text};

use crate::limits;

const CELL_BYTES: u32 = CELL as u32;
/// Where we leave our descriptor's position, to notice if the app closes it and gets the number again.
const SIGNATURE: i64 = 0x5D1C_A9F1;

/// A record in a store. Stores are never unmapped, and only one thread at a time writes a record.
pub struct Mapped<R>(NonNull<R>);

impl<R> Clone for Mapped<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Mapped<R> {}

impl<R> Deref for Mapped<R> {
    type Target = R;

    #[inline(always)]
    fn deref(&self) -> &R {
        // SAFETY: see the type. Any bytes are a valid record.
        unsafe { self.0.as_ref() }
    }
}

impl<R> DerefMut for Mapped<R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R {
        // SAFETY: see the type. Callers hold the borrow for one field access, so none overlap.
        unsafe { self.0.as_mut() }
    }
}

/// The start of a store's mapping.
#[derive(Clone, Copy)]
pub struct Base(NonNull<u8>);

impl Base {
    /// The record at `at`, which must be the header or come from a [`Block`] of this store.
    #[inline(always)]
    pub fn get<R>(self, at: Ref) -> Mapped<R> {
        // SAFETY: every `Ref` that the recorder holds lies within the mapping.
        Mapped(unsafe { self.0.add(at.offset as usize) }.cast())
    }
}

/// What room is wanted for. The less it matters, the sooner it is refused.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// The calls within a brief event stop at an eighth of the file.
    Excerpt,
    /// Recursive paths, timelines and slow messages stop at a quarter of the file.
    Detail,
    /// Other paths stop at half.
    Path,
    /// The rest is for what keeps the counts exact.
    Totals,
}

pub struct Store {
    pub base: Base,
    file: Option<c_int>,
    limit: u32,
    claimed: AtomicU32,
}

impl Store {
    const STATUS: Ref = Ref { offset: CELL_BYTES };

    /// Creates a file that does not exist yet.
    pub fn create(path: &CStr, limit: u32, header: Header) -> Option<Self> {
        let flags = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL | libc::O_CLOEXEC;
        let mut largest = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the path is a C string, `largest` is writable, and the descriptor is ours.
        unsafe {
            // Writing past this limit would kill the app with `SIGXFSZ`.
            libc::getrlimit(libc::RLIMIT_FSIZE, &mut largest);
            let limit = limit.min(largest.rlim_cur.min(u32::MAX as _) as _);
            let file = libc::open(path.as_ptr(), flags, 0o666);
            if file < 0 {
                return None;
            }
            libc::lseek64(file, SIGNATURE, libc::SEEK_SET);
            let store = Self::map(Some(file), limit, header);
            if store.is_none() {
                libc::close(file);
                libc::unlink(path.as_ptr());
            }
            store
        }
    }

    /// A store in memory only.
    pub fn scratch() -> Option<Self> {
        Self::map(None, limits::SMALLEST_FILE_BYTES, Header::default())
    }

    fn map(file: Option<c_int>, mut limit: u32, header: Header) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = if file.is_some() { libc::MAP_SHARED } else { libc::MAP_PRIVATE | libc::MAP_ANONYMOUS };
        let start = loop {
            if limit < limits::SMALLEST_FILE_BYTES {
                return None;
            }
            // SAFETY: the kernel picks the address, so nothing is replaced.
            match unsafe { libc::mmap(ptr::null_mut(), limit as usize, access, kind, file.unwrap_or(-1), 0) }
            {
                libc::MAP_FAILED => limit /= 2,
                start => break start,
            }
        };
        let store = Self { base: Base(NonNull::new(start.cast())?), file, limit, claimed: AtomicU32::new(0) };
        if store.claim(2 * CELL_BYTES).is_none() {
            // SAFETY: nothing refers to the mapping yet.
            unsafe { libc::munmap(start, limit as usize) };
            return None;
        }
        *store.header() = header;
        store.status().head = Head { tag: Status::TAG, cells: 1 };
        Some(store)
    }

    pub fn header(&self) -> Mapped<Header> {
        self.base.get(Ref::NONE)
    }

    fn status(&self) -> Mapped<Status> {
        self.base.get(Self::STATUS)
    }

    /// Counts calls and allocations that no thread could.
    pub fn count_dropped(&self, count: u64) {
        // SAFETY: the field is aligned by its cell, and only ever reached atomically.
        let dropped = unsafe { AtomicU64::from_ptr(&raw mut (*self.status().0.as_ptr()).dropped) };
        dropped.fetch_add(count, Ordering::Relaxed);
    }

    /// Counts a span, an event or a clock pair that found no room.
    pub fn count_dropped_mark(&self) {
        // SAFETY: as above.
        let dropped = unsafe { AtomicU64::from_ptr(&raw mut (*self.status().0.as_ptr()).dropped_marks) };
        dropped.fetch_add(1, Ordering::Relaxed);
    }

    pub fn has_room(&self, purpose: Purpose) -> bool {
        let claimed = self.claimed.load(Ordering::Relaxed);
        match purpose {
            Purpose::Excerpt => claimed < self.limit / 8,
            Purpose::Detail => claimed < self.limit / 4,
            Purpose::Path => claimed < self.limit / 2,
            Purpose::Totals => true,
        }
    }

    fn claim(&self, bytes: u32) -> Option<u32> {
        let advance = |start: u32| start.checked_add(bytes).filter(|&end| end <= self.limit);
        let start = self.claimed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        if self.file.is_some_and(|file| !write_zeros(file, start, bytes)) {
            self.claimed.store(self.limit, Ordering::Relaxed);
            return None;
        }
        // SAFETY: the range is mapped, backed and ours; the length is aligned and only reached atomically.
        unsafe {
            // Takes the page faults now, while the caller is charging its time to upkeep.
            for offset in (start..start + bytes).step_by(4096).chain([start + bytes - 1]) {
                self.base.0.add(offset as usize).write_volatile(0);
            }
            let length = AtomicU32::from_ptr(&raw mut (*self.status().0.as_ptr()).length);
            length.fetch_max(start + bytes, Ordering::Relaxed);
        }
        Some(start)
    }
}

fn write_zeros(file: c_int, start: u32, bytes: u32) -> bool {
    const STEP: u32 = limits::LAST_BLOCK_BYTES;
    // Mutable only so that it takes no room in the library's file.
    static mut ZEROS: [u8; STEP as usize] = [0; STEP as usize];
    // SAFETY: nothing writes `ZEROS`, and no call reads past its end.
    unsafe {
        libc::lseek64(file, 0, libc::SEEK_CUR) == SIGNATURE
            && (0..bytes).step_by(STEP as usize).all(|done| {
                let count = (bytes - done).min(STEP) as usize;
                libc::pwrite64(file, (&raw const ZEROS).cast(), count, (start + done).into())
                    == count as isize
            })
    }
}

/// Room in a store that one writer has to itself. Its records lie in the order of their making.
pub struct Block {
    pub store: &'static Store,
    next: u32,
    end: u32,
    size: u32,
}

impl Block {
    pub fn new(store: &'static Store) -> Self {
        Self { store, next: 0, end: 0, size: limits::FIRST_BLOCK_BYTES }
    }

    /// A block for a writer that cannot keep the rest of it.
    pub fn single(store: &'static Store) -> Self {
        Self { size: CELL_BYTES, ..Self::new(store) }
    }

    /// Makes the next record lie after `owner`, which another writer made.
    pub fn skip_past(&mut self, owner: Ref) {
        if self.next <= owner.offset {
            self.next = self.end;
        }
    }

    fn take(&mut self, cells: u16) -> Option<Ref> {
        let bytes = u32::from(cells) * CELL_BYTES;
        if self.end - self.next < bytes {
            let size = self.size.min(self.store.limit / 64 / CELL_BYTES * CELL_BYTES).max(bytes);
            self.next = self.store.claim(size)?;
            self.end = self.next + size;
            self.size = (self.size * 2).min(limits::LAST_BLOCK_BYTES);
        }
        self.next += bytes;
        Some(Ref { offset: self.next - bytes })
    }

    /// Gives a record its head, last, so that a reader never sees half of it.
    fn publish(&self, at: Ref, head: Head) -> Ref {
        // SAFETY: a record starts with its head, aligned by its cell.
        let word = unsafe { AtomicU32::from_ptr(self.store.base.get(at).0.as_ptr()) };
        word.store(u32::from(head.tag) | (u32::from(head.cells) << 16), Ordering::Release);
        at
    }

    pub fn add<R: Record>(&mut self, record: R) -> Option<Ref> {
        let at = self.take(1)?;
        *self.store.base.get(at) = record;
        Some(self.publish(at, Head { tag: R::TAG, cells: 1 }))
    }

    /// Adds a record of `count` flags that begin on a page of the file, and maps that in place of `memory`.
    ///
    /// # Safety
    /// `memory` must be `count` bytes of whole pages that hold only flags, and are never freed.
    pub unsafe fn add_flags(&mut self, memory: NonNull<u8>, first: u32, count: u32, page: u32) -> Option<()> {
        let cells = ((page + count) / CELL_BYTES).try_into().ok()?;
        let (file, at) = (self.store.file?, self.take(cells)?);
        let start = (at.offset + CELL_BYTES).next_multiple_of(page);
        let (place, length, access) =
            (memory.as_ptr().cast(), count as usize, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the record has room for the flags, and the caller vouches for what the mapping replaces.
        unsafe {
            self.store.base.0.add(start as usize).copy_from_nonoverlapping(memory, length);
            let shared =
                libc::mmap(place, length, access, libc::MAP_SHARED | libc::MAP_FIXED, file, start as _);
            if shared == libc::MAP_FAILED {
                // The old pages may be gone even so.
                libc::mmap(
                    place,
                    length,
                    access,
                    libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED,
                    -1,
                    0,
                );
                return None;
            }
        }
        *self.store.base.get(at) = Flags { first, offset: start - at.offset, count, ..Default::default() };
        self.publish(at, Head { tag: Flags::TAG, cells });
        Some(())
    }

    pub fn add_text(&mut self, tag: u16, owner: Ref, key: &[u8], value: &[u8]) -> Option<Ref> {
        let text = Text::new(tag, owner, key, value)?;
        let at = self.take(text.head.cells)?;
        let mut record = self.store.base.get(at);
        *record = Text { head: Head::default(), ..text };
        // SAFETY: `Text::new` counted enough cells for both.
        unsafe {
            let bytes = record.0.as_ptr().add(1).cast::<u8>();
            bytes.copy_from_nonoverlapping(key.as_ptr(), key.len());
            bytes.add(key.len()).copy_from_nonoverlapping(value.as_ptr(), value.len());
        }
        Some(self.publish(at, text.head))
    }
}
