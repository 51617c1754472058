//! Rebuilds the checked-in binaries and runs the benchmarks.

mod bench;
mod platform_sizes;
mod prebuilt;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Measure dexlathe beside its peers
    Bench(bench::Args),
    /// Rebuild the recorder libraries and the shim, or check that they match their sources
    Prebuilt(prebuilt::Args),
    /// Rebuild the table of the core library's object sizes, or check it
    PlatformSizes(platform_sizes::Args),
}

/// The checkout that the task works on. Cargo names it when it runs us.
fn repository() -> PathBuf {
    let xtask = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    PathBuf::from(xtask).with_file_name("")
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Prebuilt(args) => prebuilt::run(args),
        Task::PlatformSizes(args) => platform_sizes::run(args),
    }
}
