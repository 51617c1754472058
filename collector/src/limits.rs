//! Bounds on what callers can make the collector do. Those on one capture are `dexlathe_capture::field::limits`.

use std::time::Duration;

/// Open connections. Further ones wait in the system's queue.
pub const CONNECTIONS: usize = 4096;

/// The files and sockets that the collector asks the system for.
pub const OPEN_FILES: u64 = 4 * CONNECTIONS as u64;

/// How long a request's headers may take, and a connection may be idle.
pub const HEADER_TIME: Duration = Duration::from_secs(30);

/// How long an upload's body may take.
pub const UPLOAD_TIME: Duration = Duration::from_secs(60);

/// How long the sign-in form's body may take.
pub const FORM_TIME: Duration = Duration::from_secs(10);

/// How much of an oversized upload is read and dropped, in bytes, so that its sender gets to see the refusal.
pub const DRAINED_BYTES: usize = 64 << 20;

/// How long requests in progress get once the collector is told to stop.
pub const STOPPING_TIME: Duration = Duration::from_secs(10);

/// Uploads that wait for the store. Further ones are told to come back.
pub const WAITING_UPLOADS: usize = 4096;

/// Uploads in one commit.
pub const UPLOADS_IN_COMMIT: usize = 2048;

/// The body of a form or of a new sampling rate, in bytes.
pub const FORM_BYTES: usize = 4096;

/// A symbol file, in bytes. It holds the R8 mapping, which for the largest apps is a few hundred megabytes.
pub const SYMBOL_FILE_BYTES: usize = 2 << 30;

/// Symbol files that are kept indexed.
pub const OPEN_SYMBOL_FILES: usize = 128;

/// The memory of all queries together, in bytes. Sorting and grouping go on in temporary files beyond it.
pub const QUERY_MEMORY_BYTES: usize = 2 << 30;

/// How many days back a retry is recognised. `spark/roll_up.py` has the same number.
pub const RETRY_DAYS: u64 = 30;

/// Captures in one report page.
pub const EXAMPLES: usize = 50;

/// The most days that are searched for them.
pub const EXAMPLE_DAYS: usize = 7;
