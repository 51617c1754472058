//! The test program and its hooks, and running the one with the other.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dexlathe_dex::Dex;
use dexlathe_tests::{Run, compile_java};

use crate::traced::{Traced, dalvikvm, findings};

pub const NO_PROBES: [&str; 2] = ["--no-timing", "--no-allocs"];

/// A folder with `fixtures/hooks/programs`, compiled once: `app.dex`, `hooks.dex` and `android.dex`.
pub fn programs() -> Option<&'static Path> {
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let compile = || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hooks-programs");
        fs::create_dir_all(&folder).unwrap();
        compile_java("hooks/programs", &folder.join("all.dex"), &[])?;
        let bytes = fs::read(folder.join("all.dex")).unwrap();
        for package in ["app", "hooks", "android"] {
            let mut dex = Dex::read(&bytes).unwrap();
            dex.classes.retain(|class| dex.pools.descriptor(class.ty).0[1..].starts_with(package.as_bytes()));
            fs::write(folder.join(package).with_extension("dex"), dex.write().unwrap()).unwrap();
        }
        Some(folder)
    };
    FOLDER.get_or_init(compile).as_deref()
}

/// A rule file for the hooks in `Spy.java`. Its rules start on line 2.
pub fn rule_file(programs: &Path, rules: &str) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(".toml").tempfile_in(programs).unwrap();
    fs::write(&file, format!("code = 'hooks.dex'\n{}", rules.trim_start())).unwrap();
    file
}

/// A run of `app.Main`, with the stand-in for Android's log. The scenario comes next.
pub fn scenario(programs: &Path, code: &Path) -> std::process::Command {
    let class_path = [code, &programs.join("app.dex"), &programs.join("android.dex")];
    let mut command = dalvikvm(std::env::join_paths(class_path).unwrap().as_ref());
    command.arg(format!("-Ddexlathe.dir={}", code.parent().unwrap().display())).arg("app.Main");
    command
}

/// Weaves `rules` into `input`, and checks what a scenario prints: once with nothing else in the app, and once
/// with a probe in every method and compiled.
#[track_caller]
pub fn assert_prints(programs: &Path, input: &Path, rules: &str, arguments: &[&str], expected: &str) {
    let file = rule_file(programs, rules);
    for probes in [&NO_PROBES[..], &["--all"]] {
        let traced = Traced::new(input, [&["--hooks", file.path().to_str().unwrap()], probes].concat());
        assert_eq!(traced.summary["skipped"], serde_json::json!([]));
        if probes != NO_PROBES {
            assert_eq!(findings(&traced.path), Default::default());
            traced.compile();
        }
        let printed = scenario(programs, &traced.path).args(arguments).succeeds();
        assert_eq!(lines(&printed), lines(expected), "with {probes:?}");
    }
}

pub fn lines(text: &str) -> Vec<&str> {
    text.trim().lines().map(str::trim).collect()
}
