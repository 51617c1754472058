//! Captures that the recorder wrote on the host ART.

use std::path::Path;

use dexlathe_tests::*;

use crate::shop::{methods, number, rows};

fn assert_is_the_sample(captures: &Path) {
    let json = dexlathe().args(["report", "--format", "json"]).arg(captures).json();
    let all = methods(&json);
    let method =
        |name: &str| all.iter().find(|row| row.0 == name).map(|row| (row.1, row.2, row.3)).expect(name);
    let (calls, total_ms, self_ms) = method("Sample.nap()");
    assert!(calls == 1 && total_ms >= 99 && self_ms == total_ms, "{all:?}");
    let (calls, total_ms, self_ms) = method("Sample.descend(int)");
    assert!(calls == 2001 && total_ms >= 20 && total_ms.abs_diff(self_ms) <= 1, "{all:?}");
    assert_eq!(method("Sample.fibonacci(int)").0, 21_891);

    let heaviest = &rows(&json, "allocations")[0];
    assert_eq!([&heaviest["method"], &heaviest["type"]], ["Sample.fill(int)", "byte[]"]);
    assert_eq!(["line", "count", "bytes"].map(|key| number(heaviest, key)), [30, 1000, 112_000]);
    assert_eq!((number(&json, "dropped"), rows(&json, "damage").len()), (0, 0));
}

#[test]
fn a_version_1_capture_opens_whole() {
    assert_is_the_sample(&fixture("reports/sample"));
}

#[test]
fn a_fresh_run_gives_the_known_figures() {
    let folder = tempfile::tempdir().unwrap();
    let (dex, jar) = (folder.path().join("sample.dex"), folder.path().join("sample.jar"));
    need!(compile_java("reports/Sample.java", &dex, &[]));
    dexlathe().args(["instrument", "--all"]).arg(&dex).option("-o", &jar).succeeds();
    let mut art = need!(Tool::art("dalvikvm")).command();
    art.arg(format!("-Ddexlathe.dir={}", folder.path().display()))
        .option("-cp", &jar)
        .arg("Sample")
        .succeeds();
    assert_is_the_sample(folder.path());
}
