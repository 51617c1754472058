//! `dexlathe asm`.

use std::path::{Path, PathBuf};

use dexlathe_apk::App;
use dexlathe_dex::Version;
use dexlathe_files::refuse_overwriting;
use dexlathe_instrument::patch::Patch;
use dexlathe_smali_lite::{Assembly, Rejections, Source};

use super::classes;
use crate::Status;
use crate::commands::packages::SigningArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Smali files, or folders to search for them
    #[arg(required = true, value_name = "DIR_OR_FILE")]
    inputs: Vec<PathBuf>,
    /// A DEX file; a .jar or .zip, which holds as many as it takes; or with --into, the new app
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Replace or add these classes in an app, then align and sign it
    #[arg(long, value_name = "APP")]
    into: Option<PathBuf>,
    /// Write the DEX version of this API level [default: the lowest that the code needs]
    #[arg(short, long, value_name = "LEVEL", conflicts_with = "into")]
    api: Option<u32>,
    /// Do not look for code that Android would reject
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    signing: SigningArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let sources = Source::find(&self.inputs)?;
        refuse_overwriting(&self.output, self.signing.files())?;
        if self.output.exists() {
            refuse_overwriting(&self.output, sources.iter().filter_map(Source::path))?;
        }
        // On a worker, each parallel step starts at once.
        rayon::scope(|_| match &self.into {
            None => self.assemble(&sources),
            Some(app) => self.patch(&sources, app),
        })
    }

    fn assemble(&self, sources: &[Source<'_>]) -> anyhow::Result<Status> {
        let mut assembly = Assembly::new(sources)?;
        let needed = assembly.dex.version;
        if let Some(api) = self.api {
            anyhow::ensure!(
                needed == Version::V035 || needed.min_api() <= api,
                "the code needs --api {} or more",
                needed.min_api()
            );
            assembly.dex.version = Version::for_api(api).max(needed);
        }
        if self.no_verify {
            assembly.write(&self.output)?;
        } else {
            let (of_files, of_classes) = rayon::join(
                || assembly.file_rejections(&assembly.write(&self.output)?),
                || assembly.rejections(&[], |_| true),
            );
            show("warning", &of_files?.and(of_classes?));
        }
        eprintln!("wrote {} to {}", classes(assembly.dex.classes.len()), self.output.display());
        // Freeing every instruction would only delay the exit.
        std::mem::forget(assembly);
        Ok(Status::Done)
    }

    fn patch(&self, sources: &[Source<'_>], app: &Path) -> anyhow::Result<Status> {
        let (app, signing) = (App::open(app)?, self.signing.resolve()?);
        refuse_overwriting(&self.output, app.input_paths())?;
        let (assembly, code) = (Assembly::new(sources)?, app.code()?);
        let patch = Patch::new(&app, &code, &assembly)?;
        if !self.no_verify
            && let rejections @ Rejections { count: 1.., .. } = patch.rejections()?
        {
            show("error", &rejections);
            eprintln!("nothing was written; --no-verify writes the app all the same");
            return Ok(Status::Rejected);
        }
        let outcome = patch.write(&self.output, &signing)?;
        outcome.notes.iter().for_each(|note| eprintln!("warning: {note}"));
        eprintln!(
            "wrote {}: {} replaced, {} added, {} the same as before{}",
            self.output.display(),
            classes(outcome.replaced),
            outcome.added,
            outcome.unchanged,
            outcome.signer.map_or_default(|signer| format!("; signed by {signer}")),
        );
        Ok(Status::Done)
    }
}

fn show(level: &str, rejections: &Rejections) {
    rejections.shown.iter().for_each(|rejection| eprintln!("{level}: {rejection}\n"));
    if let more @ 1.. = rejections.count - rejections.shown.len() {
        eprintln!("{level}: and {more} more");
    }
}
