//! From app to app.

use std::path::{Path, PathBuf};

use dexlathe_apk::{App, AppDex, Form, PackedCode};
use dexlathe_dex::verify::Hierarchy;
use dexlathe_dex::{Dex, Mutf8};
use dexlathe_files::{Output, refuse_overwriting};
use dexlathe_runtime::{PROBES_CLASS, Settings};
use dexlathe_symbols::{Filter, Mapping, write_symbols};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::rewrite::{NextIds, Outcome, Rewriter};
use crate::survey::Survey;
use crate::{Error, Options, Summary, runtime};

/// Hears how far a run has come, from any of its threads.
pub trait Progress: Sync {
    /// The app has this many methods with code.
    fn start(&self, _methods: usize) {}

    /// This many more are done.
    fn advance(&self, _methods: usize) {}
}

impl Progress for () {}

/// An app to instrument, and where it goes.
pub struct Job<'j> {
    /// An APK, a split set, a bundle, a jar of DEX files or a DEX file.
    pub input: &'j Path,
    /// Where the app goes, in the form that it came in. A DEX file becomes a jar.
    pub output: &'j Path,
    /// A test APK that targets the app, and where that goes.
    pub test: Option<(&'j Path, &'j Path)>,
    /// Who hears of the progress.
    pub progress: &'j dyn Progress,
}

/// Where the symbol file of an instrumented app lies.
pub fn symbols_path(app: &Path) -> PathBuf {
    app.with_added_extension("symbols")
}

impl<'j> Job<'j> {
    /// A job with no test APK.
    pub fn new(input: &'j Path, output: &'j Path) -> Self {
        Self { input, output, test: None, progress: &() }
    }

    /// Writes the app and its symbol file. On an error it writes neither.
    pub fn run(&self, options: &Options) -> Result<Summary, Error> {
        // On a worker, each parallel step starts at once, with no thread to wake and wait for.
        rayon::scope(|_| self.run_on_worker(options))
    }

    fn run_on_worker(&self, options: &Options) -> Result<Summary, Error> {
        let filter = Filter::new(&options.include, &options.exclude)?;
        let app = match self.test {
            None => App::open(self.input)?,
            Some((test, _)) => App::open_with_test(self.input, test)?,
        };
        let outputs: Vec<&Path> =
            [self.output].into_iter().chain(self.test.map(|(_, output)| output)).collect();
        let mut summary = Summary { symbols: symbols_path(self.output), ..Summary::default() };
        self.check_outputs(&app, options, outputs.iter().copied().chain([&*summary.symbols]))?;
        let mut symbol_file = Output::create(&summary.symbols)?;

        let (code, mapping) = rayon::join(|| app.code(), || open_mapping(&app, options));
        let (code, mapping) = (code?, mapping?);
        let files = code.models()?;
        self.check_code(&files, &mapping)?;
        let rewriter = Rewriter { options, mapping: &mapping, filter: &filter, progress: self.progress };
        let (outcomes, mut packed, ids) = rewrite_all(files, &rewriter)?;
        summarise(&outcomes, &mut summary);
        self.check_patterns(&filter, options, &mut summary)?;

        let settings = settings(&app, options, &outcomes, ids);
        let mut edit = app.edit();
        packed.extend(runtime::add(&app, &mut edit, &settings, &mut summary.notes)?);
        if options.agent.is_some() {
            edit.set_debuggable();
            summary.notes.push(
                "the agent makes the app debuggable and its allocations slower, which changes timings".into(),
            );
        }
        runtime::declare(&app, &mut edit, options.profileable, &mut summary.notes);
        edit.set_code(packed);
        let chunks = outcomes.iter().map(|outcome| &outcome.symbols);
        let (staged, written) = rayon::join(
            || edit.write_each(&outputs, &options.signing),
            || {
                write_symbols(&mut symbol_file, settings.build_id, chunks, &mapping)?;
                // Committing waits for the disk, so let that start now.
                symbol_file.as_file().sync_data()
            },
        );
        let staged = staged?;
        written.map_err(dexlathe_files::Error::at(&summary.symbols))?;

        summary.build_id = hex(&settings.build_id);
        summary.signer =
            staged.key().map(|key| format!("{} from {}", key.certificate().subject, key.origin()));
        summary.notes.extend(app.warnings().into_iter().chain(app.coverage_notes()));
        staged.commit()?;
        symbol_file.commit()?;
        Ok(summary)
    }

    fn check_outputs<'o>(
        &self,
        app: &App,
        options: &Options,
        mut outputs: impl Iterator<Item = &'o Path>,
    ) -> Result<(), Error> {
        if self.output.file_name().is_none() {
            return Err(Error::unfit(
                self.output,
                "the output needs a name, which its symbol file also takes",
            ));
        }
        let inputs: Vec<PathBuf> = app.input_paths().into_iter().chain(options.mapping.clone()).collect();
        outputs.try_for_each(|output| refuse_overwriting(output, &inputs))?;
        if app.form() == Form::Dex
            && self.output.extension().is_some_and(|given| given.eq_ignore_ascii_case("dex"))
        {
            return Err(Error::unfit(
                self.output,
                "the output also holds the runtime, so it is a jar: name it *.jar",
            ));
        }
        Ok(())
    }

    fn check_code(&self, files: &[AppDex<'_>], mapping: &Mapping) -> Result<(), Error> {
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
        let strings = own().flat_map(|AppDex { dex: Dex { pools, classes, .. }, .. }| {
            let names = pools.markers().chain(classes.iter().filter_map(|class| class.source_file));
            names.map(|name| pools.string(name).to_str())
        });
        let classes = own().flat_map(|AppDex { dex, .. }| {
            dex.classes.iter().map(|class| dex.pools.descriptor(class.ty).to_str())
        });
        Ok(mapping.check(strings, classes)?)
    }

    fn check_patterns(&self, filter: &Filter, options: &Options, summary: &mut Summary) -> Result<(), Error> {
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

fn open_mapping(app: &App, options: &Options) -> Result<Mapping, Error> {
    Ok(match &options.mapping {
        Some(path) => Mapping::open(path)?,
        None => match app.mapping()? {
            Some(bytes) => Mapping::from_bytes(bytes.into(), app.path())?,
            None => Mapping::default(),
        },
    })
}

/// Rewrites and packs each file, and frees its model as soon as it can. Also gives the ids after the last.
fn rewrite_all(
    files: Vec<AppDex<'_>>,
    rewriter: &Rewriter<'_>,
) -> Result<(Vec<Outcome>, Vec<PackedCode>, NextIds), Error> {
    let models: Vec<&Dex<'_>> = files.iter().map(|file| &file.dex).collect();
    let find_small = rewriter.options.timing && !rewriter.options.all;
    let (surveys, hierarchy) =
        rayon::join(|| Survey::of(&models, find_small), || Hierarchy::new(models.iter().copied()));
    let mut ids = NextIds::default();
    let starts: Vec<NextIds> = surveys.iter().map(|survey| ids.take(&survey.classes)).collect();
    rewriter.progress.start(ids.method as usize);

    let tasks = files.into_par_iter().zip(surveys).zip(starts).enumerate().with_max_len(1);
    let done = tasks.map(|(position, ((mut file, survey), start))| {
        (rewriter.rewrite(&mut file.dex, &survey, (&hierarchy, position), start), file.pack())
    });
    let done: Vec<_> = done.collect();
    let (outcomes, packed): (Vec<_>, Vec<_>) = done.into_iter().unzip();
    Ok((outcomes.into_iter().flatten().collect(), packed.into_iter().collect::<Result<_, _>>()?, ids))
}

fn summarise(outcomes: &[Outcome], summary: &mut Summary) {
    for outcome in outcomes {
        summary.methods.total += outcome.methods.total;
        summary.methods.instrumented += outcome.methods.instrumented;
        summary.methods.filtered += outcome.methods.filtered;
        summary.methods.skipped += outcome.methods.skipped;
        summary.allocation_sites += outcome.sites;
        summary.skipped.extend_from_slice(&outcome.skipped);
        let too_long = outcome.too_long.iter();
        summary.notes.extend(too_long.map(|method| {
            format!("with its probes, {method} is too long for ART to compile; --exclude it if it is hot")
        }));
    }
}

fn settings(app: &App, options: &Options, outcomes: &[Outcome], ids: NextIds) -> Settings {
    // The app's code fixes the ids, so this changes whenever a capture would mean something else.
    let app_hash = app.content_hash();
    let mut build = Sha256::new_with_prefix(app_hash);
    outcomes.iter().for_each(|outcome| build.update(&outcome.decisions));
    let manifest = app.main_part().manifest();
    let conditions = [
        ("app", hex(&app_hash)),
        ("filters", options.filters()),
        (
            "debuggable",
            manifest.is_some_and(|manifest| manifest.debuggable || options.agent.is_some()).to_string(),
        ),
    ];
    let agent = options.agent.iter().flat_map(|own| [("agent", "on".into()), ("agent.options", own.clone())]);
    let messages = (!options.jank).then(|| ("messages", "off".into()));
    Settings {
        // A test runs in its target's process, and can write only there.
        package: manifest.map(|manifest| {
            manifest
                .instrumentation_target
                .as_ref()
                .filter(|_| app.main_part().role() == dexlathe_apk::Role::Test)
                .unwrap_or(&manifest.package)
                .clone()
        }),
        build_id: *build.finalize().first_chunk().expect("SHA-256 has 32 bytes"),
        methods: ids.method,
        sites: ids.site,
        conditions: (conditions.into_iter().chain(agent).chain(messages))
            .map(|(key, value)| (key.to_owned(), value))
            .collect(),
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
