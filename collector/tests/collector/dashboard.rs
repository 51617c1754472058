//! The figures and the pages. `browser/` looks at them in Chromium.

use std::collections::BTreeMap;

use dexlathe_capture::field::{FieldCapture, Histogram, Kind};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::server::Server;
use crate::shop::{example, stalls, symbol_file};

fn causes(summary: &Value, fields: &[&str]) -> Value {
    let causes = summary["causes"].as_array().unwrap().iter();
    causes.map(|cause| fields.iter().map(|&field| cause[field].clone()).collect::<Value>()).collect()
}

#[test]
fn the_figures_are_those_of_the_captures() {
    let data = tempdir().unwrap();
    let server = Server::start(data.path(), &[]);
    let captures: Vec<_> = (0..600).map(|seed| example(1 + seed as u8 % 2, seed)).collect();
    server.upload_all(&captures.iter().map(FieldCapture::to_gzip).collect::<Vec<_>>(), 16);
    for version in [1, 2] {
        server.with_token("PUT /v1/symbols", &symbol_file(version, &[], "")).ok();
    }
    let summary = server.summary("");

    let check = |shown: &Value, belongs: &dyn Fn(&FieldCapture) -> bool| {
        let own: Vec<_> = captures.iter().filter(|capture| belongs(capture)).collect();
        assert_eq!(shown["runs"], own.len());
        let mut frames = Histogram::default();
        own.iter().for_each(|capture| frames.absorb(&capture.frames));
        assert_eq!(shown["frame_us"]["samples"], frames.count());
        for percent in [50, 90, 99] {
            let shown = |gauge: &str| shown[gauge][format!("p{percent}")].as_u64().unwrap();
            let exact = |value: fn(&FieldCapture) -> u64| {
                let mut values: Vec<_> = own.iter().map(|capture| value(capture)).collect();
                *values.select_nth_unstable((own.len() * percent).div_ceil(100) - 1).1
            };
            let startup = exact(|capture| u64::from(capture.startup_ms.unwrap()) * 1000);
            for (gauge, exact) in
                [("startup_us", startup), ("heap_bytes", exact(|capture| capture.heap.peak_bytes))]
            {
                assert!(shown(gauge).abs_diff(exact) <= exact / 20, "{gauge} p{percent} is {exact}");
            }
            let bound =
                Histogram::BOUNDS_MS.into_iter().find(|&ms| u64::from(ms) * 1000 >= shown("frame_us"));
            assert_eq!(bound, frames.percentile_ms(percent as u8));
        }
    };
    check(&summary, &|_| true);
    check(&summary["versions"][0], &|capture| capture.version_code == 2);
    assert_eq!(summary["devices"].as_array().unwrap().len(), 20);
    for device in summary["devices"].as_array().unwrap() {
        check(device, &|capture| device["device"] == capture.device.to_string());
    }
    let one_version = server.summary("version=1");
    check(&one_version, &|capture| capture.version_code == 1);
    let device = &one_version["devices"][0];
    check(device, &|capture| capture.version_code == 1 && device["device"] == capture.device.to_string());

    let mut expected = BTreeMap::<_, u64>::new();
    for capture in &captures {
        for incident in &capture.incidents {
            let kind = if matches!(incident.kind, Kind::Hang | Kind::Crash) {
                incident.kind.name()
            } else {
                "stall"
            };
            let is_blamed = |class: &_| {
                dexlathe_capture::field::NameKey::method(class, "run") == incident.cause().unwrap().method
            };
            let class = (0..200).map(|number| format!("com.example.Class{number}")).find(is_blamed).unwrap();
            *expected.entry(json!([kind, class + ".run()"]).to_string()).or_default() += 1;
        }
        for leak in &capture.leaks {
            *expected
                .entry(json!(["leak", format!("com.example.Class{}.run()", leak.site)]).to_string())
                .or_default() += 1;
        }
    }
    let shown = summary["causes"].as_array().unwrap();
    let runs = |cause: &Value| cause["runs"].as_u64().unwrap();
    assert!(shown.is_sorted_by(|a, b| runs(a) >= runs(b)));
    let shown = shown.iter().map(|cause| (json!([cause["kind"], cause["method"]]).to_string(), runs(cause)));
    assert_eq!(shown.collect::<BTreeMap<_, _>>(), expected);
}

#[test]
fn causes_are_named_late_followed_across_builds_and_marked_when_new() {
    let data = tempdir().unwrap();
    let server = Server::start(data.path(), &[]);
    // R8 gives `load` another name in each build, and in the second inlines `parse` into it.
    let old_mapping = "shop.Feed -> a.a:\n    1:9:void load():11:19 -> a\n";
    let new_mapping = "shop.Feed -> b.b:\n    1:9:void load():21:29 -> b\n    \
                       10:10:void parse():50:50 -> b\n    10:10:void load():30 -> b\n";
    let (old, load, load_too, parse) = (("a.a", "a", 1), ("b.b", "b", 1), ("b.b", "b", 2), ("b.b", "b", 10));
    let captures = [
        stalls(1, 1, 0, &[old]),
        stalls(2, 2, 0, &[load, load, load_too]),
        stalls(2, 2, 1, &[load]),
        stalls(2, 3, 0, &[load_too, parse]),
    ];
    server.upload_all(&captures.map(|capture| capture.to_gzip()), 1);
    let unnamed = server.summary("");
    assert_eq!(
        causes(&unnamed, &["is_named", "is_new", "runs"]),
        json!([[false, false, 2], [false, false, 1]])
    );
    assert_eq!(unnamed["builds_without_symbols"].as_object().unwrap().len(), 2);
    assert!(server.get("/").contains("2 builds have no symbol file"));

    let fields = ["method", "runs", "count", "is_new"];
    server.with_token("PUT /v1/symbols", &symbol_file(2, &[("b.b", "b")], new_mapping)).ok();
    assert_eq!(causes(&server.summary("version=2"), &["is_new"]), json!([[false], [false]]));
    server.with_token("PUT /v1/symbols", &symbol_file(1, &[("a.a", "a")], old_mapping)).ok();
    let named = server.summary("");
    assert_eq!(
        causes(&named, &fields),
        json!([["shop.Feed.load()", 3, 6, false], ["shop.Feed.parse()", 1, 1, true]])
    );
    assert_eq!(causes(&server.summary("version=1"), &fields), json!([["shop.Feed.load()", 1, 1, false]]));
    assert_eq!(server.get("/").matches("New in v2").count(), 1);

    let id = named["causes"][0]["id"].as_str().unwrap();
    let page = server.get(&format!("/cause?id={id}"));
    assert!(
        page.contains("<h3>Runs affected</h3><strong>3</strong>") && page.contains("0 GB</td><td>3</td>")
    );
    assert!(server.get(&format!("/report?id={id}")).contains("<script"));
    for page in ["cause", "report"] {
        assert_eq!(server.with_token(&format!("GET /{page}?id={id}9"), b"").status, 404);
    }
}

#[test]
fn names_stay_text() {
    let data = tempdir().unwrap();
    let server = Server::start(data.path(), &[]);
    let (class, method) = ("x.<img src=x onerror=alert`1`>", "\"'><script>' OR 1=1; --");
    server.upload_all(&[stalls(1, 1, 0, &[(class, method, 1)]).to_gzip()], 1);
    server.with_token("PUT /v1/symbols", &symbol_file(1, &[(class, method)], "")).ok();
    let cause = &server.summary("")["causes"][0];
    assert_eq!(cause["method"], format!("{class}.{method}()"));

    let id = cause["id"].as_str().unwrap();
    for path in ["/".into(), format!("/cause?id={id}")] {
        let page = server.with_token(&format!("GET {path}"), b"");
        assert!(page.head.contains("default-src 'none'") && page.body.contains("&lt;img src=x"));
        assert!(!page.body.contains("<img") && !page.body.contains("<script") && !page.body.contains("\"'>"));
    }
    assert!(!server.get(&format!("/report?id={id}")).contains("onerror=alert"));
    for query in
        ["/cause?id=stall.'%20OR%201=1", "/report?id=stall.../../access.0.0.0", "/?version=1;--", "/?days=-1"]
    {
        assert_eq!(server.with_token(&format!("GET {query}"), b"").status, 400, "{query}");
    }
}
