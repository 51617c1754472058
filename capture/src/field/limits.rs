//! Bounds on a field capture, each well above what the recorder writes.

/// Its size as it is sent.
pub const COMPRESSED_BYTES: usize = 256 << 10;
/// Its size once inflated.
pub const INFLATED_BYTES: usize = 1 << 20;
/// Its incidents, and its leaks.
pub const FINDINGS: usize = 256;
/// The samples of one incident.
pub const SAMPLES: usize = 256;
/// The frames of one stack.
pub const FRAMES: usize = 1024;
/// Its allocation sites.
pub const SITES: usize = 8192;
/// Every size, count and time is below this, so that sums over many captures fit in 64 bits.
pub const FIGURE: u64 = 1 << 44;
