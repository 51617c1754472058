//! The command: arguments, and the few lines that it prints.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use dexlathe_collector::{Collector, Options, Store, explain};
use tokio::net::TcpListener;

/// Takes the uploads of apps made by `dexlathe instrument --field`, and shows them on a dashboard
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where everything is kept: a folder, or s3://BUCKET/PREFIX with the usual AWS_ variables
    #[arg(long, value_name = "DIR", env = "DEXLATHE_COLLECTOR_DATA")]
    data: String,
    /// The address and port to listen on, in plain HTTP. Port 0 takes any that is free
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:4780", env = "DEXLATHE_COLLECTOR_LISTEN")]
    listen: SocketAddr,
    #[command(flatten)]
    options: Options,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", explain(&error));
            ExitCode::from(2)
        }
    }
}

async fn run(Arguments { data, listen, options }: Arguments) -> Result<()> {
    let listener = TcpListener::bind(listen).await.with_context(|| format!("--listen {listen}"))?;
    let collector = Collector::open(Store::open(&data)?, options).await?;
    let (site, stop) = (format!("http://{}", listener.local_addr()?), stop_signal()?);
    let token = collector.new_token().map_or_else(|| format!("in {}", collector.token_file()), str::to_owned);
    let upload_path = collector.upload_path();
    write!(io::stdout(), "Dashboard:  {site}/\nUpload URL: {site}{upload_path}\nToken:      {token}\n")?;
    if !listen.ip().is_loopback() {
        eprintln!("note: this is plain HTTP; apps and browsers should come through a proxy that adds HTTPS");
    }
    collector.serve(listener, stop).await;
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => (), _ = terminate.recv() => () }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
