//! The clients of one shared server, and which of them hears what it says outside any call.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use async_trait::async_trait;

use crate::base::sync::Guarded;
use crate::connections::{
    Caller, Observer, Roots, RuntimeEvent, SubscriberRoots, default_reply, part_below,
};
use crate::mcp::method;
use crate::ports::{Listener, Reply};
use crate::{JsonObject, RawObject};

/// One client of one server.
pub(super) struct AttachedClient {
    /// Has the id that all of this client's requests share.
    pub caller: Caller,
    pub listener: Arc<dyn Listener>,
    pub capabilities: Arc<JsonObject>,
    /// The URIs that it has subscribed to, each with the roots that it had then.
    pub subscriptions: Guarded<HashMap<String, SubscriberRoots>>,
    has_ended: AtomicBool,
}

impl AttachedClient {
    pub(super) fn new(listener: Arc<dyn Listener>, capabilities: Arc<JsonObject>) -> Self {
        Self {
            caller: Caller::default(),
            listener,
            capabilities,
            subscriptions: Guarded::default(),
            has_ended: AtomicBool::new(false),
        }
    }

    /// Tells the client to attach again before its next request. Those in flight go on.
    pub(super) fn end(&self) {
        if !self.has_ended.swap(true, Ordering::Relaxed) {
            self.listener.ended();
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    /// An update may name a part of the resource that was subscribed to.
    fn follows(&self, of_instance: Option<&Roots>, uri: &str) -> bool {
        let subscriptions = self.subscriptions.lock();
        subscriptions
            .iter()
            .any(|(own, roots)| roots.admit(of_instance) && part_below(own, uri).is_some())
    }
}

/// The clients that are attached to a server.
#[derive(Default)]
pub(super) struct Clients {
    /// The oldest is first.
    attached: Guarded<Vec<Arc<AttachedClient>>>,
    /// How many have ever attached.
    count_since_start: AtomicU64,
    list_changes: AtomicU64,
}

impl Clients {
    pub(super) fn add(&self, client: Arc<AttachedClient>) {
        self.count_since_start.fetch_add(1, Ordering::Relaxed);
        self.attached.lock().push(client);
    }

    pub(super) fn remove(&self, client: &Arc<AttachedClient>) {
        let mut attached = self.attached.lock();
        attached.retain(|other| !Arc::ptr_eq(other, client));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.attached.lock().is_empty()
    }

    /// Those that may still make requests.
    pub(super) fn current(&self) -> Vec<Arc<AttachedClient>> {
        let mut clients = self.attached.lock().clone();
        clients.retain(|client| !client.has_ended());
        clients
    }

    /// Ends every client's attachment, since the process is gone. Returns those clients.
    pub(super) fn end_all(&self) -> Vec<Arc<AttachedClient>> {
        let clients = self.current();
        for client in &clients {
            client.end();
        }
        clients
    }

    /// A number that rises whenever the server announces that a list has changed.
    pub(super) fn list_changes(&self) -> u64 {
        self.list_changes.load(Ordering::Relaxed)
    }

    /// The client, if no other has used this process. Else a message could be about another's work.
    pub(super) fn sole_client(&self) -> Option<Arc<AttachedClient>> {
        if self.count_since_start.load(Ordering::Relaxed) != 1 {
            return None;
        }
        self.current().pop()
    }

    fn forward_update(&self, of_instance: Option<&Roots>, params: &RawObject) {
        let uri: String = params.get("uri").unwrap_or_default();
        for client in self.current() {
            if client.follows(of_instance, &uri) {
                let listener = &client.listener;
                listener.notified(method::RESOURCE_UPDATED, params.clone());
            }
        }
    }
}

/// Tells each of the clients that `tools`, `prompts` or `resources` have changed.
pub(super) fn announce_change(clients: &[Arc<AttachedClient>], list: &str) {
    let method = format!("notifications/{list}/list_changed");
    for client in clients {
        client.listener.notified(&method, RawObject::default());
    }
}

#[async_trait]
impl Observer for Clients {
    fn on_event(&self, event: RuntimeEvent<'_>) {
        match event {
            RuntimeEvent::ListChanged(list) => {
                self.list_changes.fetch_add(1, Ordering::Relaxed);
                announce_change(&self.current(), list);
            }
            RuntimeEvent::Notification {
                roots,
                method,
                params,
                ..
            } if method == method::RESOURCE_UPDATED => {
                self.forward_update(roots, &params);
            }
            RuntimeEvent::Notification {
                server,
                method,
                params,
                ..
            } => match self.sole_client() {
                Some(client) => client.listener.notified(method, params),
                None => tracing::debug!(server, "dropped a notification that has no one client"),
            },
            // Each client finds the same faults in its own requests and lists.
            RuntimeEvent::Warning(text) => tracing::debug!("{text}"),
        }
    }

    async fn asked(&self, _server: &str, method: &str, params: RawObject) -> Reply {
        let client = if method == method::LIST_ROOTS {
            // The process keeps the roots that it gets, and clients with others get another.
            let oldest = self.current().into_iter().next();
            oldest.filter(|client| client.capabilities.contains_key("roots"))
        } else {
            self.sole_client()
        };
        match client {
            Some(client) => client.listener.asked(method, params).await,
            None => default_reply(method),
        }
    }
}
