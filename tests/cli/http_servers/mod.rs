//! Servers behind a URL that misbehave, and the network on the way to them.

mod connecting;
mod errors;
mod headers;
mod network;
mod sessions;
mod streams;

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::http::{Answer, HttpServer, Seen};
use crate::support::{Home, Peer};

const EVENT_STREAM: [(&str, &str); 1] = [("content-type", "text/event-stream")];
const CALL_ECHO: &[&str] = &["call", "s", "echo", "text=hi"];

/// A home whose server `s` has this URL, a secret header, and any further settings.
fn home_with(server: &HttpServer, mut settings: Value) -> Home {
    settings["url"] = server.url.as_str().into();
    settings["headers"]["X-Key"] = "s3cret-key".into();
    Home::with_servers(json!({"s": settings}))
}

fn home_for(server: &HttpServer) -> Home {
    home_with(server, json!({"transport": "streamable-http"}))
}

fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap()
}

/// A server that answers one method in its own way, and is told how many came before.
fn server_where(
    method: &'static str,
    answer: impl Fn(&Seen, usize) -> Answer + Send + Sync + 'static,
) -> HttpServer {
    let count = AtomicUsize::new(0);
    HttpServer::start(None, move |seen| {
        if seen.method == method {
            answer(seen, count.fetch_add(1, Ordering::Relaxed))
        } else {
            Answer::Usual
        }
    })
}

#[track_caller]
fn assert_echoes(home: &Home) {
    assert_eq!(home.run(CALL_ECHO).succeeds().stdout, "hi\n");
}

fn start_proxy(home: &Home) -> Peer {
    Peer::initialized(home.command(&["proxy"]))
}

fn echo(proxy: &mut Peer, text: &str) -> String {
    proxy.call("s__echo", json!({"text": text}))
}
