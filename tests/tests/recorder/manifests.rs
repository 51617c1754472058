//! What `instrument` adds to a manifest, as aapt2 reads it.

use std::fs;
use std::path::Path;

use dexlathe_apk::App;
use dexlathe_apk::manifest::attr;
use dexlathe_tests::{Run, Tool, corpus, dexlathe, fixture, need};

fn manifest(aapt2: &Tool, apk: &Path) -> Vec<String> {
    let dump = aapt2.command().args(["dump", "xmltree", "--file", "AndroidManifest.xml"]).arg(apk).succeeds();
    let plain = |line: &str| {
        line.split(" (Raw").next().unwrap().trim().replace("http://schemas.android.com/apk/res/android:", "")
    };
    dump.lines().map(plain).collect()
}

fn gains_only(aapt2: &Tool, input: &Path, options: &[&str], more: &[&str]) {
    let work = tempfile::tempdir().unwrap();
    let output = work.path().join("traced.apk");
    dexlathe().arg("instrument").arg(input).option("-o", &output).args(options).succeeds();
    let app = App::open(input).unwrap();
    let facts = app.main_part().manifest().unwrap();
    let [before, after] = [input, &output].map(|apk| {
        let mut lines = manifest(aapt2, apk);
        lines.retain(|line| {
            facts.min_sdk >= 21 || !line.contains("SdkVersion(") && !line.contains("uses-sdk")
        });
        lines
    });
    let mut kept = before.iter().peekable();
    let added: Vec<_> = after.iter().filter(|line| kept.next_if_eq(line).is_none()).collect();
    let provider = [
        "E: provider (line=0)",
        "A: name(0x01010003)=\"dexlathe.Provider\"",
        "A: permission(0x01010006)=\"android.permission.DUMP\"",
        "A: exported(0x01010010)=true",
        &format!("A: authorities(0x01010018)=\"{}.dexlathe\"", facts.package),
        "A: initOrder(0x0101001a)=2147483647",
    ];
    assert_eq!(kept.next(), None, "{}", input.display());
    assert_eq!(added, [more, &provider].concat(), "{}", input.display());
}

#[test]
fn an_app_gains_the_provider_and_is_profileable_only_if_asked() {
    let (aapt2, demo) = (need!(Tool::find("aapt2")), fixture("app/demo.apk"));
    gains_only(&aapt2, &demo, &[], &[]);
    gains_only(&aapt2, &demo, &["--profileable"], &["E: profileable (line=0)", "A: shell(0x01010594)=true"]);
}

#[test]
#[ignore = "instruments the whole corpus"]
fn each_corpus_app_gains_only_the_provider() {
    let aapt2 = need!(Tool::find("aapt2"));
    for entry in fs::read_dir(need!(corpus())).unwrap() {
        let path = entry.unwrap().path();
        let is_app_with_code = |app: App| {
            app.main_part().role() == dexlathe_apk::Role::Base
                && !app.code().unwrap().models().unwrap().is_empty()
        };
        if path.extension().is_some_and(|extension| extension == "apk")
            && App::open(&path).is_ok_and(is_app_with_code)
        {
            gains_only(&aapt2, &path, &[], &[]);
            println!("{}", path.display());
        }
    }
}

#[test]
fn only_a_bundles_base_gains_the_provider() {
    let work = tempfile::tempdir().unwrap();
    let (input, output) = (need!(corpus()).join("modules.aab"), work.path().join("traced.aab"));
    dexlathe().args(["instrument", "--profileable"]).arg(input).option("-o", &output).succeeds();
    let app = App::open(&output).unwrap();
    for part in app.parts() {
        let application = part.manifest_root().unwrap().child("application");
        let providers = application.into_iter().flat_map(|tag| tag.children_named("provider"));
        let ours = providers.filter(|tag| tag.text(attr::NAME) == Some("dexlathe.Provider"));
        let guards: Vec<_> = ours.map(|tag| tag.text(attr::PERMISSION).unwrap()).collect();
        let is_base = part.id() == app.main_part().id();
        assert_eq!(guards, Vec::from_iter(is_base.then_some("android.permission.DUMP")));
        assert_eq!(part.manifest().unwrap().profileable, is_base);
    }
}
