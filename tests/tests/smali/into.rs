//! Hot-fixes.

use std::fs;

use dexlathe_apk::App;
use dexlathe_tests::{Run, Tool, corpus, fixture, need};

use crate::{class_with, convert};

#[test]
fn an_edited_class_runs_and_other_files_stay() {
    let (dalvikvm, apksigner) = (need!(Tool::art("dalvikvm")), need!(Tool::find("apksigner")));
    let (app, folder) = (need!(corpus()).join("r8-baksmali.apk"), tempfile::tempdir().unwrap());
    let at = |name: &str| folder.path().join(name);
    convert("disasm", &app, &at("smali")).succeeds();
    let main = at("smali/org/jf/baksmali/Main.smali");
    let text = fs::read_to_string(&main).unwrap();
    let frame = text
        .find(".method public static main(")
        .and_then(|start| Some(start + text[start..].find("\n\n")?))
        .unwrap();
    let call = "\ninvoke-static/range {p0}, LWritten;->main([Ljava/lang/String;)V";
    fs::write(&main, [&text[..frame], call, &text[frame..]].concat()).unwrap();
    let mut patch = convert("asm", &at("smali"), &at("fixed.apk"));
    let note = patch.arg(fixture("smali/Written.smali")).option("--into", &app).ends_with(0).stderr;
    assert!(String::from_utf8_lossy(&note).contains("1 class replaced, 2 added"));

    let printed =
        dalvikvm.command().option("-cp", at("fixed.apk")).args(["org.jf.baksmali.Main", "help"]).succeeds();
    assert!(
        printed.starts_with(&fs::read_to_string(fixture("smali/Written.expected")).unwrap()),
        "{printed}"
    );
    assert!(printed.contains("usage:"), "{printed}");
    apksigner.command().arg("verify").arg(at("fixed.apk")).succeeds();
    let [before, after] =
        [app, at("fixed.apk")].map(|app| App::open(&app).unwrap().main_part().dex_files().unwrap());
    assert_eq!(before.iter().zip(&after).map(|(a, b)| a.bytes == b.bytes).filter(|&same| same).count(), 1);
}

#[test]
fn the_baseline_profile_is_carried() {
    let (app, folder) = (need!(corpus()).join("hackernews.apk"), tempfile::tempdir().unwrap());
    let (source, output) = (folder.path().join("A.smali"), folder.path().join("fixed.apk"));
    fs::write(&source, class_with("return-void")).unwrap();
    convert("asm", &source, &output).option("--into", &app).succeeds();
    let [before, after] =
        [app, output].map(|app| App::open(&app).unwrap().main_part().dex_profile(0).unwrap().methods.len());
    assert!(before > 0 && after == before, "{before} {after}");
}

#[test]
fn code_that_art_would_reject_is_shown_at_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("A.smali"), class_with("const/4 v0, 1\nthrow v0")).unwrap();
    let source = &at("A.smali");
    let into = || {
        let mut command = convert("asm", source, &at("fixed.apk"));
        command.option("--into", fixture("app/demo.apk"));
        command
    };
    for run in [convert("asm", source, &at("out.dex")).ends_with(0), into().ends_with(1)] {
        assert!(String::from_utf8_lossy(&run.stderr).contains("A.smali:6:1"));
    }
    assert!(at("out.dex").exists() && !at("fixed.apk").exists());
    into().arg("--no-verify").succeeds();

    fs::write(source, class_with("return-void").replace("static", "public private static")).unwrap();
    for run in [convert("asm", source, &at("out.dex")).ends_with(0), into().ends_with(1)] {
        assert!(String::from_utf8_lossy(&run.stderr).contains("A.smali:3:1"));
    }
}

#[test]
fn a_full_dex_splits() {
    let (dalvikvm, folder) = (need!(Tool::art("dalvikvm")), tempfile::tempdir().unwrap());
    let at = |name: &str| folder.path().join(name);
    let crowd = |name: &str| {
        let fields: String = (0..40_000).map(|number| format!(".field static f{number}:I\n")).collect();
        fs::write(at(name), format!(".class L{name};\n.super Ljava/lang/Object;\n{fields}")).unwrap();
        at(name)
    };
    let (first, second) = (crowd("First"), crowd("Second"));
    convert("asm", &first, &at("app.dex")).arg(&second).is_refused(&["app.dex", "*.jar"]);
    convert("asm", &first, &at("app.dex")).succeeds();
    convert("asm", &second, &at("fixed.jar"))
        .arg(fixture("smali"))
        .option("--into", at("app.dex"))
        .succeeds();
    assert_eq!(App::open(&at("fixed.jar")).unwrap().main_part().dex_entries().len(), 2);
    let printed = dalvikvm.command().option("-cp", at("fixed.jar")).arg("Written").succeeds();
    assert_eq!(printed, fs::read_to_string(fixture("smali/Written.expected")).unwrap());
}
