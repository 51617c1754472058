//! The work in the background: deleting, merging and summing. Any collector may do any of it, at any time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::{Days, NaiveDate, TimeDelta, Utc};
use object_store::ObjectMeta;
use object_store::path::Path;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::query::roll_up;
use crate::store::{Folder, Tally, merge};
use crate::{Collector, explain};

/// How long a replaced file stays for those who are reading it.
const GRACE: TimeDelta = TimeDelta::minutes(5);

/// Starts the work, which ends when the result is dropped.
pub fn start(collector: &Arc<Collector>) -> JoinSet<()> {
    let mut chores = JoinSet::new();
    chores.spawn(keep_up(collector.clone()));
    chores.spawn(follow_settings(collector.clone()));
    chores
}

/// Makes a pass soon after this collector's uploads, and now and then for those of others.
async fn keep_up(collector: Arc<Collector>) {
    loop {
        let start = Instant::now();
        if let Err(error) = pass(&collector).await {
            eprintln!("error: {}", explain(&error));
        }
        // Uploads come first.
        sleep((start.elapsed() * 4).clamp(Duration::from_secs(1), Duration::from_secs(120))).await;
        let _ = timeout(Duration::from_secs(60), collector.committed.notified()).await;
    }
}

/// Follows the sampling rate that any collector sets, which also shows whether the store answers.
async fn follow_settings(collector: Arc<Collector>) {
    loop {
        sleep(Duration::from_secs(10)).await;
        let _one_at_a_time = collector.changing_rate.lock().await;
        match collector.store.sampling_rate().await {
            Ok(rate) => _ = collector.rate.send_replace(rate),
            Err(error) => collector.metrics.store_failed(&error),
        }
    }
}

/// Brings the store up to date with every upload that has been acknowledged.
pub async fn pass(collector: &Collector) -> Result<()> {
    let _one_at_a_time = collector.passing.lock().await;
    let start = Instant::now();
    // One damaged file holds up neither the other step nor the days that do not read it.
    let outcome = tidy(collector).await.and(sum(collector).await);
    collector.metrics.upkeep_seconds.observe(start.elapsed().as_secs_f64());
    collector.metrics.upkeep_failures.inc_by(outcome.is_err().into());
    collector.upkeep_error.send_replace(outcome.as_ref().err().map(explain));
    outcome
}

async fn tidy(Collector { store, options, journal, .. }: &Collector) -> Result<()> {
    let today = Utc::now().date_naive();
    let first_kept = options.retention_days.map(|days| today - Days::new(days.get().into()));
    let mut parts = store.parts().await?;
    let mut unwanted = take_unwanted(&mut parts, first_kept, |part| part.file);
    unwanted.extend(take_unwanted(&mut store.roll_ups().await?, first_kept, |roll_up| roll_up.file));
    store.delete(unwanted).await?;
    // Under load there is always more to merge, and two rounds leave one file of 256.
    if merge(store, &parts, &journal.writer).await? {
        merge(store, &store.parts().await?, &journal.writer).await?;
    }
    Ok(())
}

/// The files from before `first_kept`, and those that were replaced a while ago.
fn take_unwanted<T>(
    days: &mut BTreeMap<NaiveDate, Folder<T>>,
    first_kept: Option<NaiveDate>,
    meta: fn(T) -> ObjectMeta,
) -> Vec<Path> {
    let mut unwanted = Vec::new();
    for (_, folder) in days.extract_if(..first_kept.unwrap_or(NaiveDate::MIN), |_, _| true) {
        unwanted.extend(folder.replaced.into_iter().map(|(path, _)| path));
        unwanted.extend(folder.live.into_iter().map(|file| meta(file).location));
    }
    let replaced = days.values().flat_map(|folder| &folder.replaced);
    unwanted.extend(replaced.filter(|(_, since)| Utc::now() - *since > GRACE).map(|(path, _)| path.clone()));
    unwanted
}

async fn sum(collector: &Collector) -> Result<()> {
    if collector.options.no_roll_ups {
        return Ok(());
    }
    let (parts, roll_ups) = tokio::try_join!(collector.store.parts(), collector.store.roll_ups())?;
    let mut outcome = Ok(());
    for &day in parts.keys().rev() {
        let summed = roll_ups.get(&day).and_then(|folder| folder.live.first()).map(|roll_up| roll_up.tally);
        if summed < Some(Tally::of(&parts, day)) {
            outcome =
                outcome.and(roll_up(collector, &parts, day).await.with_context(|| format!("summing {day}")));
        }
    }
    outcome
}
