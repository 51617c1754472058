//! Code at each limit of the format runs unchanged, with no method skipped.

use std::fmt::Write;
use std::fs::{self, File};

use dexlathe_dex::read::DexFile;
use dexlathe_dex::{Dex, Flow, PoolKind};
use dexlathe_smali_lite::assemble;
use dexlathe_tests::{Run, fixture, need};

use crate::support::{Traced, assert_same_results, programs};

fn class(name: &str, methods: &str) -> String {
    format!(".class public L{name};\n.super Ljava/lang/Object;\n{methods}\n")
}

fn method(signature: &str, registers: usize, code: &str) -> String {
    format!(".method public static {signature}\n.registers {registers}\n{code}\n.end method\n")
}

/// Checks the class `Edge`, which has `count` tests.
#[track_caller]
fn check(dex: &Dex<'_>, count: usize, options: &[&str]) -> Option<Traced> {
    let (ran, traced) = assert_same_results(&dex.write().unwrap(), &["Edge".into()], options)?;
    assert_eq!(ran, count);
    Some(traced)
}

fn set_word(bytes: &mut [u8], place: usize, word: usize) {
    bytes[place..place + 4].copy_from_slice(&(word as u32).to_le_bytes());
}

fn fix_checksum(file: &mut [u8]) {
    set_word(file, 8, adler32::RollingAdler32::from_buffer(&file[12..]).hash() as usize);
}

#[test]
fn odd_shapes() {
    let source = fs::read_to_string(fixture("instrument/edges/Shapes.smali")).unwrap();
    let mut bytes = assemble(&source).unwrap().write().unwrap();

    let file = DexFile::parse(&bytes).unwrap();
    let methods = file.class(0).unwrap().members().unwrap().direct_methods;
    let shared =
        methods.iter().find(|method| file.pools.string(file.pools[method.id].name) == "testSharedPayload");
    let code = shared.unwrap().code.unwrap();
    let switches: Vec<_> =
        code.instructions().filter(|raw| raw.opcode.unwrap().flow() == Flow::Switch).collect();
    let to_first_payload = switches[0].word(1) + switches[0].pc.0 - switches[1].pc.0;
    let place = code.offset_of(switches[1].pc) + 2;
    set_word(&mut bytes, place, to_first_payload as usize);
    fix_checksum(&mut bytes);

    need!(assert_same_results(&bytes, &["Shapes".into()], &["--coverage"]));
    let (ran, traced) = need!(assert_same_results(&bytes, &["Shapes".into()], &["--all"]));
    assert_eq!(ran, source.matches(" test").count() - source.matches("# The test").count());
    // Six sets of arguments, in two runs: going back to the first instruction is not another call.
    assert_eq!(traced.report().figure("Shapes.testLoopToTheFirstInstruction(int)", "calls"), 12);
}

#[test]
fn frames_around_16_and_256_registers() {
    let sizes = [13, 14, 15, 16, 17, 252, 253, 254, 255, 256, 257, 258, 259, 260, 1000, 65_000];
    let mut methods = method("mix(JI)I", 3, "long-to-int p0, p0\nadd-int/2addr p0, p2\nreturn p0");
    for registers in sizes {
        // The pair is the last local and the first argument, and the range goes on to the second.
        let (last_local, second) = (registers - 5, registers - 3);
        let code = format!(
            "move/from16 v0, p0
             move-wide/from16 v2, p2
             rem-int/lit8 v1, v0, 0x9
             add-long v2, v2, v2
             move-wide/16 v{last_local}, v2
             invoke-static/range {{v{last_local} .. v{second}}}, LEdge;->mix(JI)I
             move-result v{nibble}
             new-array v4, v1, [D
             new-instance v{byte}, Ljava/lang/Object;
             invoke-direct/range {{v{byte} .. v{byte}}}, Ljava/lang/Object;-><init>()V
             :start
             div-int/2addr v{nibble}, v0
             :end
             .catch Ljava/lang/ArithmeticException; {{:start .. :end}} :end
             return v{nibble}",
            nibble = registers.min(16) - 1,
            byte = registers.min(256) - 3,
        );
        methods += &method(&format!("test{registers}(IIJ)I"), registers, &code);
    }
    let traced = need!(check(&assemble(&class("Edge", &methods)).unwrap(), sizes.len(), &["--all"]));
    // Of the six lengths one is negative, and the rest are 0, 1, 2, 7 and 0.
    let report = traced.report();
    let arrays: Vec<_> = report.rows("allocations").iter().filter(|row| row["type"] == "double[]").collect();
    assert_eq!(arrays.len(), sizes.len());
    assert!(
        arrays.iter().all(|row| row["count"] == 2 * 5 && row["bytes"] == 2 * (5 * 16 + 10 * 8)),
        "{arrays:?}"
    );
}

/// Exactly `units` of code, which allocate at both ends and may throw.
fn filler(units: usize) -> String {
    let allocate = "new-array v1, v0, [I\n";
    format!("{allocate}{}{allocate}", "add-int/2addr v2, p0\n".repeat(units - 4))
}

#[test]
fn branches_and_tries_at_their_reach() {
    let start = "rem-int/lit8 v0, p0, 0x5\nconst/4 v2, 0x0";
    let forward = |jump: &str, units| {
        format!("{start}\nif-eqz p0, :body\n{jump} :end\n:body\n{}:end\nreturn v2", filler(units))
    };
    let codes = [
        format!("{start}\nif-eqz p0, :end\n{}:end\nreturn v2", filler(0x7fff - 2)),
        format!("{start}\n:top\n{}add-int/lit8 v0, v0, -0x1\nif-gtz v0, :top\nreturn v2", filler(0x8000 - 2)),
        forward("goto", 0x7f - 1),
        forward("goto/16", 0x7fff - 2),
        format!(
            "{start}\n:top\n{}:end\n.catchall {{:top .. :end}} :caught\nreturn v2\n:caught\nreturn v0",
            filler(0xffff)
        ),
        format!("{start}\n{}return v2", filler(0x10010)),
    ];
    let methods: String =
        codes.iter().enumerate().map(|(n, code)| method(&format!("test{n}(I)I"), 4, code)).collect();
    check(&assemble(&class("Edge", &methods)).unwrap(), codes.len(), &["--all"]);
}

/// A file whose `kind` of pool has exactly `size` entries. `Edge` comes last, so it is the first to move.
fn filled(kind: PoolKind, size: usize, reference: impl Fn(usize) -> String) -> Dex<'static> {
    const CLASSES: usize = 64;
    let code = "const-string v0, \"zzz, the last string\"
                invoke-virtual {v0}, Ljava/lang/String;->length()I
                move-result v0
                rem-int/2addr v0, p0
                new-array v1, v0, [I
                invoke-static {}, LFiller0;->answer()I
                move-result v1
                add-int/2addr v0, v1
                return v0";
    let build = |references: usize| {
        let mut source = String::new();
        for n in 0..CLASSES {
            let unused = (n..references).step_by(CLASSES).fold(String::new(), |mut code, index| {
                writeln!(code, "{}", reference(index)).unwrap();
                code
            });
            let methods = method("unused()V", 1, &(unused + "return-void"))
                + &method("answer()I", 1, "const/4 v0, 0x7\nreturn v0");
            source += &class(&format!("Filler{n}"), &methods);
        }
        source += &class("Edge", &(method("testTimed(I)I", 3, code) + &method("testLeftAlone(I)I", 3, code)));
        assemble(&source).unwrap()
    };
    let count = |dex: &Dex<'_>| DexFile::parse(&dex.write().unwrap()).unwrap().pools.counts().of(kind);
    let dex = build(size - count(&build(1000)) + 1000);
    assert_eq!(count(&dex), size);
    dex
}

#[test]
fn string_65535_becomes_jumbo_even_in_a_method_without_probes() {
    let dex = filled(PoolKind::String, 0x10000, |n| format!("const-string v0, \"s{n}\""));
    check(&dex, 2, &["--all", "--exclude", "Edge.testLeftAlone"]);
}

#[test]
fn a_file_with_no_id_to_spare() {
    type Instruction = fn(usize) -> String;
    let references: [(PoolKind, Instruction); 4] = [
        (PoolKind::Method, |n| format!("invoke-static {{}}, LAbsent{};->m{}()V", n / 256, n % 256)),
        (PoolKind::Field, |n| format!("sget v0, LAbsent{};->f{}:I", n / 256, n % 256)),
        (PoolKind::Type, |n| format!("const-class v0, LAbsent{n};")),
        (PoolKind::Proto, |n| format!("const-method-type v0, (LAbsent{};)LAbsent{};", n / 256, n % 256)),
    ];
    for (kind, reference) in references {
        let traced = need!(check(&filled(kind, kind.capacity(), reference), 2, &["--all"]));
        let jar = zip::ZipArchive::new(File::open(&traced.path).unwrap()).unwrap();
        let files = jar.file_names_raw().filter(|name| name.ends_with(b".dex")).count();
        // The shim has a file of its own. Probes name no field.
        assert_eq!(files, if kind == PoolKind::Field { 2 } else { 3 }, "{kind:?}");
        assert_eq!(traced.report().figure("Edge.testTimed(int)", "calls"), 12);
    }
}

#[test]
fn methods_that_share_their_code_are_counted_apart() {
    let methods =
        ["testA(I)I", "testB(I)I"].map(|signature| method(signature, 1, "div-int/2addr p0, p0\nreturn p0"));
    let mut bytes = assemble(&class("Edge", &methods.concat())).unwrap().write().unwrap();
    let file = DexFile::parse(&bytes).unwrap();
    // Each method's entry ends in its code's offset, which takes two bytes in so small a file.
    let (def, entry) = (file.class(0).unwrap(), 4);
    let end = def.item.class_data_off as usize + def.members().unwrap().size;
    bytes.copy_within(end - entry - 2..end - entry, end - 2);
    fix_checksum(&mut bytes);
    let shared = DexFile::parse(&bytes).unwrap().class(0).unwrap().members().unwrap().direct_methods;
    assert_eq!(shared[0].code.unwrap().offset, shared[1].code.unwrap().offset);

    let report = need!(assert_same_results(&bytes, &["Edge".into()], &["--all"])).1.report();
    assert_eq!(["Edge.testA(int)", "Edge.testB(int)"].map(|name| report.figure(name, "calls")), [12, 12]);
}

/// Makes a file into a version 041 container of two members, which share its tables and halve its classes.
fn container(mut bytes: Vec<u8>) -> Vec<u8> {
    const HEADER: usize = 0x78;
    let header = DexFile::parse(&bytes).unwrap().header;
    // The longer header takes the start of the string table, so that moves to the end.
    let strings = bytes.len();
    bytes.extend_from_within(0x70..0x70 + 4 * header.string_ids.size as usize);
    set_word(&mut bytes, 0x3c, strings);
    bytes[4..7].copy_from_slice(b"041");
    let second = bytes.len();
    bytes.extend_from_within(..HEADER);

    let (classes, half) = (header.class_defs.size as usize, header.class_defs.size as usize / 2);
    for (start, end, first_class, count) in
        [(0, second, 0, half), (second, second + HEADER, half, classes - half)]
    {
        let class_defs = header.class_defs.offset as usize + 32 * first_class;
        let words = [
            (0x20, end - start),
            (0x24, HEADER),
            (0x60, count),
            (0x64, class_defs),
            (0x70, second + HEADER),
            (0x74, start),
        ];
        words.into_iter().for_each(|(place, word)| set_word(&mut bytes, start + place, word));
        fix_checksum(&mut bytes[start..end]);
    }
    bytes
}

#[test]
fn every_member_of_a_container_is_instrumented() {
    let (plain, input) = (need!(programs()), tempfile::Builder::new().suffix(".dex").tempfile().unwrap());
    fs::write(&input, container(fs::read(plain).unwrap())).unwrap();
    let [expected, from_container] = [plain, input.path()].map(|file| {
        let traced = Traced::new(file, ["--all"]);
        traced.dalvikvm().arg("counts.Main").succeeds();
        (traced.summary["methods"].clone(), traced.report().figure("counts.Main.sink(int,int)", "calls"))
    });
    assert_eq!(from_container, expected);
}
