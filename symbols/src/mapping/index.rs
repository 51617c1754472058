//! Where each class lies in a mapping's text. Finding that out reads only the class lines.

use std::path::Path;

use foldhash::{HashMap, HashMapExt};
use proguard::ProguardRecord;

use super::members::Note;
use crate::{Error, limits};

/// A class line and the text under it.
pub struct Section<'t> {
    pub real: &'t str,
    pub obfuscated: &'t str,
    pub body: &'t str,
}

impl<'t> Section<'t> {
    /// The file that R8 noted directly under the class line.
    fn source_file(&self) -> Option<&'t str> {
        let comments = self.body.lines().map_while(|line| line.trim_ascii_start().strip_prefix('#'));
        comments.map(Note::parse).find_map(|note| match note {
            Note::SourceFile { name } => Some(name),
            _ => None,
        })
    }
}

/// The classes of a mapping, and its header.
pub struct Index<'t> {
    path: &'t Path,
    text: &'t str,
    pub sections: Vec<Section<'t>>,
    by_obfuscated: HashMap<&'t str, usize>,
    source_files: HashMap<&'t str, &'t str>,
    pub map_id: Option<&'t str>,
    /// From format 2.2 on, R8 notes each changed signature, and what holds for a method under its first line alone.
    pub notes_are_per_method: bool,
}

impl<'t> Index<'t> {
    pub fn new(bytes: &'t [u8], path: &'t Path) -> Result<Self, Error> {
        if bytes.len() > limits::MAPPING_BYTES {
            let cause = format!("a mapping may have at most {} MiB", limits::MAPPING_BYTES >> 20);
            return Err(Error::Mapping { path: path.to_owned(), cause });
        }
        let text = str::from_utf8(bytes).map_err(|error| Error::MappingLine {
            path: path.to_owned(),
            line: line_number(bytes, error.valid_up_to()),
            cause: "not UTF-8 text, so not an R8 or ProGuard mapping".into(),
        })?;
        let text = text.trim_start_matches('\u{feff}');

        let line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
        let class_starts: Vec<usize> = std::iter::once(0)
            .chain(line_starts)
            .filter(|&at| text.as_bytes().get(at).is_some_and(|first| !b" \t\r\n#".contains(first)))
            .chain([text.len()])
            .collect();
        let mut index = Self {
            path,
            text,
            sections: Vec::with_capacity(class_starts.len()),
            by_obfuscated: HashMap::with_capacity(class_starts.len()),
            source_files: HashMap::new(),
            map_id: None,
            notes_are_per_method: false,
        };
        index.read_header(&text[..class_starts[0]])?;
        for &[start, end] in class_starts.array_windows() {
            index.add_class(&text[start..end])?;
        }
        Ok(index)
    }

    fn read_header(&mut self, header: &'t str) -> Result<(), Error> {
        for line in header.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let Some(comment) = line.strip_prefix('#').map(str::trim_start) else {
                return Err(self.not_a_class(line));
            };
            if let Some(id) = comment.strip_prefix("pg_map_id:") {
                self.map_id = Some(id.trim_start());
            } else if let Note::Format { version } = Note::parse(comment) {
                self.notes_are_per_method = version >= "2.2";
            }
        }
        Ok(())
    }

    fn add_class(&mut self, text: &'t str) -> Result<(), Error> {
        let (line, body) = text.split_once('\n').unwrap_or((text, ""));
        let Ok(ProguardRecord::Class { original: real, obfuscated }) =
            ProguardRecord::try_parse(line.trim_end().as_bytes())
        else {
            return Err(self.not_a_class(line));
        };
        if let Some(earlier) = self.by_obfuscated.insert(obfuscated, self.sections.len())
            && let other = self.sections[earlier].real
            && other != real
        {
            let cause = format!("`{obfuscated}` already stands for `{other}`; were two mappings joined?");
            return Err(self.error(line, cause));
        }
        let section = Section { real, obfuscated, body };
        if let Some(file) = section.source_file() {
            self.source_files.insert(real, file);
        }
        self.sections.push(section);
        Ok(())
    }

    /// R8 writes only a header when it changed nothing. Anything else without a class is no mapping.
    pub fn require_classes(&self) -> Result<(), Error> {
        if self.sections.is_empty() && self.map_id.is_none() {
            let cause = "names no class; is this an R8 or ProGuard mapping?".into();
            return Err(Error::Mapping { path: self.path.to_owned(), cause });
        }
        Ok(())
    }

    /// The position in `sections` of the class that the app calls `obfuscated`.
    pub fn find(&self, obfuscated: &str) -> Option<usize> {
        self.by_obfuscated.get(obfuscated).copied()
    }

    /// The real name of the class that the app calls `obfuscated`.
    pub fn real_class(&self, obfuscated: &str) -> Option<&'t str> {
        self.find(obfuscated).map(|section| self.sections[section].real)
    }

    /// The file that the mapping notes for a class, by its real name.
    pub fn source_file(&self, real: &str) -> Option<&'t str> {
        self.source_files.get(real).copied()
    }

    fn not_a_class(&self, line: &'t str) -> Error {
        let doubt = if self.sections.is_empty() { "; is this an R8 or ProGuard mapping?" } else { "" };
        self.unexpected(line, "`real.Class -> obfuscated.Class:`", doubt)
    }

    /// An error for a `line` of this text that is not what was `expected`.
    pub fn unexpected(&self, line: &'t str, expected: &str, hint: &str) -> Error {
        let shown: String = line.trim().chars().take(80).flat_map(char::escape_debug).collect();
        self.error(line, format!("expected {expected}, found `{shown}`{hint}"))
    }

    fn error(&self, line: &'t str, cause: String) -> Error {
        let offset = line.as_ptr().addr() - self.text.as_ptr().addr();
        Error::MappingLine {
            path: self.path.to_owned(),
            line: line_number(self.text.as_bytes(), offset),
            cause,
        }
    }
}

fn line_number(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset]).count()
}
