//! `dexlathe sign`.

use std::path::PathBuf;

use anyhow::ensure;
use dexlathe_apk::{App, Form};

use super::SigningArgs;
use crate::Status;

#[derive(clap::Args)]
pub struct Args {
    /// An APK, a folder of split APKs, or an .apks, .xapk, .apkm or .aab file
    input: PathBuf,
    /// Where to write the app, in the form that it came in
    #[arg(short, long, visible_alias = "out", value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    signing: SigningArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let app = App::open(&self.input)?;
        ensure!(
            !matches!(app.form(), Form::Dex | Form::Jar),
            "{}: not an APK: it has no AndroidManifest.xml, and only an app that is installed needs signing",
            self.input.display()
        );
        dexlathe_files::refuse_overwriting(&self.output, self.signing.files())?;
        let staged = app.edit().write(&self.output, &self.signing.resolve()?)?;
        let outcome = match staged.key() {
            Some(key) => format!("signed by {key}"),
            None => "not signed".to_owned(),
        };
        staged.commit()?;
        if let Some(missing) = app.missing_parts() {
            eprintln!("warning: {missing}");
        }
        eprintln!("wrote {}, aligned and {outcome}", self.output.display());
        Ok(Status::Done)
    }
}
