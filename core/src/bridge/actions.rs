//! Sends, edits, reacts to and deletes messages, always along a conversation's stored route.

use std::time::Duration;

use serde_json::{Value, json};

use super::messages::{MAX_MESSAGES, no_such_message};
use super::sent::SentMessage;
use super::wire::{self, Delivery};
use super::{Bridge, Conversation, OutgoingMessage};
use crate::base::text::{excerpt, without_secrets};
use crate::{Error, ErrorKind, RawJson, Result};

/// How long an interrupted change waits for the link to come back.
const RECONNECT_TIMEOUT_MS: u64 = 30_000;

impl Bridge {
    /// Sends a message, once even if the link is cut meanwhile. The result holds the channel's `messageId`.
    pub async fn send(&self, session_key: &str, message: &OutgoingMessage) -> Result<RawJson> {
        message.check_not_empty()?;
        let route = self.writable(session_key).await?;
        let mut params = json!({
            "to": route.to,
            "threadId": route.thread(),
            "message": message.text,
        });
        if let Some(id) = &message.reply_to {
            params["replyToId"] = self.channel_message_id(&route, id).await?.into();
        }
        if let Some(file) = &message.attachment {
            params["buffer"] = file.checked_content()?.into();
            params["filename"] = json!(file.filename);
            params["contentType"] = json!(file.content_type);
        }
        self.deliver("send", &route, params).await
    }

    /// Replaces the text of a message that the Gateway's account sent.
    pub async fn edit_message(
        &self,
        session_key: &str,
        message_id: &str,
        text: &str,
    ) -> Result<RawJson> {
        let params = json!({"message": text});
        self.act_on(session_key, message_id, "edit", params).await
    }

    /// Adds a reaction to a message, or removes it.
    pub async fn react(
        &self,
        session_key: &str,
        message_id: &str,
        emoji: &str,
        remove: bool,
    ) -> Result<RawJson> {
        let params = json!({"emoji": emoji, "remove": remove});
        self.act_on(session_key, message_id, "react", params).await
    }

    /// Deletes a message from the chat. The transcript keeps it.
    pub async fn delete_message(&self, session_key: &str, message_id: &str) -> Result<RawJson> {
        self.act_on(session_key, message_id, "delete", json!({}))
            .await
    }

    /// The conversation, if this bridge may write to it.
    pub(crate) async fn writable(&self, session_key: &str) -> Result<Conversation> {
        self.options().check_writable()?;
        self.conversation(session_key).await
    }

    async fn act_on(
        &self,
        session_key: &str,
        message_id: &str,
        action: &str,
        mut params: Value,
    ) -> Result<RawJson> {
        let route = self.writable(session_key).await?;
        params["messageId"] = self.channel_message_id(&route, message_id).await?.into();
        self.act(&route, action, params).await
    }

    /// Runs one of the channel's message actions in a chat.
    pub(crate) async fn act(
        &self,
        route: &Conversation,
        action: &str,
        mut params: Value,
    ) -> Result<RawJson> {
        params["to"] = json!(route.to);
        let request = json!({
            "action": action,
            "params": params,
            "conversationReadOrigin": "direct-operator",
        });
        self.deliver("message.action", route, request).await
    }

    /// The channel's own id for a message. `id` is either that or the message's id in the transcript.
    async fn channel_message_id(&self, route: &Conversation, id: &str) -> Result<String> {
        let id = id.trim();
        let found = self.find_message(&route.session_key, id, MAX_MESSAGES);
        let Some(message) = found.await? else {
            let is_transcript_id = uuid::Uuid::try_parse(id).is_ok();
            if id.is_empty() || is_transcript_id || !self.is_in_thread(route, id).await? {
                return Err(no_such_message(id));
            }
            return Ok(id.into());
        };
        if let Some(id) = message.fields.channel_message_id() {
            return Ok(id.into());
        }
        if let Some(key) = &message.fields.idempotency_key
            && let Some(sent) = self.shared.sent.lock().with_key(key)
        {
            return Ok(sent.channel_message_id.clone());
        }
        Err(Error::new(
            ErrorKind::Unsupported,
            "The Gateway keeps no channel id for that message, as for an agent's reply.",
        )
        .with_hint("Use the id of an inbound message, or the messageId that sending returned."))
    }

    /// A channel's ids count within a chat, so an id could name a message of another thread.
    async fn is_in_thread(&self, route: &Conversation, channel_message_id: &str) -> Result<bool> {
        let key = &route.session_key;
        if route.thread_id.is_none() || self.shared.sent.lock().has(key, channel_message_id) {
            return Ok(true);
        }
        let recent = self.last_messages(key, MAX_MESSAGES).await?;
        Ok(recent
            .iter()
            .any(|message| message.fields.channel_message_id() == Some(channel_message_id)))
    }

    /// Sends a request that changes a chat, and remembers the message that it made.
    async fn deliver(
        &self,
        method: &str,
        route: &Conversation,
        mut params: Value,
    ) -> Result<RawJson> {
        let idempotency_key = uuid::Uuid::new_v4().to_string();
        params["channel"] = json!(route.channel);
        params["accountId"] = json!(route.account_id);
        params["sessionKey"] = json!(route.session_key);
        params["idempotencyKey"] = json!(idempotency_key);
        let result = self.request_once(method, params).await?;
        let delivery: Delivery = wire::read(&result);
        if let Some(reason) = delivery.failure() {
            let reason = excerpt(&without_secrets(reason), 500);
            let message = format!("The channel refused: {reason}");
            return Err(Error::new(ErrorKind::Protocol, message));
        }
        if let Some(channel_message_id) = delivery.message_id {
            self.shared.sent.lock().remember(SentMessage {
                idempotency_key,
                channel_message_id,
                session_key: route.session_key.clone(),
            });
        }
        Ok(result)
    }

    /// Repeats a request with an idempotency key after a reconnect.
    ///
    /// The Gateway forgets its keys when it restarts, so the request is not repeated then.
    async fn request_once(&self, method: &str, params: Value) -> Result<RawJson> {
        let mut session = self.session().await?;
        let deadline_ms = self.now_ms() + RECONNECT_TIMEOUT_MS;
        loop {
            match session.request(method, params.clone()).await {
                Err(lost) if lost.kind() == ErrorKind::Unavailable => {}
                outcome => return outcome,
            }
            let time_left = Duration::from_millis(deadline_ms.saturating_sub(self.now_ms()));
            session = match self.session_after(&session, time_left).await {
                Ok(next) if next.hello().boot_id == session.hello().boot_id => next,
                _ => return Err(outcome_unknown()),
            };
            tracing::debug!(method, "repeating a request after a reconnect");
        }
    }
}

fn outcome_unknown() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "The Gateway went away before it answered, so this may or may not have reached the chat. \
         It was not repeated.",
    )
    .with_hint("Read the conversation before you try again.")
}
