//! The size of an app, baselines, and budgets that pass or fail a change.
//!
//! | to | use | in |
//! |---|---|---|
//! | see what an app's bytes go to, or what changed | [`Size`], [`SizeFormat`] | `size/` |
//! | read `dexlathe.toml` | [`Config`] | `config/` |
//! | reduce an app and its captures to figures, and store those | [`Inputs`], [`Baseline`] | `baseline/` |
//! | hold the figures of a change against the budgets | [`Verdict`], [`VerdictFormat`] | `verdict/` |
//!
//! ```
//! use dexlathe_gate::{Baseline, Config, Inputs, Outcome, Verdict, VerdictFormat};
//!
//! # let app = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/app/demo.apk");
//! let text = "[[budget]]\nmetric = 'download_size'\nmax_increase = '2%'";
//! let config = Config::parse(text.into(), "dexlathe.toml".as_ref())?;
//! let inputs = Inputs { app: Some(app.into()), ..Inputs::default() };
//! let (before, after) = (Baseline::measure(&inputs, &config)?, Baseline::measure(&inputs, &config)?);
//!
//! let verdict = Verdict::new(&config, Some(&before), &after)?;
//! assert_eq!(verdict.outcome, Outcome::Passed);
//! VerdictFormat::Table.write(&verdict, &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod config;
mod error;
mod limits;
pub mod size;
mod unit;
mod verdict;

pub use baseline::{Baseline, Inputs};
pub use config::{Config, Setting, SettingValue};
pub use error::Error;
pub use size::{Size, SizeFormat};
pub use unit::Unit;
pub use verdict::{Cause, Check, Outcome, Verdict, VerdictFormat};
