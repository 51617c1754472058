//! From app to app.

mod checks;
mod settings;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dexlathe_apk::{App, AppDex, KeyChoice, PackedCode, Signing};
use dexlathe_dex::verify::Hierarchy;
use dexlathe_dex::{Dex, Replacements};
use dexlathe_files::Output;
use dexlathe_symbols::{Filter, Mapping, write_symbols};

use self::settings::settings;
use crate::catalogue::Catalogue;
use crate::coverage::{self, CoveragePass};
use crate::hooks::{HookPass, Match};
use crate::pass::{Additions, Pass, Passes, Program};
use crate::probes::ProbePass;
use crate::rewrite::{Outcome, Rewriter, count_methods};
use crate::{Error, Options, Summary, additions, field, runtime};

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
    /// What changes besides what the options ask for.
    pub passes: Passes<'j>,
}

/// What [`Job::dry_run`] finds.
#[derive(Debug, serde::Serialize)]
pub struct DryRun {
    /// Each hook in each method, in the order of the app's code.
    pub matches: Vec<Match>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// The app's code after the passes.
struct Rewritten {
    outcomes: Vec<Outcome>,
    /// The files that the passes have added.
    added: Vec<PackedCode>,
    /// How many allocation sites have an id.
    sites: u32,
    coverage: Option<coverage::Plan>,
}

/// Where the symbol file of an instrumented app lies.
pub fn symbols_path(app: &Path) -> PathBuf {
    app.with_added_extension("symbols")
}

impl<'j> Job<'j> {
    /// A job with no test APK.
    pub fn new(input: &'j Path, output: &'j Path) -> Self {
        Self { input, output, test: None, progress: &(), passes: Passes::default() }
    }

    /// Adds a pass, inside those added before.
    #[must_use]
    pub fn with(mut self, pass: impl Pass + 'j) -> Self {
        self.passes.push(pass);
        self
    }

    /// Writes the app and its symbol file. On an error it writes neither.
    pub fn run(self, options: &Options) -> Result<Summary, Error> {
        self.run_signing(options, || Ok(options.signing.clone()))
    }

    /// As [`run`](Self::run), but signs as `signing` says, which can open a keystore while the app is being read.
    pub fn run_signing(
        self,
        options: &Options,
        signing: impl FnOnce() -> dexlathe_apk::Result<Signing> + Send,
    ) -> Result<Summary, Error> {
        // On a worker, each parallel step starts at once, with no thread to wake and wait for.
        rayon::scope(|_| self.run_on_worker(options, Box::new(signing)))
    }

    /// Checks the hooks and the log of `options` against the app, and writes nothing.
    pub fn dry_run(self, options: &Options) -> Result<DryRun, Error> {
        let app = self.open()?;
        let Some(mut hooks) = HookPass::new(options, &app)? else {
            return Err(Error::pass("a dry run lists what --hooks and --log match, and there is neither"));
        };
        let (code, mapping) = (app.code()?, open_mapping(&app, options)?);
        let files = code.models()?;
        self.check_code(&files, &mapping)?;
        let files: Vec<&Dex<'_>> = files.iter().map(|file| &file.dex).collect();
        let hierarchy = &Hierarchy::new(files.iter().copied());
        let mut program =
            Program { files: &files, hierarchy, mapping: &mapping, additions: Additions::default() };
        hooks.matches = Some(Vec::new());
        hooks.survey(&mut program)?;
        additions::pack(&app, hierarchy, &program.additions.files)?;
        Ok(DryRun { matches: hooks.matches.unwrap_or_default(), notes: program.additions.notes })
    }

    fn open(&self) -> Result<App, Error> {
        Ok(match self.test {
            None => App::open(self.input)?,
            Some((test, _)) => App::open_with_test(self.input, test)?,
        })
    }

    fn run_on_worker(
        mut self,
        options: &Options,
        signing: Box<dyn FnOnce() -> dexlathe_apk::Result<Signing> + Send + '_>,
    ) -> Result<Summary, Error> {
        let filter = Filter::new(&options.include, &options.exclude)?;
        let app = self.open()?;
        let mut inputs: Vec<PathBuf> = app.input_paths().into_iter().chain(options.mapping.clone()).collect();
        if let Some(mut hooks) = HookPass::new(options, &app)? {
            inputs.append(&mut hooks.inputs);
            self.passes.push(hooks);
        }
        if !options.records() && self.passes.0.is_empty() {
            return Err(Error::pass(
                "with both --no-timing and --no-allocs there is nothing to add to the app",
            ));
        }
        let outputs: Vec<&Path> =
            [self.output].into_iter().chain(self.test.map(|(_, output)| output)).collect();
        let symbols = options.records().then(|| symbols_path(self.output));
        self.check_outputs(&app, &inputs, outputs.iter().copied().chain(symbols.as_deref()))?;
        options.field.iter().try_for_each(|field| field.check(options, &app))?;

        let load_key = || -> dexlathe_apk::Result<_> {
            let signing = signing()?;
            Ok(Signing {
                key: signing.key_for(&app)?.map_or(KeyChoice::Unsigned, KeyChoice::Given),
                ..signing
            })
        };
        let code = OnceLock::new();
        let (files, (signing, mapping)) = rayon::join(
            || app.code().and_then(|inflated| code.get_or_init(|| inflated).models()),
            || rayon::join(load_key, || open_mapping(&app, options)),
        );
        let (signing, mapping, files) = (signing?, mapping?, files?);
        self.check_code(&files, &mapping)?;
        self.check_pruned(&app, options)?;
        let mut symbol_file = symbols.as_deref().map(Output::create).transpose()?;
        let mut summary = Summary { symbols: symbols.unwrap_or_default(), ..Summary::default() };

        // Each file is packed beside whatever comes next, which fills the steps of packing that only one core can do.
        let packed: Vec<_> = files.iter().map(|_| OnceLock::new()).collect();
        let mut edit = app.edit();
        let added = rayon::in_place_scope(|scope| -> Result<_, Error> {
            let pack = |position: usize, file, bodies| {
                let packed = &packed[position];
                scope.spawn(move |_| _ = packed.set(AppDex::pack_with(file, bodies)));
            };
            let Rewritten { outcomes, mut added, sites, coverage } =
                self.rewrite_all(&app, (files, pack), options, (&mapping, &filter), &mut summary.notes)?;
            summarise(&outcomes, &mut summary);
            summary.blocks = coverage.as_ref().map(|plan| plan.blocks);
            self.check_patterns(&filter, options, &mut summary)?;
            additions::raise_min_sdk(&mut edit, &mut summary.notes);
            if let Some(symbol_file) = &mut symbol_file {
                let settings = settings(&app, options, &outcomes, &summary, (sites, coverage.as_ref()));
                added.extend(runtime::add(&app, &mut edit, &settings, &mut summary.notes)?);
                summary.build_id = hex::encode(settings.build_id);
                let chunks = outcomes.iter().map(|outcome| &outcome.catalogue.symbols);
                let chunks = chunks.chain(coverage.iter().flat_map(|plan| &plan.symbols));
                write_symbols(&mut *symbol_file, settings.build_id, chunks, &mapping)
                    .and_then(|()| symbol_file.start_sync())
                    .map_err(dexlathe_files::Error::at(&summary.symbols))?;
            }
            Ok(added)
        })?;
        let packed = packed.into_iter().filter_map(OnceLock::into_inner).collect::<Result<Vec<_>, _>>()?;
        edit.set_code(packed.into_iter().chain(added));
        if options.agent.is_some() {
            edit.set_debuggable();
            summary.notes.push(
                "the agent makes the app debuggable and its allocations slower, which changes timings".into(),
            );
        }
        runtime::declare(&app, &mut edit, options, &mut summary.notes);
        let staged = edit.write_each(&outputs, &signing)?;
        // A full disk may show only now, and must stop both files.
        symbol_file
            .iter_mut()
            .try_for_each(Output::finish_sync)
            .map_err(dexlathe_files::Error::at(&summary.symbols))?;
        summary.signer = staged.key().map(ToString::to_string);
        summary.notes.extend(app.warnings().into_iter().chain(app.coverage_notes()));
        staged.commit()?;
        symbol_file.map(Output::commit).transpose()?;
        Ok(summary)
    }

    /// Runs the passes, and hands each file to `pack` with its position and its new bodies, the largest first.
    fn rewrite_all<'a>(
        &mut self,
        app: &App,
        (files, pack): (Vec<AppDex<'a>>, impl Fn(usize, AppDex<'a>, Vec<Replacements>)),
        options: &Options,
        (mapping, filter): (&Mapping, &Filter),
        notes: &mut Vec<String>,
    ) -> Result<Rewritten, Error> {
        let models: Vec<&Dex<'_>> = files.iter().map(|file| &file.dex).collect();
        let (probes, hierarchy) = rayon::join(
            || options.records().then(|| ProbePass::new(&models, options, mapping)),
            || Hierarchy::new(models.iter().copied()),
        );
        let mut program =
            Program { files: &models, hierarchy: &hierarchy, mapping, additions: Additions::default() };
        let mut coverage = options.coverage.then(|| CoveragePass::new(filter, options.classes.as_ref()));
        let mut passes = std::mem::take(&mut self.passes);
        coverage.iter_mut().for_each(|pass| passes.push(pass));
        passes.0.iter_mut().try_for_each(|pass| pass.start(&mut program))?;
        notes.append(&mut program.additions.notes);
        let added = additions::pack(app, &hierarchy, &std::mem::take(&mut program.additions.files))?;

        let outside = probes.as_ref().filter(|_| options.calls).map(|probes| {
            let mut outcome = Outcome::default();
            outcome.catalogue = Catalogue::of_outside(probes, &models, mapping);
            outcome
        });

        let counts: Vec<u32> = models.iter().map(|dex| count_methods(&dex.classes)).collect();
        self.progress.start(counts.iter().sum::<u32>() as usize);
        let (probes, progress) = (probes.as_ref(), self.progress);
        let rewriter =
            Rewriter { options, mapping, filter, hierarchy: &hierarchy, passes: &passes, probes, progress };
        let mut outcomes: Vec<_> = files.iter().map(|_| Vec::new()).collect();
        let mut files: Vec<_> = files.into_iter().enumerate().collect();
        files.sort_by_key(|&(position, _)| Reverse(counts[position]));
        for (position, mut file) in files {
            let names = options.field.is_some().then(|| Outcome::of_symbols(field::names::of(&file.dex)));
            let own = &mut outcomes[position];
            *own = rewriter.rewrite(&mut file.dex, position, counts[..position].iter().sum())?;
            pack(
                position,
                file,
                own.iter_mut().flat_map(|outcome| std::mem::take(&mut outcome.bodies)).collect(),
            );
            own.extend(names);
        }
        let (outcomes, sites) = (
            outcomes.into_iter().flatten().chain(outside).collect(),
            probes.map_or(0, |probes| probes.sites),
        );
        drop(passes);
        Ok(Rewritten { outcomes, added, sites, coverage: coverage.map(|pass| pass.plan) })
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

fn summarise(outcomes: &[Outcome], summary: &mut Summary) {
    for outcome in outcomes {
        summary.methods.total += outcome.methods.total;
        summary.methods.instrumented += outcome.methods.instrumented;
        summary.methods.filtered += outcome.methods.filtered;
        summary.methods.skipped += outcome.methods.skipped;
        summary.allocation_sites += outcome.catalogue.sites;
        summary.skipped.extend_from_slice(&outcome.skipped);
        let too_long = outcome.too_long.iter();
        summary.notes.extend(too_long.map(|method| {
            format!("with its probes, {method} is too long for ART to compile; --exclude it if it is hot")
        }));
    }
}
