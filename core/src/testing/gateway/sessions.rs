//! The fake Gateway's sessions, and the methods that read and change them.

use indexmap::IndexMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::base::text::excerpt;

/// A message from a chat.
#[derive(Clone, Default)]
pub struct Inbound {
    pub session_key: String,
    /// A message without a channel gives its session no route.
    pub channel: Option<String>,
    /// The chat's address.
    pub to: String,
    /// `direct` or `group`.
    pub kind: String,
    /// The id by which OpenClaw knows the chat.
    pub peer_id: String,
    pub sender_id: String,
    pub thread_id: Option<String>,
    pub text: String,
    pub is_from_owner: bool,
    /// The channel's id for the message. By default, it is the message's number in the transcript.
    pub channel_message_id: Option<String>,
    /// The entries of the message's `media`.
    pub media: Vec<Value>,
    /// Whether the route stays as it is, as it does for a message that waited for the agent's turn
    /// to end.
    pub keeps_route: bool,
}

impl Inbound {
    /// The key of the session that all direct chats share by default.
    pub const SHARED_SESSION: &str = "agent:main:main";

    /// A person's message in the session that all direct chats share.
    pub fn direct(channel: &str, sender_id: &str, text: &str) -> Self {
        Self {
            session_key: Self::SHARED_SESSION.into(),
            channel: Some(channel.into()),
            to: format!("{channel}:{sender_id}"),
            kind: "direct".into(),
            peer_id: sender_id.into(),
            sender_id: sender_id.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    /// A message in the chat that the key names: `agent:main:<channel>:<kind>:<peer>`, perhaps with
    /// `:topic:<thread>` after it. A session with any other key has no route.
    pub fn in_session(session_key: &str, text: &str) -> Self {
        let parts: Vec<_> = session_key.split(':').collect();
        let mut message = match parts[..] {
            ["agent", _, channel, kind, peer_id, ..] => Self {
                kind: kind.into(),
                thread_id: parts.get(6).map(ToString::to_string),
                ..Self::direct(channel, peer_id, text)
            },
            _ => Self::default(),
        };
        message.session_key = session_key.into();
        message.text = text.into();
        message
    }

    fn conversation_ref(&self) -> String {
        let thread = self.thread_id.as_deref().unwrap_or_default();
        let identity = json!([self.channel, "default", self.kind, self.peer_id, "", thread]);
        let hash = Sha256::digest(identity.to_string());
        format!("conv_{}", hex::encode(&hash[..16]))
    }
}

#[derive(Default)]
struct Session {
    /// The `deliveryContext`, or null.
    route: Value,
    origin: Value,
    is_unread: bool,
    messages: Vec<Value>,
}

impl Session {
    fn row(&self, key: &str) -> Value {
        let last = self.messages.last();
        let last_text = last.and_then(|last| last["content"].as_str());
        json!({
            "key": key,
            "lastChannel": self.route["channel"],
            "lastTo": self.route["to"],
            "lastThreadId": self.route["threadId"],
            "origin": self.origin,
            "unread": self.is_unread,
            "lastMessagePreview": last_text.map(|text| excerpt(text, 100)),
            "updatedAt": last.map(|last| &last["timestamp"]),
        })
    }

    /// Up to `limit` messages, without the newest `offset`.
    fn page(&self, offset: usize, limit: usize) -> Value {
        let end = self.messages.len().saturating_sub(offset);
        let start = end.saturating_sub(limit);
        json!({
            "messages": self.messages[start..end],
            "hasMore": start > 0,
            "nextOffset": offset + limit,
        })
    }
}

#[derive(Default)]
pub(super) struct Sessions {
    /// The session that changed last comes first.
    by_key: IndexMap<String, Session>,
}

impl Sessions {
    fn bring_to_front(&mut self, key: &str) -> &mut Session {
        let session = self.by_key.shift_remove(key).unwrap_or_default();
        self.by_key.shift_insert(0, key.into(), session);
        &mut self.by_key[0]
    }

    /// Stores a message from a chat, and gives the payload of its event.
    pub(super) fn receive(&mut self, inbound: &Inbound, time_ms: u64) -> Value {
        let session = self.bring_to_front(&inbound.session_key);
        session.is_unread = true;
        if inbound.channel.is_some() && !inbound.keeps_route {
            session.route = json!({
                "channel": inbound.channel,
                "to": inbound.to,
                "threadId": inbound.thread_id,
            });
            session.origin = json!({"from": inbound.peer_id, "to": inbound.to});
        }
        let number = (session.messages.len() + 1).to_string();
        let message = json!({
            "role": "user",
            "content": inbound.text,
            "__openclaw": {
                "senderId": inbound.sender_id,
                "senderIsOwner": inbound.is_from_owner,
                "media": inbound.media,
                "transport": {
                    "channel": inbound.channel,
                    "conversationRef": inbound.conversation_ref(),
                    "messageId": inbound.channel_message_id.as_ref().unwrap_or(&number),
                    "threadId": inbound.thread_id,
                },
            },
        });
        self.append(&inbound.session_key, message, time_ms)
    }

    /// Stores the copy of a `send`, which moves the session's route.
    /// Gives the payload of its event.
    pub(super) fn mirror(&mut self, params: &Value, time_ms: u64) -> Value {
        let key = params["sessionKey"].as_str();
        let key = key.unwrap_or(Inbound::SHARED_SESSION);
        let session = self.bring_to_front(key);
        session.route = params.clone();
        session.origin = json!({"from": params["to"], "to": params["to"]});
        let message = json!({
            "role": "assistant",
            "content": [{"type": "text", "text": params["message"]}],
            "idempotencyKey": params["idempotencyKey"],
        });
        self.append(key, message, time_ms)
    }

    /// Stores any message, and gives the payload of its event.
    pub(super) fn append(&mut self, key: &str, mut message: Value, time_ms: u64) -> Value {
        let session = self.bring_to_front(key);
        let id = uuid::Uuid::new_v4().to_string();
        let seq = session.messages.len() + 1;
        message["timestamp"] = time_ms.into();
        message["__openclaw"]["id"] = json!(id);
        message["__openclaw"]["seq"] = seq.into();
        session.messages.push(message.clone());
        let mut payload = session.row(key);
        payload["sessionKey"] = key.into();
        payload["messageId"] = id.into();
        payload["messageSeq"] = seq.into();
        payload["senderIsOwner"] = message["__openclaw"]["senderIsOwner"].clone();
        payload["message"] = message;
        payload
    }

    /// `None` for a method that is not about sessions.
    pub(super) fn answer(&mut self, method: &str, params: &Value) -> Option<Value> {
        let key = params["key"].as_str().or(params["sessionKey"].as_str());
        let key = key.unwrap_or_default();
        let offset = params["offset"].as_u64().unwrap_or(0) as usize;
        let limit = params["limit"].as_u64().unwrap_or(0) as usize;
        let session = self.by_key.get(key);
        Some(match method {
            "sessions.subscribe" => json!({}),
            "sessions.describe" => json!({"session": session.map(|session| session.row(key))}),
            "sessions.get" | "chat.history" => match session {
                Some(session) => session.page(offset, limit),
                None => json!({"messages": []}),
            },
            "chat.message.get" => {
                let mut messages = session.into_iter().flat_map(|session| &session.messages);
                let found = messages.find(|one| one["__openclaw"]["id"] == params["messageId"]);
                json!({"ok": found.is_some(), "message": found})
            }
            "sessions.list" => self.list(offset, limit),
            "sessions.search" => self.search(params, limit),
            // Like the real Gateway, this creates a session that does not exist.
            "sessions.patch" => {
                self.bring_to_front(key).is_unread = params["unread"] == true;
                json!({"ok": true})
            }
            _ => return None,
        })
    }

    fn list(&self, offset: usize, limit: usize) -> Value {
        let page = self.by_key.iter().skip(offset).take(limit);
        let rows: Vec<_> = page.map(|(key, session)| session.row(key)).collect();
        json!({
            "sessions": rows,
            "nextOffset": offset + limit,
            "hasMore": offset + limit < self.by_key.len(),
        })
    }

    /// Finds the users' messages that hold the query.
    fn search(&self, params: &Value, limit: usize) -> Value {
        let query = params["query"].as_str().unwrap();
        let wanted_keys = params["sessionKeys"].as_array();
        let mut results = Vec::new();
        for (key, session) in &self.by_key {
            if wanted_keys.is_some_and(|keys| !keys.contains(&json!(key))) {
                continue;
            }
            for message in &session.messages {
                let text = message["content"].as_str().unwrap_or_default();
                if text.contains(query) {
                    let id = &message["__openclaw"]["id"];
                    results.push(json!({"sessionKey": key, "messageId": id, "snippet": text}));
                }
            }
        }
        let truncated = results.len() > limit;
        results.truncate(limit);
        json!({"results": results, "truncated": truncated})
    }
}
