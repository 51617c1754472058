//! The table of how large the core library's objects are, which the instrumenter embeds.

use std::path::PathBuf;

use anyhow::ensure;
use dexlathe_apk::App;

const TABLE: &str = "instrument/src/survey/platform-sizes.txt";

#[derive(clap::Args)]
pub struct Args {
    /// An installed host ART
    #[arg(long, env = "DEXLATHE_ART")]
    art: PathBuf,
    /// Change nothing, and fail if the table is not current
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let core = App::open(&args.art.join("framework/core.jar"))?;
    let code = core.code()?;
    let files = code.models()?;
    let table =
        dexlathe_instrument::platform_sizes_table(&files.iter().map(|file| &file.dex).collect::<Vec<_>>());
    let path = crate::repository().join(TABLE);
    if args.check {
        ensure!(
            std::fs::read_to_string(path)? == table,
            "run `cargo xtask platform-sizes`: the table is stale"
        );
    } else {
        std::fs::write(path, table)?;
    }
    Ok(())
}
