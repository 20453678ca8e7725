//! A connection over any wire, which hides the differences between the protocol's generations.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use openclaw_mcp_core::ports::{Greeting, Introduction, LogLevel, McpConnection, Reply, Request};
use openclaw_mcp_core::sync::{Guarded, OnDrop};
use openclaw_mcp_core::{JsonObject, RawObject, Result};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::handshake;
use super::link::{Inbox, Outgoing, Wire};
use crate::mcp::wire::{self, ProtocolVersion, headers, meta, unavailable};

/// How long closing waits for cancellations to go out.
const FAREWELL_PATIENCE: Duration = Duration::from_millis(500);
const RELISTEN_PAUSE: Duration = Duration::from_secs(2);

/// Sends requests on a wire.
#[derive(Clone)]
pub(super) struct Peer {
    pub wire: Arc<dyn Wire>,
    pub inbox: Arc<Inbox>,
    pub capabilities: Arc<JsonObject>,
}

impl Peer {
    pub(super) async fn request(&self, mut request: Request, is_stateless: bool) -> Result<Reply> {
        let routing = if is_stateless {
            self.make_self_contained(&mut request)
        } else {
            Vec::new()
        };
        let (mut expected, method) = (self.inbox.exchange.expect()?, request.method);
        let id = expected.id;
        let cancel = OnDrop::new(|| {
            // On stateless HTTP, closing the request's stream says it all.
            if self.inbox.version.get().is_some() && !(is_stateless && self.wire.is_streamable()) {
                self.notify("notifications/cancelled", &json!({"requestId": id}));
            }
        });
        let outgoing = Outgoing {
            text: wire::request(id, method, &request.params),
            id: Some(id),
            method,
            routing,
            listener: request.listener,
        };
        let outcome = tokio::select! {
            biased;
            Err(failure) = self.wire.send(outgoing) => Err(failure),
            reply = expected.reply() => reply,
        };
        cancel.disarm();
        outcome
    }

    pub(super) fn notify(&self, method: &'static str, params: &impl serde::Serialize) {
        self.inbox.post(Outgoing {
            text: wire::notification(method, params),
            method,
            ..Outgoing::default()
        });
    }

    /// Adds what a handshake would have said, and returns the headers that repeat it.
    fn make_self_contained(&self, request: &mut Request) -> Vec<(String, String)> {
        let version = ProtocolVersion::LATEST;
        request.params.edit_meta(|fields| {
            fields.set(meta::PROTOCOL_VERSION, &version);
            fields.set(meta::CLIENT_INFO, &wire::implementation());
            fields.set(
                meta::CLIENT_CAPABILITIES,
                request.capabilities.as_ref().unwrap_or(&self.capabilities),
            );
            request
                .log_level
                .inspect(|level| fields.set(meta::LOG_LEVEL, level));
        });
        let standard = [
            (
                headers::HEADER_MCP_PROTOCOL_VERSION,
                Some(version.as_str().to_owned()),
            ),
            (headers::HEADER_MCP_METHOD, Some(request.method.to_owned())),
            (
                headers::HEADER_MCP_NAME,
                headers::subject(request.method, &request.params),
            ),
        ];
        let standard = standard
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let mirrored = request
            .mirrored_arguments
            .drain(..)
            .map(|(name, value)| (format!("{}{name}", headers::HEADER_MCP_PARAM_PREFIX), value));
        standard
            .chain(mirrored)
            .map(|(name, value)| (name, headers::encode(&value)))
            .collect()
    }

    /// Listens for the notifications in the filter until the server ends that, and again after a broken stream.
    async fn subscribe(self, filter: Value) {
        let params = RawObject::default().with("notifications", &filter);
        while self
            .request(Request::new("subscriptions/listen", params.clone()), true)
            .await
            .is_err()
            && self.inbox.exchange.ending().is_none()
        {
            tokio::time::sleep(RELISTEN_PAUSE).await;
        }
    }

    async fn close(self) {
        self.inbox.posted.close();
        let _ = tokio::time::timeout(FAREWELL_PATIENCE, self.inbox.posted.wait()).await;
        self.inbox
            .exchange
            .end(unavailable("The connection was closed."));
        self.wire.close().await;
    }
}

pub(super) struct Client {
    peer: Peer,
    greeting: Greeting,
    is_stateless: bool,
    /// The most talkative level that a session was set to.
    log_level: Guarded<Option<LogLevel>>,
    /// By resource URI. The one for all else has the empty key.
    listening: Guarded<HashMap<String, AbortOnDropHandle<()>>>,
}

impl Client {
    pub(super) async fn start(
        wire: Arc<dyn Wire>,
        inbox: Arc<Inbox>,
        introduction: &Introduction,
    ) -> Result<Self> {
        inbox.wire.get_or_init(|| Arc::downgrade(&wire));
        let peer = Peer {
            wire,
            inbox,
            capabilities: introduction.capabilities.clone(),
        };
        // From here on, dropping the client closes the wire.
        let mut client = Self {
            peer,
            greeting: Greeting::default(),
            is_stateless: false,
            log_level: Guarded::default(),
            listening: Guarded::default(),
        };
        client.greeting = handshake::greet(&client.peer).await?;
        client.is_stateless = client
            .peer
            .inbox
            .version
            .get()
            .is_some_and(|version| !version.has_initialize());
        if introduction.wants_updates {
            client.listen_for_changes();
        }
        Ok(client)
    }

    fn listen(&self, key: String, work: impl Future<Output = ()> + Send + 'static) {
        self.listening
            .lock()
            .insert(key, AbortOnDropHandle::new(tokio::spawn(work)));
    }

    fn listen_for_changes(&self) {
        let announced = ["tools", "prompts", "resources"]
            .into_iter()
            .filter(|list| self.greeting.capabilities[list]["listChanged"] == true);
        let filter: JsonObject = announced
            .map(|list| (format!("{list}ListChanged"), true.into()))
            .collect();
        let peer = self.peer.clone();
        if !self.is_stateless {
            self.listen(String::new(), async move { peer.wire.listen().await });
        } else if !filter.is_empty() {
            self.listen(String::new(), peer.subscribe(filter.into()));
        }
    }

    async fn lower_log_level(&self, wanted: LogLevel) {
        let is_lower = self.log_level.lock().is_none_or(|current| wanted < current);
        if is_lower && !self.greeting.capabilities["logging"].is_null() {
            *self.log_level.lock() = Some(wanted);
            let _ = self
                .peer
                .request(
                    Request::new(
                        "logging/setLevel",
                        RawObject::default().with("level", &wanted),
                    ),
                    false,
                )
                .await;
        }
    }
}

#[async_trait]
impl McpConnection for Client {
    fn greeting(&self) -> &Greeting {
        &self.greeting
    }

    async fn request(&self, request: Request) -> Result<Reply> {
        let uri = || request.params.get::<String>("uri").unwrap_or_default();
        match (self.is_stateless, request.method, request.log_level) {
            (true, "resources/subscribe", _) => self.listen(
                uri(),
                self.peer
                    .clone()
                    .subscribe(json!({"resourceSubscriptions": [uri()]})),
            ),
            (true, "resources/unsubscribe", _) => drop(self.listening.lock().remove(&uri())),
            (is_stateless, _, log_level) => {
                if let Some(level) = log_level.filter(|_| !is_stateless) {
                    self.lower_log_level(level).await;
                }
                return self.peer.request(request, is_stateless).await;
            }
        }
        Ok(Ok(json!({}).into()))
    }

    fn notify(&self, method: &'static str, params: RawObject) {
        if !self.is_stateless {
            self.peer.notify(method, &params);
        }
    }

    fn is_open(&self) -> bool {
        self.peer.wire.has_session() && self.peer.inbox.exchange.ending().is_none()
    }

    async fn close(&self) {
        self.listening.lock().clear();
        self.peer.clone().close().await;
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.peer.inbox.runtime.spawn(self.peer.clone().close());
    }
}
