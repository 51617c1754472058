//! Records an app on a phone, through the user's `adb`.
//!
//! ```no_run
//! use std::time::Duration;
//! use dexlathe_record::{Destination, Operator, Session, Target, Until};
//!
//! struct Cautious;
//! impl Operator for Cautious {
//!     fn tell(&self, text: &str) {
//!         eprintln!("{text}");
//!     }
//!     fn allows_erasing(&self, _reason: &str) -> bool {
//!         false
//!     }
//! }
//!
//! let destination = Destination::new("captures".as_ref())?;
//! let session = Session::connect(None, &Cautious)?;
//! let target = Target::new("app.apk".as_ref());
//! let recording = session.record(&target, &Until::After(Duration::from_secs(10)), 1, &destination)?;
//! println!("{} captures", recording.delivery.captures);
//! # Ok::<(), dexlathe_record::Error>(())
//! ```
//!
//! | module | job | uses |
//! |---|---|---|
//! | `adb` | finding and running `adb`, and choosing a device | |
//! | `phone` | each command that is sent to the phone, and its reply | `adb` |
//! | `apks` | an app as something to install and start | |
//! | `store` | what this computer keeps: original APKs, symbol files, a journal for each phone | `apks` |
//! | `destination` | the folder of captures, which appears whole or not at all | |
//! | `checkup` | whether `adb` and the phone are fit to record with | `phone` |
//! | `session` | the jobs: `install` and restore, `record`, `pull`, `bisect` | the above |

mod adb;
mod apks;
mod checkup;
mod destination;
mod error;
mod limits;
mod phone;
mod session;
mod store;

pub use checkup::{describe_adb, describe_phone};
pub use destination::{Delivery, Destination};
pub use error::{Error, Result};
pub use session::{Culprit, Fault, Operator, Recording, Runs, Session, Target, Until};
