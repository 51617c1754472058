//! Telling an input's form from its content.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use bytes::Bytes;
use dexlathe_files::{Input, has_extension};
use rayon::prelude::*;

use super::{Form, Package, PackageKind, Source};
use crate::archive::{Archive, Entry};
use crate::error::{Within, fail};
use crate::{Error, Result, limits};

const ENCRYPTED: &str = "is encrypted, as APKMirror's older .apkm files are: get the app's APKs in the clear";

/// Whether a file is an APK by its name. macOS leaves a `._` twin beside each file that it copies or zips.
pub(crate) fn is_apk_name(name: &str) -> bool {
    has_extension(name, "apk") && !name.rsplit('/').next().is_some_and(|file| file.starts_with("._"))
}

/// The names of the APKs in a folder, in order.
pub(crate) fn apks_in(folder: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(folder)
        .and_then(|files| files.map(|file| Ok(file?.file_name())).collect::<io::Result<Vec<_>>>())
        .within(folder.display())?;
    let mut names: Vec<String> = names.iter().map(|name| name.to_string_lossy().into()).collect();
    names.retain(|name| is_apk_name(name));
    names.sort_unstable();
    Ok(names)
}

fn map(path: &Path) -> Result<Bytes> {
    Ok(Bytes::from_owner(Mapped(Input::open(path)?)))
}

struct Mapped(Input);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let (form, mut packages, outer) =
            if path.is_dir() { (Form::Folder, open_folder(path)?, None) } else { open_file(path)? };
        packages.sort_by_key(|package| package.rank());
        Ok(Self {
            path: path.to_owned(),
            form,
            packages: packages.into_iter().map(Arc::new).collect(),
            outer,
        })
    }
}

fn open_folder(folder: &Path) -> Result<Vec<Package>> {
    let names = apks_in(folder)?;
    if names.is_empty() {
        fail!("{}: the folder holds no .apk file", folder.display());
    }
    let open = |member: String| {
        let path = folder.join(&member);
        open_member(path.display().to_string(), member, map(&path)?)
    };
    in_order(names.into_par_iter().map(open))
}

/// Collects results so that the error, if any, does not depend on which thread ran first.
pub(crate) fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

fn open_member(name: String, member: String, bytes: Bytes) -> Result<Package> {
    let archive = Archive::parse(bytes).within(&name)?;
    if PackageKind::of(&archive) != Some(PackageKind::Apk) {
        fail!("{name}: not an APK: it has no AndroidManifest.xml");
    }
    Package::new(name, member, PackageKind::Apk, archive)
}

fn open_file(path: &Path) -> Result<(Form, Vec<Package>, Option<Archive>)> {
    let (bytes, name) = (map(path)?, path.display().to_string());
    let single = |form, kind, archive| {
        Ok((form, vec![Package::new(name.clone(), String::new(), kind, archive)?], None))
    };
    if bytes.starts_with(b"dex\n") {
        let mut archive = Archive::default();
        archive.push(Entry::new("classes.dex", bytes, true))?;
        return single(Form::Dex, PackageKind::Dex, archive);
    }
    let archive = match Archive::parse(bytes.clone()) {
        Err(_) if bytes.is_empty() => fail!("{name}: the file is empty"),
        Err(_) if !bytes.starts_with(b"PK") && has_extension(path, "apkm") => fail!("{name}: {ENCRYPTED}"),
        Err(_) if !bytes.starts_with(b"PK") => {
            fail!("{name}: not a ZIP archive (APK, jar or bundle) nor a DEX file")
        }
        parsed => parsed.within(&name)?,
    };
    match PackageKind::of(&archive) {
        Some(kind @ PackageKind::Apk) => single(Form::Apk, kind, archive),
        Some(kind @ PackageKind::Bundle) => single(Form::Bundle, kind, archive),
        Some(kind) => single(Form::Jar, kind, archive),
        None => Ok((Form::SplitArchive, open_split_archive(&name, &archive)?, Some(archive))),
    }
}

fn open_split_archive(name: &str, archive: &Archive) -> Result<Vec<Package>> {
    let members: Vec<_> = archive.entries.iter().filter(|entry| is_apk_name(&entry.name)).collect();
    if members.is_empty() {
        fail!("{name}: holds no DEX file: it has no classes.dex, no AndroidManifest.xml and no APK");
    }
    let inflated: u64 = members.iter().filter(|entry| !entry.stored).map(|entry| entry.size).sum();
    let deflated: u64 =
        members.iter().filter(|entry| !entry.stored).map(|entry| entry.compressed_size()).sum();
    let in_memory = inflated <= limits::MEMBERS_IN_MEMORY;
    if !in_memory && inflated / limits::INFLATION > deflated {
        fail!("{name}: its APKs inflate from {deflated} to {inflated} bytes: is this a ZIP bomb?");
    }
    let open = |entry: &Entry| {
        let bytes = if in_memory || entry.stored { entry.read() } else { inflate_to_disk(entry) };
        if entry.flagged_encrypted && !bytes.as_ref().is_ok_and(|bytes| bytes.starts_with(b"PK")) {
            fail!("{name}: {}: {ENCRYPTED}", entry.name.escape_debug());
        }
        open_member(format!("{name}!{}", entry.name.escape_debug()), entry.name.clone(), bytes.within(name)?)
    };
    in_order(members.into_par_iter().map(open))
}

/// Inflates an entry into a temporary file, which lives on as its mapping alone.
fn inflate_to_disk(entry: &Entry) -> Result<Bytes> {
    let mut file = tempfile::NamedTempFile::new().map_err(Error::new)?;
    entry.stream(|piece| file.write_all(piece).map_err(Error::new))?;
    map(file.path())
}
