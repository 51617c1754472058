//! The native methods of `dexlathe.Probes`.

use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::iter;
use core::ptr::{NonNull, null_mut};

use dexlathe_capture::layout::Ref;
use jni_sys::{
    JNI_ERR, JNI_OK, JNI_VERSION_1_6, JNIEnv, JNINativeMethod, JavaVM, jbyteArray, jclass, jstring, jvalue,
};

use crate::cost::Step;
use crate::coverage::Coverage;
use crate::process::{self, Options};
use crate::threads::Standing;
use crate::{events, limits, probes, sys};

/// The argument of the call that finds out the calling convention. It is odd, so no pointer equals it.
const CANARY: i32 = 0x1DE7_1A7F;

/// A thread's JNI functions, as the runtime passes them to a native method.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(pub *mut JNIEnv);

macro_rules! call {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.0).v1_2.$function)($env.0 $(, $argument)*)
    };
}

impl Env {
    /// A string in UTF-8, or nothing for null. It makes no Java object, so it works with the heap full.
    pub fn text(self, string: jstring) -> Option<Vec<u8>> {
        if string.is_null() {
            return Some(Vec::new());
        }
        // SAFETY: `string` is a live reference, and the region lies within it and fits in `units`.
        let units = unsafe {
            let length = call!(self, GetStringLength, string).min(limits::TEXT_UNITS as i32);
            let mut units = sys::try_collect(iter::repeat_n(0, length as usize))?;
            call!(self, GetStringRegion, string, 0, length, units.as_mut_ptr());
            units
        };
        sys::try_collect(char::decode_utf16(units).flat_map(|letter| {
            let mut bytes = [0; 4];
            let length = letter.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut bytes).len();
            bytes.into_iter().take(length)
        }))
    }

    /// A copy of an array that is not null.
    pub fn bytes(self, array: jbyteArray) -> Option<Vec<u8>> {
        // SAFETY: `array` is a live reference, and the region is all of it and fits in `bytes`.
        unsafe {
            let length = call!(self, GetArrayLength, array);
            let mut bytes = sys::try_collect(iter::repeat_n(0u8, length as usize))?;
            call!(self, GetByteArrayRegion, array, 0, length, bytes.as_mut_ptr().cast());
            Some(bytes)
        }
    }

    /// A new array, or null with an exception pending.
    pub fn new_bytes(self, bytes: &[u8]) -> jbyteArray {
        // SAFETY: the region is all of the new array.
        unsafe {
            let array = call!(self, NewByteArray, bytes.len() as i32);
            if !array.is_null() {
                call!(self, SetByteArrayRegion, array, 0, bytes.len() as i32, bytes.as_ptr().cast());
            }
            array
        }
    }

    fn register(self, class: jclass, name: &CStr, signature: &CStr, function: *const ()) -> Option<()> {
        let (name, signature) = (name.as_ptr().cast_mut(), signature.as_ptr().cast_mut());
        let method = JNINativeMethod { name, signature, fnPtr: function.cast_mut().cast() };
        // SAFETY: the class is live, and each caller's function has the signature that it names.
        (unsafe { call!(self, RegisterNatives, class, &method, 1) } == JNI_OK).then_some(())
    }

    /// Whether the runtime honours `@CriticalNative`, as it does from API 26. Asking it is surer than
    /// going by the version, and works outside Android too.
    fn has_critical_natives(self, class: jclass) -> Option<bool> {
        /// Gets the argument if the method is critical, and the `JNIEnv` if not.
        extern "C" fn first_argument(first: i32) -> i32 {
            first
        }
        self.register(class, c"echo", c"(I)I", first_argument as _)?;
        // SAFETY: the class is live, and the method takes one int.
        unsafe {
            let method = call!(self, GetStaticMethodID, class, c"echo".as_ptr(), c"(I)I".as_ptr());
            if method.is_null() {
                return None;
            }
            let echoed = call!(self, CallStaticIntMethodA, class, method, &jvalue { i: CANARY });
            (!call!(self, ExceptionCheck)).then_some(echoed == CANARY)
        }
    }

    fn register_all(self) -> Option<()> {
        // SAFETY: the name is a C string.
        let class = Some(unsafe { call!(self, FindClass, c"dexlathe/Probes".as_ptr()) });
        let class = class.filter(|class| !class.is_null())?;
        let critical = self.has_critical_natives(class)?;
        macro_rules! probe {
            ($name:literal, $signature:literal, $probe:ident($($argument:ident),*) -> $result:ty) => {{
                extern "C" fn ordinary(_: Env, _: jclass, $($argument: i32),*) -> $result {
                    probes::$probe($($argument),*)
                }
                let function = if critical { probes::$probe as *const () } else { ordinary as *const () };
                self.register(class, $name, $signature, function)?
            }};
        }
        probe!(c"nativeEnter", c"(I)I", enter(method) -> i32);
        probe!(c"nativeExit", c"(I)V", exit(token) -> ());
        probe!(c"nativeCaught", c"(I)V", caught(token) -> ());
        probe!(c"nativeThrown", c"(I)V", thrown(method) -> ());
        probe!(c"nativeAllocate", c"(I)I", allocate(site) -> i32);
        probe!(c"nativeAllocateArray", c"(II)I", allocate_array(site, length) -> i32);
        self.register(class, c"open", c"(Ljava/lang/String;JJII)Z", open as _)?;
        self.register(class, c"condition", c"(Ljava/lang/String;Ljava/lang/String;)V", condition as _)?;
        self.register(class, c"dropped", c"(I)V", dropped as _)?;
        self.register(class, c"attach", c"(Ljava/lang/String;)Z", attach as _)?;
        self.register(class, c"beginBurst", c"()Z", begin_burst as _)?;
        self.register(class, c"stepBurst", c"(I)I", step_burst as _)?;
        self.register(class, c"exiting", c"()V", exiting as _)?;
        self.register(class, c"note", c"(IJLjava/lang/String;)I", note as _)?;
        self.register(class, c"extend", c"(IJZ)V", extend as _)?;
        self.register(class, c"excerpt", c"(I)V", excerpt as _)?;
        self.register(class, c"shareFlags", c"([B)V", share_flags as _)?;
        self.register(class, c"renameSpan", c"(Ljava/lang/String;)V", rename_span as _)?;
        self.register(class, c"beginSpan", c"(Ljava/lang/String;)V", begin_span as _)?;
        self.register(class, c"endSpan", c"()V", end_span as _)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_OnLoad(vm: *mut JavaVM, _: *mut c_void) -> i32 {
    let mut env = null_mut();
    // SAFETY: the runtime passes itself, and calls on an attached thread.
    let attached = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut env, JNI_VERSION_1_6) } == JNI_OK;
    if attached && Env(env.cast()).register_all().is_some() { JNI_VERSION_1_6 } else { JNI_ERR }
}

extern "C" fn open(
    env: Env,
    _: jclass,
    folder: jstring,
    high: u64,
    low: u64,
    limit: u32,
    estimated_below: u32,
) -> bool {
    let build_id = ((u128::from(high) << 64) | u128::from(low)).to_be_bytes();
    let limit = (limit != 0).then_some(limit);
    let started =
        |folder: Vec<u8>| process::start(&Options { folder: &folder, build_id, limit, estimated_below });
    env.text(folder).and_then(started).is_some()
}

extern "C" fn condition(env: Env, _: jclass, key: jstring, value: jstring) {
    if let (Some(process), Some(key), Some(value)) = (process::get(), env.text(key), env.text(value)) {
        process.add_condition(&key, &value);
    }
}

extern "C" fn dropped(_: Env, _: jclass, count: u32) {
    if let Some(process) = process::get() {
        process.store.count_dropped(count.into());
    }
}

/// Gives the thread a tree if it has none, and says whether it should measure the probes' cost.
extern "C" fn attach(env: Env, _: jclass, name: jstring) -> bool {
    let Some(process) = process::get() else { return false };
    if let Standing::Unknown = process.threads.standing() {
        process.threads.attach(process, &env.text(name).unwrap_or_default());
    }
    probes::tree().is_some_and(|tree| process.meter.is_due(tree))
}

extern "C" fn begin_burst(_: Env, _: jclass) -> bool {
    process::get().is_some_and(|process| process.meter.begin(process))
}

extern "C" fn step_burst(_: Env, _: jclass, probes: u32) -> Step {
    process::get().map_or(Step::Stop, |process| process.meter.step(process, probes))
}

extern "C" fn exiting(_: Env, _: jclass) {
    process::note_exit();
}

extern "C" fn note(env: Env, _: jclass, kind: u32, duration_ns: i64, text: jstring) -> u32 {
    let text = env.text(text).unwrap_or_default();
    process::get().map_or(0, |process| events::note(process, kind, duration_ns.max(0) as u64, &text).offset)
}

extern "C" fn extend(_: Env, _: jclass, offset: u32, duration_ns: i64, unfinished: u8) {
    if let Some(process) = process::get() {
        events::extend(process, Ref { offset }, duration_ns.max(0) as u64, unfinished != 0);
    }
}

extern "C" fn excerpt(_: Env, _: jclass, offset: u32) {
    if let Some(process) = process::get() {
        events::excerpt(process, Ref { offset });
    }
}

extern "C" fn share_flags(env: Env, _: jclass, array: jbyteArray) {
    let Some(process) = process::get() else { return };
    let mut is_copy = true;
    // SAFETY: the array is live, and the shim keeps it so. Elements that are no copy stay where they are until
    // they are released (the JNI specification), which they never are.
    let shared = unsafe {
        let length = call!(env, GetArrayLength, array) as usize;
        let elements = NonNull::new(call!(env, GetByteArrayElements, array, &mut is_copy));
        elements.filter(|_| !is_copy).and_then(|at| Coverage::share(process.store, at.cast(), length))
    };
    if let Some(coverage) = shared {
        process.spans.split(coverage);
    }
}

extern "C" fn rename_span(env: Env, _: jclass, name: jstring) {
    if let (Some(process), Some(name)) = (process::get(), env.text(name)) {
        process.spans.rename(&name);
    }
}

extern "C" fn begin_span(env: Env, _: jclass, name: jstring) {
    if let Some(process) = process::get() {
        process.spans.begin(process, env.text(name).unwrap_or_default());
    }
}

extern "C" fn end_span(_: Env, _: jclass) {
    if let Some(process) = process::get() {
        process.spans.end(process);
    }
}
