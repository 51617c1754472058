//! The HTTP interface.

mod access;
mod listen;
mod pages;
mod refusal;
mod tasks;
mod throttle;
mod uploads;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::{get, post};
use futures::future::BoxFuture;
use tokio::net::TcpListener;

use self::refusal::Refusal;
pub use self::throttle::Throttle;
use crate::{Collector, limits};

type Shared = axum::extract::State<Arc<Collector>>;

pub async fn serve(listener: TcpListener, collector: Arc<Collector>, stop: BoxFuture<'static, ()>) {
    let routes = Router::new()
        .route("/", get(pages::overview))
        .route("/cause", get(pages::cause))
        .route("/report", get(pages::report))
        .route("/rate", post(pages::set_rate))
        .route("/v1/summary", get(pages::summary))
        .route("/v1/symbols", post(tasks::add_symbols).put(tasks::add_symbols))
        .route("/v1/rate", get(tasks::rate).put(tasks::set_rate))
        .route("/v1/upkeep", post(tasks::upkeep))
        .route("/metrics", get(tasks::metrics))
        // Every route above this line needs the token.
        .route_layer(from_fn_with_state(collector.clone(), access::require_token))
        .route("/sign-in", post(access::sign_in).layer(from_fn(within_form_time)))
        .route("/sign-out", post(access::sign_out))
        .route("/health", get(tasks::health))
        .layer((map_response(access::confine), DefaultBodyLimit::max(limits::FORM_BYTES)))
        .route("/v1/uploads/{key}", post(uploads::upload))
        .with_state(collector);
    listen::serve(listener, routes, stop).await;
}

/// Keeps a caller without the token from holding a connection by never finishing its form.
async fn within_form_time(request: Request, next: Next) -> Result<Response, StatusCode> {
    tokio::time::timeout(limits::FORM_TIME, next.run(request)).await.map_err(|_| StatusCode::REQUEST_TIMEOUT)
}
