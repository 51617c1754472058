//! A file's layout, names and flags, after ART's dex_file_verifier.cc. Parsing has already checked the order
//! and the indices of the id tables.

mod classes;
mod items;
mod names;

use crate::format::{MapItem, Section, Span};
use crate::read::{Budget, Cursor, DexFile};
use crate::{Error, PoolKind, Result, Version};

/// The first fault for which ART refuses a file. `files` are the members of a container, or one plain file.
pub fn check_structure(files: &[DexFile<'_>]) -> Result<()> {
    let budget = Budget::for_file(files.first().map_or(&[], |file| file.bytes));
    files.iter().try_for_each(|file| {
        file.check_checksum()?;
        let layout = || Layout { file, budget: &budget, starts: Vec::new(), pointers: Vec::new() }.check();
        let (layout, contents) =
            rayon::join(layout, || names::check(file).and_then(|()| classes::check(file)));
        layout.and(contents)
    })
}

fn require(holds: bool, offset: usize, message: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::at(offset, message)) }
}

/// A walk over every section that the map lists.
struct Layout<'l> {
    file: &'l DexFile<'l>,
    budget: &'l Budget,
    /// Where the items of each section start, ascending.
    starts: Vec<(Section, Vec<u32>)>,
    /// Each offset that an item holds: where it lies, its value, and what it must point to.
    pointers: Vec<(u32, u32, Section)>,
}

impl Layout<'_> {
    fn check(mut self) -> Result<()> {
        self.header()?;
        let mut end = 0;
        for &item in &self.file.map {
            end = self.section(item, end)?;
        }
        for &(at, offset, section) in &self.pointers {
            let starts = self.starts.iter().find(|(kind, _)| *kind == section);
            let name = section.name().unwrap_or_default();
            let hits = starts.is_some_and(|(_, starts)| starts.binary_search(&offset).is_ok());
            require(hits, at as usize, format_args!("no {name} starts at offset {offset:#x}"))?;
        }
        Ok(())
    }

    fn is_container(&self) -> bool {
        self.file.version == Version::V041
    }

    /// `CheckHeader` and `CheckMap`.
    fn header(&self) -> Result<()> {
        let DexFile { header, header_offset: at, map, bytes, pools, .. } = self.file;
        let (size, stated) = (bytes.len(), header.file_size as usize);
        let message = format_args!("the file has {size} bytes, but its header says {stated}");
        require(self.is_container() || size == stated, *at, message)?;
        for Span { size, offset } in [header.link, header.data] {
            let is_sound = (size != 0 || offset == 0) && (offset as usize) < bytes.len();
            require(is_sound, *at, "the header misplaces the link or data section")?;
        }
        for kind in [PoolKind::Type, PoolKind::Proto] {
            let message = format_args!("there are over {} {}s", kind.capacity(), kind.name());
            require(pools.counts().of(kind) <= kind.capacity(), *at, message)?;
        }
        let stated = [
            (Section::HEADER, Span { size: 1, offset: *at as u32 }),
            (Section::MAP_LIST, Span { size: 1, offset: header.map_off }),
            (Section::STRING_IDS, header.string_ids),
            (Section::TYPE_IDS, header.type_ids),
            (Section::PROTO_IDS, header.proto_ids),
            (Section::FIELD_IDS, header.field_ids),
            (Section::METHOD_IDS, header.method_ids),
            (Section::CLASS_DEFS, header.class_defs),
        ];
        for (section, span) in stated {
            let item = map.iter().find(|item| item.kind == section.0);
            let mapped = item.map_or_default(|item| Span { size: item.size, offset: item.offset });
            let name = section.name().unwrap_or_default();
            require(mapped == span, *at, format_args!("the header and the map disagree on the {name}s"))?;
        }
        Ok(())
    }

    /// Walks a section that follows the byte at `end`, and gives its own end (`CheckIntraSection`).
    fn section(&mut self, item: MapItem, end: usize) -> Result<usize> {
        let (section, start, header) = (Section(item.kind), item.offset as usize, &self.file.header);
        let at = header.map_off as usize;
        let Some(name) = section.name() else {
            return Err(Error::at(at, format_args!("the map lists the unknown type {:#x}", item.kind)));
        };
        let is_new = self.starts.iter().all(|(kind, _)| *kind != section);
        require(is_new, at, format_args!("the map lists the {name}s twice"))?;
        let mut cursor = Cursor { bytes: self.file.bytes, offset: start };
        // The members of a container lie among each other, and share sections.
        if !self.is_container() {
            require(start >= end, at, format_args!("the {name}s overlap the section before them"))?;
            cursor.offset = end;
            padding(&mut cursor, start)?;
        }
        let mut starts = Vec::with_capacity(cursor.fitting(item.size, 1)?);
        for _ in 0..item.size {
            let aligned = cursor.offset.next_multiple_of(section.alignment());
            padding(&mut cursor, aligned)?;
            starts.push(aligned as u32);
            self.item(section, &mut cursor)?;
        }
        self.budget.spend((cursor.offset - start) / 8)?;
        self.starts.push((section, starts));
        let data = header.data.offset as usize..header.data.offset as usize + header.data.size as usize;
        let is_placed = section.0 <= Section::MAP_LIST.0 || data.start <= start && cursor.offset <= data.end;
        require(
            is_placed || self.is_container(),
            at,
            format_args!("the {name}s lie outside the data section"),
        )?;
        Ok(cursor.offset)
    }
}

/// Skips to the offset `to`, over bytes that must be zero.
fn padding(cursor: &mut Cursor<'_>, to: usize) -> Result<()> {
    let at = cursor.offset;
    require(cursor.take(to - at)?.iter().all(|&byte| byte == 0), at, "padding is not zero")
}
