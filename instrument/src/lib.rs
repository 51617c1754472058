//! Adds probes, hooks or a [`pass`] of your own to a finished Android app.
//!
//! The crates that a pass needs are here too, as [`dex`], [`smali`], [`symbols`] and [`apk`].
//!
//! ```
//! use dexlathe_apk::{KeyChoice, Signing};
//! use dexlathe_instrument::{Job, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let input = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/app/demo.apk");
//! # let output = folder.path().join("traced.apk");
//! let signing = Signing { key: KeyChoice::Unsigned, ..Signing::default() };
//! let options = Options { all: true, signing, ..Options::default() };
//! let summary = Job::new(&input, &output).run(&options)?;
//! assert_eq!(summary.methods.instrumented, summary.methods.total);
//! assert!(summary.symbols.exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | module | job |
//! |---|---|
//! | `pipeline` | from app to app: the order of the steps below, on all cores |
//! | `survey` | reads the whole app: which methods are too small to time, and how large each object is |
//! | [`pass`] | the interface of a pass, yours or ours |
//! | `rewrite` | runs the passes over each method, and verifies the result |
//! | `probes` | the timing and allocation pass |
//! | `hooks` | the pass behind `--hooks` and `--log` |
//! | `coverage` | the coverage pass |
//! | `catalogue` | names each method and site for the symbol file |
//! | `additions` | checks and packs the classes that passes add |
//! | `field` | what differs in a build to ship |
//! | `runtime` | adds the shim and the recorder |
//! | [`patch`] | replaces or adds classes from smali |

mod additions;
mod catalogue;
mod coverage;
mod error;
mod field;
mod hooks;
mod limits;
mod options;
pub mod pass;
pub mod patch;
mod pipeline;
mod probes;
mod rewrite;
mod runtime;
mod summary;
mod survey;

pub use dexlathe_apk as apk;
pub use dexlathe_dex as dex;
pub use dexlathe_smali_lite as smali;
pub use dexlathe_symbols as symbols;
pub use error::{Error, Result};
pub use field::{Field, UploadUrl};
pub use hooks::{Match, When};
pub use options::Options;
pub use pipeline::{DryRun, Job, Progress, symbols_path};
pub use summary::{MethodCounts, Skipped, Summary};
pub use survey::platform_sizes_table;
