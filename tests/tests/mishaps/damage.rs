//! Each command answers a damaged file, or refuses it by name, within 1 GB and 10 seconds.
//!
//! `DEXLATHE_CASES` sets how many files of each kind are tried, and `DEXLATHE_SEED` which.

use std::io::{Cursor, Read, Write};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use dexlathe_tests::{Run, dexlathe, fixture};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use zip::write::SimpleFileOptions;

const ON_APPS: [&str; 5] =
    ["instrument @ -o out.EXT --all --calls", "disasm @", "verify @", "size @", "inspect @"];

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// A few changes, of the kinds that mislead a parser: sizes and offsets at their edges, and lost or repeated runs.
fn damage(original: &[u8], random: &mut StdRng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.random_range(1..=3) {
        let at = random.random_range(0..bytes.len());
        let end = bytes.len().min(at + random.random_range(1..32));
        match random.random_range(0..16) {
            0..5 => bytes[at] = random.random(),
            5..8 => bytes[at] ^= 1 << random.random_range(0..8),
            8..10 => bytes[at] = bytes[at].wrapping_add([1, 255][random.random_range(0..2)]),
            10..13 => {
                let edges = [0, 1, 0x7fff, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX, bytes.len() as u32];
                let edge = edges[random.random_range(0..edges.len())].to_le_bytes();
                bytes[at & !3..].iter_mut().zip(edge).for_each(|(byte, new)| *byte = new);
            }
            13 => bytes.truncate(at + 1),
            14 if at > 0 => _ = bytes.drain(at..end),
            _ => _ = bytes.splice(at..at, bytes[at..end].to_vec()),
        }
    }
    bytes
}

/// Damage that the checksum does not give away.
fn damage_dex(original: &[u8], random: &mut StdRng) -> Vec<u8> {
    let mut bytes = damage(original, random);
    if bytes.len() > 12 {
        let checksum = adler32::adler32(&bytes[12..]).unwrap();
        bytes[8..12].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

/// A sound archive, with one damaged entry.
fn damage_entry(original: &[u8], random: &mut StdRng) -> Vec<u8> {
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(original)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    let chosen = random.random_range(0..old.len());
    for index in 0..old.len() {
        let (mut entry, mut bytes) = (old.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        if index == chosen {
            bytes =
                if bytes.starts_with(b"dex\n") { damage_dex(&bytes, random) } else { damage(&bytes, random) };
        }
        new.start_file(str::from_utf8(entry.name_raw()).unwrap(), SimpleFileOptions::default()).unwrap();
        new.write_all(&bytes).unwrap();
    }
    new.finish().unwrap().into_inner()
}

/// `@` stands for the damaged file, and `%` for the folder of fixtures.
fn capped(line: &str, name: &str, folder: &Path) -> Command {
    let (ours, mut command) = (dexlathe(), Command::new("sh"));
    command.args(["-c", r#"ulimit -v 1048576; ulimit -t 10; exec "$@""#, "sh"]).arg(ours.get_program());
    command.envs(ours.get_envs().filter_map(|(key, value)| Some((key, value?)))).current_dir(folder);
    let (fixtures, kind) = (fixture(""), if name.ends_with(".apk") { "apk" } else { "jar" });
    let fill =
        |word: &str| word.replace('@', name).replace("EXT", kind).replace("%/", fixtures.to_str().unwrap());
    command.args(line.split(' ').map(fill));
    command
}

fn assert_survives(name: &str, original: &[u8], harm: fn(&[u8], &mut StdRng) -> Vec<u8>, lines: &[&str]) {
    let (first, cases) = (setting("DEXLATHE_SEED", 0), setting("DEXLATHE_CASES", 16));
    // The first case is the sound file, which shows that the commands are rightly put.
    let faults = (0..=cases).into_par_iter().flat_map_iter(|case| {
        let (folder, seed) = (tempfile::tempdir().unwrap(), first + case);
        let bytes =
            if case == 0 { original.to_vec() } else { harm(original, &mut StdRng::seed_from_u64(seed)) };
        fs::write(folder.path().join(name), &bytes).unwrap();
        lines.iter().filter_map(move |line| {
            let before = fs::read_dir(&folder).unwrap().count();
            let output = capped(line, name, folder.path()).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            let is_fine = match output.status.code() {
                Some(0) => true,
                Some(1) => case > 0,
                Some(2) => {
                    case > 0 && message.contains(name) && fs::read_dir(&folder).unwrap().count() == before
                }
                _ => false,
            };
            (!is_fine).then(|| {
                let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{seed}-{name}"));
                fs::write(&kept, &bytes).unwrap();
                format!("{line} on {}: {}: {message:.400}", kept.display(), output.status)
            })
        })
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

#[test]
fn archives() {
    assert_survives("given.apk", &read("app/demo.apk"), damage, &ON_APPS);
}

#[test]
fn entries_of_an_app() {
    assert_survives("given.apk", &read("app/demo.apk"), damage_entry, &ON_APPS);
}

#[test]
fn dex_files() {
    for source in ["smali/Written.smali", "instrument/edges/Shapes.smali"] {
        let folder = tempfile::tempdir().unwrap();
        let dex = folder.path().join("made.dex");
        dexlathe().arg("asm").arg(fixture(source)).option("-o", &dex).succeeds();
        // The first is only meant to be read, and would not run.
        let lines: Vec<_> = ON_APPS
            .into_iter()
            .filter(|line| !(source.starts_with("smali") && line.starts_with("verify")))
            .collect();
        assert_survives("given.dex", &fs::read(dex).unwrap(), damage_dex, &lines);
    }
}

#[test]
fn smali() {
    assert_survives("given.smali", &read("smali/Written.smali"), damage, &["asm @ -o out.dex"]);
}

#[test]
fn keystores() {
    let line = "sign %/app/demo.apk -o out.apk --ks @ --ks-pass pass:android";
    assert_survives("given.p12", &read("packages/default-key.p12"), damage, &[line]);
}

#[test]
fn captures_and_symbol_files() {
    let lines = ["html", "pftrace"]
        .map(|kind| format!("report @ --symbols %/reports/sample/sample.symbols -o out.{kind}"));
    assert_survives(
        "given.dlcap",
        &read("reports/sample/sample.dlcap"),
        damage,
        &lines.each_ref().map(String::as_str),
    );
    assert_survives("given.dlcap", &read("agent/listener.dlcap"), damage, &["report @ -o out.html"]);
    let line = "report %/reports/sample/sample.dlcap --symbols @";
    assert_survives("given.symbols", &read("reports/sample/sample.symbols"), damage, &[line]);
}
