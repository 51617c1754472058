//! `dexlathe restore`, `pull`, `mark` and `heap`, which act on an app that is already on the phone.

use std::path::PathBuf;

use dexlathe_record::{Destination, Runs, Session};

use super::console::{Console, DeviceArgs, announce};

#[derive(clap::Args)]
pub struct AppArgs {
    /// The app's package [default: the one last recorded on this phone]
    package: Option<String>,
    #[command(flatten)]
    device: DeviceArgs,
}

impl AppArgs {
    fn connect(self, console: &Console) -> anyhow::Result<(Session<'_>, String)> {
        let mut session = self.device.connect(console)?;
        let package = session.resume(self.package)?;
        Ok((session, package))
    }
}

#[derive(clap::Args)]
pub struct Restore {
    #[command(flatten)]
    app: AppArgs,
    #[command(flatten)]
    console: Console,
}

impl Restore {
    pub fn run(self) -> anyhow::Result<()> {
        let (session, package) = self.app.connect(&self.console)?;
        session.restore(&package)?;
        eprintln!("the original {package} is back");
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Pull {
    #[command(flatten)]
    app: AppArgs,
    /// The folder for the captures. An earlier recording in it is moved aside
    #[arg(short, long, value_name = "FOLDER", default_value = "captures")]
    output: PathBuf,
    /// How many of the latest runs to fetch
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Fetch every run. Each earlier build gets a numbered folder beside FOLDER
    #[arg(long, conflicts_with = "runs")]
    all: bool,
    /// Then delete the captures of ended processes from the phone
    #[arg(long, requires = "all")]
    clear: bool,
}

impl Pull {
    pub fn run(self) -> anyhow::Result<()> {
        let (destination, console) = (Destination::new(&self.output)?, Console::default());
        let (session, package) = self.app.connect(&console)?;
        let runs = if self.all { Runs::All { clear: self.clear } } else { Runs::Latest(self.runs as usize) };
        session.pull(&package, runs, &destination)?.iter().for_each(announce);
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Mark {
    /// The span's name, for `report --span`
    name: String,
    #[command(flatten)]
    app: AppArgs,
}

impl Mark {
    pub fn run(self) -> anyhow::Result<()> {
        let console = Console::default();
        let (session, package) = self.app.connect(&console)?;
        Ok(session.mark(&package, &self.name)?)
    }
}

pub fn heap(app: AppArgs) -> anyhow::Result<()> {
    let console = Console::default();
    let (session, package) = app.connect(&console)?;
    session.snapshot_heap(&package)?;
    eprintln!("the snapshot goes into the app's capture, which `dexlathe pull` fetches");
    Ok(())
}
