//! From the agent's records to its model.

use scroll::{LE, Pread};

use super::layout::{self, COUNT_SCALE, FLOOR_UNIT, LIFETIME_STEP_NS};
use super::*;
use crate::layout::{CELL, Head, Record, Ref, Text};
use crate::read::Ticks;

/// What a cell turned out to hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Other,
    Class(ClassId),
    Method(MethodId),
    Frame(FrameId),
    Thread(ThreadId),
    Site(SiteId),
}

impl Slot {
    pub fn class(self) -> Option<ClassId> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }

    pub fn method(self) -> Option<MethodId> {
        if let Self::Method(method) = self { Some(method) } else { None }
    }

    fn frame(self) -> Option<FrameId> {
        if let Self::Frame(frame) = self { Some(frame) } else { None }
    }

    fn thread(self) -> Option<ThreadId> {
        if let Self::Thread(thread) = self { Some(thread) } else { None }
    }
}

/// By cell. While reading, only earlier records are known, which rules out cycles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slots(Vec<Slot>);

impl Slots {
    pub fn cell(&self, cell: u32) -> Slot {
        self.0.get(cell as usize).copied().unwrap_or(Slot::Other)
    }

    fn at(&self, at: Ref) -> Slot {
        self.cell(at.offset / CELL as u32)
    }
}

struct Reader<'a> {
    ticks: &'a Ticks,
    agent: Agent,
    slots: Slots,
    totals: layout::Totals,
    events: Vec<layout::Event>,
    /// The latest whole snapshot, where it lies, and its pieces.
    snapshot: Option<(layout::Snapshot, usize, Vec<&'a [u8]>)>,
}

/// Reads the records at `offsets`, each of which lies wholly within `bytes`.
pub fn read(bytes: &[u8], offsets: &[usize], ticks: &Ticks, damage: &mut Vec<String>) -> Option<Agent> {
    let slots = Slots(vec![Slot::Other; offsets.last()? / CELL + 1]);
    let (agent, totals, events) = Default::default();
    let mut reader = Reader { ticks, agent, slots, totals, events, snapshot: None };
    let mut unreadable = 0;
    for &at in offsets {
        let head: Head = bytes.pread_with(at, LE).ok()?;
        match reader.add(at, head.tag, bytes.get(at..at + usize::from(head.cells) * CELL)?) {
            Some(slot) => reader.slots.0[at / CELL] = slot,
            None => unreadable += 1,
        }
    }
    if unreadable > 0 {
        damage.push(format!("{unreadable} of the agent's records could not be read"));
    }
    Some(reader.finish())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Adds an item, and gives its index.
fn push<T>(items: &mut Vec<T>, item: T) -> u32 {
    items.push(item);
    items.len() as u32 - 1
}

impl<'a> Reader<'a> {
    fn add(&mut self, at: usize, tag: u16, bytes: &'a [u8]) -> Option<Slot> {
        match tag {
            layout::CLASS..=layout::REFERENCES => return self.add_text(bytes),
            layout::Totals::TAG => self.totals = bytes.pread_with(0, LE).ok()?,
            layout::Event::TAG => self.events.push(bytes.pread_with(0, LE).ok()?),
            layout::Frame::TAG => {
                let layout::Frame { caller, method, pc, line, .. } = bytes.pread_with(0, LE).ok()?;
                let (caller, method) = (self.slots.at(caller).frame(), self.slots.at(method).method());
                let frame = Frame { caller, method, pc, line: (line != 0).then_some(line) };
                return Some(Slot::Frame(FrameId(push(&mut self.agent.frames, frame))));
            }
            layout::Site::TAG => {
                let raw: layout::Site = bytes.pread_with(0, LE).ok()?;
                let [count, freed_count, lifetimes] =
                    [raw.count, raw.freed_count, raw.lifetimes].map(|sum| sum as f64 / COUNT_SCALE as f64);
                let site = Site {
                    origin: self.origin(raw.thread, raw.stack, raw.class)?,
                    count,
                    bytes: raw.bytes,
                    freed_count,
                    freed_bytes: raw.freed_bytes,
                    lifetimes_ns: lifetimes * LIFETIME_STEP_NS as f64,
                    survivors: Vec::new(),
                };
                return Some(Slot::Site(SiteId(push(&mut self.agent.sites, site))));
            }
            layout::History::TAG => {
                let history: layout::History = bytes.pread_with(0, LE).ok()?;
                let Slot::Site(site) = self.slots.at(history.site) else { return None };
                let site = &mut self.agent.sites[site.index()];
                let floors = history.floors.iter().take(self.totals.windows as usize);
                let last = (self.totals.pauses > 0).then(|| history.marked.saturating_sub(site.freed_bytes));
                site.survivors = floors.map(|&floor| u64::from(floor) * FLOOR_UNIT).chain(last).collect();
            }
            layout::Tally::TAG => {
                let raw: layout::Tally = bytes.pread_with(0, LE).ok()?;
                let [total_ns, self_ns, longest_ns] =
                    [raw.ticks, raw.self_ticks, raw.longest].map(|ticks| self.ticks.ns(ticks) as u64);
                let origin = self.origin(raw.thread, raw.stack, raw.class)?;
                let tally = Tally { origin, count: raw.count, total_ns, self_ns, longest_ns };
                match raw.kind {
                    layout::Tally::LOCK => self.agent.locks.push(tally),
                    layout::Tally::EXCEPTION => self.agent.exceptions.push(tally),
                    layout::Tally::CALL => self.agent.calls.push(tally),
                    _ => {}
                }
            }
            layout::Snapshot::TAG => match bytes.pread_with::<layout::Snapshot>(0, LE).ok()? {
                layout::Snapshot { complete: 0, .. } => self.agent.broken_snapshots += 1,
                snapshot => self.snapshot = Some((snapshot, at, Vec::new())),
            },
            _ => {}
        }
        Some(Slot::Other)
    }

    fn origin(&self, thread: Ref, stack: Ref, class: Ref) -> Option<Origin> {
        let [thread, stack, class] = [thread, stack, class].map(|at| self.slots.at(at));
        Some(Origin { thread: thread.thread()?, stack: stack.frame(), class: class.class() })
    }

    fn add_text(&mut self, bytes: &'a [u8]) -> Option<Slot> {
        let record: Text = bytes.pread_with(0, LE).ok()?;
        let (key, rest) = bytes[size_of::<Text>()..].split_at_checked(record.key_bytes as usize)?;
        let (value, owner) = (rest.get(..record.value_bytes as usize)?, self.slots.at(record.owner));
        Some(match record.head.tag {
            layout::CLASS => {
                let file = (!key.is_empty()).then(|| text(key));
                let class = Class { descriptor: text(value), file, ..Default::default() };
                Slot::Class(ClassId(push(&mut self.agent.classes, class)))
            }
            layout::METHOD => {
                let method = Method { class: owner.class()?, name: text(key), descriptor: text(value) };
                Slot::Method(MethodId(push(&mut self.agent.methods, method)))
            }
            layout::THREAD => Slot::Thread(ThreadId(push(&mut self.agent.threads, text(value)))),
            layout::FIELDS => {
                let mut supertypes =
                    key.chunks(4).map(|at| self.slots.at(at.pread_with(0, LE).ok()?).class());
                let mut words = value.split(|&byte| byte == 0).map(text);
                let class = &mut self.agent.classes[owner.class()?.index()];
                class.superclass = supertypes.next().flatten();
                class.interfaces = supertypes.flatten().collect();
                class.fields = std::iter::from_fn(|| words.next().zip(words.next())).collect();
                Slot::Other
            }
            _ => {
                let latest = self.snapshot.as_mut().filter(|(_, at, _)| *at == record.owner.offset as usize);
                latest.into_iter().for_each(|(.., pieces)| pieces.push(value));
                Slot::Other
            }
        })
    }

    fn event(&self, event: &layout::Event) -> Option<Event> {
        let subject = self.slots.at(event.subject);
        let what = match event.kind {
            layout::Event::PAUSE => Happening::Pause {
                duration_ns: self.ticks.ns(event.end.checked_sub(event.start)?) as u64,
                survivors: event.survivors,
            },
            layout::Event::THREAD_START => Happening::ThreadStart(subject.thread()?),
            layout::Event::THREAD_END => Happening::ThreadEnd(subject.thread()?),
            layout::Event::CLASS_LOAD => Happening::ClassLoad(subject.class()?),
            _ => return None,
        };
        (event.start != 0).then(|| Event { at_ns: self.ticks.moment(event.start), tid: event.tid, what })
    }

    fn finish(self) -> Agent {
        let mut events: Vec<_> = self.events.iter().filter_map(|event| self.event(event)).collect();
        events.sort_by_key(|event| event.at_ns);
        let Self { ticks, agent, slots, totals, snapshot, .. } = self;
        let [thread_starts, thread_ends, class_loads] = totals.events.map(u64::from);
        Agent {
            interval: totals.interval,
            stride: totals.stride,
            dropped: totals.dropped,
            events,
            counts: Counts {
                pauses: totals.pauses,
                pause_ns: ticks.ns(totals.pause_ticks) as u64,
                longest_pause_ns: ticks.ns(totals.longest_pause) as u64,
                thread_starts,
                thread_ends,
                class_loads,
            },
            snapshot: snapshot.map(|(record, _, pieces)| Snapshot {
                at_ns: ticks.moment(record.at),
                has_sites: record.has_sites != 0,
                packed: pieces.concat(),
                slots,
            }),
            ..agent
        }
    }
}
