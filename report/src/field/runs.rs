//! Each run of a field build as an ordinary capture, so that every format shows it.

use dexlathe_capture::field::{FieldCapture, Incident, Kind, Trigger};
use dexlathe_capture::{
    Allocation, Capture, Event, EventKind, LongCall, MethodId, Node, NodeId, Process, SiteId, Thread,
    ThreadId, Tree,
};
use foldhash::HashMap;

use super::{Findings, Namer};
use crate::agent::Place;

const MS: u64 = 1_000_000;

/// What a profile needs beside the converted captures.
#[derive(Debug)]
pub struct Recorded {
    /// What the method ids of those captures stand for. A stack also has methods that are in no DEX of the app.
    pub methods: Vec<Place>,
    pub findings: Findings,
}

/// Gives a capture for each run. A stretch that comes twice counts once, and a check-in not at all.
pub fn convert(mut captures: Vec<FieldCapture>, namer: &Namer) -> (Vec<Capture>, Recorded) {
    captures.retain(|capture| capture.trigger != Trigger::CheckIn);
    captures.sort_by_key(|capture| (capture.run_id, capture.sequence, std::cmp::Reverse(capture.end_ms)));
    captures.dedup_by_key(|capture| (capture.run_id, capture.sequence));
    let runs: Vec<_> = captures.chunk_by(|one, next| one.run_id == next.run_id).collect();
    let mut converter = Converter { namer, methods: Vec::new(), ids: HashMap::default() };
    let converted = runs.iter().zip(1..).map(|(captures, pid)| converter.run(captures, pid)).collect();
    (converted, Recorded { methods: converter.methods, findings: Findings::new(&runs, namer) })
}

struct Converter<'n> {
    namer: &'n Namer,
    methods: Vec<Place>,
    ids: HashMap<String, MethodId>,
}

fn event(kind: EventKind, end_ns: u64, duration_ns: u64, text: String) -> Event {
    Event { kind, end_ns, duration_ns, unfinished: false, text, tree: Tree::default() }
}

impl Converter<'_> {
    fn run(&mut self, captures: &[FieldCapture], pid: u32) -> Capture {
        let first = &captures[0];
        let main = Thread { tid: pid, name: "main".into(), lives: 1, ..Thread::default() };
        let mut run = Capture {
            build_id: first.build_id,
            process: Process {
                pid,
                name: if first.is_side_process { "field build:side" } else { "field build" }.into(),
                duration_ns: captures.iter().map(|capture| capture.end_ms).max().unwrap_or(0) * MS,
                exited: true,
                ..Process::default()
            },
            conditions: vec![("version code".into(), first.version_code.to_string())],
            threads: vec![main, Thread { name: "any thread".into(), lives: 1, ..Thread::default() }],
            ..Capture::default()
        };
        let mut allocations = Vec::new();
        for capture in captures {
            run.losses.dropped_marks = run.losses.dropped_marks.saturating_add(capture.dropped);
            allocations.extend(capture.sites.iter().map(|site| Allocation {
                site: SiteId(site.id),
                count: site.allocated.count,
                bytes: site.allocated.array_bytes,
                ..Allocation::default()
            }));
            if let Some(ns) = capture.startup_ms.map(|ms| u64::from(ms) * MS) {
                run.events.push(event(EventKind::Startup, ns, ns, "to the first frame".into()));
            }
            capture.incidents.iter().for_each(|incident| self.add(incident, &mut run));
        }
        run.trees.push(Tree { thread: ThreadId(1), allocations, ..Tree::default() });
        run
    }

    fn add(&mut self, incident: &Incident, run: &mut Capture) {
        let kind = match incident.kind {
            Kind::Crash => return,
            Kind::SlowStart => None,
            Kind::SlowMessage => Some(EventKind::SlowMessage),
            Kind::SlowFrame => Some(EventKind::SlowFrame),
            Kind::Hang => Some(EventKind::Hang),
        };
        let (end_ns, duration_ns) = (incident.end_ms * MS, incident.duration_ms * MS);
        let (tree, cause) = (self.tree(incident), self.namer.cause(incident));
        if let Some(cause) = &cause {
            let (method, start_ns) = (self.id(cause), end_ns.saturating_sub(duration_ns));
            let call = LongCall { method, tid: run.process.pid, span: None, depth: 0, start_ns, duration_ns };
            run.threads[0].timeline.push(call);
        }
        run.trees.push(tree.clone());
        let text = match incident.kind {
            Kind::Hang => {
                self.namer.stack(incident.stack()).iter().map(|place| format!("{place}\n")).collect()
            }
            _ => cause.map(|cause| format!("in {cause}")).unwrap_or_default(),
        };
        let unfinished = incident.unfinished;
        run.events.extend(kind.map(|kind| Event {
            unfinished,
            tree,
            ..event(kind, end_ns, duration_ns, text)
        }));
    }

    /// The samples of an incident, merged by path. Nobody counted the calls.
    fn tree(&mut self, incident: &Incident) -> Tree {
        let (mut nodes, mut known) = (Vec::<Node>::new(), HashMap::default());
        for sample in &incident.samples {
            let (ns, mut parent) = (u64::from(sample.ms) * MS, None);
            for place in self.namer.stack(&sample.frames).iter().rev() {
                let method = self.id(place);
                let id = *known.entry((parent, method)).or_insert_with(|| {
                    nodes.push(Node { parent, method, ..Node::default() });
                    NodeId(nodes.len() as u32 - 1)
                });
                nodes[id.index()].total_ns += ns;
                nodes[id.index()].raw_ns += ns;
                parent = Some(id);
            }
            if let Some(innermost) = parent {
                nodes[innermost.index()].self_ns += ns;
            }
        }
        Tree { nodes, ..Tree::default() }
    }

    fn id(&mut self, place: &Place) -> MethodId {
        *self.ids.entry(place.method.clone()).or_insert_with(|| {
            self.methods.push(Place { line: None, ..place.clone() });
            MethodId(self.methods.len() as u32 - 1)
        })
    }
}
