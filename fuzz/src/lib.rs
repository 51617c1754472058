//! What the fuzz targets share. A target passes over errors: only a panic, a hang or runaway memory is a fault.

use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use dexlathe_apk::{App, Edit, Key, KeyChoice, Keystore, Signing};
use dexlathe_report::{Diff, Format, Profile, Selection, Sources, Style};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

/// The password of every key among the seeds.
pub const PASSWORD: &str = "android";

/// How a target's input ended: in an answer, or in an error.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Makes `$try_input`, a `fn(&[u8]) -> Outcome`, the fuzz target. `in_place` gives it [`mutate_in_place`].
#[macro_export]
macro_rules! target {
    ($try_input:ident, in_place) => {
        $crate::target!($try_input);
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate_in_place(data, size, max_size, seed)
        });
    };
    ($try_input:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::use_one_thread(), |bytes: &[u8]| {
            // Wording an error is work on the input too.
            std::hint::black_box($try_input(bytes).map_err(|error| error.to_string())).ok();
        });
    };
}

/// Keeps all work on the fuzzer's thread, so that an input always covers the same code.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// A mutator for formats that are full of offsets, which most of libFuzzer's own changes would shift.
/// It keeps to the parts that are not blank, and often tries a number at the edge of its range.
pub fn mutate_in_place(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    const WINDOW: usize = 16;
    let mut random = SmallRng::seed_from_u64(seed.into());
    if !(WINDOW..=max_size).contains(&size) || random.random_ratio(1, 8) {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    // A large input is slow to try, so it takes more changes at once.
    for _ in 0..=random.random_range(0..=(size / 2048).min(32)) {
        let mut starts = (0..1000).map(|_| random.random_range(0..=size - WINDOW) & !3);
        let start = starts.find(|&start| data[start..][..WINDOW] != [0; WINDOW]).unwrap_or(0);
        mutate_window(&mut data[start..][..WINDOW], &mut random);
    }
    size
}

fn mutate_window(window: &mut [u8], random: &mut SmallRng) {
    let (mut changed, size) = (window.to_vec(), window.len());
    if random.random_ratio(1, 3) {
        let bytes = *[2, 4, 8].choose(random).unwrap();
        let most = u64::MAX >> (64 - 8 * bytes);
        let edge = *[0, 1, most / 2, most / 2 + 1, most - 1, most].choose(random).unwrap();
        window[random.random_range(0..2) * bytes..][..bytes].copy_from_slice(&edge.to_le_bytes()[..bytes]);
    } else if libfuzzer_sys::fuzzer_mutate(&mut changed, size, size) == size {
        window.copy_from_slice(&changed);
    } else {
        window[random.random_range(0..size)] = random.random();
    }
}

/// A path inside `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)
}

/// A folder for one input, since most parsers take a path.
pub struct Scratch(TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Scratch {
    /// Writes a file.
    pub fn file(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// Opens a sound archive of these entries.
    pub fn app(&self, entries: &[(&str, &[u8])]) -> dexlathe_apk::Result<App> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for (name, bytes) in entries {
            archive.start_file(name, stored).unwrap();
            archive.write_all(bytes).unwrap();
        }
        App::open(&self.file("given.zip", archive.finish().unwrap().get_ref()))
    }

    /// Writes an edited app, and gives its path.
    pub fn write(&self, edit: Edit, is_signed: bool) -> dexlathe_apk::Result<PathBuf> {
        static KEY: LazyLock<Arc<Key>> = LazyLock::new(|| {
            let keystore = Keystore::open(&fixture("packages/default-key.p12"), PASSWORD).unwrap();
            keystore.key(None, || unreachable!()).unwrap().into()
        });
        let key = if is_signed { KeyChoice::Given(KEY.clone()) } else { KeyChoice::Unsigned };
        let path = self.0.path().join("written.zip");
        edit.write(&path, &Signing { key, ..Signing::default() })?.commit()?;
        Ok(path)
    }
}

/// Writes a report in every format, and compares it with one on a part of the same captures.
pub fn report(sources: &Sources) -> Outcome {
    use Format::*;
    let whole = Profile::new(sources, &Selection::default())?;
    let formats =
        [Table, Html, Json, Perfetto, Pprof, Folded, Csv, Markdown, Lcov, NeverRan, BaselineProfile];
    for format in formats {
        // The last three need coverage.
        format.write(&whole, Style::default(), &mut io::sink()).ok();
    }
    let has_spans = sources.captures().any(|capture| !capture.spans.is_empty());
    let spans = has_spans.then(|| "*".to_owned()).into_iter().collect();
    let part = Profile::new(sources, &Selection { top: Some(2), spans, ..Selection::default() })?;
    let diff = Diff::new(&part, &whole, None);
    for format in formats.into_iter().filter(|format| format.shows_diffs()) {
        format.write_diff(&diff, Style::default(), &mut io::sink())?;
    }
    Ok(())
}
