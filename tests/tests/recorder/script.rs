//! Scripts of probes, and what a right capture of one must count.
//!
//! A step is three big-endian words: a letter and two operands. `Player.java` and `player.rs` play them.

use std::collections::BTreeMap;

use dexlathe_capture::Capture;

/// Calls by method, and objects, bytes and lengths by site.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    pub calls: BTreeMap<u32, u64>,
    pub sites: BTreeMap<u32, [u64; 3]>,
}

impl Counts {
    pub fn of(capture: &Capture) -> Self {
        let mut counts = Self::default();
        for tree in &capture.trees {
            let flat = tree.flat.iter().map(|flat| (flat.method, flat.calls));
            for (method, calls) in tree.nodes.iter().map(|node| (node.method, node.calls)).chain(flat) {
                *counts.calls.entry(method.0).or_default() += calls;
            }
            for row in &tree.allocations {
                counts.allocate(row.site.0, [row.count, row.bytes, row.length]);
            }
        }
        counts
    }

    pub fn events(&self) -> u64 {
        self.calls.values().chain(self.sites.values().map(|[count, ..]| count)).sum()
    }

    fn allocate(&mut self, site: u32, figures: [u64; 3]) {
        self.sites.entry(site).or_default().iter_mut().zip(figures).for_each(|(sum, more)| *sum += more);
    }
}

#[derive(Default)]
pub struct Script {
    pub bytes: Vec<u8>,
    pub counts: Counts,
    pub depth: u32,
}

impl Script {
    fn step(&mut self, letter: char, a: u32, b: u32) -> &mut Self {
        self.bytes.extend([letter.into(), a, b].map(u32::to_be_bytes).as_flattened());
        self
    }

    pub fn enter(&mut self, method: u32) -> &mut Self {
        *self.counts.calls.entry(method).or_default() += 1;
        self.depth += 1;
        self.step('e', method, 0)
    }

    /// Closes the frame that is `frames` from the top, `times` over, and never those above it.
    pub fn abandon(&mut self, frames: u32, times: u32) -> &mut Self {
        self.depth -= frames;
        self.step('x', frames, times)
    }

    pub fn exit(&mut self) -> &mut Self {
        self.abandon(1, 1)
    }

    pub fn call(&mut self, method: u32) -> &mut Self {
        self.enter(method).exit()
    }

    /// Catches an error that left `frames` open.
    pub fn catch(&mut self, frames: u32) -> &mut Self {
        self.depth -= frames;
        self.step('c', frames, 0)
    }

    pub fn object(&mut self, site: u32) -> &mut Self {
        self.counts.allocate(site, [1, 0, 0]);
        self.step('o', site, 0)
    }

    pub fn array(&mut self, site: u32, element_bytes: u32, length: i32) -> &mut Self {
        if let Ok(length) = u64::try_from(length) {
            let header = if element_bytes == 8 { 16 } else { 12 };
            let bytes = (header + u64::from(element_bytes) * length).next_multiple_of(8);
            self.counts.allocate(site, [1, bytes, length]);
        }
        self.step('a', dexlathe_runtime::array_site(site, element_bytes) as u32, length as u32)
    }

    pub fn sleep(&mut self, ms: u32) -> &mut Self {
        self.step('s', ms, 0)
    }

    pub fn begin_span(&mut self, name: char) -> &mut Self {
        self.step('[', name.into(), 0)
    }

    pub fn end_span(&mut self) -> &mut Self {
        self.step(']', 0, 0)
    }

    /// Plays `body` on `count` new threads at once, and waits for them.
    pub fn threads(&mut self, count: u32, body: &Self) -> &mut Self {
        for (&method, calls) in &body.counts.calls {
            *self.counts.calls.entry(method).or_default() += calls * u64::from(count);
        }
        for (&site, figures) in &body.counts.sites {
            self.counts.allocate(site, figures.map(|figure| figure * u64::from(count)));
        }
        self.step('t', count, body.bytes.len() as u32 / 4).bytes.extend(&body.bytes);
        self
    }

    /// A child process plays the rest of the script first, which must not count. Not on ART.
    pub fn fork(&mut self) -> &mut Self {
        self.step('f', 0, 0)
    }

    pub fn quit(&mut self) -> &mut Self {
        self.step('q', 0, 0)
    }

    pub fn kill(&mut self) -> &mut Self {
        self.step('k', 0, 0)
    }
}
