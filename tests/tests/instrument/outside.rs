//! `--calls` and `--atrace`: what the app does outside its own code.

use dexlathe_tests::{Run, compile_java, fixture, need};

use crate::support::{Traced, assert_no_new_findings, dalvikvm, programs};

#[test]
fn the_main_threads_blocking_calls_are_listed_with_their_callers() {
    let programs = need!(programs());
    let traced = Traced::new(programs, ["--calls"]);
    assert_eq!(traced.summary["skipped"], serde_json::json!([]));
    assert_no_new_findings(programs, &traced.path);
    traced.compile();
    traced.dalvikvm().arg("outside.Main").arg(traced.folder.path()).succeeds();
    let report = traced.report();
    let row = |name: &str| {
        let rows = report.rows("blocking_calls");
        let row = rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("{name}: {rows:?}"));
        let [kind, caller] = ["kind", "caller"].map(|key| row[key].as_str().unwrap());
        let [calls, total_ns] = ["calls", "total_ns"].map(|key| row[key].as_u64().unwrap());
        ((kind, caller, calls), total_ns / 1_000_000)
    };
    assert_eq!(row("java.io.FileOutputStream.write(int)").0, ("file", "outside.Main.save(java.io.File)", 3));
    assert_eq!(
        row("java.io.FileInputStream.<init>(java.io.File)").0,
        ("file", "outside.Main.fail(java.io.File)", 1)
    );
    let (wait, wait_ms) = row("java.lang.Object.wait(long)");
    assert_eq!((wait, wait_ms >= 19), (("wait", "outside.Main.pause()", 1), true));
    // One slow entry among thousands of quick ones.
    let (lock, lock_ms) = row("java.lang.Object.<lock>()");
    assert_eq!((lock, lock_ms >= 399), (("lock", "outside.Main.often()", 3000), true));

    // Another thread's sleep is timed, but blocks no main thread.
    assert!(report.figure("java.lang.Thread.sleep(long)", "total_ns") >= 399_000_000);
    assert!(!report.0["blocking_calls"].to_string().contains("sleep"));
    // What follows a call, even one that throws, is no part of it.
    for name in [
        "outside.Main.absent()",
        "java.io.FileInputStream.<init>(java.io.File)",
        "java.lang.Object.wait(long)",
    ] {
        assert_eq!(report.figure(name, "total_ns"), report.figure(name, "self_ns"), "{name}");
    }
}

#[test]
fn system_trace_sections_nest_whatever_is_thrown() {
    let traced = Traced::new(need!(programs()), ["--atrace", "--all", "--include", "sections.**"]);
    // Outside Android there is no such class, and the program runs on.
    assert_eq!(traced.dalvikvm().arg("sections.Main").succeeds(), "");

    let framework = traced.folder.path().join("framework.dex");
    let trace = fixture("../runtime/shim-stubs/android/os/Trace.java");
    need!(compile_java("instrument/show-trace", &framework, &[trace.to_str().unwrap()]));
    let mut run = dalvikvm(std::env::join_paths([&traced.path, &framework]).unwrap().as_ref());
    let printed =
        run.arg(format!("-Ddexlathe.dir={}", traced.folder.path().display())).arg("ShowTrace").succeeds();
    let long_name = format!("…{}", &"long".repeat(40)[34..]);
    let expected = [
        "sections.Main.main",
        " sections.Main.exception",
        "  sections.Main.leaf",
        " sections.Main.leaf",
        " sections.Main.error",
        &format!(" {long_name}"),
        "0 open",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}
