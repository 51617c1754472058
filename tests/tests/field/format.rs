//! Reading and reporting field captures.

use std::fs;
use std::io::Write;

use dexlathe_capture::field::{Error, FieldCapture, Frame, Incident, Kind, Sample, limits};
use dexlathe_symbols::{Chunk, DexMethod, Mapping, write_symbols};
use dexlathe_tests::{Run, dexlathe, fixture};
use flate2::Compression;
use flate2::write::GzEncoder;

const BUILD: [u8; 16] = [0xA7; 16];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

fn plain(capture: &FieldCapture) -> Vec<u8> {
    let mut bytes = Vec::new();
    capture.encode(&mut |byte| bytes.push(byte));
    bytes
}

#[test]
fn captures_round_trip_and_may_grow() {
    for seed in 0..300 {
        let capture = FieldCapture::example(BUILD, 7, seed);
        assert_eq!(FieldCapture::read(&capture.to_gzip()).as_ref(), Ok(&capture));
        // An unknown record, then an unknown kind of incident with a sample.
        let later = [&plain(&capture)[..], &[99, 2, 1, 2, 7, 1, 50, 8, 1, 5]].concat();
        assert_eq!(FieldCapture::read(&gzip(&later)), Ok(capture));
    }
}

#[test]
fn the_first_versions_sample_opens_whole() {
    let report = dexlathe().args(["report", "--format", "json"]).arg(fixture("field/version-1")).json();
    let field = &report["field"];
    assert_eq!(field["leaks"][0]["method"], "com.example.shop.Sessions.remember()");
    assert_eq!(field["crashes"][0]["exception"], "com.example.shop.Checkout$Declined");
    assert_eq!((&field["runs"][0]["frames"], &field["runs"][0]["api_level"]), (&52.into(), &34.into()));
    for kind in ["startup", "slow_frame", "slow_message", "hang"] {
        assert!(report["events"].as_array().unwrap().iter().any(|event| event["kind"] == kind), "{kind}");
    }
}

#[test]
fn bad_captures_are_refused() {
    let capture =
        (0..).map(|seed| FieldCapture::example(BUILD, 7, seed)).find(|own| !own.incidents.is_empty());
    let (capture, read) = (capture.unwrap(), FieldCapture::read);
    let (whole, bytes) = (capture.to_gzip(), plain(&capture));
    assert!((0..whole.len()).all(|end| read(&whole[..end]).is_err()));
    assert_eq!(read(&bytes), Err(Error::NotACapture));
    assert_eq!(read(&gzip(b"DLFIELD\x1a\x02")), Err(Error::Version(2)));
    assert_eq!(read(&gzip(b"DLFIELD\x1a\x01")), Err(Error::Damaged(9)));
    assert!(matches!(read(&[&whole[..], b"more"].concat()), Err(Error::Gzip(_))));

    let bomb = gzip(&[&bytes[..], &vec![0; 2 * limits::INFLATED_BYTES]].concat());
    let crowded = FieldCapture { incidents: vec![Incident::default(); limits::FINDINGS + 1], ..capture };
    for large in [bomb, crowded.to_gzip(), vec![0; limits::COMPRESSED_BYTES + 1]] {
        assert!(matches!(read(&large), Err(Error::TooLarge { .. })));
    }
}

#[test]
fn a_report_has_real_names_and_counts_a_retry_once() {
    let folder = tempfile::tempdir().unwrap();
    let text = "com.example.Feed -> a.a:\n    1:4:void parse():50:53 -> a\n    1:4:void load(int):20 -> a\n    \
                5:6:void save():70:71 -> a\n";
    let mapping = Mapping::from_bytes(text.into(), "mapping.txt".as_ref()).unwrap();
    let mut chunk = Chunk::default();
    for (types, lines) in [("V,I", [1, 4]), ("V", [5, 6])] {
        chunk.push_dex_method(DexMethod { class: "La/a;", name: "a", types, file: None, lines: Some(lines) });
    }
    chunk.push_dex_method(DexMethod { class: "Ljava/lang/Thread;", name: "sleep", ..DexMethod::default() });
    write_symbols(fs::File::create(folder.path().join("app.symbols")).unwrap(), BUILD, [&chunk], &mapping)
        .unwrap();

    let stack =
        [("java.lang.Thread", "sleep", 9), ("a.a", "a", 2), ("android.A", "a", 1), ("android.B", "b", 1)];
    let frames = stack.map(|(class, name, line)| Frame::new(class, name, line)).into();
    let samples = vec![Sample { ms: 2500, frames }];
    let hang = Incident { kind: Kind::Hang, end_ms: 3000, duration_ms: 2500, samples, ..Incident::default() };
    let capture =
        FieldCapture { build_id: BUILD, end_ms: 3000, incidents: vec![hang], ..FieldCapture::default() };
    for name in ["first.dlfield", "retry"] {
        fs::write(folder.path().join(name), capture.to_gzip()).unwrap();
    }

    let report = dexlathe().args(["report", "--format", "json"]).arg(folder.path()).json();
    let stack = [
        "java.lang.Thread.sleep(...)",
        "com.example.Feed.parse():51",
        "com.example.Feed.load(int):20",
        "[platform]",
    ];
    assert_eq!(report["events"].as_array().unwrap().len(), 1);
    assert_eq!(report["events"][0]["stack"], serde_json::json!(stack));
    assert_eq!(report["methods"][0]["self_ns"], 2_500_000_000u64);
    for format in ["html", "markdown", "folded", "pprof", "perfetto"] {
        let out = tempfile::tempdir().unwrap();
        dexlathe()
            .args(["report", "--format", format])
            .arg(folder.path())
            .option("-o", out.path().join("x"))
            .succeeds();
    }
    fs::write(folder.path().join("cut.dlfield"), &capture.to_gzip()[..40]).unwrap();
    dexlathe().arg("report").arg(folder.path()).is_refused(&["cut.dlfield", "damaged"]);
}
