//! Adding a native library where the installer will find it.
//!
//! The installer picks one ABI from the folders under `lib/` in all the installed APKs. So a folder for
//! an ABI that the app lacks would hide the app's own libraries, and must not appear.

use std::collections::BTreeSet;

use bytes::Bytes;
use prost::Message;
use prost::encoding;

use super::Edit;
use crate::Result;
use crate::app::{PackageKind, Part, Role};
use crate::archive::Entry;
use crate::error::Within;

/// What an app with no library of its own gets.
const CURRENT_ABIS: [&str; 4] = ["arm64-v8a", "armeabi-v7a", "x86", "x86_64"];
/// In the order of `Abi.AbiAlias`, from 1, in bundletool's `targeting.proto`.
const ABI_ALIASES: [&str; 8] =
    ["armeabi", "armeabi-v7a", "arm64-v8a", "x86", "x86_64", "mips", "mips64", "riscv64"];

impl Edit<'_> {
    /// Adds the library called `name`, such as `libfoo.so`, for each ABI that the app ships, or for
    /// all four current ones if it ships none. Returns the ABIs for which `build` had no library.
    ///
    /// `build` gives the library for an ABI such as `arm64-v8a`. For `armeabi`, it is asked for
    /// `armeabi-v7a`, which every ARM device with ART runs.
    pub fn add_library<B: Into<Bytes>>(
        &mut self,
        name: &str,
        build: impl Fn(&str) -> Option<B>,
    ) -> Result<BTreeSet<String>> {
        let parts = self.app.parts();
        let serves_base = |part: &&Part| {
            part.role() == Role::Config
                && part.manifest().is_some_and(|manifest| manifest.config_for_split.is_none())
        };
        let in_splits: BTreeSet<_> = parts.iter().filter(serves_base).flat_map(Part::abis).collect();
        // A test APK runs in its target's process, under its target's ABI.
        let deciding = parts.iter().filter(|part| part.needs_runtime() || part.role() != Role::Test);
        let shipped: BTreeSet<_> = deciding.flat_map(Part::abis).collect();
        let wanted = if shipped.is_empty() { CURRENT_ABIS.into() } else { shipped };

        let mut missing = BTreeSet::new();
        for part in parts.iter().filter(|part| part.needs_runtime() || serves_base(part)) {
            let own = part.abis();
            let abis =
                if own.is_empty() && part.needs_runtime() { &wanted - &in_splits } else { own.clone() };
            let added = &mut self.changes[part.id().0].added;
            for abi in abis {
                let Some(library) = build(if abi == "armeabi" { "armeabi-v7a" } else { abi }) else {
                    missing.insert(abi.to_owned());
                    continue;
                };
                added.push(Entry::new(format!("{}lib/{abi}/{name}", part.module.prefix), library, true));
                if part.package.kind == PackageKind::Bundle {
                    list_in_bundle(part, added, abi).within(part.name())?;
                }
            }
        }
        Ok(missing)
    }
}

/// `NativeLibraries` in bundletool's `files.proto`, as far as it is read here.
#[derive(Message)]
struct NativeLibraries {
    #[prost(message, repeated, tag = "1")]
    directories: Vec<Directory>,
}

#[derive(Message)]
struct Directory {
    #[prost(string, tag = "1")]
    path: String,
    #[prost(message, optional, tag = "2")]
    targeting: Option<Targeting>,
}

#[derive(Message)]
struct Targeting {
    /// The message `Abi`, which holds an alias and nothing else.
    #[prost(message, optional, tag = "1")]
    abi: Option<i32>,
}

/// Lists an ABI's folder in a module's `native.pb`, unless it is there.
fn list_in_bundle(module: &Part, added: &mut Vec<Entry>, abi: &str) -> Result<()> {
    let name = format!("{}native.pb", module.module.prefix);
    let current = added.iter().rfind(|entry| entry.name == name).or(module.entry("native.pb"));
    let mut table = current.map(Entry::read).transpose()?.unwrap_or_default().to_vec();
    let path = format!("lib/{abi}");
    if NativeLibraries::decode(&table[..])
        .within("native.pb")?
        .directories
        .iter()
        .all(|listed| listed.path != path)
    {
        let alias = (1..).zip(ABI_ALIASES).find(|(_, known)| *known == abi).map(|(alias, _)| alias);
        encoding::message::encode(
            1,
            &Directory { path, targeting: Some(Targeting { abi: alias }) },
            &mut table,
        );
        added.push(Entry::new(name, table, false));
    }
    Ok(())
}
