//! A DEX file's header, id counts and sections.

use std::fmt;

use dexlathe_dex::PoolKind;
use dexlathe_dex::format::Section;
use dexlathe_dex::read::DexFile;
use serde::Serialize;

use super::row;

/// A DEX file, or one member of a container.
#[derive(Debug, Serialize)]
pub struct DexSummary {
    /// Its entry, such as `classes2.dex`.
    pub name: String,
    /// Where it is, with its package.
    pub file: String,
    /// The format's version, such as `039`.
    pub version: String,
    /// Its bytes.
    pub size: u32,
    /// The Adler-32 in its header, in hexadecimal.
    pub checksum: String,
    /// Whether that is the checksum of its contents.
    pub checksum_valid: bool,
    /// The SHA-1 in its header, in hexadecimal.
    pub signature: String,
    /// The compilers that left a marker, such as `R8 8.5.35 (release, min API 21)`.
    pub compilers: Vec<String>,
    /// How many classes it defines.
    pub classes: usize,
    /// How full each table of ids is.
    pub ids: Vec<IdCount>,
    /// The sections that its map lists.
    pub sections: Vec<SectionSummary>,
}

/// One table of ids.
#[derive(Debug, Serialize)]
pub struct IdCount {
    /// What it holds, such as `method`.
    pub kind: &'static str,
    /// Its entries.
    pub count: usize,
    /// The most that it can have. Strings have no limit to speak of.
    pub limit: Option<usize>,
}

/// One section.
#[derive(Debug, Serialize)]
pub struct SectionSummary {
    /// The specification's name for its items.
    pub name: &'static str,
    /// Where it starts.
    pub offset: u32,
    /// How many items it has.
    pub items: u32,
    /// The bytes up to the next section.
    pub size: u32,
}

impl DexSummary {
    /// Describes `dex`, which was parsed from `file`.
    pub fn of(file: &crate::DexFile, dex: &DexFile<'_>) -> Self {
        let (header, pools) = (&dex.header, &dex.pools);
        let end = (dex.header_offset as u32).saturating_add(header.file_size);
        let ends = dex.map.iter().skip(1).map(|next| next.offset).chain([end]);
        let sections = dex.map.iter().zip(ends).map(|(item, end)| SectionSummary {
            name: Section(item.kind).name().unwrap_or("unknown"),
            offset: item.offset,
            items: item.size,
            size: end.saturating_sub(item.offset),
        });
        let ids = PoolKind::ALL.map(|kind| IdCount {
            kind: kind.name(),
            count: pools.counts().of(kind),
            limit: (kind != PoolKind::String).then(|| kind.capacity()),
        });
        Self {
            name: file.name.clone(),
            file: file.location.clone(),
            version: dex.version.to_string(),
            size: header.file_size,
            checksum: format!("{:08x}", header.checksum),
            checksum_valid: dex.check_checksum().is_ok(),
            signature: hex::encode(header.signature),
            compilers: pools.markers().filter_map(|id| compiler(&pools.string(id).to_str())).collect(),
            classes: dex.class_count(),
            ids: ids.into(),
            sections: sections.collect(),
        }
    }
}

/// Reads a marker such as `~~R8{"compilation-mode":"release","min-api":21,"version":"8.5.35"}`.
fn compiler(marker: &str) -> Option<String> {
    let (tool, facts) = marker.strip_prefix("~~")?.split_at_checked(2)?;
    let facts: serde_json::Value = serde_json::from_str(facts).ok()?;
    let version = facts["version"].as_str()?;
    Some(match (facts["compilation-mode"].as_str(), facts["min-api"].as_u64()) {
        (Some(mode), Some(level)) => format!("{tool} {version} ({mode}, min API {level})"),
        _ => format!("{tool} {version}"),
    })
}

impl fmt::Display for DexSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.file)?;
        row(
            f,
            "  format",
            format_args!("DEX {}, {} bytes, {} classes", self.version, self.size, self.classes),
        )?;
        row(
            f,
            "  checksum",
            format_args!("{}{}", self.checksum, if self.checksum_valid { "" } else { " (wrong)" }),
        )?;
        row(f, "  SHA-1", &self.signature)?;
        let unmarked = "no marker: dx, smali or another tool than D8 and R8";
        row(
            f,
            "  compiler",
            if self.compilers.is_empty() { unmarked.into() } else { self.compilers.join("; ") },
        )?;
        writeln!(f, "\n  {:<28}{:>10}{:>10}{:>10}", "ids", "count", "limit", "free")?;
        for IdCount { kind, count, limit } in &self.ids {
            write!(f, "  {kind:<28}{count:>10}")?;
            limit.map_or(Ok(()), |limit| write!(f, "{limit:>10}{:>10}", limit.saturating_sub(*count)))?;
            writeln!(f)?;
        }
        writeln!(f, "\n  {:<28}{:>10}{:>10}{:>10}", "section", "items", "offset", "bytes")?;
        self.sections.iter().try_for_each(|SectionSummary { name, offset, items, size }| {
            writeln!(f, "  {name:<28}{items:>10}{offset:>#10x}{size:>10}")
        })
    }
}
