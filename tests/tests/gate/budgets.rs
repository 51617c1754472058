//! Each kind of budget, what keeps a gate from deciding, and what it writes.

use std::fs;
use std::process::Stdio;

use dexlathe_apk::manifest::{Element, attr};
use dexlathe_apk::{App, KeyChoice, Signing};
use dexlathe_gate::Baseline;
use dexlathe_symbols::Probing;
use dexlathe_tests::{Run, Tool, fixture, need};
use serde_json::Value;

use crate::made_up::{DRAW, Figures, INIT, LOAD, PARSE, USUAL};
use crate::support::{Project, Verdict, number, rows};

/// A project with these budgets, and a baseline of usual runs.
fn with_runs(runs: usize, budgets: &[&str]) -> Project {
    let project = Project::new();
    project.budgets(budgets);
    project.make_up("old", &vec![USUAL; runs]);
    project.baseline("old");
    project
}

impl Project {
    #[track_caller]
    fn judge(&self, runs: &[Figures], code: i32) -> Verdict {
        self.make_up("new", runs);
        self.gate("new", code)
    }
}

#[test]
fn a_planted_asset_fails_however_well_it_compresses() {
    let project = Project::initialised();
    project.baseline("demo.apk");
    project.gate("demo.apk", 0);
    project.add_entry("demo.apk", "random.apk", "assets/intro.bin", true);
    let culprits = [("download_size", "assets/intro.bin"), ("unpacked_size", "assets/intro.bin")];
    assert_eq!(project.gate("random.apk", 1).culprits(), culprits);
    project.add_entry("demo.apk", "zeros.apk", "assets/intro.bin", false);
    assert_eq!(project.gate("zeros.apk", 1).culprits(), culprits[1..]);

    project.budgets(&[
        "metric = 'file_size'; pattern = 'assets'; max = '150KB'",
        "metric = 'file_size'; pattern = ['**.arsc', '*.dex']; max_increase = 0",
        "metric = 'installed_size'; max = '1.5 MiB'",
    ]);
    assert_eq!(project.gate("random.apk", 1).culprits(), [("file_size of assets", "assets/intro.bin")]);
}

#[test]
fn grown_code_is_blamed_on_its_class() {
    let project = Project::new();
    project.baseline("plain.dex");
    project.budgets(&[
        "metric = 'file_size'; max_increase = 0",
        "metric = 'code_size'; pattern = 'shop.**'; max_increase = 0",
        "metric = 'code_size'; pattern = 'shop.Catalog'; max_increase = 0",
        "metric = 'method_ids'; pattern = 'shop.Checkout'; max = 2",
    ]);
    assert_eq!(
        project.gate("allocating.dex", 1).culprits(),
        [
            ("file_size", "shop.Checkout (uncompressed)"),
            ("code_size of shop.**", "shop.Checkout"),
            ("method_ids of shop.Checkout", "shop.Checkout")
        ]
    );
    project.budgets(&["metric = 'code_size'; pattern = 'shop.Main'; max_increase = '50%'"]);
    project.gate("renamed.jar", 3).assert_unsure_because("only one build has its mapping");
    project.budgets(&["metric = 'file_size'; max_increase = '1 MB'"]);
    project.gate("demo.apk", 3).assert_unsure_because("form is dex in the baseline, and apk now");
}

#[test]
fn a_new_permission_or_turning_debuggable_fails() {
    let project = Project::initialised();
    let write = |name, permission: &str, is_debuggable| {
        let app = App::open(&project.path("demo.apk")).unwrap();
        let mut edit = app.edit();
        let manifest = edit.manifest(app.main_part().id()).unwrap();
        manifest.push(Element::new("uses-permission").with(attr::NAME, permission));
        if is_debuggable {
            edit.set_debuggable();
        }
        let unsigned = Signing { key: KeyChoice::Unsigned, ..Signing::default() };
        edit.write(&project.path(name), &unsigned).unwrap().commit().unwrap();
    };
    write("old.apk", "android.permission.VIBRATE", false);
    write("new.apk", "android.permission.CAMERA", true);
    project.baseline("old.apk");
    project.gate("demo.apk", 0);
    let culprits = [("permissions", "android.permission.CAMERA"), ("debuggable", "android:debuggable")];
    assert_eq!(project.gate("new.apk", 1).culprits(), culprits);
    project.baseline("new.apk");
    project.gate("new.apk", 0);
}

#[test]
fn counts_are_budgeted_by_pattern_and_span() {
    let project = with_runs(
        1,
        &[
            "metric = 'calls'; max_increase = '2%'",
            "metric = 'calls'; span = 'startup'; max_increase = 0",
            "metric = 'allocated_bytes'; pattern = 'json.**'; max = '25 KB'",
            "metric = 'calls'; pattern = 'shop.Idle'; max = 0",
            "metric = 'startup_classes'; max_increase = 0",
        ],
    );
    project.judge(&[Figures { parses: 1001, draws: 9100, ..USUAL }], 0);
    assert_eq!(project.judge(&[Figures { draws: 9500, ..USUAL }], 1).culprits(), [("calls", DRAW)]);
    assert_eq!(project.judge(&[Figures { inits: 2, ..USUAL }], 1).culprits(), [("startup_classes", INIT)]);
    let tokens = format!("{PARSE} new json.Token");
    assert_eq!(
        project.judge(&[Figures { parses: 1050, ..USUAL }], 1).culprits(),
        [("calls in startup", PARSE), ("allocated_bytes of json.**", &tokens)]
    );
}

#[test]
fn times_and_frames_are_compared_over_runs() {
    let budgets = [
        "metric = 'time'; max_increase = '10%'",
        "metric = 'time'; pattern = 'Cart.load'; max_increase = '5 ms'",
        "metric = 'time'; pattern = 'shop.ui.**'; max = '35 ms'",
        "metric = 'startup_time'; max_increase = '10%'",
        "metric = 'slow_frames'; max_increase = 1",
    ];
    let project = with_runs(5, &budgets);
    project.judge(&[Figures { parse_ms: 42, slow_frames: 2, ..USUAL }; 5], 0);
    let slow = Figures { parse_ms: 60, ..USUAL };
    let verdict = project.judge(&[slow; 5], 1);
    assert_eq!(verdict.culprits(), [("time", PARSE), ("time of Cart.load", PARSE), ("startup_time", PARSE)]);
    assert_eq!(number(&rows(&verdict.0, "checks")[1], "before"), 50_040_000, "it covers what {LOAD} calls");
    assert_eq!(
        project.judge(&[Figures { slow_frames: 3, ..USUAL }; 5], 1).culprits(),
        [("slow_frames", DRAW)]
    );

    project.judge(&[slow; 4], 3).assert_unsure_because("too few runs");
    project.judge(&[USUAL, slow, USUAL, slow, USUAL], 3).assert_unsure_because("too much noise");
    project.budgets(&budgets[..2]);
    project.judge(&[Figures { slowness: 2, ..USUAL }; 5], 3).assert_unsure_because("busier machine");
    project.budgets(&["metric = 'time'; pattern = 'json.**'; max_increase = '10%'"]);
    project.judge(&[USUAL; 5], 3).assert_unsure_because("write the baseline again");
}

#[test]
fn doubtful_captures_never_pass() {
    let project = with_runs(1, &["metric = 'calls'; max_increase = '2%'"]);
    let (tablet, busy) = (Figures { device: "Tablet", ..USUAL }, Figures { draws: 12_000, ..USUAL });
    project.judge(&[Figures { dropped: 7, ..USUAL }], 3).assert_unsure_because("dropped 7");
    project.judge(&[tablet], 3).assert_unsure_because("device is Pixel in the baseline, and Tablet now");
    project.judge(&[USUAL, tablet], 3).assert_unsure_because("differ among themselves");
    project.judge(&[USUAL, busy], 3).assert_unsure_because("too much noise");
    project.judge(&[USUAL; 2], 0);
    let whole = fs::read(project.path("new/1.dlcap")).unwrap();
    project.write("new/1.dlcap", &whole[..whole.len() / 2]);
    project.gate("new", 3).assert_unsure_because("damaged");

    project.run("gate old").ends_with(3);
    project.run("gate demo.apk --baseline base.json").is_refused(&["no captures were given"]);
    project.make_up("lossy", &[Figures { dropped: 7, ..USUAL }]);
    project.baseline("lossy");
    project.gate("old", 3).assert_unsure_because("the baseline's captures dropped");
    project.baseline("demo.apk");
    project.gate("old", 3).assert_unsure_because("made without captures");
}

#[test]
fn a_method_that_only_one_build_filtered_is_no_regression() {
    let project = Project::new();
    let filtered = Figures { parse: Probing::Filtered, ..USUAL };
    project.budgets(&["metric = 'calls'; max_increase = '2%'"]);
    project.make_up("old", &[filtered]);
    project.baseline("old");
    project.judge(&[USUAL], 0);
    assert_eq!(project.judge(&[Figures { draws: 9500, ..USUAL }], 1).culprits(), [("calls", DRAW)]);

    let project = with_runs(1, &["metric = 'calls'; max_increase = '2%'"]);
    let verdict = project.judge(&[Figures { draws: 9500, ..filtered }], 1);
    assert_eq!(verdict.culprits(), [("calls", DRAW)], "nor does it hide one");
    project.budgets(&["metric = 'calls'; pattern = 'Reader.parse'; max = 10"]);
    project.judge(&[filtered], 3).assert_unsure_because("has no probes");

    project.budgets(&["metric = 'time'; pattern = 'json.**'; max_increase = '10%'"]);
    project.make_up("old", &[filtered; 5]);
    project.baseline("old");
    project.judge(&[USUAL; 5], 3).assert_unsure_because("only one build inlined or filtered");
}

#[test]
fn a_ceiling_counts_a_method_that_the_baseline_filtered() {
    let project = Project::new();
    project.make_up("old", &[Figures { parse: Probing::Filtered, ..USUAL }]);
    project.baseline("old");
    project.budgets(&["metric = 'calls'; max = 9500"]);
    assert_eq!(project.judge(&[USUAL], 1).culprits(), [("calls", PARSE)]);
    project.budgets(&["metric = 'calls'; max = 9500; max_increase = '2%'"]);
    project.judge(&[USUAL], 1);
}

#[test]
fn a_figure_that_lacks_rows_never_passes() {
    let project = Project::new();
    let mut gate = project.run("gate new");
    let mut said = |code| String::from_utf8(gate.ends_with(code).stdout).unwrap();

    // As with the agent alone, the whole run has allocations and the span has none.
    project.make_up("new", &[Figures { filters: "--no-allocs", draw_span: Some("scroll"), ..USUAL }]);
    project.budgets(&["metric = 'objects'; span = 'scroll'; max = 0"]);
    assert!(said(3).contains("--no-allocs"));

    project.make_up("new", &[Figures { filters: "--calls", sleeps: 3, ..USUAL }]);
    project.budgets(&["metric = 'blocking_calls'; pattern = 'shop.ui.**'; max = 0"]);
    assert!(said(3).contains("without a path"));
    project.budgets(&["metric = 'blocking_calls'; pattern = 'Thread.sleep'; max = 0"]);
    assert!(said(1).contains("java.lang.Thread.sleep(long)"));
}

/// A project that fails its gate on `new.apk new`, because of an entry with a name that is also markup.
pub fn failing() -> Project {
    let project = Project::initialised();
    project.make_up("old", &[USUAL]);
    project.baseline("demo.apk old");
    project.add_entry("demo.apk", "new.apk", "assets/<b>|`@all\n::error::.bin", false);
    project.make_up("new", &[Figures { parses: 1500, ..USUAL }]);
    project
}

#[test]
fn one_run_writes_every_format() {
    let project = failing();
    project.write("summary", "earlier\n");
    let mut gate = project.run("gate new.apk new --baseline base.json -o gate.MD -o gate.xml -o gate.json");
    let printed = gate.env("GITHUB_STEP_SUMMARY", "summary").ends_with(1).stdout;
    insta::assert_snapshot!("table", String::from_utf8(printed).unwrap());
    insta::assert_snapshot!("junit", project.read("gate.xml"));
    let markdown = project.read("gate.MD");
    assert!(markdown.contains(r"| `` assets/<b>\|`@all\n::error::.bin `` |"), "{markdown}");
    assert_eq!(project.read("summary"), format!("earlier\n{markdown}"));
    assert_eq!(
        Verdict(serde_json::from_str(&project.read("gate.json")).unwrap()),
        project.gate("new.apk new", 1)
    );

    project.run("gate new.apk --baseline base.json -o base.json").is_refused(&["also an input"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    project.run("gate new.apk --baseline base.json").stdout(Stdio::from(writer)).ends_with(1);

    let check =
        "import sys, xml.etree.ElementTree as xml; print(len(xml.parse(sys.argv[1]).findall('.//failure')))";
    let failures =
        need!(Tool::find("python3")).command().args(["-c", check]).arg(project.path("gate.xml")).succeeds();
    assert_eq!(failures.trim(), "4");
}

#[test]
fn a_baseline_is_stable_and_a_bad_one_is_refused() {
    let project = failing();
    let stored = project.read("base.json");
    assert_eq!(project.run("baseline demo.apk old").env("RAYON_NUM_THREADS", "1").succeeds(), stored);
    project.write("base.json", format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    project.gate("demo.apk old", 0);

    for (text, words) in [
        (stored.replace("baseline\": 1", "baseline\": 2"), "needs a newer dexlathe"),
        (stored.replace("\"runs\": 1", "\"runs\": 0"), "number of runs"),
        (stored.replacen("\n", "\n<<<<<<< HEAD\n", 1), "line 2"),
        ("{}".to_owned(), "not a baseline"),
    ] {
        project.write("base.json", text);
        project.run("gate demo.apk --baseline base.json").is_refused(&["base.json", words]);
    }
    project.run("baseline demo.apk -o demo.apk").is_refused(&["also an input"]);
}

/// Whether `whole` has all that `part` has.
fn includes(whole: &Value, part: &Value) -> bool {
    part.as_object()
        .map_or(whole == part, |part| part.iter().all(|(key, value)| includes(&whole[key], value)))
}

#[test]
fn the_sample_of_version_1_opens_whole() {
    let (sample, mut written) = (fixture("gate/baseline-v1.json"), Vec::new());
    Baseline::open(&sample).unwrap().write(&mut written).unwrap();
    let [written, stored] =
        [written, fs::read(&sample).unwrap()].map(|text| serde_json::from_slice(&text).unwrap());
    assert!(includes(&written, &stored), "{written:#}");

    let project = Project::initialised();
    fs::copy(sample, project.path("base.json")).unwrap();
    project.make_up("new", &[USUAL]);
    project.gate("demo.apk new", 0);
}
