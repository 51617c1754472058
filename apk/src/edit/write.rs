//! Writing an edited app in the form that it came in, whole or not at all.

use std::collections::HashMap;
use std::io::{BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, mem};

use dexlathe_files::{Output, has_extension, refuse_overwriting};
use rayon::prelude::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::Edit;
use crate::app::{Form, Source, apks_in, in_order};
use crate::archive::Archive;
use crate::error::{Within, fail};
use crate::signing::{Key, Sealed, Signing, is_signature_file};
use crate::{Error, Result};

/// An app that is written in full, but not yet in place. Dropping it leaves no trace.
#[must_use = "nothing appears until it is committed"]
#[derive(Default)]
pub struct Staged {
    files: Vec<Output>,
    /// The `.idsig` files of the APKs that are being replaced.
    stale: Vec<PathBuf>,
    new_folder: Option<PathBuf>,
    key: Option<Arc<Key>>,
}

impl Edit<'_> {
    /// Writes the app for `output`, aligned and signed. It appears there at [`Staged::commit`].
    pub fn write(self, output: &Path, signing: &Signing) -> Result<Staged> {
        self.write_each(&[output], signing)
    }

    /// As [`write`](Self::write), with an output for each input of
    /// [`App::open_with_test`](crate::App::open_with_test).
    pub fn write_each(self, outputs: &[&Path], signing: &Signing) -> Result<Staged> {
        let sources = &self.app.sources;
        if outputs.len() != sources.len() {
            fail!("{} inputs need as many outputs, not {}", sources.len(), outputs.len());
        }
        let mut staged = Staged::default();
        staged.key = signing.key_for(self.app)?;
        let key = staged.key.clone();
        let inputs = self.app.input_paths();
        for (source, &output) in sources.iter().zip(outputs) {
            refuse_overwriting(output, &inputs)?;
            refuse_misleading_name(source, output)?;
            if signing.schemes.v4 && key.is_some() && matches!(source.form, Form::Bundle | Form::SplitArchive)
            {
                fail!(
                    "{}: a v4 signature lies beside an APK, so an archive or bundle gets none",
                    output.display()
                );
            }
            let seal = |package| self.seal(package, key.as_deref(), signing.schemes).within(&package.name);
            let sealed = in_order(source.packages.par_iter().map(seal))?;
            if let Some(outer) = &source.outer {
                let mut file = staged.create(output, &inputs)?;
                self.write_split_archive(source, outer, &sealed, &mut file).within(output.display())?;
                staged.files.push(file);
            } else if source.form == Form::Folder {
                staged.prepare_folder(source, output)?;
                for (package, sealed) in source.packages.iter().zip(&sealed) {
                    staged.add_package(sealed, &output.join(&package.member), &inputs)?;
                }
            } else {
                staged.add_package(&sealed[0], output, &inputs)?;
            }
        }
        Ok(staged)
    }

    /// Writes the APKs stored, as bundletool does, and copies the other members as they are.
    fn write_split_archive(
        &self,
        source: &Source,
        outer: &Archive,
        sealed: &[Sealed],
        file: &mut Output,
    ) -> Result<()> {
        let members: HashMap<_, _> =
            source.packages.iter().map(|package| &*package.member).zip(sealed).collect();
        let mut old = ZipArchive::new(Cursor::new(&outer.bytes[..])).within(source.path.display())?;
        let mut new = ZipWriter::new(BufWriter::new(file));
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(DateTime::default());
        for (index, entry) in outer.entries.iter().enumerate() {
            let name = entry.name();
            // A `.dm` file holds a profile of the old code.
            let is_stale = is_signature_file(name)
                || has_extension(name, "idsig")
                || has_extension(name, "dm") && self.changes_code();
            if let Some(apk) = members.get(name) {
                new.start_file(name, options).map_err(Error::new)?;
                apk.write_to(&mut new, |_| Ok(()))?;
            } else if is_stale {
                continue;
            } else if entry.is_stored() {
                // If its two sizes differ, a raw copy would go by the one that Android ignores.
                new.start_file(name, options).map_err(Error::new)?;
                new.write_all(&entry.data).map_err(Error::new)?;
            } else {
                old.by_index_raw(index)
                    .and_then(|member| new.raw_copy_file(member))
                    .within(name.escape_debug())?;
            }
        }
        new.finish().map_err(Error::new)?.flush().map_err(Error::new)
    }
}

/// Refuses a name such as `out.apk` for a bundle: the user expects a conversion, and there is none.
fn refuse_misleading_name(source: &Source, output: &Path) -> Result<()> {
    const ARCHIVES: &[&str] = &["apks", "xapk", "apkm"];
    let (what, fitting) = match source.form {
        Form::Dex | Form::Jar => return Ok(()),
        Form::Apk => ("an APK", &["apk"][..]),
        Form::Bundle => ("a bundle", &["aab"][..]),
        Form::SplitArchive => ("an archive of APKs", ARCHIVES),
        Form::Folder => ("a folder", &[][..]),
    };
    let misleads = |extension: &&&str| {
        has_extension(output, extension)
            && !fitting.contains(extension)
            && !has_extension(&source.path, extension)
    };
    if let Some(extension) = ["apk", "aab"].iter().chain(ARCHIVES).find(misleads) {
        let (output, input) = (output.display(), source.path.display());
        fail!("{output}: {input} is {what} and is written as one, so do not name it .{extension}");
    }
    Ok(())
}

impl Staged {
    /// The key that signed the app, if one did.
    pub fn key(&self) -> Option<&Key> {
        self.key.as_deref()
    }

    /// Puts the app in place.
    pub fn commit(mut self) -> Result<()> {
        in_order(mem::take(&mut self.files).into_par_iter().map(|file| Ok(file.commit()?)))?;
        self.new_folder = None;
        self.stale
            .iter()
            .filter(|path| path.is_file())
            .try_for_each(|path| fs::remove_file(path).within(path.display()))
    }

    fn create(&self, path: &Path, inputs: &[PathBuf]) -> Result<Output> {
        refuse_overwriting(path, inputs)?;
        let place = |path: &Path| {
            let absolute = std::path::absolute(path).ok()?;
            Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
        };
        if self
            .files
            .iter()
            .any(|file| file.path().file_name() == path.file_name() && place(file.path()) == place(path))
        {
            fail!("{}: two outputs have this name", path.display());
        }
        Ok(Output::create(path)?)
    }

    fn add_package(&mut self, sealed: &Sealed, path: &Path, inputs: &[PathBuf]) -> Result<()> {
        let mut file = self.create(path, inputs)?;
        let idsig = sealed.write_to(&mut file, Output::start_sync).within(path.display())?;
        self.files.push(file);
        let beside = path.with_added_extension("idsig");
        let Some(idsig) = idsig else {
            self.stale.push(beside);
            return Ok(());
        };
        let mut file = self.create(&beside, inputs)?;
        file.write_all(&idsig).within(beside.display())?;
        self.files.push(file);
        Ok(())
    }

    /// Makes the output folder. One that exists may hold an earlier result, but no other APK.
    fn prepare_folder(&mut self, source: &Source, folder: &Path) -> Result<()> {
        if !folder.exists() {
            fs::create_dir(folder).within(folder.display())?;
            self.new_folder = Some(folder.to_owned());
        } else if !folder.is_dir() {
            fail!("{}: is a file, but a folder of APKs is written as a folder", folder.display());
        }
        let is_ours = |name: &String| source.packages.iter().any(|package| package.member == *name);
        if let Some(other) = apks_in(folder)?.iter().find(|name| !is_ours(name)) {
            fail!("{}: holds {other}, which is no part of this app; choose another folder", folder.display());
        }
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.files.clear();
        if let Some(folder) = &self.new_folder {
            // This fails, and does no harm, if someone else has put a file there.
            let _ = fs::remove_dir(folder);
        }
    }
}
