//! Baseline profiles, judged by profman and by androidx's ProfileInstaller.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use dexlathe_apk::{App, DexProfile, MethodFlags};
use dexlathe_tests::{Run, Tool, compile_java, corpus, need};
use flate2::read::ZlibDecoder;

use crate::support::{Files, Scratch, demo, payload, unzip};

const PROF: &str = "assets/dexopt/baseline.prof";
const PROFM: &str = "assets/dexopt/baseline.profm";

/// What profman finds in `prof` for the DEX file `dex`, which the profile calls `name`.
fn listed(profman: &Tool, prof: &[u8], dex: &[u8], name: &str) -> BTreeSet<String> {
    let scratch = Scratch::new();
    let (prof, zip) =
        (scratch.file("prof", prof), scratch.zip("zip", &Files::from([("classes.dex".into(), dex.into())])));
    let mut command = profman.command();
    command.args(["--dump-classes-and-methods", &format!("--dex-location={name}")]);
    command.args([format!("--profile-file={}", prof.display()), format!("--apk={}", zip.display())]);
    command.succeeds().lines().map(str::to_owned).collect()
}

/// The same code with another CRC-32: one byte of the SHA-1 changes, and the Adler-32 with it.
fn with_new_crc(dex: &[u8]) -> Vec<u8> {
    let mut dex = dex.to_vec();
    dex[12] ^= 1;
    let (low, high) = dex[12..].iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    dex[8..12].copy_from_slice(&(high << 16 | low).to_le_bytes());
    dex
}

/// Rewrites the first DEX file of an app as its second, after the demo's.
fn moved_behind_demo(scratch: &Scratch, input: &Path) -> Files {
    let app = App::open(input).unwrap();
    let (mut edit, part, mut profile) = (app.edit(), app.main_part(), DexProfile::default());
    profile.carry(part.dex_profile(0).unwrap(), Some, Some, Some);
    let moved = part.pack_dex(with_new_crc(&part.dex_file(0).unwrap().bytes)).with_profile(profile);
    edit.set_dex(
        part.id(),
        vec![part.pack_dex(unzip(&demo()).remove("classes.dex").unwrap()).all_hot(), moved],
    );
    unzip(&scratch.write("moved.zip", edit))
}

/// Has the profile written anew, with nothing changed.
fn rewritten(scratch: &Scratch, input: &Path) -> Files {
    let app = App::open(input).unwrap();
    let (mut edit, part) = (app.edit(), app.main_part());
    edit.set_dex(part.id(), vec![part.pack_dex(part.dex_file(0).unwrap().bytes)]);
    unzip(&scratch.write("rewritten.apk", edit))
}

#[test]
fn profman_lists_the_same_for_a_dex_that_changed_and_moved() {
    let (corpus, profman, scratch) = (need!(corpus()), need!(Tool::art("profman")), Scratch::new());
    let input = corpus.join("hackernews.apk");
    let (old, new) = (unzip(&input), moved_behind_demo(&scratch, &input));
    let before = listed(&profman, &old[PROF], &old["classes.dex"], "classes.dex");
    assert!(before.len() > 1000);
    assert!(listed(&profman, &old[PROF], &new["classes2.dex"], "classes.dex").is_empty());
    assert_eq!(listed(&profman, &new[PROF], &new["classes2.dex"], "classes2.dex"), before);
    assert!(
        listed(&profman, &new[PROF], &new["classes.dex"], "classes.dex")
            .contains("HSPLcom/example/demo/Main;->sieve(I)[Z")
    );
}

#[test]
fn a_bundles_profile_is_carried_too() {
    let (corpus, profman, scratch) = (need!(corpus()), need!(Tool::art("profman")), Scratch::new());
    let (old, mut files) = (unzip(&corpus.join("hackernews.apk")), payload(&corpus.join("modules.aab")));
    let prof = "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof";
    files.extend(
        [(prof, PROF), ("base/dex/classes.dex", "classes.dex")]
            .map(|(to, from)| (to.into(), old[from].clone())),
    );
    let new = moved_behind_demo(&scratch, &scratch.zip("in.aab", &files));
    assert_eq!(
        listed(&profman, &new[prof], &new["base/dex/classes2.dex"], "classes2.dex"),
        listed(&profman, &old[PROF], &old["classes.dex"], "classes.dex")
    );
}

/// The inflated sections of a version 015 profile, in order.
fn sections(profile: &[u8]) -> Vec<Vec<u8>> {
    let word = |at: usize| u32::from_le_bytes(profile[at..at + 4].try_into().unwrap()) as usize;
    let section = |row: usize| {
        let (data, mut inflated) = (&profile[word(row + 4)..][..word(row + 8)], Vec::new());
        match word(row + 12) {
            0 => inflated.extend(data),
            _ => drop(ZlibDecoder::new(data).read_to_end(&mut inflated).unwrap()),
        }
        inflated
    };
    (0..word(8)).map(|index| section(12 + 16 * index)).collect()
}

#[test]
fn profile_installer_makes_the_same_of_our_profiles() {
    let (corpus, dalvikvm, scratch) = (need!(corpus()), need!(Tool::art("dalvikvm")), Scratch::new());
    need!(compile_java("packages/transcode", &scratch.path("transcode.dex"), &[]));
    let input = corpus.join("hackernews.apk");
    let old = unzip(&input);
    let versions = [
        ("old", &old),
        ("new", &rewritten(&scratch, &input)),
        ("moved", &moved_behind_demo(&scratch, &input)),
    ];
    let folders: [PathBuf; 3] = versions.map(|(name, files)| {
        scratch.file(&format!("{name}/baseline.prof"), &files[PROF]);
        scratch.file(&format!("{name}/baseline.profm"), &files[PROFM]).with_file_name("")
    });
    let (_, installer) = unzip(&corpus.join("espresso-server.apk"))
        .into_iter()
        .find(|(name, dex)| {
            name.ends_with(".dex") && String::from_utf8_lossy(dex).contains("readMetadataV002Body")
        })
        .unwrap();
    let class_path =
        std::env::join_paths([scratch.path("transcode.dex"), scratch.file("installer.dex", installer)]);
    let main = "androidx.profileinstaller.Transcode";
    dalvikvm.command().option("-cp", class_path.unwrap()).arg(main).args(&folders).succeeds();
    let made = |folder: usize, version| fs::read(folders[folder].join(version)).unwrap();
    assert!(made(0, "001") == made(1, "001") && made(0, "015") == made(1, "015"));
    assert_eq!(sections(&made(2, "015"))[0][..2], [2, 0]);

    // Version 015, as ProfileInstaller writes it, is read and written too.
    let mut files = payload(&demo());
    let prof = "assets/art-profile/baseline.prof";
    files.extend([(prof.into(), made(0, "015")), ("classes.dex".into(), old["classes.dex"].clone())]);
    let newer = scratch.zip("newer.apk", &files);
    assert!(sections(&rewritten(&scratch, &newer)[prof]) == sections(&files[prof]));
    let [from_010, from_015] =
        [&input, &newer].map(|path| App::open(path).unwrap().main_part().dex_profile(0).cloned().unwrap());
    assert!(from_010.methods == from_015.methods && from_010.types == from_015.types);
    assert!(from_010.methods.values().any(|flags| flags.contains(MethodFlags::STARTUP)));
    assert_eq!(from_010.class_defs.len(), from_010.types.len());
}

#[test]
fn an_unreadable_profile_is_kept_with_a_warning() {
    let (scratch, mut files) = (Scratch::new(), payload(&demo()));
    files.insert(PROF.into(), b"pro\x00099\0".into());
    let input = scratch.zip("in.apk", &files);
    let warnings = App::open(&input).unwrap().warnings();
    assert!(matches!(&warnings[..], [warning] if warning.contains("version 099")), "{warnings:?}");
    assert_eq!(rewritten(&scratch, &input)[PROF], files[PROF]);
}
