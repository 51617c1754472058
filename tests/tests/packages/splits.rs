//! Split sets in folders and archives, and a test APK with its target.

use std::fs;
use std::io::Write;
use std::path::Path;

use dexlathe_apk::manifest::attr;
use dexlathe_apk::{App, Form, Role};
use dexlathe_tests::{Run, Tool, corpus, need};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::odd::{RawEntry, raw_zip};
use crate::refusals::check_refused;
use crate::support::{
    Files, Judges, Scratch, check_demo_is_recorded, demo, instrument, library_for, names_with, payload, sign,
    signer, test_signing, unzip,
};

fn split_set(corpus: &Path) -> Files {
    let read =
        |name| (format!("{name}.apk"), fs::read(corpus.join(format!("modules-split-{name}.apk"))).unwrap());
    ["base", "feature", "de", "xxhdpi"].map(read).into()
}

fn folder_of(scratch: &Scratch, name: &str, files: &Files) -> std::path::PathBuf {
    for (file, contents) in files {
        scratch.file(&format!("{name}/{file}"), contents);
    }
    scratch.path(name)
}

#[test]
fn a_folder_comes_back_as_a_folder_with_one_signer() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    let mut files = split_set(&corpus);
    files.extend([("._base.apk".into(), vec![0]), ("notes.txt".into(), vec![])]);
    let (input, output) = (folder_of(&scratch, "in", &files), scratch.path("out"));
    // The second run replaces the first one's files.
    for _ in 0..2 {
        sign(&input, &output).succeeds();
    }
    let [base, config] = ["base.apk", "de.apk"].map(|name| judges.accept(&output.join(name)));
    assert_eq!(signer(&base), signer(&config));
    let app = App::open(&output).unwrap();
    let roles: Vec<_> = app.parts().iter().map(|part| (part.role(), part.needs_runtime())).collect();
    assert_eq!(
        roles,
        [(Role::Base, true), (Role::Feature, false), (Role::Config, false), (Role::Config, false)]
    );

    scratch.file("out/other.apk", "someone's");
    sign(&input, &output).is_refused(&["other.apk", "no part of this app"]);
}

#[test]
fn an_archive_comes_back_with_its_other_members() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    let mut files = split_set(&corpus);
    files.extend([("manifest.json".into(), b"{}".into()), ("Android/obb/main.obb".into(), vec![5; 9999])]);
    let (input, output) = (scratch.zip("in.xapk", &files), scratch.path("out.xapk"));
    sign(&input, &output).succeeds();
    assert_eq!(App::open(&output).unwrap().form(), Form::SplitArchive);
    let written = unzip(&output);
    assert!(written.keys().eq(files.keys()));
    assert_eq!(written["Android/obb/main.obb"], files["Android/obb/main.obb"]);
    judges.accept(&scratch.file("feature.apk", &written["feature.apk"]));
}

#[test]
fn mixed_sets_are_refused() {
    let (corpus, scratch) = (need!(corpus()), Scratch::new());
    let files = split_set(&corpus);
    let with = |name: &str, contents: Vec<u8>| {
        let mut files = files.clone();
        files.insert(name.into(), contents);
        scratch.zip("set.apks", &files)
    };
    let split = App::open(&corpus.join("modules-split-de.apk")).unwrap();
    let mut edit = split.edit();
    edit.manifest(split.main_part().id()).unwrap().set(attr::VERSION_CODE, 99);
    let newer = fs::read(scratch.write("newer.apk", edit)).unwrap();

    check_refused(&with("de.apk", newer), &["mixed set", "de.apk", "versionCode 99"]);
    check_refused(&with("other.apk", fs::read(demo()).unwrap()), &["mixed set", "com.example.demo"]);
    check_refused(&with("copy.apk", files["base.apk"].clone()), &["mixed set", "is a base APK"]);
    check_refused(&with("copy.apk", files["de.apk"].clone()), &["mixed set", "config.de"]);
    check_refused(&with("base.apk", files["de.apk"].clone()), &["no base APK"]);
}

#[test]
fn a_base_that_needs_splits_says_which() {
    let (scratch, app) = (Scratch::new(), App::open(&demo()).unwrap());
    assert_eq!(app.missing_parts(), None);
    let mut edit = app.edit();
    edit.manifest(app.main_part().id()).unwrap().set(attr::REQUIRED_SPLIT_TYPES, "base__abi,base__density");
    let message = sign(&scratch.write("base.apk", edit), &scratch.path("out.apk")).ends_with(0).stderr;
    let message = String::from_utf8(message).unwrap();
    assert!(message.contains("will not install alone") && message.contains("base__abi"), "{message}");
}

#[test]
fn a_library_joins_the_split_that_has_the_abi() {
    let (corpus, scratch) = (need!(corpus()), Scratch::new());
    let (mut files, mut split) = (split_set(&corpus), payload(&corpus.join("modules-split-de.apk")));
    split.insert("lib/armeabi-v7a/libown.so".into(), vec![1]);
    files.insert("de.apk".into(), fs::read(scratch.zip("abi.apk", &split)).unwrap());
    let app = App::open(&folder_of(&scratch, "in", &files)).unwrap();
    let mut edit = app.edit();
    edit.add_library("libnew.so", library_for).unwrap();
    let output = scratch.write("out", edit);
    let added =
        ["base.apk", "de.apk", "xxhdpi.apk"].map(|name| names_with(&unzip(&output.join(name)), "libnew"));
    assert_eq!(added, [vec![], vec!["lib/armeabi-v7a/libnew.so"], vec![]]);
}

#[test]
fn a_test_apk_is_signed_with_its_target() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    let [target, test] = ["", "-androidTest"].map(|end| corpus.join(format!("uiautomator2-server{end}.apk")));
    let app = App::open_with_test(&target, &test).unwrap();
    let outputs = [&*scratch.path("target.apk"), &*scratch.path("test.apk")];
    let mut edit = app.edit();
    edit.add_library("libnew.so", library_for).unwrap();
    edit.write_each(&outputs, &test_signing()).unwrap().commit().unwrap();
    let [first, second] = outputs.map(|apk| judges.accept(apk));
    assert_eq!(signer(&first), signer(&second));
    assert_eq!(outputs.map(|apk| names_with(&unzip(apk), "libnew").len()), [4, 0]);

    let refusal = |target: &Path, test: &Path| App::open_with_test(target, test).err().unwrap().to_string();
    assert!(refusal(&demo(), &test).contains("tests the package"));
    assert!(refusal(&target, &demo()).contains("not a test APK"));
    assert!(app.edit().write_each(&[outputs[0]; 2], &test_signing()).is_err());
}

#[test]
fn a_features_code_is_recorded_by_the_runtime_in_the_base() {
    let (corpus, dalvikvm, scratch) = (need!(corpus()), need!(Tool::art("dalvikvm")), Scratch::new());
    let (mut files, mut feature) = (split_set(&corpus), payload(&corpus.join("modules-split-feature.apk")));
    feature.insert("classes2.dex".into(), unzip(&demo())["classes.dex"].clone());
    files.insert("feature.apk".into(), fs::read(scratch.zip("feature.apk", &feature)).unwrap());
    let output = scratch.path("out");
    instrument(&folder_of(&scratch, "in", &files), &output).succeeds();
    let apks = ["base.apk", "feature.apk"].map(|name| output.join(name));
    assert!(payload(&apks[1]).keys().eq(feature.keys()));
    check_demo_is_recorded(&dalvikvm, &apks, &output);
}

#[test]
fn a_member_too_large_for_memory_is_read_from_a_zip64_archive() {
    let (scratch, mut random) = (Scratch::new(), StdRng::seed_from_u64(3));
    let noise: Vec<u8> = (0..1000).map(|_| random.random()).chain([0; 20_000]).collect();
    let mut entries = RawEntry::all(&payload(&demo()), false);
    let asset: Vec<u8> = (0..6500u32)
        .flat_map(|turn| noise.iter().map(move |byte| byte.wrapping_mul(turn as u8 | 1)))
        .collect();
    entries.push(RawEntry::new("assets/large", &asset, false));

    let mut outer = ZipWriter::new(fs::File::create(scratch.path("in.xapk")).unwrap());
    outer
        .start_file("base.apk", SimpleFileOptions::default().large_file(true).compression_level(Some(1)))
        .unwrap();
    outer.write_all(&raw_zip(&entries, b"")).unwrap();
    outer.finish().unwrap();
    let app = App::open(&scratch.path("in.xapk")).unwrap();
    assert!(app.main_part().entry("assets/large").unwrap().read().unwrap() == asset);
}
