//! A gzipped `Profile` message (pprof's `proto/profile.proto`). Encoded messages that follow one another
//! read as one, so the samples are streamed and the tables come last.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use prost::Message;
use prost::encoding::message;

use crate::{Amounts, Frame, Profile, Track};

const SAMPLE_FIELD: u32 = 2;
const SAMPLE_TYPES: [(&str, &str); 4] =
    [("calls", "count"), ("wall", "nanoseconds"), ("alloc_objects", "count"), ("alloc_space", "bytes")];

#[derive(Message)]
struct Tables {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(uint64, tag = "9")]
    time_nanos: u64,
    #[prost(uint64, tag = "10")]
    duration_nanos: u64,
    #[prost(uint64, repeated, tag = "13")]
    comments: Vec<u64>,
    #[prost(uint64, tag = "14")]
    default_sample_type: u64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    /// Leaf first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Label>,
}

#[derive(Clone, Copy, Message)]
struct Label {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    text: u64,
}

/// Says that all names are resolved, so that pprof looks for no binary.
#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "5")]
    file: u64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping: u64,
    #[prost(message, optional, tag = "4")]
    line: Option<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(uint32, tag = "2")]
    line: u32,
}

/// It has no system name: pprof would take one for C++, and strip the parameters and `<init>`.
#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    file: u64,
    #[prost(uint32, tag = "5")]
    start_line: u32,
}

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer {
        profile,
        tables: Tables::default(),
        strings: HashMap::default(),
        locations: vec![0; profile.names.len() + profile.sites.len() + 2],
    };
    writer.string("");
    let mut out = GzEncoder::new(out, Compression::fast());
    for track in &profile.tracks {
        writer.write_samples(track, &mut out)?;
    }
    out.write_all(&writer.finish().encode_to_vec())?;
    out.finish().map(drop)
}

struct Writer<'a> {
    profile: &'a Profile,
    tables: Tables,
    strings: HashMap<&'a str, u64>,
    /// For each method, site and stand-in, in that order: its location, or zero.
    locations: Vec<u32>,
}

impl<'a> Writer<'a> {
    fn write_samples(&mut self, track: &'a Track, out: &mut impl Write) -> io::Result<()> {
        let spans = track.spans.iter().map(|span| ("span", span));
        let labels = [("process", &track.process), ("thread", &track.thread)].into_iter().chain(spans);
        let labels: Vec<_> =
            labels.filter(|(_, text)| !text.is_empty()).map(|(key, text)| self.label(key, text)).collect();
        let (mut sample, mut path, mut encoded) = (Sample::default(), Vec::new(), Vec::new());
        for node in &track.tree.nodes {
            path.truncate(node.depth as usize);
            let location = self.location(node.frame);
            let Amounts { calls, self_ns, objects, bytes } = node.own;
            if node.own != Amounts::default() {
                sample.labels.clone_from(&labels);
                let mut callers = path.iter().rev();
                if let Frame::Site(site) = node.frame {
                    // A site's location is a line of its method, and so replaces that frame.
                    callers.next();
                    sample.labels.push(self.label("type", &self.profile[site].type_name));
                }
                sample.locations.clear();
                sample.locations.extend([&location].into_iter().chain(callers));
                sample.values.clear();
                sample.values.extend(
                    [calls, self_ns, objects, bytes].map(|value| value.try_into().unwrap_or(i64::MAX)),
                );
                message::encode(SAMPLE_FIELD, &sample, &mut encoded);
            }
            path.push(location);
            if encoded.len() >= 1 << 18 {
                out.write_all(&encoded)?;
                encoded.clear();
            }
        }
        out.write_all(&encoded)
    }

    fn finish(mut self) -> Tables {
        let profile = self.profile;
        let sample_types =
            SAMPLE_TYPES.map(|(name, unit)| ValueType { name: self.string(name), unit: self.string(unit) });
        let first = profile.processes.first();
        let file = self.string(first.map_or("", |process| &process.name));
        let durations =
            profile.processes.iter().map(|process| process.during.end.saturating_sub(process.during.start));
        Tables {
            sample_types: sample_types.into(),
            mappings: vec![Mapping { id: 1, file, has_functions: true }],
            time_nanos: first.map_or(0, |process| process.start_unix_ns),
            duration_nanos: durations.fold(0, u64::saturating_add),
            comments: profile.remarks().map(|remark| self.string(remark)).collect(),
            default_sample_type: self.string(if profile.methods.is_empty() { "alloc_space" } else { "wall" }),
            ..self.tables
        }
    }

    fn label(&mut self, key: &'a str, text: &'a str) -> Label {
        Label { key: self.string(key), text: self.string(text) }
    }

    fn string(&mut self, text: &'a str) -> u64 {
        *self.strings.entry(text).or_insert_with(|| {
            self.tables.strings.push(text.to_owned());
            self.tables.strings.len() as u64 - 1
        })
    }

    /// Any frame but a site also gets a function, with the same id.
    fn location(&mut self, frame: Frame) -> u64 {
        let profile = self.profile;
        let slot = match frame {
            Frame::Method(name) => name.0 as usize,
            Frame::Site(site) => profile.names.len() + site.0 as usize,
            Frame::Folded => self.locations.len() - 2,
            Frame::Others => self.locations.len() - 1,
        };
        if self.locations[slot] != 0 {
            return self.locations[slot].into();
        }
        let line = if let Frame::Site(site) = frame {
            Line {
                function: self.location(Frame::Method(profile[site].method)),
                line: profile[site].line.unwrap_or(0),
            }
        } else {
            let known = if let Frame::Method(name) = frame { Some(&profile[name]) } else { None };
            let id = self.tables.locations.len() as u64 + 1;
            let name = self.string(profile.label(frame));
            let file = self.string(known.and_then(|name| name.file.as_deref()).unwrap_or_default());
            let start_line = known.and_then(|name| name.line).unwrap_or(0);
            self.tables.functions.push(Function { id, name, file, start_line });
            Line { function: id, line: start_line }
        };
        let id = self.tables.locations.len() as u64 + 1;
        self.tables.locations.push(Location { id, mapping: 1, line: Some(line) });
        self.locations[slot] = id as u32;
        id
    }
}
