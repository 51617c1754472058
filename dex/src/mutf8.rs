//! Modified UTF-8, the encoding of DEX strings: UTF-16 units of one to three bytes, with NUL as `C0 80`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

/// A string as DEX stores it, without its length or terminator. It may hold lone surrogates.
///
/// Strings are ordered by UTF-16 unit, as a file's string table is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mutf8<'a>(pub &'a [u8]);

impl<'a> Mutf8<'a> {
    /// Encodes Rust text. Most text is the same in both encodings.
    pub fn encode(text: &str) -> Cow<'_, [u8]> {
        if text.bytes().all(|byte| byte != 0 && byte < 0xf0) {
            Cow::Borrowed(text.as_bytes())
        } else {
            Cow::Owned(Self::encode_units(text.encode_utf16()))
        }
    }

    /// Encodes UTF-16 units.
    pub fn encode_units(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
        let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
        let mut bytes = Vec::new();
        for unit in units {
            match unit {
                1..0x80 => bytes.push(unit as u8),
                0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
                _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
            }
        }
        bytes
    }

    /// The UTF-16 units. Malformed bytes give some unit; they never fail.
    pub fn units(self) -> impl Iterator<Item = u16> + Clone + 'a {
        let mut bytes = self.0.iter().map(|&byte| u16::from(byte));
        std::iter::from_fn(move || {
            let lead = bytes.next()?;
            let mut tail = || bytes.next().unwrap_or(0) & 0x3f;
            Some(match lead {
                ..0xc0 => lead,
                0xc0..0xe0 => (lead & 0x1f) << 6 | tail(),
                _ => lead << 12 | tail() << 6 | tail(),
            })
        })
    }

    /// The length in UTF-16 units.
    pub fn unit_count(self) -> usize {
        if self.0.is_ascii() { self.0.len() } else { self.units().count() }
    }

    /// The string as Rust text, with U+FFFD for a lone surrogate.
    pub fn to_str(self) -> Cow<'a, str> {
        match str::from_utf8(self.0) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => Cow::Owned(String::from_utf16_lossy(&self.units().collect::<Vec<_>>())),
        }
    }
}

impl Ord for Mutf8<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        // Bytes sort as their units do, except that NUL's lead byte must come first.
        let (ours, theirs) = (self.0, other.0);
        let words = ours.as_chunks::<8>().0.iter().zip(theirs.as_chunks::<8>().0);
        let same = 8 * words.take_while(|(a, b)| a == b).count();
        let rank = |byte: &u8| if *byte == 0xc0 { 0 } else { *byte };
        ours[same..].iter().map(rank).cmp(theirs[same..].iter().map(rank))
    }
}

impl PartialOrd for Mutf8<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Compares bytes, which is right for text without NUL or supplementary characters.
impl PartialEq<&str> for Mutf8<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl fmt::Display for Mutf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl fmt::Debug for Mutf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nul_and_supplementary_characters_round_trip() {
        let bytes = Mutf8::encode("a\0é😀");
        assert_eq!(*bytes, *b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80");
        assert_eq!(Mutf8(&bytes).to_str(), "a\0é😀");
        assert_eq!(Mutf8(&bytes).unit_count(), 5);
    }

    #[test]
    fn strings_sort_by_utf16_unit() {
        let sorted =
            ["", "\0", "\u{1}", "long prefix", "long prefix\0", "long prefixa", "é", "😀", "\u{ffff}"];
        let encoded = sorted.map(Mutf8::encode);
        assert!(encoded.is_sorted_by(|a, b| Mutf8(a) < Mutf8(b)));
    }
}
