//! Choosing methods, and getting the same bytes each time.

use std::fs;

use dexlathe_tests::{Run, corpus, dexlathe, fixture, need};

use crate::support::{Traced, programs};

#[test]
fn the_demo_app_instruments_with_no_outside_tool() {
    let traced = Traced::new(&fixture("app/demo.apk"), [""; 0]);
    assert!(traced.count("instrumented") > 0);
    assert_eq!(traced.count("instrumented") + traced.count("filtered"), traced.count("total"));
    assert_eq!(traced.summary["skipped"], serde_json::json!([]));
    assert!(traced.path.with_added_extension("symbols").is_file());
}

#[test]
fn patterns_choose_the_methods_that_get_probes() {
    let options =
        ["--all", "--include", "counts.Main.*", "--exclude", "**.sink", "--exclude", "nothing.Here"];
    let traced = Traced::new(need!(programs()), options);
    assert!(traced.summary["notes"].to_string().contains("nothing.Here"));
    traced.dalvikvm().arg("counts.Main").succeeds();
    let report = traced.report();
    let names = report
        .rows("methods")
        .iter()
        .map(|row| &row["name"])
        .chain(report.rows("allocations").iter().map(|row| &row["method"]));
    let names: Vec<&str> = names.map(|name| name.as_str().unwrap()).collect();
    assert!(names.contains(&"counts.Main.work(int)"));
    assert_eq!(names.iter().find(|name| !name.starts_with("counts.Main.") || name.contains(".sink(")), None);
}

#[test]
fn patterns_use_real_names_when_there_is_a_mapping() {
    let corpus = need!(corpus());
    let (app, mapping) = (corpus.join("r8-baksmali.apk"), corpus.join("r8-baksmali.mapping.txt"));
    let traced = Traced::new(
        &app,
        ["--all", "--include", "com.google.common.collect.**", "--mapping", mapping.to_str().unwrap()],
    );
    assert!((300..2000).contains(&traced.count("instrumented")), "{}", traced.summary);
    let mut without = dexlathe();
    without
        .arg("instrument")
        .arg(&app)
        .option("-o", &traced.path)
        .option("--include", "com.google.common.collect.**");
    without.is_refused(&["no method matches", "--mapping"]);
}

#[test]
fn the_output_does_not_depend_on_the_thread_count() {
    let (app, folder) = (need!(corpus()).join("appium-settings-8.0.10.apk"), tempfile::tempdir().unwrap());
    let output = folder.path().join("out.apk");
    let run = |threads| {
        dexlathe()
            .arg("instrument")
            .arg(&app)
            .option("-o", &output)
            .env("RAYON_NUM_THREADS", threads)
            .succeeds();
        [fs::read(&output).unwrap(), fs::read(output.with_added_extension("symbols")).unwrap()]
    };
    assert!(run("1") == run("5"));
}
