//! A Gateway's conversations.

use std::sync::Arc;

use openclaw_mcp_core::{
    ApprovalKind, Bridge, Conversation, ConversationQuery, Decision, EventPage, EventQuery,
    MessageAttachments, OpenApprovals, OutgoingMessage, RawJson,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{Cancellation, Result, forward, spawn};

/// A link to a Gateway, which reconnects by itself.
#[derive(uniffi::Object)]
pub struct McpBridge {
    bridge: Bridge,
    _link: AbortOnDropHandle<()>,
}

impl McpBridge {
    pub(crate) fn start(bridge: Bridge) -> Result<Self> {
        let running = bridge.clone();
        Ok(Self {
            bridge,
            _link: spawn(async move { running.run(drop).await })?,
        })
    }
}

#[uniffi::export]
impl McpBridge {
    /// The conversations that changed last.
    #[uniffi::method(default(query = None))]
    pub async fn conversations(
        &self,
        query: Option<ConversationQuery>,
    ) -> Result<Vec<Conversation>> {
        forward!(bridge = self.bridge => bridge.conversations(&query.unwrap_or_default()).await)
    }

    /// One conversation.
    pub async fn conversation(&self, session_key: String) -> Result<Conversation> {
        forward!(bridge = self.bridge => bridge.conversation(&session_key).await)
    }

    /// A conversation's last messages, oldest first.
    #[uniffi::method(default(limit = None))]
    pub async fn messages(&self, session_key: String, limit: Option<u32>) -> Result<Vec<RawJson>> {
        forward!(bridge = self.bridge => bridge.messages(&session_key, limit).await)
    }

    /// What a message holds besides text.
    pub async fn attachments(
        &self,
        session_key: String,
        message_id: String,
    ) -> Result<MessageAttachments> {
        forward!(bridge = self.bridge => bridge.attachments(&session_key, &message_id, None).await)
    }

    /// Sends a message along the conversation's route.
    pub async fn send(&self, session_key: String, message: OutgoingMessage) -> Result<RawJson> {
        forward!(bridge = self.bridge => bridge.send(&session_key, &message).await)
    }

    /// Replaces the text of a sent message.
    pub async fn edit_message(
        &self,
        session_key: String,
        message_id: String,
        text: String,
    ) -> Result<RawJson> {
        forward!(bridge = self.bridge => {
            bridge.edit_message(&session_key, &message_id, &text).await
        })
    }

    /// Adds a reaction, or removes it.
    #[uniffi::method(default(remove = false))]
    pub async fn react(
        &self,
        session_key: String,
        message_id: String,
        emoji: String,
        remove: bool,
    ) -> Result<RawJson> {
        forward!(bridge = self.bridge => {
            bridge.react(&session_key, &message_id, &emoji, remove).await
        })
    }

    /// Deletes a message from the chat.
    pub async fn delete_message(&self, session_key: String, message_id: String) -> Result<RawJson> {
        forward!(bridge = self.bridge => bridge.delete_message(&session_key, &message_id).await)
    }

    /// The queued events, without waiting.
    #[uniffi::method(default(limit = None))]
    pub fn poll_events(&self, query: EventQuery, limit: Option<u32>) -> Result<EventPage> {
        Ok(self.bridge.poll_events(&query, limit)?)
    }

    /// The next events, however long they take. There are none once the bridge is shut down.
    #[uniffi::method(default(cancellation = None))]
    pub async fn follow_events(
        &self,
        query: EventQuery,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Option<EventPage>> {
        forward!(cancellation, bridge = self.bridge => Ok(bridge.follow_events(&query).await))
    }

    /// The approvals that wait for a decision.
    pub async fn open_approvals(&self) -> Result<OpenApprovals> {
        forward!(bridge = self.bridge => bridge.open_approvals().await)
    }

    /// Settles an approval.
    pub async fn respond(
        &self,
        kind: ApprovalKind,
        id: String,
        decision: Decision,
    ) -> Result<RawJson> {
        forward!(bridge = self.bridge => bridge.respond(kind, &id, decision).await)
    }

    /// Ends the link. Kotlin keeps the name `close` for freeing the object.
    pub fn shutdown(&self) {
        self.bridge.close();
    }
}
