//! Captures of a made-up app, whose every figure a test can choose.

use std::fs::{self, File};

use dexlathe_capture::layout::Event;
use dexlathe_capture::{Builder, Flat, MethodId, SiteId};
use dexlathe_symbols::{self as symbols, CallKind, Chunk, Frame, Mapping, MethodName, Probing, Size};

use crate::support::Project;

pub const MS: u64 = 1_000_000;
const BUILD: [u8; 16] = [8; 16];

pub const LOAD: &str = "shop.Cart.load(int)";
pub const PARSE: &str = "json.Reader.parse(byte[])";
pub const INIT: &str = "json.Tables.<clinit>()";
pub const DRAW: &str = "shop.ui.Row.draw()";
const METHODS: [&str; 7] =
    ["shop.App.main()", LOAD, PARSE, INIT, DRAW, "shop.ui.Row.measure()", "shop.Idle.never()"];

/// One run. In `startup`, `main` calls `LOAD`, which calls `PARSE`. Then it draws.
#[derive(Clone, Copy)]
pub struct Figures {
    pub parses: u64,
    pub parse_ms: u64,
    pub draws: u64,
    pub inits: u64,
    pub slow_frames: u64,
    /// What every time is multiplied by.
    pub slowness: u64,
    pub dropped: u64,
    pub device: &'static str,
    /// Whether `PARSE` has probes.
    pub parse: Probing,
    pub filters: &'static str,
    /// The span in which it draws.
    pub draw_span: Option<&'static str>,
    /// Calls of `Thread.sleep`, whose paths were folded away.
    pub sleeps: u64,
}

pub const USUAL: Figures = Figures {
    parses: 1000,
    parse_ms: 40,
    draws: 9000,
    inits: 1,
    slow_frames: 1,
    slowness: 1,
    dropped: 0,
    device: "Pixel",
    parse: Probing::Timed,
    filters: "default",
    draw_span: None,
    sleeps: 0,
};

fn capture(run: u64, figures: Figures) -> Vec<u8> {
    let id = |name| MethodId(METHODS.iter().position(|&own| own == name).unwrap() as u32);
    // Runs differ a little.
    let time = |ms: u64| ms * MS * figures.slowness + run % 3 * 1000 * ms;
    let (pid, parse_ms) = (100 + run as u32, figures.parse_ms);
    let mut capture = Builder::new(BUILD, pid, "shop");
    capture.condition("api", "34");
    capture.condition("device", figures.device);
    capture.condition("filters", figures.filters);
    capture.dropped(figures.dropped);
    let main = capture.thread(pid, "main");

    let startup = capture.span("startup", None, 0..time(25 + parse_ms));
    capture.event(Event::STARTUP, "", 0..time(25 + parse_ms));
    let root = capture.tree(main, Some(startup));
    let top = capture.calls(root, MethodId(0), 1, time(25 + parse_ms));
    capture.calls(top, id(INIT), figures.inits, time(5));
    let load = capture.calls(top, id(LOAD), 1, time(10 + parse_ms));
    capture.allocations(load, SiteId(0), figures.parses, 0, 0);
    if figures.parse == Probing::Timed {
        capture.calls(load, id(PARSE), figures.parses, time(parse_ms));
    }

    let span = figures.draw_span.map(|name| capture.span(name, None, 1000 * MS..2000 * MS));
    let root = capture.tree(main, span);
    if figures.sleeps > 0 {
        let method = MethodId(METHODS.len() as u32);
        capture.flat(root, Flat { method, calls: figures.sleeps, total_ns: MS, self_ns: MS });
    }
    let draw = capture.calls(root, id(DRAW), figures.draws, time(30));
    capture.calls(draw, MethodId(5), 10, time(10));
    for frame in 0..figures.slow_frames {
        let start = (1000 + frame * 100) * MS;
        let frame = capture.event(Event::SLOW_FRAME, "", start..start + 20 * MS);
        capture.calls(frame, id(DRAW), 1, 20 * MS);
    }
    capture.finish()
}

impl Project {
    /// Fills `folder` with a capture for each run, and their symbol file.
    pub fn make_up(&self, folder: &str, runs: &[Figures]) {
        _ = fs::remove_dir_all(self.path(folder));
        for (run, &figures) in (0..).zip(runs) {
            self.write(&format!("{folder}/{run}.dlcap"), capture(run, figures));
        }
        let frame = |name| Frame { method: MethodName::parse(name), file: None, line: None };
        let mut chunk = Chunk::default();
        for name in METHODS {
            let probing = if name == PARSE { runs[0].parse } else { Probing::Timed };
            chunk.push_method(symbols::MethodSymbol { start: frame(name), probing });
        }
        if runs[0].sleeps > 0 {
            let (start, probing) = (frame("java.lang.Thread.sleep(long)"), Probing::Called(CallKind::Wait));
            chunk.push_method(symbols::MethodSymbol { start, probing });
        }
        let (container, size) = (symbols::MethodId(2), Size::Exact(24));
        chunk.push_site(symbols::SiteSymbol {
            container,
            frame: frame(PARSE),
            type_name: "json.Token",
            size,
        });
        let file = File::create(self.path(folder).join("app.symbols")).unwrap();
        symbols::write_symbols(file, BUILD, [&chunk], &Mapping::default()).unwrap();
    }
}
