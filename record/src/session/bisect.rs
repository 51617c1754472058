//! Finding what makes an instrumented app fail.

use std::collections::BTreeSet;
use std::path::Path;

use dexlathe_instrument::Options;
use dexlathe_symbols::{MethodId, Symbols};

use super::target::{instrument, sign};
use super::{Fault, Session, Target, Until, scratch};
use crate::Result;
use crate::apks::Apks;

/// What a fault comes from.
#[derive(Debug)]
pub enum Culprit {
    /// The app fails with no change but a new signature.
    Original,
    /// It fails once it has been rewritten and holds the runtime, with no probe in it.
    Runtime,
    /// It fails once this class has probes.
    Class {
        /// Its real name.
        name: String,
        /// Whether the app runs well with probes in every other class.
        is_alone: bool,
    },
}

impl Session<'_> {
    /// Tries the re-signed original, then builds with probes in more or fewer classes. Gives nothing if the
    /// app runs well with all its probes.
    pub fn bisect(&self, target: &Target, until: &Until) -> Result<Option<(Culprit, Fault)>> {
        let work = scratch()?;
        let (app, installed) = self.open(target, work.path())?;
        if app.is_instrumented() {
            return self.needs_original(target, &app, "--bisect needs");
        }
        // Bad options must show before the phone is touched.
        let full_folder = scratch()?;
        let (full, summary) = instrument(&app, &target.options, full_folder.path())?;
        let classes = classes(&summary.symbols)?;

        let resigned = sign(&app, &target.options.signing, work.path())?;
        self.operator.tell("trying the original, signed anew");
        self.install(&resigned, installed.as_ref())?;
        if let Some(fault) = self.trial(&resigned, until, &summary.symbols)? {
            return Ok(Some((Culprit::Original, fault)));
        }

        self.operator.tell(&format!("trying probes in all {} classes", classes.len()));
        self.install(&full, None)?;
        let Some(mut fault) = self.trial(&full, until, &summary.symbols)? else { return Ok(None) };
        let try_with = |chosen: &[String]| {
            self.operator.tell(&format!("trying probes in {} of {} classes", chosen.len(), classes.len()));
            let options =
                Options { classes: Some(chosen.iter().cloned().collect()), ..target.options.clone() };
            let folder = scratch()?;
            let (build, summary) = instrument(&app, &options, folder.path())?;
            self.install(&build, None)?;
            self.trial(&build, until, &summary.symbols)
        };
        if let Some(fault) = try_with(&[])? {
            return Ok(Some((Culprit::Runtime, fault)));
        }
        // Searching over prefixes also finds a fault that takes two classes together.
        let (mut good, mut bad) = (0, classes.len());
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            match try_with(&classes[..middle])? {
                Some(found) => (bad, fault) = (middle, found),
                None => good = middle,
            }
        }
        let Some(name) = classes.get(good).cloned() else { return Ok(Some((Culprit::Runtime, fault))) };
        let is_alone = try_with(&[&classes[..good], &classes[bad..]].concat())?.is_none();
        Ok(Some((Culprit::Class { name, is_alone }, fault)))
    }

    /// A run whose captures nobody wants.
    fn trial(&self, build: &Apks, until: &Until, symbols: &Path) -> Result<Option<Fault>> {
        self.chore(build.package(), || Ok(self.run(build, until, Some(symbols))?.fault))
    }
}

/// The real names of the classes with code, in order.
fn classes(symbols: &Path) -> Result<Vec<String>> {
    let symbols = Symbols::open(symbols)?;
    let methods = (0..).map_while(|id| symbols.method(MethodId(id)));
    let names: BTreeSet<_> = methods.map(|method| method.start.method.class).collect();
    Ok(names.into_iter().map(str::to_owned).collect())
}
