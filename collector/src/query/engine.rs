//! DataFusion, behind an interface of SQL text and record batches. No other file names it but for Arrow and Parquet.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::datasource::MemTable;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::{ParquetReadOptions, SessionConfig, SessionContext};
use datafusion::scalar::ScalarValue;
use object_store::ObjectMeta;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use crate::limits;
use crate::store::Store;

const ROOT: &str = "store://data/";

/// Queries have threads of their own, so that none keeps an upload waiting.
static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    // Planning recurses deeply.
    let threads =
        Builder::new_multi_thread().thread_name("query").thread_stack_size(16 << 20).enable_all().build();
    threads.expect("threads can be started")
});

/// What all queries share: the store, a memory budget and a cache of Parquet footers.
pub struct Engine(Arc<RuntimeEnv>);

/// A set of named tables.
pub struct Session(SessionContext);

/// How a session's queries use the files.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// They read much, and join.
    Whole,
    /// They read a few runs of rows, which the files' statistics locate.
    Ranges,
    /// They pick out scattered rows, whose other columns are wide.
    Needles,
}

/// The value of a query's `$1`, `$2` and so on. Text reaches a query in no other way.
#[derive(Clone)]
pub enum Parameter {
    Number(i64),
    Text(String),
}

impl Engine {
    pub fn new(store: &Store) -> Result<Self> {
        let runtime =
            RuntimeEnvBuilder::new().with_memory_limit(limits::QUERY_MEMORY_BYTES, 1.0).build_arc()?;
        runtime.register_object_store(&Url::parse(ROOT)?, store.objects.clone());
        Ok(Self(runtime))
    }

    pub fn session(&self, reading: Reading) -> Session {
        let mut config = SessionConfig::new();
        let options = &mut config.options_mut().execution;
        options.collect_statistics = reading == Reading::Whole;
        options.parquet.pushdown_filters = reading == Reading::Needles;
        Session(SessionContext::new_with_config_rt(config, self.0.clone()))
    }
}

impl Session {
    /// Makes a table of Parquet files. A column that a file lacks reads as null.
    pub async fn add_files(&self, table: &str, schema: &SchemaRef, files: &[&ObjectMeta]) -> Result<()> {
        if files.is_empty() {
            return self.add_rows(table, schema.clone(), Vec::new());
        }
        let urls: Vec<_> = files.iter().map(|file| format!("{ROOT}{}", file.location)).collect();
        let rows = self.0.read_parquet(urls, ParquetReadOptions::new().schema(schema)).await?;
        self.0.register_table(table, rows.into_view())?;
        Ok(())
    }

    /// Makes a table of a query's result.
    pub async fn add_result(&self, table: &str, sql: &str) -> Result<()> {
        let (schema, rows) = self.run(sql, Vec::new()).await?;
        self.add_rows(table, schema, rows)
    }

    pub async fn query(&self, sql: &str, parameters: Vec<Parameter>) -> Result<Vec<RecordBatch>> {
        Ok(self.run(sql, parameters).await?.1)
    }

    fn add_rows(&self, table: &str, schema: SchemaRef, rows: Vec<RecordBatch>) -> Result<()> {
        self.0.register_table(table, Arc::new(MemTable::try_new(schema, vec![rows])?))?;
        Ok(())
    }

    async fn run(&self, sql: &str, parameters: Vec<Parameter>) -> Result<(SchemaRef, Vec<RecordBatch>)> {
        let (context, sql) = (self.0.clone(), sql.to_owned());
        let values = parameters.into_iter().map(|parameter| match parameter {
            Parameter::Number(number) => ScalarValue::from(number),
            Parameter::Text(text) => ScalarValue::from(text),
        });
        let values: Vec<_> = values.collect();
        let query = THREADS.spawn(async move {
            let frame = context.sql(&sql).await?.with_param_values(values)?;
            let planned = frame.schema().inner().clone();
            let rows = frame.collect().await?;
            Ok((rows.first().map_or(planned, RecordBatch::schema), rows))
        });
        query.await?
    }
}
