//! The runtime's checked-in binaries: the recorder for each ABI, and the shim.

mod recorder;
mod shim;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub struct Args {
    /// Change nothing, and fail if a checked-in file differs from what its sources give
    #[arg(long)]
    check: bool,
    /// Build nothing, and run rustfmt and clippy on the recorder for each ABI
    #[arg(long, conflicts_with = "check")]
    lint: bool,
}

pub fn run(args: Args) -> Result<()> {
    let root = &crate::repository();
    if args.lint {
        return recorder::lint(root);
    }
    let mut built = recorder::build(root)?;
    for folder in ["shim", "hooks"] {
        built.push((format!("{folder}.dex"), shim::build(root, folder)?));
    }

    let mut stale = Vec::new();
    for (name, bytes) in built {
        let path = root.join("runtime/prebuilt").join(&name);
        if fs::read(&path).is_ok_and(|old| old == bytes) {
            continue;
        }
        if args.check {
            stale.push(name);
        } else {
            fs::create_dir_all(path.parent().context("a file has a folder")?)?;
            fs::write(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
            eprintln!("wrote {name}, {} bytes", bytes.len());
        }
    }
    ensure!(stale.is_empty(), "run `cargo xtask prebuilt`; out of date: {}", stale.join(", "));
    Ok(())
}

/// The folder that an environment variable names.
fn toolchain(variable: &str, what: &str) -> Result<PathBuf> {
    env::var_os(variable)
        .map(PathBuf::from)
        .with_context(|| format!("set {variable} to the folder of {what}"))
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed: {status}", command.get_program());
    Ok(())
}
