//! The figures that budgets judge. Both sides of a gate have this form, and the older is read from a file.
//!
//! The file is JSON; `docs/gate.md` describes it. It grows by new keys with defaults, and its version changes
//! only if an older reader would misjudge it.

mod app;
mod inputs;
mod layout;
mod probes;
mod recording;
mod stretch;
mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::app::Shipped;
pub use self::inputs::Inputs;
pub(crate) use self::recording::{Recording, STARTUP};
pub(crate) use self::stretch::{Stretch, Time};
pub(crate) use self::table::{Runs, Table};
use crate::{Config, Error, Size, limits};

const VERSION: u32 = 1;

/// The figures of one build: its size, what its runs did, or both.
#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    dexlathe_baseline: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) app: Option<Shipped>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) captures: Option<Recording>,
    /// What a reader of the figures must know. It is not stored.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// The files that it was made from, which no output may replace.
    #[serde(skip)]
    pub inputs: Vec<PathBuf>,
}

impl Baseline {
    /// Measures a build. The spans and timed patterns of `config` are measured too.
    pub fn measure(inputs: &Inputs, config: &Config) -> Result<Self, Error> {
        let mapping = inputs.mapping.clone().or_else(|| config.mapping());
        let (size, recorded) = rayon::join(
            || inputs.app.as_deref().map(|app| Size::of(app, mapping.as_deref())).transpose(),
            || (!inputs.captures.is_empty()).then(|| Recording::read(inputs, config)).transpose(),
        );
        let (size, (captures, files)) = (size?, recorded?.unzip());
        let mut inputs = files.unwrap_or_default();
        inputs.extend(size.iter().flat_map(|size| size.inputs.clone()));
        Ok(Self {
            dexlathe_baseline: VERSION,
            app: size.as_ref().map(Shipped::new),
            captures,
            notes: size.map_or_default(|size| size.notes),
            inputs,
        })
    }

    /// Reads what [`write`](Self::write) wrote, in this release or an earlier one.
    pub fn open(path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Head {
            dexlathe_baseline: u32,
        }

        let text = dexlathe_files::read_text(path, limits::BASELINE_BYTES)?;
        let unfit = |cause: &dyn std::fmt::Display| {
            Error::unfit(path, format_args!("not a baseline as `dexlathe baseline` writes it: {cause}"))
        };
        let Head { dexlathe_baseline: version } =
            serde_json::from_str(&text).map_err(|cause| unfit(&cause))?;
        if version > VERSION {
            return Err(Error::unfit(
                path,
                format_args!("this baseline has version {version}, and needs a newer dexlathe"),
            ));
        }
        let baseline: Self = serde_json::from_str(&text).map_err(|cause| unfit(&cause))?;
        let mut stretches = baseline.captures.iter().flat_map(|captures| &captures.spans);
        if let Some((span, _)) = stretches.find(|(_, stretch)| !stretch.is_whole()) {
            return Err(unfit(&format_args!(
                "the figures of the span {span:?} do not fit its number of runs"
            )));
        }
        Ok(Self { inputs: vec![path.to_owned()], ..baseline })
    }

    /// Writes it with a line for each row. The same inputs give the same bytes.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(
            &mut *out,
            layout::RowPerLine::default(),
        ))?;
        writeln!(out)
    }

    /// Why a gate could not trust its captures.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        self.captures.iter().flat_map(Recording::doubts)
    }
}
