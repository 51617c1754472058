//! The scenarios on each shipped library, under `qemu-user`, with Debian's cross glibc in place of bionic.

use std::env::join_paths;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use dexlathe_runtime::{Abi, LIBRARY_FILE};
use dexlathe_tests::{Run, Tool, fixture, need, path_from};

use crate::scenarios;

fn passes(abi: Abi, target: &str, qemu: &str, libraries: &str, loader: &str) {
    let (rust, qemu) = (need!(path_from("DEXLATHE_ANDROID_RUST")), need!(Tool::find(qemu)));
    let (libraries, work) = (Path::new(libraries), tempfile::tempdir().unwrap());
    let (libc, work) = (libraries.join("libc.so.6"), work.path());
    // Finding an absolute path only checks that it is there.
    need!(Tool::find(&libc.to_string_lossy()));
    fs::write(work.join(LIBRARY_FILE), abi.library()).unwrap();
    symlink(&libc, work.join("libc.so")).unwrap();
    Command::new(rust.join("bin/rustc"))
        .args([
            "--edition=2021",
            "--crate-type=cdylib",
            "-Copt-level=1",
            "-Clto",
            "-Cpanic=abort",
            "-Dwarnings",
        ])
        .args(["-Clinker=rust-lld", "-Clinker-flavor=ld.lld", "--target", target])
        .option("-o", work.join("player.so"))
        .arg(format!("-Clink-arg={}", libc.display()))
        .arg(fixture("recorder/player.rs"))
        .succeeds();

    let player = |critical: &'static str| {
        let qemu = &qemu;
        move |script: &Path, folder: &Path, limit: u32| {
            let mut run = qemu.command();
            run.arg(libraries.join(loader)).option("--library-path", join_paths([work, libraries]).unwrap());
            // Any library will do as the program, since the player exits before that starts.
            run.option("--preload", work.join("player.so")).arg(libraries.join("libdl.so.2"));
            run.stdin(File::open(script).unwrap());
            run.env("FOLDER", folder).env("LIMIT", limit.to_string()).env("CRITICAL", critical);
            run.output().unwrap()
        }
    };
    scenarios::all(&player("1"));
    scenarios::a_forked_child_records_nothing(&player("1"));
    scenarios::a_forked_child_records_nothing(&player("0"));
}

#[test]
fn arm64() {
    let libraries = "/usr/aarch64-linux-gnu/lib";
    passes(Abi::Arm64V8a, "aarch64-linux-android", "qemu-aarch64", libraries, "ld-linux-aarch64.so.1");
}

#[test]
fn arm() {
    passes(
        Abi::ArmeabiV7a,
        "armv7-linux-androideabi",
        "qemu-arm",
        "/usr/arm-linux-gnueabi/lib",
        "ld-linux.so.3",
    );
}

#[test]
fn x86() {
    passes(Abi::X86, "i686-linux-android", "qemu-i386", "/usr/i686-linux-gnu/lib", "ld-linux.so.2");
}

#[test]
fn x86_64() {
    passes(
        Abi::X86_64,
        "x86_64-linux-android",
        "qemu-x86_64",
        "/usr/lib/x86_64-linux-gnu",
        "ld-linux-x86-64.so.2",
    );
}
