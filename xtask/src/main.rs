//! Rebuilds the checked-in binaries and runs the benchmarks.

mod bench;
mod platform_sizes;
mod prebuilt;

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

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Prebuilt(args) => prebuilt::run(args),
        Task::PlatformSizes(args) => platform_sizes::run(args),
    }
}
