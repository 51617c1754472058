//! What a figure counts, and how people read it.

use dexlathe_report::units;

/// What a figure counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Things.
    Count,
    /// Bytes.
    Bytes,
    /// Nanoseconds.
    Nanoseconds,
}

impl Unit {
    /// `12.3 KiB` or `-12.3 KiB`
    pub fn show(self, value: i64) -> String {
        let show = match self {
            Self::Count => units::count,
            Self::Bytes => units::size,
            Self::Nanoseconds => units::time,
        };
        format!("{}{}", if value < 0 { "-" } else { "" }, show(value.unsigned_abs()))
    }

    /// `+12.3 KiB` or `-12.3 KiB`
    pub fn show_change(self, change: i64) -> String {
        format!("{}{}", if change > 0 { "+" } else { "" }, self.show(change))
    }

    /// `+12.3 KiB (+4.5%)`
    pub fn show_growth(self, change: i64, from: i64) -> String {
        match self.show_change(change) {
            text if change == 0 || from <= 0 => text,
            text => format!("{text} ({:+.1}%)", change as f64 * 100.0 / from as f64),
        }
    }
}
