//! The DEX files that passes add to an app.

use dexlathe_apk::{App, Edit, PackedCode};
use dexlathe_dex::Dex;
use dexlathe_dex::read::DexFile;
use dexlathe_dex::verify::{Hierarchy, Verifier, check_structure};
use foldhash::HashSet;

use crate::Error;
use crate::rewrite::check_added;

/// The first Android that loads every DEX file of an app by itself.
const MIN_SDK: u16 = 21;

/// Any build may gain a DEX file, if only because one is full.
pub(crate) fn raise_min_sdk(edit: &mut Edit<'_>, notes: &mut Vec<String>) {
    if let Some(old) = edit.raise_min_sdk(MIN_SDK) {
        notes.push(format!(
            "minSdk was raised from {old} to {MIN_SDK}, since older devices would not load the runtime"
        ));
    }
}

/// Checks the added files against the `hierarchy` of the app, and packs them for each part that others load from.
pub(crate) fn pack(app: &App, hierarchy: &Hierarchy, files: &[Dex<'_>]) -> Result<Vec<PackedCode>, Error> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let (own, mut verifier, mut names) = (Hierarchy::new(files), Verifier::default(), HashSet::default());
    let mut packed = Vec::new();
    for (position, dex @ Dex { pools, classes, .. }) in files.iter().enumerate() {
        for class in classes {
            let name = pools.descriptor(class.ty);
            if hierarchy.definition(name).is_some() || !names.insert(name) {
                return Err(Error::unfit(
                    app.path(),
                    format_args!("cannot get {name}, since it has that class"),
                ));
            }
            let scope = own.scope(position, pools);
            class.methods.iter().try_for_each(|method| check_added(&mut verifier, scope, pools, method))?;
        }
        for file in dex.write_split(|_| false)? {
            check_structure(&DexFile::parse_all(&file.bytes)?)
                .map_err(|cause| Error::pass(format!("ART would reject the classes to be added: {cause}")))?;
            let parts = app.parts().iter().filter(|part| part.needs_runtime());
            packed
                .extend(parts.map(|part| PackedCode::of(part, part.pack_dex(file.bytes.clone()).all_hot())));
        }
    }
    Ok(packed)
}
