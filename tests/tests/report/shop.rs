//! A made-up app, with a symbol file and captures of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use dexlathe_capture::layout::Event;
use dexlathe_capture::{Builder, Flat, MethodId, SiteId};
use dexlathe_symbols::{self as symbols, Chunk, Frame, Mapping, MethodName, Probing, Size};
use dexlathe_tests::dexlathe;
use serde_json::Value;
use tempfile::TempDir;

pub const BUILD: [u8; 16] = [1; 16];
pub const MS: u64 = 1_000_000;

pub const MAIN: &str = "shop.App.main(java.lang.String[])";
pub const LOAD: &str = "shop.Cart.load(int)";
pub const WALK: &str = "shop.Tree.walk()";
pub const PARSE: &str = "json.Reader.<init>(byte[])";
pub const POLL: &str = "shop.Sync.poll()";
/// It was inlined into both `LOAD` and `WALK`.
pub const MAKE: &str = "shop.Item.make()";
const SLEEP: &str = "java.lang.Thread.sleep(long)";
const METHODS: [&str; 6] = [MAIN, LOAD, WALK, PARSE, POLL, SLEEP];

pub fn id(name: &str) -> MethodId {
    MethodId(METHODS.iter().position(|own| *own == name).unwrap() as u32)
}

/// Sites are each a method, a line, a type and a size.
pub fn write_symbols(path: &Path, build: [u8; 16], methods: &[&str], sites: &[(&str, u32, &str, Size)]) {
    let frame =
        |name, line| Frame { method: MethodName::parse(name), file: Some("Shop.kt"), line: Some(line) };
    let mut chunk = Chunk::default();
    for name in methods {
        let probing = if *name == SLEEP { Probing::Called(symbols::CallKind::Wait) } else { Probing::Timed };
        chunk.push_method(symbols::MethodSymbol { start: frame(name, 1), probing });
    }
    for &(name, line, type_name, size) in sites {
        let container = symbols::MethodId(0);
        chunk.push_site(symbols::SiteSymbol { container, frame: frame(name, line), type_name, size });
    }
    symbols::write_symbols(File::create(path).unwrap(), build, [&chunk], &Mapping::default()).unwrap();
}

/// A folder of captures, with the shop's symbol file in it.
pub struct Captures(pub TempDir);

impl Captures {
    pub fn of(captures: impl IntoIterator<Item = Builder>) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("my captures").tempdir().unwrap());
        let sites = [
            (MAKE, 7, "shop.Item", Size::Exact(16)),
            (MAKE, 7, "shop.Item", Size::Exact(16)),
            (PARSE, 30, "byte[]", Size::Array),
            (MAIN, 5, "shop.Screen", Size::AtLeast(24)),
        ];
        write_symbols(&folder.file("app.symbols"), BUILD, &METHODS, &sites);
        for (number, capture) in captures.into_iter().enumerate() {
            fs::write(folder.file(&format!("{number}.dlcap")), capture.finish()).unwrap();
        }
        folder
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn report(&self, options: &[&str]) -> Command {
        let mut command = dexlathe();
        command.arg("report").arg(self.0.path()).args(options);
        command
    }

    pub fn json(&self, options: &[&str]) -> Value {
        dexlathe_tests::Run::json(self.report(options).args(["--format", "json"]))
    }
}

/// One run, in which `LOAD` itself takes `load_ms`. The worker is still in `POLL` at the end.
pub fn run(pid: u32, load_ms: u64) -> Builder {
    let mut capture = Builder::new(BUILD, pid, "shop");
    capture.condition("device", "host");
    let startup = capture.span("startup", None, 0..(30 + load_ms) * MS);
    let main = capture.thread(pid, "main");

    let root = capture.tree(main, Some(startup));
    let top = capture.calls(root, id(MAIN), 1, (30 + load_ms) * MS);
    capture.allocations(top, SiteId(3), 1, 0, 0);
    let load = capture.calls(top, id(LOAD), 1, (20 + load_ms) * MS);
    capture.allocations(load, SiteId(0), 10, 0, 0);
    let parse = capture.calls(load, id(PARSE), 4, 20 * MS);
    capture.allocations(parse, SiteId(2), 4, 4096, 4000);
    capture.long_call(root, id(MAIN), 0, 0..(30 + load_ms) * MS);
    capture.long_call(root, id(LOAD), 1, 5 * MS..(25 + load_ms) * MS);

    let root = capture.tree(main, None);
    let top = capture.calls(root, id(MAIN), 0, 50 * MS);
    let outer = capture.calls(top, id(WALK), 1, 45 * MS);
    let inner = capture.calls(outer, id(WALK), 2, 40 * MS);
    capture.allocations(inner, SiteId(1), 5, 0, 0);
    capture.fold(inner, 8 * MS);
    capture.flat(root, Flat { method: id(WALK), calls: 100, total_ns: 0, self_ns: 8 * MS });
    capture.long_call(root, id(MAIN), 0, (30 + load_ms) * MS..(80 + load_ms) * MS);

    let worker = capture.thread(pid + 1, "</script><b>");
    let root = capture.tree(worker, None);
    let poll = capture.calls(root, id(POLL), 1, 0);
    capture.open(worker, poll, 497 * MS);
    capture.exit(500 * MS);
    capture
}

/// A run with a start-up, a slow frame, a slow message, and a hang in a blocking call.
pub fn janky(pid: u32) -> Builder {
    let mut capture = run(pid, 100);
    capture.event(Event::STARTUP, "from the first probe to the first frame", 0..130 * MS);
    let frame = capture.event(Event::SLOW_FRAME, "", 130 * MS..180 * MS);
    let top = capture.calls(frame, id(MAIN), 1, 45 * MS);
    let walk = capture.calls(top, id(WALK), 1, 45 * MS);
    capture.calls(walk, id(PARSE), 2, 15 * MS);
    capture.allocations(walk, SiteId(1), 5, 0, 0);
    capture.event(Event::SLOW_MESSAGE, "android.os.Handler shop.Sync$1", 200 * MS..220 * MS);
    let stack = "\tat java.lang.Thread.sleep(Native Method)\n\tat shop.Sync.poll(Shop.kt:12)\n";
    capture.event(Event::HANG, stack, 250 * MS..450 * MS);
    let main = capture.thread(pid, "main");
    let root = capture.tree(main, None);
    let poll = capture.calls(root, id(POLL), 1, 200 * MS);
    capture.calls(poll, id(SLEEP), 2, 200 * MS);
    capture
}

/// The second process of a run.
pub fn remote(pid: u32) -> Builder {
    let mut capture = Builder::new(BUILD, pid, "shop:remote");
    let thread = capture.thread(pid, "main");
    let root = capture.tree(thread, None);
    capture.calls(root, id(POLL), 7, 2 * MS);
    capture
}

pub fn rows<'a>(json: &'a Value, list: &str) -> &'a [Value] {
    json[list].as_array().unwrap()
}

pub fn number(row: &Value, key: &str) -> u64 {
    row[key].as_u64().unwrap_or_else(|| panic!("no {key} in {row}"))
}

/// Each method's name, calls, total and self time in milliseconds.
pub fn methods(json: &Value) -> Vec<(&str, u64, u64, u64)> {
    let figures = |row| [number(row, "calls"), number(row, "total_ns") / MS, number(row, "self_ns") / MS];
    let all = rows(json, "methods").iter().map(|row| (row["name"].as_str().unwrap(), figures(row)));
    all.map(|(name, [calls, total, own])| (name, calls, total, own)).collect()
}
