//! Making a field build of the shop, and running it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use dexlathe_capture::field::{EXTENSION, FieldCapture};
use dexlathe_tests::{Run, Tool, dexlathe, fixture};
use serde_json::Value;
use tempfile::TempDir;

/// For a build that never sends.
pub const UNUSED_URL: &str = "https://collector.invalid/v1/uploads/key";
pub const HOUR: u64 = 3600;

/// The folder that `fixtures/field/build` has filled.
pub static BUILT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    Tool::art("r8").and(Tool::find("javac"))?;
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("field");
    _ = fs::remove_dir_all(&folder);
    Command::new(fixture("field/build")).arg(&folder).succeeds();
    Some(folder)
});

/// Polls until there is a result.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A field build, with its data.
pub struct Shop {
    pub work: TempDir,
    pub app: PathBuf,
    /// Where the recorder keeps its files.
    pub folder: PathBuf,
    pub properties: Vec<String>,
    /// How many seconds the phone's clock is ahead.
    pub clock: u64,
}

/// A run that goes on until it is dropped, which kills it.
pub struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Shop {
    pub fn new(url: &str, options: &[&str]) -> Option<Self> {
        let mut shop = Self::of(&BUILT.as_ref()?.join("shop.jar"), url, options);
        shop.properties.push(format!("-Ddexlathe.dir={}", shop.folder.display()));
        Some(shop)
    }

    /// A build that keeps its captures.
    pub fn keeping(options: &[&str]) -> Option<Self> {
        Self::new(UNUSED_URL, &[options, &["--field-no-upload"]].concat())
    }

    pub fn of(input: &Path, url: &str, options: &[&str]) -> Self {
        let work = tempfile::tempdir().unwrap();
        let app =
            work.path().join(if input.extension().unwrap() == "apk" { "field.apk" } else { "field.jar" });
        let mut instrument = dexlathe();
        instrument.args(["instrument", "--field", url]).arg(input).option("-o", &app).args(options);
        let mapping =
            (input.file_stem().unwrap() == "shop").then(|| BUILT.as_ref().unwrap().join("mapping.txt"));
        instrument
            .args(mapping.iter().flat_map(|mapping| ["--mapping".as_ref(), mapping.as_os_str()]))
            .succeeds();
        Self { folder: work.path().join("data"), work, app, properties: Vec::new(), clock: 0 }
    }

    /// `steps` are those of `Phone.java`, with spaces between.
    pub fn command(&self, steps: &str) -> Command {
        let code = std::env::join_paths([&BUILT.as_ref().unwrap().join("phone.jar"), &self.app]).unwrap();
        let mut command = Tool::art("dalvikvm").unwrap().command();
        command.args(&self.properties).arg(format!("-Ddexlathe.field.clock={}", self.clock));
        command.arg("-Dtest.api=34").option("-cp", code).arg("Phone").args(steps.split_whitespace());
        command
    }

    #[track_caller]
    pub fn run(&self, steps: &str) -> String {
        let output = self.command(steps).ends_with(0);
        assert!(!String::from_utf8_lossy(&output.stderr).contains("dexlathe: "), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn start(&self, steps: &str) -> Running {
        Running(self.command(&format!("{steps} wait")).stdin(Stdio::piped()).spawn().unwrap())
    }

    /// The captures in the files with this extension, by sequence.
    pub fn read(&self, extension: &str) -> Vec<FieldCapture> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        let files =
            paths.filter(|path| path.extension().is_some_and(|own| own == extension)).flat_map(fs::read);
        let mut captures: Vec<_> = files.map(|bytes| FieldCapture::read(&bytes).unwrap()).collect();
        captures.sort_by_key(|capture| capture.sequence);
        captures
    }

    pub fn queued(&self) -> Vec<FieldCapture> {
        self.read(EXTENSION)
    }

    /// Whether a run starts any thread of ours.
    #[track_caller]
    pub fn records(&self) -> bool {
        self.run("threads").contains("dexlathe clerk")
    }

    pub fn report(&self) -> Value {
        let mut report = dexlathe();
        report.args(["report", "--format", "json"]).arg(&self.folder);
        report.option("--symbols", self.app.with_added_extension("symbols")).json()
    }
}
