//! Spans: named stretches of the run, for the whole process. They nest.
//!
//! Each change is a `SpanSwitch` on a list in the file. A thread remembers the last one that it has
//! seen, and at its next probe moves its open frames from tree to tree at the moments on that list.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering};

use dexlathe_capture::layout::{Ref, SpanSwitch, Text};

use crate::coverage::Coverage;
use crate::process::Process;
use crate::store::{Base, Block, Mapped};
use crate::sys::{self, Lock};
use crate::tree::Tree;
use crate::{clock, limits, probes};

pub struct Spans {
    base: Base,
    /// The newest switch.
    latest: AtomicU32,
    book: Lock<Book>,
}

struct Book {
    block: Block,
    /// Each span with its parent and name, sorted by those.
    known: Vec<(Ref, Vec<u8>, Ref)>,
    open: Vec<Ref>,
    coverage: Option<Coverage>,
}

impl Book {
    fn innermost(&self) -> Ref {
        self.open.last().copied().unwrap_or_default()
    }

    fn find_or_add(&mut self, name: Vec<u8>) -> Option<Ref> {
        let parent = self.innermost();
        let wanted = (parent.offset, name.as_slice());
        match self.known.binary_search_by(|(parent, name, _)| (parent.offset, name.as_slice()).cmp(&wanted)) {
            Ok(at) => Some(self.known[at].2),
            Err(at) => {
                self.known.try_reserve(1).ok().filter(|()| self.known.len() < limits::SPANS)?;
                let span = self.block.add_text(Text::SPAN, parent, b"", &name)?;
                self.known.insert(at, (parent, name, span));
                Some(span)
            }
        }
    }
}

impl Spans {
    pub fn new(mut block: Block) -> Option<Self> {
        let first = block.add(SpanSwitch { at: clock::now(), ..Default::default() })?;
        let base = block.store.base;
        let book = Lock::new(Book { block, known: Vec::new(), open: Vec::new(), coverage: None });
        Some(Self { base, latest: AtomicU32::new(first.offset), book })
    }

    /// Has what ran split by span from now on.
    pub fn split(&self, coverage: Coverage) {
        self.book.with(|book| book.coverage = Some(coverage));
    }

    pub fn begin(&self, process: &Process, name: Vec<u8>) {
        self.change(process, |book| {
            // Spans stop when paths do, so that they cannot take the room of the totals.
            let room = process.store.has_room(crate::store::Purpose::Path);
            let span = if room { book.find_or_add(name) } else { None }.unwrap_or_else(|| {
                process.store.count_dropped_mark();
                book.innermost()
            });
            sys::try_push(&mut book.open, span);
        });
    }

    pub fn end(&self, process: &Process) {
        self.change(process, |book| _ = book.open.pop());
    }

    /// Gives the innermost span another name. One that later begins under its old name is a new span.
    pub fn rename(&self, name: &[u8]) {
        self.book.with(|book| {
            let span = book.innermost();
            if span != Ref::NONE {
                book.known.retain(|known| known.2 != span);
                book.block.add_text(Text::SPAN_NAME, span, b"", name);
            }
        });
    }

    fn change(&self, process: &Process, edit: impl FnOnce(&mut Book)) {
        self.book.with(|book| {
            edit(book);
            let mut latest = self.switch(Ref { offset: self.latest.load(Ordering::Relaxed) });
            if latest.span == book.innermost() {
                return;
            }
            book.coverage.iter_mut().for_each(|coverage| coverage.collect(latest.span));
            let switch = SpanSwitch { span: book.innermost(), at: clock::now(), ..Default::default() };
            let Some(added) = book.block.add(switch) else { return process.store.count_dropped_mark() };
            latest.next = added;
            self.latest.store(added.offset, Ordering::SeqCst);
            process.threads.interrupt_all();
        });
        probes::tree();
    }

    fn switch(&self, at: Ref) -> Mapped<SpanSwitch> {
        self.base.get(at)
    }

    /// Takes the calling thread's tree through the switches that it has not seen.
    pub fn catch_up(&self, tree: &mut Tree) {
        let latest = Ref { offset: self.latest.load(Ordering::SeqCst) };
        let Some(mut seen) = tree.seen_switch.filter(|&seen| seen != latest) else { return };
        let began = clock::now();
        if !tree.is_idle() {
            for replayed in 0..=limits::REPLAYED_SWITCHES {
                seen = self.switch(seen).next;
                if seen == latest {
                    break;
                }
                let SpanSwitch { span, at, .. } = *self.switch(seen);
                tree.move_to(if replayed < limits::REPLAYED_SWITCHES { span } else { Ref::NONE }, at);
            }
        }
        tree.move_to(self.switch(latest).span, self.switch(latest).at);
        tree.seen_switch = Some(latest);
        tree.charge_since(began);
    }
}
