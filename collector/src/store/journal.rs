//! Group commit: the uploads that arrive during one write share the next file.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{NaiveDate, Utc};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_blocking;

use super::{Part, Store, random_hex, tables};
use crate::limits;
use crate::upload::Upload;

/// One writer's commits on one day, numbered without a gap.
pub struct Series {
    name: String,
    day: NaiveDate,
    next: u64,
}

impl Series {
    /// Starts a series whose name begins with `writer`, in letters and digits.
    pub fn new(writer: &str, day: NaiveDate) -> Self {
        Self { name: format!("{writer}{}", random_hex::<6>()), day, next: 0 }
    }

    /// Stores `uploads` for good. A failed write may yet appear, so it ends the series.
    pub async fn commit(mut self, store: &Store, uploads: Vec<Upload>) -> Result<Self> {
        let file = spawn_blocking(move || tables::encode_uploads(&uploads)).await??;
        store.write(&Part::path(self.day, &self.name, self.next, self.next), file).await?;
        self.next += 1;
        Ok(self)
    }
}

/// The way in for uploads.
pub struct Journal {
    queue: mpsc::Sender<(Upload, oneshot::Sender<()>)>,
    /// How the names of this process's series begin.
    pub writer: Arc<str>,
}

impl Journal {
    /// Starts the task that writes. It tells `observe` how each commit went, and how long it took.
    pub fn start(store: Store, observe: impl Fn(Result<Duration>) + Send + 'static) -> Self {
        let (queue, mut waiting) = mpsc::channel(limits::WAITING_UPLOADS);
        let journal = Self { queue, writer: random_hex::<4>().into() };
        let writer = journal.writer.clone();
        tokio::spawn(async move {
            let (mut open, mut batch) = (None::<Series>, Vec::new());
            while waiting.recv_many(&mut batch, limits::UPLOADS_IN_COMMIT).await > 0 {
                let (start, today) = (Instant::now(), Utc::now().date_naive());
                let series = open.take().filter(|series| series.day == today);
                let series = series.unwrap_or_else(|| Series::new(&writer, today));
                let (uploads, receipts): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let outcome = series.commit(&store, uploads).await.map(|series| open = Some(series));
                let (stored, took) = (outcome.is_ok(), start.elapsed());
                observe(outcome.map(|()| took));
                for receipt in receipts.into_iter().filter(|_| stored) {
                    // The caller may have hung up.
                    let _ = receipt.send(());
                }
                // Resting makes for fewer, fuller files, the more so where each costs more.
                tokio::time::sleep(took.clamp(Duration::from_millis(5), Duration::from_millis(100))).await;
            }
        });
        journal
    }

    /// Returns true once the upload is durable, and false if the store fails or is too far behind.
    pub async fn append(&self, upload: Upload) -> bool {
        let (receipt, stored) = oneshot::channel();
        self.queue.try_send((upload, receipt)).is_ok() && stored.await.is_ok()
    }
}
