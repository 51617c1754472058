//! Text as people write and save it, and their mistakes.

use std::fs;

use dexlathe_dex::code::Label;
use dexlathe_dex::{Dex, Version};
use dexlathe_smali_lite::{Error, Printer, assemble};
use dexlathe_tests::{Run, Tool, fixture, need};

use crate::{class_with, convert};

fn written() -> String {
    fs::read_to_string(fixture("smali/Written.smali")).unwrap()
}

fn bytes_of(text: &str) -> Vec<u8> {
    assemble(text).unwrap().write().unwrap()
}

#[test]
fn written_smali_runs() {
    let (dalvikvm, folder) = (need!(Tool::art("dalvikvm")), tempfile::tempdir().unwrap());
    for output in ["out.dex", "out.jar"].map(|name| folder.path().join(name)) {
        convert("asm", &fixture("smali/Written.smali"), &output).succeeds();
        let printed = dalvikvm.command().option("-cp", output).arg("Written").succeeds();
        assert_eq!(printed, fs::read_to_string(fixture("smali/Written.expected")).unwrap());
    }
}

#[test]
fn how_a_file_was_saved_does_not_matter() {
    let text = written();
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.replace("    ", "\t"),
        text.trim_end().to_owned(),
    ];
    assert!(variants.iter().all(|variant| bytes_of(variant) == bytes_of(&text)));
}

#[test]
fn printed_text_assembles_to_the_same_file() {
    let odd = ".class L`a b`/é😀;\n.super Ljava/lang/Object;\n.field static `x\\u000ay`:F = -0.0f\n";
    let bytes = bytes_of(&(written() + odd));
    let dex = Dex::read(&bytes).unwrap();
    assert_eq!(dex.version, Version::V040);
    let text: String = dex.classes.iter().map(|class| Printer::new(&dex.pools).class(class)).collect();
    assert!(bytes_of(&text) == bytes, "{text}");
}

#[test]
fn the_version_is_the_lowest_that_the_code_needs() {
    let version = |text: &str| assemble(text).unwrap().version;
    assert_eq!(version(&class_with("return-void")), Version::V035);
    assert_eq!(version(&class_with("return-void").replace(".class", ".class interface")), Version::V037);
    assert_eq!(version(&class_with("invoke-polymorphic {}, LA;->f()V, ()V")), Version::V038);
    assert_eq!(version(&class_with("const-method-type v0, ()V")), Version::V039);
}

#[test]
fn a_window_marks_its_instruction() {
    let dex = assemble(&class_with("nop\n:top\nconst/4 v0, 1\nif-eqz p0, :top\nreturn-void\nnop")).unwrap();
    let body = dex.classes[0].methods[0].code.as_ref().unwrap().body(&dex.pools).unwrap();
    let expected = "    :cond_1\n    const/4 v0, 0x1\n--> if-eqz p0, :cond_1\n    return-void\n";
    assert_eq!(Printer::new(&dex.pools).window(&body, Label(2), 1), expected);
}

#[test]
fn a_mistake_is_shown_at_its_place() {
    for (code, column, words) in [
        ("retrun-void", 1, "did you mean `return-void`?"),
        ("const/4 v0, 8", 13, "use `const/16`"),
        ("const v0, 4294967295", 11, "does not fit in 32 bits"),
        ("move v0, p0", 10, "p0, which is v16"),
        ("move v0", 8, "expected `,`, but the line ends"),
        ("goto :don\n:done", 6, "did you mean `:done`?"),
        (":a :a", 4, "this label already"),
        ("const-class v0, Ljava.lang.String;", 17, "`Ljava/lang/String;`"),
        ("const-string v0, \"é", 18, "closing \" is missing"),
        ("const-string v0, “a”", 18, "typographic"),
        ("sget v0, LA;->f()V", 10, "expected a field"),
        ("invoke-static {v0, v1, v2, v3, v4, v5}, LA;->f()V", 34, "invoke-static/range"),
        (".param p1", 8, "no parameter starts"),
        (".undecodable", 1, "could not be disassembled"),
    ] {
        let Err(Error::Text { shown, .. }) = assemble(&class_with(code)) else { panic!("{code}") };
        assert_eq!((shown[0].line, shown[0].column), (5, column), "{}", shown[0]);
        assert!(shown[0].to_string().contains(words), "{}", shown[0]);
    }
}

#[test]
fn no_cut_or_slip_makes_the_assembler_panic() {
    let text = written();
    let mut refused = 0;
    for (at, slip) in
        text.char_indices().map(|(at, _)| at).zip(["é", "`", "\\", ".", " ", "L", "-"].iter().cycle())
    {
        let (before, after) = text.split_at(at);
        for damaged in [
            before.to_owned(),
            [before, slip, after].concat(),
            before.to_owned() + &after[after.ceil_char_boundary(1)..],
        ] {
            match assemble(&damaged) {
                Ok(dex) => drop(dex.write()),
                Err(error) => refused += usize::from(error.to_string().contains("smali:")),
            }
        }
    }
    assert!(refused > text.len());
}

#[test]
fn bad_input_is_refused_without_output() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("A.smali"), folder.path().join("out.dex"));
    let nested = |opening: &str| {
        class_with(&format!(".annotation build LA; a = {}", opening.repeat(200_000))).into_bytes()
    };
    for (bytes, words) in [
        (nested("{"), "nest over 128"),
        (nested(".subannotation LA; a = "), "nest over 128"),
        (class_with(&format!("const-class v0, {}I", "[".repeat(256))).into_bytes(), "255 dimensions"),
        (class_with("nop").repeat(2).into_bytes(), "defined twice"),
        (b"\xff\xfe.\0c\0".to_vec(), "not UTF-8"),
        (Vec::new(), "expected `.class`"),
    ] {
        fs::write(&input, bytes).unwrap();
        convert("asm", &input, &output).is_refused(&["A.smali:", words]);
        assert!(!output.exists());
    }
    convert("asm", &input, &input).is_refused(&["also an input"]);
    convert("asm", &fixture("smali"), &folder.path().join("app.apk")).is_refused(&["--into"]);
}
