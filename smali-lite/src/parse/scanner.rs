//! Moving through text, and saying where it is wrong.

use std::fmt::Display;
use std::ops::Range;

use crate::syntax::is_name_byte;

pub type Parsed<T> = Result<T, Box<Fault>>;

/// What is wrong with some bytes of a source.
pub struct Fault {
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

impl Fault {
    #[cold]
    pub fn new(span: Range<usize>, message: impl Display) -> Box<Self> {
        Box::new(Self { span, message: message.to_string(), hint: None })
    }

    pub fn hint(mut self: Box<Self>, hint: impl Display) -> Box<Self> {
        self.hint = Some(hint.to_string());
        self
    }

    /// Offers the one of `known` that is most like `word`, if any is close.
    pub fn suggest<'k>(self: Box<Self>, word: &str, known: impl IntoIterator<Item = &'k str>) -> Box<Self> {
        let word = shortened(word).to_lowercase();
        let distances = known.into_iter().map(|known| (strsim::osa_distance(&word, shortened(known)), known));
        match distances.min().filter(|&(distance, _)| distance <= word.len().div_ceil(3)) {
            Some((_, closest)) => self.hint(format_args!("did you mean `{closest}`?")),
            None => self,
        }
    }
}

/// As much of a word as a message can show.
pub fn shortened(word: &str) -> &str {
    &word[..word.floor_char_boundary(60)]
}

#[derive(Clone)]
pub struct Scanner<'t> {
    text: &'t str,
    /// The offset of the next byte.
    pub at: usize,
    /// The latest run of space and comments.
    gap: Range<usize>,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: text.len() - text.trim_start_matches('\u{feff}').len(), gap: 0..0 }
    }

    /// What has not been read.
    #[inline]
    pub fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// What has been read from `start` on.
    #[inline]
    pub fn since(&self, start: usize) -> &'t str {
        &self.text[start..self.at]
    }

    /// Skips space and comments, and gives the byte after them.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        match self.rest().first() {
            Some(&byte) if byte > b'#' => Some(byte),
            _ => self.skip_gap(),
        }
    }

    fn skip_gap(&mut self) -> Option<u8> {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        let next = loop {
            match bytes.get(at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => at += 1,
                Some(b'#') => {
                    at = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end)
                }
                next => break next.copied(),
            }
        };
        if at != self.at {
            (self.gap, self.at) = (self.at..at, at);
        }
        next
    }

    /// Skips to the next token, and gives its offset.
    #[inline]
    pub fn start(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// Reads `token` if it is next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek();
        let is_next = self.rest().starts_with(token.as_bytes());
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("`{token}`"))) }
    }

    /// Reads bytes from here on while they belong. `belongs` must treat all that are not ASCII alike.
    #[inline]
    pub fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'t str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
        self.since(start)
    }

    /// Reads a keyword or a mnemonic, which may be empty.
    #[inline]
    pub fn word(&mut self) -> &'t str {
        self.peek();
        self.take_while(|byte| is_name_byte(byte) || byte == b'/')
    }

    /// Reads a directive, if one is next. Those of two words come as `(".end", "method")`.
    pub fn directive(&mut self) -> (&'t str, &'t str) {
        let start = self.start();
        if !self.eat(".") {
            return ("", "");
        }
        self.take_while(is_name_byte);
        let first = self.since(start);
        if !matches!(first, ".end" | ".restart") {
            return (first, "");
        }
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
        (first, self.take_while(is_name_byte))
    }

    /// Reads this directive if it is next.
    pub fn eat_directive(&mut self, first: &str, second: &str) -> bool {
        let start = self.start();
        let is_next = self.directive() == (first, second);
        if !is_next {
            self.at = start;
        }
        is_next
    }

    /// A fault in what has been read from `start` on.
    #[cold]
    pub fn fault(&self, start: usize, message: impl Display) -> Box<Fault> {
        Fault::new(start..self.at, message)
    }

    /// The fault of what is next, in a statement that needs `wanted`. If the line has ended, it lies there.
    #[cold]
    pub fn expected(&mut self, wanted: impl Display) -> Box<Fault> {
        self.peek();
        if self.gap.end == self.at && self.text[self.gap.clone()].contains(['\n', '\r']) {
            return Fault::new(
                self.gap.start..self.gap.start,
                format_args!("expected {wanted}, but the line ends"),
            );
        }
        self.unexpected(self.at, wanted)
    }

    /// The fault of the token at `start`, where `wanted` belongs.
    #[cold]
    pub fn unexpected(&self, start: usize, wanted: impl Display) -> Box<Fault> {
        let rest = shortened(&self.text[start..]);
        let Some(first) = rest.chars().next() else {
            let end = self.text.trim_end().len();
            return Fault::new(end..end, format_args!("expected {wanted}, but the file ends"));
        };
        let ends = |(_, next): &(usize, char)| next.is_whitespace() || matches!(next, ',' | '}');
        let found = &rest[..rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(end, _)| end)];
        let fault =
            Fault::new(start..start + found.len(), format_args!("expected {wanted}, found `{found}`"));
        match first {
            '/' => fault.hint("comments start with `#`"),
            '\u{2018}'..='\u{201d}' => fault.hint("this is a typographic quote; use a plain one"),
            _ if !first.is_ascii_graphic() => {
                fault.hint(format_args!("the character is U+{:04X}", u32::from(first)))
            }
            _ => fault,
        }
    }
}
