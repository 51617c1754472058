//! The cheapest clock that the processor offers, and how it relates to the system's.

use dexlathe_capture::layout::ClockPair;

/// The recorder's clock. Like ART's tracer (`runtime/trace.cc`), it leaves the counter of 32-bit ARM
/// alone, since a kernel may forbid reading it.
#[inline(always)]
pub fn now() -> u64 {
    #[cfg(target_arch = "arm")]
    return system_ns(libc::CLOCK_MONOTONIC);
    // SAFETY: Linux lets every process read these counters.
    #[cfg(not(target_arch = "arm"))]
    unsafe {
        #[cfg(target_arch = "x86")]
        return core::arch::x86::_rdtsc();
        #[cfg(target_arch = "x86_64")]
        return core::arch::x86_64::_rdtsc();
        #[cfg(target_arch = "aarch64")]
        {
            let ticks: u64;
            core::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags));
            ticks
        }
    }
}

pub fn system_ns(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    // Going through `usize` keeps a 32-bit time right after 2038.
    time.tv_sec as usize as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Reads all the clocks a few times, and keeps the reading that was disturbed least.
pub fn pair() -> ClockPair {
    let mut best = (u64::MAX, ClockPair::default());
    for _ in 0..3 {
        let ticks = now();
        let [monotonic_ns, boot_ns] = [libc::CLOCK_MONOTONIC, libc::CLOCK_BOOTTIME].map(system_ns);
        let took = now().wrapping_sub(ticks);
        if took <= best.0 {
            best = (took, ClockPair { ticks, monotonic_ns, boot_ns, ..Default::default() });
        }
    }
    best.1
}

/// The clock's rate, near enough for thresholds. The reader works out a better one from all the pairs.
#[derive(Clone, Copy)]
pub struct Rate {
    ticks_per_ms: u64,
}

impl Rate {
    /// Measures it, and gives the two pairs that it used. Some firmware states a wrong rate.
    pub fn measure() -> (Self, [ClockPair; 2]) {
        const STRETCH_NS: u64 = 250_000;
        let first = pair();
        while system_ns(libc::CLOCK_MONOTONIC) < first.monotonic_ns + STRETCH_NS {}
        let last = pair();
        let ticks = last.ticks.saturating_sub(first.ticks);
        let ns = last.monotonic_ns.saturating_sub(first.monotonic_ns).max(1);
        (Self { ticks_per_ms: ticks.saturating_mul(1_000_000) / ns }, [first, last])
    }

    pub fn ticks(self, ns: u64) -> u64 {
        (ns.saturating_mul(self.ticks_per_ms) / 1_000_000).max(1)
    }
}
