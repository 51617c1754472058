//! Real apps, read and signed.

use std::fs;

use dexlathe_apk::{App, Form, Role};
use dexlathe_tests::{Run, corpus, need};
use rayon::prelude::*;

use crate::support::{Judges, Scratch, demo, payload, sign, signer};

#[test]
fn every_apk_keeps_its_entries_and_passes_the_judges() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    let mut names: Vec<_> = fs::read_dir(&corpus).unwrap().map(|file| file.unwrap().file_name()).collect();
    names.retain(|name| name.to_string_lossy().ends_with(".apk") || name == "u2.jar");
    assert!(names.len() > 20);
    names.par_iter().for_each(|name| {
        let (input, output) = (corpus.join(name), scratch.path(name.to_str().unwrap()));
        sign(&input, &output).succeeds();
        let verdict = judges.accept(&output);
        assert!(payload(&input) == payload(&output), "{name:?}");

        let [before, after] = [&input, &output].map(|path| App::open(path).unwrap());
        assert_eq!(before.content_hash(), after.content_hash());
        let faults = after.main_part().alignment_faults();
        assert!(faults.is_empty(), "{faults:?}");
        assert_eq!(after.main_part().signatures().unwrap().certificates[0].sha256, signer(&verdict));
        assert_eq!(before.coverage_notes(), [""; 0]);

        let (manifest, badging) = (before.main_part().manifest().unwrap(), judges.badging(&input));
        assert!(badging.contains(&format!("name='{}'", manifest.package)));
        assert_eq!(badging.contains("application-debuggable"), manifest.debuggable);
        let level = badging.lines().find_map(|line| line.strip_prefix("sdkVersion:")).unwrap_or("'1'");
        assert_eq!(level, format!("'{}'", manifest.min_sdk));
    });
}

#[test]
fn forms_and_roles_are_told_from_content() {
    let corpus = need!(corpus());
    for (name, form, role, dex_files) in [
        ("okhttp-d8-039.dex", Form::Dex, Role::Base, 1),
        ("u2.jar", Form::Apk, Role::Base, 7),
        ("uiautomator2-server-androidTest.apk", Form::Apk, Role::Test, 4),
        ("modules-split-feature.apk", Form::Apk, Role::Feature, 1),
        ("modules-split-de.apk", Form::Apk, Role::Config, 0),
        ("modules.aab", Form::Bundle, Role::Base, 1),
    ] {
        let app = App::open(&corpus.join(name)).unwrap();
        let part = app.main_part();
        assert_eq!(
            (app.form(), part.role(), part.dex_files().unwrap().len()),
            (form, role, dex_files),
            "{name}"
        );
        assert!(part.needs_runtime());
    }
}

#[test]
fn signers_and_faults_are_read() {
    let (corpus, judges) = (need!(corpus()), need!(Judges::find()));
    for (name, schemes) in
        [("jamendo.apk", "v1"), ("hackernews.apk", "v2"), ("apksig-v3-lineage.apk", "v1 v2 v3")]
    {
        let found = App::open(&corpus.join(name)).unwrap().main_part().signatures().unwrap();
        assert_eq!(found.schemes.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "), schemes);
        assert_eq!(found.certificates[0].sha256, signer(&judges.verify(&corpus.join(name), &[])), "{name}");
    }
    let faults = App::open(&corpus.join("apksig-unaligned.apk")).unwrap().main_part().alignment_faults();
    assert!(
        faults.iter().any(|fault| fault.message.contains(".so") && fault.message.contains("16384")),
        "{faults:?}"
    );
}

#[test]
fn the_output_does_not_depend_on_the_thread_count() {
    let scratch = Scratch::new();
    let [one, many] = ["1", "7"].map(|threads| {
        sign(&demo(), &scratch.path(threads)).env("RAYON_NUM_THREADS", threads).succeeds();
        fs::read(scratch.path(threads)).unwrap()
    });
    assert!(one == many);
}

#[test]
fn code_outside_dex_is_noted() {
    let scratch = Scratch::new();
    for (file, word) in [
        ("lib/arm64-v8a/libflutter.so", "Flutter"),
        ("assets/index.android.bundle", "React Native"),
        ("lib/x86/libil2cpp.so", "Unity"),
        ("assets/libjiagu_a64.so", "packed"),
    ] {
        let mut files = payload(&demo());
        files.insert(file.into(), vec![]);
        let notes = App::open(&scratch.zip("app.apk", &files)).unwrap().coverage_notes();
        assert!(matches!(&notes[..], [note] if note.contains(word)), "{notes:?}");
    }
}
