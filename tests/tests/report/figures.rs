//! The numbers, as the JSON gives them.

use dexlathe_capture::{Builder, ProbeCost};
use dexlathe_tests::*;
use serde_json::json;

use crate::shop::*;

#[test]
fn rows_count_each_call_and_moment_once() {
    let json = Captures::of([run(10, 100)]).json(&[]);
    let expected =
        [(LOAD, 1, 120, 100), (WALK, 103, 45, 45), (PARSE, 4, 20, 20), (MAIN, 1, 180, 15), (POLL, 1, 3, 3)];
    assert_eq!(methods(&json), expected);
    let site = |method, line, type_name, count, bytes, exact| {
        json!({"method": method, "line": line, "type": type_name, "count": count, "bytes": bytes,
               "bytes_exact": exact, "file": "Shop.kt"})
    };
    let expected = [
        site(PARSE, 30, "byte[]", 4, 4096, true),
        site(MAKE, 7, "shop.Item", 15, 240, true),
        site(MAIN, 5, "shop.Screen", 1, 24, false),
    ];
    assert_eq!(rows(&json, "allocations"), expected);
    assert_eq!([&json["dropped"], &json["folded_calls"]], [0, 100]);
    assert_eq!(json["processes"][0]["threads"][1]["stack"], json!([POLL]));
}

#[test]
fn probes_are_taken_out_and_estimates_and_losses_are_said() {
    let mut capture = Builder::new(BUILD, 1, "shop");
    capture.cost(ProbeCost { inside_ns: 10.0, outside_ns: 30.0, untimed_ns: 0.0, allocation_ns: 0.0 });
    capture.dropped(1234);
    let thread = capture.thread(1, "main");
    let root = capture.tree(thread, None);
    let main = capture.calls(root, id(MAIN), 1, 100 * MS + 10);
    capture.calls(main, id(LOAD), 1_000_000, 9 * MS);
    let hot = capture.calls(root, id(WALK), 1, 1010);
    capture.untimed_calls(hot, 999, 1010);
    let captures = Captures::of([capture]);

    let json = captures.json(&[]);
    assert_eq!(methods(&json), [(MAIN, 1, 60, 60), (WALK, 1000, 1, 1), (LOAD, 1_000_000, 0, 0)]);
    assert_eq!([0, 1].map(|row| &json["methods"][row]["estimated"]), [false, true]);
    assert_eq!(json["dropped"], 1234);
    let table = captures.report(&[]).succeeds();
    assert!(
        table.contains("~1.00 ms") && table.contains("1,234 calls and allocations were dropped"),
        "{table}"
    );
}

#[test]
fn runs_merge_with_median_and_spread() {
    let captures =
        Captures::of([run(10, 100), remote(20), run(30, 300), remote(40), run(50, 110), remote(60)]);
    let json = captures.json(&[]);
    assert_eq!(json["runs"], 3);
    assert_eq!(methods(&json)[0], (LOAD, 3, 570, 510));
    let spread = json!({"median": 110 * MS, "mad": 10 * MS, "min": 100 * MS, "max": 300 * MS});
    assert_eq!(json["methods"][0]["per_run"]["self_ns"], spread);
    assert_eq!(json["methods"][4]["per_run"]["calls"]["median"], 8, "the processes of a run add up");
    insta::assert_snapshot!(captures.report(&[]).succeeds());
}

#[test]
fn a_selection_narrows_the_rows() {
    let captures = Captures::of([run(10, 100), remote(20)]);
    let selected = |options: &[&str], expected: &[_]| assert_eq!(methods(&captures.json(options)), expected);
    selected(&["--span", "startup"], &[(LOAD, 1, 120, 100), (PARSE, 4, 20, 20), (MAIN, 1, 130, 10)]);
    selected(&["--thread", "11"], &[(POLL, 1, 3, 3)]);
    selected(&["--thread", "*script*"], &[(POLL, 1, 3, 3)]);
    selected(&["--process", ":remote"], &[(POLL, 7, 2, 2)]);
    selected(&["--process", "shop", "--include", "*.poll"], &[(POLL, 1, 3, 3)]);
    selected(
        &["--include", "shop.**", "--exclude", "Cart", "--top", "2"],
        &[(WALK, 103, 45, 45), (MAIN, 1, 180, 15)],
    );
    captures.report(&["--thread", "mian"]).is_refused(&["no thread `mian`", "\"main\""]);
    captures.report(&["--span", "boot"]).is_refused(&["no span `boot`", "\"startup\""]);
}
