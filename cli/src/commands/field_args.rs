//! The options of `dexlathe instrument` that make a build to ship.

use dexlathe_instrument::{Field, Options, UploadUrl};

#[derive(clap::Args)]
#[command(next_help_heading = "A build to ship")]
pub struct FieldArgs {
    /// Make a build that watches itself cheaply, and sends what it finds to this URL of a collector
    #[arg(long, value_name = "URL", conflicts_with_all = ["all", "calls", "atrace", "prune", "agent", "profileable", "test"])]
    field: Option<UploadUrl>,
    /// The share of runs to record, from 0 to 1, until the collector has first replied
    #[arg(long, value_name = "SHARE", default_value_t = 1.0, requires = "field")]
    field_rate: f64,
    /// Record nothing until the app calls dexlathe.FieldBuild.consent(true)
    #[arg(long, requires = "field")]
    field_consent: bool,
    /// Send nothing, and leave the captures to the app's own uploader
    #[arg(long, requires = "field")]
    field_no_upload: bool,
}

impl FieldArgs {
    pub fn apply(self, options: Options) -> Options {
        let Self { field: Some(url), field_rate, field_consent, field_no_upload } = self else {
            return options;
        };
        options.for_field(Field {
            url,
            first_rate: field_rate,
            needs_consent: field_consent,
            uploads: !field_no_upload,
        })
    }
}
