//! Floating-point numbers as Java shows them, and the guess that a constant's bits are one.

use std::fmt::{Display, LowerExp};

/// What `Double.toString` and `Float.toString` give from Java 19 on: the shortest digits that read back.
pub fn java_text<F: Into<f64> + Display + LowerExp + Copy>(value: F) -> String {
    let with_point =
        |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    match value.into() {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        wide if wide.is_nan() => "NaN".into(),
        wide if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) => with_point(&value.to_string()),
        _ => {
            // Two digits are shown in any case, so the second may as well be the closest.
            let shortest = format!("{value:e}");
            let text = if shortest.contains('.') { shortest } else { format!("{value:.1e}") };
            text.replace('e', "E")
        }
    }
}

/// The comment for 32 bits that are likelier a float than an integer.
pub fn float_comment(bits: i32) -> Option<String> {
    let value = f32::from_bits(bits as u32);
    let is_resource_id = matches!(bits.to_be_bytes(), [0x7f | 0x01, ..0x1f, ..]) && bits & 0xffff < 0xfff;
    let name = match value {
        _ if bits == 0x7fc0_0000 => "Float.NaN",
        f32::MAX => "Float.MAX_VALUE",
        f32::INFINITY => "Float.POSITIVE_INFINITY",
        f32::NEG_INFINITY => "Float.NEGATIVE_INFINITY",
        std::f32::consts::PI => "(float)Math.PI",
        std::f32::consts::E => "(float)Math.E",
        _ => {
            return (!is_resource_id && is_shorter(value.into(), bits.into()))
                .then(|| java_text(value) + "f");
        }
    };
    Some(name.into())
}

/// The comment for 64 bits that are likelier a double than an integer.
pub fn double_comment(bits: i64) -> Option<String> {
    let name = match f64::from_bits(bits as u64) {
        _ if bits == 0x7ff8 << 48 => "Double.NaN",
        f64::MAX => "Double.MAX_VALUE",
        f64::INFINITY => "Double.POSITIVE_INFINITY",
        f64::NEG_INFINITY => "Double.NEGATIVE_INFINITY",
        std::f64::consts::PI => "Math.PI",
        std::f64::consts::E => "Math.E",
        value => return is_shorter(value, bits).then(|| java_text(value)),
    };
    Some(name.into())
}

/// Whether `value` is shorter than `integer` in scientific notation, once a tail of noise is cut off.
fn is_shorter(value: f64, integer: i64) -> bool {
    // Three digits are never the longer, and most constants have no more.
    if value.is_nan() || value == 0.0 || (0..1000).contains(&integer) {
        return false;
    }
    let text = format!("{value:e}");
    let (point, exponent) = (text.find('.').unwrap_or(0), text.find('e').unwrap_or(text.len()));
    let noise =
        ["000", "999"].into_iter().find_map(|run| text.find(run).filter(|&at| point < at && at < exponent));
    text.len() - noise.map_or(0, |noise| exponent - noise) < format!("{integer:e}").len()
}
