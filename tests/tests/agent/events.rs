//! Allocations, frees, pauses, threads, classes, locks, exceptions and calls.

use dexlathe_tests::{Run, dexlathe, fixture, need};

use crate::support::{Lab, number, row};

#[test]
fn counts_equal_those_of_a_plain_agent() {
    let lab = need!(Lab::new());
    let counter = need!(lab.compile("counter"));
    let printed = lab.loaded("sample=0").args([&counter, "Mix", "20000"]).succeeds();

    let findings = lab.findings();
    let [count, bytes, frees, freed] =
        ["count", "bytes", "freed_count", "freed_bytes"].map(|key| &findings["totals"][key]);
    assert_eq!(
        printed,
        format!("done\ncounted {count} {bytes} {frees} {freed} {}\n", findings["gc"]["count"])
    );
    assert_eq!(findings["dropped"], 0);

    let points = row(&findings["sites"], "type", "Mix$Point");
    assert_eq!([&points["count"], &points["freed_count"], &points["live_bytes"]], [80_000, 80_000, 0]);
    assert_eq!(points["stack"], serde_json::json!(["Mix.points():12", "Mix.main(java.lang.String[]):51"]));
    assert!(number(&points["mean_lifetime_ns"]) > 0);
    assert_eq!(row(&findings["sites"], "type", "java.lang.NullPointerException")["count"], 25);

    let lock = row(&findings["locks"], "type", "Mix$Door");
    assert_eq!((&lock["method"], &lock["count"]), (&"Mix.enter(Mix$Door)".into(), &1.into()));
    assert!(number(&lock["total_ns"]) >= 20_000_000, "{lock}");
    row(&findings["thread_starts"]["events"], "name", "waiter");
    row(&findings["thread_ends"]["events"], "name", "waiter");
    row(&findings["class_loads"]["events"], "name", "Mix$Door");

    let folded = lab.report("folded").args(["--metric", "objects", "--thread", "main"]).succeeds();
    assert!(folded.contains("Mix.main(java.lang.String[]);Mix.points();Mix$Point 80000\n"), "{folded}");
}

#[test]
fn samples_scale_to_the_true_totals() {
    let lab = need!(Lab::new());
    lab.loaded("heap=off").args(["Mix", "500000"]).succeeds();
    let report = lab.report("json").json();
    assert_eq!(report["allocations_from"], "agent");
    let sites =
        [("points", 2_000_000, 16), ("small", 500_000, 112), ("medium", 50_000, 812), ("large", 5000, 8016)];
    for (method, count, each) in sites {
        let site = row(&report["allocations"], "method", &format!("Mix.{method}()"));
        assert!(number(&site["bytes"]).abs_diff(count * each) < count * each / 20, "{site}");
        assert!(number(&site["count"]).abs_diff(count) < count / 20, "{site}");
    }
}

#[test]
fn exceptions_and_calls_are_counted_on_request() {
    let lab = need!(Lab::new());
    lab.debuggable().args(["Mix", "100", &lab.agent("exceptions=on,methods=on,heap=off")]).succeeds();
    let findings = lab.findings();
    let thrown = row(&findings["exceptions"], "type", "java.lang.ArrayIndexOutOfBoundsException");
    assert_eq!((&thrown["method"], &thrown["count"]), (&"Mix.fail(int[])".into(), &25.into()));
    assert_eq!(row(&findings["methods"], "method", "Mix.points()")["count"], 100);
}

/// A tag that is set just as a pause begins may still spare one.
#[test]
fn tags_keep_no_garbage_alive() {
    let printed = need!(Lab::new()).loaded("heap=off").arg("Garbage").succeeds();
    assert!(printed.trim().parse::<u32>().unwrap() < 12, "{printed}");
}

/// `DEXLATHE_SOAK_SECONDS` makes it longer.
#[test]
fn sixteen_threads_allocate_under_constant_collection() {
    let lab = need!(Lab::new());
    let seconds = std::env::var("DEXLATHE_SOAK_SECONDS").unwrap_or("3".into());
    let printed = lab.loaded("").args(["Soak", &seconds]).succeeds();
    let resident_kib: Vec<u64> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert!(resident_kib[3] < 150 << 10, "{resident_kib:?}");
    let findings = lab.findings();
    assert!(number(&findings["gc"]["count"]) >= 4 && number(&findings["totals"]["freed_count"]) > 0);
    assert_eq!(findings["dropped"], 0);
}

#[test]
fn the_first_release_s_capture_opens_whole() {
    let report = dexlathe().args(["report", "--format", "json"]).arg(fixture("agent/listener.dlcap")).json();
    assert_eq!(report["damage"], serde_json::json!([]));
    assert_eq!(report["agent"][0]["leak_suspects"][0]["path"]["steps"][0], "Leaks.BUS");
}
