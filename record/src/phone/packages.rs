//! Installing, copying and compiling apps (`adb_install.cpp`, `PackageManagerShellCommand.java`).

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::Phone;
use crate::error::{At, refuse};
use crate::{Result, limits};

/// Failures that only uninstalling gets past, by a piece of the reply.
const CLASHES: &[(&str, &str)] = &[
    ("UPDATE_INCOMPATIBLE", "is signed with another key"),
    ("INCONSISTENT_CERTIFICATES", "is signed with another key"),
    ("VERSION_DOWNGRADE", "is a later version"),
];

const NO_SPACE: &str = "the phone has no space for it: free some storage";

/// The other common failures, each with its way out.
const FAILURES: &[(&str, &str)] = &[
    ("NO_MATCHING_ABIS", "it has no native libraries for this phone's processor: get the build for its ABI"),
    ("MISSING_SPLIT", "a split that it needs is missing: give all its APKs, in a folder or an archive"),
    ("INSUFFICIENT_STORAGE", NO_SPACE),
    ("not enough space", NO_SPACE),
    ("No space left", NO_SPACE),
    ("OLDER_SDK", "it needs a later Android than this phone has: use a newer phone"),
    ("DEPRECATED_SDK_VERSION", "it targets an Android too old for this phone: use an older phone"),
    ("NO_CERTIFICATES", "it has no signature that this phone reads: sign it with `dexlathe sign`"),
    ("USER_RESTRICTED", "the phone forbids it: turn on \"Install via USB\", and accept the prompt"),
    ("VERIFICATION_FAILURE", "Play Protect stopped it: turn off \"Verify apps over USB\""),
    ("SHARED_USER_INCOMPATIBLE", "it shares a user id with another app: sign it with their key, by --ks"),
    (
        "DUPLICATE_PERMISSION",
        "an app with another key declares one of its permissions: use that key, by --ks",
    ),
    ("CONFLICTING_PROVIDER", "another app has one of its provider authorities: uninstall that app"),
];

/// Why an app was not installed.
pub enum Rejection {
    /// The installed app is in the way. This says how, and follows its name.
    Clash(&'static str),
    /// Anything else, in words.
    Other(String),
}

impl Rejection {
    fn of(reply: &str) -> Self {
        let find =
            |table: &[(&str, &'static str)]| table.iter().find(|row| reply.contains(row.0)).map(|row| row.1);
        let said = reply.lines().find(|line| {
            line.contains("Failure [") || find(FAILURES).is_some() && line.contains("Exception:")
        });
        match (find(CLASHES), find(FAILURES)) {
            (Some(clash), _) => Self::Clash(clash),
            (_, Some(cause)) => Self::Other(format!("{cause}. adb said: {}", said.unwrap_or(reply).trim())),
            _ => Self::Other(format!("check the connection and the phone's screen. adb said: {reply}")),
        }
    }
}

impl Phone {
    /// Copies a package's APKs into a new `folder`. Gives false if it is not installed.
    pub fn copy_apks(&self, package: &str, folder: &Path) -> Result<bool> {
        let reply = self.shell_for_user(&["pm", "path", package])?;
        let paths: Vec<_> = reply.lines().filter_map(|line| line.strip_prefix("package:")).collect();
        if paths.is_empty() && !reply.is_empty() {
            refuse!("the phone's package manager is not ready: let it finish starting. It said: {reply}");
        }
        fs::create_dir(folder).at(folder)?;
        for (index, path) in paths.iter().enumerate() {
            let copy = folder.join(format!("{index}.apk"));
            let reply = self.adb.run([OsStr::new("pull"), path.as_ref(), copy.as_ref()], limits::TRANSFER)?;
            if !reply.succeeded {
                refuse!(
                    "cannot copy {path} from the phone: check the connection. adb said: {}",
                    reply.text()
                );
            }
        }
        Ok(!paths.is_empty())
    }

    /// Installs an app, or updates it and keeps its data.
    pub fn install(&self, apks: &[PathBuf]) -> Result<Result<(), Rejection>> {
        let verb = if apks.len() == 1 { "install" } else { "install-multiple" };
        // `-t` admits the test-only builds that Android Studio makes.
        let words = [verb, "-r", "-t"].map(OsStr::new).into_iter().chain(apks.iter().map(AsRef::as_ref));
        let reply = self.adb.run(words, limits::TRANSFER)?.text();
        // Before Android 7 the exit status says nothing.
        Ok(if is_success(&reply) { Ok(()) } else { Err(Rejection::of(&reply)) })
    }

    /// Removes an app and all its data, for every user.
    pub fn uninstall(&self, package: &str) -> Result<()> {
        let reply = self.shell_within(&["pm", "uninstall", package], limits::TRANSFER)?;
        if !is_success(&reply) {
            refuse!("the phone would not uninstall {package}, which may be a device administrator: {reply}");
        }
        Ok(())
    }

    /// Whether the app came with the phone, so that its key can never change.
    pub fn is_system_app(&self, package: &str) -> Result<bool> {
        let reply = self.shell(&["pm", "list", "packages", "-s", package])?;
        Ok(reply.lines().any(|line| line.strip_prefix("package:") == Some(package)))
    }

    /// Has androidx's `ProfileInstallReceiver` hand the baseline profile to ART. This starts the app.
    pub fn install_profile(&self, package: &str, receiver: &str) -> Result<bool> {
        let (action, component) =
            ("androidx.profileinstaller.action.INSTALL_PROFILE", format!("{package}/{receiver}"));
        let reply = self.shell_for_user(&["am", "broadcast", "-a", action, "-n", &component])?;
        let result = reply.lines().find_map(|line| line.strip_prefix("Broadcast completed: result="));
        // `ProfileInstaller.RESULT_INSTALL_SUCCESS` and `RESULT_ALREADY_INSTALLED`.
        Ok(matches!(result.and_then(|rest| rest.split(',').next()), Some("1" | "2")))
    }

    /// Compiles what the app's profile names, as a store's install would. Says whether that worked.
    pub fn compile(&self, package: &str) -> Result<bool> {
        let words = ["cmd", "package", "compile", "-f", "-m", "speed-profile", package];
        Ok(is_success(&self.shell_within(&words, limits::TRANSFER)?))
    }
}

fn is_success(reply: &str) -> bool {
    reply.lines().any(|line| line.trim() == "Success")
}
