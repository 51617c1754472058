//! The probes. Each has a short way for the usual case, and a slow one that can handle any.
//!
//! They have the signatures of `@CriticalNative` methods.

use dexlathe_capture::layout::ID_MASK;

use crate::process;
use crate::threads::{self, Standing};
use crate::tree::{Tree, UNRECORDED};

/// Why a probe has no tree to count in.
enum Refusal {
    /// The shim is to call `attach`, which may do what a probe must not, and then to try again.
    AttachFirst,
    Dropped,
}

impl Refusal {
    /// To get its `id` back with the bits flipped saves the shim keeping it.
    fn answer(self, id: u32) -> i32 {
        match self {
            Self::AttachFirst => !id as i32,
            Self::Dropped => UNRECORDED,
        }
    }
}

pub extern "C" fn enter(method: i32) -> i32 {
    let method = method as u32 & ID_MASK;
    threads::cached_tree().and_then(|tree| tree.try_enter(method)).unwrap_or_else(|| enter_slowly(method))
}

#[cold]
#[inline(never)]
extern "C" fn enter_slowly(method: u32) -> i32 {
    counting_tree().map_or_else(|refusal| refusal.answer(method), |tree| tree.enter(method))
}

pub extern "C" fn exit(token: i32) {
    match threads::cached_tree() {
        Some(tree) if tree.is_innermost_node(token as u32) => tree.exit_node(),
        _ => unwind(token as u32),
    }
}

pub extern "C" fn caught(token: i32) {
    unwind((token as u32).saturating_add(1));
}

pub extern "C" fn thrown(method: i32) {
    if let Some(tree) = tree() {
        tree.unwind_through(method as u32 & ID_MASK);
    }
}

#[cold]
#[inline(never)]
extern "C" fn unwind(depth: u32) {
    if let Some(tree) = tree() {
        tree.unwind(depth);
    }
}

pub extern "C" fn allocate(site: i32) -> i32 {
    count_allocation(site as u32 & ID_MASK, 0, 0)
}

/// `site` has the logarithm of the element size in its two low bits.
pub extern "C" fn allocate_array(site: i32, length: i32) -> i32 {
    let (site, shift) = (site as u32 >> 2, site & 3);
    let Ok(length) = u32::try_from(length) else { return 0 };
    // ART's arrays have 12 bytes of header (`mirror/array.h`), and objects are 8-byte aligned. Rounding
    // up also covers the four bytes of padding before 8-byte elements.
    count_allocation(site, (12 + (u64::from(length) << shift) + 7) & !7, length)
}

#[inline(always)]
fn count_allocation(site: u32, bytes: u64, length: u32) -> i32 {
    match threads::cached_tree().and_then(|tree| tree.try_allocate(site, bytes, length)) {
        Some(()) => 0,
        None => allocate_slowly(site, bytes, length),
    }
}

#[cold]
#[inline(never)]
extern "C" fn allocate_slowly(site: u32, bytes: u64, length: u32) -> i32 {
    counting_tree()
        .map(|tree| tree.allocate(site, bytes, length))
        .map_or_else(|refusal| refusal.answer(site), |()| 0)
}

/// The calling thread's tree, brought up to date.
pub fn tree() -> Option<&'static mut Tree> {
    threads::cached_tree().or_else(|| {
        let process = process::get()?;
        let Standing::Seated(seat) = process.threads.standing() else { return None };
        if seat.hold() {
            process.spans.catch_up(seat.tree());
        }
        // Only a probe that counts can ask for a burst, so keep to the slow way until one comes.
        if seat.tree().wants_measuring() {
            seat.interrupt();
        }
        Some(seat.tree())
    })
}

/// The tree for a probe that counts something.
fn counting_tree() -> Result<&'static mut Tree, Refusal> {
    match tree() {
        Some(tree) if tree.wants_measuring() => Err(Refusal::AttachFirst),
        Some(tree) => Ok(tree),
        None => {
            let process = process::get().ok_or(Refusal::Dropped)?;
            if let Standing::Unknown = process.threads.standing() {
                return Err(Refusal::AttachFirst);
            }
            process.store.count_dropped(1);
            Err(Refusal::Dropped)
        }
    }
}
