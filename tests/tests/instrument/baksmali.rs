//! A real program from R8 behaves the same with probes, and is reported under its real names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dexlathe_tests::{Run, Tool, corpus, need};

use crate::support::{Traced, dalvikvm};

const MAIN: &str = "org.jf.baksmali.Main";

fn traced(corpus: &Path) -> Traced {
    let mapping = corpus.join("r8-baksmali.mapping.txt");
    Traced::new(
        &corpus.join("r8-baksmali.apk"),
        ["--all".as_ref(), "--mapping".as_ref(), mapping.as_os_str()],
    )
}

fn files_under(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => _ = files.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(&path).unwrap()),
        }
    }
    files
}

#[test]
fn it_writes_the_same_files_and_is_reported_by_real_names() {
    let (corpus, _) = (need!(corpus()), need!(Tool::art("dalvikvm")));
    let disassemble = |mut run: Command| {
        let out = tempfile::tempdir().unwrap();
        run.args([MAIN, "d", "-j", "2"])
            .arg(corpus.join("okhttp-dx-038.dex"))
            .option("-o", out.path())
            .succeeds();
        files_under(out.path())
    };
    let (traced, expected) = (traced(&corpus), disassemble(dalvikvm(&corpus.join("r8-baksmali.apk"))));
    assert!(expected.len() > 200);
    assert!(disassemble(traced.dalvikvm()) == expected);

    let report = traced.report();
    let write_class =
        "org.jf.baksmali.Adaptors.ClassDefinition.writeTo(org.jf.baksmali.formatter.BaksmaliWriter)";
    let is_real =
        |name: &str| ["org.jf.", "com.google.", "com.beust."].iter().any(|package| name.starts_with(package));
    assert_eq!(report.figure(write_class, "calls"), expected.len() as u64);
    assert_eq!(report.rows("methods").iter().find(|row| !is_real(row["name"].as_str().unwrap())), None);
    assert_eq!(report.0["dropped"], 0);
    let in_outline = |row: &&serde_json::Value| row["method"].as_str().unwrap().contains("Outline");
    assert_eq!(report.rows("allocations").iter().find(in_outline), None);
}

#[test]
fn its_stack_traces_have_the_same_lines() {
    let (corpus, _) = (need!(corpus()), need!(Tool::art("dalvikvm")));
    let (traced, folder) = (traced(&corpus), tempfile::tempdir().unwrap());
    let (whole, damaged) =
        (fs::read(corpus.join("okhttp-dx-038.dex")).unwrap(), folder.path().join("damaged.dex"));
    let frames = |mut run: Command| {
        let output =
            run.args([MAIN, "d", "-j", "1"]).arg(&damaged).option("-o", folder.path()).output().unwrap();
        let text = String::from_utf8_lossy(&output.stderr).into_owned();
        // Where a pc stood in for a line and other methods of the class have lines, the file name now shows.
        let frames = text.lines().filter(|line| line.starts_with("\tat "));
        let mut frames: Vec<_> =
            frames.map(|frame| frame.replace("(Unknown Source:", "(SourceFile:")).collect();
        // The main thread and the worker both print, in either order.
        frames.sort();
        frames
    };
    let mut garbled = whole.clone();
    garbled[100_000..160_000].fill(0xfe);
    for contents in [&whole[..3], &whole[..200], &garbled] {
        fs::write(&damaged, contents).unwrap();
        let expected = frames(dalvikvm(&corpus.join("r8-baksmali.apk")));
        assert!(expected.len() >= 3, "{expected:?}");
        assert_eq!(frames(traced.dalvikvm()), expected);
    }
}
