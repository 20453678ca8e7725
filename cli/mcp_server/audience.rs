//! Tells clients of changes. A notice that is still waiting is not queued again, so a client that stops reading costs
//! bounded memory and delays nobody.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use openclaw_mcp_adapters::wire::{self, meta};
use openclaw_mcp_core::ports::Listener;
use openclaw_mcp_core::sync::Guarded;
use openclaw_mcp_core::{RawJson, RawObject};
use tokio::sync::{Notify, mpsc};

pub const MAX_SUBSCRIPTIONS: usize = 1024;
const UPDATED: &str = "notifications/resources/updated";
const MAX_WAITING: usize = 2 * MAX_SUBSCRIPTIONS;

#[derive(Default)]
pub struct Audience {
    followers: Guarded<Vec<Weak<Follower>>>,
    /// The way to the client on stdio.
    pub sole_client: Guarded<Option<Arc<dyn Listener>>>,
}

/// A session, or one `subscriptions/listen` request.
pub struct Follower {
    lists: Vec<&'static str>,
    pub uris: Guarded<HashSet<String>>,
    subscription_id: Option<RawJson>,
    waiting: Guarded<Vec<String>>,
    has_news: Notify,
}

impl Audience {
    /// It follows for as long as it is kept.
    pub fn join(
        &self,
        lists: Vec<&'static str>,
        subscription_id: Option<RawJson>,
    ) -> Arc<Follower> {
        let follower = Arc::new(Follower {
            lists,
            uris: Guarded::default(),
            subscription_id,
            waiting: Guarded::default(),
            has_news: Notify::new(),
        });
        let mut followers = self.followers.lock();
        followers.retain(|follower| follower.strong_count() > 0);
        followers.push(Arc::downgrade(&follower));
        follower
    }

    fn each(&self, visit: impl Fn(&Follower)) {
        self.followers
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|follower| visit(&follower));
    }

    /// `list` is `tools`, `prompts` or `resources`.
    pub fn list_changed(&self, list: &str) {
        self.each(|follower| {
            if follower.lists.contains(&list) {
                follower.tell(
                    &format!("notifications/{list}/list_changed"),
                    RawObject::default(),
                );
            }
        });
    }

    pub fn has_subscribers(&self) -> bool {
        self.followers
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .any(|follower| !follower.uris.lock().is_empty())
    }

    /// For when it is not known what has changed.
    pub fn every_resource_updated(&self) {
        self.list_changed("resources");
        self.each(|follower| {
            follower
                .uris
                .lock()
                .iter()
                .for_each(|uri| follower.tell(UPDATED, RawObject::default().with("uri", uri)));
        });
    }

    pub fn resource_updated(&self, params: &RawObject) {
        let uri: String = params.get("uri").unwrap_or_default();
        self.each(|follower| {
            if follower.uris.lock().contains(&uri) {
                follower.tell(UPDATED, params.clone());
            }
        });
    }
}

impl Follower {
    pub fn tell(&self, method: &str, mut params: RawObject) {
        self.subscription_id
            .as_ref()
            .inspect(|id| params.edit_meta(|fields| fields.set(meta::SUBSCRIPTION_ID, id)));
        let (text, mut waiting) = (wire::notification(method, &params), self.waiting.lock());
        if waiting.len() < MAX_WAITING && !waiting.contains(&text) {
            waiting.push(text);
            self.has_news.notify_one();
        }
    }

    /// Sends the notices on, until the client is gone.
    pub async fn deliver(&self, sink: &mpsc::Sender<String>) {
        loop {
            self.has_news.notified().await;
            let texts = std::mem::take(&mut *self.waiting.lock());
            for text in texts {
                if sink.send(text).await.is_err() {
                    return;
                }
            }
        }
    }
}
