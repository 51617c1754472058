//! Bad input gets status 2, a message with the file and the cause, and no output.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use dexlathe_tests::{Run, corpus, dexlathe, fixture, need};
use zip::write::SimpleFileOptions;

use crate::support::{Traced, programs};

fn zip_of(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default()).unwrap();
    archive.write_all(contents).unwrap();
    archive.finish().unwrap().into_inner()
}

fn demo_dex() -> Vec<u8> {
    let (mut archive, mut dex) =
        (zip::ZipArchive::new(File::open(fixture("app/demo.apk")).unwrap()).unwrap(), Vec::new());
    archive.by_name("classes.dex").unwrap().read_to_end(&mut dex).unwrap();
    dex
}

#[track_caller]
fn assert_refused(contents: &[u8], options: &[&Path], cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("given.apk"), folder.path().join("out.apk"));
    fs::write(&input, contents).unwrap();
    fs::write(&output, "earlier").unwrap();
    let culprit = options.last().map_or("given.apk", |file| file.to_str().unwrap());
    dexlathe()
        .arg("instrument")
        .arg(&input)
        .option("-o", &output)
        .args(options)
        .is_refused(&[culprit, cause]);
    assert!(fs::read(&input).unwrap() == contents);
    assert_eq!(fs::read(&output).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn files_that_are_no_app_or_are_damaged() {
    let (apk, dex) = (fs::read(fixture("app/demo.apk")).unwrap(), demo_dex());
    let mut flipped = dex.clone();
    flipped[dex.len() / 2] ^= 1;
    assert_refused(b"", &[], "empty");
    assert_refused(b"just some text", &[], "ZIP");
    assert_refused(&apk[..apk.len() / 2], &[], "truncated");
    assert_refused(&zip_of("readme.txt", b"hello"), &[], "DEX");
    assert_refused(&dex[..dex.len() / 2], &[], "truncated");
    assert_refused(&zip_of("classes.dex", &dex[..60]), &[], "classes.dex");
    assert_refused(&zip_of("classes.dex", &flipped), &[], "checksum");
}

#[test]
fn an_app_that_is_already_instrumented() {
    let traced = Traced::new(&fixture("app/demo.apk"), [""; 0]);
    assert_refused(&fs::read(&traced.path).unwrap(), &[], "already instrumented");
}

#[test]
fn a_mapping_from_another_build() {
    let corpus = need!(corpus());
    let options = ["--mapping".as_ref(), &*corpus.join("r8-baksmali.mapping.txt")];
    for app in [corpus.join("hackernews.apk"), fixture("app/demo.apk")] {
        assert_refused(&fs::read(app).unwrap(), &options, "another build");
    }
}

#[test]
fn an_output_that_is_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let app = folder.path().join("app.apk");
    fs::copy(fixture("app/demo.apk"), &app).unwrap();
    dexlathe()
        .arg("instrument")
        .arg(&app)
        .option("-o", folder.path().join("./app.apk"))
        .is_refused(&["app.apk", "input"]);
    assert!(fs::read(&app).unwrap() == fs::read(fixture("app/demo.apk")).unwrap());
}

#[test]
fn a_capture_from_another_build() {
    let (recorded, other) =
        (Traced::new(need!(programs()), ["--all"]), Traced::new(need!(programs()), [""; 0]));
    recorded.dalvikvm().arg("counts.Main").succeeds();
    let (symbols, output) =
        (other.path.with_added_extension("symbols"), other.folder.path().join("report.json"));
    let mut report = dexlathe();
    report.arg("report").arg(recorded.folder.path()).option("--symbols", symbols).option("-o", &output);
    report.is_refused(&[".dlcap", "another build"]);
    assert!(!output.exists());
}
