//! How long we wait for the phone.

use std::time::Duration;

/// For a command that moves no file. A launch that draws no frame is given up on after this.
pub const COMMAND: Duration = Duration::from_mins(1);
/// For compiling, copying, a heap snapshot, or installing, which may also wait for a tap on the phone.
pub const TRANSFER: Duration = Duration::from_mins(20);
/// Between looks at the crash log during a recording.
pub const CRASH_POLL: Duration = Duration::from_secs(2);
