//! `dexlathe retrace`, judged by R8's own retrace.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use dexlathe_tests::*;

/// A trace that visits both ends of every range in `mapping`, and the calls of outlines.
fn trace_of_everything(mapping: &str) -> String {
    let (mut trace, mut class, mut outline, mut previous) = (String::new(), "", None, String::new());
    for line in mapping.lines() {
        if let Some((_, positions)) = line.split_once(r#"outlineCallsite","positions":"#) {
            let positions: serde_json::Value =
                serde_json::from_str(&positions[..positions.len() - 1]).unwrap();
            // Any outline will do, as R8 takes only its position.
            let outline = outline.as_ref().expect("an outline comes first");
            for position in positions.as_object().unwrap().keys().filter(|at| at.parse::<u32>().unwrap() < 9)
            {
                writeln!(trace, "java.lang.Error\n\tat {outline}(SourceFile:{position})\n{previous}")
                    .unwrap();
            }
        } else if line.contains(r#"r8.outline""#) && outline.is_none() {
            outline = previous.strip_prefix("\tat ").unwrap().split('(').next().map(str::to_owned);
        } else if let Some((left, name)) = line.split_once(" -> ") {
            if let Some(name) = name.strip_suffix(':') {
                class = name;
                writeln!(trace, "Caused by: {class}: no luck").unwrap();
            } else if let [first, last, _, ..] = left.trim().split(':').collect::<Vec<_>>()[..]
                && first.parse::<u32>().is_ok()
            {
                let frame = format!("\tat {class}.{name}(SourceFile:{last})");
                if frame != previous {
                    writeln!(trace, "java.lang.NullPointerException: null\n{frame}").unwrap();
                    writeln!(trace, "E Tag: \tat {class}.{name}(Unknown Source:{first})").unwrap();
                }
                previous = frame;
            }
        }
    }
    trace
}

#[test]
fn agrees_with_r8_on_every_range_of_a_real_mapping() {
    let mapping = need!(corpus()).join("r8-baksmali.mapping.txt");
    let r8 = need!(path_from("DEXLATHE_ART")).join("share/r8.jar");
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.txt");
    fs::write(&trace, trace_of_everything(&fs::read_to_string(&mapping).unwrap())).unwrap();

    let mut java = need!(Tool::find("java")).command();
    let expected = java
        .option("-cp", r8)
        .arg("com.android.tools.r8.retrace.Retrace")
        .args([&mapping, &trace])
        .succeeds();
    let ours = dexlathe().arg("retrace").args([&mapping, &trace]).succeeds();
    assert!(expected.lines().count() > 40_000);
    for (number, (ours, expected)) in ours.lines().zip(expected.lines()).enumerate() {
        assert_eq!(ours, expected, "line {}", number + 1);
    }
    assert_eq!(ours.lines().count(), expected.lines().count());
}

fn retraced(names: &Path, trace: &[u8]) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut file, trace).unwrap();
    dexlathe().arg("retrace").arg(names).stdin(file.reopen().unwrap()).succeeds()
}

#[test]
fn a_logcat_dump_keeps_its_margins_however_it_was_saved() {
    let log = "01-05 10:00:00.000  9  9 E AndroidRuntime: a.b: sold out\r
01-05 10:00:00.000  9  9 E AndroidRuntime: \tat a.a.a(r8-map-id-1a2b3c4:5)\r
01-05 10:00:00.000  9  9 E AndroidRuntime: \tat a.c.run(SourceFile:2)\r
01-05 10:00:00.000  7  7 W System.err: \tat a.a.a(r8-map-id-9999999:5)\r
";
    let expected = "01-05 10:00:00.000  9  9 E AndroidRuntime: shop.Item: sold out\r
01-05 10:00:00.000  9  9 E AndroidRuntime: \tat shop.Item.price(Item.kt:41)\r
01-05 10:00:00.000  9  9 E AndroidRuntime: \tat shop.Cart.add(Cart.kt:20)\r
01-05 10:00:00.000  9  9 E AndroidRuntime: \tat shop.Cart.lambda$add$0(Cart.kt:24)\r
01-05 10:00:00.000  7  7 W System.err: \tat a.a.a(r8-map-id-9999999:5)\r
";
    let with_mark = format!("\u{feff}{log}");
    let from_powershell: Vec<u8> = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for names in ["symbols/mapping.txt", "symbols/version-1.symbols"] {
        for trace in [log.as_bytes(), with_mark.as_bytes(), &from_powershell] {
            assert_eq!(retraced(&fixture(names), trace), expected);
        }
    }
}

#[test]
fn a_frame_without_a_line_offers_each_overload() {
    let trace = b"\tat a.a.a(SourceFile)\n\tat a.a.clear(Unknown Source:0)\n\tat a.a.c(Native Method)\n";
    let expected = "\tat shop.Cart.add(Cart.kt)\n\t<OR> at shop.Cart.resize(Cart.kt)
\tat shop.Cart.clear(Cart.kt)\n\tat shop.Cart.isEmpty(Native Method)\n";
    assert_eq!(retraced(&fixture("symbols/mapping.txt"), trace), expected);
}

#[test]
fn bad_input_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (mapping, trace) = (fixture("symbols/mapping.txt"), folder.path().join("crash.txt"));
    fs::write(&trace, "java.lang.Error: oh\n").unwrap();
    dexlathe().arg("retrace").args([&trace, &mapping]).is_refused(&["crash.txt:1", "mapping"]);
    dexlathe().arg("retrace").arg(&mapping).arg("absent.txt").is_refused(&["absent.txt"]);
    dexlathe().arg("retrace").args([&mapping, &trace]).option("-o", &trace).is_refused(&["also an input"]);
}
