//! One thread's calling-context trees, one for each span.
//!
//! A node is open at most once at a time, so the tree is its own stack: a node holds the start of its
//! open call, and its owner is the frame below. Calls that the tree does not take go to [`fold`].
//! A token is the number of frames that were open before the call.

mod excerpt;
mod fold;
mod index;
mod sampling;
mod timeline;

use alloc::vec::Vec;
use core::iter;

use dexlathe_capture::layout::{Allocation, FOLDED, Link, Node, Record, Ref, Root, Text, Thread};

use self::excerpt::Ledger;
use self::fold::Fold;
use self::index::Index;
pub use self::sampling::Trial;
use self::timeline::Timeline;
use crate::clock::{self, Rate};
use crate::store::{Block, Mapped, Purpose, Store};
use crate::{cost, limits, sys};

/// The token of a call that has no frame. Closing it closes nothing.
pub const UNRECORDED: i32 = i32::MAX;

// The top bits of a key tell apart the kinds of record that one owner can have.
const SITE: u32 = 1 << 30;
const FOLDED_SITE: u32 = SITE | FOLDED;
/// Under a root, with a method: its flat totals. Under a node, alone: its samples.
const TOTALS: u32 = FOLDED;

/// The thresholds of [`limits`] in ticks.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub long_call: u64,
    /// Methods from this id on have every call timed.
    estimated_below: u32,
    brief: u64,
    slow_sample: u64,
    slow_sample_cap: u64,
    worth_watching: u64,
}

impl Tuning {
    pub fn new(rate: Rate, estimated_below: u32) -> Self {
        Self {
            long_call: rate.ticks(limits::LONG_CALL_NS),
            estimated_below,
            brief: rate.ticks(limits::BRIEF_NS),
            slow_sample: rate.ticks(limits::SLOW_SAMPLE_NS),
            slow_sample_cap: rate.ticks(limits::SLOW_SAMPLE_CAP_NS),
            worth_watching: rate.ticks(limits::WORTH_WATCHING_NS),
        }
    }
}

#[repr(C)] // What probes read comes first.
pub struct Tree {
    /// The thread's record has a copy of this, and while calls are folded of `depth`. These are a load nearer.
    current: Ref,
    depth: u32,
    thread: Mapped<Thread>,
    index: Index,
    fold: Fold,
    tuning: Tuning,
    block: Block,
    thread_ref: Ref,
    root: Ref,
    timeline: Timeline,
    /// Only for a thread that takes excerpts.
    ledger: Option<Ledger>,
    random: u32,
    /// About how many more calls until the probes' cost is measured again.
    until_measuring: u64,
    /// In the scratch tree, the measured node's timed calls and ticks when the trial began.
    trial_start: (u64, u64),
    /// The last span switch that it has followed. None in the scratch tree, which follows none.
    pub seen_switch: Option<Ref>,
}

impl Tree {
    pub fn new(store: &'static Store, tuning: Tuning, tid: u32, name: &[u8]) -> Option<Self> {
        let (mut block, mut index) = (Block::new(store), Index::new(store.base)?);
        let thread_ref = block.add(Thread { tid, lives: 1, ..Default::default() })?;
        block.add_text(Text::THREAD_NAME, thread_ref, b"", name)?;
        let root = block.add(Root { link: Link { owner: thread_ref, key: 0 }, ..Default::default() })?;
        index.insert(root);
        let mut thread = store.base.get::<Thread>(thread_ref);
        thread.current = root;
        Some(Self {
            current: root,
            depth: 0,
            thread,
            index,
            tuning,
            block,
            thread_ref,
            root,
            fold: Fold::new(root),
            timeline: Timeline::default(),
            ledger: None,
            random: tid | (1 << 31),
            until_measuring: cost::FIRST_GAP,
            trial_start: (0, 0),
            seen_switch: Some(Ref::NONE),
        })
    }

    #[inline(always)]
    fn get<R>(&self, record: Ref) -> Mapped<R> {
        self.index.base.get(record)
    }

    #[inline(always)]
    fn is_folded(&self) -> bool {
        self.fold.is_open()
    }

    pub fn is_idle(&self) -> bool {
        self.depth == 0
    }

    /// Opens a frame on a path that the tree already has.
    #[inline(always)]
    pub fn try_enter(&mut self, method: u32) -> Option<i32> {
        if self.is_folded() {
            return None;
        }
        let at = self.index.find(Link { owner: self.current, key: method })?;
        let (token, mut node) = (self.push(at), self.get::<Node>(at));
        if node.untimed as u16 != node.due {
            node.untimed += 1;
        } else {
            sys::unlikely();
            node.timed += 1;
            node.start = clock::now();
        }
        Some(token)
    }

    #[inline(always)]
    fn push(&mut self, node: Ref) -> i32 {
        let token = self.depth;
        self.depth = token + 1;
        self.move_into(node);
        token as i32
    }

    #[inline(always)]
    fn move_into(&mut self, node: Ref) {
        (self.current, self.thread.current) = (node, node);
    }

    /// Opens a frame on any path.
    pub fn enter(&mut self, method: u32) -> i32 {
        let token = self.child(method).and_then(|_| self.try_enter(method));
        token.or_else(|| self.enter_folded(method, None)).unwrap_or_else(|| {
            self.thread.dropped += 1;
            UNRECORDED
        })
    }

    /// The node for a call from the innermost frame, unless that call is to be folded.
    fn child(&mut self, method: u32) -> Option<Ref> {
        if self.is_folded() {
            return None;
        }
        let link = Link { owner: self.current, key: method };
        self.index.find(link).or_else(|| {
            let repeats = self.get::<Node>(link.owner).repeats;
            let purpose = if repeats > 0 { Purpose::Detail } else { Purpose::Path };
            let fits = self.depth < limits::DEPTH && repeats < limits::REPEATS;
            if !fits || self.fold.forced || !self.block.store.has_room(purpose) {
                return None;
            }
            let began = clock::now();
            let repeats = repeats + u8::from(self.path().any(|node| node.link.key == method));
            self.add_since(began, Node { link, repeats, ..Default::default() })
        })
    }

    /// The open nodes, innermost first.
    fn path(&self) -> impl Iterator<Item = Mapped<Node>> {
        let owner = |&at: &Ref| Some(self.get::<Node>(at).link.owner);
        let path = iter::successors(Some(self.current), owner).take_while(|&at| at != self.root);
        path.map(|at| self.get(at))
    }

    /// The record with this link, which `new` makes if there is none yet and room for it.
    #[inline]
    fn record<R: Record>(&mut self, link: Link, purpose: Purpose, new: impl FnOnce() -> R) -> Option<Ref> {
        self.index.find(link).or_else(|| {
            self.block.store.has_room(purpose).then(|| self.add_since(clock::now(), new())).flatten()
        })
    }

    #[cold]
    fn add_since<R: Record>(&mut self, began: u64, record: R) -> Option<Ref> {
        self.index.reserve()?;
        let added = self.block.add(record)?;
        self.index.insert(added);
        self.ledger.take_if(|ledger| ledger.add(self.index.base, added).is_none());
        self.charge_since(began);
        Some(added)
    }

    /// Marks the time since `began` as the recorder's own, so that no method is blamed for it.
    pub fn charge_since(&mut self, began: u64) {
        let ticks = clock::now().saturating_sub(began);
        if self.is_folded() {
            self.fold.charge(ticks);
        } else {
            self.get::<Node>(self.current).upkeep += ticks;
        }
    }

    #[inline(always)]
    pub fn is_innermost_node(&self, token: u32) -> bool {
        u64::from(self.depth) == u64::from(token) + 1 && !self.is_folded()
    }

    /// Closes the innermost frame, which is a node.
    #[inline(always)]
    pub fn exit_node(&mut self) {
        self.close_node(clock::now);
    }

    #[inline(always)]
    fn close_node(&mut self, now: impl FnOnce() -> u64) {
        let at = self.current;
        let mut node = self.get::<Node>(at);
        self.move_into(node.link.owner);
        self.depth -= 1;
        let start = node.start;
        if start == 0 {
            return;
        }
        sys::unlikely();
        let end = now().max(start);
        node.start = 0;
        node.ticks += end - start;
        self.thread.last = end;
        if end - start >= self.tuning.slow_sample
            || node.sampling != 0
            || node.timed % limits::REVIEW_CALLS == 0
        {
            self.after_notable_call(at, start, end);
        }
    }

    #[cold]
    #[inline(never)]
    extern "C" fn after_notable_call(&mut self, node: Ref, start: u64, end: u64) {
        self.review(node, end - start);
        self.note_if_long(self.get::<Node>(node).link.key, start, end);
    }

    /// Closes frames until `depth` are left.
    pub fn unwind(&mut self, depth: u32) {
        if self.depth > depth {
            self.unwind_at(depth, clock::now());
        }
    }

    /// Closes the innermost frame of `method`, and any deeper ones.
    pub fn unwind_through(&mut self, method: u32) {
        let in_tree = self.path().map(|node| node.link.key);
        let deeper = self.fold.methods().chain(in_tree).position(|open| open == method);
        if let Some(deeper) = deeper {
            self.unwind(self.depth.saturating_sub(deeper as u32 + 1));
        }
    }

    fn unwind_at(&mut self, depth: u32, now: u64) {
        while self.depth > depth {
            if self.is_folded() { self.close_folded(now) } else { self.close_node(|| now) }
        }
    }

    /// Counts an allocation that the innermost node has made before.
    #[inline(always)]
    pub fn try_allocate(&mut self, site: u32, bytes: u64, length: u32) -> Option<()> {
        if self.is_folded() {
            return None;
        }
        let record = self.index.find(Link { owner: self.current, key: site | SITE })?;
        self.count_allocation(record, bytes, length);
        Some(())
    }

    pub fn allocate(&mut self, site: u32, bytes: u64, length: u32) {
        let record = |tree: &mut Self, owner, kind, purpose| {
            let link = Link { owner, key: site | kind };
            tree.record(link, purpose, || Allocation { link, ..Default::default() })
        };
        let with_path = if self.is_folded() {
            self.fold.charge_allocation();
            None
        } else {
            record(self, self.current, SITE, Purpose::Path)
        };
        match with_path.or_else(|| record(self, self.root, FOLDED_SITE, Purpose::Totals)) {
            Some(record) => self.count_allocation(record, bytes, length),
            None => self.thread.dropped += 1,
        }
    }

    #[inline(always)]
    fn count_allocation(&mut self, record: Ref, bytes: u64, length: u32) {
        let mut record = self.get::<Allocation>(record);
        record.count += 1;
        record.bytes = record.bytes.wrapping_add(bytes);
        record.length = record.length.wrapping_add(length.into());
    }

    /// Moves the open frames to the tree of `span` at the tick `at`, without counting them again.
    pub fn move_to(&mut self, span: Ref, at: u64) {
        let at = self.path().map(|node| node.start).fold(at.max(self.thread.last), u64::max);
        let link = Link { owner: self.thread_ref, key: span.offset };
        self.block.skip_past(span);
        let root = self.record(link, Purpose::Totals, || Root { link, ..Default::default() });
        let Some(root) = root.filter(|&root| root != self.root) else { return self.thread.last = at };
        let methods = self.fold.methods().chain(self.path().map(|node| node.link.key));
        let Some(methods): Option<Vec<_>> = sys::try_collect(methods) else { return };

        self.unwind_at(0, at);
        self.mark_path();
        (self.root, self.thread.last) = (root, at);
        self.move_into(root);
        self.fold.marked = root;
        self.ledger.take_if(|ledger| ledger.visit(root).is_none());
        for &method in methods.iter().rev() {
            if let Some(node) = self.child(method) {
                self.push(node);
                self.get::<Node>(node).start = at;
            } else if self.enter_folded(method, Some(at)).is_none() {
                // The deeper frames' tokens are now past the depth, so closing them does nothing.
                break;
            }
        }
    }

    /// The thread has ended.
    pub fn retire(&mut self) {
        self.unwind(0);
        self.thread.end = clock::now();
    }

    /// Another thread takes over. Gives how many there have been.
    pub fn revive(&mut self, tid: u32) -> u32 {
        (self.thread.tid, self.thread.end) = (tid, 0);
        self.thread.lives = self.thread.lives.saturating_add(1);
        self.thread.lives
    }

    pub fn rename(&mut self, name: &[u8]) {
        self.block.add_text(Text::THREAD_NAME, self.thread_ref, b"", name);
    }
}
