//! The recording as a whole: its start, its end, and forks.

use alloc::vec::Vec;
use core::ffi::{CStr, c_void};
use core::fmt::Write;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use dexlathe_capture::EXTENSION;
use dexlathe_capture::layout::{self, Header, Ref, Text};

use crate::clock::{self, Rate};
use crate::cost::Meter;
use crate::limits;
use crate::spans::Spans;
use crate::store::{Block, Store};
use crate::sys::{self, Lock};
use crate::threads::Threads;
use crate::tree::Tuning;

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(null_mut());

pub struct Options<'a> {
    /// Where the capture goes. Its last two levels are created if they are missing.
    pub folder: &'a [u8],
    pub build_id: [u8; 16],
    /// The largest size of the capture, if the user lowers it.
    pub limit: Option<u32>,
    /// Hot, brief paths may go partly untimed if their method's id is below this.
    pub estimated_below: u32,
}

pub struct Process {
    pub store: &'static Store,
    pub tuning: Tuning,
    pub threads: Threads,
    pub spans: Spans,
    pub meter: Meter,
    /// The tick after which another clock pair is worth its room.
    next_pair: AtomicU64,
}

/// The recording, unless it has not begun or this is a forked child.
#[inline]
pub fn get() -> Option<&'static Process> {
    // SAFETY: the pointer is null or leaked, and what threads share in a `Process` is locked or atomic.
    unsafe { PROCESS.load(Ordering::Acquire).as_ref() }
}

/// Begins recording, unless that has been done.
pub fn start(options: &Options) -> Option<&'static Process> {
    static STARTING: Lock<()> = Lock::new(());
    STARTING.with(|()| {
        if get().is_none() {
            let process = sys::try_leak(Process::new(options)?)?;
            sys::add_hooks(in_forked_child, at_exit)?;
            PROCESS.store(process, Ordering::Release);
        }
        // The agent may have begun the capture before the first probe.
        if options.build_id != [0; 16] {
            get()?.store.header().build_id = options.build_id;
        }
        get()
    })
}

impl Process {
    fn new(options: &Options) -> Option<Self> {
        let start_unix_ns = clock::system_ns(libc::CLOCK_REALTIME);
        let (rate, pairs) = Rate::measure();
        let header = Header {
            magic: layout::MAGIC,
            version: layout::VERSION,
            // SAFETY: `getpid` has no preconditions.
            pid: unsafe { libc::getpid() } as u32,
            build_id: options.build_id,
            start: pairs[0].ticks,
            start_unix_ns,
            ..Default::default()
        };
        let name = process_name()?;
        let path = new_path(options.folder, &name, &header)?;
        let limit = options.limit.unwrap_or(u32::MAX).clamp(limits::SMALLEST_FILE_BYTES, limits::FILE_BYTES);
        let store = sys::try_leak(Store::create(CStr::from_bytes_with_nul(&path).ok()?, limit, header)?)?;

        let mut block = Block::new(store);
        block.add_text(Text::PROCESS_NAME, Ref::NONE, b"", &name)?;
        for pair in pairs {
            block.add(pair)?;
        }
        let tuning = Tuning::new(rate, options.estimated_below);
        Some(Self {
            store,
            tuning,
            threads: Threads::new()?,
            meter: Meter::new(&mut block, tuning)?,
            spans: Spans::new(block)?,
            next_pair: AtomicU64::new(0),
        })
    }

    pub fn add_condition(&self, key: &[u8], value: &[u8]) {
        Block::single(self.store).add_text(Text::CONDITION, Ref::NONE, key, value);
    }

    /// Reads the clocks again if the run has grown by a sixteenth. That keeps their relation, and the
    /// rate, up to date with few records even if the process is killed.
    pub fn keep_time(&self, now: u64, block: &mut Block) {
        if now >= self.next_pair.load(Ordering::Relaxed) {
            let age = now.saturating_sub(self.store.header().start);
            self.next_pair.store(now + (age / 16).max(100 * self.tuning.long_call), Ordering::Relaxed);
            if block.add(clock::pair()).is_none() {
                self.store.count_dropped_mark();
            }
        }
    }
}

extern "C" fn at_exit(_: *mut c_void) {
    note_exit();
}

pub fn note_exit() {
    if let Some(process) = get() {
        Block::single(process.store).add(clock::pair());
        process.store.header().end = clock::now();
    }
}

/// The child shares our mapping, so it must never write to it.
extern "C" fn in_forked_child() {
    if let Some(process) = get() {
        PROCESS.store(null_mut(), Ordering::Release);
        process.threads.interrupt_all();
    }
}

/// The last part of the first word of the command line, which Android sets to the process's name.
pub fn process_name() -> Option<Vec<u8>> {
    let mut line = [0u8; 512];
    // SAFETY: the path is a C string, `line` is writable, and a failed `open` only fails the others.
    unsafe {
        let file = libc::open(c"/proc/self/cmdline".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
        libc::read(file, line.as_mut_ptr().cast(), line.len());
        libc::close(file);
    }
    let program = line.split(|&byte| byte == 0).next()?;
    sys::try_collect(program.rsplit(|&byte| byte == b'/').next()?.iter().copied())
}

/// Makes the folder, and gives `FOLDER/NAME-PID-MICROSECONDS.dlcap` with a final zero.
fn new_path(folder: &[u8], name: &[u8], header: &Header) -> Option<Vec<u8>> {
    sys::make_folder(folder)?;
    let plain = |&byte: &u8| if byte.is_ascii_alphanumeric() || byte == b'.' { byte } else { b'_' };
    let stem = name.iter().take(160).map(plain);
    let mut path = sys::Text(sys::try_collect(folder.iter().copied().chain([b'/']).chain(stem))?);
    write!(path, "-{}-{}.{EXTENSION}\0", header.pid, header.start_unix_ns / 1000).ok()?;
    Some(path.0)
}
