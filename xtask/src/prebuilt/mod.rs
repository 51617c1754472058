//! The runtime's checked-in binaries.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<()> {
    anyhow::bail!("there is no runtime to build")
}
