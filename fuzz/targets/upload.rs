//! A field build's upload, through to a report in every format. The input is inflated.
#![no_main]

use std::io::Read;
use std::sync::LazyLock;

use dexlathe_capture::field::{FieldCapture, MAGIC};
use dexlathe_fuzz::{Outcome, fixture, report};
use dexlathe_report::Sources;
use dexlathe_report::field::Namer;
use dexlathe_symbols::Symbols;
use flate2::Compression;
use flate2::read::GzEncoder;

dexlathe_fuzz::target!(try_input);

static NAMER: LazyLock<Namer> =
    LazyLock::new(|| Namer::new(&Symbols::open(&fixture("field/version-1/shop.symbols")).unwrap()).unwrap());

fn try_input(bytes: &[u8]) -> Outcome {
    let mut gzip = Vec::new();
    GzEncoder::new(bytes, Compression::none()).read_to_end(&mut gzip)?;
    let upload = FieldCapture::read(if bytes.starts_with(&MAGIC) { &gzip } else { bytes })?;

    // It comes as two stretches of one run, and as another run, so that its figures are summed.
    let build_id = NAMER.symbols().build_id();
    let copy = |(run_id, sequence)| FieldCapture { build_id, run_id, sequence, ..upload.clone() };
    report(&Sources::of_field([(1, 0), (1, 1), (2, 0)].map(copy).into(), &NAMER, "upload".as_ref())?)
}
