//! What the transports have in common: a way to send, and an inbox for all that arrives.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{Listener, Reply};
use openclaw_mcp_core::text::excerpt;
use openclaw_mcp_core::{RawJson, Result};
use serde_json::json;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use crate::mcp::wire::{self, Exchange, Message, ProtocolVersion, meta};

/// How long a message that nobody waits for may take to go out.
const POSTING_PATIENCE: Duration = Duration::from_secs(30);

/// A message to send.
#[derive(Default)]
pub(super) struct Outgoing {
    pub text: String,
    /// Set for a request.
    pub id: Option<u64>,
    /// Empty for a response.
    pub method: &'static str,
    /// The headers of the stateless protocol. Empty in the older ones.
    pub routing: Vec<(String, String)>,
    /// Takes what arrives on the request's own stream.
    pub listener: Option<Arc<dyn Listener>>,
}

#[async_trait]
pub(super) trait Wire: Send + Sync {
    /// Sends the message. Where the answer comes back on the same exchange, it is in the inbox by the end.
    async fn send(&self, message: Outgoing) -> Result<()>;

    /// Whether the server still knows this session.
    fn has_session(&self) -> bool {
        true
    }

    /// Whether each request has a stream of its own, with headers.
    fn is_streamable(&self) -> bool {
        false
    }

    /// Takes in what the server sends outside any request, for as long as it is polled.
    async fn listen(&self) {}

    async fn close(&self);
}

pub(super) struct Inbox {
    pub exchange: Arc<Exchange<Reply>>,
    pub listener: Arc<dyn Listener>,
    /// Set once the handshake has settled it.
    pub version: OnceLock<&'static ProtocolVersion>,
    pub wire: OnceLock<Weak<dyn Wire>>,
    /// The messages on their way out that nobody waits for.
    pub posted: TaskTracker,
    /// A connection may be dropped on any thread.
    pub runtime: Handle,
}

impl Inbox {
    pub(super) fn new(listener: Arc<dyn Listener>) -> Arc<Self> {
        let (exchange, version, wire, posted) = Default::default();
        Arc::new(Self {
            exchange,
            listener,
            version,
            wire,
            posted,
            runtime: Handle::current(),
        })
    }

    /// Handles the messages in the text, and says whether it held any. `own` is the listener of its stream.
    pub(super) fn receive(self: &Arc<Self>, text: &str, own: Option<&Arc<dyn Listener>>) -> bool {
        let (messages, listener) = (Message::parse_all(text), own.unwrap_or(&self.listener));
        let held_any = !messages.is_empty();
        for message in messages {
            match message {
                Message::Response { id, .. } if id == RawJson::default() => {
                    self.listener.printed(excerpt(text, 500).as_str())
                }
                Message::Response { id, reply } => self.exchange.settle(id.as_str(), reply),
                Message::Notification { method, mut params } => match method.as_str() {
                    "notifications/cancelled" => self
                        .exchange
                        .cancel(&params.get("requestId").unwrap_or_default()),
                    "notifications/subscriptions/acknowledged" => {}
                    _ => {
                        params.edit_meta(|fields| fields.remove(meta::SUBSCRIPTION_ID));
                        listener.notified(&method, params);
                    }
                },
                Message::Request { id, method, params } => {
                    let (inbox, listener, answered) = (self.clone(), listener.clone(), id.clone());
                    self.exchange.serve(&id, async move {
                        let reply = if method == "ping" {
                            Ok(RawJson::from(json!({})))
                        } else {
                            listener.asked(&method, params).await
                        };
                        inbox
                            .deliver(Outgoing {
                                text: wire::response(&answered, &reply),
                                ..Outgoing::default()
                            })
                            .await;
                    });
                }
            }
        }
        held_any
    }

    /// Sends without waiting.
    pub(super) fn post(&self, message: Outgoing) {
        self.posted.spawn_on(self.deliver(message), &self.runtime);
    }

    fn deliver(&self, message: Outgoing) -> impl Future<Output = ()> + use<> {
        let wire = self.wire.get().and_then(Weak::upgrade);
        async move {
            if let Some(wire) = wire {
                let _ = tokio::time::timeout(POSTING_PATIENCE, wire.send(message)).await;
            }
        }
    }
}
