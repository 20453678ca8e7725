//! Tells clients that a list or a resource has changed.
//!
//! A notification that is still waiting is not queued again. So a client that stops reading costs
//! bounded memory, and delays nobody.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use tokio::sync::Notify;

use super::outbox::Outbox;
use crate::base::sync::Guarded;
use crate::mcp::{self, meta, method};
use crate::{RawJson, RawObject};

/// How many resources one subscriber may subscribe to.
pub(super) const MAX_SUBSCRIPTIONS: usize = 1024;
/// The lists whose changes a client can be told of.
pub(super) const LISTS: [&str; 3] = ["tools", "prompts", "resources"];
const MAX_WAITING: usize = 2 * MAX_SUBSCRIPTIONS;
/// How much may wait for one subscriber, before it gets a place in the client's outbox.
const MAX_WAITING_BYTES: usize = 1 << 20;

/// Everyone who wants to hear of changes.
#[derive(Default)]
pub(super) struct Subscribers {
    all: Guarded<Vec<Weak<Subscriber>>>,
}

/// A session, or one `subscriptions/listen` request.
pub(super) struct Subscriber {
    client_id: u64,
    lists: Vec<&'static str>,
    /// The resources that it has subscribed to.
    pub uris: Guarded<HashSet<String>>,
    /// The id of the `subscriptions/listen` request, which each notification repeats.
    subscription_id: Option<RawJson>,
    waiting: Guarded<Vec<String>>,
    has_waiting: Notify,
}

impl Subscribers {
    /// Adds a subscriber, which stays one until it is dropped.
    pub fn add(
        &self,
        client_id: u64,
        lists: Vec<&'static str>,
        subscription_id: Option<RawJson>,
    ) -> Arc<Subscriber> {
        let subscriber = Arc::new(Subscriber {
            client_id,
            lists,
            uris: Guarded::default(),
            subscription_id,
            waiting: Guarded::default(),
            has_waiting: Notify::new(),
        });
        let mut all = self.all.lock();
        all.retain(|subscriber| subscriber.strong_count() > 0);
        all.push(Arc::downgrade(&subscriber));
        subscriber
    }

    fn current(&self) -> Vec<Arc<Subscriber>> {
        self.all.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether anyone has subscribed to a resource.
    pub fn has_subscriptions(&self) -> bool {
        self.all
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .any(|subscriber| !subscriber.uris.lock().is_empty())
    }

    /// Announces a change of the list of `tools`, `prompts` or `resources`.
    pub fn list_changed(&self, list: &str) {
        let method = format!("notifications/{list}/list_changed");
        for subscriber in self.current() {
            if subscriber.lists.contains(&list) {
                subscriber.notify(&method, RawObject::default());
            }
        }
    }

    /// Announces a change of the resource that `params` name.
    pub fn resource_updated(&self, params: &RawObject) {
        if let Some(uri) = params.get::<String>("uri") {
            self.updated_within(&uri, params, |_| true);
        }
    }

    /// Tells the subscribers of `subscribed_uri` of a change of that resource, or of a part of it.
    /// `is_for` picks among them by their client's id.
    pub fn updated_within(
        &self,
        subscribed_uri: &str,
        params: &RawObject,
        is_for: impl Fn(u64) -> bool,
    ) {
        for subscriber in self.current() {
            if is_for(subscriber.client_id) && subscriber.uris.lock().contains(subscribed_uri) {
                subscriber.notify(method::RESOURCE_UPDATED, params.clone());
            }
        }
    }

    /// Announces a change of every resource, when it is not known which have changed.
    pub fn every_resource_updated(&self) {
        self.list_changed("resources");
        for subscriber in self.current() {
            for uri in subscriber.uris.lock().iter() {
                let params = RawObject::default().with("uri", uri);
                subscriber.notify(method::RESOURCE_UPDATED, params);
            }
        }
    }
}

impl Subscriber {
    /// Queues a notification, unless the same one is waiting.
    pub fn notify(&self, method: &str, mut params: RawObject) {
        if let Some(id) = &self.subscription_id {
            params.edit_meta(|fields| fields.set(meta::SUBSCRIPTION_ID, id));
        }
        let text = mcp::notification(method, &params);
        let mut waiting = self.waiting.lock();
        if waiting.contains(&text) {
            return;
        }
        let waiting_bytes: usize = waiting.iter().map(String::len).sum();
        if waiting.len() >= MAX_WAITING || waiting_bytes >= MAX_WAITING_BYTES {
            tracing::warn!(method, "dropped a change for a client that is not reading");
            return;
        }
        waiting.push(text);
        self.has_waiting.notify_one();
    }

    /// Sends the notifications on, until the client is gone.
    pub async fn deliver(&self, outbox: &Outbox) {
        loop {
            self.has_waiting.notified().await;
            let texts = std::mem::take(&mut *self.waiting.lock());
            for text in texts {
                if outbox.send(text).await.is_err() {
                    return;
                }
            }
        }
    }
}
