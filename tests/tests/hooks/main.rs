//! `--hooks`, `--log` and the library, judged by ART.

mod edges;
mod kinds;
mod library;
mod log;
mod minified;
mod rules;
mod support;
#[expect(dead_code, reason = "shared with the tests of the probes")]
#[path = "../instrument/support.rs"]
mod traced;
