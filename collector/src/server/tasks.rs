//! What a release script, a load balancer or Prometheus calls.

use std::io::Write;

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use dexlathe_report::field::Namer;
use dexlathe_symbols::Symbols;
use futures::TryStreamExt;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use super::{Refusal, Shared, uploads};
use crate::{Collector, limits, upkeep};

pub async fn add_symbols(State(collector): Shared, body: Body) -> Result<String, Refusal> {
    let mut copy = NamedTempFile::new().map_err(anyhow::Error::from)?;
    let mut pieces = uploads::pieces(body, limits::SYMBOL_FILE_BYTES);
    while let Some(piece) = pieces.try_next().await? {
        copy.write_all(&piece).map_err(anyhow::Error::from)?;
    }
    let path = copy.path().to_owned();
    let check = spawn_blocking(move || {
        let checked = || {
            let symbols = Symbols::open(&path)?;
            anyhow::ensure!(
                symbols.dex_method_count() > 0,
                "this symbol file is not from `instrument --field`"
            );
            Namer::new(&symbols)?;
            Ok(symbols)
        };
        checked().map_err(|error| error.to_string().replace(&*path.to_string_lossy(), "the body"))
    });
    let symbols = check.await.map_err(anyhow::Error::from)?;
    let symbols = symbols.map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, cause))?;
    Ok(format!("build={}\n", collector.store.add_symbols(&symbols).await?))
}

pub fn rate_line(collector: &Collector) -> String {
    format!("rate={}\n", *collector.rate.borrow())
}

pub async fn rate(State(collector): Shared) -> String {
    rate_line(&collector)
}

/// Takes `R` or `rate=R`.
pub async fn set_rate(State(collector): Shared, body: String) -> Result<String, Refusal> {
    let rate = body.strip_prefix("rate=").unwrap_or(&body).parse();
    let rate = rate.map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, cause))?;
    let _one_at_a_time = collector.changing_rate.lock().await;
    collector.store.set_sampling_rate(rate).await?;
    collector.rate.send_replace(rate);
    Ok(rate_line(&collector))
}

pub async fn upkeep(State(collector): Shared) -> Result<&'static str, Refusal> {
    upkeep::pass(&collector).await?;
    Ok("done\n")
}

pub async fn metrics(State(collector): Shared) -> impl IntoResponse {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(header::CONTENT_TYPE, kind)], collector.metrics.text())
}

pub async fn health(State(collector): Shared) -> Result<&'static str, Refusal> {
    let unhealthy = || Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the store has just failed");
    collector.metrics.is_healthy().then_some("ok\n").ok_or_else(unhealthy)
}
