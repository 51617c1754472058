//! Measures dexlathe beside its peers, in one run, and prints Markdown tables.

mod accuracy;
mod agent;
mod commands;
mod field;
mod growth;
mod measure;
mod pass;
mod probes;
mod reports;
mod retrace;
mod size;

use std::path::PathBuf;
use std::process::Command;

use anyhow::ensure;
use tempfile::TempDir;

use crate::repository;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Suite {
    /// `instrument` against dexlib2, zipalign and apksigner
    Instrument,
    /// `sign` against zipalign and apksigner
    Sign,
    /// `disasm` and `asm` against baksmali, dexdump and smali
    Smali,
    /// `verify` against ART's verifier
    Verify,
    /// `size` against the dexlib2 round trip
    Size,
    /// A pass of the library's against the same with dexlib2
    Pass,
    /// A probed call against two clock reads
    Calls,
    /// Three programs with probes against the same without
    Workloads,
    /// Those programs' heaviest methods against each probed alone, and what the default filter misses
    Accuracy,
    /// Each command on ten times the code
    Growth,
    /// Each format of `report`, and the page, with a million call paths
    Reports,
    /// `retrace` against R8's own
    Retrace,
    /// Field builds of those programs, recording and switched off, and what they add to an app's size
    Field,
    /// The JVMTI agent against a plain one, and the analysis of a large heap
    Agent,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to measure; by default everything
    suites: Vec<Suite>,
    /// Apps for the commands; by default a small, a medium and a large one of the corpus
    #[arg(long = "app", value_name = "APK")]
    apps: Vec<PathBuf>,
    /// Runs of each command, of which the median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// An installed host ART
    #[arg(long, env = "DEXLATHE_ART")]
    art: PathBuf,
    /// The folder of real apps
    #[arg(long, env = "DEXLATHE_CORPUS")]
    corpus: PathBuf,
    /// The folder that holds `peers/`
    #[arg(long, env = "DEXLATHE_SHARED")]
    shared: PathBuf,
}

/// Where the commands run. They are shell text, and find everything through variables.
struct Bench {
    args: Args,
    work: TempDir,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    // Built together, so that the command and the example share their libraries.
    let packages =
        ["--package", "dexlathe", "--package", "dexlathe-instrument", "--bins", "--example", "entry_call"];
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--release", "--target-dir", "target"]).args(packages);
    ensure!(cargo.current_dir(repository()).status()?.success(), "the build failed");
    if args.apps.is_empty() {
        args.apps = ["r8-baksmali.apk", "hackernews.apk", "uiautomator2-server.apk"]
            .map(|app| args.corpus.join(app))
            .into();
    }
    for path in args.apps.iter_mut().chain([&mut args.art, &mut args.corpus, &mut args.shared]) {
        *path = std::path::absolute(&path)?;
    }
    let bench = Bench { args, work: tempfile::tempdir()? };
    let suites = &bench.args.suites;
    let wanted = |suite: &&Suite| suites.contains(suite) || suites.is_empty();
    clap::ValueEnum::value_variants().iter().filter(wanted).try_for_each(|suite| match suite {
        Suite::Instrument => bench.compare(&commands::INSTRUMENT),
        Suite::Sign => bench.compare(&commands::SIGN),
        Suite::Smali => [commands::DISASM, commands::ASM].iter().try_for_each(|job| bench.compare(job)),
        Suite::Verify => bench.compare(&commands::VERIFY),
        Suite::Size => bench.compare(&size::SIZE),
        Suite::Pass => bench.pass(),
        Suite::Calls => bench.calls(),
        Suite::Workloads => bench.workloads(),
        Suite::Reports => bench.reports(),
        Suite::Retrace => bench.retrace(),
        Suite::Field => bench.field(),
        Suite::Accuracy => bench.accuracy(),
        Suite::Growth => bench.growth(),
        Suite::Agent => bench.agent(),
    })
}
