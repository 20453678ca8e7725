//! Finds the chat that holds a message, so that a reply, an edit, a reaction or a deletion reaches
//! no other chat.

use super::messages::{MAX_MESSAGES, no_such_message};
use super::recipient::SessionChats;
use super::wire::Message;
use super::{Bridge, Conversation};
use crate::base::text::excerpt;
use crate::ports::MessageOrigin;
use crate::{Error, ErrorKind, Result};

/// A message as its channel knows it.
pub(super) struct Target {
    pub chat: Conversation,
    pub channel_message_id: String,
}

impl Bridge {
    /// `id` is the message's id in the transcript, or the channel's own id for it.
    pub(super) async fn target(&self, session_key: &str, id: &str) -> Result<Target> {
        let id = id.trim();
        let session = self.readable_session(session_key).await?;
        if id.is_empty() {
            return Err(no_such_message(id));
        }
        let target = match self.find_message(&session.key, id, MAX_MESSAGES).await? {
            Some(message) if self.admits_stored(&session, &message.fields) => {
                self.target_of_stored(&session, &message.fields)?
            }
            Some(_) => return Err(no_such_message(id)),
            None if uuid::Uuid::try_parse(id).is_ok() => return Err(no_such_message(id)),
            None => Target {
                chat: self.chat_with_channel_id(&session, id).await?,
                channel_message_id: id.into(),
            },
        };
        if !self.options().admits_channel(Some(&target.chat.channel)) {
            return Err(no_such_message(id));
        }
        Ok(target)
    }

    fn target_of_stored(&self, session: &SessionChats, message: &Message) -> Result<Target> {
        let Some(channel_message_id) = self.channel_id_of(message) else {
            return Err(no_channel_id());
        };
        let chat = self.chat_of_stored(session, message);
        Ok(Target {
            chat: chat.ok_or_else(|| unknown_chat(message))?,
            channel_message_id,
        })
    }

    fn channel_id_of(&self, message: &Message) -> Option<String> {
        if let Some(id) = message.channel_message_id() {
            return Some(id.into());
        }
        let key = message.idempotency_key.as_deref()?;
        let sent = self.shared.sent.lock();
        sent.with_key(key)?.channel_message_id.clone()
    }

    fn chat_of_stored(&self, session: &SessionChats, message: &Message) -> Option<Conversation> {
        match self.recipient_of_own(message.idempotency_key.as_deref()) {
            Some(mut chat) => {
                // The first message to a new recipient was sent without a session.
                chat.session_key.clone_from(&session.key);
                Some(chat)
            }
            None => session.chat_of(&message.origin()),
        }
    }

    /// A channel counts its ids within each chat, so one id can name a message in several.
    async fn chat_with_channel_id(&self, session: &SessionChats, id: &str) -> Result<Conversation> {
        let mut chats = self.shared.sent.lock().chats_with_id(&session.key, id);
        // In one chat's own session, every id is that chat's.
        // A thread shares its ids with the chat's other threads.
        if let Some(route) = &session.route
            && !route.is_shared()
            && (route.thread_id.is_none() || !chats.is_empty())
        {
            return Ok(chats.pop().unwrap_or_else(|| route.clone()));
        }
        for message in self.last_messages(&session.key, MAX_MESSAGES).await? {
            let message = &message.fields;
            if self.channel_id_of(message).as_deref() == Some(id)
                && self.admits_stored(session, message)
            {
                let chat = self.chat_of_stored(session, message);
                chats.push(chat.ok_or_else(|| unknown_chat(message))?);
            }
        }
        let Some(chat) = chats.pop() else {
            return Err(no_such_message(id).with_hint(
                "Use the message's id in the transcript, which reading the conversation gives.",
            ));
        };
        if chats.iter().any(|other| !other.is_same_chat(&chat)) {
            return Err(ambiguous_id(id));
        }
        Ok(chat)
    }
}

fn no_channel_id() -> Error {
    Error::new(
        ErrorKind::Unsupported,
        "The Gateway keeps no channel id for that message, as for an agent's reply.",
    )
    .with_hint("Use the id of an inbound message, or the messageId that sending returned.")
}

fn unknown_chat(message: &Message) -> Error {
    if let MessageOrigin::Gateway = message.origin() {
        return Error::new(ErrorKind::Unsupported, "That message came from no chat.");
    }
    Error::new(
        ErrorKind::Unsupported,
        "Several chats can share this session, and the Gateway does not say which one holds \
         that message. Nothing was done.",
    )
    .with_hint(
        "To give each chat a session of its own, set session.dmScope to \"per-channel-peer\" \
         in the Gateway's config.",
    )
}

fn ambiguous_id(id: &str) -> Error {
    let id = excerpt(id, 200);
    let message = format!("Several chats of this session have a message with the id {id}.");
    Error::new(ErrorKind::Conflict, message)
        .with_hint("Use the message's id in the transcript, which reading the conversation gives.")
}
