//! Finding frames and class names in lines of text, whatever a logger put around them.

use std::ops::Range;

/// Text from a web page, such as a store's crash reports, has no-break spaces.
const SPACES: [char; 3] = [' ', '\t', '\u{a0}'];

/// A line such as `E AndroidRuntime: \tat a.b.c(SourceFile:12)`.
#[derive(Debug, PartialEq)]
pub struct FrameLine<'a> {
    /// What comes before `at`.
    pub margin: &'a str,
    /// From `at` to the class, with any `loader/module/`.
    pub lead: &'a str,
    pub class: &'a str,
    pub method: &'a str,
    pub file: &'a str,
    pub position: Option<u32>,
    /// What comes after the closing parenthesis.
    pub tail: &'a str,
}

impl<'a> FrameLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let starts_word = |&at: &usize| !line[..at].ends_with(char::is_alphanumeric);
        let mut candidates = memchr::memchr_iter(b'a', line.as_bytes()).filter(starts_word);
        candidates.find_map(|at| Self::parse_at(line, at))
    }

    fn parse_at(line: &'a str, at: usize) -> Option<Self> {
        let name = line[at..].strip_prefix("at")?.strip_prefix(SPACES)?.trim_start();
        let (path, rest) = name.split_at(name.find(|c| c == '(' || SPACES.contains(&c))?);
        let source = rest.trim_start().strip_prefix('(')?;
        let (source, tail) = source.split_at(source.find(['(', ')'])?);
        let class_start = path.rfind('/').map_or(0, |slash| slash + 1);
        let (class, method) = path[class_start..].rsplit_once('.')?;
        let numbered = source.rsplit_once(':').and_then(|(file, number)| Some((file, number.parse().ok()?)));
        Some(Self {
            margin: &line[..at],
            lead: &line[at..line.len() - name.len() + class_start],
            class,
            method,
            file: numbered.map_or(source, |(file, _)| file),
            position: numbered.map(|(_, position)| position),
            tail: tail.strip_prefix(')')?,
        })
    }
}

/// The words of `line` that stand where `Throwable` prints a class, or where a thread dump names a lock's.
pub fn class_names(line: &str) -> impl Iterator<Item = Range<usize>> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '.' | '$' | '_' | '-');
    let mut next = 0;
    let words = std::iter::from_fn(move || {
        let start = next + line[next..].find(is_name)?;
        next = line[start..].find(|c| !is_name(c)).map_or(line.len(), |length| start + length);
        Some(start..next)
    });
    words.filter(|word| {
        let (before, after) = (&line[..word.start], &line[word.end..]);
        let introduced = before.ends_with(SPACES) && before.trim_end().ends_with([':', '"']);
        let thrown = (introduced || before.trim_start().is_empty())
            && (after.starts_with(':') || after.trim_start().is_empty());
        let locked = before.strip_suffix(SPACES).is_some_and(|before| before.ends_with("(a"));
        thrown || locked && after.starts_with(')')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_found_behind_a_margin() {
        let frame = FrameLine::parse("W chat at 9: \tat app//a.b.<init>(Unknown Source:12) ~[x]").unwrap();
        let expected = FrameLine {
            margin: "W chat at 9: \t",
            lead: "at app//",
            class: "a.b",
            method: "<init>",
            file: "Unknown Source",
            position: Some(12),
            tail: " ~[x]",
        };
        assert_eq!(frame, expected);
        assert_eq!(FrameLine::parse("cat a.b(c)"), None);
    }

    #[test]
    fn classes_are_found_only_where_java_prints_them() {
        let found = |line: &'static str| class_names(line).map(|word| &line[word]).collect::<Vec<_>>();
        assert_eq!(found("Caused by: a.b: c.d: not e.f"), ["a.b", "c.d"]);
        assert_eq!(found("Exception in thread \"main\" a.b"), ["a.b"]);
        assert_eq!(found("  - locked <0x0f> (a a.b)"), ["a.b"]);
    }
}
