//! Nothing is uninstalled without consent, and the original comes back.

use std::fs;

use dexlathe_apk::manifest::{Element, attr};
use dexlathe_tests::{Run, fixture, need};

use crate::support::{PACKAGE, Phone};

#[test]
fn nothing_is_uninstalled_without_consent() {
    let phone = need!(Phone::new());
    phone.install_from_store(&["app.apk"]);
    let original = phone.apks();
    // Only an answer at a terminal counts.
    fs::write(phone.work("yes"), "y\n").unwrap();
    for line in ["record app.apk", "record com.example.demo", "record app.apk --bisect"] {
        let yes = fs::File::open(phone.work("yes")).unwrap();
        phone.dexlathe(line).stdin(yes).is_refused(&["another key", "erases its data", "--replace"]);
    }
    phone.set("system", "");
    phone.dexlathe("record app.apk --replace").is_refused(&["came with the phone"]);

    assert_eq!(phone.commands(&["pm", "uninstall"]).len(), 0);
    assert!(phone.apks() == original && phone.path("data/diary").exists());
}

#[test]
fn a_downgrade_needs_consent_too() {
    let phone = need!(Phone::new());
    phone.write_app("later.apk", |edit, base| edit.manifest(base).unwrap().set(attr::VERSION_CODE, 2));
    phone.install_from_store(&["later.apk"]);
    phone.dexlathe("record app.apk").is_refused(&["a later version", "--replace"]);
    assert!(phone.path("data/diary").exists());
}

#[test]
fn android_5_s_words_for_another_key_are_understood() {
    let phone = need!(Phone::new());
    phone.set("api", "21");
    phone.write_app("guarded.apk", |edit, base| {
        edit.manifest(base).unwrap().push(Element::new("permission").with(attr::NAME, "com.example.OWN"))
    });
    for app in ["app.apk", "guarded.apk"] {
        phone.install_from_store(&[app]);
        phone.dexlathe(&format!("record {app}")).is_refused(&["another key", "--replace"]);
    }
}

#[test]
fn a_split_app_is_replaced_and_restored() {
    let phone = need!(Phone::new());
    // This release refuses `adb pull` of an APK.
    phone.set("api", "24");
    fs::copy(fixture("record/config.de.apk"), phone.work("config.de.apk")).unwrap();
    phone.install_from_store(&["app.apk", "config.de.apk"]);
    let original = phone.apks();

    phone.dexlathe(&format!("record {PACKAGE} --replace")).succeeds();
    assert_eq!((phone.processes_and_sales("captures"), phone.apks().len()), ((1, 7), 2));
    // A second recording must not save our own build over the original.
    phone.dexlathe("record app.apk").succeeds();
    phone.dexlathe("restore").is_refused(&["erases its data", "--replace"]);
    phone.dexlathe("restore --replace").succeeds();
    assert!(phone.apks() == original);
    phone.dexlathe("restore --replace").is_refused(&["not one that dexlathe made"]);
}

#[test]
fn a_field_build_from_a_store_is_an_original() {
    let phone = need!(Phone::new());
    phone.dexlathe("instrument app.apk -o field.apk --field http://127.0.0.1/ --field-no-upload").succeeds();
    phone.install_from_store(&["field.apk"]);
    let original = phone.apks();
    phone.dexlathe(&format!("record {PACKAGE}")).is_refused(&["a field build cannot be recorded"]);
    phone.dexlathe("record app.apk --replace").succeeds();
    phone.dexlathe("restore --replace").succeeds();
    assert!(phone.apks() == original);
}

#[test]
fn with_the_same_key_the_data_stays() {
    let phone = need!(Phone::new());
    phone.install_from_store(&["app.apk"]);
    let original = phone.apks();
    phone.dexlathe("instrument app.apk -o traced.apk").succeeds();
    for app in [PACKAGE, "traced.apk"] {
        let mut record = phone.dexlathe(&format!("record {app} --replace --ks-pass pass:android"));
        record.option("--ks", fixture("packages/default-key.p12")).succeeds();
    }
    phone.dexlathe("restore").succeeds();
    assert!(phone.apks() == original && phone.path("data/diary").exists());
}

#[test]
fn a_failure_after_uninstalling_puts_the_app_back() {
    let phone = need!(Phone::new());
    phone.install_from_store(&["app.apk"]);
    let original = phone.apks();
    phone.set("install-failure", "Failure [INSTALL_FAILED_INSUFFICIENT_STORAGE]");
    phone.dexlathe("record app.apk --replace").is_refused(&["no space", "is back"]);
    assert!(phone.apks() == original);
}

#[test]
fn version_1_of_the_store_is_restored() {
    let phone = need!(Phone::new());
    let index = format!("{PACKAGE}/originals.json");
    let apk = phone.store().join(PACKAGE).join("apks-sample/0.apk");
    fs::create_dir_all(apk.parent().unwrap()).unwrap();
    for name in ["journal.json", &index] {
        fs::copy(fixture("record/store-1").join(name), phone.store().join(name)).unwrap();
    }
    fs::write(&apk, "damaged").unwrap();
    phone.dexlathe("restore").is_refused(&["0.apk", "has changed"]);
    fs::copy(fixture("app/demo.apk"), &apk).unwrap();
    phone.dexlathe("restore").succeeds();
    assert!(phone.apks() == [fs::read(apk).unwrap()]);

    fs::write(phone.store().join(index), r#"{"version": 2}"#).unwrap();
    phone.dexlathe("restore").is_refused(&["originals.json", "version 2"]);
}
