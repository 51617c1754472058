//! The kinds of build that the corpus and ART's programs are tried with.
//!
//! Each input gets one, in turn. `DEXLATHE_MODE=hooks,calls` gives all inputs those together, and
//! `DEXLATHE_MODE=probes` none of them.

use std::ffi::OsString;

use dexlathe_tests::fixture;

const MODES: [&str; 4] = ["probes", "hooks", "calls", "coverage,allocs"];

pub fn is_chosen() -> bool {
    std::env::var_os("DEXLATHE_MODE").is_some()
}

/// The options of `instrument` for the input whose turn this is. Every method always has a probe.
pub fn options(turn: usize) -> Vec<OsString> {
    let modes = std::env::var("DEXLATHE_MODE").unwrap_or_else(|_| MODES[turn % MODES.len()].into());
    let more = modes.split(',').flat_map(|mode| match mode {
        "probes" => Vec::new(),
        "hooks" => vec!["--hooks".into(), fixture("hooks/no-op/hooks.toml").into()],
        flag => vec![format!("--{flag}").into()],
    });
    ["--all".into()].into_iter().chain(more).collect()
}
