//! A stand-in for a Gateway, which knows the handshake and has one conversation.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::serve::Listener;
use futures::{SinkExt, StreamExt};
use openclaw_mcp_core::internal::sync::Guarded;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::handshake::server::{
    Callback, ErrorResponse, Request, Response,
};

use super::http::listener;
use super::tls::TlsListener;

#[derive(Default)]
pub struct State {
    /// The error with which the Gateway answers `connect`.
    pub refusal: Option<Value>,
    /// The parameters of each `connect`.
    pub connects: Vec<Value>,
    /// The headers of the last WebSocket upgrade.
    pub headers: HeaderMap,
}

impl State {
    fn respond(&mut self, request: &Value) -> Value {
        let payload = if request["method"] == "connect" {
            self.connects.push(request["params"].clone());
            json!({"auth": {"scopes": request["params"]["scopes"]}})
        } else {
            json!({"sessions": [{"key": "k", "lastChannel": "telegram", "lastTo": "1"}]})
        };
        json!({
            "type": "res",
            "id": request["id"],
            "ok": self.refusal.is_none(),
            "payload": payload,
            "error": self.refusal,
        })
    }
}

/// The stand-in stops when this is dropped.
pub struct Gateway {
    pub url: String,
    pub state: Arc<Guarded<State>>,
    _runtime: Runtime,
}

impl Gateway {
    pub fn start(tls: Option<TlsAcceptor>) -> Self {
        let (runtime, listener) = listener();
        let address = listener.local_addr().unwrap();
        let state = Arc::<Guarded<State>>::default();
        let url = match tls {
            Some(tls) => {
                runtime.spawn(accept(TlsListener(listener, tls), state.clone()));
                format!("wss://{address}")
            }
            None => {
                runtime.spawn(accept(listener, state.clone()));
                format!("ws://{address}")
            }
        };
        Self {
            url,
            state,
            _runtime: runtime,
        }
    }
}

async fn accept(mut listener: impl Listener, state: Arc<Guarded<State>>) {
    loop {
        let (stream, _) = listener.accept().await;
        tokio::spawn(serve(stream, state.clone()));
    }
}

struct HeaderRecorder<'a> {
    state: &'a Guarded<State>,
}

impl Callback for HeaderRecorder<'_> {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        self.state.lock().headers = request.headers().clone();
        Ok(response)
    }
}

/// Sends a frame that is no JSON before each real one, which the bridge has to skip.
async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    state: Arc<Guarded<State>>,
) -> Option<()> {
    let recorder = HeaderRecorder { state: &state };
    let upgrade = tokio_tungstenite::accept_hdr_async(stream, recorder);
    let mut socket = upgrade.await.ok()?;
    let mut frame = json!({
        "type": "event",
        "event": "connect.challenge",
        "payload": {"nonce": "n", "ts": 1},
    });
    loop {
        socket.send("not a frame".into()).await.ok()?;
        socket.send(frame.to_string().into()).await.ok()?;
        let message = socket.next().await?.ok()?;
        let request: Value = serde_json::from_str(message.to_text().ok()?).ok()?;
        frame = state.lock().respond(&request);
    }
}
