//! The shipped files, against the rules of Android's loader and verifier.

use std::fs;

use dexlathe_runtime::{Abi, LIBRARY_FILE, SHIM_DEX};
use dexlathe_tests::{Run, Tool, fixture, need};

/// The rules are from bionic's `android-changes-for-ndk-developers.md`.
#[test]
fn each_library_meets_the_loaders_rules() {
    let (readelf, work) = (need!(Tool::find("readelf")), tempfile::tempdir().unwrap());
    let imports = fs::read_to_string(fixture("../runtime/recorder/imports.txt")).unwrap();
    for (abi, machine) in Abi::ALL.into_iter().zip(["AArch64", "ARM", "Intel 80386", "X86-64"]) {
        let file = work.path().join(abi.name());
        fs::write(&file, abi.library()).unwrap();
        let read = |option| readelf.command().args(["--wide", option]).arg(&file).succeeds();
        let rows = |text: &str, word: &str| -> Vec<Vec<String>> {
            let rows = text.lines().map(|line| line.split_whitespace().map(String::from).collect::<Vec<_>>());
            rows.filter(|row| row.iter().any(|cell| cell == word)).collect()
        };
        assert!(read("--file-header").contains(machine) && read("--sections").contains(".dynamic"), "{abi}");

        let dynamic = read("--dynamic");
        let values =
            |tag| rows(&dynamic, tag).into_iter().filter_map(|mut row| row.pop()).collect::<Vec<_>>();
        assert_eq!(values("(SONAME)"), [format!("[{LIBRARY_FILE}]")]);
        assert_eq!(values("(NEEDED)"), ["[libc.so]"]);
        assert!(dynamic.contains("(HASH)") && dynamic.contains("BIND_NOW"), "{abi}: {dynamic}");
        for banned in ["TEXTREL", "RELR", "ANDROID_REL", "RPATH", "RUNPATH", "VERNEED"] {
            assert!(!dynamic.contains(banned), "{abi}: {banned}");
        }

        let segments = read("--segments");
        assert!(
            rows(&segments, "LOAD").iter().all(|row| row.last().unwrap() == "0x4000"),
            "{abi}: {segments}"
        );
        assert!(segments.contains("GNU_STACK") && segments.contains("GNU_RELRO"), "{abi}: {segments}");
        assert!(!segments.contains("WE ") && !segments.contains("TLS"), "{abi}: {segments}");

        for symbol in rows(&read("--dyn-syms"), "GLOBAL") {
            let [.., section, name] = &symbol[..] else { panic!("{symbol:?}") };
            let allowed = if section == "UND" {
                imports.lines().any(|line| line == name)
            } else {
                ["JNI_OnLoad", "Agent_OnLoad", "Agent_OnAttach"].contains(&name.as_str())
                    || ["Java_dexlathe_Agent_", "Java_dexlathe_FieldRecorder_"]
                        .iter()
                        .any(|start| name.starts_with(start))
            };
            assert!(allowed, "{abi}: {name}");
        }
        let text = String::from_utf8_lossy(abi.library());
        assert!(!text.contains(".cargo") && !text.contains("/capture/"), "{abi} names a folder");
    }
}

#[test]
fn the_shim_verifies_and_its_probes_have_no_static_initialiser() {
    let work = tempfile::tempdir().unwrap();
    let file = work.path().join("shim.dex");
    fs::write(&file, SHIM_DEX).unwrap();
    assert!(SHIM_DEX.starts_with(b"dex\n035\0"));
    let findings = need!(Tool::art("art-verify")).command().arg(&file).succeeds();
    // These call later APIs than the verifier's, behind a check of the level. None is hot.
    let later_api = [
        "SOFT\tLdexlathe/LastExit;->note(",
        "SOFT\tLdexlathe/Launch;->finish(",
        "SOFT\tLdexlathe/HiddenApi;",
    ];
    let mut others = findings.lines().filter(|line| !later_api.iter().any(|start| line.starts_with(start)));
    assert!(
        !others.any(|line| ["HARD", "LOCK", "SOFT"].iter().any(|kind| line.starts_with(kind))),
        "{findings}"
    );
    let dump = need!(Tool::find("dexdump")).command().arg(&file).succeeds();
    assert!(
        dump.lines()
            .filter(|line| line.contains("Class descriptor"))
            .all(|line| line.contains("'Ldexlathe/"))
    );
    // Only a build with coverage touches the one that has.
    let classes = dump.split("Class descriptor").skip(1).filter(|class| class.contains("<clinit>"));
    assert_eq!(Vec::from_iter(classes.filter_map(|class| class.split('\'').nth(1))), ["Ldexlathe/Coverage;"]);
}
