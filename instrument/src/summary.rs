//! What a run did.

use std::path::PathBuf;

use serde::Serialize;

/// The outcome of [`Job::run`](crate::Job::run). It is also what `--json` prints.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    /// What became of the methods that have code.
    pub methods: MethodCounts,
    /// How many allocating instructions got a probe.
    pub allocation_sites: usize,
    /// With coverage, how many blocks it knows of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<usize>,
    /// The methods that could not be rewritten.
    pub skipped: Vec<Skipped>,
    /// The id that ties captures to the symbol file, in hexadecimal. Empty if the app has no recorder.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub build_id: String,
    /// Where the symbol file is. Empty if the app has no recorder.
    #[serde(serialize_with = "lossy", skip_serializing_if = "is_empty")]
    pub symbols: PathBuf,
    /// Whose key signed the app, and where that key is.
    pub signer: Option<String>,
    /// What else changed, and what the probes cannot see.
    pub notes: Vec<String>,
}

fn is_empty(path: &std::path::Path) -> bool {
    path.as_os_str().is_empty()
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Methods by outcome. The last three add up to the first.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct MethodCounts {
    /// All that have code.
    pub total: usize,
    /// Those that are timed or that another pass changed; also, with timing off, those whose allocations are counted.
    pub instrumented: usize,
    /// Those left by choice: too small to time, or left out by a pattern.
    pub filtered: usize,
    /// Those that could not be rewritten, and keep their bodies.
    pub skipped: usize,
}

/// A method that keeps its body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Its real name.
    pub method: String,
    /// Why.
    pub reason: String,
}
