//! Small inputs that are made to cause a panic, a hang or runaway memory.

use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;

use dexlathe_apk::{Key, Keystore};
use dexlathe_capture::{Builder, Clock, ClockPair, MethodId};
use dexlathe_report::{Profile, Selection, Sources};
use dexlathe_symbols::Symbols;
use dexlathe_tests::{Run, dexlathe, fixture};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

fn file(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("given");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

const INTEGER: u8 = 2;
const OCTETS: u8 = 4;
const OID: u8 = 6;
const SEQUENCE: u8 = 0x30;
const EXPLICIT: u8 = 0xa0;

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let length = u8::try_from(body.len()).unwrap();
    [&[tag][..], if length < 0x80 { &[] } else { &[0x81] }, &[length], &body].concat()
}

/// An object id under 1.2.840.113549.1.
fn pkcs(rest: &[u8]) -> Vec<u8> {
    der(OID, &[b"\x2a\x86\x48\x86\xf7\x0d\x01", rest])
}

/// A PKCS#8 key that is encrypted with AES, by a password that goes through `kdf` with these numbers.
fn encrypted_key(kdf: &[u8], numbers: &[&[u8]]) -> Vec<u8> {
    let block = der(OCTETS, &[&[7; 16]]);
    let numbers: Vec<u8> = numbers.iter().flat_map(|number| der(INTEGER, &[number])).collect();
    let kdf = der(SEQUENCE, &[kdf, &der(SEQUENCE, &[&block, &numbers])]);
    let aes = der(SEQUENCE, &[&der(OID, &[b"\x60\x86\x48\x01\x65\x03\x04\x01\x2a"]), &block]);
    der(SEQUENCE, &[&der(SEQUENCE, &[&pkcs(&[5, 13]), &der(SEQUENCE, &[&kdf, &aes])]), &block])
}

fn with_scrypt(cost: &[u8]) -> Vec<u8> {
    encrypted_key(&der(OID, &[b"\x2b\x06\x01\x04\x01\xda\x47\x04\x0b"]), &[cost, &[8], &[1]])
}

#[test]
fn keys_whose_password_takes_no_work_or_too_much() {
    let with_pbkdf2 = encrypted_key(&pkcs(&[5, 12]), &[&[0x40, 0, 0, 0]]);
    for key in [with_pbkdf2, with_scrypt(&[0]), with_scrypt(&[0x40, 0, 0, 0])] {
        let (_folder, path) = file(&key);
        let message = Key::from_files(&path, &path, || Ok("secret".into())).err().unwrap().to_string();
        assert!(message.contains("given") && message.contains("rounds to try"), "{message}");
    }
}

#[test]
fn a_keystore_whose_password_takes_no_work() {
    let data = |item: &[u8]| {
        let contents = der(OCTETS, &[&der(SEQUENCE, &[item])]);
        der(SEQUENCE, &[&pkcs(&[7, 1]), &der(EXPLICIT, &[&contents])])
    };
    let bag = der(SEQUENCE, &[&pkcs(&[12, 10, 1, 2]), &der(EXPLICIT, &[&with_scrypt(&[0])])]);
    let (_folder, path) = file(&der(SEQUENCE, &[&der(INTEGER, &[&[3]]), &data(&data(&bag))]));
    let message = Keystore::open(&path, "secret").err().unwrap().to_string();
    assert!(message.contains("given") && message.contains("Invalid parameters"), "{message}");
}

#[test]
fn spans_that_nest_without_end() {
    let symbols = fixture("reports/sample/sample.symbols");
    let mut builder = Builder::new(Symbols::open(&symbols).unwrap().build_id(), 1, "app");
    let (thread, mut span) = (builder.thread(1, "main"), None);
    for number in 0..1000 {
        span = Some(builder.span(&number.to_string(), span, number..2000 - number));
        let root = builder.tree(thread, span);
        builder.calls(root, MethodId(0), 1, 1);
    }
    let (_folder, path) = file(&builder.finish());
    let profile = Profile::new(&Sources::open(&[path], &[symbols]).unwrap(), &Selection::default()).unwrap();
    assert_eq!(profile.tracks.len(), 1000);
    assert_eq!(profile.tracks.iter().map(|track| track.spans.len()).max(), Some(64));
}

#[test]
fn a_clock_near_its_end_does_not_run_backwards() {
    let pair = |moment_ns, boot_ns| ClockPair { moment_ns, monotonic_ns: 0, boot_ns };
    let clock = Clock { ns_per_tick: 1.0, pairs: vec![pair(0, u64::MAX - 10), pair(100, u64::MAX - 5)] };
    assert_eq!([0, 99, 100, 200].map(|moment| u64::MAX - clock.boot_ns(moment)), [10, 5, 5, 0]);
}

#[test]
fn a_site_whose_type_is_lost_keeps_its_columns() {
    let report = dexlathe().arg("report").arg(fixture("agent/lost-types.dlcap")).succeeds();
    let mut sites = report.lines().skip_while(|line| !line.starts_with("The agent's sites"));
    let first = Vec::from_iter(sites.nth(2).unwrap().split_whitespace());
    assert_eq!(first[first.len() - 2..], ["[unknown]", "Leaks$Screen.<init>():12"]);
}

#[test]
fn a_stored_member_with_a_false_compressed_size_is_copied_whole() {
    let mut set = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [("base.apk", fs::read(fixture("app/demo.apk")).unwrap()), ("notes", vec![7; 999])] {
        set.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        set.write_all(&bytes).unwrap();
    }
    let mut bytes = set.finish().unwrap().into_inner();
    let last_header = bytes.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[last_header + 20..][..4].copy_from_slice(&9u32.to_le_bytes());
    let (folder, path) = file(&bytes);
    let signed = folder.path().join("signed.apks");
    dexlathe().arg("sign").arg(path).option("-o", &signed).succeeds();

    let (mut signed, mut notes) = (ZipArchive::new(fs::File::open(signed).unwrap()).unwrap(), Vec::new());
    signed.by_name("notes").unwrap().read_to_end(&mut notes).unwrap();
    assert_eq!(notes, [7; 999]);
}
