//! Choosing a phone, and talking to the person at the terminal.

use std::io::{self, IsTerminal};

use dexlathe_record::{Delivery, Operator, Session};
use dexlathe_report::printable;

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// The device, as `adb devices` names it [default: the only one]
    #[arg(short, long, env = "ANDROID_SERIAL")]
    serial: Option<String>,
    /// The Android user or work profile, as `adb shell pm list users` numbers it
    #[arg(long, value_name = "N")]
    user: Option<u32>,
}

impl DeviceArgs {
    pub fn serial(&self) -> Option<&str> {
        self.serial.as_deref().filter(|serial| !serial.is_empty())
    }

    pub fn connect<'c>(&self, console: &'c Console) -> anyhow::Result<Session<'c>> {
        let mut session = Session::connect(self.serial(), console)?;
        if let Some(user) = self.user {
            session.choose_user(user)?;
        }
        Ok(session)
    }
}

#[derive(clap::Args, Default)]
pub struct Console {
    /// If the installed app is in the way, uninstall it without asking. This erases its data
    #[arg(long)]
    replace: bool,
}

impl Operator for Console {
    fn tell(&self, text: &str) {
        eprintln!("{}", for_terminal(text));
    }

    fn allows_erasing(&self, reason: &str) -> bool {
        if self.replace || !io::stdin().is_terminal() {
            return self.replace;
        }
        eprint!("warning: {reason}.\nErase its data? [y/N] ");
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        ["y", "yes"].iter().any(|yes| answer.trim().eq_ignore_ascii_case(yes))
    }
}

/// Text from the phone, with no control character but the tabs and newlines of a stack trace.
pub fn for_terminal(text: &str) -> String {
    text.lines().map(|line| printable(&line.replace('\t', "    ")).to_string()).collect::<Vec<_>>().join("\n")
}

pub fn announce(delivery: &Delivery) {
    let folder = delivery.folder.display();
    if let Some(earlier) = &delivery.earlier {
        eprintln!("moved what was in {folder} to {}", earlier.display());
    }
    let plural = if delivery.captures == 1 { "" } else { "s" };
    eprintln!("wrote {} capture{plural} to {folder}", delivery.captures);
    if delivery.symbols.is_none() {
        eprintln!(
            "note: their build's symbol file was not found; give it to `dexlathe report` with --symbols"
        );
    }
}
