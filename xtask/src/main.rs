//! Rebuilds the checked-in binaries and runs the benchmarks.

mod prebuilt;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Rebuild the recorder libraries and the shim, or check that they match their sources
    Prebuilt(prebuilt::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Prebuilt(args) => prebuilt::run(args),
    }
}
