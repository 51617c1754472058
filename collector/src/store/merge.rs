//! Joining small files of uploads into larger ones.

use anyhow::{Context, Result};
use chrono::{NaiveDate, TimeDelta, Utc};
use futures::future::try_join_all;
use tokio::task::spawn_blocking;

use super::{Part, Parts, Store, tables};

/// How many files make one.
const WIDTH: usize = 16;

/// A file of this size is left as it is.
const LARGE_BYTES: u64 = 8 << 20;

/// After this long without a new file, a series is taken to have ended.
const IDLE: TimeDelta = TimeDelta::minutes(10);

/// Merges one round of `writer`'s series and of those that have ended. Tells whether there was anything to do.
pub async fn merge(store: &Store, parts: &Parts, writer: &str) -> Result<bool> {
    let mut outcome = Ok(false);
    for (&day, folder) in parts {
        for series in folder.live.chunk_by(|a, b| a.series == b.series) {
            let has_ended = series.iter().all(|part| Utc::now() - part.file.last_modified > IDLE);
            if has_ended || series[0].series.starts_with(writer) {
                for group in groups(series, has_ended) {
                    // A damaged file holds up only its own group.
                    outcome = outcome.and(join(store, day, group).await.map(|()| true));
                }
            }
        }
    }
    outcome
}

/// While a series grows, only files of like span are joined, so that each upload is rewritten a few times at
/// most. A group never spans a gap: a listing can miss a file that was added while it ran.
fn groups(series: &[Part], has_ended: bool) -> Vec<&[Part]> {
    let tier = |part: &Part| (part.last - part.first + 1).ilog(WIDTH as u64);
    let belong_together = |a: &Part, b: &Part| {
        a.last + 1 >= b.first
            && a.file.size.max(b.file.size) < LARGE_BYTES
            && (has_ended || tier(a) == tier(b))
    };
    let least = if has_ended { 2 } else { WIDTH };
    let runs = series.chunk_by(belong_together);
    runs.flat_map(|run| run.chunks(WIDTH)).filter(|group| group.len() >= least).collect()
}

async fn join(store: &Store, day: NaiveDate, group: &[Part]) -> Result<()> {
    let files = try_join_all(group.iter().map(|part| store.read(&part.file.location))).await?;
    let names: Vec<_> = group.iter().map(|part| store.name(&part.file.location)).collect();
    let joined = spawn_blocking(move || {
        let read = files.into_iter().zip(names).map(|(file, name)| tables::decode(file).context(name));
        tables::encode(&tables::UPLOADS, &[read.collect::<Result<Vec<_>>>()?.concat()])
    });
    let path = Part::path(day, &group[0].series, group[0].first, group[group.len() - 1].last);
    store.create(&path, joined.await??).await.map(drop)
}
