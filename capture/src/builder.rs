//! Synthetic captures, for tests and benchmarks.

use std::ops::Range;

use scroll::ctx::{TryFromCtx, TryIntoCtx};
use scroll::{Endian, LE, Pread, Pwrite};

use crate::layout::{self, CELL, COST_SCALE, Head, Header, Link, Record, Ref, Text};
use crate::{Flat, MethodId, ProbeCost, SiteId};

/// The tick at which recording begins. A tick is a nanosecond, and zero would mean "never".
const START: u64 = 1_000_000_000;
const STATUS: Ref = Ref { offset: CELL as u32 };

/// Writes a capture record by record. Probes cost nothing unless [`Builder::cost`] says otherwise.
pub struct Builder {
    bytes: Vec<u8>,
}

impl Builder {
    /// Starts a capture. Its boot clock reads one second when recording begins.
    pub fn new(build_id: [u8; 16], pid: u32, process_name: &str) -> Self {
        let mut builder = Self { bytes: vec![0; CELL] };
        let (magic, version, ticks_per_second) = (layout::MAGIC, layout::VERSION, 1_000_000_000);
        let header = Header { magic, version, pid, build_id, ticks_per_second, ..Default::default() };
        builder.write(Ref::NONE, Header { start: START, ..header });
        builder.push(layout::Status::default());
        builder.text(Text::PROCESS_NAME, Ref::NONE, "", process_name);
        let pair = layout::ClockPair::default();
        builder.push(layout::ClockPair { ticks: START, monotonic_ns: START, boot_ns: START, ..pair });
        builder
    }

    /// Adds a condition of the run.
    pub fn condition(&mut self, key: &str, value: &str) {
        self.text(Text::CONDITION, Ref::NONE, key, value);
    }

    /// Sets what probes cost.
    pub fn cost(&mut self, cost: ProbeCost) {
        let [inside, outside, untimed, allocation] =
            [cost.inside_ns, cost.outside_ns, cost.untimed_ns, cost.allocation_ns]
                .map(|ns| (ns * COST_SCALE as f64) as u32);
        self.push(layout::Cost {
            inside,
            outside,
            untimed,
            allocation,
            sampled: inside,
            ..Default::default()
        });
    }

    /// Sets how many calls and allocations were not counted.
    pub fn dropped(&mut self, dropped: u64) {
        self.edit(STATUS, |status: &mut layout::Status| status.dropped = dropped);
    }

    /// Adds a thread.
    pub fn thread(&mut self, tid: u32, name: &str) -> Ref {
        let thread = self.push(layout::Thread { tid, lives: 1, ..Default::default() });
        self.text(Text::THREAD_NAME, thread, "", name);
        thread
    }

    /// Adds a span that was open `during` a stretch.
    pub fn span(&mut self, name: &str, parent: Option<Ref>, during: Range<u64>) -> Ref {
        let parent = parent.unwrap_or_default();
        let added = self.text(Text::SPAN, parent, "", name);
        for (span, at) in [(added, during.start), (parent, during.end)] {
            self.push(layout::SpanSwitch { span, at: START + at, ..Default::default() });
        }
        added
    }

    /// Adds a tree for a thread, and returns its root.
    pub fn tree(&mut self, thread: Ref, span: Option<Ref>) -> Ref {
        let link = Link { owner: thread, key: span.unwrap_or_default().offset };
        self.push(layout::Root { link, ..Default::default() })
    }

    /// Adds a node below a root or a node: `calls` calls that took `raw_ns`, callees and probes included.
    pub fn calls(&mut self, parent: Ref, method: MethodId, calls: u64, raw_ns: u64) -> Ref {
        let link = Link { owner: parent, key: method.0 };
        self.push(layout::Node { link, timed: calls, ticks: raw_ns, ..Default::default() })
    }

    /// Gives a node more calls that were only counted, and took about `each_ns`.
    pub fn untimed_calls(&mut self, node: Ref, calls: u64, each_ns: u64) {
        self.edit(node, |node: &mut layout::Node| node.untimed = calls);
        let link = Link { owner: node, key: 0 };
        self.push(layout::Samples { link, calls: 1, ticks: each_ns, ..Default::default() });
    }

    /// Says that `folded_ns` of a node's time went to folded calls.
    pub fn fold(&mut self, node: Ref, folded_ns: u64) {
        self.edit(node, |node: &mut layout::Node| node.folded = folded_ns);
    }

    /// Adds one method's folded calls to a tree.
    pub fn flat(&mut self, root: Ref, flat: Flat) {
        let Flat { method, calls, total_ns: ticks, self_ns: self_ticks } = flat;
        let link = Link { owner: root, key: method.0 };
        self.push(layout::Flat { link, calls, ticks, self_ticks, ..Default::default() });
    }

    /// Adds allocations to a node or a root. `bytes` and `length` are zero except for `new-array`.
    pub fn allocations(&mut self, owner: Ref, site: SiteId, count: u64, bytes: u64, length: u64) -> Ref {
        let link = Link { owner, key: site.0 };
        self.push(layout::Allocation { link, count, bytes, length, ..Default::default() })
    }

    /// Adds a call to the timeline of a tree's thread.
    pub fn long_call(&mut self, root: Ref, method: MethodId, depth: u32, during: Range<u64>) {
        let tid = self.read::<layout::Thread>(self.read::<layout::Root>(root).link.owner).tid;
        let link = Link { owner: root, key: method.0 };
        let (start, end) = (START + during.start, START + during.end);
        self.push(layout::LongCall { tid, link, start, end, depth, ..Default::default() });
    }

    /// Adds an event of one of [`layout::Event`]'s kinds. It takes calls and allocations as a root does.
    pub fn event(&mut self, kind: u32, text: &str, during: Range<u64>) -> Ref {
        let (end, duration_ns) = (START + during.end, during.end - during.start);
        let event = self.push(layout::Event { kind, end, duration_ns, ..Default::default() });
        self.text(Text::EVENT, event, "", text);
        event
    }

    /// Leaves a call open since `start_ns`, as its thread's innermost frame. Open its callers first.
    pub fn open(&mut self, thread: Ref, node: Ref, start_ns: u64) {
        self.edit(node, |node: &mut layout::Node| node.start = START + start_ns);
        self.edit(thread, |thread: &mut layout::Thread| {
            thread.current = node;
            thread.depth += 1;
        });
    }

    /// Says when the process exited.
    pub fn exit(&mut self, at_ns: u64) {
        self.edit(Ref::NONE, |header: &mut Header| header.end = START + at_ns);
    }

    /// The file's bytes.
    pub fn finish(mut self) -> Vec<u8> {
        let length = self.bytes.len() as u32;
        self.edit(STATUS, |status: &mut layout::Status| status.length = length);
        self.bytes
    }

    fn grow(&mut self, cells: u16) -> Ref {
        let offset = self.bytes.len();
        self.bytes.resize(offset + usize::from(cells) * CELL, 0);
        Ref { offset: offset.try_into().expect("a capture is under 4 GiB") }
    }

    fn push<R: Record + TryIntoCtx<Endian, Error = scroll::Error>>(&mut self, record: R) -> Ref {
        let at = self.grow(1);
        self.write(at, record);
        self.write(at, Head { tag: R::TAG, cells: 1 });
        at
    }

    fn text(&mut self, tag: u16, owner: Ref, key: &str, value: &str) -> Ref {
        let text = Text::new(tag, owner, key.as_bytes(), value.as_bytes()).expect("text is under 4 MiB");
        let at = self.grow(text.head.cells);
        self.write(at, text);
        self.bytes[at.offset as usize + size_of::<Text>()..][..key.len() + value.len()]
            .copy_from_slice([key, value].concat().as_bytes());
        at
    }

    fn read<T: for<'a> TryFromCtx<'a, Endian, Error = scroll::Error>>(&self, at: Ref) -> T {
        self.bytes.pread_with(at.offset as usize, LE).expect("the record is this builder's")
    }

    fn write(&mut self, at: Ref, value: impl TryIntoCtx<Endian, Error = scroll::Error>) {
        self.bytes.pwrite_with(value, at.offset as usize, LE).expect("the record is this builder's");
    }

    fn edit<T>(&mut self, at: Ref, change: impl FnOnce(&mut T))
    where
        T: for<'a> TryFromCtx<'a, Endian, Error = scroll::Error> + TryIntoCtx<Endian, Error = scroll::Error>,
    {
        let mut value = self.read(at);
        change(&mut value);
        self.write(at, value);
    }
}
