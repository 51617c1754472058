//! One upload as it is stored: the capture itself, and the numbers from it that roll-ups add.

use std::fmt;
use std::str::FromStr;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use dexlathe_capture::field::{FieldCapture, Histogram, Incident, Kind};
use serde::{Serialize, Serializer};

/// The key of an incident during which none of the app's own methods ran.
pub const NO_METHOD: i64 = 0;

/// The line of a fact that stands for all lines of its method, so that a run with several can count once.
pub const ANY_LINE: i64 = -1;

/// The id that a build's captures and its symbol file share. It displays in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuildId(pub [u8; 16]);

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for BuildId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(u128::from_str_radix(text, 16)?.to_be_bytes()))
    }
}

impl Serialize for BuildId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a fact or a row of a roll-up is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Run,
    Startup,
    Frame,
    Heap,
    Stall,
    Hang,
    Leak,
    Crash,
    SlowStart,
}

impl Measure {
    pub const CAUSES: [Self; 5] = [Self::Stall, Self::Hang, Self::Leak, Self::Crash, Self::SlowStart];

    /// As the files have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Startup => "startup",
            Self::Frame => "frame",
            Self::Heap => "heap",
            Self::Stall => "stall",
            Self::Hang => "hang",
            Self::Leak => "leak",
            Self::Crash => "crash",
            Self::SlowStart => "slow_start",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut all = Self::CAUSES.into_iter().chain([Self::Run, Self::Startup, Self::Frame, Self::Heap]);
        all.find(|measure| measure.name() == name)
    }

    pub fn is_cause(self) -> bool {
        Self::CAUSES.contains(&self)
    }
}

/// Something that a capture adds to the day's sums. What is summed has 32 bits, so that no sum overflows.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub measure: Measure,
    /// A bucket, the key of a method's name, or a site id.
    pub key: i64,
    pub line: i64,
    /// The key of a crash's exception.
    pub exception: i64,
    pub count: u32,
    /// Milliseconds; for a leak of arrays, bytes.
    pub total: u32,
    /// The range of the values.
    pub low: i64,
    pub high: i64,
}

impl Fact {
    fn new(measure: Measure, key: i64, count: u32, [low, high]: [i64; 2]) -> Self {
        Self { measure, key, line: 0, exception: 0, count, total: 0, low, high }
    }

    /// One value, in a bucket that keeps its first four bits, and so is at most an eighth as wide as its values.
    fn sample(measure: Measure, value: u64) -> Self {
        let dropped_bits = value.bit_width().saturating_sub(4);
        let bucket = value >> dropped_bits << dropped_bits;
        Self::new(measure, bucket.cast_signed(), 1, [value.cast_signed(); 2])
    }

    fn of_incident(incident: &Incident) -> impl Iterator<Item = Self> + use<> {
        let measure = match incident.kind {
            Kind::SlowMessage | Kind::SlowFrame => Measure::Stall,
            Kind::Hang => Measure::Hang,
            Kind::Crash => Measure::Crash,
            Kind::SlowStart => Measure::SlowStart,
        };
        let cause = incident.cause();
        let key = cause.map_or(NO_METHOD, |frame| frame.method.0.cast_signed());
        let fact = Self {
            exception: incident.exception.unwrap_or_default().0.cast_signed(),
            total: summable(incident.duration_ms),
            ..Self::new(measure, key, 1, [incident.duration_ms.cast_signed(); 2])
        };
        let line = cause.map_or(0, |frame| frame.line.into());
        [line, ANY_LINE].into_iter().map(move |line| Self { line, ..fact })
    }
}

fn summable(figure: u64) -> u32 {
    figure.try_into().unwrap_or(u32::MAX)
}

/// One capture, ready to be stored.
#[derive(Clone, Debug)]
pub struct Upload {
    pub(crate) received: DateTime<Utc>,
    pub(crate) build: BuildId,
    pub(crate) run: u64,
    pub(crate) sequence: u32,
    pub(crate) trigger: &'static str,
    pub(crate) version: u32,
    pub(crate) api_level: u32,
    pub(crate) device: String,
    /// Times are in microseconds, and sizes in bytes.
    pub(crate) samples: Vec<Fact>,
    pub(crate) causes: Vec<Fact>,
    pub(crate) capture: Bytes,
}

impl Upload {
    /// `capture` is what was read from `body`.
    pub fn new(capture: &FieldCapture, body: Bytes, received: DateTime<Utc>) -> Self {
        let mut samples = Vec::new();
        samples.extend(capture.startup_ms.map(|ms| Fact::sample(Measure::Startup, u64::from(ms) * 1000)));
        let peak = capture.heap.peak_bytes;
        samples.extend((peak > 0).then(|| Fact::sample(Measure::Heap, peak)));
        let mut low = 0;
        for (count, bound_ms) in capture.frames.0.into_iter().zip(Histogram::BOUNDS_MS) {
            let high = i64::from(bound_ms) * 1000;
            samples.extend((count > 0).then(|| Fact::new(Measure::Frame, low, count, [low + 1, high])));
            low = high;
        }
        let leaks = capture.leaks.iter().map(|leak| {
            let (site, objects) = (leak.site.into(), leak.live.count);
            let fact = Fact::new(Measure::Leak, site, summable(objects), [objects.cast_signed(); 2]);
            Fact { total: summable(leak.live.array_bytes), ..fact }
        });
        Self {
            received,
            build: BuildId(capture.build_id),
            run: capture.run_id,
            sequence: capture.sequence,
            trigger: capture.trigger.name(),
            version: capture.version_code,
            api_level: capture.api_level,
            device: capture.device.to_string(),
            samples,
            causes: capture.incidents.iter().flat_map(Fact::of_incident).chain(leaks).collect(),
            capture: body,
        }
    }
}
