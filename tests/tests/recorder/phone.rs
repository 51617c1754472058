//! An instrumented app, run as an installed one on the host ART, against stand-ins for the framework.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use dexlathe_runtime::{Abi, LIBRARY_FILE};
use dexlathe_tests::{Run, compile_java, dexlathe, fixture, need};
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::art::{PROGRAMS, dalvikvm, programs_folder};
use crate::shared_folder;

const MS: u64 = 1_000_000;

/// A folder with the demo's manifest around our app's code, instrumented, and its unpacked library.
static INSTALLED: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    PROGRAMS.as_ref()?;
    let work = shared_folder("installed");
    let (dex, apk) = (work.join("app.dex"), work.join("app.apk"));
    compile_java("recorder/app", &dex, &["--min-api", "21", "-cp", programs_folder().to_str()?])?;
    let mut demo = ZipArchive::new(File::open(fixture("app/demo.apk")).unwrap()).unwrap();
    let mut zip = ZipWriter::new(File::create(&apk).unwrap());
    zip.raw_copy_file(demo.by_name("AndroidManifest.xml").unwrap()).unwrap();
    zip.start_file("classes.dex", SimpleFileOptions::default()).unwrap();
    zip.write_all(&fs::read(dex).unwrap()).unwrap();
    zip.finish().unwrap();
    dexlathe().args(["instrument", "--all"]).arg(apk).option("-o", work.join("traced.apk")).succeeds();
    fs::write(work.join(LIBRARY_FILE), Abi::X86_64.library()).unwrap();
    Some(work)
});

struct Phone {
    app: &'static PathBuf,
    data: TempDir,
}

impl Phone {
    fn new() -> Option<Self> {
        let phone = Self { app: INSTALLED.as_ref()?, data: tempfile::tempdir().unwrap() };
        fs::create_dir_all(phone.captures("user")).unwrap();
        Some(phone)
    }

    fn captures(&self, storage: &str) -> PathBuf {
        self.data.path().join(storage).join("0/com.example.demo/no_backup/dexlathe")
    }

    /// Runs one of the stories in `Phone.java`.
    fn run(&self, api: u32, story: &str) -> String {
        let code = [programs_folder().join("programs.dex"), self.app.join("traced.apk")];
        let properties = [
            ("test.uid", &"10123" as _),
            ("test.api", &api.to_string() as _),
            ("test.data", &self.data as _),
            ("java.library.path", self.app as _),
        ];
        dalvikvm(std::env::join_paths(code).unwrap().as_ref(), &properties).args(["Phone", story]).succeeds()
    }

    fn report(&self, options: &[&str]) -> String {
        let symbols = self.app.join("traced.apk.symbols");
        dexlathe()
            .arg("report")
            .arg(self.captures("user"))
            .option("--symbols", symbols)
            .args(options)
            .succeeds()
    }

    fn json(&self, options: &[&str]) -> Value {
        serde_json::from_str(&self.report(&[options, &["--format", "json"]].concat())).unwrap()
    }
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// The events of a kind. On a busy machine any message may be slow, so `word` picks among them.
fn events<'r>(report: &'r Value, kind: &str, word: &str) -> Vec<&'r Value> {
    let all = report["events"].as_array().unwrap().iter();
    all.filter(|event| event["kind"] == kind && event.to_string().contains(word)).collect()
}

#[track_caller]
fn only<'r>(report: &'r Value, kind: &str, word: &str) -> &'r Value {
    let [event] = events(report, kind, word)[..] else { panic!("not one {kind} in {}", report["events"]) };
    event
}

fn reports_jank(api: u32, story: &str) {
    let phone = need!(Phone::new());
    phone.run(api, story);
    let report = phone.json(&[]);
    assert_eq!((&report["damage"], &report["notes"]), (&json!([]), &json!([])));
    let ns = |row: &Value, key| row[key].as_u64().unwrap();

    // Of three clicks, the stall has only its own calls and allocations.
    let stall = only(&report, "slow_message", "App.stall");
    let names = ["click(boolean)", "allocate()", "stall()"].map(|name| format!("com.example.App.{name}"));
    let calls = stall["calls"].as_array().unwrap();
    let call = |name: &String| calls.iter().find(|call| call["name"] == **name).unwrap();
    let shape = names.each_ref().map(call).map(|call| (ns(call, "depth"), ns(call, "calls")));
    assert_eq!((shape, calls.len()), ([(0, 1), (1, 3), (1, 1)], 3));
    assert!((295 * MS..ns(stall, "duration_ns") + MS).contains(&ns(call(&names[2]), "self_ns")), "{stall}");
    let arrays = json!([{"method": names[1], "line": 25, "type": "byte[]", "count": 3, "bytes": 3048}]);
    assert_eq!(stall["allocations"], arrays);
    assert_eq!(stall["text"], "android.os.Handler java.util.concurrent.FutureTask");
    assert_eq!(report["allocations"][0]["count"], 9);

    assert_eq!(column(&only(&report, "slow_frame", "")["calls"], "name"), ["com.example.App.draw()"]);
    let hang = only(&report, "hang", "\"com.example.App.hang(App.java:33)\"");
    assert!(ns(hang, "duration_ns") >= 2000 * MS && hang["unfinished"] == (story == "killed"), "{hang}");
    let exits: Vec<_> = events(&report, "last_exit", "").iter().map(|event| event["text"].clone()).collect();
    assert_eq!(exits, Vec::from_iter((api >= 30).then_some("ANR (pid 77): Input dispatching timed out")));

    // The stand-in's process starts a second before its first probe.
    let startup = only(&report, "startup", if api >= 24 { "start of the process" } else { "first probe" });
    assert!(ns(startup, "duration_ns") >= if api >= 24 { 1040 * MS } else { 40 * MS }, "{startup}");
    let early = phone.json(&["--span", "startup"]);
    let mut methods = column(&early["methods"], "name");
    methods.sort_by_key(Value::to_string);
    assert_eq!(methods, ["com.example.App.create(android.util.Printer)", "com.example.App.draw()"]);
    assert_eq!(events(&early, "slow_frame", "").len(), 1);

    let table = phone.report(&[]);
    let (_, jank) = table.split_once("Start-up: ").unwrap();
    for words in ["Slow messages and frames", "com.example.App.stall()", "Hang 1 of", "App.hang(App.java:33)"]
    {
        assert!(jank.contains(words), "{table}");
    }
}

#[test]
fn a_stall_and_a_hang_are_reported_at_each_api() {
    std::thread::scope(|scope| {
        for (api, story) in [(21, "killed"), (26, "recovers"), (28, "killed"), (36, "recovers")] {
            scope.spawn(move || reports_jank(api, story));
        }
    });
}

#[test]
fn the_app_may_set_remove_and_wrap_the_printer() {
    let phone = need!(Phone::new());
    let expected = [4, 0, 4, 4, 4].map(|lines| format!("the app's printer got {lines}\n"));
    assert_eq!(phone.run(36, "printers"), expected.concat());
    assert_eq!(events(&phone.json(&[]), "slow_message", "App.stall").len(), 5);
}

#[test]
fn the_app_s_strict_mode_sees_nothing_of_ours_and_stays_on() {
    for (api, masks) in [(21, "3"), (28, "323")] {
        let phone = need!(Phone::new());
        assert_eq!(phone.run(api, "strict"), format!("0 violations, then 1; masks {masks}\n"));
        assert_eq!(phone.json(&[])["allocations"][0]["count"], 3);
    }
}

#[test]
fn the_provider_serves_captures_and_nothing_else() {
    let phone = need!(Phone::new());
    let (usual, before_unlock) = (phone.captures("user"), phone.captures("user_de"));
    fs::create_dir_all(&before_unlock).unwrap();
    let others = [before_unlock.join("notes.txt"), usual.with_file_name("x-1-1.dlcap")];
    others.iter().for_each(|file| fs::write(file, "private").unwrap());
    fs::write(before_unlock.join("old-999999999-1.dlcap"), "bytes").unwrap();

    let expected = [
        "Bundle[{error=the caller lacks android.permission.DUMP}]\n",
        "[name, size]\n[old-999999999-1.dlcap, 5]\nbytes, refused\n",
        &"refused, refused\n".repeat(5),
        &"Bundle[{result=ok}]\n".repeat(2),
        "Bundle[{error=a mark needs a name}]\nBundle[{error=there is no method other}]\n",
        "Bundle[{result=ok}]\n",
        "Bundle[{error=the agent is not running; instrument the app with --agent}]\n1 left\n",
    ];
    assert_eq!(phone.run(28, "provider"), expected.concat());
    assert!(others.iter().all(|file| file.exists()));
    let spans = &phone.json(&[])["processes"][0]["spans"];
    assert_eq!(column(spans, "name"), ["start without a frame", "one", "two"]);
    assert_eq!(column(spans, "depth"), [0; 3]);
    assert_eq!(phone.json(&["--span", "two"])["allocations"][0]["count"], 12);
}
