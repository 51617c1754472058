//! Instrumenting a program, running it on the host ART, and reading what it recorded.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use dexlathe_tests::{Run, Tool, compile_java, dexlathe};
use serde_json::Value;
use tempfile::TempDir;

/// An instrumented program, in a folder of its own.
pub struct Traced {
    pub folder: TempDir,
    pub path: PathBuf,
    /// What `--json` printed.
    pub summary: Value,
}

impl Traced {
    pub fn new(input: &Path, options: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let extension = input.extension().filter(|&extension| extension != "dex").unwrap_or("jar".as_ref());
        let path = folder.path().join("traced").with_extension(extension);
        let summary =
            dexlathe().args(["instrument", "--json"]).arg(input).option("-o", &path).args(options).json();
        Self { folder, path, summary }
    }

    pub fn count(&self, outcome: &str) -> u64 {
        self.summary["methods"][outcome].as_u64().unwrap()
    }

    /// A run that records into the folder. The class to run comes next.
    pub fn dalvikvm(&self) -> Command {
        let mut command = dalvikvm(&self.path);
        command.arg(format!("-Ddexlathe.dir={}", self.folder.path().display()));
        command
    }

    /// Compiles it ahead of time, for the runs that follow.
    pub fn compile(&self) {
        Tool::art("art-compile").unwrap().command().arg(&self.path).succeeds();
    }

    pub fn report(&self) -> Report {
        Report(dexlathe().args(["report", "--format", "json"]).arg(self.folder.path()).json())
    }
}

pub fn dalvikvm(class_path: &Path) -> Command {
    let mut command = Tool::art("dalvikvm").unwrap().command();
    command.option("-cp", class_path);
    command
}

pub struct Report(pub Value);

impl Report {
    pub fn rows(&self, table: &str) -> &[Value] {
        self.0[table].as_array().unwrap()
    }

    pub fn method(&self, name: &str) -> Option<&Value> {
        self.rows("methods").iter().find(|row| row["name"] == name)
    }

    #[track_caller]
    pub fn figure(&self, method: &str, column: &str) -> u64 {
        self.method(method).unwrap_or_else(|| panic!("{method} is not in {}", self.0))[column]
            .as_u64()
            .unwrap()
    }
}

/// Our test programs, compiled once.
pub fn programs() -> Option<&'static Path> {
    static DEX: OnceLock<Option<PathBuf>> = OnceLock::new();
    let compile = || {
        let dex = Path::new(env!("CARGO_TARGET_TMPDIR")).join("instrument-programs.dex");
        compile_java("instrument/programs", &dex, &["--release"]).map(|()| dex)
    };
    DEX.get_or_init(compile).as_deref()
}

/// What ART rejects or would never compile: the kind of finding, and the class or method.
pub fn findings(file: &Path) -> BTreeSet<String> {
    let output = Tool::art("art-verify").unwrap().command().arg("--hard-only").arg(file).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {output:?}", file.display());
    let text = String::from_utf8_lossy(&output.stdout);
    let is_place = |column: &&str| !column.contains(".dex") && !column.contains(&*file.to_string_lossy());
    text.lines().map(|line| line.split('\t').filter(is_place).take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
pub fn assert_no_new_findings(original: &Path, traced: &Path) {
    let after = findings(traced);
    if !after.is_empty() {
        assert_eq!(&after - &findings(original), BTreeSet::new(), "{}", original.display());
    }
}

/// Runs the `test…` methods of `classes` as they are, and with probes both interpreted and compiled.
/// Gives how many there were, and the instrumented file.
#[track_caller]
pub fn assert_same_results(dex: &[u8], classes: &[String], options: &[&str]) -> Option<(usize, Traced)> {
    let (runner, folder) = (programs()?, tempfile::tempdir().unwrap());
    let original = folder.path().join("original.dex");
    std::fs::write(&original, dex).unwrap();
    assert_eq!(findings(&original), BTreeSet::new(), "the fixture must be valid");
    let traced = Traced::new(&original, options);
    assert_eq!(traced.summary["skipped"], serde_json::json!([]));
    assert_eq!(findings(&traced.path), BTreeSet::new());

    let run = |code: &Path| {
        let mut command = dalvikvm(std::env::join_paths([code, runner]).unwrap().as_ref());
        command.arg(format!("-Ddexlathe.dir={}", traced.folder.path().display()));
        command.arg("runner.Main").args(classes).succeeds()
    };
    let expected = run(&original);
    for compiled in [false, true] {
        if compiled {
            traced.compile();
        }
        let printed = run(&traced.path);
        assert_eq!(printed.lines().zip(expected.lines()).find(|(a, b)| a != b), None, "compiled: {compiled}");
        assert_eq!(printed.len(), expected.len());
    }
    Some((expected.lines().count(), traced))
}
