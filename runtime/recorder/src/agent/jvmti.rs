//! The part of JVMTI 1.2 that the agent uses. The numbers are the specification's.

use core::ffi::{CStr, c_char, c_void};
use core::ops::Deref;
use core::ptr::{null, null_mut};

use jni_sys::{JNI_OK, JNIEnv, JavaVM, jclass, jfieldID, jmethodID, jobject};

/// Calls the function with this number, and gives `Some` if it succeeds.
macro_rules! call {
    ($jvmti:expr, $number:literal $(, $argument:expr => $kind:ty)*) => {{
        type Function = extern "C" fn(Jvmti $(, $kind)*) -> i32;
        // SAFETY: each use gives the specification's types for its function. ART checks references.
        let function: Function = unsafe { (*$jvmti.0).add($number - 1).cast::<Function>().read() };
        (function($jvmti $(, $argument)*) == 0).then_some(())
    }};
}

/// An environment, which has tags and events of its own.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(*mut *const usize);

/// A thread's JNI functions.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni(pub *mut JNIEnv);

/// Bits of `jvmtiCapabilities`.
pub mod can {
    pub const TAG: u64 = 1;
    pub const NAME_FILES: u64 = 1 << 11;
    pub const NAME_LINES: u64 = 1 << 12;
    pub const SEE_EXCEPTIONS: u64 = 1 << 17;
    pub const SEE_CALLS: u64 = (1 << 24) | (1 << 25);
    pub const SEE_LOCKS: u64 = 1 << 28;
    pub const SEE_BINDING: u64 = 1 << 30;
    pub const SEE_FREES: u64 = 1 << 32;
    pub const SEE_THE_HEAP: u64 = (1 << 29) | (1 << 31) | SEE_FREES;
}

#[derive(Clone, Copy)]
pub enum Event {
    VmInit = 50,
    VmDeath = 51,
    ThreadStart = 52,
    ThreadEnd = 53,
    ClassPrepare = 56,
    Exception = 58,
    MethodEntry = 65,
    MethodExit = 66,
    NativeMethodBind = 67,
    ContendedEnter = 75,
    ContendedEntered = 76,
    PauseStart = 81,
    PauseFinish = 82,
    ObjectFree = 83,
    ObjectAlloc = 84,
}

/// `jvmtiFrameInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    pub method: jmethodID,
    pub location: i64,
}

#[repr(C)]
struct Line {
    start: i64,
    number: u32,
}

#[repr(C)]
struct ThreadInfo {
    name: *mut c_char,
    priority: i32,
    is_daemon: u8,
    group: jobject,
    loader: jobject,
}

/// `jvmtiHeapReferenceInfoStackLocal`. A field's or an element's index lies where this begins.
#[repr(C)]
pub struct StackLocal {
    thread: [i64; 2],
    depth: i32,
    pub method: jmethodID,
}

/// `jvmtiHeapReferenceCallback`.
pub type OnReference = unsafe extern "C" fn(
    u32,
    *const StackLocal,
    u64,
    u64,
    i64,
    *mut u64,
    *const u64,
    i32,
    *mut c_void,
) -> i32;

/// Items that the runtime allocated for us.
pub struct Owned<T> {
    jvmti: Jvmti,
    start: *mut T,
    length: i32,
}

impl<T> Deref for Owned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        if self.start.is_null() {
            &[]
        } else {
            // SAFETY: the runtime wrote this many items there.
            unsafe { core::slice::from_raw_parts(self.start, self.length as usize) }
        }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        call!(self.jvmti, 47, self.start.cast() => *mut u8);
    }
}

impl Jni {
    /// The calling thread's, if it is attached.
    pub fn of(vm: *mut JavaVM) -> Option<Self> {
        environment(vm, jni_sys::JNI_VERSION_1_6).map(|env| Self(env.cast()))
    }

    /// Runs `action`, and then deletes the local references that it made.
    pub fn scoped<R>(self, action: impl FnOnce() -> Option<R>) -> Option<R> {
        // SAFETY: both may be called at any time, even with an exception pending.
        unsafe {
            (((**self.0).v1_2.PushLocalFrame)(self.0, 4) == JNI_OK).then_some(())?;
            let result = action();
            ((**self.0).v1_2.PopLocalFrame)(self.0, null_mut());
            result
        }
    }

    pub fn class_of(self, object: jobject) -> jclass {
        // SAFETY: callers pass a live reference.
        unsafe { ((**self.0).v1_2.GetObjectClass)(self.0, object) }
    }

    pub fn superclass(self, class: jclass) -> jclass {
        // SAFETY: callers pass a live class.
        unsafe { ((**self.0).v1_2.GetSuperclass)(self.0, class) }
    }
}

fn environment(vm: *mut JavaVM, version: i32) -> Option<*mut c_void> {
    let mut env = null_mut();
    // SAFETY: the runtime gave us `vm`, and `env` is writable.
    (unsafe { ((**vm).v1_2.GetEnv)(vm, &mut env, version) } == JNI_OK).then_some(env)
}

impl Jvmti {
    /// A new environment with `capabilities`.
    pub fn new(vm: *mut JavaVM, capabilities: u64) -> Option<Self> {
        // ART's own version (`kArtTiVersion`, API 28) goes first. A runtime that did not start debuggable
        // refuses JVMTI 1.2, and says so on the app's standard output.
        let jvmti = Self(environment(vm, 0x7001_0200).or_else(|| environment(vm, 0x3001_0200))?.cast());
        jvmti.add(capabilities).map(|()| jvmti)
    }

    pub fn add(self, capabilities: u64) -> Option<()> {
        call!(self, 142, &[capabilities, 0] => *const [u64; 2])
    }

    pub fn dispose(self) {
        call!(self, 127);
    }

    /// Each function must have the signature of its event.
    pub fn set_callbacks(self, callbacks: &[(Event, *const ())]) -> Option<()> {
        let mut table = [null(); Event::ObjectAlloc as usize - Event::VmInit as usize + 1];
        for &(event, function) in callbacks {
            table[event as usize - Event::VmInit as usize] = function;
        }
        call!(self, 122, table.as_ptr() => *const *const (), size_of_val(&table) as i32 => i32)
    }

    pub fn enable(self, event: Event) -> Option<()> {
        call!(self, 2, 1 => i32, event as i32 => i32, null_mut() => jobject)
    }

    /// An object's tag, or zero.
    pub fn tag(self, object: jobject) -> u64 {
        let mut tag = 0;
        call!(self, 106, object => jobject, &mut tag => *mut u64);
        tag
    }

    pub fn set_tag(self, object: jobject, tag: u64) -> Option<()> {
        call!(self, 107, object => jobject, tag => u64)
    }

    /// The calling thread's innermost frames. A thread that is still starting has none.
    pub fn stack(self, room: &mut [Frame]) -> &[Frame] {
        let mut count = 0;
        let (most, start) = (room.len() as i32, room.as_mut_ptr());
        call!(self, 104, null_mut() => jobject, 0 => i32, most => i32, start => *mut Frame, &mut count => *mut i32);
        room.get(..count as usize).unwrap_or_default()
    }

    fn list<T>(self, fill: impl FnOnce(*mut i32, *mut *mut T) -> Option<()>) -> Option<Owned<T>> {
        let (mut length, mut start) = (0, null_mut());
        fill(&mut length, &mut start).map(|()| Owned { jvmti: self, start, length })
    }

    fn text(self, start: *mut c_char) -> Owned<u8> {
        // SAFETY: the runtime gave us a C string.
        let length = if start.is_null() { 0 } else { unsafe { CStr::from_ptr(start) }.count_bytes() };
        Owned { jvmti: self, start: start.cast(), length: length as i32 }
    }

    /// A class's descriptor, and its source file or nothing.
    pub fn class_names(self, class: jclass) -> Option<[Owned<u8>; 2]> {
        let [mut descriptor, mut file] = [null_mut(); 2];
        call!(self, 48, class => jclass, &mut descriptor => Out, null_mut() => Out)?;
        call!(self, 50, class => jclass, &mut file => Out);
        Some([self.text(descriptor), self.text(file)])
    }

    /// A method's name and descriptor.
    pub fn method_names(self, method: jmethodID) -> Option<[Owned<u8>; 2]> {
        let [mut name, mut descriptor] = [null_mut(); 2];
        call!(self, 64, method => jmethodID, &mut name => Out, &mut descriptor => Out, null_mut() => Out)?;
        Some([self.text(name), self.text(descriptor)])
    }

    /// A field's name and descriptor.
    pub fn field_names(self, class: jclass, field: jfieldID) -> Option<[Owned<u8>; 2]> {
        let [mut name, mut kind] = [null_mut(); 2];
        call!(self, 60, class => jclass, field => jfieldID, &mut name => Out, &mut kind => Out, null_mut() => Out)?;
        Some([self.text(name), self.text(kind)])
    }

    pub fn declaring_class(self, method: jmethodID) -> Option<jclass> {
        let mut class = null_mut();
        call!(self, 65, method => jmethodID, &mut class => *mut jclass).map(|()| class)
    }

    pub fn line(self, frame: Frame) -> Option<u32> {
        let lines = self
            .list(|n, to| call!(self, 70, frame.method => jmethodID, n => *mut i32, to => *mut *mut Line))?;
        let before = lines.iter().filter(|line| line.start <= frame.location);
        before.max_by_key(|line| line.start).map(|line| line.number)
    }

    /// A thread's name, and whether it is a daemon. It makes local references.
    pub fn thread(self, thread: jobject) -> Option<(Owned<u8>, bool)> {
        let (name, group, loader) = (null_mut(), null_mut(), null_mut());
        let mut info = ThreadInfo { name, priority: 0, is_daemon: 0, group, loader };
        call!(self, 9, thread => jobject, &mut info => *mut ThreadInfo)?;
        Some((self.text(info.name), info.is_daemon != 0))
    }

    pub fn threads(self) -> Option<Owned<jobject>> {
        self.list(|count, to| call!(self, 4, count => *mut i32, to => *mut *mut jobject))
    }

    pub fn loaded_classes(self) -> Option<Owned<jclass>> {
        self.list(|count, to| call!(self, 78, count => *mut i32, to => *mut *mut jclass))
    }

    pub fn fields(self, class: jclass) -> Option<Owned<jfieldID>> {
        self.list(|count, to| call!(self, 53, class => jclass, count => *mut i32, to => *mut *mut jfieldID))
    }

    pub fn interfaces(self, class: jclass) -> Option<Owned<jclass>> {
        self.list(|count, to| call!(self, 54, class => jclass, count => *mut i32, to => *mut *mut jclass))
    }

    /// Every tagged object, and the tags. ART takes an empty list of tags to mean all (`jvmti_weak_table-inl.h`).
    pub fn tagged(self) -> Option<(Owned<jobject>, Owned<u64>)> {
        let mut tags = null_mut();
        let objects = self.list(|count, to| {
            call!(self, 114, 0 => i32, &0 => *const u64, count => *mut i32, to => *mut *mut jobject, &mut tags => *mut *mut u64)
        })?;
        let length = objects.length;
        Some((objects, Owned { jvmti: self, start: tags, length }))
    }

    /// Stops the world, and passes every reference that can be reached to `visit`, with `state`.
    pub fn follow_references(self, visit: OnReference, state: *mut c_void) -> Option<()> {
        let mut callbacks = [None; 16];
        callbacks[1] = Some(visit);
        let table = callbacks.as_ptr();
        call!(self, 115, 0 => i32, null_mut() => jclass, null_mut() => jobject, table => *const Option<OnReference>, state => *mut c_void)
    }
}

/// Where the runtime puts a string.
type Out = *mut *mut c_char;
