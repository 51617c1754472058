//! From an app to its captures.

use std::path::{Path, PathBuf};
use std::time::Duration;

use dexlathe_apk::KeyChoice;
use dexlathe_instrument::symbols_path;

use super::target::{instrument, sign};
use super::{Fault, Session, Target, Until, scratch};
use crate::apks::Apks;
use crate::error::refuse;
use crate::{Delivery, Destination, Error, Result};

/// What a recording gave.
#[derive(Debug)]
pub struct Recording {
    /// The captures. There are none only if there is a fault.
    pub delivery: Delivery,
    /// For each launch that drew a frame, how long Android says that took. It includes the probes' cost.
    pub first_frames: Vec<Duration>,
    /// What went wrong. No launch follows it.
    pub fault: Option<Fault>,
}

impl Session<'_> {
    /// Installs the app with probes, runs it `launches` times from cold, and fetches what those runs recorded.
    pub fn record(
        &self,
        target: &Target,
        until: &Until,
        launches: u32,
        to: &Destination,
    ) -> Result<Recording> {
        let scratch = scratch()?;
        let (app, mut symbols) = self.prepare(target, scratch.path())?;
        let package = app.package();
        // An app that is recorded by name has the names that it was installed with.
        let fingerprint = app.fingerprint();
        self.store.update_app(package, |journal| match &symbols {
            Some(file) => journal.symbols = Some((fingerprint, file.clone())),
            None => {
                symbols = journal
                    .symbols
                    .clone()
                    .filter(|kept| kept.0 == fingerprint && kept.1.exists())
                    .map(|kept| kept.1)
            }
        })?;
        self.phone.stop(package)?;
        let since = self.phone.moment()?;
        // A chore that was cut short has only a guess for its end.
        self.store.update_app(package, |app| {
            app.chores.iter_mut().for_each(|chore| chore.1 = chore.1.min(since))
        })?;
        let on_the_phone = |error| {
            Error::Refused(format!(
                "{error}\nAnything recorded is still on the phone: `dexlathe pull` fetches it"
            ))
        };

        let mut recording = Recording { delivery: to.nothing(), first_frames: Vec::new(), fault: None };
        for launch in 1..=launches {
            self.operator.tell(&format!("starting {package} ({launch} of {launches})"));
            let run = self.run(&app, until, symbols.as_deref()).map_err(on_the_phone)?;
            recording.first_frames.extend(run.first_frame);
            recording.fault = run.fault;
            if recording.fault.is_some() {
                break;
            }
        }
        match self.fetch_recording(package, since, to) {
            Ok(delivery) => recording.delivery = delivery,
            // An app that crashes as it starts can serve nothing, and the crash is the news.
            Err(error) if recording.fault.is_some() => self.operator.tell(&format!("note: {error}")),
            Err(error) => return Err(on_the_phone(error)),
        }
        if recording.delivery.captures == 0 && recording.fault.is_none() {
            refuse!("{package} recorded nothing; `adb logcat -s dexlathe` may say why");
        }
        Ok(recording)
    }

    /// Gets the app onto the phone with probes in it. Also gives its symbol file, if known.
    fn prepare(&self, target: &Target, scratch: &Path) -> Result<(Apks, Option<PathBuf>)> {
        let (app, installed) = self.open(target, scratch)?;
        if !app.is_instrumented() {
            self.operator.tell(&format!("instrumenting {}", app.package()));
            let (traced, summary) = instrument(&app, &target.options, scratch)?;
            summary.notes.iter().for_each(|note| self.operator.tell(&format!("note: {note}")));
            let symbols = self.store.keep_symbols(&summary.symbols)?;
            self.install(&traced, installed.as_ref())?;
            return Ok((traced, Some(symbols)));
        }
        if !app.serves_captures() {
            let shown = target.app.display();
            refuse!("{shown}: a field build cannot be recorded; give the app that it was made from");
        }
        if target.chose_probes {
            return self.needs_original(target, &app, "those options need");
        }
        if target.package().is_some() {
            self.remember(&app)?;
            let symbols = target.symbols.as_deref().map(|file| self.store.keep_symbols(file)).transpose()?;
            return Ok((app, symbols));
        }
        let file = target.symbols.clone().unwrap_or_else(|| symbols_path(&target.app));
        if !file.exists() {
            refuse!("{}: the app's symbol file is missing; name it with --symbols", file.display());
        }
        let symbols = self.store.keep_symbols(&file)?;
        let signing = &target.options.signing;
        let is_signed = !app.app.main_part().signatures()?.schemes.is_empty();
        let keeps_key = is_signed && !matches!(signing.key, KeyChoice::Given(_));
        let app = if keeps_key { app } else { sign(&app, signing, scratch)? };
        self.install(&app, installed.as_ref())?;
        Ok((app, Some(symbols)))
    }
}
