//! Packages that Android installs and strict readers refuse.

use std::io::Write;

use dexlathe_apk::{App, KeyChoice, Signing};
use dexlathe_tests::{Run, need};
use flate2::write::DeflateEncoder;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::manifests::check_provider_edit;
use crate::support::{Files, Judges, Scratch, demo, payload, replace, sign, unzip, utf16};

/// An entry whose headers may say anything.
#[derive(Clone)]
pub struct RawEntry {
    pub name: String,
    pub data: Vec<u8>,
    pub size: u32,
    crc32: u32,
    flags: u16,
    method: u16,
    extra: Vec<u8>,
}

const HAS_DESCRIPTOR: u16 = 8;

impl RawEntry {
    pub fn new(name: &str, contents: &[u8], deflate: bool) -> Self {
        let (mut crc, mut deflated) =
            (flate2::Crc::new(), DeflateEncoder::new(Vec::new(), flate2::Compression::fast()));
        crc.update(contents);
        deflated.write_all(contents).unwrap();
        let (method, data) = if deflate { (8, deflated.finish().unwrap()) } else { (0, contents.to_vec()) };
        Self {
            name: name.into(),
            data,
            size: contents.len() as u32,
            crc32: crc.sum(),
            flags: 0,
            method,
            extra: vec![],
        }
    }

    pub fn all(files: &Files, deflate: bool) -> Vec<Self> {
        files.iter().map(|(name, contents)| Self::new(name, contents, deflate)).collect()
    }
}

pub fn raw_zip(entries: &[RawEntry], comment: &[u8]) -> Vec<u8> {
    let shorts = |values: &[u16]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let words = |values: &[u32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for entry in entries {
        let start = shorts(&[20, entry.flags, entry.method, 0, 0]);
        let sizes = words(&[entry.crc32, entry.data.len() as u32, entry.size]);
        let lengths = shorts(&[entry.name.len() as u16, entry.extra.len() as u16]);
        let end = [entry.name.as_bytes(), &entry.extra].concat();
        let offset = words(&[body.len() as u32]);
        directory
            .extend([&b"PK\x01\x02\x14\0"[..], &start, &sizes, &lengths, &[0; 10], &offset, &end].concat());
        let (before, after) = match entry.flags & HAS_DESCRIPTOR {
            0 => (sizes, vec![]),
            _ => (vec![0; 12], [b"PK\x07\x08", &sizes[..]].concat()),
        };
        body.extend([&b"PK\x03\x04"[..], &start, &before, &lengths, &end, &entry.data, &after].concat());
    }
    let (count, place) = (entries.len() as u16, words(&[directory.len() as u32, body.len() as u32]));
    let end = [&b"PK\x05\x06"[..], &shorts(&[0, 0, count, count]), &place, &shorts(&[comment.len() as u16])]
        .concat();
    [&body, &directory, &end, comment].concat()
}

#[test]
fn every_entry_of_an_odd_archive_survives() {
    let (judges, scratch, mut files) = (need!(Judges::find()), Scratch::new(), payload(&demo()));
    let long_name = format!("assets/{}", "\u{4e2d}".repeat(90));
    let names = ["assets/a.txt", "assets/A.TXT", "assets/../b:*", "META-INF/services/x.SF", &long_name];
    files.extend(names.map(|name| (name.to_owned(), name.repeat(9).into())));
    files.insert("assets/empty".into(), vec![]);

    type Spoil = fn(&mut RawEntry);
    let oddities: [(&str, Spoil); 5] = [
        ("a false encryption flag", |entry| entry.flags = 1),
        ("an unknown method", |entry| entry.method = 0x4d2),
        ("broken extra fields", |entry| entry.extra = vec![1, 0, 0xff, 0x7f, 9]),
        ("data descriptors", |entry| entry.flags = HAS_DESCRIPTOR),
        ("all at once", |entry| (entry.flags, entry.method, entry.extra) = (9, 99, vec![0; 3])),
    ];
    let output = scratch.path("out.apk");
    for (deflate, (what, spoil)) in
        [false, true].into_iter().flat_map(|deflate| oddities.map(|odd| (deflate, odd)))
    {
        let mut entries = RawEntry::all(&files, deflate);
        entries.extend(
            ["META-INF/old.sf", "META-INF/Old.Rsa", "pinlist.meta"]
                .map(|name| RawEntry::new(name, b"stale", deflate)),
        );
        entries.iter_mut().for_each(spoil);
        sign(&scratch.file("odd.apk", raw_zip(&entries, b"a comment")), &output).succeeds();
        assert_eq!(payload(&output), files, "{what}");
        assert!(std::fs::read(&output).unwrap().ends_with(b"a comment"));
        // The demo targets an API level at which `resources.arsc` must be stored.
        assert!(App::open(&output).unwrap().main_part().entry("resources.arsc").unwrap().is_stored());
        if what == "all at once" {
            judges.accept(&output);
        }
    }
}

/// Gives each node a longer header and longer attributes, and puts a chunk of no known type before it.
fn with_long_headers(manifest: &[u8]) -> Vec<u8> {
    let short = |bytes: &[u8], at: usize| usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
    let (mut out, mut rest) = (manifest[..8].to_vec(), &manifest[8..]);
    while !rest.is_empty() {
        let mut chunk = rest.split_off(..short(rest, 4)).unwrap().to_vec();
        if short(&chunk, 0) == 0x102 {
            let attributes: Vec<_> =
                chunk[36..].chunks(20).flat_map(|attribute| [attribute, &[7; 4]].concat()).collect();
            chunk = [
                &chunk[..16],
                &[7; 8],
                &chunk[16..24],
                &[24, 0, 24, 0],
                &chunk[28..36],
                &[7; 4],
                &attributes,
            ]
            .concat();
            chunk[2] = 24;
            let size = (chunk.len() as u32).to_le_bytes();
            chunk[4..8].copy_from_slice(&size);
            out.extend([0x77, 0x07, 16, 0, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
        }
        out.extend(chunk);
    }
    let size = (out.len() as u32).to_le_bytes();
    out[4..8].copy_from_slice(&size);
    out
}

#[test]
fn a_manifest_with_junk_names_and_long_headers_is_read_and_edited() {
    let (judges, scratch, mut files) = (need!(Judges::find()), Scratch::new(), payload(&demo()));
    let mut manifest = with_long_headers(&files["AndroidManifest.xml"]);
    for name in ["minSdkVersion", "targetSdkVersion", "versionCode", "name", "exported"] {
        replace(&mut manifest, &utf16(name), &utf16(&"#".repeat(name.len())));
    }
    files.insert("AndroidManifest.xml".into(), manifest);
    let odd = scratch.zip("odd.apk", &files);
    assert_eq!(
        App::open(&odd).unwrap().main_part().manifest(),
        App::open(&demo()).unwrap().main_part().manifest()
    );
    check_provider_edit(&judges, &odd);
}

#[test]
fn damage_anywhere_gives_an_error_or_an_app_that_opens() {
    let (scratch, mut random) = (Scratch::new(), StdRng::seed_from_u64(2));
    let signed = std::fs::read(scratch.write("signed.apk", App::open(&demo()).unwrap().edit())).unwrap();
    let originals = [signed, raw_zip(&RawEntry::all(&unzip(&demo()), false), b"")];
    let unsigned = Signing { key: KeyChoice::Unsigned, ..Signing::default() };
    let (mut written, mut refused) = (0, 0);
    for round in 0..1500 {
        let mut bytes = originals[round % 2].clone();
        for _ in 0..4 {
            let at = random.random_range(0..bytes.len());
            bytes[at] = [0, 0xff, random.random()][random.random_range(0..3)];
        }
        let outcome = App::open(&scratch.file("damaged.apk", bytes)).and_then(|app| {
            let _ = (app.main_part().signatures(), app.warnings(), app.main_part().dex_files());
            let mut edit = app.edit();
            edit.set_debuggable();
            edit.raise_min_sdk(23);
            edit.write(&scratch.path("out.apk"), &unsigned)
        });
        match outcome {
            Ok(staged) if round % 50 < 2 => {
                staged.commit().unwrap();
                App::open(&scratch.path("out.apk")).unwrap();
                written += 1;
            }
            Ok(_) => {}
            Err(error) => refused += usize::from(error.to_string().contains("damaged.apk")),
        }
    }
    assert!(written > 10 && refused > 100, "{written} written, {refused} refused");
}
