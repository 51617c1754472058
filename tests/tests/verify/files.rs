//! Files that the writer would never make: damaged ones, containers, shared code, and ones past a limit.

use std::fs;

use dexlathe_apk::App;
use dexlathe_dex::code::{Body, Instruction, Label, Operand, Pc};
use dexlathe_dex::format::Section;
use dexlathe_dex::read::{CodeItem, DexFile};
use dexlathe_dex::verify::check_structure;
use dexlathe_dex::{Annotation, AnnotationItem, Dex, Opcode, Value, Version, Visibility};
use dexlathe_smali_lite::assemble;
use dexlathe_tests::{Run, Tool, dexlathe, fixture, need};
use rand::prelude::*;
use tempfile::NamedTempFile;

use crate::{art, faults, severity};

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap())
}

fn put(bytes: &mut [u8], at: usize, value: u32) {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
}

/// Gives a file, or a member of a container, its Adler-32.
fn seal(bytes: &mut [u8]) {
    let sums =
        |(a, b): (u32, u32), &byte: &u8| ((a + u32::from(byte)) % 65521, (b + a + u32::from(byte)) % 65521);
    let (a, b) = bytes[12..].iter().fold((1, 0), sums);
    put(bytes, 8, b << 16 | a);
}

fn saved(bytes: &[u8]) -> NamedTempFile {
    let file = tempfile::Builder::new().suffix(".dex").tempfile().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

/// A class `LA;` whose static methods `f0` and so on have these signatures and bodies.
fn class_with(methods: &[(&str, &str)]) -> Dex<'static> {
    let method = |(number, (signature, code))| {
        format!(".method static f{number}{signature}\n.registers 2\n{code}\n.end method\n")
    };
    let methods: String = methods.iter().copied().enumerate().map(method).collect();
    assemble(&format!(".class LA;\n.super Ljava/lang/Object;\n{methods}")).unwrap()
}

fn code_items(bytes: &[u8]) -> Vec<CodeItem<'_>> {
    let members = DexFile::parse(bytes).unwrap().class(0).unwrap().members().unwrap();
    members.direct_methods.iter().map(|method| method.code.unwrap()).collect()
}

/// The only finding is on this method, and ART rejects it too.
#[track_caller]
fn assert_rejects(mut bytes: Vec<u8>, method: &str, words: &str) {
    seal(&mut bytes);
    let file = saved(&bytes);
    let found = faults(file.path());
    assert!(found.len() == 1 && found[0]["method"] == method, "{found:#?}");
    assert!(found[0]["message"].as_str().unwrap().contains(words), "{found:#?}");
    assert_eq!(severity(&art(&need!(Tool::art("art-verify")), file.path()), method), Some("rejected"));
}

#[test]
fn rules_on_stored_code_hold() {
    let mut bytes = class_with(&[("(I)V", "invoke-static {p0}, LA;->f0(I)V\nreturn-void")]).write().unwrap();
    let outs_size = code_items(&bytes)[0].offset as usize + 4;
    bytes[outs_size] = 0;
    assert_rejects(bytes, "LA;->f0(I)V", "outs_size is 0");

    let mut bytes = class_with(&[("()V", "goto :next\n:next\nreturn-void")]).write().unwrap();
    let offset = code_items(&bytes)[0].offset_of(Pc(0)) + 1;
    bytes[offset] = 0;
    assert_rejects(bytes, "LA;->f0()V", "only goto/32");

    // The payload changes places with the `nop` that aligns it.
    let code = "fill-array-data p0, :data\nnop\nreturn-void\n:data\n.array-data 4\n1\n.end array-data";
    let mut bytes = class_with(&[("([I)V", code)]).write().unwrap();
    let start = code_items(&bytes)[0].offset_of(Pc(0));
    bytes[start + 10..start + 24].rotate_left(2);
    bytes[start + 2] = 5;
    assert_rejects(bytes, "LA;->f0([I)V", "not aligned");
}

#[test]
fn shared_code_is_checked_for_each_method_that_has_it() {
    let mut bytes = class_with(&[
        ("(I)I", "return p0"),
        ("(I)I", "return p0"),
        ("(F)F", "return p0"),
        ("(F)I", "const/4 p0, 0\nreturn p0"),
    ])
    .write()
    .unwrap();
    let leb = |item: &CodeItem<'_>| [item.offset as u8 | 0x80, (item.offset >> 7) as u8];
    let offsets: Vec<_> = code_items(&bytes).iter().map(leb).collect();
    let class_data = DexFile::parse(&bytes).unwrap().class(0).unwrap().item.class_data_off as usize;
    for (index, offset) in offsets.iter().enumerate() {
        let stored = &mut bytes[class_data + 6 + 4 * index..][..2];
        assert_eq!(stored, offset);
        stored.copy_from_slice(&offsets[0]);
    }
    assert_rejects(bytes, "LA;->f3(F)I", "p0 holds a float");
}

/// Appends a member to a version 041 container. It defines one class, without members.
fn add_member(container: &mut Vec<u8>, class: &str, superclass: &str, flags: u32) {
    let base = container.len() as u32;
    let [strings, types, defs, map, text] = [0x78, 0x80, 0x88, 0xa8, 0xf4].map(|offset| base + offset);
    let data: Vec<u8> = [class, superclass]
        .iter()
        .flat_map(|name| [&[name.len() as u8], name.as_bytes(), &[0]].concat())
        .collect();
    let size = (0xf4 + data.len() as u32).next_multiple_of(4);
    container.extend(Version::V041.magic().iter().chain(&[0; 24]));
    let header =
        [size, 0x78, 0x1234_5678, 0, 0, map, 2, strings, 2, types, 0, 0, 0, 0, 0, 0, 1, defs, 0, 0, 0, base];
    let ids = [text, text + class.len() as u32 + 2, 0, 1, 0, flags, 1, 0, u32::MAX, 0, 0, 0];
    let sections = [6, 0, 1, base, 1, 2, strings, 2, 2, types, 6, 1, defs, 0x1000, 1, map, 0x2002, 2, text];
    container
        .extend(header.iter().chain(&ids).chain(&sections).flat_map(|word| word.to_le_bytes()).chain(data));
    container.resize((base + size) as usize, 0);
}

#[test]
fn each_member_of_a_container_is_checked_against_the_others() {
    for (flags, expected) in [(0x1, None), (0x11, Some("it extends LB;, which is final"))] {
        let mut bytes = Vec::new();
        add_member(&mut bytes, "LA;", "LB;", 0x1);
        add_member(&mut bytes, "LB;", "Ljava/lang/Object;", flags);
        let (size, second) = (bytes.len() as u32, word(&bytes, 0x20) as usize);
        for member in <[&mut [u8]; 2]>::from(bytes.split_at_mut(second)) {
            put(member, 0x70, size);
            seal(member);
        }
        let file = saved(&bytes);
        assert_eq!(faults(file.path()).first().map(|fault| fault["message"].as_str().unwrap()), expected);
        let summary = dexlathe().args(["inspect", "--json"]).arg(file.path()).json();
        assert_eq!([&summary["dex"][0]["version"], &summary["dex"][1]["version"]], ["041"; 2]);
    }
}

#[test]
fn damaged_structure_is_judged_as_art_judges_it() {
    let judge = need!(Tool::art("art-verify"));
    let original = App::open(&fixture("app/demo.apk")).unwrap().main_part().dex_file(0).unwrap().bytes;
    let (mut random, folder) = (StdRng::seed_from_u64(1), tempfile::tempdir().unwrap());
    let code = DexFile::parse(&original)
        .unwrap()
        .map
        .iter()
        .find(|item| item.kind == Section::CODE.0)
        .unwrap()
        .offset;
    let (mut refused, mut missed) = (0, 0);
    for round in 0..80 {
        let mut bytes = original.to_vec();
        // Half of the damage is to the header and the id tables.
        let at = random.random_range(0x20..if round % 2 == 0 { code as usize } else { bytes.len() });
        bytes[at] ^= 1 << random.random_range(0..8);
        seal(&mut bytes);
        let path = folder.path().join("damaged.dex");
        fs::write(&path, &bytes).unwrap();
        let output = judge.command().arg("--no-framework").arg(&path).output().unwrap();
        // Some damage crashes ART.
        let is_refused = String::from_utf8_lossy(&output.stdout).contains("damaged.dex\t")
            || !String::from_utf8_lossy(&output.stderr).contains("art-verify: ");
        let ours = DexFile::parse_all(&bytes).and_then(|files| check_structure(&files));
        assert!(is_refused || ours.is_ok(), "byte {at:#x}: {ours:?}");
        let status = dexlathe().arg("verify").arg(&path).output().unwrap().status.code();
        assert!(
            matches!(status, Some(1 | 2)) || status == Some(0) && ours.is_ok(),
            "byte {at:#x}: {status:?}"
        );
        (refused, missed) =
            (refused + usize::from(is_refused), missed + usize::from(is_refused && ours.is_ok()));
    }
    println!("ART refuses {refused} files, and we miss {missed}");
    assert!(refused > 30 && missed * 20 <= refused);
}

#[test]
fn a_wrong_checksum_is_a_finding_and_a_truncated_file_is_bad_input() {
    let mut bytes = class_with(&[]).write().unwrap();
    bytes[8] ^= 1;
    assert!(faults(saved(&bytes).path())[0]["message"].as_str().unwrap().contains("checksum"));
    dexlathe().arg("verify").arg(saved(&bytes[..0x80]).path()).is_refused(&[".dex", "truncated"]);
}

#[test]
fn deeply_nested_annotations_are_refused() {
    // The writer gets a flat array, each pair of whose bytes is then made to open an array of one.
    const DEPTH: usize = 200_000;
    let mut dex = class_with(&[]);
    let elements = vec![(dex.pools.add_string("value"), Value::Array(vec![Value::Byte(0x55); DEPTH]))];
    let annotation = Annotation { ty: dex.classes[0].ty, elements };
    dex.classes[0].annotations.push(AnnotationItem { visibility: Visibility::RUNTIME, annotation });
    let mut bytes = dex.write().unwrap();
    let start = bytes.windows(8).position(|run| run == [0, 0x55].repeat(4)).unwrap();
    bytes[start..][..2 * DEPTH].copy_from_slice(&[0x1c, 1].repeat(DEPTH));
    seal(&mut bytes);
    let file = saved(&bytes);
    dexlathe().arg("verify").arg(file.path()).is_refused(&[".dex", "nest over 128 deep"]);
    dexlathe().args(["inspect", "--class", "A"]).arg(file.path()).is_refused(&[".dex", "nest over 128 deep"]);
}

#[test]
fn a_huge_frame_is_checked_until_its_paths_pass_the_limit() {
    for (junctions, is_refused) in [(20, false), (20_000, true)] {
        let mut dex = class_with(&[("()V", "return-void")]);
        let jump = |at| Instruction::new(Opcode::Goto, &[], Operand::Target(Label(at)));
        let instructions =
            (1..=junctions).map(jump).chain([Instruction::new(Opcode::ReturnVoid, &[], Operand::None)]);
        let body = Body { registers: u16::MAX, instructions: instructions.collect(), ..Body::default() };
        dex.classes[0].methods[0].code = Some(body.into());
        let file = saved(&dex.write().unwrap());
        if is_refused {
            dexlathe().arg("verify").arg(file.path()).is_refused(&["LA;->f0()V", "past the limit"]);
        } else {
            assert!(faults(file.path()).is_empty());
        }
    }
}
