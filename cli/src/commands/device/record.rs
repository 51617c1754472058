//! `dexlathe record`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use dexlathe_record::{Culprit, Destination, Fault, Operator, Recording, Target, Until};
use dexlathe_report::{Format, Profile, Selection, Sources, Style};

use super::console::{Console, DeviceArgs, announce, for_terminal};
use crate::Status;
use crate::commands::config::{self, ConfigArgs};
use crate::commands::instrument::ProbeArgs;
use crate::commands::output::allow_closed_pipe;
use crate::commands::packages::SigningArgs;

/// How long an app runs after its first frame when nobody is there to press Enter for each launch.
const UNATTENDED: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Record {
    /// An APK or a split set, instrumented or not, or the name of an installed package
    app: PathBuf,
    /// The folder for the captures. An earlier recording in it is moved aside
    #[arg(short, long, value_name = "FOLDER", default_value = "captures")]
    output: PathBuf,
    /// Stop this long after the launch, such as 30, 1.5 or 2m [default: at Enter]
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "command")]
    duration: Option<Duration>,
    /// Launch the app N times from cold, each for --duration or else 3 seconds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cold_starts: Option<u32>,
    /// Find what makes the app crash, or COMMAND fail: the new signature, or the probes in one class
    #[arg(long, conflicts_with_all = ["cold_starts", "symbols", "output"])]
    bisect: bool,
    /// The symbol file of an instrumented app [default: APP.symbols]
    #[arg(long, value_name = "FILE")]
    symbols: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    console: Console,
    /// Stop when this command ends, such as a UI test. It gets the device in ANDROID_SERIAL
    #[arg(last = true)]
    command: Vec<OsString>,
    #[command(flatten, next_help_heading = "Probes")]
    probes: ProbeArgs,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    signing: SigningArgs,
}

/// A bare number is in seconds.
fn duration(text: &str) -> anyhow::Result<Duration> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::try_from_secs_f64(seconds)?),
        Err(_) => humantime::parse_duration(text).context("expected a time such as 30, 500ms or 2m"),
    }
}

impl Record {
    pub fn run(self) -> anyhow::Result<Status> {
        let mut command = self.command.into_iter();
        let until = match (command.next(), self.duration) {
            (Some(program), _) => Until::Command(program, command.collect()),
            (None, Some(duration)) => Until::After(duration),
            _ if self.bisect || self.cold_starts.is_some() => Until::After(UNATTENDED),
            _ => Until::Enter,
        };
        let target = Target {
            app: self.app,
            chose_probes: config::has_typed_probes(),
            options: self.probes.options(self.signing.resolve()?)?,
            symbols: self.symbols,
        };
        if self.bisect {
            return print_verdict(self.device.connect(&self.console)?.bisect(&target, &until)?);
        }
        let destination = Destination::new(&self.output)?;
        let session = self.device.connect(&self.console)?;
        let recording = session.record(&target, &until, self.cold_starts.unwrap_or(1), &destination)?;
        if let Some(fault) = &recording.fault {
            self.console.tell(&fault.to_string());
        }
        allow_closed_pipe(print_summary(&recording))?;
        Ok(if recording.fault.is_some() { Status::Rejected } else { Status::Done })
    }
}

fn print_summary(Recording { delivery, first_frames, .. }: &Recording) -> anyhow::Result<()> {
    if delivery.captures > 0 {
        announce(delivery);
    }
    let out = &mut io::stdout().lock();
    if !first_frames.is_empty() {
        let times: Vec<_> = first_frames.iter().map(|time| time.as_millis().to_string()).collect();
        writeln!(out, "First frame, with probes: {} ms\n", times.join(", "))?;
    }
    if delivery.symbols.is_some() {
        let sources = Sources::open(std::slice::from_ref(&delivery.folder), &[])?;
        let selection = Selection { without_paths: !Format::Table.shows_paths(), ..Selection::default() };
        let profile = Profile::new(&sources, &selection)?;
        Format::Table.write(&profile, Style::default(), out)?;
        if profile.is_worth_pruning() {
            let folder = delivery.folder.display();
            eprintln!(
                "note: the probes took much of this run; to drop the costliest, record with --prune {folder}"
            );
        }
    }
    Ok(())
}

fn print_verdict(found: Option<(Culprit, Fault)>) -> anyhow::Result<Status> {
    let Some((culprit, fault)) = found else {
        writeln!(
            io::stdout(),
            "The app runs well with all its probes. If the fault takes longer, use --duration."
        )?;
        return Ok(Status::Done);
    };
    let verdict = match culprit {
        Culprit::Original => "The app fails with no probes, only signed anew: it has a fault of its own, or \
                              checks its signature. Try its own key, by --ks."
            .to_owned(),
        Culprit::Runtime => "The app fails once it is rewritten, even with no probes: it may check its own \
                             files. If not, the fault is dexlathe's."
            .to_owned(),
        Culprit::Class { name, is_alone: true } => {
            format!(
                "The app fails with probes in {name}, and runs well without them: use --exclude '{name}'."
            )
        }
        Culprit::Class { name, is_alone: false } => format!(
            "The app fails with probes in {name}, and in some other class too: bisect again with --exclude '{name}'."
        ),
    };
    eprintln!("{}", for_terminal(&fault.to_string()));
    allow_closed_pipe(writeln!(io::stdout(), "{}", for_terminal(&verdict)))?;
    Ok(Status::Rejected)
}
