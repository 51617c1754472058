//! Every real app takes probes in nearly every method, and Android's tools accept the result.

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;

use dexlathe_tests::{Run, Tool, corpus, need};
use rayon::prelude::*;
use zip::{CompressionMethod, ZipArchive};

use crate::modes;
use crate::support::{Traced, assert_no_new_findings};

fn open(path: &Path) -> Option<ZipArchive<File>> {
    ZipArchive::new(File::open(path).unwrap()).ok()
}

fn has_entry(path: &Path, name: &str) -> bool {
    open(path).is_some_and(|archive| archive.index_for_name(name).is_some())
}

/// This `zipalign` knows only 4 KB pages.
fn assert_libraries_are_page_aligned(path: &Path) {
    let mut archive = open(path).unwrap();
    let mut recorders = 0;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).unwrap();
        if entry.name_raw().ends_with(b".so") && entry.compression() == CompressionMethod::Stored {
            assert_eq!(entry.data_start().unwrap() % 16384, 0, "{:?}", entry.name());
            recorders += usize::from(entry.name_raw().ends_with(b"/libdexlathe.so"));
        }
    }
    assert!(recorders > 0, "{} has no recorder", path.display());
}

#[test]
fn each_app_with_code_instruments_and_passes_the_judges() {
    need!(Tool::art("art-verify"));
    let [dexdump, apksigner, zipalign, aapt2] = ["dexdump", "apksigner", "zipalign", "aapt2"].map(Tool::find);
    let (dexdump, apksigner, zipalign, aapt2) =
        (need!(dexdump), need!(apksigner), need!(zipalign), need!(aapt2));
    let files = fs::read_dir(need!(corpus())).unwrap().map(|entry| entry.unwrap().path());
    let mut apps: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|e| e == "dex") || has_entry(path, "classes.dex"))
        .collect();
    apps.sort();
    assert!(apps.len() >= 27, "the corpus has only {} apps", apps.len());

    apps.par_iter().enumerate().with_max_len(1).for_each(|(turn, app)| {
        let traced = Traced::new(app, modes::options(turn));
        let (total, instrumented) = (traced.count("total"), traced.count("instrumented"));
        println!("{}: {instrumented} of {total}", app.display());
        assert!(instrumented * 1000 >= total * 999, "{}: {}", app.display(), traced.summary);
        assert_no_new_findings(app, &traced.path);
        dexdump.command().arg(&traced.path).stdout(Stdio::null()).succeeds();
        assert_libraries_are_page_aligned(&traced.path);
        if has_entry(app, "AndroidManifest.xml") {
            apksigner.command().arg("verify").arg(&traced.path).succeeds();
            zipalign.command().args(["-c", "-p", "4"]).arg(&traced.path).succeeds();
            aapt2.command().args(["dump", "badging"]).arg(&traced.path).succeeds();
        }
    });
}
