//! A Gateway's conversations.

use std::sync::Arc;

use openclaw_mcp_core::{
    AgentAnswer, AgentQuestion, ApprovalKind, Bridge, ChatAnswer, ChatQuestion, Conversation,
    ConversationQuery, Decision, EventPage, EventQuery, LinkStatus, MessageAttachments,
    MessagePage, MessageQuery, NewChat, OpenApprovals, OutgoingMessage, RawJson, ReceivedFile,
    SearchQuery, SearchResults, WaitedEvent,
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
        Ok(Self {
            bridge: bridge.clone(),
            // The app follows the link's status, which says all that these reports do.
            _link: spawn(async move { bridge.run(drop).await })?,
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

    /// The state of the link now.
    pub fn link_status(&self) -> LinkStatus {
        self.bridge.link_status()
    }

    /// The link's state once it is past this revision. There is none after `closed`.
    #[uniffi::method(default(after_revision = None, cancellation = None))]
    pub async fn follow_link(
        &self,
        after_revision: Option<u64>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Option<LinkStatus>> {
        forward!(cancellation, bridge = self.bridge => Ok(bridge.follow_link(after_revision).await))
    }

    /// Tries to connect now. If the link is up, checks that the Gateway still answers.
    pub fn retry_link(&self) {
        self.bridge.retry_link();
    }

    /// A conversation's last messages, or those before one of them.
    #[uniffi::method(default(query = None))]
    pub async fn message_page(
        &self,
        session_key: String,
        query: Option<MessageQuery>,
    ) -> Result<MessagePage> {
        forward!(bridge = self.bridge => {
            bridge.message_page(&session_key, &query.unwrap_or_default()).await
        })
    }

    /// Searches the messages of every session that this bridge may read.
    pub async fn search(&self, query: SearchQuery) -> Result<SearchResults> {
        forward!(bridge = self.bridge => bridge.search(&query).await)
    }

    /// The files that came with a message.
    #[uniffi::method(default(cancellation = None))]
    pub async fn files(
        &self,
        session_key: String,
        message_id: String,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<Vec<ReceivedFile>> {
        forward!(cancellation, bridge = self.bridge => {
            bridge.files(&session_key, &message_id).await
        })
    }

    /// Marks a conversation as read, for all of the Gateway's clients.
    pub async fn mark_read(&self, session_key: String) -> Result<Conversation> {
        forward!(bridge = self.bridge => bridge.mark_read(&session_key).await)
    }

    /// Sends a message, and waits for the next one that a user writes in that chat.
    #[uniffi::method(default(cancellation = None))]
    pub async fn ask(
        &self,
        session_key: String,
        question: ChatQuestion,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<ChatAnswer> {
        forward!(cancellation, bridge = self.bridge => bridge.ask(&session_key, &question).await)
    }

    /// Writes to any recipient on a channel, if the options allow new chats.
    pub async fn start_chat(&self, chat: NewChat) -> Result<RawJson> {
        forward!(bridge = self.bridge => bridge.start_chat(&chat).await)
    }

    /// Asks the Gateway's agent, if the options allow that.
    #[uniffi::method(default(cancellation = None))]
    pub async fn ask_agent(
        &self,
        question: AgentQuestion,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<AgentAnswer> {
        forward!(cancellation, bridge = self.bridge => bridge.ask_agent(&question).await)
    }

    /// The next event, waited for up to the timeout.
    #[uniffi::method(default(query = None, timeout_ms = None, cancellation = None))]
    pub async fn wait_for_event(
        &self,
        query: Option<EventQuery>,
        timeout_ms: Option<u32>,
        cancellation: Option<Arc<Cancellation>>,
    ) -> Result<WaitedEvent> {
        forward!(cancellation, bridge = self.bridge => {
            bridge.wait_for_event(&query.unwrap_or_default(), timeout_ms).await
        })
    }

    /// The cursor of the newest event, or 0.
    pub fn last_cursor(&self) -> u64 {
        self.bridge.last_cursor()
    }

    /// Ends the link. Kotlin keeps the name `close` for freeing the object.
    pub fn shutdown(&self) {
        self.bridge.close();
    }
}
