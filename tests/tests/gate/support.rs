//! A project's folder, in which the commands run.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use dexlathe_tests::{Run, Tool, dexlathe, fixture};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

/// It starts with our programs in it, and the demo app as `demo.apk`.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::Builder::new().prefix("my app").tempdir().unwrap());
        let built = fs::read_dir(fixture("gate/built")).unwrap().map(|entry| entry.unwrap().path());
        for file in built.chain([fixture("app/demo.apk")]) {
            fs::copy(&file, project.path(file.file_name().unwrap())).unwrap();
        }
        project
    }

    /// One with the starting `dexlathe.toml`.
    pub fn initialised() -> Self {
        let project = Self::new();
        project.run("gate --init").succeeds();
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a `dexlathe.toml` with these budgets, whose lines are parted by semicolons.
    pub fn budgets(&self, budgets: &[&str]) {
        let tables = budgets.iter().map(|budget| format!("[[budget]]\n{}\n", budget.replace("; ", "\n")));
        self.write("dexlathe.toml", tables.collect::<String>());
    }

    /// Our command. `line` is split at spaces.
    pub fn run(&self, line: &str) -> Command {
        let mut command = dexlathe();
        command.args(line.split(' ')).current_dir(&self.0).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    /// Gates `inputs` against `base.json`, and expects the exit status `code`.
    #[track_caller]
    pub fn gate(&self, inputs: &str, code: i32) -> Verdict {
        let output = self.run(&format!("gate {inputs} --baseline base.json --format json")).ends_with(code);
        Verdict(serde_json::from_slice(&output.stdout).unwrap())
    }

    pub fn baseline(&self, inputs: &str) {
        self.run(&format!("baseline {inputs} -o base.json")).succeeds();
    }

    /// Instruments a program into `folder`. `program` may have options after it.
    pub fn instrument(&self, program: &str, folder: &str) {
        fs::create_dir(self.path(folder)).unwrap();
        self.run(&format!("instrument {program} -o {folder}/traced.jar")).succeeds();
    }

    /// Runs the program in `folder` on the host ART, and gives it `captures` to record into.
    pub fn record(&self, dalvikvm: &Tool, folder: &str, captures: &str) {
        let arguments =
            [&format!("-Ddexlathe.dir={captures}"), "-cp", &format!("{folder}/traced.jar"), "shop.Main"];
        dalvikvm.command().args(arguments).current_dir(&self.0).succeeds();
    }

    /// Copies an archive, and adds to it a deflated entry of 200 KB that is random or else all zeros.
    pub fn add_entry(&self, from: &str, to: &str, entry: &str, is_random: bool) {
        let mut contents = vec![0; 200_000];
        if is_random {
            StdRng::seed_from_u64(8).fill_bytes(&mut contents);
        }
        fs::copy(self.path(from), self.path(to)).unwrap();
        let file = File::options().read(true).write(true).open(self.path(to)).unwrap();
        let mut archive = zip::ZipWriter::new_append(file).unwrap();
        archive.start_file(entry, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&contents).unwrap();
        archive.finish().unwrap();
    }
}

pub fn rows<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().unwrap_or_else(|| panic!("no {key} in {json}"))
}

pub fn number(json: &Value, key: &str) -> i64 {
    json[key].as_i64().unwrap_or_else(|| panic!("no {key} in {json}"))
}

pub fn text<'a>(json: &'a Value, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_else(|| panic!("no {key} in {json}"))
}

/// What `gate` printed as JSON.
#[derive(Debug, PartialEq)]
pub struct Verdict(pub Value);

impl Verdict {
    fn with(&self, outcome: &str) -> impl Iterator<Item = &Value> {
        rows(&self.0, "checks").iter().filter(move |check| check["outcome"] == outcome)
    }

    /// Each budget that failed, with the cause that it names first.
    pub fn culprits(&self) -> Vec<(&str, &str)> {
        self.with("failed").map(|check| (text(check, "name"), text(&check["causes"][0], "name"))).collect()
    }

    #[track_caller]
    pub fn assert_unsure_because(&self, words: &str) {
        assert!(self.with("inconclusive").any(|check| text(check, "reason").contains(words)), "{:#}", self.0);
    }
}
