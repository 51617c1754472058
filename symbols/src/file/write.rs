//! Writing a symbol file from chunks that were filled in parallel.

use std::hash::BuildHasher;
use std::io::{self, BufWriter, Write};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::read::string_at;
use super::*;
use crate::Mapping;

/// Consecutive methods and consecutive sites, such as those of one class.
#[derive(Debug, Default)]
pub struct Chunk {
    methods: Vec<[u32; METHOD_WORDS]>,
    sites: Vec<[u32; SITE_WORDS]>,
    dex_methods: Vec<[u32; DEX_METHOD_WORDS]>,
    pub(super) blocks: Vec<[u32; BLOCK_WORDS]>,
    pub(super) lines: Vec<[u32; LINE_WORDS]>,
    strings: Vec<u8>,
    /// With their hashes.
    offsets: HashTable<(u32, u32)>,
    /// The strings of the last frame, which the next mostly repeats.
    last_frame: Option<[u32; 4]>,
}

impl Chunk {
    /// Adds the method with the next id.
    pub fn push_method(&mut self, method: MethodSymbol) {
        let [class, name, parameters, file, line] = self.frame(method.start);
        self.methods.push([class, name, parameters, file, line, method.probing.number().into()]);
    }

    /// Adds the site with the next id. Its container's id counts from the start of the file.
    pub fn push_site(&mut self, site: SiteSymbol) {
        let [class, name, parameters, file, line] = self.frame(site.frame);
        let type_name = self.intern(site.type_name);
        let (kind, bytes) = match site.size {
            Size::Exact(bytes) => (0, bytes),
            Size::AtLeast(bytes) => (1, bytes),
            Size::Array => (2, 0),
        };
        self.sites.push([class, name, parameters, file, line, site.container.0, type_name, kind, bytes]);
    }

    /// Adds a method by which a field build's stacks are named.
    pub fn push_dex_method(&mut self, method: DexMethod) {
        let strings = [method.class, method.name, method.types, method.file.unwrap_or_default()];
        let [class, name, types, file] = strings.map(|string| self.intern(string));
        let [low, high] = method.lines.unwrap_or([1, 0]);
        self.dex_methods.push([class, name, types, file, low, high]);
    }

    pub(super) fn frame(&mut self, Frame { method, file, line }: Frame) -> [u32; 5] {
        let strings = [method.class, method.name, method.parameters, file.unwrap_or_default()];
        let offsets @ [class, name, parameters, file] = std::array::from_fn(|at| {
            let last = self.last_frame.map(|last| last[at]);
            let same = last.filter(|&last| string_at(&self.strings, last) == Some(strings[at].as_bytes()));
            same.unwrap_or_else(|| self.intern(strings[at]))
        });
        self.last_frame = Some(offsets);
        [class, name, parameters, file, line.unwrap_or(0)]
    }

    pub(super) fn intern(&mut self, string: &str) -> u32 {
        let (strings, sought) = (&self.strings, string.as_bytes());
        let hash = FixedState::default().hash_one(sought) as u32;
        // The table takes bits from both ends of a hash.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let entry = self.offsets.entry(
            spread(hash),
            |&(offset, known)| known == hash && string_at(strings, offset) == Some(sought),
            |&(_, known)| spread(known),
        );
        let end = strings.len() as u32;
        let (offset, _) = *entry.or_insert((end, hash)).get();
        if offset == end {
            self.strings.extend((string.len() as u32).to_le_bytes());
            self.strings.extend(string.as_bytes());
        }
        offset
    }
}

/// Writes a symbol file. Ids count from 0 through `chunks`, in order.
pub fn write_symbols<'a>(
    out: impl Write,
    build_id: [u8; 16],
    chunks: impl IntoIterator<Item = &'a Chunk>,
    mapping: &Mapping,
) -> io::Result<()> {
    let chunks: Vec<&Chunk> = chunks.into_iter().collect();
    let string_bytes: usize = chunks.iter().map(|chunk| chunk.strings.len()).sum();
    if u32::try_from(string_bytes).is_err() {
        return Err(io::Error::other("the app's names exceed the 4 GiB that a symbol file can hold"));
    }
    let mut out = BufWriter::with_capacity(1 << 16, out);
    out.write_all(MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())?;
    out.write_all(&build_id)?;
    write_records(&mut out, METHODS, &chunks, |chunk| &chunk.methods, &[0, 1, 2, 3])?;
    write_records(&mut out, SITES, &chunks, |chunk| &chunk.sites, &[0, 1, 2, 3, 6])?;
    if chunks.iter().any(|chunk| !chunk.dex_methods.is_empty()) {
        write_records(&mut out, DEX_METHODS, &chunks, |chunk| &chunk.dex_methods, &[0, 1, 2, 3])?;
    }
    if chunks.iter().any(|chunk| !chunk.blocks.is_empty()) {
        write_records(&mut out, BLOCKS, &chunks, |chunk| &chunk.blocks, &[])?;
        write_records(&mut out, LINES, &chunks, |chunk| &chunk.lines, &[0, 1, 2, 3, 5])?;
    }
    start_section(&mut out, STRINGS, 1, string_bytes)?;
    chunks.iter().try_for_each(|chunk| out.write_all(&chunk.strings))?;
    start_section(&mut out, MAPPING, 1, mapping.text().len())?;
    out.write_all(mapping.text())?;
    out.flush()
}

fn start_section(out: &mut impl Write, tag: [u8; 4], record_bytes: usize, records: usize) -> io::Result<()> {
    out.write_all(&tag)?;
    out.write_all(&(record_bytes as u32).to_le_bytes())?;
    out.write_all(&(record_bytes as u64 * records as u64).to_le_bytes())
}

/// Writes one table, moving the words that are `strings` to where each chunk's strings will lie.
fn write_records<const WORDS: usize>(
    out: &mut impl Write,
    tag: [u8; 4],
    chunks: &[&Chunk],
    table: impl Fn(&Chunk) -> &Vec<[u32; WORDS]>,
    strings: &[usize],
) -> io::Result<()> {
    start_section(out, tag, WORDS * 4, chunks.iter().map(|chunk| table(chunk).len()).sum())?;
    let mut base = 0;
    for chunk in chunks {
        for mut record in table(chunk).iter().copied() {
            strings.iter().for_each(|&word| record[word] += base);
            out.write_all(record.map(u32::to_le_bytes).as_flattened())?;
        }
        base += chunk.strings.len() as u32;
    }
    Ok(())
}
