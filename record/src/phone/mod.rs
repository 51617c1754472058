//! Each command that is sent to the phone, and its reply.

mod crashes;
mod packages;
mod processes;
mod provider;
mod users;

use std::time::Duration;

pub use crashes::CrashLog;
pub use packages::Rejection;

use crate::adb::Adb;
use crate::error::refuse;
use crate::{Result, limits};

/// Follows each reply. `adb exec-out` succeeds even if the connection is cut, so only this shows it whole.
const END: &str = "dexlathe-end";

/// A device that is ready for commands.
pub struct Phone {
    pub adb: Adb,
    /// Its API level.
    pub api: u32,
    /// The Android user that commands act for. Before API 24 the phone does not say, and it is the owner.
    user: Option<u32>,
}

impl Phone {
    pub fn connect(serial: Option<&str>) -> Result<Self> {
        let mut phone = Self { adb: Adb::connect(serial)?, api: 0, user: None };
        let level = phone.shell(&["getprop", "ro.build.version.sdk"])?;
        let Ok(api) = level.parse() else { refuse!("the phone gave {level:?} as its API level") };
        phone.api = api;
        // Where `am` lacks this command, it prints its usage.
        phone.user = phone.shell(&["am", "get-current-user"])?.parse().ok();
        Ok(phone)
    }

    /// A name that is the same over USB and Wi-Fi, and differs between emulators that share a port.
    pub fn identity(&self) -> Result<String> {
        let id = self.shell(&["settings", "get", "secure", "android_id"])?;
        let is_id = !id.is_empty() && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        Ok(if is_id { id } else { self.adb.serial.clone() })
    }

    /// A time on the phone's clock, in nanoseconds since 1970, that parts what happened before this call
    /// from what happens after it.
    pub fn moment(&self) -> Result<u64> {
        const SECOND: u64 = 1_000_000_000;
        // An older `date` has no nanoseconds. Then the next whole second will do.
        let now = self.shell(&["date", "+%s.%N"])?;
        let (seconds, fraction) = now.split_once('.').unwrap_or((&now, ""));
        let Ok(seconds) = seconds.parse::<u32>() else { refuse!("the phone gave {now:?} as the time") };
        let nanoseconds = fraction.parse().ok().filter(|_| fraction.len() == 9).unwrap_or_else(|| {
            std::thread::sleep(Duration::from_secs(1));
            SECOND
        });
        Ok(u64::from(seconds) * SECOND + nanoseconds)
    }

    fn shell(&self, words: &[&str]) -> Result<String> {
        self.shell_within(words, limits::COMMAND)
    }

    /// What a command prints, its errors included.
    fn shell_within(&self, words: &[&str], limit: Duration) -> Result<String> {
        let reply = self.exec(words, "&1", limit)?;
        let reply = String::from_utf8_lossy(&reply);
        // On some old phones, every Java command starts with complaints about the vendor's libraries.
        let lines = reply.trim().lines().filter(|line| !line.starts_with("WARNING: linker: "));
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }

    /// Runs a command with its errors sent to `errors`. adb hands its first argument to the phone's shell
    /// unescaped (`client/commandline.cpp`), so each word is quoted here.
    fn exec(&self, words: &[&str], errors: &str, limit: Duration) -> Result<Vec<u8>> {
        let Ok(line) = shlex::try_join(words.iter().copied()) else {
            refuse!("a name with a zero byte cannot be sent to the phone")
        };
        let mut reply = self.adb.run(["exec-out", &format!("{line} 2>{errors}; echo {END}")], limit)?;
        match reply.stdout.trim_ascii_end().strip_suffix(END.as_bytes()).map(<[u8]>::len) {
            Some(length) => reply.stdout.truncate(length),
            None => refuse!(
                "the connection to {} was cut during `{line}`: reconnect it, and try again. {}",
                self.adb.serial,
                reply.stderr.trim()
            ),
        }
        Ok(reply.stdout)
    }
}
