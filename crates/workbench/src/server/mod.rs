//! The server, which pushes topics to every open page and passes on what the pages send.
//!
//! A topic is a name with a JSON value, such as `screen`. A page is sent every topic when it connects,
//! and then each one that changes. A slow connection skips values, and so never falls behind.

mod assets;
mod guard;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Instant;

use axum::extract::ws::{Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Router, middleware};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use crate::{Error, Result};

const MOST_REQUEST_BYTES: usize = 64 << 10;

/// The message that holds the latest value of each topic.
type Topics = BTreeMap<&'static str, Utf8Bytes>;

/// Sets topics, from any thread.
#[derive(Clone, Default)]
pub struct Publisher(watch::Sender<Topics>);

impl Publisher {
    pub fn publish(&self, topic: &'static str, value: Value) {
        let message = Utf8Bytes::from(json!([topic, value]).to_string());
        self.0.send_if_modified(|topics| topics.insert(topic, message.clone()) != Some(message));
    }

    /// Returns whether any page is connected, at the cost of reading one integer.
    pub fn has_viewers(&self) -> bool {
        self.0.receiver_count() > 0
    }
}

/// Returns a PNG file as an address that a page can show.
pub fn png_url(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
}

/// What the pages have sent, in order.
pub struct Requests(mpsc::Receiver<Utf8Bytes>);

impl Requests {
    /// Waits for the next request, but no longer than until `deadline`.
    pub fn next_before(&self, deadline: Instant) -> Option<Utf8Bytes> {
        self.0.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
    }
}

/// A server on a thread of its own, which stops when this is dropped.
pub struct Server {
    pub url: String,
    pub port: u16,
    pub publisher: Publisher,
    /// The sender whose drop stops the thread, and that thread.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Listens on loopback, on any free port if `port` is 0. The server's URL shows the asset `page`.
    pub fn start(port: u16, page: &'static str) -> Result<(Self, Requests)> {
        Self::listen(port, page).map_err(|cause| Error::Listen { port, cause })
    }

    fn listen(port: u16, page: &'static str) -> io::Result<(Self, Requests)> {
        let mut secret = [0; 18];
        getrandom::fill(&mut secret)?;
        let token = BASE64_URL_SAFE_NO_PAD.encode(secret);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let url = format!("http://127.0.0.1:{port}/{token}/");

        let (publisher, (sender, receiver)) = (Publisher::default(), mpsc::channel());
        let connect = async |State((publisher, sender)), upgrade: WebSocketUpgrade| {
            let upgrade = upgrade.max_message_size(MOST_REQUEST_BYTES);
            upgrade.on_upgrade(async |socket| _ = converse(socket, publisher, sender).await)
        };
        let file = async |Path((_, name)): Path<(String, String)>| assets::response(&name);
        let routes = Router::new()
            .route("/{token}/", get(async move || assets::response(page)))
            .route("/{token}/socket", get(connect))
            .route("/{token}/{name}", get(file))
            .layer(middleware::from_fn_with_state(token, guard::check))
            .with_state((publisher.clone(), sender));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        // A frame is small, and should not wait for another to fill its packet.
        let listener = axum::serve::ListenerExt::tap_io(listener, |io| _ = io.set_nodelay(true));
        runtime.spawn(axum::serve(listener, routes).into_future());
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || _ = runtime.block_on(stopped))?;
        Ok((Self { url, port, publisher, thread: Some((stop, thread)) }, Requests(receiver)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Serves one page until its connection ends.
async fn converse(
    mut socket: WebSocket,
    publisher: Publisher,
    requests: mpsc::Sender<Utf8Bytes>,
) -> Option<()> {
    let (mut topics, mut sent) = (publisher.0.subscribe(), Topics::new());
    topics.mark_changed();
    loop {
        tokio::select! {
            message = socket.recv() => if let Message::Text(text) = message?.ok()? {
                // A live view has no use for requests, and has dropped the receiver.
                let _ = requests.send(text);
            },
            _ = topics.changed() => {
                let latest = topics.borrow_and_update().clone();
                for (topic, message) in &latest {
                    if sent.get(topic) != Some(message) {
                        socket.send(Message::Text(message.clone())).await.ok()?;
                    }
                }
                sent = latest;
            }
        }
    }
}
