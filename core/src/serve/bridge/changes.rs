//! Tells subscribers which resources the Gateway's events have changed.

use std::collections::HashSet;
use std::time::Duration;

use super::resources::{APPROVALS, CONVERSATIONS, uri_of};
use crate::RawObject;
use crate::bridge::{Bridge, Event, EventKind};
use crate::serve::server::ServerContext;

const MAX_KNOWN_CONVERSATIONS: usize = 10_000;
/// This pause makes one round of notifications out of a burst of messages.
const PAUSE: Duration = Duration::from_millis(50);

/// Turns events into notifications, for as long as it is polled.
pub(super) async fn announce(bridge: &Bridge, context: &ServerContext) {
    let subscribers = &context.subscribers;
    let mut cursor = 0;
    let mut known = KnownConversations::default();
    loop {
        let events = bridge.events_after(cursor).await;
        let has_subscriptions = subscribers.has_subscriptions();
        for event in events {
            let has_missed_events = event.cursor > cursor + 1;
            let is_gap_everywhere =
                event.kind == EventKind::MessageGap && event.session_key.is_none();
            cursor = event.cursor;
            if has_missed_events || is_gap_everywhere {
                subscribers.every_resource_updated();
            }
            if known.learns_from(&event) {
                subscribers.list_changed("resources");
            }
            if has_subscriptions {
                for uri in changed_uris(&event) {
                    subscribers.resource_updated(&RawObject::default().with("uri", &uri));
                }
            }
        }
        if bridge.newest_cursor() == cursor {
            context.ports.clock.sleep(PAUSE).await;
        }
    }
}

/// The conversations that events have named so far.
#[derive(Default)]
struct KnownConversations {
    session_keys: HashSet<String>,
}

impl KnownConversations {
    /// Notes the event's conversation, and tells whether that is a new one.
    fn learns_from(&mut self, event: &Event) -> bool {
        let Some(conversation) = &event.conversation else {
            return false;
        };
        if self.session_keys.contains(&conversation.session_key) {
            return false;
        }
        if self.session_keys.len() >= MAX_KNOWN_CONVERSATIONS {
            self.session_keys.clear();
        }
        self.session_keys.insert(conversation.session_key.clone());
        true
    }
}

fn changed_uris(event: &Event) -> Vec<String> {
    if event.kind == EventKind::ClaudePermissionRequest {
        return Vec::new();
    }
    let Some(key) = &event.session_key else {
        return vec![APPROVALS.into()];
    };
    // A client may have written the key into the template without escaping it.
    let unescaped = format!("{CONVERSATIONS}/{key}");
    vec![uri_of(key), unescaped, CONVERSATIONS.into()]
}
