//! Symbol files, stored as `symbols/BUILD.symbols`, and mapped from a temporary copy while in use.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use chrono::{DateTime, Utc};
use dexlathe_files::Input;
use dexlathe_report::field::Namer;
use dexlathe_symbols::Symbols;
use futures::TryStreamExt;
use object_store::ObjectStoreExt;
use object_store::path::Path;
use quick_cache::sync::Cache;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use super::Store;
use crate::limits;
use crate::upload::BuildId;

pub const FOLDER: &str = "symbols";

/// The symbol files last used, each with the time at which it was stored.
pub struct SymbolFiles(Cache<(BuildId, DateTime<Utc>), Arc<Namer>>);

impl SymbolFiles {
    pub fn new() -> Self {
        Self(Cache::new(limits::OPEN_SYMBOL_FILES))
    }

    /// The symbol files of those `builds` that have one.
    pub async fn of(&self, store: &Store, builds: BTreeSet<BuildId>) -> Result<HashMap<BuildId, Arc<Namer>>> {
        let stored = store.list(FOLDER).await?.into_iter().map(|file| (file.location, file.last_modified));
        let (stored, mut found) = (stored.collect::<HashMap<_, _>>(), HashMap::new());
        for build in builds {
            let path = path_of(build);
            if let Some(&time) = stored.get(&path) {
                let symbols = self.0.get_or_insert_async(&(build, time), fetch(store, &path)).await;
                found.insert(build, symbols.with_context(|| store.name(&path))?);
            }
        }
        Ok(found)
    }
}

impl Store {
    /// Stores the file that `symbols` was opened from.
    pub(crate) async fn add_symbols(&self, symbols: &Symbols) -> Result<BuildId> {
        let build = BuildId(symbols.build_id());
        self.write(&path_of(build), Bytes::from_owner(Mapped(Input::open(symbols.path())?))).await?;
        Ok(build)
    }
}

struct Mapped(Input);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn path_of(build: BuildId) -> Path {
    format!("{FOLDER}/{build}.symbols").into()
}

async fn fetch(store: &Store, path: &Path) -> Result<Arc<Namer>> {
    let (mut pieces, mut copy) = (store.objects.get(path).await?.into_stream(), NamedTempFile::new()?);
    while let Some(piece) = pieces.try_next().await? {
        copy.write_all(&piece)?;
    }
    spawn_blocking(move || Ok(Arc::new(Namer::new(&Symbols::open(copy.path())?)?))).await?
}
