//! Adds probes to a finished Android app.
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
//! | `rewrite` | names each method and site for the symbol file, and decides what becomes of it |
//! | `probes` | the timing and allocation passes |
//! | `runtime` | adds the shim and the recorder |

mod error;
mod options;
pub mod patch;
mod pipeline;
mod probes;
mod rewrite;
mod runtime;
mod summary;
mod survey;

pub use error::Error;
pub use options::Options;
pub use pipeline::{Job, Progress, symbols_path};
pub use summary::{MethodCounts, Skipped, Summary};
pub use survey::platform_sizes_table;
