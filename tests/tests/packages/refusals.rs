//! Bad input gets status 2, a message with the file and the cause, and no output.

use std::fs;
use std::path::Path;

use dexlathe_tests::Run;

use crate::odd::{RawEntry, raw_zip};
use crate::support::{Files, Scratch, demo, payload, sign};

#[track_caller]
pub fn check_refused(input: &Path, words: &[&str]) {
    let scratch = Scratch::new();
    let name = input.file_name().unwrap().to_str().unwrap();
    sign(input, &scratch.path("out")).is_refused(&[words, &[name]].concat());
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 0);
}

#[test]
fn what_is_no_app() {
    let (scratch, whole) = (Scratch::new(), fs::read(demo()).unwrap());
    check_refused(&scratch.path("missing.apk"), &["No such file"]);
    check_refused(&scratch.file("empty.apk", ""), &["is empty"]);
    check_refused(&scratch.file("page.apk", "<html>Not found</html>"), &["not a ZIP"]);
    check_refused(&scratch.file("cut.apk", &whole[..whole.len() / 2]), &["truncated"]);
    check_refused(&scratch.zip("java.jar", &Files::from([("A.class".into(), vec![])])), &["no DEX"]);
    check_refused(
        &scratch.zip("code.jar", &Files::from([("classes.dex".into(), vec![])])),
        &["no AndroidManifest.xml"],
    );
    check_refused(
        &scratch.zip("lib.aar", &Files::from([("AndroidManifest.xml".into(), "<manifest/>".into())])),
        &["binary XML"],
    );
    check_refused(scratch.file("folder/notes.txt", "").parent().unwrap(), &["no .apk"]);
}

#[test]
fn an_encrypted_apkm() {
    let noise: Vec<u8> = (0..5000u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    check_refused(&Scratch::new().file("app.APKM", noise), &["encrypted"]);
}

#[test]
fn a_duplicate_entry() {
    let mut entries = RawEntry::all(&payload(&demo()), true);
    entries.push(RawEntry::new("classes.dex", b"another", false));
    check_refused(
        &Scratch::new().file("twice.apk", raw_zip(&entries, b"")),
        &["duplicate entry", "classes.dex"],
    );
}

#[test]
fn zip_bombs() {
    let scratch = Scratch::new();
    let with = |name: &str, stated_size, copies| {
        let mut entries = RawEntry::all(&payload(&demo()), true);
        entries.retain(|entry| entry.name != name);
        for copy in 0..copies {
            let name = if copy == 0 { name.to_owned() } else { format!("{name}{copy}") };
            entries.push(RawEntry::new(&name, &vec![0; 4 << 20], true));
            entries.last_mut().unwrap().size = stated_size;
        }
        scratch.file("bomb.apk", raw_zip(&entries, b""))
    };
    for size in [3 << 30, 200 << 20] {
        check_refused(&with("classes.dex", size, 1), &["classes.dex", "ZIP bomb"]);
    }
    check_refused(&with("AndroidManifest.xml", 1 << 30, 1), &["AndroidManifest.xml", "ZIP bomb"]);
    check_refused(&with("assets/a", u32::MAX - 1, 9), &["ZIP bomb"]);
    for understated in [10, 2 << 20] {
        check_refused(&with("assets/a", understated, 1), &["assets/a", "ZIP bomb"]);
    }

    // The first entry's data is stretched over the others'.
    let mut bytes = raw_zip(&["a", "b"].map(|name| RawEntry::new(name, &[1; 900], false)), b"");
    let directory = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    bytes[directory + 24..][..4].copy_from_slice(&1800u32.to_le_bytes());
    check_refused(&scratch.file("overlap.apk", bytes), &["overlap", "ZIP bomb"]);

    let mut member = RawEntry::new("base.apk", &[0; 999], true);
    member.size = 2 << 30;
    check_refused(&scratch.file("bomb.xapk", raw_zip(&[member], b"")), &["ZIP bomb"]);
}

#[test]
fn an_output_named_as_another_form() {
    sign(&demo(), &Scratch::new().path("out.AAB")).is_refused(&["demo.apk is an APK", ".aab"]);
}

#[test]
fn an_output_that_is_an_input() {
    let (scratch, original) = (Scratch::new(), fs::read(demo()).unwrap());
    let input = scratch.file("set/base.apk", &original);
    sign(&input, &input).is_refused(&["also an input"]);
    sign(&scratch.path("set"), &scratch.path("set/.")).is_refused(&["also an input"]);
    let keystore = scratch.file("my.jks", "key");
    sign(&input, &keystore).option("--ks", &keystore).is_refused(&["also an input"]);
    assert_eq!(fs::read(input).unwrap(), original);
}
