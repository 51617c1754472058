//! The judges of packages, and ways to take packages apart and put them together.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use dexlathe_apk::{Edit, Key, KeyChoice, Keystore, Signing};
use dexlathe_tests::{Run, Tool, dexlathe, fixture, path_from};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// The contents of an archive, by name.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A folder that is deleted after the test. Its path has a space in it, as users' paths do.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("dexlathe test").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Writes an archive in which everything is deflated.
    pub fn zip(&self, name: &str, files: &Files) -> PathBuf {
        let mut zip = ZipWriter::new(File::create(self.path(name)).unwrap());
        for (name, contents) in files {
            zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
            zip.write_all(contents).unwrap();
        }
        zip.finish().unwrap();
        self.path(name)
    }

    /// Writes an edit, signed with the fixture's key.
    pub fn write(&self, name: &str, edit: Edit) -> PathBuf {
        edit.write(&self.path(name), &test_signing()).unwrap().commit().unwrap();
        self.path(name)
    }
}

pub fn demo() -> PathBuf {
    fixture("app/demo.apk")
}

pub fn test_signing() -> Signing {
    let keystore = Keystore::open(&fixture("packages/default-key.p12"), "android").unwrap();
    let key: Key = keystore.key(None, || unreachable!()).unwrap();
    Signing { key: KeyChoice::Given(key.into()), ..Signing::default() }
}

fn rewrite(action: &str, input: &Path, output: &Path) -> Command {
    let mut command = dexlathe();
    command.arg(action).arg(input).option("-o", output);
    command
}

pub fn sign(input: &Path, output: &Path) -> Command {
    rewrite("sign", input, output)
}

pub fn instrument(input: &Path, output: &Path) -> Command {
    rewrite("instrument", input, output)
}

/// Reads an archive with a strict reader, which checks each CRC.
pub fn unzip(path: &Path) -> Files {
    let mut archive = ZipArchive::new(File::open(path).unwrap()).unwrap();
    let indices = 0..archive.len();
    let read = |index| {
        let (mut entry, mut contents) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut contents).unwrap();
        (String::from_utf8(entry.name_raw().to_vec()).unwrap(), contents)
    };
    indices.map(read).collect()
}

/// An archive's contents, but for its signatures.
pub fn payload(path: &Path) -> Files {
    let is_signature = |name: &str| {
        let ends = [".MF", ".SF", ".RSA", ".EC", ".DSA"];
        let file = name.strip_prefix("META-INF/").filter(|file| !file.contains('/'));
        name == "stamp-cert-sha256" || file.is_some_and(|file| ends.iter().any(|end| file.ends_with(end)))
    };
    unzip(path).into_iter().filter(|(name, _)| !is_signature(name)).collect()
}

pub fn names_with(files: &Files, part: &str) -> Vec<String> {
    files.keys().filter(|name| name.contains(part)).cloned().collect()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Overwrites the first `from` in `bytes`.
pub fn replace(bytes: &mut [u8], from: &[u8], to: &[u8]) {
    let at = bytes.windows(from.len()).position(|window| window == from).unwrap();
    bytes[at..at + from.len()].copy_from_slice(to);
}

/// The tools that judge an APK.
pub struct Judges {
    apksigner: Tool,
    zipalign: Tool,
    aapt2: Tool,
}

impl Judges {
    pub fn find() -> Option<Self> {
        Some(Self {
            apksigner: Tool::find("apksigner")?,
            zipalign: Tool::find("zipalign")?,
            aapt2: Tool::find("aapt2")?,
        })
    }

    /// What `apksigner verify` says of an APK that it accepts.
    pub fn verify(&self, apk: &Path, options: &[&str]) -> String {
        let quick_start = ["-JXX:TieredStopAtLevel=1", "-JXX:+UseSerialGC"];
        self.apksigner
            .command()
            .args(quick_start)
            .args(["verify", "-v", "--print-certs"])
            .args(options)
            .arg(apk)
            .succeeds()
    }

    /// Checks an APK's alignment, with that of its libraries to 16 KB.
    pub fn check_alignment(&self, apk: &Path) {
        self.zipalign.command().args(["-c", "-p", "4"]).arg(apk).succeeds();
        let mut archive = ZipArchive::new(File::open(apk).unwrap()).unwrap();
        for index in 0..archive.len() {
            let entry = archive.by_index(index).unwrap();
            if entry.name_raw().ends_with(b".so") && entry.compression() == CompressionMethod::Stored {
                assert_eq!(entry.data_start().unwrap() % 16384, 0, "{}", apk.display());
            }
        }
    }

    /// Has every judge accept an APK, and returns what apksigner said.
    pub fn accept(&self, apk: &Path) -> String {
        self.check_alignment(apk);
        self.badging(apk);
        self.verify(apk, &[])
    }

    pub fn badging(&self, apk: &Path) -> String {
        self.aapt2.command().args(["dump", "badging"]).arg(apk).succeeds()
    }

    /// The manifest as aapt2 prints it.
    pub fn manifest(&self, apk: &Path) -> String {
        self.aapt2.command().args(["dump", "xmltree", "--file", "AndroidManifest.xml"]).arg(apk).succeeds()
    }
}

/// The SHA-256 of the signer's certificate, from what apksigner said.
pub fn signer(verdict: &str) -> &str {
    verdict.lines().find_map(|line| line.split_once("certificate SHA-256 digest: ")).unwrap().1
}

/// bundletool, whose jar `DEXLATHE_BUNDLETOOL` names.
pub struct Bundletool(Tool, PathBuf);

impl Bundletool {
    pub fn find() -> Option<Self> {
        Some(Self(Tool::find("java")?, path_from("DEXLATHE_BUNDLETOOL")?))
    }

    pub fn run(&self, action: &str) -> Command {
        let mut command = self.0.command();
        command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar"]).arg(&self.1).arg(action);
        command
    }

    pub fn build_apks(&self, bundle: &Path, apks: &Path, options: &[&str]) {
        self.run("build-apks").option("--bundle", bundle).option("--output", apks).args(options).succeeds();
    }
}

/// A stand-in for a native library, which holds the name of its ABI.
pub fn library_for(abi: &str) -> Option<Vec<u8>> {
    Some(abi.into())
}

/// Runs the demo's code from `apks`, which came from the instrumented `app`, and looks for its calls.
pub fn check_demo_is_recorded(dalvikvm: &Tool, apks: &[PathBuf], app: &Path) {
    let captures = Scratch::new();
    let mut run = dalvikvm.command();
    run.arg(format!("-Ddexlathe.dir={}", captures.path("").display()));
    run.option("-cp", std::env::join_paths(apks).unwrap()).arg("com.example.demo.Main").succeeds();
    let mut report = dexlathe();
    report.arg("report").arg(captures.path("")).option("--symbols", app.with_added_extension("symbols"));
    let report = report.args(["--format", "json"]).json();
    let mut methods = report["methods"].as_array().unwrap().iter();
    let marking =
        methods.find(|method| method["name"] == "com.example.demo.Main.markMultiples(boolean[],int)");
    // One call for each prime up to the root of 200,000.
    assert_eq!(marking.unwrap()["calls"], 86);
}
