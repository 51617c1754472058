//! New DEX files.

use bytes::Bytes;

use crate::app::{PackageKind, Part, dex_name, dex_number};
use crate::archive::Entry;
use crate::manifest::attr;
use crate::profile::{DexProfile, Record};
use crate::signing::V2_SDK;
use crate::wire::Reader;

/// Where a DEX file's header has its counts of type ids and of method ids.
const TYPE_IDS_SIZE: usize = 0x40;
const METHOD_IDS_SIZE: usize = 0x58;

/// A DEX file as a package will hold it, for [`Edit::set_dex`](super::Edit::set_dex).
#[derive(Clone)]
pub struct PackedDex {
    entry: Entry,
    type_ids: u32,
    method_ids: u32,
    profile: DexProfile,
}

impl Part {
    /// Compresses a new DEX file as this part's own are, on all cores. Call it from the task that made
    /// the file, so that its bytes are freed early.
    ///
    /// If the part already has this very file, its packed data and its profile are used again.
    pub fn pack_dex(&self, bytes: impl Into<Bytes>) -> PackedDex {
        let (bytes, old) = (bytes.into(), self.dex_entries());
        let count_at = |offset| Reader::at(&bytes, offset).and_then(|mut header| header.u32()).unwrap_or(0);
        let (type_ids, method_ids) = (count_at(TYPE_IDS_SIZE), count_at(METHOD_IDS_SIZE));
        let is_same = |old: &&Entry| {
            old.size == bytes.len() as u64
                && old.crc32 == crc32fast::hash(&bytes)
                && old.read().is_ok_and(|old| old == bytes)
        };
        if let Some(position) = old.iter().position(is_same) {
            let profile = self.dex_profile(position).cloned().unwrap_or_default();
            return PackedDex { entry: old[position].clone(), type_ids, method_ids, profile };
        }
        let embedded = || self.manifest_root()?.child("application")?.flag(attr::USE_EMBEDDED_DEX);
        let stored = old.first().map_or_else(|| embedded() == Some(true), |first| first.stored);
        let gets_jar_signature = self.package.kind == PackageKind::Bundle
            || self.manifest().is_some_and(|manifest| manifest.min_sdk < V2_SDK);
        let entry =
            if gets_jar_signature { Entry::hashed("", bytes, stored) } else { Entry::new("", bytes, stored) };
        PackedDex { entry, type_ids, method_ids, profile: DexProfile::default() }
    }
}

impl PackedDex {
    /// Sets what the app's baseline profile, if it has one, will say of this file.
    #[must_use]
    pub fn with_profile(self, profile: DexProfile) -> Self {
        Self { profile, ..self }
    }

    /// Has the app's baseline profile, if it has one, list all of this file's methods as hot.
    #[must_use]
    pub fn all_hot(self) -> Self {
        let profile = DexProfile::all_hot(self.method_ids as usize);
        self.with_profile(profile)
    }

    pub(super) fn record(&self, key: String) -> Record {
        let Self { type_ids, method_ids, .. } = *self;
        Record { key, crc32: self.entry.crc32, type_ids, method_ids, profile: self.profile.clone() }
    }
}

/// Puts `files` where the part's first DEX file was, in place of all that ART loads.
pub(super) fn replace(entries: &mut Vec<Entry>, part: &Part, files: &[PackedDex]) {
    let (folder, live) = (part.dex_folder(), part.dex_entries().len());
    let position_of = |entry: &Entry| dex_number(entry.name.strip_prefix(&folder)?);
    let is_live = |entry: &Entry| position_of(entry).is_some_and(|position| position < live);
    let place = entries.iter().position(is_live).unwrap_or(entries.len());
    entries.retain(|entry| !is_live(entry));

    // A file after a gap in the numbers is never loaded. If the new ones close the gap, it moves on.
    if entries.iter().filter_map(position_of).any(|position| position <= files.len()) {
        for entry in entries.iter_mut() {
            if let Some(position) = position_of(entry) {
                entry.name = folder.clone() + &dex_name(position + files.len() - live);
            }
        }
    }
    let named = |(position, file): (usize, &PackedDex)| Entry {
        name: folder.clone() + &dex_name(position),
        ..file.entry.clone()
    };
    entries.splice(place..place, files.iter().enumerate().map(named));
}
