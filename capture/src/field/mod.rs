//! Field captures: what a shipped build uploads. They hold only numbers.
//!
//! | to | use |
//! |---|---|
//! | read an upload or a `.dlfield` file | [`FieldCapture::read`], within [`limits`] |
//! | make one | fill in a [`FieldCapture`], or start from [`FieldCapture::example`]; then [`FieldCapture::to_gzip`] |
//! | find what a stall or crash is blamed on | [`Incident::cause`] |
//!
//! A recorded run is cut into stretches, with one capture for each. Every count is for its own stretch, so the
//! captures of a run add up. A build id, run id and sequence number that come twice are the same stretch.
//!
//! ```
//! use dexlathe_capture::field::{FieldCapture, Frame, Incident, Kind, Sample};
//!
//! let frames = vec![Frame::new("java.lang.Thread", "sleep", 0), Frame::new("com.example.Feed", "load", 12)];
//! let samples = vec![Sample { ms: 300, frames: frames.clone() }];
//! let stall = Incident { kind: Kind::SlowMessage, duration_ms: 300, samples, ..Incident::default() };
//! let upload = FieldCapture { run_id: 7, incidents: vec![stall], ..FieldCapture::default() }.to_gzip();
//!
//! let capture = FieldCapture::read(&upload)?;
//! assert_eq!(capture.incidents[0].cause(), Some(frames[1]));
//! # Ok::<(), dexlathe_capture::field::Error>(())
//! ```

mod device;
mod histogram;
pub mod limits;
mod model;
mod write;

#[cfg(feature = "std")]
mod blame;
#[cfg(feature = "std")]
mod example;
#[cfg(feature = "std")]
mod read;

pub use device::Device;
pub use histogram::Histogram;
pub use model::*;
#[cfg(feature = "std")]
pub use read::Error;

/// The extension of a field capture's file name. The file is the body of an upload: a gzip stream.
pub const EXTENSION: &str = "dlfield";
/// The first bytes within the gzip stream. LEB128 numbers follow: [`VERSION`], then records. A record is its
/// tag, how many numbers follow, and those. A reader skips unknown tags, and numbers past those that it knows.
pub const MAGIC: [u8; 8] = *b"DLFIELD\x1a";
/// Changes only if an older reader would misread a capture.
pub const VERSION: u64 = 1;

/// The kinds of record. `write.rs` has the numbers of each.
mod tag {
    pub const RUN: u64 = 1;
    pub const DEVICE: u64 = 2;
    pub const STARTUP: u64 = 3;
    pub const LAST_EXIT: u64 = 4;
    pub const FRAME_TIMES: u64 = 5;
    pub const HEAP: u64 = 6;
    pub const INCIDENT: u64 = 7;
    /// Belongs to the latest incident.
    pub const SAMPLE: u64 = 8;
    pub const SITE: u64 = 9;
    pub const LEAK: u64 = 10;
    /// Belongs to the latest leak.
    pub const LEAK_STACK: u64 = 11;
}
