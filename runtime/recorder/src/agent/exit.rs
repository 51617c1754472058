//! The snapshot at exit. ART has three ways out, and only one of them raises `VMDeath`.

use core::ffi::c_void;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use dexlathe_capture::agent::Heap;
use jni_sys::{jclass, jmethodID, jobject};

use super::jvmti::{Jni, Jvmti};
use crate::clock;

/// The runtime's own `Runtime.nativeExit`.
static NATIVE_EXIT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

fn finish(jni: Option<Jni>) {
    static FINISHED: AtomicBool = AtomicBool::new(false);
    let Some(agent) = super::get().filter(|agent| agent.options.heap != Heap::Off) else { return };
    if !FINISHED.swap(true, Ordering::Relaxed) {
        // The capture shows a snapshot that was cut short.
        jni.or_else(|| Jni::of(agent.vm)).map(|jni| agent.snapshot(jni));
    }
}

/// The end of the last thread that keeps the runtime alive is the exit. By `VMDeath`, its thread-locals are gone.
pub fn thread_ends(jvmti: Jvmti, jni: Jni, thread: jobject) {
    static MAIN_HAS_ENDED: AtomicBool = AtomicBool::new(false);
    // SAFETY: neither has preconditions.
    let is_main = unsafe { libc::gettid() == libc::getpid() };
    if MAIN_HAS_ENDED.fetch_or(is_main, Ordering::Relaxed) || is_main {
        let keeps_alive = |thread: &&jobject| jvmti.thread(**thread).is_some_and(|(_, is_daemon)| !is_daemon);
        let is_last =
            || Some(keeps_alive(&&thread) && jvmti.threads()?.iter().filter(keeps_alive).count() <= 1);
        if jni.scoped(is_last) == Some(true) {
            finish(Some(jni));
        }
    }
}

pub extern "C" fn on_death(_: Jvmti, jni: Jni) {
    finish(Some(jni));
}

/// In an app, `System.exit` ends in the C library's `exit`.
pub extern "C" fn at_exit(_: *mut c_void) {
    finish(None);
}

/// Under `dalvikvm` it ends in `_exit`, which runs no hooks. An agent that is loaded at the start can have
/// the method bound to a function of its own.
pub extern "C" fn on_bind(
    jvmti: Jvmti,
    _: Jni,
    _: jobject,
    method: jmethodID,
    own: *mut c_void,
    ours: &mut *const (),
) {
    let is_in_runtime =
        || Some(*jvmti.class_names(jvmti.declaring_class(method)?)?[0] == *b"Ljava/lang/Runtime;");
    if NATIVE_EXIT.load(Ordering::Relaxed).is_null()
        && jvmti.method_names(method).is_some_and(|[name, kind]| *name == *b"nativeExit" && *kind == *b"(I)V")
        && is_in_runtime() == Some(true)
    {
        NATIVE_EXIT.store(own, Ordering::Relaxed);
        *ours = native_exit as _;
    }
}

extern "C" fn native_exit(jni: Jni, class: jclass, status: i32) {
    finish(Some(jni));
    super::get().inspect(|agent| agent.process.store.header().end = clock::now());
    // SAFETY: `on_bind` stored a function with this signature before the method could come here.
    let own: extern "C" fn(Jni, jclass, i32) =
        unsafe { core::mem::transmute(NATIVE_EXIT.load(Ordering::Relaxed)) };
    own(jni, class, status);
}
