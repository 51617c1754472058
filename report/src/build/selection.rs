//! Which part of the captures a profile covers.

use std::collections::BTreeSet;

use dexlathe_capture::{self as capture, Capture, SpanId};
use dexlathe_symbols::Filter;

use crate::Error;
use crate::sources::Source;

/// Which part of the captures a profile covers. The default is all of them.
///
/// An empty list selects everything. A process, thread or span is given by its name, in which a `*` at
/// either end stands for any text; a process or thread also by its id.
#[derive(Debug, Default)]
pub struct Selection {
    /// The processes. `:remote` stands for `com.example:remote`.
    pub processes: Vec<String>,
    /// The threads.
    pub threads: Vec<String>,
    /// The spans, each with those inside it.
    pub spans: Vec<String>,
    /// The methods, and the allocation sites written in them. Their figures do not change.
    pub methods: Filter,
    /// How many of the heaviest methods, and of the heaviest sites, to keep.
    pub top: Option<usize>,
    /// Saves the work of merging call paths, for a format that shows none.
    pub without_paths: bool,
}

/// A selected capture, with what is selected in it.
pub(crate) struct Part<'a> {
    pub source: &'a Source,
    pub capture: &'a Capture,
    /// Counted among the runs that have a selected part.
    pub run: usize,
    threads: Vec<bool>,
    /// By the agent's own numbers.
    pub agent_threads: Vec<bool>,
    /// `None` selects all time, in a span or not.
    pub spans: Option<Vec<bool>>,
}

impl Part<'_> {
    pub fn has_span(&self, span: Option<SpanId>) -> bool {
        self.spans.as_ref().is_none_or(|spans| span.is_some_and(|span| spans[span.index()]))
    }

    pub fn threads(&self) -> impl Iterator<Item = &capture::Thread> {
        self.capture
            .threads
            .iter()
            .zip(&self.threads)
            .filter(|(_, selected)| **selected)
            .map(|(thread, _)| thread)
    }

    pub fn trees(&self) -> impl Iterator<Item = &capture::Tree> {
        self.capture.trees.iter().filter(|tree| self.threads[tree.thread.index()] && self.has_span(tree.span))
    }
}

impl Selection {
    pub(super) fn parts<'a>(&self, sources: &'a [Source]) -> Result<Vec<Part<'a>>, Error> {
        let mut processes = Choice::new("process", &self.processes);
        let mut threads = Choice::new("thread", &self.threads);
        let mut spans = Choice::new("span", &self.spans);
        let mut parts: Vec<Part> = Vec::new();
        for source in sources {
            let capture = &source.capture;
            if !processes.takes(&capture.process.name, Some(capture.process.pid)) {
                continue;
            }
            let mut in_span = Vec::new();
            for span in &capture.spans {
                in_span
                    .push(spans.takes(&span.name, None) || span.parent.is_some_and(|id| in_span[id.index()]));
            }
            let names = capture.agent.iter().flat_map(|agent| &agent.threads);
            let agent_threads: Vec<_> = names.map(|name| threads.takes(name, None)).collect();
            let threads: Vec<_> =
                capture.threads.iter().map(|own| threads.takes(&own.name, Some(own.tid))).collect();
            // A run without the thread or span has no figure for it, which is not a figure of zero.
            let lacks = |wanted: &[String], taken: &[bool]| !wanted.is_empty() && !taken.contains(&true);
            if lacks(&self.threads, &threads) && !agent_threads.contains(&true)
                || lacks(&self.spans, &in_span)
            {
                continue;
            }
            let run = parts.last().map_or(0, |last| last.run + usize::from(last.source.run != source.run));
            parts.push(Part {
                source,
                capture,
                run,
                threads,
                agent_threads,
                spans: (!self.spans.is_empty()).then_some(in_span),
            });
        }
        [processes, threads, spans].iter().try_for_each(Choice::check)?;
        Ok(parts)
    }
}

/// The names that were asked for, and those that were on offer.
struct Choice<'a> {
    kind: &'static str,
    wanted: Vec<(&'a str, bool)>,
    known: BTreeSet<&'a str>,
}

impl<'a> Choice<'a> {
    fn new(kind: &'static str, wanted: &'a [String]) -> Self {
        Self {
            kind,
            wanted: wanted.iter().map(|name| (name.as_str(), false)).collect(),
            known: BTreeSet::new(),
        }
    }

    fn takes(&mut self, name: &'a str, id: Option<u32>) -> bool {
        self.known.insert(name);
        let mut taken = self.wanted.is_empty();
        for (wanted, found) in &mut self.wanted {
            let core = wanted.trim_matches('*');
            let named = match (wanted.starts_with(['*', ':']), wanted.ends_with('*')) {
                (true, true) => name.contains(core),
                (true, false) => name.ends_with(core),
                (false, true) => name.starts_with(core),
                (false, false) => name == core,
            };
            if named || id.is_some() && wanted.parse().ok() == id {
                (taken, *found) = (true, true);
            }
        }
        taken
    }

    fn check(&self) -> Result<(), Error> {
        const SHOWN: usize = 30;
        let Some(&(wanted, _)) = self.wanted.iter().find(|(_, found)| !found) else { return Ok(()) };
        let mut known: Vec<_> = self.known.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
        match self.known.len() {
            0 => known.push("none".into()),
            1..=SHOWN => {}
            all => known.push(format!("and {} more", all - SHOWN)),
        }
        Err(Error::NothingSelected { kind: self.kind, wanted: wanted.to_owned(), known: known.join(", ") })
    }
}
