//! Installing, copying and compiling apps (`adb_install.cpp`, `PackageManagerShellCommand.java`).

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::Phone;
use crate::error::{At, refuse};
use crate::{Result, limits};

/// Failures that only uninstalling gets past, by a piece of the reply.
const CLASHES: &[(&str, &str)] = &[
    ("UPDATE_INCOMPATIBLE", OTHER_KEY),
    ("VERSION_DOWNGRADE", "is a later version"),
    ("PERMISSION_MODEL_DOWNGRADE", LATER_TARGET),
    // From API 24 that code is only a number (`PackageManager.installStatusToString`).
    ("doesn't support runtime permissions", LATER_TARGET),
];

const LATER_TARGET: &str = "targets a later Android";
const OTHER_KEY: &str = "is signed with another key";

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
    ("INCONSISTENT_CERTIFICATES", "its signatures disagree: sign all its APKs with `dexlathe sign`"),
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
    fn of(reply: &str, package: &str, api: u32) -> Self {
        // Android 5 has two more ways to say this. It checks an app's own permissions against the old key
        // first, and uses a code that later means only a damaged APK (`PackageManagerService.installPackageLI`).
        let names_itself =
            ["pkg=", "owned by "].iter().any(|lead| reply.contains(&format!("{lead}{package}]")));
        let is_sound = !reply.contains("mismatched certificates");
        if reply.contains("DUPLICATE_PERMISSION") && names_itself
            || reply.contains("INCONSISTENT_CERTIFICATES") && api < 23 && is_sound
        {
            return Self::Clash(OTHER_KEY);
        }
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
    /// The paths of a package's APKs, if the user has it.
    pub fn apks(&self, package: &str) -> Result<Vec<String>> {
        let reply = self.shell_for_user(&["pm", "path", package])?;
        let paths = packages_in(&reply);
        if paths.is_empty() && !reply.is_empty() {
            refuse!("the phone's package manager is not ready: let it finish starting. It said: {reply}");
        }
        Ok(paths)
    }

    /// Another user who has the package, with the paths of its APKs. Installing it replaces theirs too.
    pub fn apks_elsewhere(&self, package: &str) -> Result<Option<(u32, Vec<String>)>> {
        for (user, _) in self.users()?.into_iter().filter(|other| Some(other.0) != self.user) {
            let paths = packages_in(&self.shell(&["pm", "path", "--user", &user.to_string(), package])?);
            if !paths.is_empty() {
                return Ok(Some((user, paths)));
            }
        }
        Ok(None)
    }

    /// Copies APKs from the phone into a new `folder`.
    pub fn copy_apks(&self, paths: &[String], folder: &Path) -> Result<()> {
        fs::create_dir(folder).at(folder)?;
        for (index, path) in paths.iter().enumerate() {
            let copy = folder.join(format!("{index}.apk"));
            let reply = self.adb.run([OsStr::new("pull"), path.as_ref(), copy.as_ref()], limits::TRANSFER)?;
            if reply.succeeded {
                continue;
            }
            // On Android 7.0 the shell may read APKs, but adb's daemon may not (sepolicy's `adbd.te`).
            let bytes = self.exec(&["cat", path], "/dev/null", limits::TRANSFER)?;
            if bytes.is_empty() {
                refuse!("cannot copy {path} from the phone. adb said: {}", reply.text());
            }
            fs::write(&copy, bytes).at(&copy)?;
        }
        Ok(())
    }

    /// Installs an app, or updates it and keeps its data.
    pub fn install(&self, package: &str, apks: &[PathBuf]) -> Result<Result<(), Rejection>> {
        let verb = if apks.len() == 1 { "install" } else { "install-multiple" };
        // `-t` admits the test-only builds that Android Studio makes.
        let reply = self.for_user(&[verb, "-r", "-t"], |words| {
            self.adb.run(words.iter().map(OsStr::new).chain(apks.iter().map(AsRef::as_ref)), limits::TRANSFER)
        });
        let reply = reply?.text();
        // Before Android 7 the exit status says nothing.
        Ok(if is_success(&reply) { Ok(()) } else { Err(Rejection::of(&reply, package, self.api)) })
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
        Ok(packages_in(&reply).iter().any(|listed| listed == package))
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

fn packages_in(reply: &str) -> Vec<String> {
    reply.lines().filter_map(|line| line.strip_prefix("package:")).map(str::to_owned).collect()
}

fn is_success(reply: &str) -> bool {
    reply.lines().any(|line| line.trim() == "Success")
}
