//! How the shim starts the recorder, and how it fails.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use dexlathe_runtime::{Abi, LIBRARY_FILE, SETTINGS_PLACEHOLDER, SHIM_DEX, Settings};
use dexlathe_tests::{Run, Tool, need};

use crate::art::{JAR, dalvikvm, pack};
use crate::{calls, captures, only_capture, shared_folder};

fn settings() -> Settings {
    Settings {
        package: Some("com.example".into()),
        build_id: std::array::from_fn(|at| 0xF0 + at as u8),
        methods: 10,
        sites: 0,
        conditions: vec![("any: text".into(), "3:a\n\0\"é😀".into()), ("empty".into(), String::new())],
    }
}

/// The programs with settings, and with no `@CriticalNative`, as a runtime before API 26 sees them.
static OLD_APP: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let work = shared_folder("app");
    let (dex, text) = (work.join("shim.dex"), work.join("smali"));
    fs::write(&dex, SHIM_DEX).unwrap();
    fs::write(work.join(LIBRARY_FILE), Abi::X86_64.library()).unwrap();
    Tool::find("baksmali")?.command().arg("d").arg(&dex).option("-o", &text).succeeds();
    let encoded: String = settings().encode().encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
    for (class, old, new) in
        [("Settings", SETTINGS_PLACEHOLDER, &*encoded), ("Probes", "CriticalNative", "Unheard")]
    {
        let file = text.join(format!("dexlathe/{class}.smali"));
        let smali = fs::read_to_string(&file).unwrap();
        assert!(smali.contains(old));
        fs::write(file, smali.replace(old, new)).unwrap();
    }
    Tool::find("smali")?.command().arg("a").arg(&text).option("-o", &dex).succeeds();
    pack(&work, &fs::read(dex).unwrap())
});

/// Runs the program, which must not notice us, and returns its standard error.
#[track_caller]
fn runs_on(command: &mut Command, case: &str) -> String {
    let output = command.args(["Hard", case]).ends_with(0);
    assert_eq!(output.stdout, b"done 0\n");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_first_probe_may_fire_anywhere() {
    let jar = need!(JAR.as_ref());
    for (case, first_calls) in [
        ("first-with-interrupt", Some(1)),
        ("first-in-finalizer", Some(1)),
        ("first-in-many-threads", Some(16)),
        ("first-near-overflow", None),
        ("first-without-memory", None),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut run = dalvikvm(jar, &[("dexlathe.dir", &folder)]);
        assert_eq!(runs_on(run.args(["-Xmx16m", "-Xss256k"]), case), "", "{case}");
        let (capture, _) = only_capture(folder.path());
        assert_eq!(calls(&capture, 9), 1, "{case}");
        match first_calls {
            Some(count) => assert_eq!((calls(&capture, 1), capture.losses.dropped), (count, 0), "{case}"),
            None => assert!(capture.losses.dropped > 0, "{case}"),
        }
        if case == "first-in-many-threads" {
            assert_eq!(capture.threads[0].name, "a thread with a long name, é😀");
        }
    }
}

#[test]
fn processes_may_race_for_a_new_folder() {
    let (jar, work) = (need!(JAR.as_ref()), tempfile::tempdir().unwrap());
    let folder = work.path().join("a/b/c");
    let start =
        |_| dalvikvm(jar, &[("dexlathe.dir", &folder)]).args(["Hard", ""]).stdout(Stdio::null()).spawn();
    for child in [(); 4].map(start) {
        assert!(child.unwrap().wait().unwrap().success());
    }
    assert_eq!(captures(&folder).iter().map(|(capture, _)| calls(capture, 9)).collect::<Vec<_>>(), [1; 4]);
}

#[test]
fn without_a_usable_folder_the_program_runs_on() {
    let jar = need!(JAR.as_ref());
    for (folder, cause) in [(PathBuf::new(), "-Ddexlathe.dir"), (jar.join("below a file"), "cannot create")] {
        let complaint = runs_on(&mut dalvikvm(jar, &[("dexlathe.dir", &folder)]), "");
        assert!(complaint.lines().count() == 1 && complaint.contains(cause), "{complaint}");
    }
}

/// Runs as an installed app whose data volume has only the folders `homes`, and returns its log.
fn installed(jar: &Path, data: &Path, uid: &str, homes: &[&str], cache: &str) -> String {
    homes.iter().for_each(|home| fs::create_dir_all(data.join(home)).unwrap());
    let (libraries, cache) = (jar.with_file_name(""), data.join(cache));
    let properties = [
        ("test.uid", &uid as _),
        ("test.data", &data as _),
        ("java.io.tmpdir", &cache as _),
        ("java.library.path", &libraries as _),
    ];
    runs_on(&mut dalvikvm(jar, &properties), "")
}

#[test]
fn an_installed_app_finds_its_folder() {
    let jar = need!(OLD_APP.as_ref());
    for (uid, homes, cache) in [
        ("10123", &["user/0/com.example", "user_de/0/com.example"][..], "tmp"),
        ("1010123", &["user/10/com.example", "user/0/com.example"], "tmp"),
        ("10123", &["user_de/0/com.example"], "user/0/com.example/cache"),
        ("10123", &["elsewhere/com.example"], "elsewhere/com.example/cache"),
    ] {
        let data = tempfile::tempdir().unwrap();
        assert_eq!(installed(jar, data.path(), uid, homes, cache), "");
        let (capture, _) = only_capture(&data.path().join(homes[0]).join("no_backup/dexlathe"));
        assert_eq!((capture.build_id, calls(&capture, 8)), (settings().build_id, 4096));
        let added =
            [("methods", "10"), ("api", "21"), ("device", "Stand In")].map(|(a, b)| (a.into(), b.into()));
        assert!(settings().conditions.iter().chain(&added).all(|pair| capture.conditions.contains(pair)));
    }
}

#[test]
fn an_installed_app_with_nowhere_to_write_runs_on() {
    let (jar, data) = (need!(OLD_APP.as_ref()), tempfile::tempdir().unwrap());
    assert!(installed(jar, data.path(), "10123", &[], "tmp").starts_with("W/dexlathe: not recording"));
    let isolated = installed(jar, data.path(), "1099001", &["user/10/com.example"], "tmp");
    assert_eq!((&*isolated, fs::read_dir(data.path().join("user/10/com.example")).unwrap().count()), ("", 0));
}
