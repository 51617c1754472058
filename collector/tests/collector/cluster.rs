//! Checks that need an S3 server or Spark. `check-cluster` provides both, and runs them.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use chrono::{Days, Utc};
use datafusion::arrow::util::pretty::pretty_format_batches;
use dexlathe_capture::field::FieldCapture;
use tempfile::tempdir;

use crate::server::Server;
use crate::shop::{backdate, copy_folder, example, files, rows, symbol_file};

/// Two captures of each run, with the same causes.
fn bodies(seeds: std::ops::Range<u64>, sequences: &[u32]) -> Vec<Vec<u8>> {
    let capture = |seed, sequence| FieldCapture { sequence, ..example(1 + seed as u8 % 3, seed) }.to_gzip();
    seeds.flat_map(|seed| sequences.iter().map(move |&sequence| capture(seed, sequence))).collect()
}

#[test]
#[ignore = "needs an S3 server"]
fn two_collectors_share_a_bucket() {
    let bucket = env::var("DEXLATHE_TEST_BUCKET").unwrap();
    let start = || Server::start(&bucket, &[]);
    let mut servers =
        thread::scope(|scope| [(); 2].map(|()| scope.spawn(start)).map(|own| own.join().unwrap()));
    assert_eq!(servers[0].upload_path, servers[1].upload_path);
    servers.sort_by_key(|server| server.token.starts_with("in "));
    assert!(servers[1].token.starts_with("in s3://"), "only one of them made the token");
    servers[1].client.token = servers[0].token.clone();

    let shares = [bodies(0..600, &[0]), bodies(400..1000, &[0, 1])];
    thread::scope(|scope| {
        for (server, share) in servers.iter().zip(&shares) {
            scope.spawn(|| server.upload_all(share, 16));
        }
    });
    let folder = tempdir().unwrap();
    let alone = Server::start(folder.path(), &[]);
    alone.upload_all(&shares.concat(), 16);
    for (version, server) in [(1, &servers[0]), (2, &servers[1]), (1, &alone), (2, &alone)] {
        server.with_token("PUT /v1/symbols", &symbol_file(version, &[], "")).ok();
    }
    let expected = alone.summary("");
    assert_eq!([&expected["runs"], &expected["captures"]], [1000, 1600]);
    servers.iter().for_each(|server| assert_eq!(server.summary(""), expected));

    servers[0].with_token("PUT /v1/rate", b"0.5").ok();
    let [first, second] = servers;
    drop(first);
    thread::sleep(Duration::from_secs(12));
    assert_eq!(second.try_upload(&shares[0][0]).unwrap().ok(), "rate=0.5\n");
    assert_eq!(second.summary(""), expected);
    second.get(&format!("/report?id={}", expected["causes"][0]["id"].as_str().unwrap()));
}

#[test]
#[ignore = "needs Spark"]
fn spark_makes_the_same_roll_ups() {
    let [ours, sparks] = [(); 2].map(|()| tempdir().unwrap());
    // Retries and runs that go on reach across all three days.
    let days = [(5, bodies(0..900, &[0, 0])), (4, bodies(600..1500, &[0, 1])), (2, bodies(0..2000, &[1, 2]))];
    for (age, bodies) in &days {
        let server = Server::start(ours.path(), &["--no-roll-ups"]);
        server.upload_all(bodies, 32);
        server.summary("");
        drop(server);
        backdate(ours.path(), *age);
    }
    copy_folder(ours.path(), sparks.path());
    let expected = Server::start(ours.path(), &[]).summary("");
    assert_eq!([&expected["runs"], &expected["captures"]], [2000, 5500]);

    let mut spark = Command::new("spark-submit");
    spark.args(["--master", "local[2]", "--conf", "spark.ui.enabled=false"]);
    spark.args(["--conf", "spark.sql.shuffle.partitions=2", "--conf", "spark.log.level=ERROR"]);
    spark.args(["--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"]);
    spark.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/spark/roll_up.py")).arg(sparks.path());
    spark.args(days.map(|(age, _)| (Utc::now().date_naive() - Days::new(age)).to_string()));
    assert!(spark.env("SPARK_LOCAL_IP", "127.0.0.1").status().unwrap().success());

    let tables = |data: &Path| -> Vec<_> {
        let table = |file: &Path| pretty_format_batches(&rows(file)).unwrap().to_string();
        files(&data.join("rollups"))
            .iter()
            .map(|file| (file.strip_prefix(data).unwrap().to_owned(), table(file)))
            .collect()
    };
    let (expected_tables, spark_tables) = (tables(ours.path()), tables(sparks.path()));
    assert!(expected_tables.len() == 3 && spark_tables == expected_tables, "the roll-ups differ");
    spark_tables
        .iter()
        .for_each(|(name, table)| println!("{}: {} rows", name.display(), table.lines().count() - 4));
    fs::remove_dir_all(sparks.path().join("uploads")).unwrap();
    assert_eq!(Server::start(sparks.path(), &["--no-roll-ups"]).summary(""), expected);
}
