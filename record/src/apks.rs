//! An app as something to install and start.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use dexlathe_apk::manifest::{Element, attr};
use dexlathe_apk::{App, Form, Manifest, Part, Role};
use dexlathe_runtime::{LIBRARY_FILE, PROVIDER_CLASS};

use crate::Result;
use crate::error::{At, refuse};

const LAUNCHER_CATEGORIES: [&str; 2] =
    ["android.intent.category.LAUNCHER", "android.intent.category.LEANBACK_LAUNCHER"];

/// An APK, or a base with its splits.
pub struct Apks {
    pub app: App,
    manifest: Manifest,
}

/// An activity that an icon opens.
pub struct Launcher {
    pub class: String,
    pub category: &'static str,
}

impl Apks {
    pub fn open(path: &Path) -> Result<Self> {
        let (app, shown) = (App::open(path)?, path.display());
        if app.form() == Form::Bundle {
            refuse!("{shown}: a phone cannot install a bundle: make APKs of it with `bundletool build-apks`");
        }
        let Some(manifest) = app.main_part().manifest().cloned() else {
            refuse!("{shown}: not an APK: it has no AndroidManifest.xml")
        };
        if manifest.split.is_some() {
            refuse!("{shown}: is only a split: give all the app's APKs, in a folder or an archive");
        }
        if !is_package_name(&manifest.package) {
            refuse!("{shown}: {:?} is not a package name that Android accepts", manifest.package);
        }
        Ok(Self { app, manifest })
    }

    pub fn package(&self) -> &str {
        &self.manifest.package
    }

    pub fn is_instrumented(&self) -> bool {
        let mut entries = self.app.parts().iter().flat_map(Part::entries);
        entries.any(|entry| {
            entry.name().starts_with("lib/") && entry.name().rsplit('/').next() == Some(LIBRARY_FILE)
        })
    }

    /// Unlike a field build, which is instrumented too, and may have come from a store.
    pub fn serves_captures(&self) -> bool {
        self.has_component(PROVIDER_CLASS)
    }

    /// Tells this build and its signer from any other.
    pub fn fingerprint(&self) -> String {
        crate::store::digest(self.app.main_part().package_bytes())
    }

    /// The name of the process that the app's provider runs in.
    pub fn main_process(&self) -> String {
        let application = self.app.main_part().manifest_root().and_then(|root| root.child("application"));
        match application.and_then(|application| application.text(attr::PROCESS)) {
            Some(name) if !name.starts_with(':') => name.to_owned(),
            suffix => format!("{}{}", self.package(), suffix.unwrap_or_default()),
        }
    }

    pub fn owns_process(&self, name: &str) -> bool {
        name.split(':').next() == Some(self.package())
            || name == self.main_process()
            || self.components().any(|component| component.text(attr::PROCESS) == Some(name))
    }

    pub fn has_profile(&self) -> bool {
        self.app.main_part().entries().any(|entry| entry.name().ends_with("/baseline.prof"))
    }

    pub fn has_component(&self, class: &str) -> bool {
        self.components().any(|component| component.text(attr::NAME) == Some(class))
    }

    /// The activities with an icon: the enabled ones first, and a phone's before a television's.
    pub fn launchers(&self) -> Vec<Launcher> {
        let mut found = Vec::new();
        for category in LAUNCHER_CATEGORIES {
            for activity in self.components().filter(|component| is_launcher(component, category)) {
                let Some(name) = activity.text(attr::NAME) else { continue };
                // `am` expands a leading dot, but not a bare name as the manifest's parser does.
                let class = if name.contains('.') { name.to_owned() } else { format!(".{name}") };
                found.push((activity.flag(attr::ENABLED) == Some(false), Launcher { class, category }));
            }
        }
        found.sort_by_key(|&(is_disabled, _)| is_disabled);
        found.into_iter().map(|(_, launcher)| launcher).collect()
    }

    fn components(&self) -> impl Iterator<Item = &Element> {
        let parts = self.app.parts().iter().filter(|part| part.role() != Role::Test);
        parts.filter_map(|part| part.manifest_root()?.child("application")).flat_map(Element::children)
    }

    /// Writes the APKs that a phone at level `api` needs into `folder`, the base first.
    ///
    /// They get plain names, since `adb install-multiple` passes those to the phone's shell unescaped.
    pub fn unpack(&self, api: u32, folder: &Path) -> Result<Vec<PathBuf>> {
        // bundletool's archives hold variants of a split for several API levels, and whole APKs for Android 4.
        let fitness = |part: &Part, manifest: &Manifest| {
            (!part.name().contains("!standalones/"), manifest.min_sdk <= api, manifest.min_sdk)
        };
        let mut chosen = BTreeMap::new();
        for part in self.app.parts().iter().filter(|part| part.role() != Role::Test || part.needs_runtime()) {
            let Some(manifest) = part.manifest() else { continue };
            let candidate = (fitness(part, manifest), part);
            let best = chosen.entry(&manifest.split).or_insert(candidate);
            if candidate.0 > best.0 {
                *best = candidate;
            }
        }
        let write = |(index, (_, part)): (usize, (_, &Part))| {
            let path = folder.join(format!("{index}.apk"));
            fs::write(&path, part.package_bytes()).at(&path).map(|()| path.clone())
        };
        chosen.into_values().enumerate().map(write).collect()
    }
}

fn is_launcher(component: &Element, category: &str) -> bool {
    matches!(component.name(), "activity" | "activity-alias")
        && component.children_named("intent-filter").any(|filter| {
            let has =
                |tag, name| filter.children_named(tag).any(|child| child.text(attr::NAME) == Some(name));
            has("action", "android.intent.action.MAIN") && has("category", category)
        })
}

/// Follows `FrameworkParsingPackageUtils.validateName`.
pub fn is_package_name(name: &str) -> bool {
    let is_segment = |segment: &str| {
        segment.starts_with(|first: char| first.is_ascii_alphabetic())
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    name.contains('.') && name.split('.').all(is_segment)
}
