//! What a job refuses before it writes anything.

use std::path::{Path, PathBuf};

use dexlathe_apk::{App, AppDex, Form};
use dexlathe_dex::Mutf8;
use dexlathe_files::{has_extension, refuse_overwriting};
use dexlathe_runtime::PROBES_CLASS;
use dexlathe_symbols::{Filter, Mapping, MethodSet};

use super::Job;
use crate::{Error, Options, Summary};

impl Job<'_> {
    pub(super) fn check_outputs<'o>(
        &self,
        app: &App,
        inputs: &[PathBuf],
        mut outputs: impl Iterator<Item = &'o Path>,
    ) -> Result<(), Error> {
        if self.output.file_name().is_none() {
            return Err(Error::unfit(
                self.output,
                "the output needs a name, which its symbol file also takes",
            ));
        }
        outputs.try_for_each(|output| refuse_overwriting(output, inputs))?;
        if app.form() == Form::Dex && has_extension(self.output, "dex") {
            return Err(Error::unfit(
                self.output,
                "the output also holds the runtime, so it is a jar: name it *.jar",
            ));
        }
        Ok(())
    }

    pub(super) fn check_code(&self, files: &[AppDex<'_>], mapping: &Mapping) -> Result<(), Error> {
        if files.is_empty() {
            return Err(Error::unfit(self.input, "has no DEX code to instrument"));
        }
        if let Some(file) =
            files.iter().find(|file| file.dex.pools.find_type(Mutf8(PROBES_CLASS.as_bytes())).is_some())
        {
            return Err(Error::unfit(
                &file.file.location,
                "is already instrumented; start from the original app",
            ));
        }
        // A test APK has a mapping of its own.
        let own = || {
            files
                .iter()
                .filter(|file| file.part.role() != dexlathe_apk::Role::Test || file.part.needs_runtime())
        };
        Ok(mapping.check(
            own().flat_map(|file| file.dex.origins()),
            own().flat_map(|file| file.dex.descriptors()),
        )?)
    }

    pub(super) fn check_pruned(&self, app: &App, options: &Options) -> Result<(), Error> {
        let is_foreign = |set: &MethodSet| matches!(set, MethodSet::Numbered { app: hash, .. } if *hash != hex::encode(app.content_hash()));
        if options.pruned.iter().any(is_foreign) {
            return Err(Error::unfit(
                self.input,
                "the captures to prune by are of another app or version; put their symbol file among them",
            ));
        }
        Ok(())
    }

    pub(super) fn check_patterns(
        &self,
        filter: &Filter,
        options: &Options,
        summary: &mut Summary,
    ) -> Result<(), Error> {
        let hint = if options.mapping.is_none() { " (if the app is minified, pass --mapping)" } else { "" };
        let unmatched: Vec<&str> = filter.unmatched().collect();
        if !options.include.is_empty()
            && options.include.iter().all(|pattern| unmatched.contains(&pattern.as_str()))
        {
            return Err(Error::unfit(
                self.input,
                format_args!("no method matches `{}`{hint}", options.include.join("` or `")),
            ));
        }
        summary.notes.extend(unmatched.iter().map(|pattern| format!("no method matches `{pattern}`{hint}")));
        Ok(())
    }
}
