//! Each format, read by its own tool where it has one, against the JSON.

use std::fs;
use std::process::Command;

use dexlathe_capture::{Builder, MethodId, SiteId};
use dexlathe_symbols::Size;
use dexlathe_tests::*;

use crate::shop::*;

const SELECTIONS: [&[&str]; 4] = [
    &[],
    &["--span", "startup"],
    &["--top", "2", "--thread", "main"],
    &["--include", "App", "--include", "json"],
];

fn written(captures: &Captures, name: &str, options: &[&str]) -> std::path::PathBuf {
    captures.report(options).option("-o", captures.file(name)).succeeds();
    captures.file(name)
}

#[test]
fn perfetto_loads_the_slices_of_the_json() {
    let script = need!(path_from("DEXLATHE_SHARED")).join("perfetto/query");
    let captures = Captures::of([run(10, 100), remote(20), run(30, 300)]);
    let sql = "select p.pid, t.tid, ts, dur, depth, s.name from slice s
            join thread_track on track_id = thread_track.id join thread t using (utid) join process p using (upid)
        union all select pid, 0, ts, dur, depth, s.name from slice s
            join process_track on track_id = process_track.id join process using (upid)
        union all select 0, tid, 0, 0, 0, name from thread where tid = 11 and name is not null
        union all select 0, 0, 0, 0, value, name from stats where severity != 'info' and value > 0";
    for options in [&[][..], &["--span", "startup", "--exclude", "Cart"]] {
        let trace = written(&captures, "shop.pftrace", options);
        let found = Command::new(&script).arg(trace).arg(sql).succeeds();
        let json = captures.json(options);
        let line = |pid: u64, tid: u64, row: &serde_json::Value| {
            let [start, duration, depth] = ["start_ns", "duration_ns", "depth"].map(|key| number(row, key));
            format!("{pid}\t{tid}\t{start}\t{duration}\t{depth}\t{}", row["name"].as_str().unwrap())
        };
        let calls =
            rows(&json, "timeline").iter().map(|row| line(number(row, "pid"), number(row, "tid"), row));
        let processes = rows(&json, "processes").iter();
        let spans =
            processes.flat_map(|own| rows(own, "spans").iter().map(|row| line(number(own, "pid"), 0, row)));
        let mut expected: Vec<_> =
            calls.chain(spans).chain(["0\t11\t0\t0\t0\t</script><b>".to_owned()]).collect();
        let mut found: Vec<_> = found.lines().collect();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
        let main_ms = if options.is_empty() { 180 } else { 130 };
        assert!(found.contains(&&*format!("10\t10\t1000000000\t{}\t0\t{MAIN}", main_ms * MS)), "{found:?}");
    }
}

#[test]
fn perfetto_shows_jank_collections_and_the_live_heap() {
    let script = need!(path_from("DEXLATHE_SHARED")).join("perfetto/query");
    let errors = "union all select name, 0, value from stats where severity != 'info' and value > 0";
    let query = |trace, sql: &str| Command::new(&script).arg(trace).arg(format!("{sql} {errors}")).succeeds();
    let captures = Captures::of([janky(10)]);
    let marks = "select s.name, ts / 1000000, dur / 1000000 from slice s
        join process_track t on track_id = t.id where t.name != 'Spans'";
    assert_eq!(
        query(written(&captures, "shop.pftrace", &[]), marks).lines().collect::<Vec<_>>(),
        ["Slow frame\t1130\t50", "android.os.Handler shop.Sync$1\t1200\t20", "Hang\t1250\t200"]
    );

    let report = || {
        let mut command = dexlathe();
        command.arg("report").arg(fixture("agent/listener.dlcap"));
        command
    };
    report().option("-o", captures.file("agent.pftrace")).succeeds();
    let json = report().args(["--format", "json"]).json();
    let pauses = rows(&json["agent"][0]["gc"], "pauses");
    assert!(pauses.len() > 2);
    let stops = pauses.iter().map(|own| format!("GC pause\t{}\t{}", own["start_ns"], own["duration_ns"]));
    let heap = pauses
        .array_windows()
        .map(|[own, next]| format!("Live heap\t{}\t{}", own["start_ns"], next["survivor_bytes"]));
    let sql = "select name, ts, dur from slice union all select name, ts, cast(value as int) from counter
        join process_counter_track t on track_id = t.id";
    let found = query(captures.file("agent.pftrace"), sql);
    assert_eq!(found.lines().collect::<Vec<_>>(), stops.chain(heap).collect::<Vec<_>>());
}

#[test]
fn pprof_finds_the_totals_of_the_json() {
    let go = need!(Tool::find("go"));
    let captures = Captures::of([run(10, 100), remote(20), run(30, 300)]);
    for options in SELECTIONS {
        let profile = written(&captures, "shop.pb.gz", options);
        let json = captures.json(options);
        // A method's flat and cumulative value.
        let top = |sample: &str, unit: &str| {
            let mut command = go.command();
            command.args([
                "tool",
                "pprof",
                "-top",
                "-nodefraction=0",
                "-sample_index",
                sample,
                "-unit",
                unit,
            ]);
            let text = command.arg(&profile).succeeds();
            move |name: &serde_json::Value| {
                let line = text.lines().find(|line| line.ends_with(name.as_str().unwrap())).expect(&text);
                let words: Vec<_> = line.split_whitespace().collect();
                [words[0], words[3]]
                    .map(|word| word.trim_end_matches(char::is_alphabetic).parse::<u64>().unwrap())
            }
        };
        let (wall, calls, bytes) = (top("wall", "ns"), top("calls", "count"), top("alloc_space", "B"));
        for row in rows(&json, "methods") {
            assert_eq!(
                wall(&row["name"]),
                ["self_ns", "total_ns"].map(|key| number(row, key)),
                "{options:?} {row}"
            );
            assert_eq!(calls(&row["name"])[0], number(row, "calls"));
        }
        for row in rows(&json, "allocations") {
            assert_eq!(bytes(&row["method"])[0], number(row, "bytes"));
        }
    }
}

#[test]
fn text_formats_read_as_they_should() {
    let captures = Captures::of([run(10, 100)]);
    for name in ["report.TXT", "report.md", "report.csv", "report.folded"] {
        insta::assert_snapshot!(
            name.to_lowercase(),
            fs::read_to_string(written(&captures, name, &[])).unwrap()
        );
    }
    let folded = |options: &[&str]| captures.report(options).args(["--format", "folded"]).succeeds();
    assert_eq!(
        folded(&["--metric", "bytes", "--span", "startup"]),
        format!(
            "{MAIN};{LOAD};{PARSE};byte[] 4096\n{MAIN};{LOAD};{MAKE};shop.Item 160\n{MAIN};shop.Screen 24\n"
        )
    );
    assert_eq!(folded(&["--include", LOAD]), format!("{LOAD} {}\n{LOAD};[others] {}\n", 100 * MS, 20 * MS));
}

#[test]
fn names_from_an_app_stay_text() {
    let name = "=cmd|`x`.<b>;\n\u{1b}[2J\"(a,b)";
    let mut capture = Builder::new(BUILD, 1, "<img src=x>[a](http://b)");
    let thread = capture.thread(1, "main");
    let root = capture.tree(thread, None);
    let node = capture.calls(root, MethodId(0), 1, 5);
    capture.allocations(node, SiteId(0), 1, 0, 0);
    let captures = Captures::of([capture]);
    write_symbols(&captures.file("app.symbols"), BUILD, &[name], &[(name, 1, "@SUM", Size::Exact(8))]);

    let text = |format| captures.report(&["--format", format]).succeeds();
    assert_eq!(captures.json(&[])["methods"][0]["name"], name);
    assert!(text("csv").contains("allocation,\"'=cmd|`x`.<b>;\n\u{1b}[2J\"\"(a,b)\",1,'@SUM,"));
    assert_eq!(text("folded"), "=cmd|`x`.<b>___[2J\"(a,b) 5\n");
    assert!(text("table").contains(r"<b>;\n\u{1b}[2J"));
    let markdown = text("markdown");
    assert!(markdown.contains(r#"| `` =cmd\|`x`.<b>;\n\u{1b}[2J"(a,b) `` |"#), "{markdown}");
    assert!(markdown.contains(r"&lt;img src=x&gt;\[a\](http\://b)"), "{markdown}");
}
