//! UTF-8 being written. It avoids `fmt`, which would take most of the time.

use dexlathe_dex::Mutf8;

const DIGITS: &[u8; 16] = b"0123456789abcdef";

pub struct Text<'b> {
    bytes: &'b mut Vec<u8>,
    /// How many levels lines are indented by.
    pub depth: usize,
}

impl<'b> Text<'b> {
    pub fn new(bytes: &'b mut Vec<u8>) -> Self {
        Self { bytes, depth: 0 }
    }

    #[inline]
    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.bytes.extend_from_slice(text.as_ref());
        self
    }

    /// Starts a line with `text`.
    #[inline]
    pub fn line(&mut self, text: &str) -> &mut Self {
        for _ in 0..self.depth {
            self.put("    ");
        }
        self.put(text)
    }

    /// Ends a line.
    #[inline]
    pub fn end(&mut self) {
        self.bytes.push(b'\n');
    }

    #[inline]
    pub fn decimal(&mut self, value: u32) -> &mut Self {
        self.digits::<10>(value.into())
    }

    #[inline]
    pub fn hex(&mut self, value: u32) -> &mut Self {
        self.digits::<16>(value.into())
    }

    /// Writes `0x2a` or `-0x1`.
    pub fn signed(&mut self, value: i64) -> &mut Self {
        if value < 0 {
            self.put("-");
        }
        self.put("0x").digits::<16>(value.unsigned_abs())
    }

    #[inline]
    fn digits<const RADIX: u64>(&mut self, mut value: u64) -> &mut Self {
        let start = self.bytes.len();
        loop {
            self.bytes.push(DIGITS[(value % RADIX) as usize]);
            value /= RADIX;
            if value == 0 {
                self.bytes[start..].reverse();
                return self;
            }
        }
    }

    /// Writes a string in double quotes, in ASCII.
    pub fn quoted(&mut self, text: Mutf8<'_>) -> &mut Self {
        self.put("\"");
        // Without a branch for each byte, the check is vectorised.
        if text.0.iter().fold(true, |so_far, &byte| so_far & is_literal(byte)) {
            self.put(text.0);
        } else {
            text.units().for_each(|unit| self.escaped(unit));
        }
        self.put("\"")
    }

    /// Writes one unit of a string or a character.
    pub fn escaped(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(byte) if is_literal(byte) => self.put([byte]),
            Ok(byte @ (b'"' | b'\'' | b'\\')) => self.put([b'\\', byte]),
            Ok(b'\n') => self.put("\\n"),
            Ok(b'\r') => self.put("\\r"),
            Ok(b'\t') => self.put("\\t"),
            _ => self.unicode_escape(unit),
        };
    }

    pub fn unicode_escape(&mut self, unit: u16) -> &mut Self {
        self.put("\\u").put([12, 8, 4, 0].map(|shift| DIGITS[usize::from(unit >> shift & 0xf)]))
    }

    /// Adds a comment to the line. Whatever is in `text`, it stays a comment.
    pub fn comment(&mut self, text: &str) {
        self.put("    # ").put(text.replace(char::is_control, "\u{fffd}"));
    }
}

#[inline]
fn is_literal(byte: u8) -> bool {
    (b' '..0x7f).contains(&byte) & (byte != b'"') & (byte != b'\'') & (byte != b'\\')
}
