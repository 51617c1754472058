//! A capture, through to a report in every format.
#![no_main]

use dexlathe_capture::Capture;
use dexlathe_fuzz::{Outcome, Scratch, fixture, report};
use dexlathe_report::Sources;

dexlathe_fuzz::target!(try_input, in_place);

/// The symbol file that suits a capture best, with that capture's build id.
fn symbols_for(capture: &Capture) -> Vec<u8> {
    let kind = if capture.coverage.is_some() { "coverage" } else { "reports" };
    let path = fixture(kind).join("sample/sample.symbols");
    let own = dexlathe_symbols::Symbols::open(&path).unwrap().build_id();
    let mut bytes = std::fs::read(path).unwrap();
    let at = memchr::memmem::find(&bytes, &own).unwrap();
    bytes[at..][..own.len()].copy_from_slice(&capture.build_id);
    bytes
}

fn try_input(bytes: &[u8]) -> Outcome {
    let (scratch, symbols) = (Scratch::default(), symbols_for(&Capture::read(bytes)?));
    report(&Sources::open(&[scratch.file("given.dlcap", bytes)], &[scratch.file("symbols", &symbols)])?)
}
