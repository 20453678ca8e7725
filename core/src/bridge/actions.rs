//! Sends, edits, reacts to and deletes messages.
//! Whatever names a message goes to that message's own chat.

use std::time::Duration;

use serde_json::{Value, json};

use super::delivery::Delivery;
use super::{Bridge, Conversation, OutgoingMessage, wire};
use crate::base::text::{excerpt, non_blank};
use crate::{Error, ErrorKind, RawJson, RawObject, Result};

/// How long an interrupted change waits for the link to come back.
const RECONNECT_TIMEOUT_MS: u64 = 30_000;

/// Where a message is about to go.
pub(super) struct Destination {
    pub chat: Conversation,
    /// The channel's id for the message that is answered.
    pub reply_to_id: Option<String>,
}

impl Bridge {
    /// Sends a message, once even if the link is cut meanwhile.
    ///
    /// A reply goes to the chat of the message that it answers, and anything else along the
    /// session's route. The result holds the channel's `messageId`, and the recipient as `to`.
    pub async fn send(&self, session_key: &str, message: &OutgoingMessage) -> Result<RawJson> {
        let destination = self.destination(session_key, message).await?;
        self.send_to(&destination, message).await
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

    /// Where the message would go.
    /// Fails if it cannot be sent, or if that is not the chat that it expects.
    pub(super) async fn destination(
        &self,
        session_key: &str,
        message: &OutgoingMessage,
    ) -> Result<Destination> {
        message.check_not_empty()?;
        self.options().check_writable()?;
        let destination = match &message.reply_to {
            Some(id) => {
                let target = self.target(session_key, id).await?;
                Destination {
                    chat: target.chat,
                    reply_to_id: Some(target.channel_message_id),
                }
            }
            None => Destination {
                chat: self.conversation(session_key).await?,
                reply_to_id: None,
            },
        };
        if let Some(expected) = &message.expect_to
            && expected.trim() != destination.chat.to
        {
            return Err(unexpected_recipient(expected, &destination.chat));
        }
        Ok(destination)
    }

    pub(super) async fn send_to(
        &self,
        destination: &Destination,
        message: &OutgoingMessage,
    ) -> Result<RawJson> {
        let chat = &destination.chat;
        let mut params = json!({
            "to": chat.to,
            "threadId": chat.thread(),
            "message": message.text,
            "replyToId": destination.reply_to_id,
        });
        if let Some(file) = &message.attachment {
            params["buffer"] = file.checked_content()?.into();
            params["filename"] = json!(file.filename);
            params["contentType"] = json!(file.content_type);
        }
        let result = self.deliver("send", chat, params).await?;
        let mut result = RawObject::of(&result).with("to", &chat.to);
        let has_chosen_chat = message.reply_to.is_some() || message.expect_to.is_some();
        if chat.is_shared() && !has_chosen_chat {
            let note = format!(
                "Several chats can share this session. This went to {} on {}, its route now.",
                chat.to, chat.channel
            );
            result.set("note", &note);
        }
        Ok(RawJson::of(&result))
    }

    async fn act_on(
        &self,
        session_key: &str,
        message_id: &str,
        action: &str,
        mut params: Value,
    ) -> Result<RawJson> {
        self.options().check_writable()?;
        let target = self.target(session_key, message_id).await?;
        params["messageId"] = target.channel_message_id.into();
        self.act(&target.chat, action, params).await
    }

    /// Runs one of the channel's message actions in a chat.
    /// Unlike `send`, it does not move a session's route.
    pub(crate) async fn act(
        &self,
        chat: &Conversation,
        action: &str,
        mut params: Value,
    ) -> Result<RawJson> {
        params["to"] = json!(chat.to);
        let request = json!({
            "action": action,
            "params": params,
            "conversationReadOrigin": "direct-operator",
        });
        self.deliver("message.action", chat, request).await
    }

    /// Sends a request that changes a chat, and remembers the message that it made.
    async fn deliver(
        &self,
        method: &str,
        chat: &Conversation,
        mut params: Value,
    ) -> Result<RawJson> {
        let key = uuid::Uuid::new_v4().to_string();
        params["channel"] = json!(chat.channel);
        params["accountId"] = json!(chat.account_id);
        params["sessionKey"] = json!(non_blank(Some(&chat.session_key)));
        params["idempotencyKey"] = json!(key);
        self.shared.sent.lock().remember(&key, chat);
        let result = self.request_once(method, params).await?;
        let delivery: Delivery = wire::read(&result);
        delivery.check()?;
        let mut sent = self.shared.sent.lock();
        sent.set_channel_id(&key, delivery.message_id);
        Ok(result)
    }

    /// Repeats a request with an idempotency key after a reconnect.
    ///
    /// The Gateway forgets its keys when it restarts, so the request is not repeated then.
    pub(super) async fn request_once(&self, method: &str, params: Value) -> Result<RawJson> {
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

fn unexpected_recipient(expected: &str, chat: &Conversation) -> Error {
    let expected = excerpt(expected, 200);
    let actual = &chat.to;
    let message = format!("Nothing was sent: it would go to {actual}, and not to \"{expected}\".");
    Error::new(ErrorKind::Conflict, message)
        .with_hint("To reach that chat, send this as a reply to one of its messages.")
}

fn outcome_unknown() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "The Gateway went away before it answered, so this may or may not have reached the chat. \
         It was not repeated.",
    )
    .with_hint("Read the conversation before you try again.")
}
