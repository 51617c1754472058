//! Fetching captures, and telling the wanted ones from the rest that lie on the phone.

use std::collections::BTreeSet;
use std::fs;

use dexlathe_capture::Capture;
use dexlathe_files::Staging;

use super::Session;
use crate::error::{At, refuse};
use crate::{Delivery, Destination, Result};

/// Which runs to pull. A run begins when the app's main process does.
#[derive(Debug, Clone, Copy)]
pub enum Runs {
    /// This many of the latest, as far as they are of one build.
    Latest(usize),
    /// All runs. Each build is delivered in turn, the latest last. With `clear`, those that have ended
    /// are then deleted from the phone.
    All {
        /// Whether to delete them.
        clear: bool,
    },
}

/// A capture that has been copied whole.
struct Fetched {
    name: String,
    build: [u8; 16],
    start_ns: u64,
    process: String,
}

/// The user's captures on the phone, by start.
struct Haul {
    folder: Staging,
    captures: Vec<Fetched>,
    /// Whether each could be read. A later release may have left some that cannot.
    is_complete: bool,
}

impl Session<'_> {
    /// Fetches captures of `package`, whether or not it still runs.
    pub fn pull(&self, package: &str, runs: Runs, to: &Destination) -> Result<Vec<Delivery>> {
        self.with_provider(package, || {
            let haul = self.fetch(package, &BTreeSet::new(), to)?;
            let Some(latest) = haul.captures.last() else {
                refuse!("{package} has no captures on the phone: use the app first")
            };
            match runs {
                Runs::Latest(count) => {
                    let of_build = || haul.captures.iter().filter(|capture| capture.build == latest.build);
                    let names = of_build().map(|capture| &capture.process);
                    let main = names.min_by_key(|name| (*name != package, name.contains(':')));
                    let mut starts = of_build().rev().filter(|capture| Some(&capture.process) == main);
                    let since = starts.nth(count.saturating_sub(1)).map_or(0, |first| first.start_ns);
                    let delivery =
                        self.deliver(&haul, of_build().filter(|capture| capture.start_ns >= since), to)?;
                    self.mention_others(haul.captures.len() - delivery.captures);
                    Ok(vec![delivery])
                }
                Runs::All { clear } => {
                    let mut builds = Vec::new();
                    for capture in &haul.captures {
                        builds.retain(|build| *build != capture.build);
                        builds.push(capture.build);
                    }
                    let of = |build| haul.captures.iter().filter(move |capture| capture.build == build);
                    let deliveries = builds.into_iter().map(|build| self.deliver(&haul, of(build), to));
                    let deliveries = deliveries.collect::<Result<_>>()?;
                    if clear && haul.is_complete {
                        self.clear(package)?;
                    }
                    Ok(deliveries)
                }
            }
        })
    }

    /// Fetches what began after `since`. The phone is then cleared, unless it holds a capture that no
    /// recording has delivered.
    pub(super) fn fetch_recording(&self, package: &str, since: u64, to: &Destination) -> Result<Delivery> {
        self.with_provider(package, || {
            let haul = self.fetch(package, &self.store.app_journal(package)?.recorded, to)?;
            let own = &haul.captures[haul.captures.partition_point(|one| one.start_ns < since)..];
            // The command after `--` may have installed another build.
            let build = own.first().map(|first| first.build);
            let own: Vec<_> = own.iter().filter(|capture| Some(capture.build) == build).collect();
            let delivery = self.deliver(&haul, own.iter().copied(), to)?;
            self.store
                .update_app(package, |app| app.recorded.extend(own.iter().map(|one| one.name.clone())))?;
            match haul.captures.len() - own.len() {
                // The recording is safe by now, and what is not cleared will be next time.
                0 if haul.is_complete => _ = self.clear(package),
                others => self.mention_others(others),
            }
            Ok(delivery)
        })
    }

    fn with_provider<T>(&self, package: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_running(package)? { work() } else { self.chore(package, work) }
    }

    /// Copies each capture but those named in `known`, and those of chores.
    fn fetch(&self, package: &str, known: &BTreeSet<String>, to: &Destination) -> Result<Haul> {
        let chores = self.store.app_journal(package)?.chores;
        let mut haul = Haul { folder: to.scratch()?, captures: Vec::new(), is_complete: true };
        let listing = self.phone.list_captures(package)?;
        self.store.update_app(package, |app| {
            app.recorded.retain(|name| listing.iter().any(|one| one.name == *name))
        })?;
        for listed in listing.iter().filter(|listed| !known.contains(&listed.name)) {
            let Some(bytes) = self.phone.read_capture(package, listed)? else { continue };
            let capture = match Capture::read(&bytes) {
                Ok(capture) => capture,
                Err(cause) => {
                    self.operator.tell(&format!("note: {} is left on the phone: {cause}", listed.name));
                    haul.is_complete = false;
                    continue;
                }
            };
            let start_ns = capture.process.start_unix_ns;
            if !chores.iter().any(|&(start, end)| (start..end).contains(&start_ns)) {
                let path = haul.folder.path().join(&listed.name);
                fs::write(&path, bytes).at(&path)?;
                let (name, build, process) = (listed.name.clone(), capture.build_id, capture.process.name);
                haul.captures.push(Fetched { name, build, start_ns, process });
            }
        }
        haul.captures.sort_by_key(|capture| capture.start_ns);
        Ok(haul)
    }

    /// Delivers captures of one build.
    fn deliver<'h>(
        &self,
        haul: &Haul,
        captures: impl Iterator<Item = &'h Fetched>,
        to: &Destination,
    ) -> Result<Delivery> {
        let captures: Vec<_> = captures.collect();
        let Some(first) = captures.first() else { return Ok(to.nothing()) };
        let files: Vec<_> = captures.iter().map(|capture| haul.folder.path().join(&capture.name)).collect();
        to.deliver(&files, &self.store.symbols(first.build))
    }

    fn clear(&self, package: &str) -> Result<()> {
        self.phone.call(package, "clear", None)?;
        // Only the latest chore can still have a process, and so a capture.
        self.store.update_app(package, |app| drop(app.chores.drain(..app.chores.len().saturating_sub(1))))
    }

    fn mention_others(&self, count: usize) {
        if count > 0 {
            self.operator.tell(&format!(
                "note: captures of other runs or builds were left on the phone ({count}); `dexlathe pull --all` \
                 fetches them"
            ));
        }
    }
}
