//! Everything that the collector keeps, in a folder or a bucket. `layout.rs` says why many can share one.

mod journal;
mod layout;
mod merge;
mod settings;
mod symbols;
pub(crate) mod tables;

use std::fs::DirBuilder;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use url::Url;

pub(crate) use self::journal::Journal;
pub use self::journal::Series;
pub(crate) use self::layout::{Folder, Part, Parts, RollUp, Tally};
pub(crate) use self::merge::merge;
pub(crate) use self::settings::{KEYS_FILE, Keys, SamplingRate};
pub(crate) use self::symbols::SymbolFiles;

/// A folder or a bucket. A write is whole or absent, and durable when it returns.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) objects: Arc<dyn ObjectStore>,
    place: String,
}

impl Store {
    /// Opens a folder, which is created if need be, or `s3://BUCKET/PREFIX` as the `AWS_` variables say.
    pub fn open(place: &str) -> Result<Self> {
        let objects = match place.split_once("://") {
            None => folder(place),
            Some(_) => bucket(place),
        };
        let objects = objects.with_context(|| place.to_owned())?;
        Ok(Self { objects, place: place.trim_end_matches('/').to_owned() })
    }

    /// A file's full name, for messages.
    pub(crate) fn name(&self, path: impl std::fmt::Display) -> String {
        format!("{}/{path}", self.place)
    }

    pub(crate) async fn read(&self, path: &Path) -> Result<Bytes> {
        let read = async { self.objects.get(path).await?.bytes().await };
        read.await.with_context(|| self.name(path))
    }

    pub(crate) async fn write(&self, path: &Path, bytes: Bytes) -> Result<()> {
        self.objects.put(path, bytes.into()).await.map(drop).with_context(|| self.name(path))
    }

    /// Writes a file unless it exists, which leaves it steady for its readers. Tells whether it did.
    pub(crate) async fn create(&self, path: &Path, bytes: Bytes) -> Result<bool> {
        match self.objects.put_opts(path, bytes.into(), PutMode::Create.into()).await {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            written => written.map(|_| true).with_context(|| self.name(path)),
        }
    }

    /// Reads a file, having first made it from `bytes` if nobody has. Also tells whether it did.
    async fn read_or_create(&self, path: &Path, bytes: Bytes) -> Result<(Bytes, bool)> {
        let is_missing = matches!(self.objects.head(path).await, Err(object_store::Error::NotFound { .. }));
        let created = is_missing && self.create(path, bytes).await?;
        Ok((self.read(path).await?, created))
    }

    async fn list(&self, folder: &str) -> Result<Vec<ObjectMeta>> {
        self.objects.list(Some(&folder.into())).try_collect().await.with_context(|| self.name(folder))
    }

    /// Deletes files, unless another collector was first.
    pub(crate) async fn delete(&self, paths: Vec<Path>) -> Result<()> {
        let mut results = self.objects.delete_stream(stream::iter(paths).map(Ok).boxed());
        while let Some(result) = results.next().await {
            if !matches!(result, Err(object_store::Error::NotFound { .. })) {
                result.with_context(|| self.place.clone())?;
            }
        }
        Ok(())
    }
}

fn folder(path: &str) -> Result<Arc<dyn ObjectStore>> {
    let mut folders = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    let root = std::path::Path::new(path);
    if path.is_empty() || root.is_file() {
        bail!("the data needs a folder");
    }
    // The token and the real names stay private even in a folder that others may read.
    for private in [settings::KEYS_FOLDER, symbols::FOLDER] {
        folders.recursive(true).create(root.join(private))?;
    }
    Ok(Arc::new(LocalFileSystem::new_with_prefix(root)?.with_fsync(true).with_automatic_cleanup(true)))
}

fn bucket(place: &str) -> Result<Arc<dyn ObjectStore>> {
    let url = Url::parse(place)?;
    if url.scheme() != "s3" {
        bail!("the data goes in a folder, or in s3://BUCKET/PREFIX");
    }
    // An error only means that a second store is being opened.
    #[expect(deprecated, reason = "its successor, AWS-LC, is a far longer C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Apps try again by themselves, so there is no use in keeping them waiting.
    let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..Default::default() };
    let bucket = AmazonS3Builder::from_env().with_url(place).with_retry(retry).build()?;
    Ok(Arc::new(PrefixStore::new(bucket, Path::from_url_path(url.path())?)))
}

/// So many random bytes, in hexadecimal.
fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    hex::encode(bytes)
}
