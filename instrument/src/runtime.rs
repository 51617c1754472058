//! Adding what the probes call: the shim, in a DEX file of its own, and the recorder.

use dexlathe_apk::manifest::{Element, attr};
use dexlathe_apk::{App, Edit, PackedCode, Role};
use dexlathe_dex::code::{Body, Operand};
use dexlathe_dex::{Dex, Mutf8, Value};
use dexlathe_runtime::{Abi, LIBRARY_FILE, PROVIDER_CLASS, SETTINGS_PLACEHOLDER, SHIM_DEX, Settings};

use crate::{Error, Options};

/// Adds the recorder, and gives the shim for each part that needs one. What the user should know goes to `notes`.
pub(crate) fn add(
    app: &App,
    edit: &mut Edit<'_>,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<Vec<PackedCode>, Error> {
    let library = |abi: &str| abi.parse().ok().map(Abi::library);
    for abi in edit.add_library(LIBRARY_FILE, library)? {
        notes.push(format!("there is no recorder for {abi}: on such a device the app runs unrecorded"));
    }
    let shim = shim(settings).expect("the embedded shim is a valid DEX file");
    let parts = app.parts().iter().filter(|part| part.needs_runtime());
    Ok(parts.map(|part| PackedCode::of(part, part.pack_dex(shim.clone()).all_hot())).collect())
}

/// Adds the provider to the manifest of each base that has the shim, and perhaps `<profileable>`.
pub(crate) fn declare(app: &App, edit: &mut Edit<'_>, options: &Options, notes: &mut Vec<String>) {
    if let Some(field) = &options.field {
        return field.declare(app, edit, notes);
    }
    let (profileable, mut declared) = (options.profileable, false);
    if !options.records() && !profileable {
        return;
    }
    for part in app.parts().iter().filter(|part| part.role() == Role::Base && part.needs_runtime()) {
        let (Some(facts), Some(root)) = (part.manifest(), edit.manifest(part.id())) else { continue };
        let application = root.child_or_insert("application");
        // The shell holds DUMP, and no ordinary app can get it without adb.
        if options.records() {
            application.push(
                Element::new("provider")
                    .with(attr::NAME, PROVIDER_CLASS)
                    .with(attr::PERMISSION, "android.permission.DUMP")
                    .with(attr::EXPORTED, true)
                    // Recording starts here at the latest, so it covers the app's own providers.
                    .with(attr::INIT_ORDER, i32::MAX)
                    .with(attr::AUTHORITIES, &*format!("{}.dexlathe", facts.package)),
            );
        }
        if profileable {
            let tag = application.child_or_insert("profileable");
            tag.set(attr::SHELL, true);
            if tag.has(attr::ENABLED) {
                tag.set(attr::ENABLED, true);
            }
        }
        declared = true;
    }
    if profileable && !declared {
        notes.push("only an app's base can be made profileable, and the input has none".into());
    }
}

/// The shim, with `settings` in place of its placeholder.
fn shim(settings: &Settings) -> dexlathe_dex::Result<Vec<u8>> {
    let mut dex = Dex::read(SHIM_DEX)?;
    let placeholder =
        dex.pools.find_string(Mutf8(SETTINGS_PLACEHOLDER.as_bytes())).expect("the shim has its placeholder");
    let settings = dex.pools.add_string(&settings.encode());
    for class in &mut dex.classes {
        let values = class.fields.iter_mut().filter_map(|field| field.initial.as_mut());
        values
            .filter(|value| **value == Value::String(placeholder))
            .for_each(|value| *value = Value::String(settings));
        for code in class.methods.iter_mut().filter_map(|method| method.code.as_mut()) {
            let mut body: Body = code.body(&dex.pools)?.into_owned();
            let operands = body.instructions.iter_mut().map(|instruction| &mut instruction.operand);
            operands
                .filter(|operand| **operand == Operand::from(placeholder))
                .for_each(|operand| *operand = settings.into());
            *code = body.into();
        }
    }
    dex.write()
}
