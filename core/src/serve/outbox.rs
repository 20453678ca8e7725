//! Queues messages for a client, within its budget and within the largest size that it reads.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::sync::mpsc::error::TrySendError;

use super::budget::{BUDGET_BYTES, Budget, QueuedMessage};
use super::server::ServerContext;
use super::service::tool_error;
use crate::RawJson;
use crate::mcp::{self, Reply, RpcError, method};

/// One way to a client: its stdout, its GET stream, or the response to one POST.
#[derive(Clone)]
pub(super) struct Outbox {
    sender: mpsc::Sender<QueuedMessage>,
    /// All outboxes of one client share this budget.
    pub budget: Arc<Budget>,
    max_message_bytes: usize,
}

/// Nothing can be sent through the outbox any more.
#[derive(Debug)]
pub(super) struct ClientGone;

/// The request that a response will answer.
pub(super) struct Addressee {
    id: RawJson,
    /// A tool call fails with a result, which the model gets to read.
    is_tool_call: bool,
}

impl Addressee {
    pub fn new(id: RawJson, method: &str) -> Self {
        Self {
            id,
            is_tool_call: method == method::CALL_TOOL,
        }
    }
}

impl Outbox {
    /// An outbox in which this many messages can wait, and the end that a transport reads.
    pub fn new(
        context: &ServerContext,
        budget: Arc<Budget>,
        places: usize,
    ) -> (Self, mpsc::Receiver<QueuedMessage>) {
        let (sender, receiver) = mpsc::channel(places);
        let outbox = Self {
            sender,
            budget,
            max_message_bytes: context.max_message_bytes,
        };
        (outbox, receiver)
    }

    /// Whether new messages have to wait for the client to read.
    pub fn is_full(&self) -> bool {
        self.budget.is_full() || self.sender.capacity() == 0
    }

    /// Whether nothing sent from now on can arrive, as after the response to a POST.
    pub fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }

    /// Whether the client can read a message of this length, with its line end.
    pub fn fits(&self, text: &str) -> bool {
        text.len() < self.max_message_bytes
    }

    /// Queues a message once there is room. One that is too large for the client is dropped.
    pub async fn send(&self, text: String) -> Result<(), ClientGone> {
        if !self.fits(&text) {
            warn_of_large_message(&text);
            return Ok(());
        }
        self.budget.wait_for_room().await;
        self.send_charged(self.budget.charge(text)).await
    }

    /// Queues a message that counts against the budget already.
    pub async fn send_charged(&self, message: QueuedMessage) -> Result<(), ClientGone> {
        self.sender.send(message).await.map_err(|_| ClientGone)
    }

    /// Queues a notification that the client can do without, unless it would have to wait.
    pub fn send_or_drop(&self, text: String) {
        if !self.fits(&text) {
            return warn_of_large_message(&text);
        }
        match self.sender.try_reserve() {
            Ok(place) if !self.budget.is_full() => place.send(self.budget.charge(text)),
            Ok(_) | Err(TrySendError::Full(())) => {
                tracing::warn!("dropped a notification for a client that is not reading");
            }
            Err(TrySendError::Closed(())) => {
                tracing::debug!("dropped a notification for a client that has hung up");
            }
        }
    }

    /// The response that carries the reply, or a failure if the client cannot take that.
    pub fn response(&self, addressee: &Addressee, reply: Reply) -> QueuedMessage {
        let text = mcp::response(&addressee.id, &reply);
        let failure = if !self.fits(&text) {
            warn_of_large_message(&text);
            self.too_large(addressee, text.len())
        } else if !self.budget.has_room_for_response(text.len()) {
            tracing::warn!("dropped a result for a client that is not reading");
            Err(no_room())
        } else {
            return self.budget.charge(text);
        };
        self.budget.charge(mcp::response(&addressee.id, &failure))
    }

    fn too_large(&self, addressee: &Addressee, bytes: usize) -> Reply {
        let mebibytes = |bytes: usize| (bytes as f64 / f64::from(1 << 20) * 10.0).ceil() / 10.0;
        let message = format!(
            "The request was done, but its result of {} MiB is past the limit of {} MiB for one \
             message to this client. Ask for less at a time.",
            mebibytes(bytes),
            mebibytes(self.max_message_bytes),
        );
        if !addressee.is_tool_call {
            return Err(RpcError::new(RpcError::INTERNAL, message));
        }
        // The stateless protocol requires `resultType`, and older clients ignore it.
        let mut result = tool_error(&message).to_value();
        result["resultType"] = "complete".into();
        Ok(result.into())
    }
}

fn no_room() -> RpcError {
    let message = format!(
        "The request was done, and its result dropped: {} MiB of replies are unread.",
        BUDGET_BYTES >> 20
    );
    RpcError::new(RpcError::INTERNAL, message)
}

fn warn_of_large_message(text: &str) {
    let bytes = text.len();
    tracing::warn!(bytes, "dropped a message that is too large for its client");
}
