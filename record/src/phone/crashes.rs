//! Finding an app's crashes in the phone's log, which is never cleared: it is the user's.

use std::collections::HashSet;

use super::Phone;
use crate::Result;

/// The crash log from one moment on.
pub struct CrashLog<'p> {
    phone: &'p Phone,
    earlier: HashSet<String>,
}

impl<'p> CrashLog<'p> {
    pub fn from_now(phone: &'p Phone) -> Result<Self> {
        Ok(Self { phone, earlier: dump(phone)?.lines().map(str::to_owned).collect() })
    }

    /// The report of the first crash in a process whose name `is_wanted`.
    pub fn first(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Option<String>> {
        let log = dump(self.phone)?;
        let lines: Vec<_> =
            log.lines().filter(|line| !self.earlier.contains(*line)).filter_map(parse).collect();
        let Some(named) = lines.iter().position(|line| process_in(line.text).is_some_and(&is_wanted)) else {
            return Ok(None);
        };
        // One process writes the whole report, whose first lines come before the name.
        let own = lines.iter().filter(|line| line.pid == lines[named].pid);
        Ok(Some(own.flat_map(|line| [line.text, "\n"]).collect()))
    }
}

fn dump(phone: &Phone) -> Result<String> {
    phone.shell(&["logcat", "-d", "-b", "crash", "-v", "threadtime"])
}

struct Line<'l> {
    pid: &'l str,
    text: &'l str,
}

/// Reads `DATE TIME PID TID LEVEL TAG: TEXT` (liblog's `logprint.cpp`).
fn parse(line: &str) -> Option<Line<'_>> {
    let (head, text) = line.split_once(": ")?;
    Some(Line { pid: head.split_whitespace().nth(2)?, text })
}

/// The process that a line blames, for an exception (`RuntimeInit.java`) or a signal (debuggerd's `tombstone.cpp`).
fn process_in(text: &str) -> Option<&str> {
    let between = |start, end| Some(text.split_once(start)?.1.split_once(end)?.0);
    between("Process: ", ", PID: ").or_else(|| between(">>> ", " <<<"))
}
