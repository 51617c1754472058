//! Nothing acknowledged is lost, and nothing counts twice.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::mpsc;
use std::{fs, thread};

use datafusion::arrow::array::AsArray;
use serde_json::json;
use tempfile::tempdir;

use crate::server::Server;
use crate::shop::{backdate, example, files, rows, stalls};

fn stored_captures(data: &Path) -> BTreeSet<Vec<u8>> {
    let files =
        files(&data.join("uploads")).into_iter().filter(|file| file.extension().unwrap() == "parquet");
    let batches: Vec<_> = files.flat_map(|file| rows(&file)).collect();
    batches.iter().flat_map(|batch| batch["capture"].as_binary::<i32>()).flatten().map(Vec::from).collect()
}

/// `DEXLATHE_KILLS` says how many times.
#[test]
fn being_killed_under_load_loses_nothing_and_doubles_nothing() {
    let data = tempdir().unwrap();
    let kills = std::env::var("DEXLATHE_KILLS").map_or(4, |kills| kills.parse().unwrap());
    let (mut acknowledged, mut unanswered) = (Vec::new(), Vec::new());
    for round in 0..kills {
        let server = Server::start(data.path(), &[]);
        let (replies, replied) = mpsc::channel();
        let phones = (0..8).map(|phone| {
            let (client, replies) = (server.client.clone(), replies.clone());
            thread::spawn(move || {
                let mut bodies = (0..).map(|run| example(1, round << 40 | phone << 32 | run).to_gzip());
                let is_taken = |body: &[u8]| client.try_upload(body).is_ok_and(|reply| reply.status == 200);
                bodies.find(|body| !is_taken(body) || replies.send(body.clone()).is_err()).unwrap()
            })
        });
        let phones: Vec<_> = phones.collect();
        drop(replies);
        // Merging and summing are under way too when the end comes.
        acknowledged.extend(replied.iter().take(150));
        let client = server.client.clone();
        let upkeep = thread::spawn(move || {
            client.send("POST /v1/upkeep", &format!("Authorization: Bearer {}\r\n", client.token), b"")
        });
        acknowledged.extend(replied.iter().take(1 + round as usize * 37 % 150));
        drop(server);
        unanswered.extend(phones.into_iter().map(|phone| phone.join().unwrap()));
        acknowledged.extend(replied);
        drop(upkeep.join().unwrap());
    }
    let stored = stored_captures(data.path());
    assert!(
        acknowledged.len() > 150 * kills as usize && acknowledged.iter().all(|body| stored.contains(body))
    );

    // Phones that had no answer try again, and so do some whose answer was lost on the way.
    let server = Server::start(data.path(), &[]);
    server.upload_all(&[&unanswered, &acknowledged[..100]].concat(), 8);
    let (summary, sent) = (server.summary(""), acknowledged.len() + unanswered.len());
    assert_eq!([&summary["captures"], &summary["runs"], &summary["startup_us"]["samples"]], [sent; 3]);
    println!("{kills} kills: {} acknowledged, {} unanswered", acknowledged.len(), unanswered.len());
}

#[test]
fn a_retry_counts_once_at_another_collector_or_on_another_day() {
    let data = tempdir().unwrap();
    let (load, draw) = (("shop.Feed", "load", 1), ("shop.Feed", "draw", 1));
    let [first, second] = [stalls(1, 7, 0, &[load]), stalls(1, 7, 1, &[load, draw])].map(|own| own.to_gzip());
    Server::start(data.path(), &[]).upload_all(&[first.clone(), first.clone()], 2);
    backdate(data.path(), 9);

    let servers = [(); 2].map(|()| Server::start(data.path(), &[]));
    assert_eq!(servers[0].upload_path, servers[1].upload_path);
    servers.iter().for_each(|server| server.upload_all(&[first.clone(), second.clone()], 2));
    for summary in servers.iter().map(|server| server.summary("")) {
        let causes =
            summary["causes"].as_array().unwrap().iter().map(|cause| [&cause["runs"], &cause["count"]]);
        let figures = json!([summary["runs"], summary["captures"], causes.collect::<Vec<_>>()]);
        assert_eq!(figures, json!([1, 2, [[1, 2], [1, 1]]]));
    }
}

#[test]
fn what_cannot_be_stored_is_not_acknowledged() {
    let data = tempdir().unwrap();
    let (server, obstacle) = (Server::start(data.path(), &[]), data.path().join("uploads"));
    let body = example(1, 1).to_gzip();
    fs::write(&obstacle, "").unwrap();
    assert_eq!(server.try_upload(&body).unwrap().status, 503);
    assert_eq!(server.send("GET /health", "", b"").unwrap().status, 503);
    fs::remove_file(&obstacle).unwrap();
    server.try_upload(&body).unwrap().ok();
    assert_eq!(server.summary("")["captures"], 1);
}
