//! Changing an app, and writing it.

mod dex;
mod libraries;
mod package;
mod write;

pub use dex::PackedDex;
pub use write::Staged;

use crate::app::{App, Part, PartId, Role};
use crate::archive::Entry;
use crate::manifest::{Document, Element, Manifest, attr};

/// Changes to an app. Nothing happens until [`write`](Self::write), and with no change that only
/// aligns and signs.
pub struct Edit<'a> {
    app: &'a App,
    /// One for each part.
    changes: Vec<Changes<'a>>,
}

struct Changes<'a> {
    part: &'a Part,
    manifest: Option<Document>,
    dex: Option<Vec<PackedDex>>,
    /// Entries that are new, or replace others of their names.
    added: Vec<Entry>,
}

impl Changes<'_> {
    fn facts(&self) -> Option<Manifest> {
        self.manifest.as_ref().map(|document| Manifest::of(&document.root))
    }
}

impl App {
    /// Starts an edit.
    pub fn edit(&self) -> Edit<'_> {
        let unchanged = |part| {
            let manifest = Part::document(part).cloned();
            Changes { part, manifest, dex: None, added: Vec::new() }
        };
        Edit { app: self, changes: self.parts.iter().map(unchanged).collect() }
    }
}

impl Edit<'_> {
    /// Replaces the DEX files of a part with `files`, in load order. There may be more or fewer.
    /// The baseline profile is rebuilt from what each of them carries.
    pub fn set_dex(&mut self, part: PartId, files: Vec<PackedDex>) {
        // A base whose code is all in features says that it has none, and Android would load none.
        if self.app.parts[part.0].dex_entries().is_empty()
            && !files.is_empty()
            && let Some(application) = self.manifest(part).map(|root| root.child_or_insert("application"))
            && application.has(attr::HAS_CODE)
        {
            application.set(attr::HAS_CODE, true);
        }
        self.changes[part.0].dex = Some(files);
    }

    /// The root element of a part's manifest, to edit. A jar has none.
    pub fn manifest(&mut self, part: PartId) -> Option<&mut Element> {
        self.changes[part.0].manifest.as_mut().map(|document| &mut document.root)
    }

    /// Raises `minSdkVersion` to `level` wherever it is lower. Returns the lowest level that was raised.
    pub fn raise_min_sdk(&mut self, level: u16) -> Option<u32> {
        let raise = |changes: &mut Changes| {
            let old = changes.facts()?.min_sdk;
            let root = &mut changes.manifest.as_mut()?.root;
            let inherits = matches!(changes.part.role(), Role::Feature | Role::Config)
                && root.child("uses-sdk").is_none();
            if old >= level.into() || inherits {
                return None;
            }
            let sdk = root.child_or_insert("uses-sdk");
            // A level that refers to a resource is not known, and may well be higher.
            if sdk.has(attr::MIN_SDK_VERSION) && sdk.get(attr::MIN_SDK_VERSION).is_none() {
                return None;
            }
            // Without a target, an app targets its minimum, and a later target changes how it behaves.
            if !sdk.has(attr::TARGET_SDK_VERSION) {
                sdk.set(attr::TARGET_SDK_VERSION, old as i32);
            }
            sdk.set(attr::MIN_SDK_VERSION, i32::from(level));
            Some(old)
        };
        self.changes.iter_mut().filter_map(raise).min()
    }

    /// Makes the app debuggable.
    pub fn set_debuggable(&mut self) {
        for part in self.app.parts.iter().filter(|part| matches!(part.role(), Role::Base | Role::Test)) {
            if let Some(root) = self.manifest(part.id()) {
                root.child_or_insert("application").set(attr::DEBUGGABLE, true);
            }
        }
    }
}
