//! Replacing DEX files, and adding libraries.

use std::fs;

use dexlathe_apk::{App, Form};
use dexlathe_tests::{Run, Tool, need};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Judges, Scratch, demo, library_for, names_with, payload, unzip};

#[test]
fn a_bare_dex_becomes_an_unsigned_jar_that_runs() {
    let (dalvikvm, scratch) = (need!(Tool::art("dalvikvm")), Scratch::new());
    let app = App::open(&scratch.file("code.BIN", &unzip(&demo())["classes.dex"])).unwrap();
    let jar = scratch.write("out.jar", app.edit());
    assert_eq!(names_with(&unzip(&jar), ""), ["classes.dex"]);
    assert_eq!(App::open(&jar).unwrap().form(), Form::Jar);
    assert!(
        dalvikvm
            .command()
            .option("-cp", &jar)
            .arg("com.example.demo.Main")
            .succeeds()
            .starts_with("2160 twin")
    );
}

#[test]
fn files_of_any_size_come_back_whole_and_signed() {
    let (judges, scratch, mut random) = (need!(Judges::find()), Scratch::new(), StdRng::seed_from_u64(1));
    let sizes = [1, 262_143, 262_144, 262_145, 524_288, 3_000_000];
    let contents = sizes.map(|size| (0..size).map(|_| random.random_range(0..9)).collect::<Vec<u8>>());
    let app = App::open(&demo()).unwrap();
    let (mut edit, part) = (app.edit(), app.main_part());
    edit.set_dex(part.id(), contents.iter().map(|bytes| part.pack_dex(bytes.clone())).collect());
    let output = scratch.write("out.apk", edit);
    judges.accept(&output);
    assert!(unzip(&output)["classes6.dex"] == contents[5]);
    let read = App::open(&output).unwrap().main_part().dex_files().unwrap();
    assert!(read.iter().map(|file| &file.bytes[..]).eq(contents.iter().map(Vec::as_slice)));
}

#[test]
fn a_dead_dex_stays_dead_and_is_kept() {
    let (scratch, mut files) = (Scratch::new(), payload(&demo()));
    files.extend(["classes3.dex", "classes1.dex", "classes02.dex"].map(|name| (name.into(), name.into())));
    let app = App::open(&scratch.zip("gap.apk", &files)).unwrap();
    let part = app.main_part();
    assert_eq!(part.dex_entries().len(), 1);
    for (count, dead) in [(1, "classes3.dex"), (2, "classes4.dex"), (3, "classes5.dex")] {
        let mut edit = app.edit();
        edit.set_dex(part.id(), vec![part.pack_dex("new"); count]);
        let written = unzip(&scratch.write("out.apk", edit));
        assert_eq!(written[dead], b"classes3.dex");
        assert_eq!(written["classes1.dex"], b"classes1.dex");
        assert_eq!(names_with(&written, ".dex").len(), count + 3);
    }
}

#[test]
fn a_library_is_added_only_for_the_abis_that_the_app_ships() {
    let (judges, scratch) = (need!(Judges::find()), Scratch::new());
    let all = ["arm64-v8a", "armeabi-v7a", "x86", "x86_64"].map(|abi| (abi, abi));
    for (shipped, expected) in [
        (&[][..], &all[..]),
        (&["lib/armeabi/libown.so", "lib/arm64-v8a/notes.txt"], &[("armeabi", "armeabi-v7a")]),
        (&["lib/x86/libown.so"], &[("x86", "x86")]),
    ] {
        let mut files = payload(&demo());
        files.extend(shipped.iter().map(|name| (name.to_string(), vec![0])));
        let app = App::open(&scratch.zip("in.apk", &files)).unwrap();
        let mut edit = app.edit();
        edit.add_library("libnew.so", library_for).unwrap();
        let output = scratch.write("out.apk", edit);
        judges.check_alignment(&output);
        files.extend(
            expected.iter().map(|(abi, build)| (format!("lib/{abi}/libnew.so"), build.as_bytes().into())),
        );
        assert_eq!(payload(&output), files);
    }
}

#[test]
fn nothing_appears_before_the_commit() {
    let (scratch, app) = (Scratch::new(), App::open(&demo()).unwrap());
    let output = scratch.file("out/app.apk", "old");
    drop(app.edit().write(&output, &crate::support::test_signing()).unwrap());
    assert_eq!(fs::read(&output).unwrap(), b"old");
    assert_eq!(fs::read_dir(scratch.path("out")).unwrap().count(), 1);
}
