//! `dexlathe instrument`.

use std::io::{self, Write};
use std::path::PathBuf;

use dexlathe_apk::Signing;
use dexlathe_instrument::{Job, Match, MethodCounts, Options, Progress, Summary};
use dexlathe_report::hot_and_brief;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::config::ConfigArgs;
use super::field_args::FieldArgs;
use super::output::print;
use super::packages::SigningArgs;
use crate::Status;

/// How many skipped methods the summary names. `--json` names all.
const SKIPPED_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// An APK, a folder of split APKs, or an .apks, .xapk, .apkm, .aab, .jar or .dex file
    input: PathBuf,
    /// Where to write the app, in the form that it came in. Its names go to OUT.symbols
    #[arg(short, long, value_name = "OUT", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    #[command(flatten)]
    probes: ProbeArgs,
    /// Log each call of the methods that match, with its arguments, result and duration. Can be repeated
    #[arg(long, value_name = "PATTERN")]
    log: Vec<String>,
    /// Weave in your own code, as this rule file says
    #[arg(long, value_name = "FILE")]
    hooks: Option<PathBuf>,
    /// List what --hooks and --log match, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// A test APK that targets the app, to instrument and sign with it
    #[arg(long, value_name = "APK", requires = "test_output")]
    test: Option<PathBuf>,
    /// Where to write the test APK
    #[arg(long, value_name = "OUT", requires = "test")]
    test_output: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    signing: SigningArgs,
    #[command(flatten)]
    field: FieldArgs,
}

/// Which probes go where. `record` takes these too.
#[derive(clap::Args)]
pub struct ProbeArgs {
    /// Do not time methods
    #[arg(long)]
    no_timing: bool,
    /// Do not count allocations
    #[arg(long)]
    no_allocs: bool,
    /// Record which methods, blocks and lines run, in place of times and allocations
    #[arg(long)]
    coverage: bool,
    /// With --coverage, time methods too
    #[arg(long, conflicts_with = "no_timing")]
    timing: bool,
    /// With --coverage, count allocations too
    #[arg(long, conflicts_with = "no_allocs")]
    allocs: bool,
    /// Time even the methods that are too small to matter
    #[arg(long)]
    all: bool,
    /// Do not time the methods that these captures show to be hot and brief. Can be repeated
    #[arg(long, value_name = "CAPTURES", conflicts_with = "no_timing")]
    prune: Vec<PathBuf>,
    /// Also time calls out of the app that may block: Binder, files, network, SQLite, waits, locks, native code
    #[arg(long, conflicts_with = "no_timing")]
    calls: bool,
    /// Also give each timed method a section in the system's trace
    #[arg(long, conflicts_with = "no_timing")]
    atrace: bool,
    /// Give probes only to methods that match, such as 'com.example.**'. Can be repeated
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Leave methods that match as they are. Can be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// The app's R8 or ProGuard mapping, so that patterns and reports use real names
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Attach the JVMTI agent at start-up, with options such as sample=0. Makes the app debuggable
    #[arg(long, value_name = "OPTIONS", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    #[arg(value_parser = dexlathe_runtime::check_agent_options)]
    agent: Option<String>,
    /// Do not time the main thread's messages, for which Android calls their toString methods
    #[arg(long)]
    no_jank: bool,
    /// Let Perfetto and simpleperf profile the app too, without making it debuggable
    #[arg(long)]
    profileable: bool,
}

impl ProbeArgs {
    pub fn options(self, signing: Signing) -> anyhow::Result<Options> {
        let asks_for_times = self.timing || self.all || self.calls || self.atrace || !self.prune.is_empty();
        Ok(Options {
            coverage: self.coverage,
            pruned: self.prune.iter().map(|captures| hot_and_brief(captures)).collect::<Result<_, _>>()?,
            calls: self.calls,
            atrace: self.atrace,
            timing: !self.no_timing && (asks_for_times || !self.coverage),
            allocations: !self.no_allocs && (self.allocs || !self.coverage),
            all: self.all,
            jank: !self.no_jank,
            profileable: self.profileable,
            include: self.include,
            exclude: self.exclude,
            mapping: self.mapping,
            agent: self.agent,
            signing,
            ..Options::default()
        })
    }
}

/// Draws only on a terminal.
struct Bar(ProgressBar);

impl Progress for Bar {
    fn start(&self, methods: usize) {
        self.0.set_length(methods as u64);
    }

    fn advance(&self, methods: usize) {
        self.0.inc(methods as u64);
    }
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let output = self.output.unwrap_or_default();
        for output in self.test_output.iter().chain([&output]).filter(|_| !self.dry_run) {
            let captures = self.probes.prune.iter().map(PathBuf::as_path);
            let inputs = self.signing.files().chain(captures).chain([self.config.path()]);
            dexlathe_files::refuse_overwriting(output, inputs)?;
        }
        let options = self.field.apply(self.probes.options(Signing::default())?);
        let options = Options { log: self.log, hooks: self.hooks, ..options };
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} methods")?;
        let bar = Bar(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear));
        let test = self.test.as_deref().zip(self.test_output.as_deref());
        let job = Job { test, progress: &bar, ..Job::new(&self.input, &output) };
        if self.dry_run {
            self.signing.resolve()?;
            let found = job.dry_run(&options)?;
            found.notes.iter().for_each(|note| eprintln!("note: {note}"));
            print(&found, self.json, |out| list(out, &found.matches))?;
            return Ok(Status::Done);
        }
        let summary = job.run_signing(&options, || self.signing.resolve())?;
        drop(bar);

        summary.notes.iter().for_each(|note| eprintln!("note: {note}"));
        print(&summary, self.json, |out| summarise(out, &summary, &output))?;
        Ok(Status::Done)
    }
}

fn list(out: &mut dyn Write, matches: &[Match]) -> io::Result<()> {
    for Match { method, when, hook, call, line } in matches {
        let call = call.as_ref().map_or_default(|call| format!(" {} to", call.escape_debug()));
        match line {
            Some(line) => writeln!(out, "{}: {when}{call} {hook} (line {line})", method.escape_debug())?,
            None => writeln!(out, "{}: {hook}", method.escape_debug())?,
        }
    }
    Ok(())
}

fn summarise(out: &mut dyn Write, summary: &Summary, output: &std::path::Path) -> io::Result<()> {
    let MethodCounts { total, instrumented, filtered, skipped } = summary.methods;
    writeln!(out, "{total} methods: {instrumented} instrumented, {filtered} filtered, {skipped} skipped")?;
    if instrumented == 0 && skipped == 0 && !summary.build_id.is_empty() {
        writeln!(out, "  none is timed; --all also times methods that are too small to matter")?;
    }
    for skipped in summary.skipped.iter().take(SKIPPED_SHOWN) {
        writeln!(out, "  skipped {}: {}", skipped.method.escape_debug(), skipped.reason)?;
    }
    if skipped > SKIPPED_SHOWN {
        writeln!(out, "  and {} more, which --json lists", skipped - SKIPPED_SHOWN)?;
    }
    let records = !summary.build_id.is_empty();
    if records && (summary.allocation_sites > 0 || summary.blocks.is_none()) {
        let plural = if summary.allocation_sites == 1 { "" } else { "s" };
        writeln!(out, "{} allocation site{plural}", summary.allocation_sites)?;
    }
    summary.blocks.iter().try_for_each(|blocks| writeln!(out, "{blocks} blocks, for coverage"))?;
    match &summary.signer {
        Some(signer) => writeln!(out, "wrote {}, signed by {signer}", output.display())?,
        None => writeln!(out, "wrote {}", output.display())?,
    }
    if records {
        writeln!(out, "wrote {}, which reports need for names", summary.symbols.display())?;
    }
    Ok(())
}
