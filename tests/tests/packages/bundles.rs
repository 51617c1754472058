//! App bundles, and the archives that bundletool builds from them.

use dexlathe_apk::{App, Role};
use dexlathe_tests::{Run, Tool, corpus, need};

use crate::manifests::add_provider;
use crate::support::{
    Bundletool, Judges, Scratch, check_demo_is_recorded, demo, instrument, library_for, names_with, payload,
    unzip,
};

#[test]
fn bundletool_builds_apks_from_an_edited_bundle() {
    let (corpus, judges, scratch) = (need!(corpus()), need!(Judges::find()), Scratch::new());
    let (bundletool, jarsigner) = (need!(Bundletool::find()), need!(Tool::find("jarsigner")));
    let mut files = unzip(&corpus.join("modules.aab"));
    let transparency = "BUNDLE-METADATA/com.android.tools.build.bundletool/code_transparency_signed.jwt";
    files.insert(transparency.into(), b"stale".into());
    files.insert(
        "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map".into(),
        b"a -> b:\n".into(),
    );
    let app = App::open(&scratch.zip("in.aab", &files)).unwrap();
    assert_eq!(app.mapping().unwrap().unwrap(), "a -> b:\n");
    assert_eq!(app.parts().iter().map(|part| part.dex_entries().len()).collect::<Vec<_>>(), [1, 0, 1, 1]);

    let (mut edit, base) = (app.edit(), app.main_part());
    let dex = [base.dex_file(0).unwrap().bytes, unzip(&demo())["classes.dex"].clone().into()];
    edit.set_dex(base.id(), dex.map(|bytes| base.pack_dex(bytes)).into());
    edit.add_library("libnew.so", library_for).unwrap();
    edit.raise_min_sdk(26);
    edit.set_debuggable();
    add_provider(&app, &mut edit);
    let bundle = scratch.write("out.aab", edit);
    assert!(jarsigner.command().arg("-verify").arg(&bundle).succeeds().contains("jar verified"));
    bundletool.run("validate").option("--bundle", &bundle).succeeds();
    let apks = scratch.path("out.apks");
    bundletool.build_apks(&bundle, &apks, &["--optimize-for=abi"]);

    let members = unzip(&apks);
    let master = scratch.file("master.apk", &members["splits/base-master.apk"]);
    assert_eq!(unzip(&master)["classes2.dex"], unzip(&demo())["classes.dex"]);
    let manifest = judges.manifest(&master);
    for fact in [
        "debuggable(0x0101000f)=true",
        "(0x01010272)=false",
        "initOrder(0x0101001a)=7",
        "org.example.Provider",
    ] {
        assert!(manifest.contains(fact), "{fact} in {manifest}");
    }

    // What bundletool built is an input too, with several variants.
    let set = App::open(&apks).unwrap();
    assert!(set.parts().iter().filter(|part| part.role() == Role::Base).count() > 1);
    let mut edit = set.edit();
    edit.add_library("libnext.so", library_for).unwrap();
    let (rewritten, extracted) = (scratch.write("next.apks", edit), scratch.path("extracted"));
    let device = r#"{"supportedAbis":["x86"],"supportedLocales":["en"],"screenDensity":480,"sdkVersion":34}"#;
    let mut extract = bundletool.run("extract-apks");
    extract.option("--apks", rewritten).option("--device-spec", scratch.file("device.json", device));
    extract.option("--output-dir", &extracted).succeeds();
    let installed = App::open(&extracted).unwrap();
    let entries = installed.parts().iter().flat_map(|part| part.entries()).map(|entry| entry.name());
    let libraries: Vec<_> = entries.filter(|name| name.ends_with(".so")).collect();
    assert_eq!(libraries, ["lib/x86/libnew.so", "lib/x86/libnext.so"]);
}

#[test]
fn a_watch_face_keeps_its_base_free_of_code() {
    let (corpus, bundletool, scratch) = (need!(corpus()), need!(Bundletool::find()), Scratch::new());
    let app = App::open(&corpus.join("watchface.aab")).unwrap();
    let parts: Vec<_> =
        app.parts().iter().map(|part| (part.dex_entries().len(), part.needs_runtime())).collect();
    assert_eq!(parts, [(0, false), (2, true)]);
    let bundle = scratch.path("out.aab");
    instrument(app.path(), &bundle).succeeds();
    bundletool.run("validate").option("--bundle", &bundle).succeeds();
    assert_eq!(names_with(&payload(&bundle), "runtime/lib/").len(), 10);
}

#[test]
fn a_base_without_libraries_gets_the_abis_of_its_features() {
    let (corpus, scratch) = (need!(corpus()), Scratch::new());
    let mut files = payload(&corpus.join("modules.aab"));
    files.insert("java/lib/x86/libown.so".into(), vec![1]);
    let app = App::open(&scratch.zip("in.aab", &files)).unwrap();
    let mut edit = app.edit();
    edit.add_library("libnew.so", library_for).unwrap();
    assert_eq!(names_with(&payload(&scratch.write("out.aab", edit)), "libnew"), ["base/lib/x86/libnew.so"]);
}

#[test]
fn bundletool_builds_a_running_app_from_an_instrumented_bundle() {
    let (bundletool, dalvikvm) = (need!(Bundletool::find()), need!(Tool::art("dalvikvm")));
    let (corpus, scratch) = (need!(corpus()), Scratch::new());
    let mut files = payload(&corpus.join("modules.aab"));
    files.insert("java/dex/classes2.dex".into(), unzip(&demo())["classes.dex"].clone());
    let (bundle, apks) = (scratch.path("out.aab"), scratch.path("out.apks"));
    instrument(&scratch.zip("in.aab", &files), &bundle).succeeds();
    bundletool.build_apks(&bundle, &apks, &["--mode=universal"]);
    check_demo_is_recorded(&dalvikvm, &[scratch.file("app.apk", &unzip(&apks)["universal.apk"])], &bundle);
}
