//! The folder over time: merging, retention, and what an earlier release left.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::server::{Server, command};
use crate::shop::{backdate, copy_folder, example, files};

fn bodies(seeds: std::ops::Range<u64>) -> Vec<Vec<u8>> {
    seeds.map(|seed| example(1, seed).to_gzip()).collect()
}

#[test]
fn a_series_ends_as_one_file_with_the_same_sums() {
    let data = tempdir().unwrap();
    let server = Server::start(data.path(), &[]);
    server.upload_all(&bodies(0..40), 1);
    drop(server);
    backdate(data.path(), 3);
    let before = Server::start(data.path(), &[]).summary("");

    for _ in 0..2 {
        let long_ago = SystemTime::now() - Duration::from_secs(3600);
        files(data.path()).iter().for_each(|file| File::open(file).unwrap().set_modified(long_ago).unwrap());
        fs::remove_dir_all(data.path().join("rollups")).unwrap();
        assert_eq!(Server::start(data.path(), &[]).summary(""), before);
    }
    assert_eq!(before["captures"], 40);
    let left: Vec<_> =
        files(&data.path().join("uploads")).iter().map(|file| file.display().to_string()).collect();
    assert!(left.iter().any(|file| file.ends_with("-0-39.parquet")) && left.len() <= 4, "{left:?}");
}

#[test]
fn retention_deletes_only_old_days_and_only_when_asked() {
    let data = tempdir().unwrap();
    for (seeds, days) in [(0..3, 400), (3..5, 5)] {
        Server::start(data.path(), &[]).upload_all(&bodies(seeds), 1);
        backdate(data.path(), days);
    }
    let foreign = data.path().join("uploads/day=2001-01-01/notes.txt");
    fs::create_dir(foreign.parent().unwrap()).and_then(|()| fs::write(&foreign, "mine")).unwrap();
    let runs =
        |options, days| Server::start(data.path(), options).summary(&format!("days={days}"))["runs"].take();
    assert_eq!([runs(&[], 500), runs(&[], 30), runs(&[], 3)], [5, 2, 0]);
    assert_eq!([runs(&["--retention-days", "7"], 500), runs(&[], 500)], [2, 2]);
    assert!(foreign.exists());
}

#[test]
fn the_first_release_s_folder_opens_whole() {
    let (data, samples) = (tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples"));
    copy_folder(&samples.join("v1"), data.path());
    let expected: Value = serde_json::from_slice(&fs::read(samples.join("v1.json")).unwrap()).unwrap();
    // First from its roll-ups, and then from its uploads.
    for options in [&["--no-roll-ups"][..], &[]] {
        let server = Server::start(data.path(), options);
        let summary = server.summary("days=36500");
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&summary[key], value, "{key}"));
        assert_eq!(server.upload_path, "/v1/uploads/sampleUploadKey00");
        assert_eq!(server.get("/v1/rate"), "rate=0.25\n");
        server.get(&format!("/report?days=36500&id={}", summary["causes"][0]["id"].as_str().unwrap()));
        drop(server);
        fs::remove_dir_all(data.path().join("rollups")).unwrap();
    }
}

#[test]
fn a_place_that_cannot_be_used_is_refused_by_name() {
    let is_refused = |place: &Path, words: &str| {
        let output = command(place).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains(words), "{message}");
    };
    let weak = json!({"version": 1, "upload_key": "0123456789abcdef", "token": ""}).to_string();
    for (file, text, words) in [
        ("store.json", r#"{"version": 2}"#, "store.json: this file has version 2"),
        ("access/keys.json", "{", "keys.json: EOF"),
        ("access/keys.json", &weak, "keys.json: the key and the token must"),
    ] {
        let data = tempdir().unwrap();
        let file = data.path().join(file);
        fs::create_dir(data.path().join("access")).and_then(|()| fs::write(&file, text)).unwrap();
        is_refused(data.path(), words);
        is_refused(&file, "needs a folder");
        assert_eq!(fs::read_to_string(file).unwrap(), text);
    }
    is_refused("ftp://127.0.0.1/data".as_ref(), "s3://BUCKET/PREFIX");
}

#[cfg(unix)]
#[test]
fn secrets_and_names_are_for_the_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let parent = tempdir().unwrap();
    let data = parent.path().join("my data #1 [é] 100%");
    let server = Server::start(&data, &[]);
    server.upload_all(&bodies(0..1), 1);
    assert_eq!(server.summary("")["runs"], 1);
    for folder in ["", "access", "symbols"] {
        assert_eq!(data.join(folder).metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_damaged_file_is_named_and_kept() {
    let data = tempdir().unwrap();
    Server::start(data.path(), &[]).upload_all(&bodies(0..1), 1);
    backdate(data.path(), 3);
    let file = files(&data.path().join("uploads")).remove(0);
    fs::write(&file, "not a Parquet file at all").unwrap();
    let (server, name) = (Server::start(data.path(), &[]), file.file_name().unwrap().to_str().unwrap());
    let reply = server.with_token("POST /v1/upkeep", b"");
    assert!(reply.status == 500 && reply.body.contains(name), "{reply:?}");
    assert!(server.get("/").contains(name) && file.exists());
}
