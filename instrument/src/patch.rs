//! Replaces or adds classes in a finished app: a hot-fix from smali.
//!
//! A class stays in the DEX file that defined it, and files without a change are not rewritten.

use std::collections::BTreeMap;
use std::path::Path;

use dexlathe_apk::{App, AppDex, Code, Form, Signing};
use dexlathe_dex::{self as dex, Class, Dex, Importer, Mutf8, Reference};
use dexlathe_smali_lite::{self as smali, Assembly, Printer, Rejections};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::Error;

/// Assembled classes, and where in an app each goes.
pub struct Patch<'p> {
    app: &'p App,
    assembly: &'p Assembly<'p>,
    files: Vec<AppDex<'p>>,
    /// For each file that changes: classes of the assembly, each with the position of the one that it replaces.
    changes: BTreeMap<usize, Vec<(usize, Option<usize>)>>,
    outcome: Outcome,
}

/// What a [`Patch`] did.
#[derive(Debug, Default)]
pub struct Outcome {
    /// How many classes were replaced.
    pub replaced: usize,
    /// How many are new.
    pub added: usize,
    /// How many the app had with the same text, and so keeps.
    pub unchanged: usize,
    /// Whose key signed the app, if one did.
    pub signer: Option<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl<'p> Patch<'p> {
    /// Finds each class of `assembly` in the app, whose `code` this is.
    pub fn new(app: &'p App, code: &'p Code<'p>, assembly: &'p Assembly<'p>) -> Result<Self, Error> {
        let files = code.models()?;
        let mut homes: HashMap<Mutf8<'_>, Vec<(usize, usize)>> = HashMap::default();
        for (file, AppDex { dex, part, .. }) in files.iter().enumerate() {
            for (position, class) in dex.classes.iter().enumerate() {
                // Within a part, only the first definition is ever loaded.
                let homes = homes.entry(dex.pools.descriptor(class.ty)).or_default();
                if homes.last().is_none_or(|&(earlier, _)| files[earlier].part.id() != part.id()) {
                    homes.push((file, position));
                }
            }
        }
        let new = &assembly.dex;
        let homes_of =
            |class: &Class<'_>| homes.get(&new.pools.descriptor(class.ty)).map_or(&[][..], Vec::as_slice);
        let text = |dex: &Dex<'_>, class: &Class<'_>| Printer::new(&dex.pools).class(class);
        let is_unchanged = |class| {
            let is_same = |&(file, at): &(usize, usize)| {
                text(&files[file].dex, &files[file].dex.classes[at]) == text(new, class)
            };
            homes_of(class).first().is_some_and(is_same)
        };
        let unchanged: Vec<bool> = new.classes.par_iter().map(is_unchanged).collect();

        let (mut changes, mut added, mut outcome) =
            (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Outcome::default());
        for (position, class) in new.classes.iter().enumerate() {
            match homes_of(class) {
                _ if unchanged[position] => outcome.unchanged += 1,
                [] => added.push((position, None)),
                homes => {
                    homes.iter().for_each(|&(file, old)| {
                        changes.entry(file).or_default().push((position, Some(old)))
                    });
                    outcome.replaced += 1;
                }
            }
        }
        outcome.added = added.len();
        // Every part sees a base's classes. A file that is rewritten anyway takes them, or else the last.
        for base in app.parts().iter().filter(|part| part.needs_runtime() && !added.is_empty()) {
            let own = || (0..files.len()).filter(|&file| files[file].part.id() == base.id());
            let file = own().find(|file| changes.contains_key(file)).or(own().next_back());
            let file = file.ok_or_else(|| Error::unfit(base.name(), "has no DEX code to add classes to"))?;
            changes.entry(file).or_default().extend(&added);
        }
        Ok(Self { app, assembly, files, changes, outcome })
    }

    /// What ART would reject in the classes that change, given the rest of the app.
    pub fn rejections(&self) -> smali::Result<Rejections> {
        let changed: HashSet<usize> = self.changes.values().flatten().map(|&(class, _)| class).collect();
        let files: Vec<_> = self.files.iter().map(|file| &file.dex).collect();
        let mut rejections = self.assembly.rejections(&files, |class| changed.contains(&class))?;
        for (&file, changes) in &self.changes {
            // How strictly declarations are checked depends on the version of the file that gets them.
            let (new, positions) = (&self.assembly.dex, changes.iter().map(|&(class, _)| class));
            let version = positions
                .clone()
                .map(|class| self.assembly.version_of(class))
                .fold(files[file].version, Ord::max);
            let classes = positions.map(|class| new.classes[class].clone()).collect();
            let written = Dex { version, pools: new.pools.clone(), classes }.write_split(|_| false);
            let written = written.map_err(|cause| smali::Error::Dex {
                location: self.files[file].file.location.clone(),
                cause,
            })?;
            rejections = rejections.and(self.assembly.file_rejections(&written)?);
        }
        Ok(rejections)
    }

    /// Writes the app in the form that it came in, aligned and signed. A DEX file becomes a jar, unless
    /// `output` ends in `.dex`.
    pub fn write(self, output: &Path, signing: &Signing) -> Result<Outcome, Error> {
        let Self { app, assembly, mut files, changes, mut outcome } = self;
        for (&file, classes) in &changes {
            apply(&mut files[file], assembly, classes, &mut outcome.notes);
        }
        if dexlathe_files::has_extension(output, "dex") {
            let ([only], Form::Dex) = (&files[..], app.form()) else {
                return Err(Error::unfit(
                    output,
                    "the output is an app like the input, and no DEX file: name it so",
                ));
            };
            dexlathe_files::write(output, &only.dex.write().map_err(|cause| Error::unfit(output, cause))?)?;
            return Ok(outcome);
        }
        let parts: HashSet<_> = changes.keys().map(|&file| files[file].part.id()).collect();
        let files = files.into_par_iter().enumerate().filter(|(_, file)| parts.contains(&file.part.id()));
        let packed: Vec<_> = files
            .map(|(at, file)| if changes.contains_key(&at) { file.pack() } else { file.keep() })
            .collect();
        let mut edit = app.edit();
        edit.set_code(packed.into_iter().collect::<Result<Vec<_>, _>>()?);
        let staged = edit.write(output, signing)?;
        outcome.signer = staged.key().map(ToString::to_string);
        outcome.notes.extend(app.missing_parts());
        staged.commit()?;
        Ok(outcome)
    }
}

fn apply(
    file: &mut AppDex<'_>,
    assembly: &Assembly<'_>,
    changes: &[(usize, Option<usize>)],
    notes: &mut Vec<String>,
) {
    let mut importer = Importer::new(&assembly.dex.pools, &mut file.dex.pools);
    let import = |&(class, _): &(usize, _)| importer.class(assembly.dex.classes[class].clone());
    let classes: Vec<_> =
        changes.iter().map(import).collect::<Result<_, _>>().expect("parsed code needs no decoding");
    for (mut class, &(position, replaced)) in classes.into_iter().zip(changes) {
        let (name, version) = (file.dex.pools.descriptor(class.ty), assembly.version_of(position));
        if version > file.dex.version
            && file.part.manifest().is_some_and(|manifest| manifest.min_sdk < version.min_api())
        {
            let (location, api) = (&file.file.location, version.min_api());
            notes.push(format!("{name} needs DEX {version}, so {location} no longer loads below API {api}"));
        }
        file.dex.version = file.dex.version.max(version);
        // Code without lines is retraced by pc, which the writer keeps if it has to widen a string.
        for method in &mut class.methods {
            if let Some(dex::Code::Edited(body)) = &mut method.code {
                body.pcs = body.natural_pcs();
            }
        }
        let Some(old) = replaced.map(|position| &mut file.dex.classes[position]) else {
            file.dex.classes.push(class);
            continue;
        };
        let kept: HashSet<_> = members(&class).collect();
        if let lost @ 1.. = members(old).filter(|member| !kept.contains(member)).count() {
            notes.push(format!(
                "{name} loses {lost} of its fields and methods, since a class is replaced whole"
            ));
        }
        keep_parameter_counts(old, &mut class);
        *old = class;
    }
}

fn members(class: &Class<'_>) -> impl Iterator<Item = Reference> {
    class
        .fields
        .iter()
        .map(|field| field.id.into())
        .chain(class.methods.iter().map(|method| method.id.into()))
}

/// Compilers leave synthetic parameters out of a method's list of annotations, and reflection relies on its
/// length to match them up. Text cannot say that.
fn keep_parameter_counts(old: &Class<'_>, new: &mut Class<'_>) {
    let counts: HashMap<_, _> =
        old.methods.iter().map(|method| (method.id, method.parameter_annotations.len())).collect();
    for method in &mut new.methods {
        if let Some(&count @ 1..) = counts.get(&method.id)
            && method.parameter_annotations.iter().skip(count).all(Vec::is_empty)
        {
            method.parameter_annotations.truncate(count);
        }
    }
}
