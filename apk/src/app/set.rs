//! Whether APKs belong together, by the rules of `PackageInstallerSession.java`.

use std::collections::HashMap;

use super::{Form, Part, Role, Source};
use crate::Result;
use crate::error::fail;
use crate::manifest::Manifest;

/// Refuses parts that cannot be installed together, and has a lone part carry its own runtime.
pub(super) fn check(sources: &[Source], parts: &mut [Part]) -> Result<()> {
    let app = &sources[0];
    if let [only] = parts {
        only.needs_runtime = true;
        return Ok(());
    }
    let Some(base) = parts[0].manifest().filter(|_| parts[0].role() == Role::Base) else {
        fail!("{}: there is no base APK for the other APKs to go with", app.path.display());
    };
    if let [_, test] = sources {
        if test.form != Form::Apk || parts.last().is_some_and(|part| part.role() != Role::Test) {
            fail!("{}: not a test APK: it has no <instrumentation> for another package", test.path.display());
        }
    } else if app.form == Form::Bundle {
        return Ok(());
    }
    // bundletool's table of contents says which of several APKs with one name a device gets.
    let has_alternatives = app.outer.as_ref().is_some_and(|outer| outer.get("toc.pb").is_some());
    let mut splits = HashMap::new();
    for (part, manifest) in parts.iter().filter_map(|part| Some((part, part.manifest()?))) {
        let twin = match part.role() {
            Role::Test => None,
            _ if has_alternatives || app.form == Form::Bundle => None,
            _ => splits.insert(&manifest.split, part),
        };
        let clash = match (difference(part, manifest, base), twin, &manifest.split) {
            (Some(difference), ..) => format!("{difference} as in {}", parts[0].name()),
            (_, Some(twin), Some(split)) => format!("is the split {split:?}, and so is {}", twin.name()),
            (_, Some(twin), None) => format!("is a base APK, and so is {}", twin.name()),
            (None, None, _) => continue,
        };
        fail!("{}: a mixed set of APKs: {} {clash}", app.path.display(), part.name());
    }
    Ok(())
}

fn difference(part: &Part, manifest: &Manifest, base: &Manifest) -> Option<String> {
    let ours = &base.package;
    match (&manifest.instrumentation_target, manifest.version_code, base.version_code) {
        (Some(target), ..) if part.role() == Role::Test => {
            (target != ours).then(|| format!("tests the package {target:?}, not {ours:?}"))
        }
        _ if manifest.package != *ours => {
            Some(format!("has the package {:?}, not {ours:?}", manifest.package))
        }
        (_, Some(theirs), Some(ours)) if theirs != ours => {
            Some(format!("has versionCode {theirs}, not {ours}"))
        }
        _ => None,
    }
}
