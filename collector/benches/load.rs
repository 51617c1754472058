//! Uploads a second, and the dashboard's speed over many app runs.
//!
//!     cargo bench --bench load -- uploads [COUNT]
//!     cargo bench --bench load -- queries [RUNS [DAYS [FOLDER]]]
//!
//! A named folder is filled once and kept, which is also a way to see the dashboard with data in it.

#[expect(dead_code)]
#[path = "../tests/collector/server.rs"]
mod server;
#[expect(dead_code)]
#[path = "../tests/collector/shop.rs"]
mod shop;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use chrono::{Days, Utc};
use dexlathe_collector::{Series, Store, Upload};

use crate::server::Server;

const CONNECTIONS: usize = 128;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number = |at: usize, default| arguments.get(at).map_or(Ok(default), |number| number.parse());
    let temporary = tempfile::tempdir()?;
    let folder = arguments.get(3).map_or(temporary.path(), Path::new);
    match arguments.first().map(String::as_str) {
        Some("uploads") => uploads(folder, number(1, 100_000)?),
        Some("queries") => queries(folder, number(1, 1_000_000)?, number(2, 30)?),
        _ => bail!("say `uploads` or `queries`"),
    }
}

/// The collector merges and sums meanwhile, and each upload has a new connection.
fn uploads(folder: &Path, count: u64) -> Result<()> {
    let bodies: Vec<_> = (0..count).map(|seed| shop::example(1, seed).to_gzip()).collect();
    let (server, start) = (Server::start(folder, &["--max-rate", "1000000"]), Instant::now());
    server.upload_all(&bodies, CONNECTIONS);
    let (seconds, bytes) = (start.elapsed().as_secs_f64(), bodies.iter().map(Vec::len).sum::<usize>() as u64);
    println!(
        "{count} uploads of {} bytes in {seconds:.1} s: {:.0} a second",
        bytes / count,
        count as f64 / seconds
    );
    assert_eq!(server.summary("")["captures"], count);
    Ok(())
}

fn queries(folder: &Path, runs: u64, days: u64) -> Result<()> {
    if !folder.join("uploads").exists() {
        fill(Store::open(&folder.to_string_lossy())?, runs, days)?;
    }
    let (server, start) = (Server::start(folder, &[]), Instant::now());
    for version in (1..=version_on(days)).map(|version| version as u8) {
        server.with_token("PUT /v1/symbols", &shop::symbol_file(version, &[], "")).ok();
    }
    let summary = server.summary("");
    println!("{} runs over {days} days, summed in {:.1?}", summary["runs"], start.elapsed());
    for table in ["uploads", "rollups"] {
        let sizes =
            shop::files(&folder.join(table)).into_iter().map(|file| file.metadata().map(|file| file.len()));
        println!("{table}: {} bytes a run", sizes.sum::<Result<u64, _>>()? / runs);
    }

    drop(server);
    let (server, id) = (Server::start(folder, &[]), summary["causes"][0]["id"].as_str().unwrap_or_default());
    let pages = ["/", "/?version=2", "/?days=1", "/v1/summary"].map(String::from);
    for page in pages.into_iter().chain(["cause", "report"].map(|page| format!("/{page}?id={id}"))) {
        let times = [(); 3].map(|()| (Instant::now(), server.get(&page)).0.elapsed());
        println!("{times:.0?} {page:.12}");
    }
    Ok(())
}

/// A release comes every ten days, and the three newest are in use.
fn version_on(day: u64) -> u64 {
    3 + day / 10
}

#[tokio::main]
async fn fill(store: Store, runs: u64, days: u64) -> Result<()> {
    // Compressing would take most of the time, so only captures with a cause, which a report reads, are real.
    let filler = bytes::Bytes::from(shop::example(1, 0).to_gzip());
    for day in 0..days {
        let received = Utc::now() - Days::new(days - 1 - day);
        let upload = |seed: u64| {
            let capture = shop::example((version_on(day) - seed % 3) as u8, seed);
            let is_read = day + 7 >= days && !(capture.incidents.is_empty() && capture.leaks.is_empty());
            Upload::new(&capture, if is_read { capture.to_gzip().into() } else { filler.clone() }, received)
        };
        let mut series = Series::new("bench", received.date_naive());
        for seeds in Vec::from_iter(runs * day / days..runs * (day + 1) / days).chunks(25_000) {
            series = series.commit(&store, seeds.iter().copied().map(upload).collect()).await?;
        }
    }
    Ok(())
}
