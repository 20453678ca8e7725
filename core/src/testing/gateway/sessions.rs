//! The fake Gateway's sessions, and the methods that read them.

use indexmap::IndexMap;
use serde_json::{Value, json};

/// A message from a chat.
pub(super) struct Inbound<'a> {
    pub session_key: &'a str,
    pub text: &'a str,
    pub is_from_owner: bool,
}

#[derive(Default)]
pub(super) struct Sessions {
    /// Each session's messages by its key, with the session that changed last first.
    transcripts: IndexMap<String, Vec<Value>>,
}

impl Sessions {
    /// Stores the message, and gives the payload of its event.
    pub(super) fn receive(&mut self, inbound: &Inbound<'_>, time_ms: u64) -> Value {
        let key = inbound.session_key;
        let mut transcript = self.transcripts.shift_remove(key).unwrap_or_default();
        let seq = transcript.len() + 1;
        let id = uuid::Uuid::new_v4().to_string();
        let message = json!({
            "role": "user",
            "content": inbound.text,
            "timestamp": time_ms,
            "__openclaw": {
                "id": id,
                "seq": seq,
                "senderIsOwner": inbound.is_from_owner,
                "transport": {"messageId": seq.to_string()},
            },
        });
        transcript.push(message.clone());
        let mut payload = row(key, &transcript);
        payload["sessionKey"] = key.into();
        payload["messageId"] = id.into();
        payload["messageSeq"] = seq.into();
        payload["message"] = message;
        payload["senderIsOwner"] = inbound.is_from_owner.into();
        self.transcripts.shift_insert(0, key.into(), transcript);
        payload
    }

    /// `None` for a method that is not about sessions.
    pub(super) fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        let key = params["key"].as_str().unwrap_or_default();
        let offset = params["offset"].as_u64().unwrap_or(0) as usize;
        let limit = params["limit"].as_u64().unwrap_or(0) as usize;
        let transcript = self.transcripts.get(key);
        match method {
            "sessions.subscribe" => Some(json!({})),
            "sessions.describe" => Some(json!({"session": transcript.map(|all| row(key, all))})),
            "sessions.get" => {
                let last = transcript.map(|all| &all[all.len().saturating_sub(limit)..]);
                Some(json!({"messages": last}))
            }
            "sessions.list" => Some(self.list(offset, limit)),
            _ => None,
        }
    }

    fn list(&self, offset: usize, limit: usize) -> Value {
        let page = self.transcripts.iter().skip(offset).take(limit);
        let rows: Vec<_> = page.map(|(key, all)| row(key, all)).collect();
        json!({
            "sessions": rows,
            "nextOffset": offset + limit,
            "hasMore": offset + limit < self.transcripts.len(),
        })
    }
}

fn row(key: &str, transcript: &[Value]) -> Value {
    let (channel, to) = key.split_once(':').unzip();
    json!({
        "key": key,
        "lastChannel": channel,
        "lastTo": to,
        "lastThreadId": key.split('#').nth(1),
        "updatedAt": transcript.last().map(|last| &last["timestamp"]),
    })
}
