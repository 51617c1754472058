//! From what the user named to an app with probes.

use std::path::{Path, PathBuf};

use dexlathe_apk::{Form, Signing};
use dexlathe_instrument::{Job, Options, Summary};

use super::Session;
use crate::Result;
use crate::apks::{Apks, is_package_name};
use crate::error::refuse;

const APP_EXTENSIONS: [&str; 5] = ["apk", "apks", "xapk", "apkm", "aab"];

/// The app to record.
pub struct Target {
    /// An APK or a split set, instrumented or not, or the name of an installed package.
    pub app: PathBuf,
    /// How it is instrumented, if it has no probes yet.
    pub options: Options,
    /// Whether the user chose probes, which an instrumented app cannot honour.
    pub chose_probes: bool,
    /// The symbol file of an instrumented app, unless that lies beside it.
    pub symbols: Option<PathBuf>,
}

impl Target {
    /// An app that gets the default probes.
    pub fn new(app: &Path) -> Self {
        Self { app: app.to_owned(), options: Options::default(), chose_probes: false, symbols: None }
    }

    /// The package that it names, if it names no file.
    pub(super) fn package(&self) -> Option<&str> {
        self.app.to_str().filter(|name| is_package_name(name) && !self.app.exists())
    }
}

impl Session<'_> {
    /// Opens the target, and the app that is on the phone in its place.
    pub(super) fn open(&self, target: &Target, scratch: &Path) -> Result<(Apks, Option<Apks>)> {
        let Some(package) = target.package() else {
            let app = Apks::open(&target.app)?;
            let installed = self.installed(app.package(), scratch)?;
            return Ok((app, installed));
        };
        if self.phone.apks(package)?.is_empty()
            && let Some((user, _)) = self.phone.apks_elsewhere(package)?
        {
            refuse!("{package} is installed only for another user or a work profile: pass --user {user}");
        }
        let extension = target.app.extension().unwrap_or_default();
        match self.installed(package, scratch)? {
            Some(installed) => Ok((Apks::open(installed.app.path())?, Some(installed))),
            None if APP_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) => {
                refuse!("{package}: there is no such file")
            }
            None => refuse!(
                "{package} is neither a file nor an installed app; `adb shell pm list packages` lists those"
            ),
        }
    }

    /// The refusal of a job that needs an app without probes.
    pub(super) fn needs_original<T>(&self, target: &Target, app: &Apks, job: &str) -> Result<T> {
        let saved = self.store.originals(app.package())?.filter(|_| target.package().is_some());
        let folder = saved.as_ref().and_then(|apks| apks.first()?.parent());
        let hint = folder.map(|folder| format!(", such as the one saved in {}", folder.display()));
        refuse!(
            "{} is already instrumented, and {job} the original app{}",
            target.app.display(),
            hint.unwrap_or_default()
        )
    }
}

/// Where a rewritten copy of `app` goes in `scratch`.
fn copy_path(app: &Apks, scratch: &Path) -> PathBuf {
    scratch.join(match app.app.form() {
        Form::Folder => "rewritten",
        Form::SplitArchive => "rewritten.apks",
        _ => "rewritten.apk",
    })
}

pub(super) fn sign(app: &Apks, signing: &Signing, scratch: &Path) -> Result<Apks> {
    let output = copy_path(app, scratch);
    app.app.edit().write(&output, signing)?.commit()?;
    Apks::open(&output)
}

pub(super) fn instrument(app: &Apks, options: &Options, scratch: &Path) -> Result<(Apks, Summary)> {
    let output = copy_path(app, scratch);
    let summary = Job::new(app.app.path(), &output).run(options)?;
    Ok((Apks::open(&output)?, summary))
}
