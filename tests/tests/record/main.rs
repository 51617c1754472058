//! `record`, `restore`, `pull`, `mark` and `heap`, against a stand-in `adb` that runs the app on the host ART.

mod agent;
mod consent;
mod failures;
mod faults;
mod runs;
mod support;
mod users;
