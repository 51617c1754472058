//! An app as it was given: its packages, and the parts in them.

mod notes;
mod open;
mod package;
mod part;
mod set;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bytes::Bytes;
pub(crate) use open::{apks_in, in_order};
pub(crate) use package::{Package, PackageKind, ProfileFiles};
pub use part::{DexFile, Part, PartId, Role};
pub(crate) use part::{dex_name, dex_number};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::archive::Archive;
use crate::error::Within;
use crate::signing::is_signature_file;

/// The form in which an app came. It is written back in the same one, but a DEX file becomes a jar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A bare DEX file.
    Dex,
    /// An archive of DEX files with no manifest.
    Jar,
    /// One APK.
    Apk,
    /// A folder of APKs.
    Folder,
    /// An archive of APKs: `.apks`, `.xapk` or `.apkm`.
    SplitArchive,
    /// An app bundle.
    Bundle,
}

/// An app in any [`Form`], as a list of [`Part`]s.
pub struct App {
    /// The app, then its test APK if it was given apart.
    pub(crate) sources: Vec<Source>,
    pub(crate) parts: Vec<Part>,
}

/// A file or folder that the user named.
pub(crate) struct Source {
    pub path: PathBuf,
    pub form: Form,
    pub packages: Vec<std::sync::Arc<Package>>,
    /// The archive around the packages, in a split archive.
    pub outer: Option<Archive>,
}

impl App {
    /// Opens an app, whose form is told from its content.
    pub fn open(path: &Path) -> Result<Self> {
        Self::of(vec![Source::open(path)?])
    }

    /// Opens an app and the test APK that targets it, to be edited and signed together.
    /// Write them with [`Edit::write_each`](crate::Edit::write_each).
    pub fn open_with_test(path: &Path, test: &Path) -> Result<Self> {
        Self::of(vec![Source::open(path)?, Source::open(test)?])
    }

    fn of(sources: Vec<Source>) -> Result<Self> {
        let mut parts = Vec::new();
        for package in sources.iter().flat_map(|source| &source.packages) {
            for module in package.modules() {
                parts.push(Part::new(PartId(parts.len()), package, module)?);
            }
        }
        set::check(&sources, &mut parts)?;
        Ok(Self { sources, parts })
    }

    /// The file or folder that it was opened from.
    pub fn path(&self) -> &Path {
        &self.sources[0].path
    }

    /// Its form.
    pub fn form(&self) -> Form {
        self.sources[0].form
    }

    /// Every file and folder that it is read from, which no output may replace.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let in_folders = self.sources.iter().filter(|source| source.form == Form::Folder);
        let members =
            in_folders.flat_map(|source| source.packages.iter().map(|apk| source.path.join(&apk.member)));
        self.sources.iter().map(|source| source.path.clone()).chain(members).collect()
    }

    /// Its parts. There is at least one, and a base comes first.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The part whose manifest speaks for the app: its base, or else its only part.
    pub fn main_part(&self) -> &Part {
        &self.parts[0]
    }

    /// The ABIs for which any part ships a library, such as `arm64-v8a`.
    pub fn abis(&self) -> BTreeSet<&str> {
        self.parts.iter().flat_map(Part::abis).collect()
    }

    /// The R8 mapping that a bundle carries.
    pub fn mapping(&self) -> Result<Option<Bytes>> {
        let package = &self.main_part().package;
        let entry = package.archive.get("BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map");
        entry.map(crate::Entry::read).transpose().within(&package.name)
    }

    /// bundletool's `toc.pb` in an `.apks` file, which says what each device gets.
    pub fn table_of_contents(&self) -> Result<Option<Bytes>> {
        let entry = self.sources[0].outer.as_ref().and_then(|outer| outer.get("toc.pb"));
        entry.map(crate::Entry::read).transpose().within(self.path().display())
    }

    /// A hash of each entry's name, size and CRC-32. It reads no data, and stays the same when the app
    /// is only signed, aligned or compressed anew. It tells builds apart, but is no proof against forgery.
    pub fn content_hash(&self) -> [u8; 32] {
        let entries = self.parts.iter().flat_map(Part::entries);
        let mut rows: Vec<_> = entries.filter(|entry| !is_stale_when_rewritten(&entry.name)).collect();
        rows.sort_unstable_by_key(|entry| (&entry.name, entry.crc32, entry.size));
        let mut hasher = Sha256::new();
        for entry in rows {
            hasher.update(&entry.name);
            hasher.update([0]);
            hasher.update(entry.size.to_le_bytes());
            hasher.update(entry.crc32.to_le_bytes());
        }
        hasher.finalize().into()
    }
}

/// Whether an entry holds signatures or file offsets, which no rewritten package can keep.
pub(crate) fn is_stale_when_rewritten(name: &str) -> bool {
    is_signature_file(name) || ["stamp-cert-sha256", "pinlist.meta"].contains(&name)
}
