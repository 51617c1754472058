//! Pauses, threads, classes, locks, exceptions and calls.

use dexlathe_capture::agent::layout::{Event, Tally};
use dexlathe_capture::layout::Ref;
use jni_sys::{jclass, jmethodID, jobject};

use super::Agent;
use super::jvmti::{Frame, Jni, Jvmti};
use super::local::{self, Local};
use super::names::Origin;
use crate::store::Purpose;
use crate::{clock, sys};

pub struct OpenCall {
    method: jmethodID,
    tally: Ref,
    start: u64,
    /// The time of its callees, and of our work for them.
    callees: u64,
    /// When our work for this call began.
    entered: u64,
}

fn event(kind: u32, subject: Ref) -> Event {
    // SAFETY: `gettid` has no preconditions.
    let (tid, start) = (unsafe { libc::gettid() } as u32, clock::now());
    Event { kind, start, end: start, subject, tid, ..Default::default() }
}

impl Agent {
    fn note(&self, kind: u32, subject: Ref) -> Option<()> {
        let event = event(kind, subject);
        self.journal.with(|journal| {
            self.process.keep_time(event.start, &mut journal.block);
            journal.add_event(event)
        })
    }

    fn tally(&self, kind: u32, origin: Origin) -> Option<Ref> {
        let Origin { thread, stack, class } = origin;
        let record = Tally { kind, thread, stack, class, ..Default::default() };
        self.intern(origin.key(u32::MAX - kind), &mut |journal| journal.block.add(record))
    }

    /// The tally of the calling thread's stack and the class of `object`.
    fn tally_here(
        &self,
        kind: u32,
        jni: Jni,
        thread: jobject,
        object: jobject,
        local: &mut Local,
    ) -> Option<Ref> {
        self.tally(kind, jni.scoped(|| self.origin(jni, thread, jni.class_of(object), local))?)
    }

    fn count(&self, tally: Ref, ticks: u64, self_ticks: u64) {
        let mut tally = self.process.store.base.get::<Tally>(tally);
        self.journal.with(|_| {
            tally.count += 1;
            tally.ticks += ticks;
            tally.self_ticks += self_ticks;
            tally.longest = tally.longest.max(ticks);
        });
    }
}

pub extern "C" fn on_pause_start(_: Jvmti) {
    let Some(agent) = super::get() else { return };
    agent.tags.collection_begins(clock::now());
    agent.journal.with(|journal| {
        // The pause is timed from after our own work.
        let survivors = journal.note_survivors();
        journal.pause = Some(Event { survivors, ..event(Event::PAUSE, Ref::NONE) });
    });
}

pub extern "C" fn on_pause_finish(_: Jvmti) {
    let (Some(agent), end) = (super::get(), clock::now()) else { return };
    agent.journal.with(|journal| {
        let pause = journal.pause.take()?;
        let ticks = end.saturating_sub(pause.start);
        journal.totals.pause_ticks += ticks;
        journal.totals.longest_pause = journal.totals.longest_pause.max(ticks);
        agent.process.keep_time(end, &mut journal.block);
        journal.add_event(Event { end, ..pause })
    });
}

pub extern "C" fn on_thread_start(_: Jvmti, jni: Jni, thread: jobject) {
    local::with(|agent, local| {
        local.name = None;
        agent.note(Event::THREAD_START, agent.thread(jni, thread, local)?)
    });
}

pub extern "C" fn on_thread_end(jvmti: Jvmti, jni: Jni, thread: jobject) {
    local::with(|agent, local| agent.note(Event::THREAD_END, agent.thread(jni, thread, local)?));
    super::exit::thread_ends(jvmti, jni, thread);
}

pub extern "C" fn on_class(_: Jvmti, _: Jni, _: jobject, class: jclass) {
    local::with(|agent, _| agent.note(Event::CLASS_LOAD, agent.class(class)?));
}

/// Takes the stack now, while the thread must wait anyway, and not once it holds the lock.
pub extern "C" fn on_wait(_: Jvmti, jni: Jni, thread: jobject, lock: jobject) {
    let start = clock::now();
    local::with(|agent, local| {
        local.wait = agent.tally_here(Tally::LOCK, jni, thread, lock, local).map(|tally| (tally, start));
        local.wait.map(drop)
    });
}

pub extern "C" fn on_waited(_: Jvmti, _: Jni, _: jobject, _: jobject) {
    local::with(|agent, local| {
        if let Some((tally, start)) = local.wait.take() {
            agent.count(tally, clock::now().saturating_sub(start), 0);
        }
        Some(())
    });
}

pub extern "C" fn on_exception(
    _: Jvmti,
    jni: Jni,
    thread: jobject,
    _: jmethodID,
    _: i64,
    exception: jobject,
) {
    local::with(|agent, local| {
        agent
            .tally_here(Tally::EXCEPTION, jni, thread, exception, local)
            .map(|tally| agent.count(tally, 0, 0))
    });
}

pub extern "C" fn on_call(_: Jvmti, jni: Jni, thread: jobject, method: jmethodID) {
    let entered = clock::now();
    local::with(|agent, local| {
        let stack = agent.stack(jni, &[Frame { method, location: -1 }], false, Purpose::Totals)?;
        let origin = Origin { thread: agent.thread(jni, thread, local)?, stack, class: Ref::NONE };
        let tally = agent.tally(Tally::CALL, origin)?;
        sys::try_push(&mut local.calls, OpenCall { method, tally, start: clock::now(), callees: 0, entered })
    });
}

pub extern "C" fn on_return(_: Jvmti, _: Jni, _: jobject, method: jmethodID) {
    let end = clock::now();
    local::with(|agent, local| {
        let position = |calls: &[OpenCall]| calls.iter().rposition(|call| call.method == method);
        // A call that began before the agent did is not counted.
        let Some(at) = position(&local.calls) else { return Some(()) };
        local.calls.truncate(at + 1);
        let call = local.calls.pop()?;
        let ticks = end.saturating_sub(call.start);
        let total = if position(&local.calls).is_some() { 0 } else { ticks };
        agent.count(call.tally, total, ticks.saturating_sub(call.callees));
        if let Some(caller) = local.calls.last_mut() {
            caller.callees += clock::now().saturating_sub(call.entered);
        }
        Some(())
    });
}
