//! The JVMTI agent: what bytecode cannot see.
//!
//! | module | job |
//! |---|---|
//! | [`entry`] | starting, at load, on attach or from the shim |
//! | [`allocations`], [`tags`] | sampling allocations, and following them to their frees |
//! | [`events`] | pauses, threads, classes, locks, exceptions and calls |
//! | [`snapshot`], [`exit`] | walking the live heap; doing so at exit |
//! | [`names`], [`journal`] | writing each class, method and stack once; the agent's part of the capture |
//! | [`local`], [`jvmti`] | each thread's state; the runtime's interface |
//!
//! The collector's callbacks take the journal's lock, so no thread may call JNI or JVMTI while it holds
//! that: it could be suspended there until the collection ends.

mod allocations;
mod entry;
mod events;
mod exit;
mod journal;
mod jvmti;
mod local;
mod names;
mod snapshot;
mod tags;

use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

use dexlathe_capture::agent::Options;
use jni_sys::JavaVM;

use self::journal::Journal;
use self::jvmti::Jvmti;
use self::tags::Tags;
use crate::process::{self, Process};
use crate::sys::Lock;

static AGENT: AtomicPtr<Agent> = AtomicPtr::new(null_mut());

struct Agent {
    process: &'static Process,
    vm: *mut JavaVM,
    /// Gets the events.
    events: Jvmti,
    tags: Tags,
    /// Its tags are on classes, and say where their records are.
    classes: Jvmti,
    options: Options,
    /// Holds each thread's [`local::Local`].
    key: libc::pthread_key_t,
    journal: Lock<Journal>,
}

/// The agent, unless it has not started or this is a forked child.
#[inline]
fn get() -> Option<&'static Agent> {
    process::get()?;
    // SAFETY: the pointer is null or leaked, and what threads change in an `Agent` is locked.
    unsafe { AGENT.load(Ordering::Acquire).as_ref() }
}
