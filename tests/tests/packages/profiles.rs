//! Baseline profiles, judged by profman and by androidx's ProfileInstaller.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::Path;

use dexlathe_apk::{App, DexProfile, MethodFlags};
use dexlathe_dex::{Access, Class, Dex, Method};
use dexlathe_tests::{Run, Tool, compile_java, corpus, need};
use flate2::read::{ZlibDecoder, ZlibEncoder};

use crate::support::{Files, Scratch, demo, instrument, payload, unzip};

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

/// The oldest `.profm` version, for an app with one DEX file.
fn metadata_001(profile: &DexProfile) -> Vec<u8> {
    let mut body = [&[11, 0], &(profile.class_defs.len() as u16).to_le_bytes(), &b"classes.dex"[..]].concat();
    let previous = [&0].into_iter().chain(&profile.class_defs);
    body.extend(
        profile.class_defs.iter().zip(previous).flat_map(|(index, last)| (index - last).to_le_bytes()),
    );
    let mut deflated = Vec::new();
    ZlibEncoder::new(&body[..], flate2::Compression::fast()).read_to_end(&mut deflated).unwrap();
    let sizes = [body.len(), deflated.len()].map(|size| (size as u32).to_le_bytes());
    [&b"prm\x00001\0\x01"[..], sizes.as_flattened(), &deflated].concat()
}

#[test]
fn profile_installer_makes_the_same_of_our_profiles() {
    let (corpus, dalvikvm, scratch) = (need!(corpus()), need!(Tool::art("dalvikvm")), Scratch::new());
    need!(compile_java("packages/transcode", &scratch.path("transcode.dex"), &[]));
    let input = corpus.join("hackernews.apk");
    let old = unzip(&input);
    let mut with_001 = old.clone();
    with_001
        .insert(PROFM.into(), metadata_001(App::open(&input).unwrap().main_part().dex_profile(0).unwrap()));
    with_001.retain(|name, _| !name.contains('/') || name.starts_with("assets/dexopt"));
    let cases = [
        ("old", &old, &["001", "015"][..]),
        ("new", &rewritten(&scratch, &input), &["001", "015"]),
        ("moved", &moved_behind_demo(&scratch, &input), &["001", "015"]),
        ("from-001", &rewritten(&scratch, &scratch.zip("001.apk", &with_001)), &["001"]),
    ];
    let mut wanted = Vec::new();
    for (name, files, versions) in cases {
        scratch.file(&format!("{name}/baseline.prof"), &files[PROF]);
        scratch.file(&format!("{name}/baseline.profm"), &files[PROFM]);
        wanted.extend(versions.iter().map(|version| scratch.path(name).join(version)));
    }
    let (_, installer) = unzip(&corpus.join("espresso-server.apk"))
        .into_iter()
        .find(|(name, dex)| {
            name.ends_with(".dex") && String::from_utf8_lossy(dex).contains("readMetadataV002Body")
        })
        .unwrap();
    let class_path =
        std::env::join_paths([scratch.path("transcode.dex"), scratch.file("installer.dex", installer)]);
    let main = "androidx.profileinstaller.Transcode";
    dalvikvm.command().option("-cp", class_path.unwrap()).arg(main).args(wanted).succeeds();
    let made = |name, version| fs::read(scratch.path(name).join(version)).unwrap();
    assert!(made("old", "001") == made("new", "001") && made("old", "015") == made("new", "015"));
    assert!(made("old", "001") == made("from-001", "001"));
    assert_eq!(sections(&made("moved", "015"))[0][..2], [2, 0]);

    // Version 015, as ProfileInstaller writes it, is read and written too.
    let mut files = payload(&demo());
    let prof = "assets/art-profile/baseline.prof";
    files.extend([(prof.into(), made("old", "015")), ("classes.dex".into(), old["classes.dex"].clone())]);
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

/// What profman lists for each DEX file of an app.
fn listed_by_file(profman: &Tool, apk: &Path) -> Vec<BTreeSet<String>> {
    let (files, app) = (unzip(apk), App::open(apk).unwrap());
    let dex_files = app.main_part().dex_files().unwrap();
    dex_files.iter().map(|dex| listed(profman, &files[PROF], &dex.bytes, &dex.name)).collect()
}

/// Instruments an app that has one DEX file, checks that its profile lists what it did, and returns
/// the lists for its new DEX files. The shim's is left out.
fn instrument_keeping_profile(profman: &Tool, input: &Path) -> Vec<BTreeSet<String>> {
    let scratch = Scratch::new();
    instrument(input, &scratch.path("out.apk")).arg("--all").succeeds();
    let mut after = listed_by_file(profman, &scratch.path("out.apk"));
    assert!(after.pop().unwrap().iter().any(|line| line.starts_with('H') && line.contains("dexlathe")));
    let before = listed_by_file(profman, input).remove(0);
    assert!(before.len() > 1000);
    assert_eq!(after.iter().flatten().cloned().collect::<BTreeSet<_>>(), before);
    after
}

#[test]
fn instrumenting_keeps_the_profile() {
    let (corpus, profman) = (need!(corpus()), need!(Tool::art("profman")));
    assert_eq!(instrument_keeping_profile(&profman, &corpus.join("hackernews.apk")).len(), 1);
}

#[test]
fn the_profile_follows_classes_that_have_to_move() {
    let (corpus, profman, scratch) = (need!(corpus()), need!(Tool::art("profman")), Scratch::new());
    let app = App::open(&corpus.join("hackernews.apk")).unwrap();
    let (mut edit, part) = (app.edit(), app.main_part());

    // One more class uses up the method ids.
    let old = part.dex_file(0).unwrap().bytes;
    let old_ids = u32::from_le_bytes(old[0x58..0x5c].try_into().unwrap());
    let (mut dex, filler) = (Dex::read(&old).unwrap(), "Lzzz/Filler;");
    let (ty, object) = (dex.pools.add_type(filler), dex.pools.add_type("Ljava/lang/Object;"));
    let mut class = Class::new(ty, Access::PUBLIC, Some(object));
    for number in old_ids..65536 {
        let id = dex.pools.add_method(filler, &format!("m{number}"), &[], "V");
        class.methods.push(Method::new(id, Access::PUBLIC | Access::NATIVE, None));
    }
    dex.classes.push(class);
    let full = dex.write().unwrap();

    // Every method is hot, and only the filler starts up, so that the app's own classes move.
    let types = [Dex::read(&full).unwrap().pools.add_type(filler).0 as u16].into();
    let profile = DexProfile { types, ..DexProfile::all_hot(65536) };
    edit.set_dex(part.id(), vec![part.pack_dex(full).with_profile(profile)]);
    let lists = instrument_keeping_profile(&profman, &scratch.write("full.apk", edit));
    assert!(matches!(&lists[..], [first, moved] if first.contains(filler) && !moved.is_empty()));
}
