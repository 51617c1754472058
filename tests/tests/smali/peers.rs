//! Real compilers' output, through our text and baksmali's.

use std::fs;
use std::path::Path;
use std::process::Command;

use dexlathe_apk::App;
use dexlathe_dex::Dex;
use dexlathe_smali_lite::{Printer, assemble};
use dexlathe_tests::{Run, Tool, corpus, need};

use crate::{classes_in, convert};

/// Before Java 19, some floats were shown with digits to spare.
fn with_shortest_floats(line: &str) -> String {
    let shorten = |word: &str| match word.trim_end_matches(',') {
        word if !word.contains('.') => word.to_owned(),
        word => match word.strip_suffix('f') {
            Some(single) => single.parse::<f32>().map_or(word.to_owned(), |value| value.to_string()),
            None => word.parse::<f64>().map_or(word.to_owned(), |value| value.to_string()),
        },
    };
    line.split(' ').map(shorten).collect::<Vec<_>>().join(" ")
}

fn assert_same_classes(expected: &Path, actual: &Path, what: &str) {
    let (expected, actual) = (classes_in(expected), classes_in(actual));
    assert!(expected.keys().eq(actual.keys()), "{what}");
    for ((class, expected), actual) in expected.iter().zip(actual.values()) {
        for (expected, actual) in expected.lines().zip(actual.lines()).filter(|(a, b)| a != b) {
            assert_eq!(with_shortest_floats(expected), with_shortest_floats(actual), "{what}: {class}");
        }
        assert_eq!(expected.lines().count(), actual.lines().count(), "{what}: {class}");
    }
}

/// These runs are too short to repay the optimising compiler.
fn jvm(tool: &Tool) -> Command {
    let mut command = tool.command();
    command.env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    command
}

/// Our text is baksmali's, and baksmali sees no change after we assemble its text, or smali ours.
fn round_trip(app: &Path) -> Option<()> {
    let (baksmali, smali) = (Tool::find("baksmali")?, Tool::find("smali")?);
    for file in App::open(app).unwrap().parts().iter().flat_map(|part| part.dex_files().unwrap()) {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        let disassemble =
            |dex, to| jvm(&baksmali).args(["d", "-a", "28"]).arg(at(dex)).option("-o", at(to)).succeeds();
        fs::write(at("original.dex"), &file.bytes).unwrap();
        disassemble("original.dex", "theirs");
        convert("disasm", &at("original.dex"), &at("ours")).succeeds();
        assert_same_classes(&at("theirs"), &at("ours"), &file.location);
        convert("asm", &at("theirs"), &at("again.dex")).succeeds();
        disassemble("again.dex", "again");
        assert_same_classes(&at("theirs"), &at("again"), &file.location);

        let through_smali = |text, to| {
            // With more threads, it numbers call sites in an order that varies.
            jvm(&smali)
                .args(["a", "-a", "28", "-j", "1"])
                .arg(at(text))
                .option("-o", at("smali.dex"))
                .succeeds();
            disassemble("smali.dex", to);
            fs::remove_file(at("smali.dex")).unwrap();
            classes_in(&at(to))
        };
        // smali tidies some classes, whoever wrote the text: it merges tries and drops default values.
        let (original, from_ours) = (classes_in(&at("theirs")), through_smali("ours", "from-ours"));
        assert!(original.keys().eq(from_ours.keys()), "{}", file.location);
        let tidied = original.values().zip(from_ours.values()).filter(|(a, b)| a != b).count();
        println!("{}: smali changes {tidied} of {} classes", file.location, original.len());
        if tidied > 0 {
            assert!(from_ours == through_smali("theirs", "from-theirs"), "{}", file.location);
        }
    }
    Some(())
}

#[test]
fn samples_round_trip() {
    for name in [
        "art-bytecodes.dex",
        "art-const-method-handle.dex",
        "art-invoke-custom.dex",
        "art-invoke-polymorphic.dex",
        "jamendo.apk",
    ] {
        need!(round_trip(&need!(corpus()).join(name)));
    }
}

#[test]
#[ignore = "takes minutes"]
fn the_whole_corpus_round_trips() {
    for entry in fs::read_dir(need!(corpus())).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension != "txt") {
            need!(round_trip(&path));
        }
    }
}

#[test]
fn smali_assembles_our_text_in_apktools_style() {
    let (smali, original) = (need!(Tool::find("smali")), need!(corpus()).join("art-bytecodes.dex"));
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    convert("disasm", &original, &at("styled")).args(["--use-locals", "--sequential-labels"]).succeeds();
    smali.command().arg("a").arg(at("styled")).option("-o", at("again.dex")).succeeds();
    convert("disasm", &original, &at("before")).succeeds();
    convert("disasm", &at("again.dex"), &at("after")).succeeds();
    assert_same_classes(&at("before"), &at("after"), "smali");
}

#[test]
fn each_instruction_keeps_its_line() {
    let lines = |dex: &Dex<'_>| -> Vec<Vec<_>> {
        let code =
            dex.classes.iter().flat_map(|class| &class.methods).filter_map(|method| method.code.as_ref());
        let bodies = code.map(|code| code.body(&dex.pools).unwrap());
        bodies.map(|body| body.labelled().map(|(at, _)| body.line_at(at)).collect()).collect()
    };
    // R8 numbers the first two by pc, and dx puts several lines on one instruction.
    for name in ["hackernews.apk", "r8-baksmali.apk", "okhttp-dx-038.dex"] {
        let file = App::open(&need!(corpus()).join(name)).unwrap().main_part().dex_file(0).unwrap();
        let original = Dex::read(&file.bytes).unwrap();
        let printer = Printer::for_dex(&original);
        let text: String = original.classes.iter().map(|class| printer.class(class)).collect();
        let again = assemble(&text).unwrap().write().unwrap();
        let (before, after) = (lines(&original), lines(&Dex::read(&again).unwrap()));
        assert_eq!(before.len(), after.len());
        assert_eq!(before.iter().zip(&after).find(|(a, b)| a != b), None, "{name}");
    }
}
