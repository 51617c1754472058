//! A Perfetto trace (`protos/perfetto/trace/`): the long calls of each thread, and the marks and live heap of
//! each process, under their real ids and on the boot clock, so that it can be appended to a system trace.

use std::io::{self, Write};

use foldhash::HashSet;
use prost::Message;
use prost::encoding::message;

use super::marks;
use crate::{Profile, Slice};

const PACKET_FIELD: u32 = 1;
const BOOT_CLOCK: u32 = 6;
/// Far above those that the tracing service hands out, which count from 1.
const SEQUENCE: u32 = 0x6478_6c74;
const STATE_CLEARED: u32 = 1;
const NEEDS_STATE: u32 = 2;
const SLICE_BEGIN: u32 = 1;
const SLICE_END: u32 = 2;
const COUNTER: u32 = 4;
const UNIT_BYTES: u32 = 3;
const LIVE_HEAP: &str = "Live heap";

#[derive(Message)]
struct Packet {
    #[prost(message, optional, tag = "6")]
    clock_snapshot: Option<ClockSnapshot>,
    #[prost(uint64, optional, tag = "8")]
    timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    sequence: u32,
    #[prost(message, optional, tag = "11")]
    event: Option<Event>,
    #[prost(message, optional, tag = "12")]
    interned: Option<Interned>,
    #[prost(uint32, tag = "13")]
    sequence_flags: u32,
    #[prost(message, optional, tag = "60")]
    track: Option<Track>,
}

#[derive(Message)]
struct ClockSnapshot {
    #[prost(message, optional, tag = "1")]
    clock: Option<Clock>,
    #[prost(uint32, tag = "2")]
    primary: u32,
}

#[derive(Message)]
struct Clock {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint64, required, tag = "2")]
    timestamp: u64,
}

#[derive(Message)]
struct Track {
    #[prost(uint64, tag = "1")]
    uuid: u64,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, optional, tag = "3")]
    process: Option<Process>,
    #[prost(message, optional, tag = "4")]
    thread: Option<Thread>,
    #[prost(uint64, tag = "5")]
    parent: u64,
    #[prost(message, optional, tag = "8")]
    counter: Option<Counter>,
}

#[derive(Message)]
struct Counter {
    #[prost(uint32, tag = "3")]
    unit: u32,
}

#[derive(Message)]
struct Process {
    #[prost(uint32, required, tag = "1")]
    pid: u32,
    #[prost(string, tag = "6")]
    name: String,
}

#[derive(Message)]
struct Thread {
    #[prost(uint32, required, tag = "1")]
    pid: u32,
    #[prost(uint32, required, tag = "2")]
    tid: u32,
    #[prost(string, tag = "5")]
    name: String,
}

#[derive(Message)]
struct Event {
    #[prost(message, optional, tag = "4")]
    annotation: Option<Annotation>,
    #[prost(uint32, tag = "9")]
    kind: u32,
    #[prost(uint64, tag = "10")]
    name_id: u64,
    #[prost(uint64, tag = "11")]
    track: u64,
    #[prost(string, tag = "23")]
    name: String,
    #[prost(uint64, optional, tag = "30")]
    counter_value: Option<u64>,
}

#[derive(Message)]
struct Annotation {
    #[prost(bool, tag = "2")]
    value: bool,
    #[prost(string, tag = "10")]
    name: String,
}

#[derive(Message)]
struct Interned {
    #[prost(message, repeated, tag = "2")]
    event_names: Vec<EventName>,
}

#[derive(Message)]
struct EventName {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(string, tag = "2")]
    name: String,
}

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut trace = Trace { out, encoded: Vec::new(), last_track: u64::from(SEQUENCE) << 16 };
    let name_id = |slice: &Slice<crate::NameId>| u64::from(slice.what.0) + 1;
    let slices =
        profile.processes.iter().flat_map(|process| &process.threads).flat_map(|thread| &thread.timeline);
    let mut seen = HashSet::default();
    let event_names = (slices.filter(|slice| seen.insert(slice.what)))
        .map(|slice| EventName { id: name_id(slice), name: profile[slice.what].text.clone() })
        .collect();
    let timestamp = profile.processes.iter().map(|process| process.during.start).min().unwrap_or(0);
    let snapshot = ClockSnapshot { clock: Some(Clock { id: BOOT_CLOCK, timestamp }), primary: BOOT_CLOCK };
    trace.packet(Packet { clock_snapshot: Some(snapshot), ..Packet::default() })?;
    trace.packet(Packet {
        interned: Some(Interned { event_names }),
        sequence_flags: STATE_CLEARED,
        ..Packet::default()
    })?;

    // An agent that was attached from outside has a capture of its own, of the same process.
    let mut marked = HashSet::default();
    for process in &profile.processes {
        let pid = process.pid;
        let parent = trace.track(Track {
            process: Some(Process { pid, name: process.name.clone() }),
            ..Track::default()
        })?;
        for lane in marks::of(profile, process) {
            if marked.insert((pid, process.run, lane.title)) {
                let track = trace.track(Track { name: lane.title.into(), parent, ..Track::default() })?;
                trace.slices(track, &lane.slices, |mark| Event {
                    name: mark.what.into(),
                    ..Event::default()
                })?;
            }
        }
        let heap = marks::live_heap(profile, process);
        if !heap.is_empty() && marked.insert((pid, process.run, LIVE_HEAP)) {
            let counter = Some(Counter { unit: UNIT_BYTES });
            let track = trace.track(Track { name: LIVE_HEAP.into(), parent, counter, ..Track::default() })?;
            for [moment, bytes] in heap {
                trace.event(
                    moment,
                    Event { kind: COUNTER, track, counter_value: Some(bytes), ..Event::default() },
                )?;
            }
        }
        for own in &process.threads {
            let thread = Some(Thread { pid, tid: own.tid, name: own.name.clone() });
            let track = trace.track(Track { thread, ..Track::default() })?;
            trace.slices(track, &own.timeline, |slice| Event {
                name_id: name_id(slice),
                ..Event::default()
            })?;
        }
    }
    Ok(())
}

struct Trace<'a> {
    out: &'a mut dyn Write,
    encoded: Vec<u8>,
    last_track: u64,
}

impl Trace<'_> {
    fn packet(&mut self, packet: Packet) -> io::Result<()> {
        self.encoded.clear();
        message::encode(PACKET_FIELD, &Packet { sequence: SEQUENCE, ..packet }, &mut self.encoded);
        self.out.write_all(&self.encoded)
    }

    fn track(&mut self, track: Track) -> io::Result<u64> {
        self.last_track += 1;
        self.packet(Packet { track: Some(Track { uuid: self.last_track, ..track }), ..Packet::default() })?;
        Ok(self.last_track)
    }

    /// A timestamp that names no clock is on the boot clock.
    fn event(&mut self, timestamp: u64, event: Event) -> io::Result<()> {
        let timestamp = Some(timestamp.min(i64::MAX as u64));
        self.packet(Packet {
            timestamp,
            event: Some(event),
            sequence_flags: NEEDS_STATE,
            ..Packet::default()
        })
    }

    fn slices<T>(
        &mut self,
        track: u64,
        slices: &[Slice<T>],
        name: impl Fn(&Slice<T>) -> Event,
    ) -> io::Result<()> {
        let mut ends = Vec::new();
        for slice in slices.iter().map(Some).chain([None]) {
            for end in ends.drain(slice.map_or(0, |slice| slice.depth as usize)..).rev() {
                self.event(end, Event { kind: SLICE_END, track, ..Event::default() })?;
            }
            if let Some(slice) = slice {
                let annotation =
                    slice.unfinished.then(|| Annotation { name: "unfinished".into(), value: true });
                self.event(
                    slice.during.start,
                    Event { kind: SLICE_BEGIN, track, annotation, ..name(slice) },
                )?;
                ends.push(slice.during.end);
            }
        }
        Ok(())
    }
}
