//! Edits to binary manifests, as aapt2 reads them.

use std::path::Path;

use dexlathe_apk::manifest::{Element, attr};
use dexlathe_apk::{App, Edit};
use dexlathe_tests::{corpus, need};

use crate::support::{Judges, Scratch, demo, names_with, payload, replace, utf16};

/// Adds an attribute to an old element, and two new elements. The attributes are given out of order.
pub fn add_provider(app: &App, edit: &mut Edit) {
    let application = edit.manifest(app.main_part().id()).unwrap().child_or_insert("application");
    application.set(attr::TEST_ONLY, false);
    application.push(Element::new("profileable").with(attr::SHELL, true));
    application.push(
        Element::new("provider")
            .with(attr::INIT_ORDER, 7)
            .with(attr::NAME, "org.example.Provider")
            .with(attr::AUTHORITIES, "org.example.caf\u{e9}")
            .with(attr::EXPORTED, true),
    );
}

/// The lines that `after` adds to `before`, which it must hold in order.
fn added_lines(before: &str, after: &str) -> Vec<String> {
    let mut kept = before.lines().peekable();
    let added = after.lines().filter(|line| kept.next_if_eq(line).is_none());
    let added =
        added.map(|line| line.trim().replace("http://schemas.android.com/apk/res/android:", "")).collect();
    assert_eq!(kept.next(), None, "a line was lost");
    added
}

pub fn check_provider_edit(judges: &Judges, input: &Path) {
    let (scratch, app) = (Scratch::new(), App::open(input).unwrap());
    let mut edit = app.edit();
    add_provider(&app, &mut edit);
    let after = judges.manifest(&scratch.write("out.apk", edit));
    let expected = [
        "A: testOnly(0x01010272)=false",
        "E: profileable (line=0)",
        "A: shell(0x01010594)=true",
        "E: provider (line=0)",
        "A: name(0x01010003)=\"org.example.Provider\" (Raw: \"org.example.Provider\")",
        "A: exported(0x01010010)=true",
        "A: authorities(0x01010018)=\"org.example.caf\u{e9}\" (Raw: \"org.example.caf\u{e9}\")",
        "A: initOrder(0x0101001a)=7",
    ];
    assert_eq!(added_lines(&judges.manifest(input), &after), expected, "{}", input.display());
}

#[test]
fn a_real_manifest_gains_only_what_was_added() {
    let (corpus, judges) = (need!(corpus()), need!(Judges::find()));
    for name in ["hackernews.apk", "jamendo.apk", "a2dp-volume.apk", "apidemos.apk", "modules-split-base.apk"]
    {
        check_provider_edit(&judges, &corpus.join(name));
    }
    check_provider_edit(&judges, &demo());
}

#[test]
fn raising_min_sdk_leaves_the_target_as_it_was() {
    let (judges, scratch) = (need!(Judges::find()), Scratch::new());
    // The first change hides `<uses-sdk>`, and the second turns its target into `maxSdkVersion`.
    let target = attr::TARGET_SDK_VERSION.id;
    let cases = [
        (utf16("uses-sdk"), utf16("whatever"), 1),
        (target.to_le_bytes().into(), (target + 1).to_le_bytes().into(), 21),
    ];
    for (from, to, old) in cases {
        let mut files = payload(&demo());
        replace(files.get_mut("AndroidManifest.xml").unwrap(), &from, &to);
        let input = scratch.zip("in.apk", &files);
        let app = App::open(&input).unwrap();
        let mut edit = app.edit();
        assert_eq!(edit.raise_min_sdk(23), Some(old));
        assert_eq!(edit.raise_min_sdk(23), None);
        edit.set_debuggable();
        let badging = judges.badging(&scratch.write("out.apk", edit));
        for fact in ["sdkVersion:'23'", &format!("targetSdkVersion:'{old}'"), "application-debuggable"] {
            assert!(badging.contains(fact), "{fact} in {badging}");
        }
    }
}

#[test]
fn a_utf8_string_pool_is_edited_too() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    // aapt2 writes manifests in UTF-16 and other XML in UTF-8, so a layout stands in for a manifest.
    let mut files = payload(&corpus.join("appium-settings-8.0.10.apk"));
    let layout = files[&names_with(&files, "res/layout/")[0]].clone();
    assert_eq!(layout[25], 1, "the pool is in UTF-8");
    files.retain(|name, _| name == "resources.arsc");
    files.insert("AndroidManifest.xml".into(), layout);
    let app = App::open(&scratch.zip("in.apk", &files)).unwrap();
    let (mut edit, text) = (app.edit(), "\u{4e2d}".repeat(200));
    edit.manifest(app.main_part().id()).unwrap().push(Element::new("tag").with(attr::VALUE, &*text));
    let output = scratch.write("out.apk", edit);
    let added = added_lines(&judges.manifest(app.path()), &judges.manifest(&output));
    assert_eq!(added, ["E: tag (line=0)", &format!("A: value(0x01010024)=\"{text}\" (Raw: \"{text}\")")]);
    let reread = App::open(&output).unwrap();
    assert_eq!(
        reread.main_part().manifest_root().unwrap().child("tag").unwrap().text(attr::VALUE),
        Some(&*text)
    );
}

#[test]
fn a_part_that_gets_its_first_code_says_so() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    let app = App::open(&corpus.join("modules-split-assets.apk")).unwrap();
    assert!(judges.manifest(app.path()).contains("hasCode(0x0101000c)=false"));
    let (mut edit, part) = (app.edit(), app.main_part());
    edit.set_dex(part.id(), vec![part.pack_dex("code")]);
    assert!(judges.manifest(&scratch.write("out.apk", edit)).contains("hasCode(0x0101000c)=true"));
}
