//! Compiles the runtime's Java: the shim, and what hooks need.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{succeed, toolchain};

/// Compiles one `folder` of `runtime/`.
pub fn build(root: &Path, folder: &str) -> Result<Vec<u8>> {
    let art = toolchain("DEXLATHE_ART", "the host ART")?;
    let work = tempfile::tempdir()?;
    succeed(
        Command::new("javac")
            .args(["-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-source", "8", "-target", "8"])
            .args(["-Xlint:all,-options", "-Werror", "-g:none", "-encoding", "UTF-8"])
            .arg("-bootclasspath")
            .arg(art.join("share/core-classes.jar"))
            .arg("-sourcepath")
            .arg(root.join("runtime/shim-stubs"))
            .arg("-d")
            .arg(work.path())
            .args(files_in(&root.join("runtime").join(folder).join("dexlathe"))?),
    )?;
    succeed(
        Command::new(art.join("bin/d8"))
            .args(["--release", "--min-api", "21", "--classpath"])
            .arg(work.path())
            .arg("--output")
            .arg(work.path())
            .args(files_in(&work.path().join("dexlathe"))?),
    )?;
    Ok(fs::read(work.path().join("classes.dex"))?)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}
