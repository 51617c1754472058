//! What Prometheus and a load balancer are told.

use std::sync::atomic::{AtomicI64, Ordering};

use chrono::Utc;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// How long a failure of the store keeps the collector unhealthy.
const RECOVERY_SECONDS: i64 = 30;

pub struct Metrics {
    registry: Registry,
    pub uploads: Family<[(&'static str, u16); 1], Counter>,
    pub upload_bytes: Counter,
    pub commit_seconds: Histogram,
    pub upkeep_seconds: Histogram,
    pub upkeep_failures: Counter,
    store_failures: Counter,
    last_store_failure: AtomicI64,
}

impl Metrics {
    pub fn new() -> Self {
        let seconds = || Histogram::new(exponential_buckets(0.001, 4.0, 10));
        let mut metrics = Self {
            registry: Registry::with_prefix("dexlathe"),
            uploads: Family::default(),
            upload_bytes: Counter::default(),
            commit_seconds: seconds(),
            upkeep_seconds: seconds(),
            upkeep_failures: Counter::default(),
            store_failures: Counter::default(),
            last_store_failure: AtomicI64::new(0),
        };
        macro_rules! register {
            ($($name:ident $help:literal)*) => {
                $(metrics.registry.register(stringify!($name), $help, metrics.$name.clone());)*
            };
        }
        register! {
            uploads "Uploads, by the status of the reply"
            upload_bytes "Compressed bytes of the uploads that were stored"
            commit_seconds "Time to make one file of uploads durable"
            upkeep_seconds "Time for one pass of merging, summing and deleting"
            upkeep_failures "Passes that met an error"
            store_failures "Failures to store uploads or to read the settings"
        }
        metrics
    }

    /// Counts a failure of the store, and reports the first of a spell.
    pub fn store_failed(&self, error: &anyhow::Error) {
        if self.is_healthy() {
            eprintln!("error: {}", crate::explain(error));
        }
        self.store_failures.inc();
        self.last_store_failure.store(Utc::now().timestamp(), Ordering::Relaxed);
    }

    pub fn is_healthy(&self) -> bool {
        Utc::now().timestamp() - self.last_store_failure.load(Ordering::Relaxed) > RECOVERY_SECONDS
    }

    /// Everything, in the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
