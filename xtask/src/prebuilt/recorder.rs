//! Builds the recorder for Android with Rust alone: no NDK.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::{succeed, toolchain};

/// Each ABI and its Rust target.
const TARGETS: [(&str, &str); 4] = [
    ("arm64-v8a", "aarch64-linux-android"),
    ("armeabi-v7a", "armv7-linux-androideabi"),
    ("x86", "i686-linux-android"),
    ("x86_64", "x86_64-linux-android"),
];
const LIBRARY: &str = "libdexlathe.so";

/// What bionic's loader asks for from API 21 on (`android-changes-for-ndk-developers.md`). The library
/// is never unloaded, since the C library keeps pointers to its hooks.
const LINKER_OPTIONS: &str = "-soname=libdexlathe.so --no-undefined --hash-style=both --build-id=sha1 \
    -zmax-page-size=16384 -znow -zrelro -znoexecstack -znodelete";

struct Toolchain {
    bin: PathBuf,
    sources: PathBuf,
    work: PathBuf,
}

impl Toolchain {
    fn find(root: &Path) -> Result<Self> {
        let bin = toolchain("DEXLATHE_ANDROID_RUST", "Rust 1.85 with the four Android targets")?.join("bin");
        Ok(Self { bin, sources: root.join("runtime/recorder"), work: root.join("target/recorder") })
    }

    /// Runs this toolchain's cargo, with none of the settings of the one that runs us.
    fn cargo(&self, subcommand: &str) -> Result<Command> {
        // Cargo hashes the absolute path of `capture` into symbols, which changes the library's bytes. Through
        // a descriptor, the checkout has the same path wherever it lies.
        let mut cargo = Command::new("sh");
        cargo.args(["-c", r#"exec "$@" 9<../.."#, "sh"]).arg(self.bin.join("cargo"));
        for (name, _) in env::vars_os() {
            let ours = ["RUST", "CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_ENCODED_", "CARGO_INCREMENTAL"];
            if ours.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                cargo.env_remove(name);
            }
        }
        let path = env::var_os("PATH").unwrap_or_default();
        cargo.env("PATH", env::join_paths([self.bin.clone()].into_iter().chain(env::split_paths(&path)))?);
        cargo.env("CARGO", self.bin.join("cargo")).env("CARGO_TARGET_DIR", &self.work);
        cargo.current_dir(&self.sources).arg(subcommand);
        cargo.arg("--manifest-path=/proc/self/fd/9/runtime/recorder/Cargo.toml");
        Ok(cargo)
    }

    /// Makes a stand-in for Android's `libc.so` that has only the symbols in `imports.txt`.
    fn stub_libc(&self, target: &str) -> Result<PathBuf> {
        let folder = self.work.join(target).join("stubs");
        fs::create_dir_all(&folder)?;
        let imports = fs::read_to_string(self.sources.join("imports.txt"))?;
        let names = imports.lines().filter(|line| !line.starts_with('#'));
        let functions: String =
            names.map(|name| format!("#[no_mangle] extern \"C\" fn {name}() {{}}\n")).collect();
        let prelude = "#![no_std] #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n";
        fs::write(folder.join("c.rs"), prelude.to_owned() + &functions)?;
        succeed(
            Command::new(self.bin.join("rustc"))
                .current_dir(&folder)
                .args(["c.rs", "--crate-type=cdylib", "-Cpanic=abort", "-Clink-arg=-soname=libc.so"])
                .args(["-Clinker=rust-lld", "-Clinker-flavor=ld.lld", "--target", target]),
        )?;
        // The `libc` crate asks for this too. We use nothing from it, and an empty linker script will do.
        fs::write(folder.join("libm.so"), "")?;
        Ok(folder)
    }
}

/// Each library, with its path under `prebuilt/`.
pub fn build(root: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let toolchain = Toolchain::find(root)?;
    let build = |(abi, target)| {
        let stubs = toolchain.stub_libc(target)?;
        succeed(
            toolchain
                .cargo("rustc")?
                .args(["--quiet", "--release", "--locked", "--target", target, "--"])
                .args(["-Clinker=rust-lld", "-Clinker-flavor=ld.lld", "-L"])
                .arg(stubs)
                .args(LINKER_OPTIONS.split_whitespace().map(|option| format!("-Clink-arg={option}"))),
        )?;
        let built = toolchain.work.join(target).join("release").join(LIBRARY);
        Ok((format!("{abi}/{LIBRARY}"), fs::read(&built).with_context(|| built.display().to_string())?))
    };
    TARGETS.into_iter().map(build).collect()
}

pub fn lint(root: &Path) -> Result<()> {
    let toolchain = Toolchain::find(root)?;
    succeed(toolchain.cargo("fmt")?.arg("--check"))?;
    let targets = TARGETS.map(|(_, target)| format!("--target={target}"));
    succeed(toolchain.cargo("clippy")?.args(["--quiet", "--locked"]).args(targets).args(["--", "-Dwarnings"]))
}
