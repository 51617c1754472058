//! The ways in, and what happens when they fail.

use std::fs;

use dexlathe_tests::{Run, Tool, corpus, dexlathe, need};

use crate::support::{Lab, row};

#[test]
fn a_second_attach_only_takes_a_snapshot() {
    let lab = need!(Lab::new());
    lab.debuggable().args(["Mix", "100", &lab.agent("sample=0,heap=off"), &lab.agent("heap=now")]).succeeds();
    let findings = lab.findings();
    assert_eq!(row(&findings["sites"], "type", "Mix$Point")["count"], 400);
    row(&findings["heap"]["classes"], "type", "java.lang.String");
}

#[test]
fn it_runs_on_what_android_8_offers() {
    let lab = need!(Lab::new());
    let limited = format!("{}={}", need!(lab.compile("android8")), lab.agent("sample=0"));
    lab.debuggable().args(["-Xplugin:libopenjdkjvmti.so", &limited, "Mix", "100"]).succeeds();
    let findings = lab.findings();
    assert_eq!(row(&findings["sites"], "type", "Mix$Point")["stack"][0], "Mix.points():12");
    row(&findings["heap"]["classes"], "type", "java.lang.String");
    assert_eq!(lab.report("json").json()["conditions"]["agent.locks"], "refused by the runtime");
}

#[test]
fn the_app_runs_on_whatever_goes_wrong() {
    let lab = need!(Lab::new());
    let file_as_folder = format!("dir={}", lab.path("agent.so").display());
    for (options, complaint) in [("sample=-1", "bad option: sample=-1"), (&file_as_folder, "cannot write")] {
        let output = lab.loaded(options).args(["Mix", "100"]).ends_with(0);
        assert_eq!(output.stdout, b"done\n");
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
    // The store treats its limit and a full disk alike.
    assert_eq!(lab.loaded("sample=0,limit=65536").args(["Mix", "100"]).succeeds(), "done\n");
    assert!(lab.report("table").succeeds().contains("A heap snapshot was cut short"));
}

#[test]
fn an_instrumented_program_attaches_it_and_the_counts_stay_apart() {
    let lab = need!(Lab::new());
    let mut instrument = dexlathe();
    instrument.arg("instrument").arg(lab.programs).option("-o", lab.path("traced.jar"));
    instrument.arg("--agent=sample=0").succeeds();
    let run = |options: &[&str]| {
        let _ = fs::remove_dir_all(lab.path("captures"));
        let mut art = Tool::art("dalvikvm").unwrap().command();
        art.args(options).arg(format!("-Ddexlathe.dir={}", lab.path("captures").display()));
        assert_eq!(art.option("-cp", lab.path("traced.jar")).args(["Mix", "100"]).succeeds(), "done\n");
        let report = lab.report("json").json();
        assert_eq!(report["allocations_from"], "probes");
        assert_eq!(row(&report["allocations"], "type", "Mix$Point")["count"], 400);
        report
    };
    let report = run(&["-Xcompiler-option", "--debuggable"]);
    assert_eq!(report["conditions"]["agent"], "on");
    assert_eq!(row(&report["agent"][0]["sites"], "type", "Mix$Point")["count"], 400);

    assert_eq!(run(&[])["agent"].as_array().unwrap().len(), 1);

    let report = run(&["-Ddexlathe.agent.options=nonsense"]);
    assert_eq!(report["agent"], serde_json::json!([]));
    assert!(report["notes"].to_string().contains("The agent did not run: "), "{}", report["notes"]);

    dexlathe().args(["instrument", "a.apk", "-o", "b.apk", "--agent=smaple=0"]).is_refused(&["smaple=0"]);
}

#[test]
fn an_app_with_the_agent_is_debuggable() {
    let (folder, aapt2) = (tempfile::tempdir().unwrap(), need!(Tool::find("aapt2")));
    let (app, traced) = (need!(corpus()).join("hackernews.apk"), folder.path().join("traced.apk"));
    let output = dexlathe().args(["instrument", "--agent"]).arg(app).option("-o", &traced).ends_with(0);
    assert!(String::from_utf8_lossy(&output.stderr).contains("changes timings"));
    assert!(
        aapt2.command().args(["dump", "badging"]).arg(traced).succeeds().contains("application-debuggable")
    );
}
