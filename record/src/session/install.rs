//! Replacing an app and putting it back. Only `put` uninstalls, and only with consent.

use std::path::{Path, PathBuf};

use super::{Session, scratch};
use crate::Result;
use crate::apks::Apks;
use crate::error::refuse;
use crate::phone::Rejection;

/// Before this level, Android compiles the whole app as it installs it.
const PROFILES_API: u32 = 24;
const PROFILE_RECEIVER: &str = "androidx.profileinstaller.ProfileInstallReceiver";

impl Session<'_> {
    /// Puts back the APKs that were on the phone before `record` replaced them.
    pub fn restore(&self, package: &str) -> Result<()> {
        let Some(originals) = self.store.originals(package)? else {
            refuse!("no original of {package} was saved from this phone, so there is nothing to restore")
        };
        let scratch = scratch()?;
        let installed = self.installed(package, scratch.path())?;
        if let Some(installed) = &installed
            && !self.is_ours(installed)?
        {
            refuse!("the {package} on the phone is not one that dexlathe made, so it is left as it is");
        }
        self.put(package, &originals, installed.as_ref())
    }

    /// A copy of the app that is on the phone, for any user, made in `scratch`.
    pub(super) fn installed(&self, package: &str, scratch: &Path) -> Result<Option<Apks>> {
        let mut paths = self.phone.apks(package)?;
        if paths.is_empty() {
            let Some((_, theirs)) = self.phone.apks_elsewhere(package)? else { return Ok(None) };
            paths = theirs;
        }
        let folder = scratch.join(package);
        self.phone.copy_apks(&paths, &folder)?;
        Apks::open(&folder).map(Some)
    }

    fn is_ours(&self, app: &Apks) -> Result<bool> {
        Ok(app.serves_captures()
            || self.store.app_journal(app.package())?.resigned == Some(app.fingerprint()))
    }

    /// Installs and compiles `app`. What it replaces is saved first, unless we made that too.
    pub(super) fn install(&self, app: &Apks, installed: Option<&Apks>) -> Result<()> {
        if let Some(installed) = installed
            && !self.is_ours(installed)?
        {
            let folder = self.store.save_originals(installed)?;
            self.operator.tell(&format!("saved the installed APKs in {}", folder.display()));
        }
        if !app.serves_captures() {
            self.store.update_app(app.package(), |journal| journal.resigned = Some(app.fingerprint()))?;
        }
        let scratch = scratch()?;
        self.put(app.package(), &app.unpack(self.phone.api, scratch.path())?, installed)?;
        self.remember(app)?;
        self.apply_profile(app)
    }

    /// Makes `app` the one that later commands act on.
    pub(super) fn remember(&self, app: &Apks) -> Result<()> {
        self.store.update(|journal| journal.last_package = Some(app.package().to_owned()))?;
        self.store.update_app(app.package(), |journal| {
            (journal.main_process, journal.user) = (Some(app.main_process()), self.chosen_user)
        })
    }

    fn put(&self, package: &str, apks: &[PathBuf], installed: Option<&Apks>) -> Result<()> {
        self.operator.tell(&format!("installing {package} on {}", self.phone.adb.serial));
        let clash = match self.phone.install(package, apks)? {
            Ok(()) => return Ok(()),
            Err(Rejection::Other(cause)) => refuse!("cannot install {package}: {cause}"),
            Err(Rejection::Clash(clash)) => format!("the {package} on the phone {clash}"),
        };
        let Some(installed) = installed else {
            refuse!(
                "{clash}. It is in a work profile that forbids debugging, or only its data is left, so its \
                 APKs cannot be saved. `adb uninstall {package}` removes it, and erases its data"
            )
        };
        if self.phone.is_system_app(package)? {
            refuse!("{clash}, and came with the phone, so it cannot be replaced: sign with its key, by --ks");
        }
        let reason = format!(
            "{clash}, so it must be uninstalled first. That removes it and erases its data (accounts, settings \
             and files) for every user of the phone. `dexlathe restore` brings back the original app, but never its data"
        );
        if !self.operator.allows_erasing(&reason) {
            refuse!("{reason}. The phone is as it was. To go ahead, pass --replace");
        }
        self.phone.uninstall(package)?;
        let cause = match self.phone.install(package, apks)? {
            Ok(()) => return Ok(()),
            Err(Rejection::Other(cause)) => cause,
            Err(Rejection::Clash(clash)) => format!("what is left of it {clash}"),
        };
        let scratch = scratch()?;
        let state = match self.phone.install(package, &installed.unpack(self.phone.api, scratch.path())?)? {
            Ok(()) => "The earlier app is back, without its data".to_owned(),
            Err(_) => format!("The app is uninstalled; `dexlathe restore {package}` puts the original back"),
        };
        refuse!("cannot install {package}: {cause}\n{state}")
    }

    /// Without this a sideloaded app runs interpreted, and looks slower than it is for its users.
    fn apply_profile(&self, app: &Apks) -> Result<()> {
        let package = app.package();
        if self.phone.api < PROFILES_API || !app.has_profile() {
            return Ok(());
        }
        self.operator.tell("compiling its baseline profile");
        let handed_over = app.has_component(PROFILE_RECEIVER)
            && self.chore(package, || self.phone.install_profile(package, PROFILE_RECEIVER))?;
        if !(self.phone.compile(package)? && handed_over) {
            self.operator.tell("note: the baseline profile may not be in use, so the app may run slower");
        }
        Ok(())
    }
}
