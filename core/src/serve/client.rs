//! What we know of a client that we serve, and how a server's messages reach it.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::outbox::Outbox;
use super::questions::OpenQuestions;
use crate::base::sync::{Background, OnDrop};
use crate::base::text::excerpt;
use crate::connections::Caller;
use crate::mcp::{self, LogLevel, Reply, RpcError, method};
use crate::ports::Listener;
use crate::{JsonObject, RawObject};

const MAX_NAME_CHARACTERS: usize = 80;

/// The client that makes a request.
#[derive(Clone)]
pub(super) struct ServedClient {
    /// The same for all of a client's requests.
    pub id: u64,
    /// The name that the client gave itself.
    pub name: Arc<str>,
    /// What the client can be asked.
    pub capabilities: Arc<JsonObject>,
    /// The least level of log messages that the client asked for.
    pub log_level: Option<LogLevel>,
    /// Whether the client speaks a protocol version in which questions travel within results.
    pub is_stateless: bool,
    /// Reaches the client, as part of this request.
    pub listener: Arc<dyn Listener>,
}

impl ServedClient {
    /// An id that no other client has.
    pub fn new_id() -> u64 {
        Caller::default().id
    }
}

/// The `clientInfo` of a handshake.
#[derive(Deserialize)]
pub(super) struct ClientInfo {
    name: String,
}

/// What a client has said about itself.
#[derive(Clone, Default)]
pub(super) struct ClientProfile {
    pub name: Arc<str>,
    pub capabilities: Arc<JsonObject>,
    pub log_level: Option<LogLevel>,
    pub is_stateless: bool,
}

impl ClientProfile {
    /// A client that leaves out its name or its capabilities is served all the same.
    pub fn new(info: Option<ClientInfo>, capabilities: Option<JsonObject>) -> Self {
        let name = match info {
            Some(info) => excerpt(&info.name, MAX_NAME_CHARACTERS),
            None => "unknown".into(),
        };
        Self {
            name: name.into(),
            capabilities: capabilities.unwrap_or_default().into(),
            ..Self::default()
        }
    }

    fn wants_log(&self, params: &RawObject) -> bool {
        let Some(least) = self.log_level else {
            // A stateless client gets no logs unless it asks for them.
            return !self.is_stateless;
        };
        least.admits(params)
    }

    fn can_be_asked(&self, method: &str) -> bool {
        let capability = method::capability_for(method);
        !self.is_stateless && self.capabilities.contains_key(capability)
    }
}

/// Carries a server's notifications and questions to a client.
pub(super) struct ClientListener {
    pub profile: ClientProfile,
    pub questions: Arc<OpenQuestions>,
    pub outbox: Outbox,
    pub session: Arc<SessionStream>,
}

/// The way to a client outside its requests.
pub(super) struct SessionStream {
    pub outbox: Outbox,
    /// The work that is done for as long as the session lasts.
    pub background: Background,
}

impl SessionStream {
    /// Keeps a notification until the client reads it, unless its budget is full.
    fn send_later(&self, text: String) {
        let outbox = self.outbox.clone();
        if outbox.budget.is_full() || !outbox.fits(&text) {
            tracing::warn!("dropped a notification that its client cannot take");
            return;
        }
        let message = outbox.budget.charge(text);
        self.background.start(async move {
            if outbox.send_charged(message).await.is_err() {
                tracing::debug!("dropped a notification for a client that has left");
            }
        });
    }
}

#[async_trait]
impl Listener for ClientListener {
    fn notified(&self, method: &str, params: RawObject) {
        if method == method::LOG_MESSAGE && !self.profile.wants_log(&params) {
            return;
        }
        let text = mcp::notification(method, &params);
        // A user finishes on a page long after the request that sent them there has ended.
        if method == method::ELICITATION_COMPLETE && self.outbox.is_closed() {
            return self.session.send_later(text);
        }
        self.outbox.send_or_drop(text);
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        if !self.profile.can_be_asked(method) {
            return Err(RpcError::unknown_method(method));
        }
        let mut question = self.questions.open()?;
        let id = question.id;
        let request = mcp::request(id, method, &params);
        if !self.outbox.fits(&request) {
            let message = "The request is larger than the client can read.";
            return Err(RpcError::new(RpcError::INTERNAL, message));
        }
        let cancel_question = OnDrop::new(|| {
            let params = json!({"requestId": id});
            self.outbox
                .send_or_drop(mcp::notification(method::CANCELLED, &params));
        });
        if self.outbox.send(request).await.is_err() {
            return Err(OpenQuestions::client_left());
        }
        let answer = question.answer().await;
        cancel_question.disarm();
        answer
    }
}
