//! Finding and running the user's `adb`, and choosing a device.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::error::{At, refuse};
use crate::{Error, Result, limits};

/// `adb`, bound to one device.
pub struct Adb {
    program: PathBuf,
    pub serial: String,
}

/// How a run of `adb` ended.
pub struct Reply {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Reply {
    /// Both streams, since adb's releases differ on which one gets a failure.
    pub fn text(&self) -> String {
        format!("{}\n{}", String::from_utf8_lossy(&self.stdout), self.stderr).trim().to_owned()
    }
}

impl Adb {
    /// Chooses the device named `serial`, or else the only one.
    pub fn connect(serial: Option<&str>) -> Result<Self> {
        let mut adb = Self { program: find()?, serial: String::new() };
        let reply = adb.finish(Command::new(&adb.program).arg("devices"), limits::COMMAND)?;
        if !reply.succeeded {
            refuse!("`adb devices` failed; try `adb kill-server`. It said: {}", reply.text());
        }
        adb.serial = choose(&String::from_utf8_lossy(&reply.stdout), serial)?;
        Ok(adb)
    }

    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>, limit: Duration) -> Result<Reply> {
        self.finish(Command::new(&self.program).args(["-s", &self.serial]).args(arguments), limit)
    }

    /// Output goes to files: a server that adb starts may inherit a pipe, and would hold it open.
    fn finish(&self, command: &mut Command, limit: Duration) -> Result<Reply> {
        let mut run = || -> io::Result<Option<Reply>> {
            let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
            let mut child = command
                .stdin(Stdio::null())
                .stdout(stdout.try_clone()?)
                .stderr(stderr.try_clone()?)
                .spawn()?;
            let start = Instant::now();
            let status = loop {
                match child.try_wait()? {
                    Some(status) => break status,
                    None if start.elapsed() > limit => return child.kill().and(child.wait()).map(|_| None),
                    None => std::thread::sleep(Duration::from_millis(5)),
                }
            };
            let stderr = String::from_utf8_lossy(&contents(stderr)?).into_owned();
            Ok(Some(Reply { succeeded: status.success(), stdout: contents(stdout)?, stderr }))
        };
        run().at(&self.program)?.ok_or_else(|| {
            let words: Vec<_> = command.get_args().map(OsStr::to_string_lossy).collect();
            Error::Timeout(format!("adb {}", words.join(" ")))
        })
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn find() -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let sdks = ["ANDROID_HOME", "ANDROID_SDK_ROOT"].into_iter().filter_map(env::var_os);
    let folders = env::split_paths(&path).chain(sdks.map(|sdk| PathBuf::from(sdk).join("platform-tools")));
    let name = format!("adb{}", env::consts::EXE_SUFFIX);
    match folders.map(|folder| folder.join(&name)).find(|file| file.is_file()) {
        Some(program) => Ok(program),
        None => refuse!(
            "adb is not on the PATH, nor under ANDROID_HOME. Get it with `apt install adb`, with `brew install \
             android-platform-tools`, or from https://developer.android.com/tools/releases/platform-tools"
        ),
    }
}

/// Reads what `adb devices` prints: a serial, a tab and a state on each line (adb's `transport.cpp`).
fn choose(listing: &str, wanted: Option<&str>) -> Result<String> {
    let devices: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
    let names = devices.iter().map(|device| device.0).collect::<Vec<_>>().join(", ");
    let (serial, state) = match (wanted, &devices[..]) {
        (_, []) => refuse!(
            "no device is connected: plug the phone in, and turn on USB debugging in its developer options"
        ),
        (None, [only]) => *only,
        (None, _) => refuse!("several devices are connected ({names}): choose one with --serial"),
        (Some(wanted), _) => match devices.iter().find(|device| device.0 == wanted) {
            Some(device) => *device,
            None => {
                refuse!("the device {wanted} is not connected; --serial or ANDROID_SERIAL can name {names}")
            }
        },
    };
    let way_out = match state.trim() {
        "device" => return Ok(serial.to_owned()),
        "unauthorized" | "authorizing" => "unlock it, and accept \"Allow USB debugging?\"",
        "offline" | "connecting" => "plug it in again, or run `adb reconnect offline`",
        state if state.starts_with("no permissions") => "add a udev rule for it, and join the plugdev group",
        _ => "let it start Android",
    };
    refuse!("the device {serial} is not ready ({}): {way_out}", state.trim())
}
