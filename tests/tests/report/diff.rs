//! `dexlathe diff`

use dexlathe_capture::{Builder, MethodId, SiteId};
use dexlathe_symbols::Size;
use dexlathe_tests::*;
use serde_json::json;

use crate::shop::*;

/// A later build, with other ids, another line for one site, and a new method.
fn later_build() -> Captures {
    let captures = Captures::of([105, 150, 160].map(|load_ms| {
        let mut capture = Builder::new([2; 16], load_ms as u32, "shop");
        capture.condition("device", "phone");
        let thread = capture.thread(1, "main");
        let root = capture.tree(thread, None);
        let main = capture.calls(root, MethodId(2), 1, (load_ms + 75) * MS);
        let load = capture.calls(main, MethodId(1), 3, load_ms * MS);
        capture.allocations(load, SiteId(0), 115, 0, 0);
        capture.calls(main, MethodId(0), 1, 60 * MS);
        capture.exit(500 * MS);
        capture
    }));
    let sites = [(MAKE, 9, "shop.Item", Size::Exact(16))];
    write_symbols(&captures.file("app.symbols"), [2; 16], &["shop.Ads.fetch()", LOAD, MAIN], &sites);
    captures
}

#[test]
fn builds_are_compared_by_real_names() {
    let (before, after) = (Captures::of([run(10, 90), run(30, 110)]), later_build());
    let diff = |options: &[&str]| {
        let mut command = dexlathe();
        command.arg("diff").args([before.0.path(), after.0.path()]).args(options);
        command
    };
    let json = diff(&["--format", "json"]).json();
    let changes: Vec<_> = (rows(&json, "methods").iter())
        .map(|row| {
            json!([row["name"], row["presence"], row["self_ns"]["change"].as_i64().unwrap() / MS as i64])
        })
        .collect();
    let expected = json!([
        ["shop.Ads.fetch()", "new", 60],
        [LOAD, "both", 50],
        [WALK, "gone", -45],
        [PARSE, "gone", -20],
        [POLL, "gone", -3],
        [MAIN, "both", 0],
    ]);
    assert_eq!(json!(changes), expected);
    assert_eq!(json["allocations"][1]["method"], MAKE);
    assert_eq!(json["allocations"][1]["count"]["change"], 100);
    assert_eq!(
        json["differing_conditions"],
        json!([{"name": "device", "before": ["host"], "after": ["phone"]}])
    );
    insta::assert_snapshot!(diff(&[]).succeeds());

    let folded = diff(&["--format", "folded", "--metric", "calls", "--include", "Cart", "--include", "Ads"])
        .succeeds();
    assert_eq!(folded, format!("{LOAD} 1 3\nshop.Ads.fetch() 0 1\n"));
    let elsewhere = tempfile::NamedTempFile::new().unwrap();
    std::fs::rename(after.file("app.symbols"), &elsewhere).unwrap();
    diff(&[]).is_refused(&["--symbols"]);
    assert_eq!(diff(&["--format", "json"]).option("--symbols", elsewhere.path()).json(), json);
    diff(&["--format", "pprof"]).is_refused(&["table, json"]);
}
