//! Applying the changes to one package.

use std::sync::Arc;

use super::{Changes, Edit, dex};
use crate::Result;
use crate::app::{Package, PackageKind, ProfileFiles, dex_name, is_stale_when_rewritten};
use crate::archive::Entry;
use crate::error::Within;
use crate::profile::Record;
use crate::signing::{Key, Schemes, Sealed, is_signature_block};

/// Signs the hashes of a bundle's code, and bundletool refuses the bundle if they are wrong.
const CODE_TRANSPARENCY: &str =
    "BUNDLE-METADATA/com.android.tools.build.bundletool/code_transparency_signed.jwt";

impl Edit<'_> {
    /// Lays out a package with its changes.
    pub(super) fn seal<'k>(
        &self,
        package: &Arc<Package>,
        key: Option<&'k Key>,
        schemes: Schemes,
    ) -> Result<Sealed<'k>> {
        let modules: Vec<_> =
            self.changes.iter().filter(|changes| Arc::ptr_eq(&changes.part.package, package)).collect();
        let (mut entries, comment) = (edited_entries(package, &modules)?, package.archive.comment.clone());
        match modules[0].facts() {
            _ if package.kind == PackageKind::Bundle => Sealed::bundle(entries, comment, key),
            None => Sealed::unsigned(&entries, comment),
            Some(manifest) => {
                for entry in
                    entries.iter_mut().filter(|entry| !entry.stored && manifest.needs_stored(&entry.name))
                {
                    *entry = Entry::new(&entry.name, entry.read()?, true);
                }
                match key {
                    Some(key) => Sealed::apk(entries, comment, &manifest, key, schemes),
                    None => Sealed::unsigned(&entries, comment),
                }
            }
        }
    }

    pub(super) fn changes_code(&self) -> bool {
        self.changes.iter().any(|changes| changes.dex.is_some())
    }
}

fn edited_entries(package: &Package, modules: &[&Changes]) -> Result<Vec<Entry>> {
    let mut entries = package.archive.entries.clone();
    // An unsigned jar's manifest is no signature, and its code may read it.
    let is_signed = entries.iter().any(|entry| is_signature_block(&entry.name));
    let keeps = |name: &str| package.kind == PackageKind::Jar && !is_signed && name == "META-INF/MANIFEST.MF";
    entries.retain(|entry| !is_stale_when_rewritten(&entry.name) || keeps(&entry.name));

    for changes in modules {
        if let (Some((name, old)), Some(new)) = (&changes.part.module.manifest, &changes.manifest)
            && old.root != new.root
        {
            rewrite(&mut entries, name, new.to_bytes());
        }
        if let Some(files) = &changes.dex {
            dex::replace(&mut entries, changes.part, files);
        }
        for added in &changes.added {
            match entries.iter_mut().find(|entry| entry.name == added.name) {
                Some(entry) => *entry = added.clone(),
                None => entries.push(added.clone()),
            }
        }
    }
    if modules.iter().any(|changes| changes.dex.is_some()) {
        for files in package.profiles() {
            rebuild_profile(&mut entries, files, modules).within(&files.name)?;
        }
    }
    if modules.iter().any(|changes| changes.dex.is_some() || !changes.added.is_empty()) {
        entries.retain(|entry| entry.name != CODE_TRANSPARENCY);
    }
    Ok(entries)
}

/// Gives an entry new contents, and keeps its place and its compression.
fn rewrite(entries: &mut [Entry], name: &str, contents: Vec<u8>) {
    if let Some(entry) = entries.iter_mut().find(|entry| entry.name == name) {
        *entry = Entry::new(name, contents, entry.stored);
    }
}

/// A bundle has one profile for all its modules, whose DEX files it numbers on from the base's.
fn rebuild_profile(entries: &mut [Entry], files: &ProfileFiles, modules: &[&Changes]) -> Result<()> {
    let Ok(profile) = &files.profile else { return Ok(()) };
    let mut records: Vec<Record> = Vec::new();
    for changes in modules {
        let unchanged;
        let dex_files = match &changes.dex {
            Some(new) => new,
            None => {
                unchanged = changes
                    .part
                    .dex_files()?
                    .into_iter()
                    .map(|old| changes.part.pack_dex(old.bytes))
                    .collect();
                &unchanged
            }
        };
        for file in dex_files {
            records.push(file.record(profile.key_for(&dex_name(records.len()))));
        }
    }
    records.retain(|record| !record.profile.is_empty());
    let (prof, profm) = profile.write(&records)?;
    rewrite(entries, &files.name, prof);
    if let Some(profm) = profm {
        rewrite(entries, &format!("{}m", files.name), profm);
    }
    Ok(())
}
