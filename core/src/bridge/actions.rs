//! Sends, edits, reacts to and deletes messages, always along a conversation's stored route.

use std::collections::VecDeque;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::conversations::{MAX_MESSAGES, no_such_message};
use super::{Bridge, Conversation};
use crate::base::json::text_of;
use crate::base::text::excerpt;
use crate::{Error, ErrorKind, RawJson, Result};

const MAX_ATTACHMENT_BYTES: usize = 10 << 20;
const SENT_REMEMBERED: usize = 1000;
/// How long an interrupted change waits for the link to come back.
const RECONNECT_PATIENCE: Duration = Duration::from_secs(30);

/// The last messages sent. Their copies in the transcript have the idempotency key, and lack the channel's id.
pub(super) type Sent = VecDeque<SentMessage>;

pub(super) struct SentMessage {
    key: String,
    id: String,
    session_key: String,
}

fn channel_id_of(message: &Value) -> Option<&str> {
    text_of(&message["__openclaw"]["transport"]["messageId"])
}

/// A message to send.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct OutgoingMessage {
    /// Its text, or a file's caption.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub text: String,
    /// The id of the message that it answers.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reply_to: Option<String>,
    /// A file to send with it.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub attachment: Option<Attachment>,
}

/// A file, given as content.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Attachment {
    /// Its name.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub filename: String,
    /// Its media type.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub content_type: Option<String>,
    /// Its bytes in base64, up to 10 MiB of them.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub base64: String,
}

impl Attachment {
    fn checked_content(&self) -> Result<String> {
        let encoded: String = self.base64.split_whitespace().collect();
        match BASE64_STANDARD.decode(&encoded).map(|bytes| bytes.len()) {
            _ if self.filename.trim().is_empty() => {
                Err(Error::invalid_input("An attachment needs a filename."))
            }
            Ok(1..=MAX_ATTACHMENT_BYTES) => Ok(encoded),
            Ok(0) | Err(_) => Err(Error::invalid_input(
                "An attachment's content must be base64, and not empty.",
            )),
            Ok(_) => Err(Error::new(
                ErrorKind::LimitExceeded,
                format!(
                    "The attachment is past the limit of {} MiB.",
                    MAX_ATTACHMENT_BYTES >> 20
                ),
            )),
        }
    }
}

impl Bridge {
    /// Sends a message, once even if the link is cut meanwhile. The result holds the channel's `messageId`.
    pub async fn send(&self, session_key: &str, message: &OutgoingMessage) -> Result<RawJson> {
        if message.text.trim().is_empty() && message.attachment.is_none() {
            return Err(Error::invalid_input(
                "A message needs text or an attachment.",
            ));
        }
        let route = self.writable(session_key).await?;
        let mut params =
            json!({"to": route.to, "threadId": route.thread(), "message": message.text});
        if let Some(id) = &message.reply_to {
            params["replyToId"] = self.channel_id(&route, id).await?.into();
        }
        if let Some(file) = &message.attachment {
            (params["buffer"], params["filename"], params["contentType"]) = (
                file.checked_content()?.into(),
                json!(file.filename),
                json!(file.content_type),
            );
        }
        self.change("send", &route, params).await
    }

    /// Replaces the text of a message that the Gateway's account sent.
    pub async fn edit_message(
        &self,
        session_key: &str,
        message_id: &str,
        text: &str,
    ) -> Result<RawJson> {
        self.act_on(session_key, message_id, "edit", json!({"message": text}))
            .await
    }

    /// Adds a reaction to a message, or removes it.
    pub async fn react(
        &self,
        session_key: &str,
        message_id: &str,
        emoji: &str,
        remove: bool,
    ) -> Result<RawJson> {
        self.act_on(
            session_key,
            message_id,
            "react",
            json!({"emoji": emoji, "remove": remove}),
        )
        .await
    }

    /// Deletes a message from the chat. The transcript keeps it.
    pub async fn delete_message(&self, session_key: &str, message_id: &str) -> Result<RawJson> {
        self.act_on(session_key, message_id, "delete", json!({}))
            .await
    }

    pub(crate) async fn writable(&self, session_key: &str) -> Result<Conversation> {
        self.0.options.check_writable()?;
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
        params["messageId"] = self.channel_id(&route, message_id).await?.into();
        self.act(&route, action, params).await
    }

    pub(crate) async fn act(
        &self,
        route: &Conversation,
        action: &str,
        mut params: Value,
    ) -> Result<RawJson> {
        params["to"] = route.to.clone().into();
        self.change(
            "message.action",
            route,
            json!({"action": action, "params": params, "conversationReadOrigin": "direct-operator"}),
        )
        .await
    }

    /// The channel's own id for a message that is named by that or by its id in the transcript.
    async fn channel_id(&self, route: &Conversation, id: &str) -> Result<String> {
        let id = id.trim();
        let Some(message) = self.message(&route.session_key, id, MAX_MESSAGES).await? else {
            let is_own = !id.is_empty()
                && uuid::Uuid::try_parse(id).is_err()
                && self.has_channel_id(route, id).await?;
            return is_own.then(|| id.into()).ok_or_else(|| no_such_message(id));
        };
        let message = message.to_value();
        let own = || {
            self.0
                .sent
                .lock()
                .iter()
                .find(|sent| message["idempotencyKey"] == sent.key)
                .map(|sent| sent.id.clone())
        };
        channel_id_of(&message)
            .map(Into::into)
            .or_else(own)
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Unsupported,
                    "The Gateway keeps no channel id for that message, as for an agent's reply.",
                )
                .with_hint(
                    "Use the id of an inbound message, or the messageId that sending returned.",
                )
            })
    }

    /// A channel's ids count within a chat, so one of a thread could name a message of another.
    async fn has_channel_id(&self, route: &Conversation, id: &str) -> Result<bool> {
        if route.thread_id.is_none()
            || self
                .0
                .sent
                .lock()
                .iter()
                .any(|sent| sent.id == id && sent.session_key == route.session_key)
        {
            return Ok(true);
        }
        let recent = self
            .messages(&route.session_key, Some(MAX_MESSAGES))
            .await?;
        Ok(recent
            .iter()
            .any(|message| channel_id_of(&message.to_value()) == Some(id)))
    }

    /// The Gateway does a request with the same key only once, for as long as it runs.
    async fn change(
        &self,
        method: &str,
        route: &Conversation,
        mut params: Value,
    ) -> Result<RawJson> {
        let key = uuid::Uuid::new_v4().to_string();
        (params["channel"], params["accountId"]) = (json!(route.channel), json!(route.account_id));
        (params["sessionKey"], params["idempotencyKey"]) = (json!(route.session_key), json!(key));
        let (mut session, deadline) = (
            self.session().await?,
            self.now() + RECONNECT_PATIENCE.as_millis() as u64,
        );
        let result = loop {
            match session.request(method, params.clone()).await {
                Err(lost) if lost.kind() == ErrorKind::Unavailable => {
                    let next = self
                        .session_other_than(
                            Some(&session),
                            Duration::from_millis(deadline.saturating_sub(self.now())),
                        )
                        .await
                        .ok();
                    session = next.filter(|next| next.hello().boot_id == session.hello().boot_id).ok_or_else(|| {
                        Error::new(ErrorKind::Unavailable, "The Gateway went away before it answered, so this may or may not have reached the chat. It was not repeated.")
                            .with_hint("Read the conversation before you try again.")
                    })?;
                }
                outcome => break outcome?,
            }
        };
        let fields = result.to_value();
        if fields["ok"] == false {
            let reason = ["error", "reason", "hint", "warning", "message"]
                .iter()
                .find_map(|key| text_of(&fields[key]))
                .unwrap_or("it gave no reason");
            return Err(Error::new(
                ErrorKind::Protocol,
                format!(
                    "The channel refused: {}",
                    excerpt(&crate::base::text::without_secrets(reason), 500)
                ),
            ));
        }
        let mut sent = self.0.sent.lock();
        sent.extend(text_of(&fields["messageId"]).map(|id| SentMessage {
            key,
            id: id.into(),
            session_key: route.session_key.clone(),
        }));
        if sent.len() > SENT_REMEMBERED {
            sent.pop_front();
        }
        Ok(result)
    }
}
