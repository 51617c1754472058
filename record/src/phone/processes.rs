//! Starting and stopping an app (`ActivityManagerShellCommand.java`).

use std::time::Duration;

use super::Phone;
use crate::apks::Launcher;
use crate::error::refuse;
use crate::{Error, Result};

/// The first API level whose `ps` needs `-A` to list other users' processes.
const TOYBOX_PS: u32 = 26;

impl Phone {
    /// Opens the first of `launchers` that the phone accepts: an app may switch between several icons.
    /// Gives the time to the first frame, if one was drawn.
    pub fn launch(&self, package: &str, launchers: &[Launcher]) -> Result<Option<Duration>> {
        let mut reply = String::new();
        for Launcher { class, category } in launchers {
            let component = format!("{package}/{class}");
            let action = "android.intent.action.MAIN";
            reply = match self
                .shell_for_user(&["am", "start", "-W", "-a", action, "-c", category, "-n", &component])
            {
                // `-W` can wait for ever on an app that dies before it draws.
                Err(Error::Timeout(_)) => return Ok(None),
                reply => reply?,
            };
            let field = |name| reply.lines().find_map(|line| line.strip_prefix(name));
            if let Some(status) = field("Status: ") {
                let milliseconds = field("TotalTime: ").and_then(|time| time.parse().ok());
                return Ok(milliseconds
                    .filter(|&time| status == "ok" && time > 0)
                    .map(Duration::from_millis));
            }
        }
        refuse!(
            "the phone would not start {package}: unlock it, and see that the app is enabled. It said: {reply}"
        )
    }

    /// Ends all the app's processes.
    pub fn stop(&self, package: &str) -> Result<()> {
        self.shell_for_user(&["am", "force-stop", package]).map(drop)
    }

    /// Whether a process has this name.
    pub fn is_running(&self, process: &str) -> Result<bool> {
        let reply = self.shell(if self.api >= TOYBOX_PS { &["ps", "-A"] } else { &["ps"] })?;
        // The first column names an app's user as `u10_a123`, or as `system` in the first user.
        let user = |line: &str| line.strip_prefix('u')?.split_once('_')?.0.parse::<u32>().ok();
        let mut named = reply.lines().filter(|line| line.split_whitespace().last() == Some(process));
        Ok(named.any(|line| user(line).unwrap_or(0) == self.user.unwrap_or(0)))
    }
}
