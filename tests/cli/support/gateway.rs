//! A stand-in for a Gateway, which knows the handshake and has one conversation.

use std::sync::Arc;

use axum::serve::Listener;
use futures::{SinkExt, StreamExt};
use openclaw_mcp_core::sync::Guarded;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use super::http::listener;
use super::tls::TlsListener;

#[derive(Default)]
pub struct State {
    /// The error with which it answers `connect`.
    pub refusal: Option<Value>,
    /// The parameters of each `connect`.
    pub connects: Vec<Value>,
}

/// It ends when it is dropped.
pub struct Gateway {
    pub url: String,
    pub state: Arc<Guarded<State>>,
    _threads: Runtime,
}

impl Gateway {
    pub fn start(tls: Option<TlsAcceptor>) -> Self {
        let ((threads, listener), state) = (listener(), Arc::<Guarded<State>>::default());
        let url = format!(
            "ws{}://{}",
            if tls.is_some() { "s" } else { "" },
            listener.local_addr().unwrap()
        );
        match tls {
            Some(tls) => threads.spawn(accept(TlsListener(listener, tls), state.clone())),
            None => threads.spawn(accept(listener, state.clone())),
        };
        Self {
            url,
            state,
            _threads: threads,
        }
    }
}

async fn accept(mut listener: impl Listener, state: Arc<Guarded<State>>) {
    loop {
        tokio::spawn(converse(listener.accept().await.0, state.clone()));
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    state: Arc<Guarded<State>>,
) -> Option<()> {
    let mut socket = tokio_tungstenite::accept_async(stream).await.ok()?;
    let mut frame =
        json!({"type": "event", "event": "connect.challenge", "payload": {"nonce": "n", "ts": 1}});
    loop {
        socket.send("not a frame".into()).await.ok()?;
        socket.send(frame.to_string().into()).await.ok()?;
        let request: Value =
            serde_json::from_str(socket.next().await?.ok()?.to_text().ok()?).ok()?;
        let mut state = state.lock();
        let payload = if request["method"] == "connect" {
            state.connects.push(request["params"].clone());
            json!({"auth": {"scopes": request["params"]["scopes"]}})
        } else {
            json!({"sessions": [{"key": "k", "lastChannel": "telegram", "lastTo": "1"}]})
        };
        frame = json!({"type": "res", "id": request["id"], "ok": state.refusal.is_none(), "payload": payload, "error": state.refusal});
    }
}
