//! Starting. Whatever goes wrong, the app runs on: a failure status would stop the runtime.

use core::ffi::{CStr, c_char, c_void};
use core::ptr::null_mut;
use core::sync::atomic::Ordering;

use dexlathe_capture::agent::{Heap, Options};
use jni_sys::{JNI_OK, JavaVM, jclass, jobject, jstring};

use super::journal::Journal;
use super::jvmti::{Event, Jni, Jvmti, can};
use super::tags::Tags;
use super::{AGENT, Agent, allocations, events, exit, local};
use crate::jni::Env;
use crate::process;
use crate::sys::{self, Lock};

/// The shim attaches with this only to have the runtime load JVMTI. Before API 28 that loads a second copy
/// of the library, so the shim then starts the agent in its own copy.
const IDLE: &[u8] = b"idle";

const NO_JVMTI: &CStr = c"this runtime offers no JVMTI";
pub const NO_ROOM: &CStr = c"there is no room in memory or in the capture";

#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: the runtime passes a C string or null.
    unsafe { enter(vm, options, None) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnAttach(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    // SAFETY: as above.
    unsafe { enter(vm, options, Jni::of(vm)) }
}

#[unsafe(no_mangle)]
extern "C" fn Java_dexlathe_Agent_start(jni: Jni, _: jclass, options: jstring) -> jstring {
    let mut vm = null_mut();
    // SAFETY: `vm` is writable.
    unsafe { ((**jni.0).v1_2.GetJavaVM)(jni.0, &mut vm) };
    let options = Env(jni.0).text(options).ok_or(NO_ROOM);
    reason(jni, options.and_then(|options| start(vm, &options, Some(jni)).map_err(|(why, _)| why)))
}

#[unsafe(no_mangle)]
extern "C" fn Java_dexlathe_Agent_takeSnapshot(jni: Jni, _: jclass) -> jstring {
    let agent = super::get().ok_or(c"the agent is not running; instrument the app with --agent");
    reason(jni, agent.and_then(|agent| agent.snapshot(jni)))
}

fn reason(jni: Jni, outcome: Result<(), &CStr>) -> jstring {
    // SAFETY: the text is a C string in ASCII.
    outcome.err().map_or(null_mut(), |why| unsafe { ((**jni.0).v1_2.NewStringUTF)(jni.0, why.as_ptr()) })
}

/// `options` must be a C string or null. `jni` is given if the runtime is already running.
unsafe fn enter(vm: *mut JavaVM, options: *const c_char, jni: Option<Jni>) -> i32 {
    // SAFETY: the caller promises it.
    let options = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } }.to_bytes();
    if options != IDLE {
        if let Err((why, what)) = start(vm, options, jni) {
            let colon: &[u8] = if what.is_empty() { b"" } else { b": " };
            for part in [&b"dexlathe: agent: "[..], why.to_bytes(), colon, what, b"\n"] {
                // SAFETY: `part` is readable.
                unsafe { libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()) };
            }
        }
    }
    JNI_OK
}

/// Why the agent did not start, and the text at fault.
type Failure<'a> = (&'static CStr, &'a [u8]);

/// A second start changes nothing, but may ask for a snapshot.
fn start(vm: *mut JavaVM, text: &[u8], jni: Option<Jni>) -> Result<(), Failure<'_>> {
    static STARTING: Lock<()> = Lock::new(());
    // Android gives an agent in `code_cache/startup_agents` the app's data folder as its options.
    let home =
        text.starts_with(b"/").then(|| sys::try_collect(text.iter().chain(b"/no_backup/dexlathe").copied()));
    let home = home.flatten();
    let parsed = Options::parse(if home.is_some() { b"" } else { text });
    let (options, folder) = parsed.map_err(|option| (c"not recording, because of a bad option", option))?;
    let agent = STARTING.with(|()| {
        if let Some(agent) = super::get() {
            return Ok(agent);
        }
        let (build_id, limit) = ([0; 16], options.limit);
        let process = match home.as_deref().unwrap_or(folder) {
            b"" => process::get().ok_or((c"name a folder for captures with dir=DIR", folder))?,
            path => process::start(&process::Options { folder: path, build_id, limit, estimated_below: !0 })
                .ok_or((c"cannot write a capture in the folder", folder))?,
        };
        let agent = Agent::new(vm, process, options).map_err(|why| (why, &text[..0]))?;
        AGENT.store(core::ptr::from_ref(agent).cast_mut(), Ordering::Release);
        process.add_condition(b"agent", b"on");
        match jni {
            Some(_) => agent.listen(),
            None => {
                agent.events.enable(Event::VmInit);
                agent
                    .events
                    .add(can::SEE_BINDING)
                    .and_then(|()| agent.events.enable(Event::NativeMethodBind));
            }
        }
        Ok(agent)
    })?;
    jni.filter(|_| options.heap == Heap::Now)
        .map_or(Ok(()), |jni| agent.snapshot(jni).map_err(|why| (why, &text[..0])))
}

impl Agent {
    fn new(
        vm: *mut JavaVM,
        process: &'static process::Process,
        options: Options,
    ) -> Result<&'static Self, &'static CStr> {
        let events = Jvmti::new(vm, can::TAG | can::SEE_THE_HEAP | can::NAME_LINES).ok_or(NO_JVMTI)?;
        // API 26 does not offer this (`kPotentialCapabilities`), and stacks then have no file names.
        events.add(can::NAME_FILES);
        let classes = Jvmti::new(vm, can::TAG).ok_or(NO_JVMTI)?;
        let callbacks = [
            (Event::VmInit, on_init as *const ()),
            (Event::VmDeath, exit::on_death as _),
            (Event::NativeMethodBind, exit::on_bind as _),
            (Event::ObjectAlloc, allocations::on_allocation as _),
            (Event::ObjectFree, allocations::on_free as _),
            (Event::PauseStart, events::on_pause_start as _),
            (Event::PauseFinish, events::on_pause_finish as _),
            (Event::ThreadStart, events::on_thread_start as _),
            (Event::ThreadEnd, events::on_thread_end as _),
            (Event::ClassPrepare, events::on_class as _),
            (Event::ContendedEnter, events::on_wait as _),
            (Event::ContendedEntered, events::on_waited as _),
            (Event::Exception, events::on_exception as _),
            (Event::MethodEntry, events::on_call as _),
            (Event::MethodExit, events::on_return as _),
        ];
        events.set_callbacks(&callbacks).ok_or(NO_JVMTI)?;
        let tags = Tags::new(vm, events).ok_or(NO_JVMTI)?;
        let journal = Lock::new(Journal::new(process.store, options.sample).ok_or(NO_ROOM)?);
        let key = local::new_key().ok_or(NO_ROOM)?;
        Ok(sys::try_leak(Self { process, vm, events, tags, classes, options, key, journal })
            .ok_or(NO_ROOM)?)
    }

    fn listen(&self) {
        use Event::*;
        let groups: [(bool, &[u8], u64, &[Event]); 5] = [
            (true, b"agent.heap", 0, &[ObjectFree, PauseFinish, PauseStart, ObjectAlloc]),
            (true, b"agent.threads", 0, &[VmDeath, ThreadStart, ThreadEnd, ClassPrepare]),
            (true, b"agent.locks", can::SEE_LOCKS, &[ContendedEntered, ContendedEnter]),
            (self.options.exceptions, b"agent.exceptions", can::SEE_EXCEPTIONS, &[Exception]),
            (self.options.methods, b"agent.methods", can::SEE_CALLS, &[MethodExit, MethodEntry]),
        ];
        for (_, name, needs, events) in groups.into_iter().filter(|group| group.0) {
            if self
                .events
                .add(needs)
                .and_then(|()| events.iter().try_for_each(|&event| self.events.enable(event)))
                .is_none()
            {
                self.process.add_condition(name, b"refused by the runtime");
            }
        }
        // SAFETY: the hook stays loaded.
        unsafe { sys::__cxa_atexit(exit::at_exit, null_mut(), null_mut()) };
    }
}

extern "C" fn on_init(_: Jvmti, _: Jni, _: jobject) {
    super::get().inspect(|agent| agent.listen());
}
