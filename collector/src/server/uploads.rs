//! What an app calls.

use std::time::Instant;

use axum::body::{Body, HttpBody};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use bytes::Bytes;
use chrono::Utc;
use dexlathe_capture::field::limits::COMPRESSED_BYTES;
use dexlathe_capture::field::{Error, FieldCapture, Trigger};
use futures::{Stream, StreamExt, TryStreamExt};

use super::{Refusal, Shared, access, tasks};
use crate::{Collector, Upload, limits};

pub async fn upload(
    State(collector): Shared,
    Path(key): Path<String>,
    body: Body,
) -> Result<String, Refusal> {
    let outcome = take(&collector, &key, body).await;
    let status = outcome.as_ref().map_or_else(|refusal| refusal.0, |()| StatusCode::OK);
    collector.metrics.uploads.get_or_create(&[("status", status.as_u16())]).inc();
    outcome.map(|()| tasks::rate_line(&collector))
}

async fn take(collector: &Collector, key: &str, body: Body) -> Result<(), Refusal> {
    // The body comes first: a refusal that cut it short could reach the app as a network error, and be retried.
    let read = pieces(body, limits::DRAINED_BYTES).try_fold(Vec::new(), async |mut kept, piece| {
        kept.extend_from_slice(&piece[..piece.len().min(COMPRESSED_BYTES + 1 - kept.len())]);
        Ok(kept)
    });
    let body = tokio::time::timeout(limits::UPLOAD_TIME, read).await;
    let body = body.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the upload took too long"))??;
    if !access::matches(key, &collector.keys.upload_key) {
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "this is not the collector's upload key"));
    }
    if !collector.throttle.admits(Instant::now()) {
        return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many uploads; try again later"));
    }
    let capture = FieldCapture::read(&body).map_err(|error| match error {
        Error::TooLarge { .. } => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error),
        _ => Refusal::new(StatusCode::BAD_REQUEST, error),
    })?;
    if capture.trigger == Trigger::CheckIn {
        return Ok(());
    }
    let (size, upload) = (body.len(), Upload::new(&capture, body.into(), Utc::now()));
    drop(capture);
    if !collector.journal.append(upload).await {
        return Err(Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the upload was not stored; try again later",
        ));
    }
    collector.metrics.upload_bytes.inc_by(size as u64);
    Ok(())
}

/// A body as it arrives, which fails as soon as it has, or says that it has, more than `limit` bytes.
pub fn pieces(body: Body, limit: usize) -> impl Stream<Item = Result<Bytes, Refusal>> {
    let (declared, mut arrived) = (body.size_hint().lower(), 0);
    body.into_data_stream().map(move |piece| {
        let piece = piece.map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error))?;
        arrived += piece.len() as u64;
        if declared.max(arrived) > limit as u64 {
            return Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the body has over {limit} bytes"),
            ));
        }
        Ok(piece)
    })
}
