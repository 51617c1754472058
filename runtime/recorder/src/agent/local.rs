//! Each thread's own state.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_void;
use core::ptr::null_mut;

use dexlathe_capture::layout::Ref;

use super::Agent;
use super::allocations::Sampler;
use super::events::OpenCall;
use super::jvmti::Frame;
use crate::sys;

pub struct Local {
    pub sampler: Sampler,
    /// Whether a callback is using this. Asking the runtime for a name may raise another event.
    busy: bool,
    /// The record of the thread's name, once that is known.
    pub name: Option<Ref>,
    /// Room for a stack, and for one more frame that shows whether it was cut. The thread's own may be full.
    pub frames: Vec<Frame>,
    /// The tally of the lock that it waits for, and since when.
    pub wait: Option<(Ref, u64)>,
    pub calls: Vec<OpenCall>,
}

pub fn new_key() -> Option<libc::pthread_key_t> {
    unsafe extern "C" fn release(local: *mut c_void) {
        // SAFETY: the key held a leaked `Local`, and its thread is over.
        drop(unsafe { Box::from_raw(local.cast::<Local>()) });
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the destructor stays loaded.
    (unsafe { libc::pthread_key_create(&mut key, Some(release)) } == 0).then_some(key)
}

/// Runs `action` with the calling thread's state, unless that is in use. If it fails, that counts as a drop.
#[inline(always)]
pub fn with(action: impl FnOnce(&'static Agent, &mut Local) -> Option<()>) {
    let Some(agent) = super::get() else { return };
    // SAFETY: the key holds null or this thread's `Local`, and `busy` keeps a second borrow away.
    unsafe {
        let mut local = libc::pthread_getspecific(agent.key).cast::<Local>();
        if local.is_null() {
            local = create(agent).unwrap_or(null_mut());
        }
        if local.is_null() || (*local).busy {
            return agent.count_dropped();
        }
        (*local).busy = true;
        if action(agent, &mut *local).is_none() {
            agent.count_dropped();
        }
        (*local).busy = false;
    }
}

#[cold]
fn create(agent: &Agent) -> Option<*mut Local> {
    let empty = Frame { method: null_mut(), location: 0 };
    let frames = sys::try_collect(core::iter::repeat_n(empty, agent.options.depth as usize + 1))?;
    let sampler = Sampler::new(agent.options.sample);
    let local: *mut Local =
        sys::try_leak(Local { sampler, busy: false, name: None, frames, wait: None, calls: Vec::new() })?;
    // SAFETY: the key is ours.
    (unsafe { libc::pthread_setspecific(agent.key, local.cast()) } == 0).then_some(local)
}
