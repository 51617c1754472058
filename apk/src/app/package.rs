//! One archive with code or resources in it.

use std::sync::OnceLock;

use bytes::Bytes;

use super::Role;
use crate::archive::{Archive, Entry};
use crate::error::{Within, fail};
use crate::manifest::{Document, attr};
use crate::profile::Profile;
use crate::{Result, limits};

const MANIFEST: &str = "AndroidManifest.xml";
const MODULE_MANIFEST: &str = "manifest/AndroidManifest.xml";

/// Where builds put `baseline.prof`: for ProfileInstaller, for ART itself, and in bundles new and old.
const PROFILE_FOLDERS: [&str; 6] = [
    "assets/dexopt",
    "assets/art-profile",
    "BUNDLE-METADATA/com.android.tools.build.profiles",
    "BUNDLE-METADATA/assets.dexopt",
    "base/assets/dexopt",
    "base/assets/art-profile",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PackageKind {
    /// A bare DEX file, as the only entry of an archive that we make up.
    Dex,
    Jar,
    Apk,
    Bundle,
}

impl PackageKind {
    pub fn of(archive: &Archive) -> Option<Self> {
        let marks = [(MANIFEST, Self::Apk), ("BundleConfig.pb", Self::Bundle), ("classes.dex", Self::Jar)];
        marks.into_iter().find(|(name, _)| archive.get(name).is_some()).map(|(_, kind)| kind)
    }
}

/// An APK, a jar or a bundle.
pub struct Package {
    /// For messages.
    pub name: String,
    /// Its name in its folder or split archive.
    pub member: String,
    pub kind: PackageKind,
    pub archive: Archive,
    /// Whether it is the bundle of a declarative watch face. bundletool refuses one whose base holds a
    /// library, or any DEX file but one known placeholder (`DeclarativeWatchFaceBundleValidator.java`).
    pub(super) is_watch_face: bool,
    modules: Vec<Module>,
    profiles: OnceLock<Vec<ProfileFiles>>,
}

/// The entries of a package that make one part. Only a bundle has several.
#[derive(Clone)]
pub struct Module {
    /// How the names of its entries start: `base/` in a bundle, and with nothing elsewhere.
    pub prefix: String,
    /// The name of its manifest's entry, and that manifest.
    pub manifest: Option<(String, Document)>,
}

/// A profile in a package.
pub struct ProfileFiles {
    /// The name of the `.prof` entry. That of the `.profm` entry has an `m` more.
    pub name: String,
    pub profile: Result<Profile>,
}

impl Package {
    pub fn new(name: String, member: String, kind: PackageKind, archive: Archive) -> Result<Self> {
        let modules = find_modules(kind, &archive).within(&name)?;
        let is_watch_face = kind == PackageKind::Bundle && declares_watch_face(&modules[0]);
        Ok(Self { name, member, kind, archive, is_watch_face, modules, profiles: OnceLock::new() })
    }

    pub(super) fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// Puts bases first.
    pub(super) fn rank(&self) -> Role {
        Role::of(self.kind, &self.modules[0])
    }

    pub fn profiles(&self) -> &[ProfileFiles] {
        self.profiles.get_or_init(|| {
            let names = PROFILE_FOLDERS.iter().map(|folder| format!("{folder}/baseline.prof"));
            let read = |prof: &Entry| {
                let profm = self.archive.get(&format!("{}m", prof.name)).map(read_metadata).transpose()?;
                Profile::parse(&read_metadata(prof)?, profm.as_deref())
            };
            names
                .filter_map(|name| Some(ProfileFiles { profile: read(self.archive.get(&name)?), name }))
                .collect()
        })
    }
}

fn declares_watch_face(base: &Module) -> bool {
    let application = base.manifest.as_ref().and_then(|(_, document)| document.root.child("application"));
    let mut properties =
        application.into_iter().flat_map(|application| application.children_named("property"));
    properties.any(|property| property.text(attr::NAME) == Some("com.google.wear.watchface.format.version"))
}

fn read_metadata(entry: &Entry) -> Result<Bytes> {
    entry.refuse_over(limits::METADATA_SIZE)?;
    entry.read()
}

fn find_modules(kind: PackageKind, archive: &Archive) -> Result<Vec<Module>> {
    let parse = match kind {
        PackageKind::Dex | PackageKind::Jar => {
            return Ok(vec![Module { prefix: String::new(), manifest: None }]);
        }
        PackageKind::Apk => Document::from_binary,
        PackageKind::Bundle => Document::from_protobuf,
    };
    let mut modules = Vec::new();
    for entry in &archive.entries {
        let prefix = match (kind, entry.name.split_once('/')) {
            (PackageKind::Apk, None) if entry.name == MANIFEST => String::new(),
            (PackageKind::Bundle, Some((module, MODULE_MANIFEST))) => format!("{module}/"),
            _ => continue,
        };
        let document = parse(&read_metadata(entry)?).within(entry.name.escape_debug())?;
        modules.push(Module { prefix, manifest: Some((entry.name.clone(), document)) });
    }
    modules.sort_by_key(|module| (Role::of(kind, module), module.prefix.clone()));
    if modules.is_empty() {
        fail!("the bundle has no module with a manifest");
    }
    Ok(modules)
}
