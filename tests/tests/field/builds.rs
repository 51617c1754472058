//! What `instrument --field` makes.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use dexlathe_runtime::{Abi, LIBRARY_FILE};
use dexlathe_tests::{Run, Tool, corpus, dexlathe, fixture, need, path_from};
use zip::{ZipArchive, ZipWriter};

use crate::server::{ACCEPT, Server};
use crate::support::{BUILT, Shop, UNUSED_URL};

fn archive(path: &Path) -> ZipArchive<File> {
    ZipArchive::new(File::open(path).unwrap()).unwrap()
}

fn entry(path: &Path, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    archive(path).by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn only_https_and_loopback_are_taken() {
    let work = tempfile::tempdir().unwrap();
    let instrument = |options: &[&str]| {
        let mut command = dexlathe();
        command.arg("instrument").arg(fixture("app/demo.apk")).option("-o", work.path().join("out.apk"));
        command.args(options);
        command
    };
    for url in ["https://example.com/v1/uploads/a-b_c", "http://localhost:80/a", "http://[::1]:1/a"] {
        let notes = instrument(&["--field", url]).ends_with(0).stderr;
        assert!(String::from_utf8(notes).unwrap().contains("wait on the phone for the app's own uploader"));
    }
    for url in ["http://example.com/a", "http://127.0.0.1.example.com/", "ftp://localhost/"] {
        instrument(&["--field", url]).is_refused(&["HTTPS"]);
    }
    instrument(&["--field", "example.com"]).is_refused(&["https://"]);
    instrument(&["--field", "https://me:secret@example.com/"]).is_refused(&["password"]);
    instrument(&["--field", UNUSED_URL, "--agent"]).is_refused(&["--agent"]);
    instrument(&["--field", UNUSED_URL, "--field-rate", "2"]).is_refused(&["from 0 to 1"]);
}

#[test]
fn an_installed_app_has_no_new_manifest_entry_or_name_and_can_take_its_captures() {
    let (built, work) = (need!(BUILT.as_ref()), tempfile::tempdir().unwrap());
    let apk = work.path().join("shop.apk");
    let mut zip = ZipWriter::new(File::create(&apk).unwrap());
    for (from, name) in
        [(fixture("app/demo.apk"), "AndroidManifest.xml"), (built.join("shop.jar"), "classes.dex")]
    {
        zip.raw_copy_file(archive(&from).by_name(name).unwrap()).unwrap();
    }
    zip.finish().unwrap();
    let mut shop = Shop::of(&apk, UNUSED_URL, &["--exclude", "com.example.shop.Checkout.*"]);
    assert_eq!(entry(&shop.app, "AndroidManifest.xml"), entry(&apk, "AndroidManifest.xml"));
    for dex in ["classes.dex", "classes2.dex"] {
        let text = String::from_utf8_lossy(&entry(&shop.app, dex)).into_owned();
        assert!(!text.contains("Checkout") && !text.contains("Sessions"));
    }

    let data = shop.work.path();
    fs::write(data.join(LIBRARY_FILE), Abi::X86_64.library()).unwrap();
    fs::create_dir_all(data.join("user/0/com.example.demo")).unwrap();
    shop.folder = data.join("user/0/com.example.demo/no_backup/dexlathe");
    shop.properties =
        ["test.data", "java.library.path"].map(|name| format!("-D{name}={}", data.display())).into();
    shop.properties.push("-Dtest.uid=10123".into());
    assert!(!shop.run("launch stall threads").contains("upload"));
    let captures = shop.queued();
    assert_eq!((captures[0].version_code, captures[0].device.maker_name()), (1, "other"));
    assert_eq!(shop.report()["events"][1]["kind"], "slow_message");
    assert_eq!(shop.run("take"), format!("took {}\n", captures.len()));
    shop.run("switch-off");
    assert!(!shop.records());

    fs::remove_dir_all(&shop.folder).unwrap();
    shop.properties.push("-Dtest.uid=99001".into());
    assert_eq!(shop.run("launch visit threads agree"), "[]\nagree false\n", "an isolated process");
}

#[test]
fn a_debuggable_app_stops_being_so() {
    let (aapt2, work) = (need!(Tool::find("aapt2")), tempfile::tempdir().unwrap());
    let (original, shipped) =
        (need!(corpus()).join("appium-settings-8.0.10.apk"), work.path().join("field.apk"));
    let summary = dexlathe()
        .args(["instrument", "--json", "--field", UNUSED_URL])
        .arg(&original)
        .option("-o", &shipped)
        .json();
    assert_eq!(summary["skipped"], serde_json::json!([]));
    let facts = |apk: &Path| aapt2.command().args(["dump", "badging"]).arg(apk).succeeds();
    let permissions = |apk| facts(apk).lines().filter(|line| line.contains("permission")).collect::<String>();
    assert!(facts(&original).contains("application-debuggable") && !facts(&shipped).contains("debuggable"));
    assert_eq!(permissions(&shipped), permissions(&original));
}

#[test]
fn arts_own_programs_behave_as_before() {
    let (programs, dalvikvm) = (need!(path_from("DEXLATHE_ART_TESTS")), need!(Tool::art("dalvikvm")));
    let work = tempfile::tempdir().unwrap();
    let names = ["412-new-array", "530-checker-lse"];
    let server = Server::new(ACCEPT);
    for name in names {
        let (path, jar) = (programs.join(name), work.path().join("field.jar"));
        let mut instrument = dexlathe();
        instrument.args(["instrument", "--field", &server.url]);
        instrument.arg(path.with_added_extension("dex")).option("-o", &jar).succeeds();
        let mut run = dalvikvm.command();
        run.arg(format!("-Ddexlathe.dir={}", work.path().display())).option("-cp", &jar).arg("Main");
        assert_eq!(
            run.succeeds(),
            fs::read_to_string(path.with_added_extension("expected")).unwrap(),
            "{name}"
        );
    }
    assert_eq!(server.next().sequence, 0, "a program whose main returns sends its capture");
}
