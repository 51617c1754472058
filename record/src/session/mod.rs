//! The jobs that are done on a phone.

mod bisect;
mod install;
mod pull;
mod record;
mod run;
mod target;

pub use bisect::Culprit;
use dexlathe_files::Staging;
pub use pull::Runs;
pub use record::Recording;
pub use run::{Fault, Until};
pub use target::Target;

use crate::Result;
use crate::apks::is_package_name;
use crate::error::refuse;
use crate::phone::Phone;
use crate::store::Store;

/// Whoever watches a job, and decides for the phone's owner.
pub trait Operator {
    /// Hears of a step, or of something to know.
    fn tell(&self, text: &str);

    /// Whether an app may be uninstalled, which erases its data. `reason` says why it must be.
    fn allows_erasing(&self, reason: &str) -> bool;
}

/// A connection to one phone.
pub struct Session<'o> {
    phone: Phone,
    store: Store,
    chosen_user: Option<u32>,
    operator: &'o dyn Operator,
}

impl<'o> Session<'o> {
    /// Connects to the device named `serial`, or else to the only one.
    pub fn connect(serial: Option<&str>, operator: &'o dyn Operator) -> Result<Self> {
        let phone = Phone::connect(serial)?;
        Ok(Self { store: Store::open(&phone.identity()?)?, phone, chosen_user: None, operator })
    }

    /// Acts for an Android user other than the one in the foreground, such as a work profile.
    pub fn choose_user(&mut self, user: u32) -> Result<()> {
        self.chosen_user = Some(user);
        self.phone.choose_user(user)
    }

    /// Gives the package that was named, or else the one that was last recorded on this phone. Unless a
    /// user has been chosen, this turns to the one that it was recorded for.
    pub fn resume(&mut self, named: Option<String>) -> Result<String> {
        let package = match named.or(self.store.journal()?.last_package) {
            Some(package) if is_package_name(&package) => package,
            Some(other) => refuse!("{other:?} is not a package name, such as com.example.app"),
            None => refuse!("nothing has been recorded on {} yet: name a package", self.phone.adb.serial),
        };
        if let (None, Some(user)) = (self.chosen_user, self.store.app_journal(&package)?.user) {
            self.choose_user(user)?;
        }
        Ok(package)
    }

    /// Starts a span in the running app.
    pub fn mark(&self, package: &str, name: &str) -> Result<()> {
        // `content` would take it for a missing value.
        if name.is_empty() || name.starts_with("--") {
            refuse!("a span's name cannot be empty, or start with `--`");
        }
        self.call_running(package, "mark", Some(name))
    }

    /// Asks the running app's agent for a snapshot of the heap.
    pub fn snapshot_heap(&self, package: &str) -> Result<()> {
        self.call_running(package, "heap", None)
    }

    fn call_running(&self, package: &str, method: &str, argument: Option<&str>) -> Result<()> {
        if !self.is_running(package)? {
            refuse!("{package} is not running: open it, or start it with `dexlathe record`");
        }
        self.phone.call(package, method, argument)
    }

    fn is_running(&self, package: &str) -> Result<bool> {
        self.phone.is_running(self.store.app_journal(package)?.main_process.as_deref().unwrap_or(package))
    }

    /// Does something that starts the app, then stops it. What it records meanwhile is never the user's run.
    fn chore<T>(&self, package: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        /// Stands for the chore's end until that is known, in case the connection is cut.
        const START_UP_NS: u64 = 5_000_000_000;
        let start = self.phone.moment()?;
        self.store.update_app(package, |app| app.chores.push((start, start + START_UP_NS)))?;
        let outcome = work();
        let end = self.phone.stop(package).and_then(|()| self.phone.moment());
        if let Ok(end) = end {
            self.store.update_app(package, |app| {
                app.chores.retain(|chore| chore.0 != start);
                app.chores.push((start, end));
            })?;
        }
        outcome.and_then(|value| end.map(|_| value))
    }
}

fn scratch() -> Result<Staging> {
    Ok(Staging::inside(&std::env::temp_dir())?)
}
