//! Reading a symbol file. Opening it finds the sections; a record is decoded when asked for.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dexlathe_files::Input;

use super::*;
use crate::mapping::Text;
use crate::{Error, Mapping, MethodName};

/// An open symbol file.
#[derive(Clone, Debug)]
pub struct Symbols {
    path: PathBuf,
    input: Arc<Input>,
    build_id: [u8; 16],
    methods: Section,
    sites: Section,
    dex_methods: Option<Section>,
    /// The blocks and their lines.
    pub(super) coverage: Option<(Section, Section)>,
    strings: Section,
    mapping: Section,
}

#[derive(Clone, Debug)]
pub(super) struct Section {
    bytes: Range<usize>,
    record_bytes: usize,
}

impl Symbols {
    /// Whether a file that starts with these bytes is a symbol file.
    pub fn recognises(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// Opens the symbol file at `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let input = Input::open(path)?;
        let refuse = |cause: &str| Error::Symbols { path: path.to_owned(), cause: cause.to_owned() };
        let truncated = || refuse("this symbol file is cut short; copy it again");

        let mut rest = input.strip_prefix(MAGIC).ok_or_else(|| {
            refuse("not a symbol file; `dexlathe instrument` writes one beside its output, as OUT.symbols")
        })?;
        let version = u32::from_le_bytes(take(&mut rest).ok_or_else(truncated)?);
        if version != VERSION {
            return Err(refuse(&format!(
                "this symbol file has version {version}, and needs a newer dexlathe"
            )));
        }
        let build_id = take(&mut rest).ok_or_else(truncated)?;
        let mut sections = Vec::new();
        while !rest.is_empty() {
            sections.push(next_section(&mut rest, input.len()).ok_or_else(truncated)?);
        }
        let section = |tag: [u8; 4], least_record_bytes: usize| {
            let (_, section) = sections.iter().find(|(own, _)| *own == tag).ok_or_else(truncated)?;
            if section.record_bytes < least_record_bytes {
                return Err(refuse(&format!(
                    "the {} section of this symbol file is damaged",
                    tag.escape_ascii()
                )));
            }
            Ok(section.clone())
        };
        Ok(Self {
            methods: section(METHODS, METHOD_WORDS * 4)?,
            sites: section(SITES, SITE_WORDS * 4)?,
            dex_methods: (sections.iter().any(|(tag, _)| *tag == DEX_METHODS))
                .then(|| section(DEX_METHODS, DEX_METHOD_WORDS * 4))
                .transpose()?,
            coverage: if sections.iter().any(|(tag, _)| *tag == BLOCKS) {
                Some((section(BLOCKS, BLOCK_WORDS * 4)?, section(LINES, LINE_WORDS * 4)?))
            } else {
                None
            },
            strings: section(STRINGS, 1)?,
            mapping: section(MAPPING, 1)?,
            path: path.to_owned(),
            input: Arc::new(input),
            build_id,
        })
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The id of the instrumented build, which its captures repeat.
    pub fn build_id(&self) -> [u8; 16] {
        self.build_id
    }

    /// How many method ids there are.
    pub fn method_count(&self) -> usize {
        self.methods.bytes.len() / self.methods.record_bytes
    }

    /// How many site ids there are.
    pub fn site_count(&self) -> usize {
        self.sites.bytes.len() / self.sites.record_bytes
    }

    /// The method with this id, unless there is none or its record is damaged.
    pub fn method(&self, id: MethodId) -> Option<MethodSymbol<'_>> {
        let [frame @ .., probing] = self.record::<METHOD_WORDS>(&self.methods, id.0)?;
        let probing = *Probing::ALL.get(probing as usize)?;
        Some(MethodSymbol { start: self.frame(frame)?, probing })
    }

    /// The site with this id, unless there is none or its record is damaged.
    pub fn site(&self, id: SiteId) -> Option<SiteSymbol<'_>> {
        let [frame @ .., container, type_name, kind, bytes] = self.record::<SITE_WORDS>(&self.sites, id.0)?;
        Some(SiteSymbol {
            container: MethodId(container),
            frame: self.frame(frame)?,
            type_name: self.string(type_name)?,
            size: *[Size::Exact(bytes), Size::AtLeast(bytes), Size::Array].get(kind as usize)?,
        })
    }

    /// How many [`DexMethod`]s there are. Only a field build has any.
    pub fn dex_method_count(&self) -> usize {
        self.dex_methods.as_ref().map_or(0, |table| table.bytes.len() / table.record_bytes)
    }

    /// The one at this position, unless there is none or its record is damaged.
    pub fn dex_method(&self, at: u32) -> Option<DexMethod<'_>> {
        let [class, name, types, file, low, high] = self.record(self.dex_methods.as_ref()?, at)?;
        Some(DexMethod {
            class: self.string(class)?,
            name: self.string(name)?,
            types: self.string(types)?,
            file: Some(self.string(file)?).filter(|file| !file.is_empty()),
            lines: (low <= high).then_some([low, high]),
        })
    }

    /// The mapping that the app was instrumented with; an empty one if there was none.
    pub fn mapping(&self) -> Result<Mapping, Error> {
        Mapping::parse(self.mapping_text())
    }

    pub(crate) fn mapping_text(&self) -> Text {
        Text { path: self.path.clone(), storage: self.input.clone(), range: self.mapping.bytes.clone() }
    }

    pub(super) fn record<const WORDS: usize>(&self, table: &Section, id: u32) -> Option<[u32; WORDS]> {
        let record = self.input[table.bytes.clone()].chunks_exact(table.record_bytes).nth(id as usize)?;
        record.as_chunks().0.first_chunk().map(|words| words.map(u32::from_le_bytes))
    }

    pub(super) fn frame(&self, [class, name, parameters, file, line]: [u32; 5]) -> Option<Frame<'_>> {
        Some(Frame {
            method: MethodName {
                class: self.string(class)?,
                name: self.string(name)?,
                parameters: self.string(parameters)?,
            },
            file: Some(self.string(file)?).filter(|file| !file.is_empty()),
            line: (line > 0).then_some(line),
        })
    }

    pub(super) fn string(&self, offset: u32) -> Option<&str> {
        str::from_utf8(string_at(&self.input[self.strings.bytes.clone()], offset)?).ok()
    }
}

pub(super) fn string_at(strings: &[u8], offset: u32) -> Option<&[u8]> {
    let mut rest = strings.get(offset as usize..)?;
    let length = u32::from_le_bytes(take(&mut rest)?);
    rest.get(..length as usize)
}

fn next_section(rest: &mut &[u8], file_bytes: usize) -> Option<([u8; 4], Section)> {
    let tag = take(rest)?;
    let record_bytes = u32::from_le_bytes(take(rest)?) as usize;
    let length = u64::from_le_bytes(take(rest)?).try_into().ok()?;
    let start = file_bytes - rest.len();
    *rest = rest.get(length..)?;
    Some((tag, Section { bytes: start..start + length, record_bytes }))
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    let (first, after) = rest.split_first_chunk()?;
    *rest = after;
    Some(*first)
}
