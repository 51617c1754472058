//! Finding captures and symbols, and what happens when they are wrong.

use std::fs;

use dexlathe_capture::{Builder, MethodId};
use dexlathe_report::{Format, Profile, Selection, Sources, Style};
use dexlathe_tests::*;
use rand::prelude::*;

use crate::shop::*;

#[test]
fn files_are_known_by_content_and_read_once() {
    let captures = Captures::of([run(10, 100)]);
    let expected = captures.json(&[])["methods"].clone();
    fs::create_dir(captures.file("phone")).unwrap();
    fs::rename(captures.file("0.dlcap"), captures.file("phone/first")).unwrap();
    fs::rename(captures.file("app.symbols"), captures.file("names")).unwrap();
    fs::write(captures.file("libdexlathe.so"), b"\x7fELF").unwrap();
    fs::write(captures.file("empty"), b"").unwrap();
    assert_eq!(
        captures.json(&[captures.file("phone/../phone/first").to_str().unwrap()])["methods"],
        expected
    );

    let alone = || {
        let mut command = dexlathe();
        command.args(["report", "--format", "json"]).arg(captures.file("phone/first"));
        command
    };
    alone().is_refused(&["first", "--symbols"]);
    assert_eq!(alone().option("--symbols", captures.file("names")).json()["methods"], expected);
    fs::rename(captures.file("names"), captures.file("phone/names")).unwrap();
    assert_eq!(alone().json()["methods"], expected);
}

#[test]
fn bad_input_is_refused_and_nothing_is_written() {
    let captures = Captures::of([run(10, 100), Builder::new([2; 16], 11, "shop")]);
    let out = captures.file("out.json");
    captures.report(&[]).option("-o", &out).is_refused(&["1.dlcap", "another build", "app.symbols"]);
    fs::remove_file(captures.file("1.dlcap")).unwrap();

    let (capture, symbols) = (captures.file("0.dlcap"), captures.file("app.symbols"));
    captures.report(&[]).option("--symbols", &capture).is_refused(&["0.dlcap", "not a symbol file"]);
    captures.report(&["--format", "json"]).option("-o", &symbols).is_refused(&["also an input"]);
    captures.report(&[]).option("-o", captures.file("out.xyz")).is_refused(&["out.xyz", "--format"]);
    captures.report(&["--include", "a.b("]).is_refused(&["a.b("]);
    captures.report(&["absent"]).is_refused(&["absent"]);
    captures
        .report(&[])
        .arg(fixture("symbols/mapping.txt"))
        .is_refused(&["mapping.txt", "not a dexlathe capture"]);
    fs::write(&capture, &fs::read(&capture).unwrap()[..20]).unwrap();
    captures.report(&[]).option("-o", &out).is_refused(&["0.dlcap", "cut short"]);
    fs::remove_file(&capture).unwrap();
    captures.report(&[]).is_refused(&["my captures", "no capture"]);
    assert!(!out.exists());
}

#[test]
fn a_damaged_capture_gives_what_can_be_read() {
    let mut stray = remote(20);
    let thread = stray.thread(21, "stray");
    let root = stray.tree(thread, None);
    stray.calls(root, MethodId(9999), 1, MS);
    let captures = Captures::of([run(10, 100), stray]);
    let whole = fs::read(captures.file("0.dlcap")).unwrap();
    fs::write(captures.file("0.dlcap"), &whole[..whole.len() * 3 / 5]).unwrap();
    fs::write(captures.file("2.dlcap"), b"").unwrap();

    let output = captures.report(&["--format", "json"]).ends_with(0);
    let json = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(methods(&json)[0], (LOAD, 1, 120, 100));
    for words in ["0.dlcap: the file is cut short", "2.dlcap: not a dexlathe capture", "[unknown]"] {
        assert!(json["damage"].to_string().contains(words), "{json}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(words));
    }
}

#[test]
fn any_damage_leaves_every_format_writable() {
    let captures = Captures::of([run(10, 100), run(30, 300)]);
    let files =
        ["0.dlcap", "app.symbols"].map(|name| (captures.file(name), fs::read(captures.file(name)).unwrap()));
    let mut random = StdRng::seed_from_u64(7);
    let mut readable = 0;
    for round in 0..1500 {
        let (path, whole) = &files[usize::from(round % 5 == 0)];
        let mut bytes = whole.clone();
        for _ in 0..4 {
            let at = random.random_range(32..bytes.len() - 8);
            let fill = [0, 0xff, random.random()][random.random_range(0..3)];
            bytes[at..][..random.random_range(1..=8)].fill(fill);
        }
        fs::write(path, bytes).unwrap();
        let spans = if round % 2 == 0 { vec!["startup".into()] } else { Vec::new() };
        let profile = Sources::open(&[captures.0.path().into()], &[])
            .and_then(|sources| Profile::new(&sources, &Selection { spans, ..Selection::default() }));
        fs::write(path, whole).unwrap();
        let Ok(profile) = profile else { continue };
        readable += 1;
        use Format::*;
        for format in [Table, Json, Perfetto, Pprof, Folded, Csv, Markdown] {
            format.write(&profile, Style::default(), &mut std::io::sink()).unwrap();
        }
    }
    assert!(readable > 1000, "{readable}");
}
