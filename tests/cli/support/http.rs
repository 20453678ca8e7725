//! An HTTP server for MCP on loopback, which a test can make misbehave.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;

use super::answers;
use super::tls::TlsListener;

/// One request that the server received.
#[derive(Clone)]
pub struct Seen {
    /// The JSON-RPC method, or without one the HTTP method.
    pub method: String,
    pub path: String,
    pub headers: HeaderMap,
    /// What a well-behaved server would answer.
    pub reply: Value,
}

impl Seen {
    pub fn is_request(&self) -> bool {
        !self.reply["id"].is_null()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().unwrap())
    }

    /// A JSON-RPC error in answer to this request.
    pub fn error(&self, code: i32, message: &str) -> Value {
        let error = json!({"code": code, "message": message});
        json!({"jsonrpc": "2.0", "id": self.reply["id"], "error": error})
    }
}

pub enum Answer {
    /// As a streamable HTTP server without a standing stream answers.
    Usual,
    Never,
    With(Response),
    Late(Duration, Response),
}

pub fn with(response: impl IntoResponse) -> Answer {
    Answer::With(response.into_response())
}

/// The event stream that the server opened last. It stays open until it is ended or replaced.
#[derive(Clone, Default)]
pub struct EventStream {
    sender: Arc<Mutex<Option<mpsc::UnboundedSender<io::Result<String>>>>>,
}

impl EventStream {
    /// The answer that opens a new stream, which starts with this text.
    pub fn open(&self, start: &str) -> Answer {
        let (sender, mut chunks) = mpsc::unbounded_channel();
        sender.send(Ok(format!(": open\n\n{start}"))).unwrap();
        *self.sender.lock().unwrap() = Some(sender);
        let chunks = futures::stream::poll_fn(move |context| chunks.poll_recv(context));
        let content_type = [("content-type", "text/event-stream")];
        with((content_type, Body::from_stream(chunks)))
    }

    /// Sends an event. It is lost if no stream is open.
    pub fn send(&self, data: impl ToString) {
        if let Some(sender) = &*self.sender.lock().unwrap() {
            let event = format!("data: {}\n\n", data.to_string());
            sender.send(Ok(event)).ok();
        }
    }

    pub fn end(&self) {
        self.sender.lock().unwrap().take();
    }

    /// Answers as a server of the legacy SSE transport does.
    pub fn answer_as_sse(&self, seen: &Seen) -> Answer {
        if seen.method == "GET" {
            return self.open("event: endpoint\ndata: /messages\n\n");
        }
        if seen.path != "/messages" {
            return with(StatusCode::METHOD_NOT_ALLOWED);
        }
        if seen.is_request() {
            self.send(&seen.reply);
        }
        with(StatusCode::ACCEPTED)
    }
}

/// It ends when it is dropped.
pub struct HttpServer {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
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
        let (threads, listener) = listener();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}/mcp", listener.local_addr().unwrap());
        let seen = Arc::<Mutex<Vec<Seen>>>::default();
        let log = seen.clone();
        let answer = Arc::new(answer);
        let handler = async move |verb: Method, uri: Uri, headers: HeaderMap, body: String| {
            let request: Value = serde_json::from_str(&body).unwrap_or_default();
            let seen = Seen {
                method: request["method"].as_str().unwrap_or(verb.as_str()).into(),
                path: uri.path().into(),
                headers,
                reply: answers::reply(&request, answers::result(&request)),
            };
            log.lock().unwrap().push(seen.clone());
            respond(answer(&seen), verb, seen).await
        };
        let routes = Router::new().fallback(handler);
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

    /// The requests with this method so far.
    pub fn seen(&self, method: &str) -> Vec<Seen> {
        let all = self.seen.lock().unwrap();
        all.iter()
            .filter(|seen| seen.method == method)
            .cloned()
            .collect()
    }
}

async fn respond(answer: Answer, verb: Method, seen: Seen) -> Response {
    match answer {
        Answer::With(response) => response,
        Answer::Late(delay, response) => {
            tokio::time::sleep(delay).await;
            response
        }
        Answer::Never => std::future::pending().await,
        Answer::Usual if verb != Method::POST => StatusCode::METHOD_NOT_ALLOWED.into_response(),
        Answer::Usual if !seen.is_request() => StatusCode::ACCEPTED.into_response(),
        Answer::Usual => ([("mcp-session-id", "session")], Json(seen.reply)).into_response(),
    }
}
