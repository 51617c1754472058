//! Field builds: their captures, and what they do in an app.
//!
//! The app runs on the host ART, against stand-ins for the framework and for the collector.

mod builds;
mod findings;
mod format;
mod server;
mod support;
mod switches;
mod uploads;
