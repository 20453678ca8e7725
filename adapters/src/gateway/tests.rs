//! The WebSocket transport against a stand-in for a Gateway on loopback.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::{SinkExt, StreamExt};
use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::testing::FakeHost;
use openclaw_mcp_core::testing::contract::{self, GatewayPeer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, broadcast};
use tokio::task::{JoinHandle, JoinSet};

use super::WebSocketGateway;
use crate::tls::TrustedRoots;

#[derive(Default)]
struct Script {
    answers: HashMap<&'static str, Value>,
    refusal: Option<Value>,
}

impl Script {
    fn respond(&self, request: &Value) -> Value {
        let method = request["method"].as_str().unwrap();
        let outcome = match (method, &self.refusal) {
            ("connect", Some(refusal)) => Err(refusal.clone()),
            ("connect", None) => Ok(json!({
                "features": {"methods": self.answers.keys().collect::<Vec<_>>()},
                "auth": {"scopes": request["params"]["scopes"]},
            })),
            _ => match self.answers.get(method) {
                Some(result) => Ok(result.clone()),
                None => Err(json!({"code": "INVALID_REQUEST"})),
            },
        };
        match outcome {
            Ok(payload) => json!({"id": request["id"], "ok": true, "payload": payload}),
            Err(error) => json!({"id": request["id"], "ok": false, "error": error}),
        }
    }
}

struct StandIn {
    url: String,
    script: Arc<Guarded<Script>>,
    events: broadcast::Sender<Value>,
    server: Mutex<JoinHandle<()>>,
}

impl StandIn {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let script = Arc::<Guarded<Script>>::default();
        let events = broadcast::Sender::new(16);
        let server = tokio::spawn(accept(listener, script.clone(), events.clone()));
        Self {
            url,
            script,
            events,
            server: Mutex::new(server),
        }
    }
}

/// The connections end when this future is dropped.
async fn accept(
    listener: TcpListener,
    script: Arc<Guarded<Script>>,
    events: broadcast::Sender<Value>,
) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        connections.spawn(serve(stream, script.clone(), events.subscribe()));
    }
}

async fn serve(
    stream: TcpStream,
    script: Arc<Guarded<Script>>,
    mut events: broadcast::Receiver<Value>,
) -> Option<()> {
    let mut socket = tokio_tungstenite::accept_async(stream).await.ok()?;
    let mut frame = json!({"event": "connect.challenge", "payload": {"nonce": "n", "ts": 1}});
    let mut seq = 0;
    loop {
        socket.send(frame.to_string().into()).await.ok()?;
        tokio::select! {
            biased;
            event = events.recv() => {
                seq += 1;
                frame = event.ok()?;
                frame["seq"] = seq.into();
            }
            message = socket.next() => {
                let request = serde_json::from_str(message?.ok()?.to_text().ok()?).ok()?;
                frame = script.lock().respond(&request);
            }
        }
    }
}

#[async_trait]
impl GatewayPeer for StandIn {
    fn url(&self) -> String {
        self.url.clone()
    }

    fn answer_with(&self, method: &'static str, result: Value) {
        self.script.lock().answers.insert(method, result);
    }

    fn refuse_connections(&self, refusal: Value) {
        self.script.lock().refusal = Some(refusal);
    }

    fn emit(&self, name: &str, payload: Value) {
        let event = json!({"event": name, "payload": payload});
        self.events.send(event).unwrap();
    }

    async fn stop(&self) {
        let server = &mut *self.server.lock().await;
        server.abort();
        assert!(server.await.unwrap_err().is_cancelled());
    }
}

#[tokio::test]
async fn honours_the_gateway_transport_contract() {
    let state = tempfile::tempdir().unwrap();
    let transport = WebSocketGateway {
        key_path: state.path().join("device.json"),
        roots: TrustedRoots::of(&FakeHost::default()),
    };
    contract::gateway_transport(&transport, &StandIn::start().await).await;
}
