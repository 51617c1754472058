//! Writes each class, method, stack and thread name once. A process may die at any time, so none can wait.

use dexlathe_capture::agent::layout::{self, CLASS, METHOD, THREAD};
use dexlathe_capture::layout::Ref;
use jni_sys::{jclass, jmethodID, jobject};

use super::Agent;
use super::journal::{Journal, Key};
use super::jvmti::{Frame, Jni};
use super::local::Local;
use crate::limits;
use crate::store::Purpose;

/// Where something happened, and to what.
#[derive(Clone, Copy)]
pub struct Origin {
    pub thread: Ref,
    pub stack: Ref,
    pub class: Ref,
}

impl Origin {
    /// `detail` tells apart the records of one origin.
    pub fn key(self, detail: u32) -> Key {
        let pair = |high: u32, low: u32| (u64::from(high) << 32) | u64::from(low);
        Key::default().and(pair(self.thread.offset, self.stack.offset)).and(pair(self.class.offset, detail))
    }
}

impl Frame {
    fn below(self, caller: Key) -> Key {
        // A position has under 20 bits, and addresses differ in their low 44.
        caller.and(self.method as usize as u64 ^ (self.location as u64).rotate_left(44))
    }
}

impl Agent {
    #[cold]
    pub fn count_dropped(&self) {
        self.journal.with(|journal| journal.totals.dropped += 1);
    }

    #[inline(never)]
    pub fn find(&self, key: Key) -> Option<Ref> {
        self.journal.with(|journal| journal.find(key))
    }

    #[inline(never)]
    pub fn intern(&self, key: Key, add: &mut dyn FnMut(&mut Journal) -> Option<Ref>) -> Option<Ref> {
        self.journal.with(|journal| journal.intern(key, add))
    }

    #[inline(never)]
    pub fn add_text(&self, tag: u16, owner: Ref, key: &[u8], value: &[u8]) -> Option<Ref> {
        self.journal.with(|journal| journal.block.add_text(tag, owner, key, value))
    }

    /// The low half of a class's tag is its record.
    pub fn class(&self, class: jclass) -> Option<Ref> {
        if let offset @ 1.. = self.classes.tag(class) as u32 {
            return Some(Ref { offset });
        }
        let [descriptor, file] = self.events.class_names(class)?;
        let added = self.add_text(CLASS, Ref::NONE, &file, &descriptor)?;
        self.classes.set_tag(class, added.offset.into()).map(|()| added)
    }

    pub fn method(&self, jni: Jni, method: jmethodID) -> Option<Ref> {
        let key = Key::METHOD.and(method as usize as u64);
        self.find(key).or_else(|| {
            let class = jni.scoped(|| self.class(self.events.declaring_class(method)?))?;
            let [name, descriptor] = self.events.method_names(method)?;
            self.intern(key, &mut |journal| journal.block.add_text(METHOD, class, &name, &descriptor))
        })
    }

    /// The record of the calling thread's name. A thread that is still attaching has no `thread` yet.
    pub fn thread(&self, jni: Jni, thread: jobject, local: &mut Local) -> Option<Ref> {
        local.name.or_else(|| {
            let info = jni.scoped(|| if thread.is_null() { None } else { self.events.thread(thread) });
            let named = |name: &[u8], most: usize| {
                let key = name.iter().fold(Key::THREAD, |key, &byte| key.and(byte.into()));
                self.intern(key, &mut |journal| {
                    (journal.thread_names < most).then(|| journal.thread_names += 1)?;
                    journal.block.add_text(THREAD, Ref::NONE, b"", name)
                })
            };
            let name = info.as_ref().and_then(|(name, _)| named(name, limits::THREAD_FAMILIES));
            let name = name.or_else(|| named(b"(various threads)", usize::MAX));
            local.name = name.filter(|_| info.is_some());
            name
        })
    }

    /// The calling thread and its stack, with `class`.
    pub fn origin(&self, jni: Jni, thread: jobject, class: jclass, local: &mut Local) -> Option<Origin> {
        let thread = self.thread(jni, thread, local)?;
        let frames = self.events.stack(&mut local.frames);
        let kept = &frames[..frames.len().min(self.options.depth as usize)];
        let stack = match kept {
            [] => Ref::NONE,
            // Once the capture is half full, a new stack keeps only its innermost frame.
            [innermost, ..] => self
                .stack(jni, kept, kept.len() < frames.len(), Purpose::Path)
                .or_else(|| self.stack(jni, &[*innermost], true, Purpose::Totals))?,
        };
        Some(Origin { thread, stack, class: self.class(class)? })
    }

    /// The record of `frames`, which has the innermost first.
    pub fn stack(&self, jni: Jni, frames: &[Frame], is_cut: bool, purpose: Purpose) -> Option<Ref> {
        let mut key = if is_cut { Key::CUT_STACK } else { Key::STACK };
        if let Some(known) = self.find(frames.iter().rfold(key, |key, frame| frame.below(key))) {
            return Some(known);
        }
        self.process.store.has_room(purpose).then_some(())?;
        let mut caller = Ref::NONE;
        if is_cut {
            caller = self.intern(key, &mut |journal| journal.block.add(layout::Frame::default()))?;
        }
        for &frame in frames.iter().rev() {
            key = frame.below(key);
            caller = self.find(key).or_else(|| {
                let (method, line) = (self.method(jni, frame.method)?, self.events.line(frame).unwrap_or(0));
                let record = layout::Frame {
                    caller,
                    method,
                    pc: frame.location.max(0) as u32,
                    line,
                    ..Default::default()
                };
                self.intern(key, &mut |journal| journal.block.add(record))
            })?;
        }
        Some(caller)
    }
}
