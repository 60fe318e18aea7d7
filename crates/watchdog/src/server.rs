//! The HTTP server of the metrics.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use crate::Metrics;

/// The most connections that stay open. A further one closes the oldest, so that idle clients can neither
/// keep Prometheus out nor use up the process's files.
const MAX_CONNECTIONS: usize = 128;

/// An HTTP server from [`Metrics::serve`], which answers at `/metrics` until it is dropped.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct MetricsServer {
    address: SocketAddr,
    /// The server's thread, and the sender whose drop ends it.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl MetricsServer {
    pub(crate) fn start(metrics: Metrics, address: SocketAddr) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let (address, (shutdown, dropped)) = (listener.local_addr()?, oneshot::channel());
        // The runtime comes last, since it cannot be dropped within the caller's own.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(2)
            .build()?;
        let entered = runtime.enter();
        runtime.spawn(accept(TcpListener::from_std(listener)?, routes(metrics)));
        drop(entered);
        let thread = std::thread::spawn(move || _ = runtime.block_on(dropped));
        Ok(Self { address, running: Some((shutdown, thread)) })
    }

    /// Returns the address that the server listens on. If port 0 was asked for, the address has the
    /// port that the system chose.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for MetricsServer {
    /// Returns once the port is free.
    fn drop(&mut self) {
        if let Some((shutdown, thread)) = self.running.take() {
            drop(shutdown);
            let _ = thread.join();
        }
    }
}

// Only `drop` uses the sender and the thread, so a panic cannot leave them in a state that anyone sees.
impl std::panic::UnwindSafe for MetricsServer {}
impl std::panic::RefUnwindSafe for MetricsServer {}

fn routes(metrics: Metrics) -> Router {
    let render = async move || {
        // A reading can take long, during which other connections must go on.
        let text = tokio::task::spawn_blocking(move || metrics.render()).await;
        (
            [(CONTENT_TYPE, prometheus::TEXT_FORMAT)],
            text.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR),
        )
    };
    let elsewhere = (StatusCode::NOT_FOUND, "the metrics are at /metrics\n");
    Router::new().route("/metrics", get(render)).fallback(elsewhere)
}

async fn accept(listener: TcpListener, routes: Router) {
    let mut open = VecDeque::<AbortHandle>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may have no file to spare for now.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        if open.len() == MAX_CONNECTIONS {
            open.pop_front().inspect(AbortHandle::abort);
        }
        let (http, service) =
            (hyper::server::conn::http1::Builder::new(), TowerToHyperService::new(routes.clone()));
        open.push_back(
            tokio::spawn(http.serve_connection(TokioIo::new(stream), service)).abort_handle(),
        );
    }
}
