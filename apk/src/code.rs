//! An app's DEX files as editable models, and their way back into its packages.

use std::collections::HashMap;

use dexlathe_dex::{Dex, MethodId, Replacements, TypeId, Written, read};
use rayon::prelude::*;

use crate::app::{DexFile, in_order};
use crate::error::Within;
use crate::{App, DexProfile, Edit, PackedDex, Part, PartId, Result};

/// The bytes of every DEX file that an app loads. Models borrow from it.
pub struct Code<'a> {
    /// Each file, with its part and its position there.
    files: Vec<(&'a Part, usize, DexFile)>,
}

/// One DEX file of an app, to edit.
pub struct AppDex<'a> {
    /// The model.
    pub dex: Dex<'a>,
    /// The part that holds it.
    pub part: &'a Part,
    /// The stored file. The members of a version 041 container share one.
    pub file: &'a DexFile,
    profile: Option<&'a DexProfile>,
    /// The type of each stored `class_def`, which the profile counts by.
    stored_classes: Vec<TypeId>,
    in_container: bool,
}

/// What one [`AppDex`] has become, for [`Edit::set_code`].
pub struct PackedCode {
    part: PartId,
    files: Vec<PackedDex>,
}

impl App {
    /// Inflates all the DEX files, in parallel.
    pub fn code(&self) -> Result<Code<'_>> {
        let places =
            self.parts().iter().flat_map(|part| (0..part.dex_entries().len()).map(move |at| (part, at)));
        let places = places.collect::<Vec<_>>().into_par_iter().with_max_len(1);
        Ok(Code { files: in_order(places.map(|(part, at)| Ok((part, at, part.dex_file(at)?))))? })
    }
}

impl Code<'_> {
    /// A model of each file, part by part and in load order. A damaged file is an error.
    pub fn models(&self) -> Result<Vec<AppDex<'_>>> {
        let files = self.files.par_iter().with_max_len(1).map(|(part, position, file)| {
            let members = read::DexFile::parse_all(&file.bytes).within(&file.location)?;
            let in_container = members.len() > 1;
            let models = members.into_iter().map(|member| {
                member.check_checksum().within(&file.location)?;
                let dex = member.into_model().within(&file.location)?;
                let stored_classes = dex.classes.iter().map(|class| class.ty).collect();
                let profile = part.dex_profile(*position).filter(|_| !in_container);
                Ok(AppDex { dex, part, file, profile, stored_classes, in_container })
            });
            models.collect::<Result<Vec<_>>>()
        });
        Ok(in_order(files)?.into_iter().flatten().collect())
    }
}

impl AppDex<'_> {
    /// Writes and compresses the model, and carries its baseline profile over.
    ///
    /// If its ids no longer fit in one file, classes move to another that is loaded right after it, so that
    /// of two definitions the same one still wins. Those that the profile lists for start-up move last.
    pub fn pack(self) -> Result<PackedCode> {
        self.pack_with(Vec::new())
    }

    /// As [`pack`](Self::pack), with other `bodies` for some methods, class by class.
    pub fn pack_with(self, bodies: Vec<Replacements>) -> Result<PackedCode> {
        let starts_up = |ty: TypeId| {
            self.profile
                .is_some_and(|profile| u16::try_from(ty.0).is_ok_and(|ty| profile.types.contains(&ty)))
        };
        let written =
            self.dex.write_split_with(&bodies, |class| starts_up(class.ty)).within(&self.file.location)?;
        let profiles = self.profile.map_or_default(|old| self.carry(old, &written));
        let Self { dex, part, .. } = self;
        let mut profiles = profiles.into_iter();
        let pack =
            |file: Written| part.pack_dex(file.bytes).with_profile(profiles.next().unwrap_or_default());
        let (files, ()) = rayon::join(|| written.into_iter().map(pack).collect(), || drop((dex, bodies)));
        Ok(PackedCode { part: part.id(), files })
    }

    /// Keeps the stored file, for a model that was not changed.
    pub fn keep(self) -> Result<PackedCode> {
        if self.in_container {
            return self.pack();
        }
        Ok(PackedCode::of(self.part, self.part.pack_dex(self.file.bytes.clone())))
    }

    /// What `old` says of each written file. An entry goes where its class went.
    fn carry(&self, old: &DexProfile, written: &[Written]) -> Vec<DexProfile> {
        let mut homes = HashMap::new();
        for (file, written) in written.iter().enumerate() {
            homes.extend(
                written
                    .classes
                    .iter()
                    .zip(0..)
                    .map(|(&at, class_def)| (self.dex.classes[at].ty, (file, class_def))),
            );
        }
        let carried = written.iter().enumerate().map(|(file, Written { numbering, .. })| {
            let is_here = |ty: TypeId| homes.get(&ty).is_none_or(|&(home, _)| home == file);
            let method = |index: u16| {
                let id = MethodId(index.into());
                numbering.get(id).filter(|_| is_here(self.dex.pools[id].class))?.try_into().ok()
            };
            let ty = |index: u16| {
                numbering.get(TypeId(index.into())).filter(|_| is_here(TypeId(index.into())))?.try_into().ok()
            };
            let class_def = |index: u16| {
                let &(home, class_def) = homes.get(self.stored_classes.get(usize::from(index))?)?;
                (home == file).then_some(class_def)
            };
            let mut profile = DexProfile::default();
            profile.carry(old, method, ty, class_def);
            profile
        });
        carried.collect()
    }
}

impl PackedCode {
    /// One more file for a part.
    pub fn of(part: &Part, file: PackedDex) -> Self {
        Self { part: part.id(), files: vec![file] }
    }
}

impl Edit<'_> {
    /// Replaces the DEX files of each part that `code` names. Each part's files load in the order given.
    pub fn set_code(&mut self, code: impl IntoIterator<Item = PackedCode>) {
        let mut parts: HashMap<PartId, Vec<PackedDex>> = HashMap::new();
        code.into_iter().for_each(|code| parts.entry(code.part).or_default().extend(code.files));
        parts.into_iter().for_each(|(part, files)| self.set_dex(part, files));
    }
}
