//! One part of an app: an APK, a bundle's module, or a jar.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;

use super::package::Module;
use super::{Package, PackageKind, in_order};
use crate::archive::Entry;
use crate::error::{Within, fail};
use crate::manifest::{Document, Element, Manifest};
use crate::profile::DexProfile;
use crate::signing::Signatures;
use crate::{Result, limits};

/// Every ABI that Android has had.
const ABIS: [&str; 8] = ["arm64-v8a", "armeabi", "armeabi-v7a", "mips", "mips64", "riscv64", "x86", "x86_64"];

/// A part's place in [`App::parts`](super::App::parts).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartId(pub(crate) usize);

/// What a part is to its app.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A whole APK, a base APK or module, a jar or a DEX file. An `.apks` file may hold several, of
    /// which a device gets one.
    Base,
    /// A feature or an asset pack.
    Feature,
    /// The resources or libraries for one screen density, language or ABI.
    Config,
    /// An APK that tests another package.
    Test,
}

impl Role {
    pub(super) fn of(kind: PackageKind, module: &Module) -> Self {
        let Some((_, document)) = &module.manifest else { return Self::Base };
        let manifest = Manifest::of(&document.root);
        match &manifest.split {
            _ if kind == PackageKind::Bundle && module.prefix == "base/" => Self::Base,
            _ if kind == PackageKind::Bundle => Self::Feature,
            Some(split) if manifest.config_for_split.is_some() || split.starts_with("config.") => {
                Self::Config
            }
            Some(_) => Self::Feature,
            None if manifest.instrumentation_target.is_some_and(|target| target != manifest.package) => {
                Self::Test
            }
            None => Self::Base,
        }
    }
}

/// A DEX file that ART loads.
#[derive(Clone)]
pub struct DexFile {
    /// `classes.dex`, `classes2.dex` and so on.
    pub name: String,
    /// Where it is, for messages: `app.apk: classes2.dex`, or just the path of a bare DEX file.
    pub location: String,
    /// Its contents.
    pub bytes: Bytes,
}

/// An APK, a bundle's module, a jar or a bare DEX file.
pub struct Part {
    id: PartId,
    name: String,
    role: Role,
    manifest: Option<Manifest>,
    pub(super) needs_runtime: bool,
    pub(crate) package: Arc<Package>,
    pub(crate) module: Module,
}

/// The name of the DEX file that is loaded at `position`, from 0.
pub fn dex_name(position: usize) -> String {
    if position == 0 { "classes.dex".to_owned() } else { format!("classes{}.dex", position + 1) }
}

/// The inverse of [`dex_name`].
pub fn dex_number(name: &str) -> Option<usize> {
    let digits = name.strip_prefix("classes")?.strip_suffix(".dex")?;
    let position = if digits.is_empty() { 0 } else { digits.parse::<u32>().ok()?.checked_sub(1)? as usize };
    (dex_name(position) == name).then_some(position)
}

impl Part {
    pub(super) fn new(id: PartId, package: &Arc<Package>, module: &Module) -> Result<Self> {
        let role = Role::of(package.kind, module);
        let part = Self {
            id,
            name: match module.prefix.strip_suffix('/') {
                Some(module) => format!("{}!{}", package.name, module.escape_debug()),
                None => package.name.clone(),
            },
            role,
            manifest: module.manifest.as_ref().map(|(_, document)| Manifest::of(&document.root)),
            needs_runtime: role == if package.is_watch_face { Role::Feature } else { Role::Base },
            package: package.clone(),
            module: module.clone(),
        };
        let dex = part.dex_entries();
        if dex.len() > limits::DEX_FILES {
            fail!("{}: has {} DEX files, past the limit of {}", part.name, dex.len(), limits::DEX_FILES);
        }
        dex.iter().try_for_each(|entry| entry.refuse_over(limits::DEX_SIZE)).within(&package.name)?;
        if dex.iter().map(|entry| entry.size).sum::<u64>() > limits::ALL_DEX_SIZE {
            let limit = limits::ALL_DEX_SIZE >> 20;
            fail!("{}: its DEX files inflate past the limit of {limit} MiB: is this a ZIP bomb?", part.name);
        }
        Ok(part)
    }

    /// Its place in its app.
    pub fn id(&self) -> PartId {
        self.id
    }

    /// What to call it in a message: `app.apk`, `app.apks!splits/base-master.apk` or `app.aab!base`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is to its app.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Whether code that all parts share must go in this one. That holds for each base, and for a
    /// split or test APK that was given alone. In the bundle of a declarative watch face, whose base
    /// may hold no code, it holds for the feature instead.
    pub fn needs_runtime(&self) -> bool {
        self.needs_runtime
    }

    /// The facts in its manifest. A jar or a DEX file has none.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// Its manifest's root element, for what [`manifest`](Self::manifest) does not tell.
    pub fn manifest_root(&self) -> Option<&Element> {
        self.document().map(|document| &document.root)
    }

    pub(crate) fn document(&self) -> Option<&Document> {
        self.module.manifest.as_ref().map(|(_, document)| document)
    }

    /// Its entries, in the archive's order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.package.archive.entries.iter().filter(|entry| entry.name.starts_with(&self.module.prefix))
    }

    /// The entry at `path`, which in a bundle starts inside the module.
    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.package.archive.get(&format!("{}{path}", self.module.prefix))
    }

    /// The path of each entry, as [`entry`](Self::entry) takes it.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries().map(|entry| &entry.name[self.module.prefix.len()..])
    }

    /// The ABIs for which it ships a library that the installer counts (`NativeLibraryHelper.cpp`).
    pub fn abis(&self) -> BTreeSet<&str> {
        let debuggable = self.manifest().is_some_and(|manifest| manifest.debuggable);
        let counts = |file: &str| {
            !file.contains('/')
                && (file.starts_with("lib") && file.ends_with(".so") || debuggable && !file.is_empty())
        };
        let libraries = self.paths().filter_map(|path| path.strip_prefix("lib/")?.split_once('/'));
        libraries.filter(|(abi, file)| ABIS.contains(abi) && counts(file)).map(|(abi, _)| abi).collect()
    }

    /// How the names of its DEX entries start.
    pub(crate) fn dex_folder(&self) -> String {
        let folder = if self.package.kind == PackageKind::Bundle { "dex/" } else { "" };
        format!("{}{folder}", self.module.prefix)
    }

    /// The entries of the DEX files that ART loads, in order. It stops at the first missing number.
    /// The placeholder in the base of a watch face is left out, since it must not change.
    pub fn dex_entries(&self) -> Vec<&Entry> {
        if self.package.is_watch_face && self.role == Role::Base {
            return Vec::new();
        }
        let folder = self.dex_folder();
        (0..)
            .map_while(|position| self.package.archive.get(&(folder.clone() + &dex_name(position))))
            .collect()
    }

    /// Reads the DEX file at `position` in [`dex_entries`](Self::dex_entries).
    ///
    /// # Panics
    /// If there is none there.
    pub fn dex_file(&self, position: usize) -> Result<DexFile> {
        let (name, package) = (dex_name(position), &self.package);
        let entry = package.archive.get(&(self.dex_folder() + &name)).expect("the part has this DEX file");
        let location = match package.kind {
            PackageKind::Dex => package.name.clone(),
            _ => format!("{}: {}", package.name, entry.name.escape_debug()),
        };
        Ok(DexFile { name, location, bytes: entry.read().within(&package.name)? })
    }

    /// Reads all the DEX files that ART loads, in parallel.
    pub fn dex_files(&self) -> Result<Vec<DexFile>> {
        let positions = (0..self.dex_entries().len()).into_par_iter().with_max_len(1);
        in_order(positions.map(|position| self.dex_file(position)))
    }

    /// What the app's baseline profile says of the DEX file at `position`, if it matches that file.
    pub fn dex_profile(&self, position: usize) -> Option<&DexProfile> {
        let entry = self.package.archive.get(&(self.dex_folder() + &dex_name(position)))?;
        let profiles = self.package.profiles().iter().filter_map(|files| files.profile.as_ref().ok());
        let record =
            profiles.flat_map(|profile| &profile.records).find(|record| record.crc32 == entry.crc32)?;
        Some(&record.profile)
    }

    /// The whole APK, jar or bundle that it is in, as it was read.
    pub fn package_bytes(&self) -> &[u8] {
        &self.package.archive.bytes
    }

    /// Every entry of the APK, jar or bundle that it is in, also those outside any module.
    pub fn package_entries(&self) -> &[Entry] {
        &self.package.archive.entries
    }

    /// The name of its APK in a folder or split archive, and otherwise nothing.
    pub fn member(&self) -> &str {
        &self.package.member
    }

    /// The signatures of its APK, jar or bundle.
    pub fn signatures(&self) -> Result<Signatures> {
        Signatures::of(&self.package.archive).within(&self.package.name)
    }
}
