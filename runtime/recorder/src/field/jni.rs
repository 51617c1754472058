//! The native methods of `dexlathe.FieldRecorder`, which says what each is for.

use core::ptr::null_mut;

use dexlathe_capture::field::{Device, FieldCapture, Heap, NameKey, Trigger};
use jni_sys::{jbyteArray, jclass, jstring};

use super::folder::File;
use super::objects::{Slot, Verdict};
use super::outbox::{Outbox, Terms};
use super::run::{self, Run};
use super::{limits, stacks};
use crate::jni::Env;
use crate::process;
use crate::sys::Lock;

struct Build {
    outbox: Outbox,
    /// What each of its captures starts from.
    identity: Identity,
    /// Whether the capture that the shim is compressing ends a stretch.
    ends_stretch: bool,
}

#[derive(Clone, Copy)]
struct Identity {
    build_id: [u8; 16],
    version_code: u32,
    api_level: u32,
    is_side_process: bool,
    device: Device,
}

/// Held while files are used. The app's threads take it only to start, to crash and to give consent.
static BUILD: Lock<Option<Build>> = Lock::new(None);
/// Held briefly, and never while waiting for `BUILD`.
static RUN: Lock<Option<Run>> = Lock::new(None);

fn with_run<R>(action: impl FnOnce(&mut Run) -> Option<R>) -> Option<R> {
    RUN.with(|run| action(run.as_mut()?))
}

/// Afterwards the run stops if recording turned out to be off.
fn with_build<R>(action: impl FnOnce(&mut Build) -> Option<R>) -> Option<R> {
    BUILD.with(|build| {
        let build = build.as_mut()?;
        let result = action(build);
        build.stop_if_off();
        result
    })
}

/// Tells the run something, and says whether there is now reason to look at it sooner.
fn tell(action: impl FnOnce(&mut Run)) -> bool {
    let is_sooner = |run: &mut Run| {
        let due = run.now() + run.wait_ms();
        action(run);
        // The clock may have ticked between two readings.
        Some(run.wait_ms() == 0 || run.now() + run.wait_ms() + 2 < due)
    };
    with_run(is_sooner) == Some(true)
}

impl Build {
    #[inline(never)]
    fn stop_if_off(&mut self) {
        if self.outbox.is_off() && RUN.with(Option::take).is_some() {
            self.outbox.survived();
            self.outbox.end();
        }
    }
}

impl Identity {
    /// A capture with a run id of its own.
    fn capture(self, trigger: Trigger, rate_ppm: u32) -> Option<FieldCapture> {
        let Self { build_id, version_code, api_level, is_side_process, device } = self;
        let random = File::open(b"/dev/urandom\0", libc::O_RDONLY)?.read(8)?;
        Some(FieldCapture {
            build_id,
            run_id: u64::from_le_bytes(random.try_into().ok()?),
            trigger,
            version_code,
            api_level,
            rate_ppm,
            is_side_process,
            device,
            ..FieldCapture::default()
        })
    }
}

/// From the first line of `/proc/meminfo`, as in `MemTotal: 7812340 kB`.
fn memory_bytes() -> Option<u64> {
    let start = File::open(b"/proc/meminfo\0", libc::O_RDONLY)?.read(64)?;
    let figure = start.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(1)?;
    core::str::from_utf8(figure).ok()?.parse::<u64>().ok()?.checked_mul(1024)
}

macro_rules! natives {
    ($(fn $name:ident($env:pat_param $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(export_name = concat!("Java_dexlathe_FieldRecorder_", stringify!($name)))]
        extern "C" fn $name($env: Env, _: jclass $(, $argument: $type)*) $(-> $result)? $body
    )*};
}

natives! {
    fn open(
        env, folder: jstring, high: u64, low: u64, version_code: u32, api_level: u32, maker: jstring,
        model: jstring, first_rate: u32, needs_consent: u8, uploads: u8, clock_offset_ms: u64
    ) -> bool {
        let open = || {
            let is_side_process = process::process_name()?.contains(&b':');
            let device = Device::new(&env.text(maker)?, &env.text(model)?, memory_bytes().unwrap_or(0));
            let build_id = ((u128::from(high) << 64) | u128::from(low)).to_be_bytes();
            let identity = Identity { build_id, version_code, api_level, is_side_process, device };
            let (first_rate, needs_consent, uploads) = (first_rate.into(), needs_consent != 0, uploads != 0);
            let terms = Terms { build: low, first_rate, needs_consent, uploads, is_side_process, clock_offset_ms };
            Some(Build { outbox: Outbox::open(env.text(folder)?, terms)?, identity, ends_stretch: false })
        };
        open().map(|opened| BUILD.with(|build| *build = Some(opened))).is_some()
    }

    fn begin(_, lot: u32, is_whole: u8) -> bool {
        let begin = |build: &mut Build| {
            let mut capture = build.identity.capture(Trigger::Routine, 0)?;
            capture.rate_ppm = build.outbox.begin(lot.into())?;
            RUN.with(|run| *run = Some(Run::new(capture, is_whole != 0)));
            Some(())
        };
        with_build(begin).is_some()
    }

    fn consent(_, is_given: u8) -> bool {
        with_build(|build| build.outbox.consent(is_given != 0)).is_some()
    }

    fn sample(env, stack: jstring, busy_ns: u64) {
        let frames = env.text(stack).and_then(|text| stacks::parse(&text));
        with_run(|run| frames.map(|frames| run.sample(frames, busy_ns)));
    }

    fn message(_, took_ns: u64, is_frame: u8) -> bool {
        tell(|run| run.message(took_ns, is_frame != 0))
    }

    fn hang(_, ns: u64, unfinished: u8) -> bool {
        tell(|run| run.hang(ns, unfinished != 0))
    }

    fn launched(_, ns: u64) -> bool {
        tell(|run| run.started_up(ns))
    }

    fn exited(_, reason: u32) -> bool {
        tell(|run| run.last_exit(reason))
    }

    fn hear(_, news: u32) -> bool {
        tell(|run| run.hear(news))
    }

    fn crash(env, class: jstring, stack: jstring) {
        let class = NameKey::class(env.text(class).unwrap_or_default());
        let frames = env.text(stack).and_then(|text| stacks::parse(&text));
        tell(|run| run.crash(class, frames.unwrap_or_default()));
    }

    fn sampled(_, site: u32, array_bytes: u32) -> u32 {
        let verdict = with_run(|run| {
            let now = run.now();
            run.objects.sampled(site, array_bytes, now)
        });
        let Verdict { interval, slot, wants_stack } =
            verdict.unwrap_or(Verdict { interval: limits::LAST_INTERVAL, slot: None, wants_stack: false });
        (u32::from(wants_stack) << 31) | (slot.map_or(0, |slot| u32::from(slot.0) + 1) << 16) | interval
    }

    fn reached(env, site: u32, stack: jstring) {
        let frames = env.text(stack).and_then(|text| stacks::parse(&text));
        with_run(|run| run.objects.add_stack(site, frames?));
    }

    fn freed(_, slot: u32) {
        with_run(|run| {
            let now = run.now();
            run.objects.freed(Slot(slot as u16), now)
        });
    }

    fn heap(_, used_bytes: u64, limit_bytes: u64, collections: u64, blocking_collections: u64, collection_ms: u64) {
        let heap = Heap { used_bytes, peak_bytes: 0, limit_bytes, collections, blocking_collections, collection_ms };
        tell(|run| run.heap(heap));
    }

    fn census(_) {
        tell(Run::census);
    }

    fn rest(_) -> i64 {
        with_run(|run| Some(run.wait_ms() as i64)).unwrap_or(-1)
    }

    fn compose(env) -> jbyteArray {
        let compose = |build: &mut Build| {
            if with_run(|run| Some(run.has_just_survived()))? {
                build.outbox.survived();
            }
            let bytes;
            (bytes, build.ends_stretch) = with_run(Run::compose)?;
            Some(bytes)
        };
        with_build(compose).map_or(null_mut(), |bytes| env.new_bytes(&bytes))
    }

    fn save(env, gzip: jbyteArray) -> bool {
        let gzip = env.bytes(gzip);
        with_build(|build| build.outbox.save(&gzip?, build.ends_stretch).map(|()| build.ends_stretch)) == Some(true)
    }

    fn question(env) -> jbyteArray {
        let capture = with_build(|build| build.identity.capture(Trigger::CheckIn, 0));
        capture.as_ref().and_then(run::encode).map_or(null_mut(), |bytes| env.new_bytes(&bytes))
    }

    fn ask(env, gzip: jbyteArray) {
        let gzip = env.bytes(gzip);
        with_build(|build| gzip.map(|gzip| build.outbox.check_in(&gzip)));
    }

    fn delay(_) -> i64 {
        with_build(|build| build.outbox.wait_ms()).map_or(-1, |ms| ms as i64)
    }

    fn next(env) -> jbyteArray {
        with_build(|build| build.outbox.next()).map_or(null_mut(), |bytes| env.new_bytes(&bytes))
    }

    fn answered(_, status: u32) {
        with_build(|build| Some(status).map(|status| build.outbox.answered(status)));
    }

    fn obey(env, reply: jstring) {
        let reply = env.text(reply);
        with_build(|build| reply.map(|reply| build.outbox.obey(&reply)));
    }
}
