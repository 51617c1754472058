//! A signal, a full disk or a closed pipe leaves no partial output, and harms no earlier file.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use dexlathe_tests::{Run, corpus, dexlathe, fixture, names_in, need};

/// Sends `signal` to a run of `disasm` as soon as that has begun to write. Says whether it came in time.
fn interrupt_disasm(app: &Path, output: &Path, signal: &str) -> bool {
    let mut run =
        dexlathe().arg("disasm").arg(app).option("-o", output).stderr(Stdio::null()).spawn().unwrap();
    while names_in(output).is_empty() && run.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -{signal} {}", run.id())]).status().unwrap();
    run.wait().unwrap();
    names_in(output).iter().all(|name| name.starts_with('.'))
}

#[test]
fn a_signal_leaves_no_half_written_folder() {
    let (app, folder) = (need!(corpus()).join("uiautomator2-server.apk"), tempfile::tempdir().unwrap());
    let attempt = |signal: &'static str| {
        let outputs = (0..20).map(|attempt| folder.path().join(format!("{signal}{attempt}/smali")));
        outputs
            .into_iter()
            .find(|output| interrupt_disasm(&app, output, signal))
            .expect("one signal is in time")
    };
    assert!(!attempt("TERM").parent().unwrap().exists());

    // What a killed run had no chance to remove, the next one does.
    let output = attempt("KILL");
    dexlathe().arg("disasm").arg(fixture("app/demo.apk")).option("-o", &output).succeeds();
    assert_eq!(names_in(&output).iter().find(|name| name.starts_with('.')), None);
}

#[test]
fn a_full_disk_harms_no_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let earlier = ["out.apk", "out.apk.symbols", "out.html"];
    earlier.iter().for_each(|name| fs::write(folder.path().join(name), "earlier").unwrap());
    for (command, input, output) in
        [("instrument", "app/demo.apk", "out.apk"), ("report", "reports/sample", "out.html")]
    {
        // Past this limit a write fails, as on a full disk.
        let mut run = Command::new("sh");
        run.args(["-c", r#"trap "" XFSZ; ulimit -f 16; exec "$@""#, "sh"]).arg(dexlathe().get_program());
        run.arg(command).arg(fixture(input)).args(["-o", output]).current_dir(&folder);
        run.args((command == "instrument").then_some("--no-sign")).is_refused(&[output, "too large"]);
    }
    assert_eq!(names_in(folder.path()), earlier);
    assert!(earlier.iter().all(|name| fs::read(folder.path().join(name)).unwrap() == b"earlier"));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let app = fixture("app/demo.apk");
    for (command, input) in
        [("disasm", &app), ("inspect", &app), ("size", &app), ("report", &fixture("reports/sample"))]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut run =
            dexlathe().arg(command).arg(input).stdout(writer).stderr(Stdio::piped()).spawn().unwrap();
        let mut message = String::new();
        run.stderr.take().unwrap().read_to_string(&mut message).unwrap();
        assert_eq!((run.wait().unwrap().code(), &*message), (Some(0), ""), "{command}");
    }
}

#[test]
fn the_status_stands_when_notes_go_to_a_closed_pipe() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    dexlathe().arg("verify").arg(fixture("app/demo.apk")).stderr(writer).succeeds();
}

#[test]
fn an_output_that_is_a_link_stays_one() {
    let folder = tempfile::tempdir().unwrap();
    let [link, target] = ["latest.json", "1.json"].map(|name| folder.path().join(name));
    fs::write(&target, "earlier").unwrap();
    std::os::unix::fs::symlink("1.json", &link).unwrap();
    dexlathe().arg("size").arg(fixture("app/demo.apk")).option("-o", &link).succeeds();
    assert!(link.is_symlink());
    assert!(fs::read_to_string(target).unwrap().starts_with('{'));
}

#[test]
fn an_app_is_not_written_over_its_options_or_in_place_of_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dexlathe.toml"), "[instrument]\nall = true\n").unwrap();
    for (output, cause) in [("dexlathe.toml", "is also an input"), ("new/", "names a folder")] {
        let mut run = dexlathe();
        run.arg("instrument").arg(fixture("app/demo.apk")).args(["--no-sign", "-o", output]);
        run.current_dir(&folder).is_refused(&[output, cause]);
    }
    assert_eq!(names_in(folder.path()), ["dexlathe.toml"]);
}
