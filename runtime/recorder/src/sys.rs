//! What `std` would otherwise provide.

use alloc::vec::Vec;
use core::alloc::{GlobalAlloc, Layout};
use core::arch::{asm, global_asm};
use core::cell::UnsafeCell;
use core::ffi::{c_int, c_void};
use core::fmt;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, Ordering};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: `abort` has no preconditions.
    unsafe { libc::abort() }
}

struct Malloc;

#[global_allocator]
static MALLOC: Malloc = Malloc;

// SAFETY: `memalign` gives memory of the size and alignment asked for, or null.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { libc::memalign(layout.align().max(size_of::<usize>()), layout.size()).cast() }
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the caller got `memory` from `alloc`.
        unsafe { libc::free(memory.cast()) }
    }
}

/// Adds to a vector, unless memory has run out.
pub fn try_push<T>(items: &mut Vec<T>, item: T) -> Option<()> {
    items.try_reserve(1).ok()?;
    items.push(item);
    Some(())
}

/// Collects a vector, unless memory has run out.
pub fn try_collect<T>(items: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
    let (items, mut all) = (items.into_iter(), Vec::new());
    all.try_reserve_exact(items.size_hint().0).ok()?;
    for item in items {
        try_push(&mut all, item)?;
    }
    Some(all)
}

/// Moves a value to the heap for good, unless memory has run out.
pub fn try_leak<T>(value: T) -> Option<&'static mut T> {
    try_collect([value])?.leak().first_mut()
}

/// Removes the items with the greatest keys until at most `most` are left, in their order.
pub fn keep_least<T, K: Ord>(items: &mut Vec<T>, most: usize, key: impl Fn(&T) -> K) {
    while let Some((at, _)) =
        (items.len() > most).then(|| items.iter().enumerate().max_by_key(|(_, item)| key(item))).flatten()
    {
        items.remove(at);
    }
}

/// Text that can be written to until memory runs out.
pub struct Text(pub Vec<u8>);

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().try_for_each(|byte| try_push(&mut self.0, byte)).ok_or(fmt::Error)
    }
}

/// Creates the last two levels of a path, if they are missing. If that fails, so does creating a file there.
pub fn make_folder(folder: &[u8]) -> Option<()> {
    let parent = &folder[..folder.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
    for level in [parent, folder] {
        let level = try_collect(level.iter().copied().chain([0]))?;
        // SAFETY: the path ends in a zero.
        unsafe { libc::mkdir(level.as_ptr().cast(), 0o771) };
    }
    Some(())
}

/// A lock for rare events, such as a thread's start. No probe takes one.
pub struct Lock<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the thread that set `held` reaches the value, and our values belong to no one thread.
unsafe impl<T> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        while self.held.swap(true, Ordering::Acquire) {
            // Sleeping, unlike yielding, lets a holder of lower priority run.
            // SAFETY: `usleep` has no preconditions.
            unsafe { libc::usleep(20) };
        }
        // SAFETY: this thread holds the lock.
        let result = action(unsafe { &mut *self.value.get() });
        self.held.store(false, Ordering::Release);
        result
    }
}

/// A number that no other living thread has, and that is never zero: the address of its TLS block.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer: usize;
    // SAFETY: each ABI keeps this readable in every thread (bionic `platform/bionic/tls.h`).
    unsafe {
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nomem, nostack, pure, preserves_flags));
        #[cfg(target_arch = "arm")]
        asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) pointer, options(nomem, nostack, pure, preserves_flags));
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, fs:0", out(reg) pointer, options(nomem, nostack, pure, preserves_flags));
        #[cfg(target_arch = "x86")]
        asm!("mov {}, gs:0", out(reg) pointer, options(nomem, nostack, pure, preserves_flags));
    }
    pointer
}

/// Has the compiler move this branch out of the way, so that the usual case runs without a jump.
#[cold]
#[inline(always)]
pub fn unlikely() {}

// Bionic exports `pthread_atfork` up to API 22 and `__register_atfork` from 23, so both are weak
// references, which stable Rust can only make in assembly.
global_asm!(
    ".weak __register_atfork, pthread_atfork",
    ".pushsection .data.rel.ro.dexlathe_atfork, \"aw\"",
    ".balign 8",
    ".globl dexlathe_atfork",
    ".hidden dexlathe_atfork",
    "dexlathe_atfork: .dc.a __register_atfork, pthread_atfork",
    ".popsection",
);

type Hook = Option<extern "C" fn()>;

unsafe extern "C" {
    /// `pthread_atfork` ignores the last argument.
    static dexlathe_atfork: [Option<unsafe extern "C" fn(Hook, Hook, Hook, *mut c_void) -> c_int>; 2];
    pub fn __cxa_atexit(
        hook: extern "C" fn(*mut c_void),
        argument: *mut c_void,
        library: *mut c_void,
    ) -> c_int;
}

/// Has `in_child` run after each fork, and `at_exit` at exit. The library is never unloaded.
pub fn add_hooks(in_child: extern "C" fn(), at_exit: extern "C" fn(*mut c_void)) -> Option<()> {
    // SAFETY: the loader filled in the table, and both hooks stay valid for good.
    unsafe {
        let at_fork = dexlathe_atfork[0].or(dexlathe_atfork[1])?;
        let failed = at_fork(None, None, Some(in_child), null_mut()) != 0
            || __cxa_atexit(at_exit, null_mut(), null_mut()) != 0;
        (!failed).then_some(())
    }
}

// The prebuilt `compiler_builtins` names these in its unwind tables. Nothing ever unwinds through us.
#[cfg(target_arch = "arm")]
global_asm!(
    ".globl rust_eh_personality, __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1",
    ".hidden rust_eh_personality, __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1",
    "rust_eh_personality: __aeabi_unwind_cpp_pr0: __aeabi_unwind_cpp_pr1: udf #0",
);
