//! What an app is made of: its packages and DEX files, or the members of a class. Each description displays
//! as text and serialises as JSON.

mod class;
mod dex;

use std::fmt;

pub use class::{ClassOutline, MemberOutline};
pub use dex::{DexSummary, IdCount, SectionSummary};
use dexlathe_dex::read::DexFile;
use rayon::prelude::*;
use serde::Serialize;

use crate::app::in_order;
use crate::error::Within;
use crate::{App, Manifest, Part, Result};

/// An app. The facts of its main part stand at the top.
#[derive(Debug, Serialize)]
pub struct AppSummary {
    /// What its manifest says, if it has one.
    #[serde(flatten)]
    pub manifest: Option<Manifest>,
    /// The signature schemes, such as `v2`.
    pub schemes: Vec<String>,
    /// Who signed it. The signatures are read, not verified.
    pub signers: Vec<Signer>,
    /// The ABIs for which it ships libraries.
    pub abis: Vec<String>,
    /// The names of its parts.
    pub parts: Vec<String>,
    /// The DEX files of all its parts.
    pub dex: Vec<DexSummary>,
    /// Code that lies outside the DEX files, and what is amiss.
    pub notes: Vec<String>,
}

/// Facts from a [`Certificate`](crate::Certificate).
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "named as in `Certificate`")]
pub struct Signer {
    pub subject: String,
    pub sha256: String,
}

impl App {
    /// Describes the app.
    pub fn inspect(&self) -> Result<AppSummary> {
        let (main, signatures) = (self.main_part(), self.main_part().signatures()?);
        let signers = signatures.certificates.into_iter();
        Ok(AppSummary {
            manifest: main.manifest().cloned(),
            schemes: signatures.schemes.iter().map(ToString::to_string).collect(),
            signers: signers
                .map(|signer| Signer { subject: signer.subject, sha256: signer.sha256 })
                .collect(),
            abis: self.abis().into_iter().map(str::to_owned).collect(),
            parts: self.parts().iter().map(|part| part.name().to_owned()).collect(),
            dex: self.read_each_dex(|file, dex| Ok(vec![DexSummary::of(file, dex)]))?,
            notes: [self.coverage_notes(), self.warnings()].concat(),
        })
    }

    /// Gathers what `read` finds in each DEX file, and in each member of a container, in order.
    fn read_each_dex<T: Send>(
        &self,
        read: impl Fn(&crate::DexFile, &DexFile<'_>) -> dexlathe_dex::Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let files = self.parts().iter().map(Part::dex_files).collect::<Result<Vec<_>>>()?.concat();
        let found = in_order(files.par_iter().map(|file| {
            let members = DexFile::parse_all(&file.bytes).within(&file.location)?;
            members.iter().map(|dex| read(file, dex).within(&file.location)).collect::<Result<Vec<_>>>()
        }))?;
        Ok(found.into_iter().flatten().flatten().collect())
    }
}

/// Writes a line of a table with two columns. Control characters from the app are escaped.
fn row(f: &mut fmt::Formatter<'_>, name: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(f, "{name:<14}{}", plain(&value.to_string()))
}

fn plain(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| {
            if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") }
        })
    })
}

impl fmt::Display for AppSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |items: &[String]| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
        let yes = |flag| if flag { "yes" } else { "no" };
        self.parts.iter().try_for_each(|part| row(f, "part", part))?;
        if let Some(manifest) = &self.manifest {
            row(f, "package", &manifest.package)?;
            let name = manifest.version_name.as_deref().unwrap_or("unnamed");
            row(f, "version", format_args!("{name} (code {})", manifest.version_code.unwrap_or(0)))?;
            row(f, "SDK", format_args!("min {}, target {}", manifest.min_sdk, manifest.target_sdk))?;
            row(f, "debuggable", yes(manifest.debuggable))?;
            row(f, "profileable", yes(manifest.profileable))?;
            row(f, "ABIs", list(&self.abis))?;
            row(f, "signatures", list(&self.schemes))?;
        }
        for signer in &self.signers {
            row(f, "signer", &signer.subject)?;
            row(f, "  SHA-256", &signer.sha256)?;
        }
        self.notes.iter().try_for_each(|note| row(f, "note", note))?;
        self.dex.iter().try_for_each(|dex| write!(f, "\n{dex}"))
    }
}
