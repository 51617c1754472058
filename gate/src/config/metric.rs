//! What a budget can limit.

use crate::Unit;

/// How the figures of several runs are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// It comes from the app's file, and has no runs.
    Fixed,
    /// It barely moves from run to run.
    Count,
    /// It depends on the clock.
    Timing,
}

/// What a budget's pattern chooses among.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    Files,
    Classes,
    Methods,
}

macro_rules! metrics {
    ($($variant:ident $name:literal $unit:ident $nature:ident $rows:expr;)*) => {
        /// What a budget limits. `docs/gate.md` defines each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Metric { $($variant,)* }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn unit(self) -> Unit {
                match self { $(Self::$variant => Unit::$unit,)* }
            }

            pub fn nature(self) -> Nature {
                match self { $(Self::$variant => Nature::$nature,)* }
            }

            /// None if it takes no pattern.
            pub fn rows(self) -> Option<Rows> {
                use Rows::*;
                match self { $(Self::$variant => $rows,)* }
            }
        }
    };
}

metrics! {
    FileSize "file_size" Bytes Fixed Some(Files);
    DownloadSize "download_size" Bytes Fixed Some(Files);
    InstalledSize "installed_size" Bytes Fixed Some(Files);
    UnpackedSize "unpacked_size" Bytes Fixed Some(Files);
    CodeSize "code_size" Bytes Fixed Some(Classes);
    MethodIds "method_ids" Count Fixed Some(Classes);
    Permissions "permissions" Count Fixed None;
    Debuggable "debuggable" Count Fixed None;
    Calls "calls" Count Count Some(Methods);
    Objects "objects" Count Count Some(Methods);
    AllocatedBytes "allocated_bytes" Bytes Count Some(Methods);
    StartupClasses "startup_classes" Count Count Some(Methods);
    BlockingCalls "blocking_calls" Count Count Some(Methods);
    Time "time" Nanoseconds Timing Some(Methods);
    StartupTime "startup_time" Nanoseconds Timing None;
    SlowFrames "slow_frames" Count Timing None;
}

impl Metric {
    /// Whether a budget can choose its span.
    pub fn takes_span(self) -> bool {
        self.nature() != Nature::Fixed && !matches!(self, Self::StartupClasses | Self::StartupTime)
    }
}
