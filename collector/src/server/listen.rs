//! Accepting connections, with a bound on their number and on how long one may stay silent.

use std::pin::pin;
use std::sync::Arc;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::limits;

/// Serves until `stop` ends, then lets the requests in progress finish.
pub async fn serve(mut listener: TcpListener, routes: Router, stop: impl Future<Output = ()>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits::HEADER_TIME);
    let (room, connections) = (Arc::new(Semaphore::new(limits::CONNECTIONS)), GracefulShutdown::new());
    let mut stop = pin!(stop);
    loop {
        let next = async { (room.clone().acquire_owned().await, Listener::accept(&mut listener).await) };
        let (permit, (socket, _)) = tokio::select! {
            accepted = next => accepted,
            () = &mut stop => break,
        };
        let service = TowerToHyperService::new(routes.clone());
        let connection = connections.watch(http.serve_connection(TokioIo::new(socket), service));
        // How a connection ends is the caller's business.
        tokio::spawn(async move { drop((connection.await, permit)) });
    }
    drop(listener);
    let _ = tokio::time::timeout(limits::STOPPING_TIME, connections.shutdown()).await;
}
