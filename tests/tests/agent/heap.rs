//! Snapshots and leak suspects.

use dexlathe_tests::{Run, need};
use serde_json::{Value, json};

use crate::support::{Lab, number, row};

fn suspects(options: &str, arguments: &[&str]) -> Option<Value> {
    let lab = Lab::new()?;
    lab.loaded(options).arg("Leaks").args(arguments).succeeds();
    Some(lab.findings()["leak_suspects"].clone())
}

#[test]
fn a_static_list_is_found_at_system_exit() {
    let first = &need!(suspects("", &["list", "exit"]))[0];
    assert_eq!(first["method"], "Leaks.remember(int)");
    let steps = ["Leaks.HISTORY", "java.util.ArrayList.elementData", "java.lang.Object[]", "long[]"];
    assert_eq!(first["path"], json!({"root": "static field", "steps": steps}));
}

#[test]
fn a_listener_is_found() {
    let first = &need!(suspects("sample=0", &["listener"]))[0];
    assert_eq!(first["method"], "Leaks$Screen.<init>()");
    let list = ["Leaks.BUS", "Leaks$Bus.listeners", "java.util.ArrayList.elementData", "java.lang.Object[]"];
    assert_eq!(first["path"]["steps"], json!([&list[..], &["Leaks$Screen.pixels", "byte[]"]].concat()));
}

#[test]
fn a_thread_local_is_found_and_weak_references_hold_nothing() {
    let first = &need!(suspects("", &["local"]))[0];
    assert_eq!((&first["method"], &first["type"]), (&"Leaks.buffer(int)".into(), &"char[]".into()));
    assert_eq!(first["path"]["root"], "thread", "{first}");
    assert_eq!(first["path"]["steps"][0], "java.lang.Thread.threadLocals");
}

#[test]
fn a_steady_program_has_no_suspect() {
    for options in ["", "sample=0", "heap=off"] {
        assert_eq!(need!(suspects(options, &["steady"])), json!([]), "{options}");
    }
}

#[test]
fn shared_objects_are_retained_by_neither_holder() {
    let lab = need!(Lab::new());
    lab.loaded("").args(["Large", "200000"]).succeeds();
    let heap = &lab.findings()["heap"];
    let links = row(&heap["classes"], "type", "Large$Link");
    assert_eq!(links["count"], 100_000);
    assert_eq!([&links["retained_bytes"], &heap["retainers"][0]["retained_bytes"]], [&links["bytes"]; 2]);
    assert_eq!(heap["retainers"][0]["path"]["steps"], json!(["Large.head", "Large$Link"]));
    assert!(number(&heap["objects"]) > 200_000);
}
