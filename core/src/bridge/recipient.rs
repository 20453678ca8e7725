//! Tells which chat a message came from.
//!
//! By default, OpenClaw puts all direct chats into one session, whose route is whoever wrote last.
//! A message has no address. It has a hash of its chat's identity, so an address counts only if it
//! gives the same hash.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Conversation;
use super::wire::{Origin, SessionRow};
use crate::ports::{ChatOrigin, MessageOrigin, SessionRoute};

const DEFAULT_ACCOUNT: &str = "default";
/// OpenClaw leaves these words out when it turns an address into the id that it hashes.
const ADDRESS_KINDS: [&str; 7] = [
    "user",
    "channel",
    "group",
    "conversation",
    "room",
    "dm",
    "thread",
];

/// The address of a sender's direct chat, on the channels where it follows from the sender's id
/// alone.
fn direct_address(channel: &str, sender_id: &str) -> Option<String> {
    match channel {
        "telegram" | "imessage" => Some(format!("{channel}:{sender_id}")),
        "discord" | "slack" => Some(format!("user:{sender_id}")),
        "signal" | "whatsapp" => Some(sender_id.into()),
        _ => None,
    }
}

/// A session, with what tells its chats apart.
pub(super) struct SessionChats {
    pub key: String,
    /// Where a message goes that names no other.
    pub route: Option<Conversation>,
    /// How the channel names the sender in the route's chat.
    /// On some channels that is not the chat's address.
    route_sender: Option<String>,
    /// Whether the route is known to lead to a group or a channel.
    is_route_to_group: bool,
}

impl SessionChats {
    /// A session of which only the key is known.
    pub(super) fn without_route(key: &str) -> Self {
        Self::new(key.into(), None, Origin::default())
    }

    pub(super) fn of_event(key: String, route: SessionRoute) -> Self {
        let mut conversation = None;
        if let (Some(channel), Some(to)) = (route.channel, route.to) {
            conversation = Some(Conversation {
                session_key: key.clone(),
                channel: channel.to_lowercase(),
                to,
                account_id: route.account_id,
                thread_id: route.thread_id,
                ..Conversation::default()
            });
        }
        let origin = Origin {
            from: route.origin_from,
            to: route.origin_to,
            chat_type: route.origin_chat_type,
            ..Origin::default()
        };
        Self::new(key, conversation, origin)
    }

    /// `None` for a row without a key.
    pub(super) fn of_row(row: &SessionRow) -> Option<Self> {
        let route = Conversation::of_row(row);
        Some(Self::new(row.key.clone()?, route, row.origin.clone()))
    }

    fn new(key: String, mut route: Option<Conversation>, origin: Origin) -> Self {
        let mut route_sender = None;
        let mut is_route_to_group = false;
        if let Some(route) = &mut route {
            // The origin is that of the last inbound message, which need not have moved the route.
            if origin.to.as_ref() == Some(&route.to) {
                route_sender = origin.from;
                let chat_type = origin.chat_type.as_deref();
                is_route_to_group = matches!(chat_type, Some("group" | "channel"));
            }
            if !key_names_chat(&key, route, route_sender.as_deref()) {
                route.shared = Some(true);
            }
        }
        Self {
            key,
            route,
            route_sender,
            is_route_to_group,
        }
    }

    /// Whether the session can hold the messages of several chats.
    pub(super) fn is_shared(&self) -> bool {
        self.route.as_ref().is_some_and(Conversation::is_shared)
    }

    /// The agent that the session belongs to. The key `global` names none.
    pub(super) fn agent_id(&self) -> Option<&str> {
        self.key.strip_prefix("agent:")?.split(':').next()
    }

    pub(super) fn route_channel(&self) -> Option<&str> {
        Some(&self.route.as_ref()?.channel)
    }

    /// The chat that a user's message came from.
    /// `None` if it came from none, or that cannot be known.
    pub(super) fn chat_of(&self, origin: &MessageOrigin) -> Option<Conversation> {
        let own_route = self.route.as_ref().filter(|route| !route.is_shared());
        match origin {
            MessageOrigin::Gateway => None,
            MessageOrigin::NotRecorded => own_route.cloned(),
            MessageOrigin::Chat(origin) => match own_route {
                // One person's chats with two of the Gateway's accounts can have the same session.
                Some(route) if is_same_account(origin, route) => Some(route.clone()),
                _ => self
                    .route_if_same_chat(origin)
                    .or_else(|| self.direct_chat_of_sender(origin)),
            },
        }
    }

    fn route_if_same_chat(&self, origin: &ChatOrigin) -> Option<Conversation> {
        let route = self.route.as_ref()?;
        if route.channel != origin.channel {
            return None;
        }
        let account = route.account_id.as_deref();
        // A group's last sender may have a direct chat too, which must not pass for the group.
        let kinds: &[&str] = if self.is_route_to_group {
            &["group", "channel"]
        } else {
            &["direct", "group", "channel"]
        };
        let is_origin = |address: &str| {
            let peer_id = peer_id(&route.channel, address);
            kinds
                .iter()
                .any(|kind| has_identity(origin, account, kind, peer_id))
        };
        if !is_origin(&route.to) && !self.route_sender.as_deref().is_some_and(is_origin) {
            return None;
        }
        let mut chat = self.chat_at(origin, route.to.clone(), account);
        // The route may have its thread's id as a number, which is kept.
        if route.thread() == origin.thread_id {
            chat.thread_id = route.thread_id.clone();
        }
        Some(chat)
    }

    fn direct_chat_of_sender(&self, origin: &ChatOrigin) -> Option<Conversation> {
        let sender_id = origin.sender_id.as_deref()?;
        let to = direct_address(&origin.channel, sender_id)?;
        let account = origin.account_id.as_deref().unwrap_or(DEFAULT_ACCOUNT);
        // A message in a group has a sender too, and must not be answered in that person's direct
        // chat.
        if !has_identity(origin, Some(account), "direct", sender_id) {
            return None;
        }
        Some(self.chat_at(origin, to, Some(account)))
    }

    fn chat_at(&self, origin: &ChatOrigin, to: String, account: Option<&str>) -> Conversation {
        Conversation {
            session_key: self.key.clone(),
            channel: origin.channel.clone(),
            to,
            account_id: account.map(Into::into),
            thread_id: origin.thread_id.clone().map(Value::String),
            shared: self.route.as_ref().and_then(|route| route.shared),
            ..Conversation::default()
        }
    }
}

impl Conversation {
    pub(crate) fn is_shared(&self) -> bool {
        self.shared == Some(true)
    }

    /// Whether both are the same chat of the same account, in whatever thread.
    pub(super) fn is_same_chat(&self, other: &Self) -> bool {
        self.has_address(&other.channel, &other.to) && self.account() == other.account()
    }

    /// Whether the address names this chat. `1001` and `telegram:1001` are the same address.
    pub(super) fn has_address(&self, channel: &str, to: &str) -> bool {
        self.channel == channel && peer_id(channel, &self.to) == peer_id(channel, to)
    }

    fn account(&self) -> &str {
        self.account_id.as_deref().unwrap_or(DEFAULT_ACCOUNT)
    }
}

fn is_same_account(origin: &ChatOrigin, route: &Conversation) -> bool {
    let account = origin.account_id.as_deref().unwrap_or(route.account());
    origin.channel == route.channel && account.eq_ignore_ascii_case(route.account())
}

/// Whether OpenClaw made this key for the route's chat alone.
///
/// Such a key is `agent:<agent>:<channel>[:<account>]:<kind>:<peer>`, perhaps with a topic or a
/// thread after it.
/// Chats that the config links to one person have that person's name as the peer, and so do not
/// pass.
fn key_names_chat(key: &str, route: &Conversation, route_sender: Option<&str>) -> bool {
    let mut parts = key.split(':');
    if parts.next() != Some("agent") || parts.nth(1) != Some(route.channel.as_str()) {
        return false;
    }
    let is_kind = |part: &str| matches!(part, "direct" | "dm" | "group" | "channel");
    if !parts.by_ref().take(2).any(is_kind) {
        return false;
    }
    // A peer's id can have colons of its own. Its longest part is the one that tells peers apart.
    let peer = parts.take_while(|part| !matches!(*part, "topic" | "thread" | "sender"));
    let Some(peer_part) = peer.max_by_key(|part| part.len()) else {
        return false;
    };
    let names_peer = |address: &str| {
        let mut parts = address.split(':');
        parts.any(|part| part.eq_ignore_ascii_case(peer_part))
    };
    names_peer(&route.to) || route_sender.is_some_and(names_peer)
}

/// An address without its channel and its kind: `1001` for `telegram:1001`, and `U1` for `user:U1`.
fn peer_id<'a>(channel: &str, address: &'a str) -> &'a str {
    without_label(without_label(address, &[channel]), &ADDRESS_KINDS)
}

fn without_label<'a>(address: &'a str, labels: &[&str]) -> &'a str {
    match address.split_once(':') {
        Some((label, rest)) if labels.iter().any(|one| one.eq_ignore_ascii_case(label)) => {
            rest.trim()
        }
        _ => address.trim(),
    }
}

/// Whether the message came from this peer, by the hash that OpenClaw records as its
/// `conversationRef`.
fn has_identity(origin: &ChatOrigin, account: Option<&str>, kind: &str, peer_id: &str) -> bool {
    let recorded = origin.conversation_ref.as_deref();
    let Some(recorded_hash) = recorded.and_then(|text| text.strip_prefix("conv_")) else {
        return false;
    };
    let account = account.unwrap_or(DEFAULT_ACCOUNT).to_lowercase();
    let parent = "";
    let thread = origin.thread_id.as_deref().unwrap_or_default();
    let identity = json!([origin.channel, account, kind, peer_id, parent, thread]);
    let hash = Sha256::digest(identity.to_string());
    hex::encode(&hash[..16]) == recorded_hash
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(key: &str, channel: &str, to: &str, from: &str) -> SessionChats {
        let route = SessionRoute {
            channel: Some(channel.into()),
            to: Some(to.into()),
            account_id: None,
            thread_id: None,
            origin_from: Some(from.into()),
            origin_to: Some(to.into()),
            origin_chat_type: None,
        };
        SessionChats::of_event(key.into(), route)
    }

    #[test]
    fn the_hash_is_the_one_that_a_real_gateway_records() {
        let origin = ChatOrigin {
            channel: "telegram".into(),
            conversation_ref: Some("conv_8781cb6ff039784c101ad39820ba1160".into()),
            account_id: None,
            sender_id: None,
            thread_id: None,
        };
        assert!(has_identity(&origin, None, "direct", "1001"));
        assert!(!has_identity(&origin, None, "direct", "2002"));
        assert!(!has_identity(&origin, Some("work"), "direct", "1001"));
    }

    #[test]
    fn a_private_message_is_not_answered_in_the_group_where_its_sender_wrote_last() {
        let private = MessageOrigin::Chat(Box::new(ChatOrigin {
            channel: "telegram".into(),
            conversation_ref: Some("conv_8781cb6ff039784c101ad39820ba1160".into()),
            account_id: None,
            sender_id: Some("1001".into()),
            thread_id: None,
        }));
        let route = SessionRoute {
            channel: Some("telegram".into()),
            to: Some("telegram:-5".into()),
            account_id: None,
            thread_id: None,
            origin_from: Some("telegram:1001".into()),
            origin_to: Some("telegram:-5".into()),
            origin_chat_type: Some("group".into()),
        };
        let session = SessionChats::of_event("agent:main:main".into(), route);
        assert_eq!(session.chat_of(&private).unwrap().to, "telegram:1001");
    }

    #[test]
    fn a_key_that_names_the_chat_is_that_chats_own() {
        for (key, channel, to) in [
            ("telegram:direct:1", "telegram", "telegram:1"),
            ("telegram:work:direct:1", "telegram", "telegram:1"),
            ("telegram:group:-5:topic:77", "telegram", "telegram:-5"),
            ("slack:channel:c12:thread:1700.01", "slack", "channel:C12"),
            ("imessage:group:42", "imessage", "chat_id:42"),
            ("matrix:direct:@someone:x.org", "matrix", "room:!r:x.org"),
        ] {
            let key = format!("agent:main:{key}");
            let session = session(&key, channel, to, "matrix:@someone:x.org");
            assert!(!session.is_shared(), "{key}");
        }
    }

    #[test]
    fn any_other_key_may_be_shared() {
        for key in [
            "agent:main:main",
            "agent:main:main:thread:1",
            "agent:main:direct:1",
            "agent:main:telegram:direct:linked-name",
            "agent:main:telegram:direct:11",
            "agent:main:slack:direct:1",
            "global",
        ] {
            let session = session(key, "telegram", "telegram:1", "telegram:1");
            assert!(session.is_shared(), "{key}");
        }
    }
}
