//! Recording and pulling: the figures are those of the user's runs, and of no other.

use std::fs;
use std::io::Write;

use dexlathe_apk::manifest::{Element, attr};
use dexlathe_tests::{Run, names_in, need};

use crate::support::{PACKAGE, Phone, SERIAL, said};

#[test]
fn one_command_goes_from_an_apk_to_a_summary() {
    for api in ["21", "34"] {
        let phone = need!(Phone::new());
        phone.set("api", api);
        let summary = phone.dexlathe("record app.apk").succeeds();
        assert!(summary.contains("412 ms") && summary.contains("Till.sell"), "{summary}");
        assert_eq!(phone.processes_and_sales("captures --span startup"), (1, 7));
    }
}

#[test]
fn an_instrumented_app_is_recorded_from_its_file_or_by_name() {
    let phone = need!(Phone::new());
    phone.dexlathe("instrument app.apk -o traced.apk").succeeds();
    phone.dexlathe("record traced.apk --all").is_refused(&["already instrumented"]);
    fs::write(phone.work("dexlathe.toml"), "[instrument]\nall = true\noutput = 'traced.apk'").unwrap();
    phone.dexlathe("record traced.apk --duration 10ms").succeeds();
    assert_eq!(phone.apks(), [fs::read(phone.work("traced.apk")).unwrap()]);

    fs::remove_file(phone.work("traced.apk.symbols")).unwrap();
    phone.dexlathe("record traced.apk").is_refused(&["traced.apk.symbols", "--symbols"]);
    phone.dexlathe(&format!("record {PACKAGE} --cold-starts 3 --duration 0")).succeeds();
    assert_eq!(phone.processes_and_sales("captures"), (3, 21));
    assert_eq!(phone.processes_and_sales("captures.1"), (1, 7), "the earlier recording is kept, apart");
    assert_eq!(names_in(&phone.captures(0)).len(), 1, "only the live capture stays on the phone");
}

#[test]
fn other_runs_and_builds_stay_out_of_the_figures_and_on_the_phone() {
    let phone = need!(Phone::new());
    phone.dexlathe("record app.apk --no-allocs -o old").succeeds();
    phone.open_app();
    assert!(said(&mut phone.dexlathe("record app.apk"), 0).contains("pull --all"));
    assert_eq!(phone.processes_and_sales("captures"), (1, 7));

    phone.open_app();
    phone.dexlathe("pull -o latest").succeeds();
    assert_eq!(phone.processes_and_sales("latest"), (1, 7));
    phone.dexlathe("pull --all --clear -o all").succeeds();
    assert_eq!([phone.processes_and_sales("all.1"), phone.processes_and_sales("all")], [(2, 14); 2]);
    assert_eq!(names_in(&phone.captures(0)).len(), 1);
}

#[test]
fn waking_a_dead_app_adds_nothing() {
    let phone = need!(Phone::new());
    phone.dexlathe("record app.apk").succeeds();
    phone.shell(&format!("am force-stop {PACKAGE}"));
    phone.dexlathe("mark late").is_refused(&["is not running"]);
    for line in ["pull", "pull", "pull --all"] {
        phone.dexlathe(line).succeeds();
        assert_eq!(phone.processes_and_sales("captures"), (1, 7), "{line}");
    }
    assert_eq!(names_in(&phone.captures(0)).len(), 4);
    assert!(!phone.path("process").exists(), "the app is stopped again");
}

#[test]
fn a_cut_connection_leaves_no_half_capture() {
    let phone = need!(Phone::new());
    let before = names_in(&phone.work(""));
    for cut in ["content query", "content read"] {
        phone.set("cut", cut);
        phone.dexlathe("record app.apk").is_refused(&["was cut", "dexlathe pull"]);
        assert_eq!(names_in(&phone.work("")), before);
    }
    phone.set("cut", "");
    phone.dexlathe("pull").succeeds();
    let pulled = names_in(&phone.work("captures"));

    phone.set("cut", "content read");
    phone.dexlathe("pull --all --clear").is_refused(&["was cut"]);
    assert_eq!((names_in(&phone.work("captures")), phone.processes_and_sales("captures")), (pulled, (1, 7)));
    assert_eq!(names_in(&phone.captures(0)).len(), 2, "nothing was cleared");
}

#[test]
fn a_capture_that_cannot_be_had_whole_is_neither_kept_nor_cleared() {
    let phone = need!(Phone::new());
    phone.dexlathe("record app.apk -o first").succeeds();
    for (row, words) in
        [("name=gone.dlcap, size=64", "0 of the 64 bytes"), ("name=../up.dlcap, size=0", "not a capture")]
    {
        phone.set("more-rows", &format!("Row: 1 {row}\n"));
        phone.dexlathe("pull").is_refused(&[words]);
        assert!(!phone.work("captures").exists());
    }
    phone.set("more-rows", "");
    let later = phone.captures(0).join("later-999999999-1.dlcap");
    fs::write(&later, [&dexlathe_capture::layout::MAGIC[..], &[9; 56]].concat()).unwrap();
    assert!(said(&mut phone.dexlathe("record app.apk"), 0).contains("needs a later release"));
    assert!(later.exists());
}

#[test]
fn a_command_ends_the_run_and_its_marks_stay_text() {
    let phone = need!(Phone::new());
    let name = "Tom's \"cart\" $HOME; `echo é` >made * \\ !";
    let mut record = phone.dexlathe("record app.apk --");
    record.args([env!("CARGO_BIN_EXE_dexlathe-under-test"), "mark", name]).succeeds();
    assert_eq!(phone.commands(&["content", "call", "--method", "mark"])[0][5], name);
    assert!(!phone.path("made").exists());
    let report = phone.dexlathe("report captures --format csv --span").arg(name).succeeds();
    assert!(report.contains("Till.sell") && !report.contains("onCreate"), "{report}");
    phone.dexlathe("heap").is_refused(&["the agent is not running"]);

    let mut failing = phone.dexlathe("record app.apk -- /bin/sh -c");
    let text = said(failing.arg("echo on $ANDROID_SERIAL; exit 3"), 1);
    assert!(text.contains(&format!("on {SERIAL}")) && text.contains("the command failed"), "{text}");
    assert_eq!(phone.processes_and_sales("captures"), (1, 7));
}

#[test]
fn the_phone_s_own_icon_is_opened() {
    let phone = need!(Phone::new());
    phone.write_app("app.apk", |edit, base| {
        let application = edit.manifest(base).unwrap().child_or_insert("application");
        let disabled = application.child_or_insert("activity");
        disabled.set(attr::NAME, ".Disabled");
        disabled.set(attr::ENABLED, false);
        for (name, category) in
            [(".Tv", "LEANBACK_LAUNCHER"), (".Gone", "LAUNCHER"), ("MainActivity", "LAUNCHER")]
        {
            let mut activity = Element::new("activity-alias").with(attr::NAME, name);
            let filter = activity.child_or_insert("intent-filter");
            filter.push(Element::new("action").with(attr::NAME, "android.intent.action.MAIN"));
            filter.push(
                Element::new("category").with(attr::NAME, &*format!("android.intent.category.{category}")),
            );
            application.push(activity);
        }
    });
    phone.dexlathe("record app.apk").succeeds();
    let tried: Vec<_> =
        phone.commands(&["am", "start"]).iter().map(|words| words[8].replace(PACKAGE, "")).collect();
    assert_eq!(tried, ["/.Gone", "/.MainActivity"]);
}

#[test]
fn the_baseline_profile_is_compiled_before_the_launch() {
    let phone = need!(Phone::new());
    phone.write_app("app.apk", |edit, base| {
        let name = "androidx.profileinstaller.ProfileInstallReceiver";
        let application = edit.manifest(base).unwrap().child_or_insert("application");
        application.push(Element::new("receiver").with(attr::NAME, name));
    });
    let file = fs::File::options().read(true).write(true).open(phone.work("app.apk")).unwrap();
    let mut apk = zip::ZipWriter::new_append(file).unwrap();
    apk.start_file("assets/dexopt/baseline.prof", zip::write::SimpleFileOptions::default()).unwrap();
    // A profile of no DEX file: the header, and an empty zlib stream.
    apk.write_all(b"pro\x00010\0\0\0\0\0\0\x08\0\0\0\x78\x9c\x03\0\0\0\0\x01").unwrap();
    apk.finish().unwrap();

    phone.dexlathe("record app.apk").succeeds();
    let steps = ["broadcast", "package", "start"];
    let commands = phone.commands(&[]);
    assert!(
        commands.iter().map(|command| &command[1]).filter(|verb| steps.contains(&verb.as_str())).eq(&steps)
    );
    assert_eq!(phone.processes_and_sales("captures"), (1, 7), "the broadcast's process is left out");
}
