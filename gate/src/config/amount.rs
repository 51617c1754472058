//! Limits as people type them: `200KB`, `1.5 MiB`, `20 ms`, `500` or `2%`.

use crate::Unit;

/// A limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// In its metric's unit.
    Absolute(f64),
    /// Of the baseline's figure.
    Percent(f64),
}

impl Amount {
    /// Gives the reason if `text` is no amount of `unit`.
    pub fn parse(text: &str, unit: Unit) -> Result<Self, &'static str> {
        let text = text.trim().trim_start_matches('+');
        let (digits, suffix) =
            text.split_at(text.find(|c| !matches!(c, '0'..='9' | '.' | '_')).unwrap_or(text.len()));
        if suffix.starts_with(',') {
            return Err("a comma may mean thousands or decimals; write 1500 or 1.5");
        }
        let example = match unit {
            Unit::Count => "expected a whole number such as 500, or a share such as \"2%\"",
            Unit::Bytes => "expected a size such as \"200 KB\" or \"1.5 MiB\", or a share such as \"2%\"",
            Unit::Nanoseconds => "expected a time such as \"20 ms\" or \"1.5 s\", or a share such as \"2%\"",
        };
        let number: f64 = digits.replace('_', "").parse().map_err(|_| example)?;
        let scale = match (unit, suffix.trim()) {
            (_, "%") => return Ok(Self::Percent(number)),
            (_, "") if number == 0.0 => Some(0.0),
            (Unit::Count | Unit::Bytes, "") => (!digits.contains('.')).then_some(1.0),
            (Unit::Count, _) => None,
            (_, suffix) if !suffix.chars().all(char::is_alphabetic) => None,
            (Unit::Bytes, suffix) => suffix.parse().ok().map(|unit: bytesize::Unit| unit * 1.0),
            (Unit::Nanoseconds, suffix) => humantime::parse_duration(&format!("1{}", suffix.to_lowercase()))
                .ok()
                .map(|one| one.as_nanos() as f64),
        };
        scale.map(|scale| Self::Absolute((number * scale).round())).ok_or(example)
    }

    /// What it comes to for a figure that was `before`.
    pub fn of(self, before: f64) -> f64 {
        match self {
            Self::Absolute(amount) => amount,
            Self::Percent(percent) => before * percent / 100.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Amount::{self, Absolute, Percent};
    use crate::Unit::{Bytes, Count, Nanoseconds};

    #[test]
    fn amounts_are_read_as_they_are_typed() {
        for (text, unit, expected) in [
            ("200KB", Bytes, Absolute(200_000.0)),
            ("200 kb", Bytes, Absolute(200_000.0)),
            (" 1.5\u{a0}MiB", Bytes, Absolute(1_572_864.0)),
            ("4096", Bytes, Absolute(4096.0)),
            ("+2 %", Bytes, Percent(2.0)),
            ("10_000", Count, Absolute(10_000.0)),
            ("1.5s", Nanoseconds, Absolute(1.5e9)),
            ("20 MS", Nanoseconds, Absolute(2e7)),
            ("0", Nanoseconds, Absolute(0.0)),
        ] {
            assert_eq!(Amount::parse(text, unit), Ok(expected), "{text}");
        }
    }

    #[test]
    fn doubtful_amounts_are_refused() {
        let cases =
            [("1,500", Count), ("1.000", Count), ("0.02", Bytes), ("-5%", Bytes), ("20", Nanoseconds)];
        for (text, unit) in cases.into_iter().chain([
            ("20 ms", Bytes),
            ("2 KB", Count),
            ("", Count),
            ("2 500 ms", Nanoseconds),
        ]) {
            assert!(Amount::parse(text, unit).is_err(), "{text}");
        }
    }
}
