//! The server that field builds upload to, and its dashboard.
//!
//! | step | in |
//! |---|---|
//! | take an upload, or refuse it | `server/` |
//! | draw from it what can be summed: an [`Upload`] | `upload.rs` |
//! | commit it with its neighbours as Parquet, to a [`Store`] | `store/` |
//! | in the background, merge files, sum each day and delete what is old | `upkeep.rs`, `../sql/` |
//! | add up the days, and name the causes | `query/` |
//! | show them | `dashboard/` |
//!
//! ```
//! use dexlathe_collector::{Collector, Options, Store};
//!
//! # #[tokio::main] async fn main() -> anyhow::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # let (data, stop) = (folder.path().to_str().unwrap(), async {});
//! let collector = Collector::open(Store::open(data)?, Options::default()).await?;
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! println!("http://{}{}", listener.local_addr()?, collector.upload_path());
//! collector.serve(listener, stop).await;
//! # Ok(()) }
//! ```

mod dashboard;
mod limits;
mod metrics;
mod query;
mod server;
mod store;
mod upkeep;
mod upload;

use std::num::{NonZeroU16, NonZeroU32};
use std::sync::Arc;

use anyhow::Result;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, Notify, watch};

use crate::metrics::Metrics;
use crate::query::Engine;
use crate::server::Throttle;
use crate::store::{Journal, KEYS_FILE, Keys, SamplingRate, SymbolFiles};
pub use crate::store::{Series, Store};
pub use crate::upload::Upload;

const MAX_RATE: NonZeroU32 = NonZeroU32::new(10_000).unwrap();

/// How one collector behaves. What collectors must agree on is in the store.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Delete uploads and their sums once they are this many days old [default: keep them]
    #[arg(long, value_name = "DAYS")]
    pub retention_days: Option<NonZeroU16>,
    /// The most uploads to take in a second. Apps beyond that are told to come back later
    #[arg(long, value_name = "N", default_value_t = MAX_RATE)]
    pub max_rate: NonZeroU32,
    /// Leave the daily roll-ups to another collector, or to the Spark job
    #[arg(long)]
    pub no_roll_ups: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { retention_days: None, max_rate: MAX_RATE, no_roll_ups: false }
    }
}

/// One server. Nothing that it holds is lost if it dies.
pub struct Collector {
    options: Options,
    store: Store,
    keys: Keys,
    made_keys: bool,
    rate: watch::Sender<SamplingRate>,
    changing_rate: Mutex<()>,
    throttle: Throttle,
    journal: Journal,
    committed: Arc<Notify>,
    passing: Mutex<()>,
    /// What the latest pass of upkeep met.
    upkeep_error: watch::Sender<Option<String>>,
    engine: Engine,
    symbols: SymbolFiles,
    metrics: Arc<Metrics>,
}

impl Collector {
    /// Reads the store's settings and secrets, which the first collector to use it makes.
    pub async fn open(store: Store, options: Options) -> Result<Self> {
        let rate = store.sampling_rate().await?;
        let (keys, made_keys) = store.keys().await?;
        let (metrics, committed) = (Arc::new(Metrics::new()), Arc::new(Notify::new()));
        let journal = Journal::start(store.clone(), {
            let (metrics, committed) = (metrics.clone(), committed.clone());
            move |outcome| match outcome {
                Ok(took) => {
                    metrics.commit_seconds.observe(took.as_secs_f64());
                    committed.notify_one();
                }
                Err(error) => metrics.store_failed(&error),
            }
        });
        Ok(Self {
            engine: Engine::new(&store)?,
            throttle: Throttle::new(options.max_rate),
            rate: watch::Sender::new(rate),
            changing_rate: Mutex::new(()),
            passing: Mutex::new(()),
            upkeep_error: watch::Sender::new(None),
            symbols: SymbolFiles::new(),
            options,
            store,
            keys,
            made_keys,
            journal,
            committed,
            metrics,
        })
    }

    /// The end of the URL for `dexlathe instrument --field`.
    pub fn upload_path(&self) -> String {
        format!("/v1/uploads/{}", self.keys.upload_key)
    }

    /// The token, if this collector has just made it. Later ones keep it out of their logs.
    pub fn new_token(&self) -> Option<&str> {
        self.made_keys.then_some(&self.keys.token)
    }

    /// Where the token is kept.
    pub fn token_file(&self) -> String {
        self.store.name(KEYS_FILE)
    }

    /// Answers requests and keeps up the store until `stop` ends.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()> + Send + 'static) {
        // Many systems allow 1,024 by default, which connections alone could use up. Failing leaves that limit.
        let _ = rlimit::increase_nofile_limit(limits::OPEN_FILES);
        let collector = Arc::new(self);
        let chores = upkeep::start(&collector);
        server::serve(listener, collector, Box::pin(stop)).await;
        drop(chores);
    }
}

/// An error and its causes on one line. The libraries' errors repeat their causes, which are said once here.
pub fn explain(error: &anyhow::Error) -> String {
    let add = |text: String, cause: String| if text.contains(&cause) { text } else { text + ": " + &cause };
    error.chain().map(ToString::to_string).reduce(add).unwrap_or_default()
}
