//! Numbers, characters and strings.

use std::borrow::Cow;

use dexlathe_dex::{Mutf8, Value};

use super::scanner::{Fault, Parsed, Scanner, shortened};

impl<'t> Scanner<'t> {
    /// Reads text between two of `quote`, as modified UTF-8.
    pub fn quoted(&mut self, quote: u8) -> Parsed<Cow<'t, [u8]>> {
        let start = self.start();
        if self.peek() != Some(quote) {
            return Err(self.expected("a string in double quotes"));
        }
        self.at += 1;
        let is_plain = |byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r');
        let mut bytes = Mutf8::encode(self.take_while(is_plain));
        while self.rest().first() == Some(&b'\\') {
            let unit = self.escape()?;
            bytes.to_mut().extend(Mutf8::encode_units([unit]));
            bytes.to_mut().extend_from_slice(&Mutf8::encode(self.take_while(is_plain)));
        }
        if self.rest().first() != Some(&quote) {
            let message = format_args!("the closing {} is missing", char::from(quote));
            return Err(self.fault(start, message).hint("a line break is written `\\n`"));
        }
        self.at += 1;
        Ok(bytes)
    }

    fn escape(&mut self) -> Parsed<u16> {
        let unknown = |at| {
            Fault::new(at..at + 2, "this is no escape")
                .hint(r#"there are \b \t \n \f \r \" \' \\ and \uXXXX"#)
        };
        let (unit, length) = match *self.rest() {
            [_, b'b', ..] => (8, 2),
            [_, b't', ..] => (9, 2),
            [_, b'n', ..] => (10, 2),
            [_, b'f', ..] => (12, 2),
            [_, b'r', ..] => (13, 2),
            [_, same @ (b'"' | b'\'' | b'\\'), ..] => (same.into(), 2),
            [_, b'u', a, b, c, d, ..] => {
                let add = |unit, digit: u8| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
                ([a, b, c, d].into_iter().try_fold(0, add).ok_or_else(|| unknown(self.at))?, 6)
            }
            _ => return Err(unknown(self.at)),
        };
        self.at += length;
        Ok(unit)
    }

    /// Reads a number, a character or a boolean.
    pub fn primitive(&mut self, wanted: &str) -> Parsed<Value> {
        let start = self.start();
        if self.peek() == Some(b'\'') {
            let bytes = self.quoted(b'\'')?;
            let mut units = Mutf8(&bytes).units();
            return match (units.next(), units.next()) {
                (Some(unit), None) => Ok(Value::Char(unit)),
                _ => Err(self
                    .fault(start, "a character is one UTF-16 unit")
                    .hint("strings go in double quotes")),
            };
        }
        self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.'));
        // The arrow of a sparse switch may follow its key without a space.
        self.at -= usize::from(self.rest().starts_with(b">") && self.since(start).ends_with('-'));
        let word = self.since(start);
        let too_large = |bits| {
            let fault = self.fault(start, format_args!("{} does not fit in {bits} bits", shortened(word)));
            if bits == 32 { fault.hint("a long ends in `L`") } else { fault }
        };
        let value = match word {
            "true" | "false" => Some(Value::Boolean(word == "true")),
            _ => integer(word).transpose().map_err(too_large)?.or_else(|| floating(word)),
        };
        value.ok_or_else(|| {
            self.at = start;
            self.expected(wanted)
        })
    }

    /// Reads a constant for an instruction or a payload. A float gives its bits.
    pub fn constant(&mut self) -> Parsed<i64> {
        Ok(match self.primitive("a number")? {
            Value::Float(value) => (value.to_bits() as i32).into(),
            Value::Double(value) => value.to_bits() as i64,
            value => integral(&value).unwrap_or_default(),
        })
    }

    /// Reads a constant that fits in `bits`, with or without a sign.
    pub fn constant_within(&mut self, bits: u32) -> Parsed<i64> {
        let (start, value) = (self.start(), self.constant()?);
        if bits < 64 && !(-1 << (bits - 1)..1 << bits).contains(&value) {
            return Err(self.fault(start, format_args!("{} does not fit in {bits} bits", self.since(start))));
        }
        Ok(value)
    }
}

/// The number in a value that is neither floating nor a reference.
pub fn integral(value: &Value) -> Option<i64> {
    Some(match *value {
        Value::Byte(value) => value.into(),
        Value::Short(value) => value.into(),
        Value::Char(value) => value.into(),
        Value::Int(value) => value.into(),
        Value::Long(value) => value,
        Value::Boolean(value) => value.into(),
        _ => return None,
    })
}

fn without_sign(word: &str) -> (bool, &str) {
    word.strip_prefix('-').map_or((false, word), |digits| (true, digits))
}

fn without_hex_prefix(digits: &str) -> Option<&str> {
    digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"))
}

/// Reads an integer as Java writes it, but for the suffixes `t` and `s`. The error is the width that it
/// overflows. As in smali, the top bit may be given as a digit: `0xfft` is -1.
fn integer(word: &str) -> Option<Result<Value, u32>> {
    let (is_negative, digits) = without_sign(word);
    let (digits, bits) = match digits.as_bytes().last()? | 0x20 {
        b't' => (&digits[..digits.len() - 1], 8),
        b's' => (&digits[..digits.len() - 1], 16),
        b'l' => (&digits[..digits.len() - 1], 64),
        _ => (digits, 32),
    };
    let (digits, radix) = match without_hex_prefix(digits) {
        Some(digits) => (digits, 16),
        None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    if digits.is_empty() || !digits.bytes().all(|digit| char::from(digit).is_digit(radix)) {
        return None;
    }
    // An `int` in decimal is meant as a quantity, never as a pattern of bits.
    let is_signed = is_negative || radix == 10 && bits >= 32;
    let most = if is_signed { (1 << (bits - 1)) - u64::from(!is_negative) } else { u64::MAX >> (64 - bits) };
    let size = u64::from_str_radix(digits, radix).ok().filter(|&size| size <= most);
    Some(size.ok_or(bits).map(|size| {
        let value = if is_negative { size.wrapping_neg() } else { size };
        match bits {
            8 => Value::Byte(value as i8),
            16 => Value::Short(value as i16),
            32 => Value::Int(value as i32),
            _ => Value::Long(value as i64),
        }
    }))
}

fn floating(word: &str) -> Option<Value> {
    let number = word.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(word);
    let is_single = word.ends_with(['f', 'F']);
    let (is_negative, digits) = without_sign(number);
    if let Some(digits) = without_hex_prefix(digits) {
        let value = hex_floating(digits)? * if is_negative { -1.0 } else { 1.0 };
        return Some(if is_single { Value::Float(value as f32) } else { Value::Double(value) });
    }
    // Digits alone, such as `09`, are a faulty integer.
    if number == word && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'+') {
        return None;
    }
    if is_single { number.parse().ok().map(Value::Float) } else { number.parse().ok().map(Value::Double) }
}

/// Reads `1.8p-3`.
fn hex_floating(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent =
        i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::from(u8::try_from(fraction.len()).ok()?);
    // In two steps, since the whole power can lie outside the range of a double.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
