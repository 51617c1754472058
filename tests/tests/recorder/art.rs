//! Builds the test programs, and runs the scenarios on the host ART.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use dexlathe_runtime::{Abi, LIBRARY_FILE, SHIM_DEX};
use dexlathe_tests::{Run, Tool, compile_java, fixture, need, path_from};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{calls, only_capture, scenarios, shared_folder, shared_path};

/// Where [`PROGRAMS`] leaves `programs.dex`, and the class files of the shim and the stand-ins.
pub fn programs_folder() -> PathBuf {
    shared_path("programs")
}

/// The programs and the stand-ins, as DEX.
pub static PROGRAMS: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    let (work, shim) = (shared_folder("programs"), fixture("../runtime/shim"));
    Tool::find("javac")?
        .command()
        .args(["-J-XX:TieredStopAtLevel=1", "-source", "8", "-target", "8"])
        .option("-bootclasspath", path_from("DEXLATHE_ART")?.join("share/core-classes.jar"))
        .option("-sourcepath", std::env::join_paths([&shim, &shim.with_file_name("shim-stubs")]).unwrap())
        .option("-d", &work)
        .args(["Probes", "Spans"].map(|class| shim.join(format!("dexlathe/{class}.java"))))
        .succeeds();
    let dex = work.join("programs.dex");
    let stand_ins = shim.with_file_name("shim-stubs/android");
    compile_java("recorder/programs", &dex, &["--release", "-cp", work.to_str()?, stand_ins.to_str()?])?;
    fs::read(dex).ok()
});

/// The programs with the shim and library as they are shipped, compiled ahead of time.
pub static JAR: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let jar = pack(&shared_folder("compiled"), SHIM_DEX)?;
    Tool::art("art-compile")?.command().arg(&jar).succeeds();
    Some(jar)
});

pub fn pack(folder: &Path, shim: &[u8]) -> Option<PathBuf> {
    let (jar, library) = (folder.join("programs.jar"), format!("lib/x86_64/{LIBRARY_FILE}"));
    let mut zip = ZipWriter::new(File::create(&jar).unwrap());
    for (name, bytes) in
        [("classes.dex", PROGRAMS.as_deref()?), ("classes2.dex", shim), (&library, Abi::X86_64.library())]
    {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
    Some(jar)
}

/// `dalvikvm` with system properties, ready for the name of a class.
pub fn dalvikvm(jar: &Path, properties: &[(&str, &dyn AsRef<Path>)]) -> Command {
    let mut run = Tool::art("dalvikvm").expect("the jar was built with ART").command();
    run.args(properties.iter().map(|(name, value)| format!("-D{name}={}", value.as_ref().display())));
    run.option("-cp", jar).env("ANDROID_LOG_TAGS", "*:f");
    run
}

#[test]
fn the_scenarios_pass() {
    let jar = need!(JAR.as_ref());
    scenarios::all(&|script, folder, limit| {
        let properties = [("dexlathe.dir", &folder as _), ("dexlathe.limit", &limit.to_string() as _)];
        dalvikvm(jar, &properties).arg("Player").arg(script).output().unwrap()
    });
}

#[test]
fn a_caught_stack_overflow_leaves_later_figures_right() {
    let work = tempfile::tempdir().unwrap();
    for jar in [need!(JAR.clone()), need!(pack(work.path(), SHIM_DEX))] {
        let folder = tempfile::tempdir().unwrap();
        let printed = dalvikvm(&jar, &[("dexlathe.dir", &folder)]).args(["Hard", "overflow"]).succeeds();
        let (capture, bytes) = only_capture(folder.path());
        assert_eq!(printed, format!("done {}\n", calls(&capture, 1)));
        let nodes = &capture.trees[0].nodes;
        let parent =
            |method| nodes.iter().find(|node| node.method.0 == method).unwrap().parent.map(|id| id.0);
        assert_eq!((calls(&capture, 2), parent(2), parent(9)), (3, Some(0), None));
        assert!(bytes < 512 << 10, "{bytes}");
    }
}
