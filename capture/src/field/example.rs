//! Synthetic field captures, for tests and for load.

use super::*;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, end: u64) -> u64 {
        self.next() % end
    }

    /// Like `below`, but small numbers are far more common.
    fn skewed(&mut self, end: u64) -> u64 {
        let end = self.below(end) + 1;
        let end = self.below(end) + 1;
        self.below(end)
    }

    fn objects(&mut self) -> Objects {
        Objects { count: 8 + self.skewed(100_000), array_bytes: 0 }
    }

    /// Eight frames of the app, over those of the platform.
    fn stack(&mut self, cause: u64) -> Vec<Frame> {
        let own = (0..8).map(|depth| {
            let method = if depth == 0 { cause } else { 100 + (cause * 7 + depth) % 100 };
            Frame::new(format!("com.example.Class{method}"), "run", 10 + self.below(2) as u32)
        });
        let platform = (0..12).map(|depth| Frame::new("android.view.View", format!("step{depth}"), 0));
        own.chain(platform).collect()
    }

    fn incident(&mut self, kind: Kind, end_ms: u64) -> Incident {
        let duration_ms = match kind {
            Kind::Crash => 0,
            Kind::Hang => 2000 + self.skewed(8000),
            _ => 100 + self.skewed(900),
        };
        let (cause, count) = (self.skewed(100), if kind == Kind::Crash { 1 } else { 3 });
        let samples =
            (0..count).map(|_| Sample { ms: duration_ms as u32 / count, frames: self.stack(cause) });
        let exception = (kind == Kind::Crash).then(|| NameKey::class("java.lang.IllegalStateException"));
        Incident { kind, end_ms, duration_ms, unfinished: false, exception, samples: samples.collect() }
    }
}

impl FieldCapture {
    /// The first capture of a made-up run, which `seed` fixes. About one in five has a stall, and one in fifty
    /// each a hang, a crash or a leak. Its methods are `run` in `com.example.Class0` to `Class199`, and its
    /// sites are 0 to 199.
    pub fn example(build_id: [u8; 16], version_code: u32, seed: u64) -> Self {
        let mut random = Random(seed);
        let (run_id, model) = (random.next(), random.skewed(200) as u16);
        let (used_bytes, collections) = ((20 << 20) + random.skewed(200 << 20), 1 + random.skewed(40));
        let mut capture = Self {
            build_id,
            run_id,
            version_code,
            api_level: 36 - random.skewed(12) as u32,
            rate_ppm: 1_000_000,
            end_ms: 10_000 + random.below(50_000),
            device: Device { maker: (model % 12) as u8, model, memory_gb: 2 + model % 5 * 2 },
            startup_ms: Some(300 + random.skewed(1600) as u32),
            heap: Heap {
                used_bytes,
                peak_bytes: used_bytes + random.below(20 << 20),
                limit_bytes: 256 << 20,
                collections,
                blocking_collections: collections / 16,
                collection_ms: collections * 25,
            },
            ..Self::default()
        };
        (0..300).for_each(|_| capture.frames.add(2_000_000 + random.skewed(40_000_000)));
        for tenth in 0..20 {
            let (id, allocated) = (tenth * 10 + random.below(10) as u32, random.objects());
            let (freed, live) = (allocated.count / 2, Objects { count: allocated.count / 8, array_bytes: 0 });
            capture.sites.push(Site { id, allocated, freed, lifetimes_ms: freed * 900, live });
        }
        let (trigger, kind) = match random.below(50) {
            0..5 => (Trigger::Stall, Some(Kind::SlowFrame)),
            5..10 => (Trigger::Stall, Some(Kind::SlowMessage)),
            10 => (Trigger::Hang, Some(Kind::Hang)),
            11 => (Trigger::Crash, Some(Kind::Crash)),
            12 => (Trigger::Leak, None),
            _ => (Trigger::Routine, None),
        };
        capture.trigger = trigger;
        capture.incidents.extend(kind.map(|kind| random.incident(kind, capture.end_ms)));
        if trigger == Trigger::Leak {
            let (site, live) = (random.skewed(200), random.objects());
            capture.leaks.push(Leak {
                site: site as u32,
                growth: live.count,
                live,
                frames: random.stack(site),
            });
        }
        capture
    }
}
