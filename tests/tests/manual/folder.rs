//! A reader's working folder, with the files that the manual speaks of.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use dexlathe_tests::{Run, fixture};
use tempfile::TempDir;

/// What the manual calls each fixture.
const COPIES: [(&str, &str); 8] = [
    ("old.apk", "app/demo.apk"),
    ("app-test.apk", "manual/app-test.apk"),
    ("mapping.txt", "manual/mapping.txt"),
    ("crash.txt", "manual/crash.txt"),
    ("release.jks", "manual/release.jks"),
    ("captures", "manual/captures"),
    ("before", "manual/captures"),
    ("after", "manual/captures"),
];

/// The commands that make the rest.
const BUILDS: [&str; 4] = [
    "dexlathe asm fixtures/manual/App.smali --into old.apk -o app.apk --no-sign",
    "dexlathe asm fixtures/manual/App.smali -o app.dex",
    "dexlathe asm fixtures/manual/App.smali -o app.jar",
    "dexlathe asm fixtures/manual/Hooks.smali -o hooks.jar",
];

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["bin", "home/.config/dexlathe", "work/target"] {
            fs::create_dir_all(folder.0.path().join(name)).unwrap();
        }
        // A new key takes a second to make.
        copy(
            &fixture("packages/default-key.p12"),
            &folder.0.path().join("home/.config/dexlathe/signing.p12"),
        );
        symlink(env!("CARGO_BIN_EXE_dexlathe-under-test"), folder.0.path().join("bin/dexlathe")).unwrap();
        symlink(env!("CARGO_BIN_EXE_examples-runner"), folder.0.path().join("bin/example")).unwrap();
        symlink("/bin/mkdir", folder.0.path().join("bin/mkdir")).unwrap();
        symlink(fixture(""), folder.path("fixtures")).unwrap();
        COPIES.iter().for_each(|(name, source)| copy(&fixture(source), &folder.path(name)));
        BUILDS.iter().for_each(|line| _ = folder.shell(line).succeeds());
        copy(&folder.path("app.apk"), &folder.path("new.apk"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    /// Runs `line` with a home of its own, and a path that has no JDK and no `adb`. So it can reach no phone.
    pub fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).current_dir(self.path("")).stdin(Stdio::null()).env_clear();
        shell.env("PATH", self.0.path().join("bin")).env("HOME", self.0.path().join("home"));
        shell.env("KS_PASS", "android").env("EDITOR", "test -f");
        shell
    }
}

/// Copies a file, or a folder of files.
pub fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&file.path(), &to.join(file.file_name()));
    }
}
