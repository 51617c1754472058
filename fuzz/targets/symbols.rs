//! A symbol file or a mapping: used for lookups, to retrace a stack, and to name sound captures.
#![no_main]

use std::fmt::Write;
use std::hint::black_box;
use std::io;

use dexlathe_fuzz::{Outcome, Scratch, fixture, report};
use dexlathe_report::Sources;
use dexlathe_symbols::{Mapping, Position, Symbols, retrace};

dexlathe_fuzz::target!(try_input);
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if Symbols::recognises(&data[..size]) {
        dexlathe_fuzz::mutate_in_place(data, size, max_size, seed)
    } else {
        libfuzzer_sys::fuzzer_mutate(data, size, max_size)
    }
});

/// Each member that `text` seems to list: its class, its name and its last line, all as the app has them.
fn members(text: &str) -> impl Iterator<Item = (&str, &str, u32)> {
    let mut class = "";
    text.lines().filter_map(move |line| {
        let (real, name) = line.rsplit_once(" -> ")?;
        class = name.strip_suffix(':').unwrap_or(class);
        Some((class, name, real.split(':').nth(1).and_then(|number| number.parse().ok()).unwrap_or(0)))
    })
}

fn try_input(bytes: &[u8]) -> Outcome {
    let (scratch, text) = (Scratch::default(), String::from_utf8_lossy(bytes));
    let path = scratch.file("given", bytes);
    let mapping = if Symbols::recognises(bytes) {
        let symbols = Symbols::open(&path)?;
        let captures = ["coverage/sample", "field/version-1", "reports/sample"].map(fixture);
        let open = |place| Sources::open(&[place], std::slice::from_ref(&path)).ok();
        captures.into_iter().filter_map(open).try_for_each(|sources| report(&sources))?;
        symbols.mapping()?
    } else {
        Mapping::open(&path)?
    };

    let mut trace = String::new();
    for (class, name, line) in members(&text) {
        writeln!(trace, "{class}: thrown\n\tat {class}.{name}(SourceFile:{line})\n\tat {class}.{name}()")?;
        let descriptor = format!("L{};", class.replace('.', "/"));
        let class = mapping.class(&descriptor, None);
        black_box(class.field(name, "I"));
        for position in [Position::Line(line), Position::Pc(line)] {
            let method = class.method(name, ["I"], "V", position);
            black_box((method.name(), method.innermost(position), method.stack(position).count()));
        }
    }
    // The text itself stands for whatever else a log may hold.
    retrace(&path, (trace + &text).as_bytes(), "trace".as_ref(), io::sink())?;
    Ok(())
}
