//! The methods of a bridge.

use openclaw_mcp_core::{
    AgentAnswer, AgentQuestion, ApprovalKind, Bridge, ChatAnswer, ChatQuestion, Conversation,
    ConversationQuery, Decision, EventPage, EventQuery, LinkStatus, MessageAttachments,
    MessagePage, MessageQuery, NewChat, OpenApprovals, OutgoingMessage, RawJson, ReceivedFile,
    SearchQuery, SearchResults, WaitedEvent,
};

use crate::table::table;

table!((bridge: Bridge, _) {
    /// The conversations that changed last.
    conversations(query: Option<ConversationQuery>) -> Vec<Conversation> {
        bridge.conversations(&query.unwrap_or_default()).await?
    }

    /// One conversation.
    conversation(session_key: String) -> Conversation {
        bridge.conversation(&session_key).await?
    }

    /// A conversation's last messages, oldest first.
    messages(session_key: String, limit: Option<u32>) -> Vec<RawJson> {
        bridge.messages(&session_key, limit).await?
    }

    /// What a message holds besides text.
    attachments(session_key: String, message_id: String) -> MessageAttachments {
        bridge.attachments(&session_key, &message_id, None).await?
    }

    /// Sends a message along the conversation's route.
    send(session_key: String, message: OutgoingMessage) -> RawJson {
        bridge.send(&session_key, &message).await?
    }

    /// Replaces the text of a sent message.
    edit_message(session_key: String, message_id: String, text: String) -> RawJson {
        bridge.edit_message(&session_key, &message_id, &text).await?
    }

    /// Adds a reaction, or removes it.
    react(session_key: String, message_id: String, emoji: String, remove: Option<bool>) -> RawJson {
        bridge.react(&session_key, &message_id, &emoji, remove.unwrap_or_default()).await?
    }

    /// Deletes a message from the chat.
    delete_message(session_key: String, message_id: String) -> RawJson {
        bridge.delete_message(&session_key, &message_id).await?
    }

    /// The queued events, without waiting.
    poll_events(query: Option<EventQuery>, limit: Option<u32>) -> EventPage {
        bridge.poll_events(&query.unwrap_or_default(), limit)?
    }

    /// The next events, however long they take. Null once the bridge is closed.
    follow_events(query: Option<EventQuery>) -> Option<EventPage> {
        bridge.follow_events(&query.unwrap_or_default()).await
    }

    /// The approvals that wait for a decision.
    open_approvals() -> OpenApprovals {
        bridge.open_approvals().await?
    }

    /// Settles an approval.
    respond(kind: ApprovalKind, id: String, decision: Decision) -> RawJson {
        bridge.respond(kind, &id, decision).await?
    }

    /// The state of the link now.
    link_status() -> LinkStatus {
        bridge.link_status()
    }

    /// The link's state once it is past this revision. There is none after `closed`.
    follow_link(after_revision: Option<u64>) -> Option<LinkStatus> {
        bridge.follow_link(after_revision).await
    }

    /// Tries to connect now. If the link is up, checks that the Gateway still answers.
    retry_link() -> () {
        bridge.retry_link()
    }

    /// A conversation's last messages, or those before one of them.
    message_page(session_key: String, query: Option<MessageQuery>) -> MessagePage {
        bridge.message_page(&session_key, &query.unwrap_or_default()).await?
    }

    /// Searches the messages of every session that this bridge may read.
    search(query: SearchQuery) -> SearchResults {
        bridge.search(&query).await?
    }

    /// The files that came with a message.
    files(session_key: String, message_id: String) -> Vec<ReceivedFile> {
        bridge.files(&session_key, &message_id).await?
    }

    /// Marks a conversation as read, for all of the Gateway's clients.
    mark_read(session_key: String) -> Conversation {
        bridge.mark_read(&session_key).await?
    }

    /// Sends a message, and waits for the next one that a user writes in that chat.
    ask(session_key: String, question: ChatQuestion) -> ChatAnswer {
        bridge.ask(&session_key, &question).await?
    }

    /// Writes to any recipient on a channel, if the options allow new chats.
    start_chat(chat: NewChat) -> RawJson {
        bridge.start_chat(&chat).await?
    }

    /// Asks the Gateway's agent, if the options allow that.
    ask_agent(question: AgentQuestion) -> AgentAnswer {
        bridge.ask_agent(&question).await?
    }

    /// The next event, waited for up to the timeout.
    wait_for_event(query: Option<EventQuery>, timeout_ms: Option<u32>) -> WaitedEvent {
        bridge.wait_for_event(&query.unwrap_or_default(), timeout_ms).await?
    }

    /// The cursor of the newest event, or 0.
    last_cursor() -> u64 {
        bridge.last_cursor()
    }

    /// Ends the link.
    close() -> () {
        bridge.close()
    }
});
