//! One run of an app, from a cold start until it is time to stop.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use super::Session;
use crate::apks::Apks;
use crate::error::At;
use crate::phone::CrashLog;
use crate::{Result, limits};

/// What ends a run, unless a crash comes first.
pub enum Until {
    /// This long after the launch.
    After(Duration),
    /// The end of this program, which is given the device in `ANDROID_SERIAL`. It outlasts a crash.
    Command(OsString, Vec<OsString>),
    /// A line on standard input, or its end.
    Enter,
}

/// What went wrong in a run.
#[derive(Debug)]
pub enum Fault {
    /// The app crashed. This is the phone's report, with real names where they are known.
    Crash(String),
    /// The command of [`Until::Command`] failed.
    Command(ExitStatus),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Crash(report) => write!(f, "the app crashed:\n{}", report.trim_end()),
            Self::Command(status) => write!(f, "the command failed ({status})"),
        }
    }
}

pub(super) struct Run {
    pub first_frame: Option<Duration>,
    pub fault: Option<Fault>,
}

impl Session<'_> {
    pub(super) fn run(&self, app: &Apks, until: &Until, symbols: Option<&Path>) -> Result<Run> {
        self.phone.stop(app.package())?;
        let log = CrashLog::from_now(&self.phone)?;
        let launchers = app.launchers();
        let first_frame = if launchers.is_empty() {
            self.operator.tell("note: the app has no icon to open, so start it yourself");
            None
        } else {
            self.phone.launch(app.package(), &launchers)?
        };
        // The cable may be out for part of the run, so a failed look is no news.
        let main_process = app.main_process();
        let has_crashed = || matches!(log.first(|name| name == main_process), Ok(Some(_)));
        let failure = self.wait(until, has_crashed)?;
        let fault = match log.first(|name| app.owns_process(name))? {
            Some(report) => Some(Fault::Crash(retrace(report, symbols)?)),
            None => failure.map(Fault::Command),
        };
        Ok(Run { first_frame, fault })
    }

    /// Gives the status of a command that failed.
    fn wait(&self, until: &Until, has_crashed: impl Fn() -> bool) -> Result<Option<ExitStatus>> {
        match until {
            Until::After(duration) => {
                let start = Instant::now();
                while start.elapsed() < *duration && !has_crashed() {
                    thread::sleep(duration.saturating_sub(start.elapsed()).min(limits::CRASH_POLL));
                }
            }
            Until::Enter => {
                let (pressed, enter) = mpsc::channel();
                thread::spawn(move || pressed.send(io::stdin().lines().next().is_some()));
                self.operator.tell("recording: use the app, then press Enter");
                loop {
                    match enter.recv_timeout(limits::CRASH_POLL) {
                        Err(RecvTimeoutError::Timeout) if !has_crashed() => continue,
                        Ok(false) => self.operator.tell(
                            "note: standard input has ended, so only the launch is recorded; use --duration",
                        ),
                        _ => {}
                    }
                    break;
                }
            }
            Until::Command(program, arguments) => {
                let mut command = Command::new(program);
                let status = command.args(arguments).env("ANDROID_SERIAL", &self.phone.adb.serial).status();
                return Ok(Some(status.at(program.as_ref())?).filter(|status| !status.success()));
            }
        }
        Ok(None)
    }
}

fn retrace(report: String, symbols: Option<&Path>) -> Result<String> {
    let Some(symbols) = symbols else { return Ok(report) };
    let mut retraced = Vec::new();
    dexlathe_symbols::retrace(symbols, report.as_bytes(), "the phone's log".as_ref(), &mut retraced)?;
    Ok(String::from_utf8_lossy(&retraced).into_owned())
}
