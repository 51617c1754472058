//! A stand-in phone, and apps to put on it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, OnceLock};

use dexlathe_apk::{App, Edit, KeyChoice, PartId, Signing};
use dexlathe_tests::{Run, Tool, compile_java, dexlathe, fixture, names_in};
use serde_json::Value;
use tempfile::TempDir;

pub const PACKAGE: &str = "com.example.demo";
pub const SERIAL: &str = "R5CT1234";
const COMMANDS: [&str; 10] =
    ["am", "cat", "cmd", "content", "date", "getprop", "logcat", "pm", "ps", "settings"];

/// The stand-ins for the framework, and what starts an app on them.
static FRAMEWORK: LazyLock<PathBuf> = LazyLock::new(|| {
    let dex = Path::new(env!("CARGO_TARGET_TMPDIR")).join("record-framework.dex");
    compile_java("record/framework", &dex, &[fixture("../runtime/shim-stubs/android").to_str().unwrap()])
        .unwrap();
    dex
});

/// A phone with no app on it, and a user with an empty home and working folder.
pub struct Phone {
    root: TempDir,
    dalvikvm: PathBuf,
}

impl Phone {
    pub fn new() -> Option<Self> {
        let phone = Self { root: tempfile::tempdir().unwrap(), dalvikvm: Tool::art("dalvikvm")?.0 };
        for folder in ["phone/bin", "sdk", "work"] {
            fs::create_dir_all(phone.root.path().join(folder)).unwrap();
        }
        let links = COMMANDS.map(|name| phone.path("bin").join(name));
        for link in links.iter().chain([&phone.root.path().join("sdk/adb")]) {
            symlink(env!("CARGO_BIN_EXE_stand-in-adb"), link).unwrap();
        }
        phone.set("devices", &format!("{SERIAL}\tdevice\n"));
        phone.set("api", "34");
        phone.write_app("app.apk", |_, _| ());
        Some(phone)
    }

    /// A path on the phone.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("phone").join(name)
    }

    /// The app's folder of captures for an Android user.
    pub fn captures(&self, user: u32) -> PathBuf {
        self.path(&format!("data/user/{user}/{PACKAGE}/no_backup/dexlathe"))
    }

    /// A path in the user's working folder.
    pub fn work(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    /// The folder in which dexlathe keeps what it knows of this phone.
    pub fn store(&self) -> PathBuf {
        self.root.path().join("data/dexlathe/phones/5f1d3c9a7b2e4d60")
    }

    pub fn set(&self, name: &str, value: &str) {
        fs::write(self.path(name), value).unwrap();
    }

    fn surround(&self, mut command: Command) -> Command {
        command.current_dir(self.work("")).stdin(Stdio::null());
        command.env("STAND_IN_PHONE", self.path("")).env("STAND_IN_DALVIKVM", &self.dalvikvm);
        command.env("STAND_IN_FRAMEWORK", &*FRAMEWORK);
        command.env("PATH", self.root.path().join("sdk")).env("XDG_DATA_HOME", self.root.path().join("data"));
        command.env_remove("ANDROID_HOME").env_remove("ANDROID_SDK_ROOT").env_remove("ANDROID_SERIAL");
        command
    }

    /// Our command, which can find no `adb` but the stand-in. `line` is split at spaces.
    pub fn dexlathe(&self, line: &str) -> Command {
        let mut command = self.surround(dexlathe());
        command.args(line.split(' '));
        command
    }

    /// Runs one of the phone's commands, as its user might.
    pub fn shell(&self, line: &str) {
        let (program, rest) = line.split_once(' ').unwrap();
        self.surround(Command::new(self.path("bin").join(program))).args(rest.split(' ')).succeeds();
    }

    /// Opens the app from cold, as a tap on its icon would.
    pub fn open_app(&self) {
        self.shell(&format!("am force-stop {PACKAGE}"));
        self.shell(&format!("am start -W -a MAIN -c LAUNCHER -n {PACKAGE}/.MainActivity"));
    }

    /// Writes our app, unsigned, to the working folder.
    pub fn write_app(&self, name: &str, change: impl FnOnce(&mut Edit<'_>, PartId)) {
        static DEX: OnceLock<Vec<u8>> = OnceLock::new();
        let dex = DEX.get_or_init(|| {
            let dex = self.work("app.dex");
            compile_java("record/app", &dex, &[]).unwrap();
            fs::read(dex).unwrap()
        });
        let app = App::open(&fixture("app/demo.apk")).unwrap();
        let mut edit = app.edit();
        edit.set_dex(app.main_part().id(), vec![app.main_part().pack_dex(dex.clone())]);
        change(&mut edit, app.main_part().id());
        let unsigned = Signing { key: KeyChoice::Unsigned, ..Signing::default() };
        edit.write(&self.work(name), &unsigned).unwrap().commit().unwrap();
    }

    /// Installs APKs as a store would, with a key that is not the user's, and gives the app some data.
    pub fn install_from_store(&self, apks: &[&str]) {
        fs::create_dir_all(self.path("app")).and_then(|()| fs::create_dir_all(self.path("data"))).unwrap();
        for (index, apk) in apks.iter().enumerate() {
            let name = if index == 0 { "base.apk".to_owned() } else { format!("split_{apk}") };
            let mut sign = self.dexlathe(&format!("sign {apk} --ks-pass pass:android"));
            sign.option("--ks", fixture("packages/default-key.p12"))
                .option("-o", self.path("app").join(name));
            sign.succeeds();
        }
        self.set("users", "0\n");
        self.set("data/diary", "dear diary");
    }

    /// The bytes of the installed APKs.
    pub fn apks(&self) -> Vec<Vec<u8>> {
        names_in(&self.path("app"))
            .iter()
            .map(|name| fs::read(self.path("app").join(name)).unwrap())
            .collect()
    }

    /// The commands so far that start with `words`.
    pub fn commands(&self, words: &[&str]) -> Vec<Vec<String>> {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        let commands = log.lines().map(|line| serde_json::from_str::<Vec<String>>(line).unwrap());
        commands.filter(|command| command.iter().take(words.len()).eq(words)).collect()
    }

    /// How many processes a folder of captures holds, and how many sales they made.
    pub fn processes_and_sales(&self, report_options: &str) -> (u64, u64) {
        let report = self.dexlathe(&format!("report --format json {report_options}")).json();
        let calls = |method: &str| {
            let is_wanted = |row: &&Value| row["name"] == format!("{PACKAGE}.Till.{method}()");
            report["methods"]
                .as_array()
                .unwrap()
                .iter()
                .find(is_wanted)
                .map_or(0, |row| row["calls"].as_u64().unwrap())
        };
        (calls("onCreate"), calls("sell"))
    }
}

/// Expects the exit status `code`, and gives standard output and standard error together.
#[track_caller]
pub fn said(command: &mut Command, code: i32) -> String {
    let output = command.ends_with(code);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}
