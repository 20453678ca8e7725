//! A streamable HTTP server on loopback, which a test can make misbehave.

use std::sync::Arc;

use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use openclaw_mcp_core::sync::Guarded;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use super::answers;
use super::tls::TlsListener;

#[derive(Clone)]
pub struct Seen {
    /// The JSON-RPC method, or without one the HTTP method.
    pub method: String,
    pub headers: HeaderMap,
    /// What a well-behaved server would answer.
    pub reply: Value,
}

pub enum Answer {
    Usual,
    Never,
    With(Response),
}

pub fn with(response: impl IntoResponse) -> Answer {
    Answer::With(response.into_response())
}

/// It ends when it is dropped.
pub struct HttpServer {
    pub url: String,
    seen: Arc<Guarded<Vec<Seen>>>,
    _threads: Runtime,
}

/// Threads for a peer, and a free port.
pub fn listener() -> (Runtime, TcpListener) {
    let threads = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let listener = threads.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    (threads, listener)
}

impl HttpServer {
    pub fn start(
        tls: Option<TlsAcceptor>,
        answer: impl Fn(&Seen) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let ((threads, listener), seen, answer) = (
            listener(),
            Arc::<Guarded<Vec<Seen>>>::default(),
            Arc::new(answer),
        );
        let url = format!(
            "http{}://{}/mcp",
            if tls.is_some() { "s" } else { "" },
            listener.local_addr().unwrap()
        );
        let log = seen.clone();
        let routes = Router::new().fallback(
            async move |verb: Method, headers: HeaderMap, body: String| {
                let request: Value = serde_json::from_str(&body).unwrap_or_default();
                let method = request["method"].as_str().unwrap_or(verb.as_str()).into();
                let seen = Seen {
                    method,
                    headers,
                    reply: answers::reply(&request, answers::result(&request)),
                };
                log.lock().push(seen.clone());
                match answer(&seen) {
                    Answer::With(response) => response,
                    Answer::Never => std::future::pending().await,
                    Answer::Usual if verb != Method::POST => {
                        StatusCode::METHOD_NOT_ALLOWED.into_response()
                    }
                    Answer::Usual if request["id"].is_null() => {
                        StatusCode::ACCEPTED.into_response()
                    }
                    Answer::Usual => {
                        ([("mcp-session-id", "session")], Json(seen.reply)).into_response()
                    }
                }
            },
        );
        match tls {
            Some(tls) => {
                threads.spawn(axum::serve(TlsListener(listener, tls), routes).into_future())
            }
            None => threads.spawn(axum::serve(listener, routes).into_future()),
        };
        Self {
            url,
            seen,
            _threads: threads,
        }
    }

    pub fn seen(&self, method: &str) -> Vec<Seen> {
        self.seen
            .lock()
            .iter()
            .filter(|seen| seen.method == method)
            .cloned()
            .collect()
    }
}
