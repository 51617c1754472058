//! A field build: one that is fit to ship, and watches itself.
//!
//! It has no timing probes. [`sampling`] adds what starts the runtime and what samples allocations, and [`names`]
//! lists the methods that a sampled stack may hold.

pub(crate) mod names;
pub(crate) mod sampling;
mod url;

use dexlathe_apk::manifest::attr;
use dexlathe_apk::{App, Edit, Role};
pub use url::UploadUrl;

use crate::{Error, Options};

/// How a field build behaves.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Where its captures go.
    pub url: UploadUrl,
    /// The share of runs that it records until the collector has first replied, from 0 to 1.
    pub first_rate: f64,
    /// Whether it records nothing until the app reports its user's consent.
    pub needs_consent: bool,
    /// Whether it sends its captures itself. If not, they wait for the app's own uploader.
    pub uploads: bool,
}

impl Field {
    /// A build that records each run from the start, and uploads to `url`.
    pub fn new(url: UploadUrl) -> Self {
        Self { url, first_rate: 1.0, needs_consent: false, uploads: true }
    }

    /// Refuses options that would make the build unfit to ship.
    pub(crate) fn check(&self, options: &Options, app: &App) -> Result<(), Error> {
        let refusals = [
            (options.timing, "has no timing probes"),
            (options.coverage, "has no coverage"),
            (options.agent.is_some(), "has no agent"),
            (!options.log.is_empty(), "has no call log, which would show real names and users' data"),
            (options.profileable, "is not made profileable"),
            (app.parts().iter().any(|part| part.role() == Role::Test), "has no test APK"),
            (!(0.0..=1.0).contains(&self.first_rate), "records a share of runs from 0 to 1"),
        ];
        let refusal = refusals.into_iter().find(|&(applies, _)| applies);
        refusal
            .map_or(Ok(()), |(_, rule)| Err(Error::unfit(app.path(), format_args!("a field build {rule}"))))
    }

    /// What the shim is told. Unlike other builds' conditions, these hold no pattern, and so no real name.
    pub(crate) fn conditions(&self, app: &App, options: &Options) -> Vec<(String, String)> {
        let switch = |is_on| if is_on { "on" } else { "off" }.to_owned();
        let version = app.main_part().manifest().and_then(|manifest| manifest.version_code);
        let conditions = [
            ("field", self.url.to_string()),
            ("field.rate", (self.first_rate * 1e6).round().to_string()),
            ("field.consent", switch(self.needs_consent)),
            ("field.uploads", switch(self.uploads && may_connect(app))),
            ("field.version", version.unwrap_or(0).to_string()),
            ("messages", switch(options.jank)),
        ];
        conditions.map(|(key, value)| (key.to_owned(), value)).into()
    }

    /// Clears the debuggable flag, and says what the user should know of the build.
    pub(crate) fn declare(&self, app: &App, edit: &mut Edit<'_>, notes: &mut Vec<String>) {
        for part in app.parts().iter().filter(|part| part.manifest().is_some_and(|facts| facts.debuggable)) {
            if let Some(root) = edit.manifest(part.id()) {
                root.child_or_insert("application").set(attr::DEBUGGABLE, false);
                notes.push("the app was debuggable, and the field build is not".into());
            }
        }
        if !may_connect(app) {
            notes.push(
                "the app lacks the INTERNET permission, so captures will wait on the phone for the app's own uploader"
                    .into(),
            );
        }
        if self.url.is_loopback() && app.main_part().manifest().is_some() {
            notes.push(
                "the URL is the phone's own loopback, which only suits a trial with `adb reverse`".into(),
            );
        }
    }
}

fn may_connect(app: &App) -> bool {
    let manifest = app.main_part().manifest();
    manifest.is_none_or(|facts| facts.permissions.iter().any(|name| name == "android.permission.INTERNET"))
}
