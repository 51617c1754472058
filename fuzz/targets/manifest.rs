//! A manifest, as an APK's binary XML and as a bundle's protobuf: read, edited and written again.
#![no_main]

use dexlathe_apk::App;
use dexlathe_apk::manifest::{Element, attr};
use dexlathe_fuzz::{Outcome, Scratch};

dexlathe_fuzz::target!(try_input, in_place);

fn try_input(bytes: &[u8]) -> Outcome {
    let scratch = Scratch::default();
    let bundle = [("BundleConfig.pb", &[][..]), ("base/manifest/AndroidManifest.xml", bytes)];
    let app = scratch.app(&[("AndroidManifest.xml", bytes)]).or_else(|_| scratch.app(&bundle))?;
    app.warnings();
    let mut edit = app.edit();
    edit.raise_min_sdk(26);
    edit.set_debuggable();
    let root = edit.manifest(app.main_part().id()).expect("it has a manifest");
    root.push(Element::new("fuzzed").with(attr::NAME, "added"));

    let written = App::open(&scratch.write(edit, false)?).expect("what we write opens");
    let mut added = written.main_part().manifest_root().expect("it has a manifest").children_named("fuzzed");
    assert!(added.any(|element| element.text(attr::NAME) == Some("added")));
    Ok(())
}
