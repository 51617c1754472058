//! What the end-to-end tests share: running our command, and finding the outside judges.
//!
//! | variable | names |
//! |---|---|
//! | `DEXLATHE_ART` | an installed host ART, with its commands in `bin/` |
//! | `DEXLATHE_ART_TESTS` | ART's unpacked test programs |
//! | `DEXLATHE_CORPUS` | the folder of real apps |
//!
//! A test whose judge is missing is skipped, unless `DEXLATHE_REQUIRE_JUDGES` is set: then it fails.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

/// Unwraps a judge, or ends the test as skipped.
#[macro_export]
macro_rules! need {
    ($judge:expr) => {
        match $judge {
            Some(judge) => judge,
            None => return,
        }
    };
}

fn required<T>(what: &str, found: Option<T>) -> Option<T> {
    if found.is_none() {
        assert!(env::var_os("DEXLATHE_REQUIRE_JUDGES").is_none(), "{what} is missing");
        eprintln!("skipped: {what} is missing");
    }
    found
}

/// The file or folder that an environment variable names.
pub fn path_from(variable: &str) -> Option<PathBuf> {
    required(variable, env::var_os(variable).map(PathBuf::from))
}

/// A file that a system package installs.
pub fn existing(path: &str) -> Option<PathBuf> {
    required(path, Some(PathBuf::from(path)).filter(|path| path.exists()))
}

/// The folder of real apps.
pub fn corpus() -> Option<PathBuf> {
    path_from("DEXLATHE_CORPUS")
}

/// An outside program.
pub struct Tool(pub PathBuf);

impl Tool {
    /// Finds `name` on the path.
    pub fn find(name: &str) -> Option<Self> {
        let path = env::var_os("PATH").unwrap_or_default();
        required(name, env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file()))
            .map(Self)
    }

    /// Finds a command of the host ART, such as `dalvikvm`.
    pub fn art(name: &str) -> Option<Self> {
        path_from("DEXLATHE_ART").map(|root| Self(root.join("bin").join(name)))
    }

    /// A new run of the program.
    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }
}

/// A new run of our command, with a home folder of the tests' own, so that the user's keys stay out of it.
pub fn dexlathe() -> Command {
    let binary = PathBuf::from(env::var_os("CARGO_BIN_EXE_dexlathe-under-test").expect("set by cargo test"));
    let home = binary.with_file_name("test-home");
    let mut command = Command::new(binary);
    command.env("HOME", &home).env("XDG_CONFIG_HOME", home.join("config"));
    command.env_remove("ANDROID_USER_HOME");
    command
}

/// A file or folder under `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)
}

/// The names in a folder, in order. One that is missing has none.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Compiles Java sources under `fixtures/` to `out`, a `.dex` or a `.jar`.
pub fn compile_java(sources: &str, out: &Path, options: &[&str]) -> Option<()> {
    Tool::art("java2dex")?.command().arg(out).args(options).arg(fixture(sources)).succeeds();
    Some(())
}

/// Runs a command and checks how it ends.
pub trait Run {
    /// Expects the exit status `code`, and returns what was printed.
    fn ends_with(&mut self, code: i32) -> Output;

    /// Expects success, and returns standard output.
    fn succeeds(&mut self) -> String {
        String::from_utf8_lossy(&self.ends_with(0).stdout).into_owned()
    }

    /// Expects success, and returns standard output as JSON.
    fn json(&mut self) -> serde_json::Value {
        serde_json::from_str(&self.succeeds()).expect("standard output is JSON")
    }

    /// Expects status 2, with a message that has each of `words`.
    fn is_refused(&mut self, words: &[&str]) {
        let message = String::from_utf8_lossy(&self.ends_with(2).stderr).into_owned();
        assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in: {message}");
    }

    /// Adds an option and its value.
    fn option(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self;
}

impl Run for Command {
    #[track_caller]
    fn ends_with(&mut self, code: i32) -> Output {
        let output = self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert_eq!(output.status.code(), Some(code), "{self:?}\n{stdout:.4000}\n{stderr:.4000}");
        output
    }

    fn option(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.arg(name).arg(value)
    }
}
