//! One subscription at the server for each resource, however many clients subscribe to it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::json;

use super::upstream::LiveConnection;
use super::{Caller, Roots, Upstream};
use crate::base::sync::Guarded;
use crate::mcp::method;
use crate::ports::{Reply, Request};
use crate::{RawObject, Result};

/// The roots that a client had when it subscribed. There are none if they make no difference.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct SubscriberRoots(Option<Arc<Roots>>);

impl SubscriberRoots {
    /// Whether the client may hear an instance with these roots, or one that has none yet.
    pub(crate) fn admit(&self, of_instance: Option<&Roots>) -> bool {
        match (&self.0, of_instance) {
            (Some(own), Some(of_instance)) => **own == *of_instance,
            _ => true,
        }
    }
}

/// The number of subscribers to one resource that have each list of roots.
type Counts = HashMap<SubscriberRoots, usize>;

/// The resources of one instance that clients have subscribed to.
#[derive(Default)]
pub(super) struct Subscriptions {
    by_uri: Guarded<HashMap<String, Counts>>,
    /// Held while the server is told of a change, so that it hears of changes in order.
    changing: tokio::sync::Mutex<()>,
}

impl Subscriptions {
    pub(super) fn is_empty(&self) -> bool {
        self.by_uri.lock().is_empty()
    }

    /// Takes over the subscriptions of a server that this one replaces.
    pub(super) fn copy_from(&self, other: &Self) {
        let by_uri = other.by_uri.lock().clone();
        *self.by_uri.lock() = by_uri;
    }

    fn contains(&self, uri: &str) -> bool {
        self.by_uri.lock().contains_key(uri)
    }

    fn add(&self, uri: &str, roots: &SubscriberRoots) {
        let mut by_uri = self.by_uri.lock();
        let counts = by_uri.entry(uri.into()).or_default();
        *counts.entry(roots.clone()).or_default() += 1;
    }

    /// Returns whether there was such a subscriber.
    fn remove(&self, uri: &str, roots: &SubscriberRoots) -> bool {
        let mut by_uri = self.by_uri.lock();
        let Some(counts) = by_uri.get_mut(uri) else {
            return false;
        };
        let Some(count) = counts.get_mut(roots) else {
            return false;
        };
        *count -= 1;
        if *count == 0 {
            counts.remove(roots);
        }
        if counts.is_empty() {
            by_uri.remove(uri);
        }
        true
    }

    /// The URI and the roots of the subscribers that may not hear an instance with these roots.
    fn misplaced(&self, of_instance: Option<&Roots>) -> Vec<(String, SubscriberRoots)> {
        let mut misplaced = Vec::new();
        for (uri, counts) in self.by_uri.lock().iter() {
            for roots in counts.keys().filter(|roots| !roots.admit(of_instance)) {
                misplaced.push((uri.clone(), roots.clone()));
            }
        }
        misplaced
    }
}

impl Upstream {
    /// Asks for the client's roots even if the server has not, since it may do so later.
    pub(crate) async fn subscriber_roots(&self, caller: &Caller) -> SubscriberRoots {
        let context = &self.context;
        if !context.is_shared() || context.disregards_roots.load(Ordering::Relaxed) {
            return SubscriberRoots::default();
        }
        let roots = Roots::of(caller, &*context.ports.clock).await;
        SubscriberRoots(Some(Arc::new(roots)))
    }

    /// Adds a subscriber to a resource, at the instance for its roots. That hears only of the first.
    pub(crate) async fn subscribe(
        self: &Arc<Self>,
        uri: &str,
        roots: &SubscriberRoots,
        caller: &Caller,
    ) -> Result<Reply> {
        let instance = self.instance_to_subscribe_at(roots).await?;
        let subscriptions = &instance.subscriptions;
        let _changing = subscriptions.changing.lock().await;
        let reply = if subscriptions.contains(uri) {
            Ok(json!({}).into())
        } else {
            let params = RawObject::default().with("uri", &uri);
            instance.request(method::SUBSCRIBE, params, caller).await?
        };
        if reply.is_ok() {
            subscriptions.add(uri, roots);
            self.context.check_servers_soon();
        }
        Ok(reply)
    }

    async fn instance_to_subscribe_at(
        self: &Arc<Self>,
        roots: &SubscriberRoots,
    ) -> Result<Arc<Self>> {
        let Some(roots) = &roots.0 else {
            return Ok(self.clone());
        };
        // Only a server that runs shows whether it uses roots.
        self.connection().await?;
        if !self.router.uses_roots() {
            return Ok(self.clone());
        }
        self.router.settled_roots().await;
        self.instance_with_roots(roots)
    }

    /// Removes a subscriber. Its instance hears only of the last.
    pub(crate) fn unsubscribe(self: &Arc<Self>, uri: &str, roots: &SubscriberRoots) {
        for instance in self.instances() {
            if instance.subscriptions.remove(uri, roots) {
                return instance.tell_of_subscribers(uri, method::UNSUBSCRIBE);
            }
        }
    }

    /// Moves the subscribers that came before the server asked for another client's roots.
    pub(super) fn move_misplaced_subscribers(self: &Arc<Self>) {
        for (uri, roots) in self.subscriptions.misplaced(self.router.roots()) {
            // Past the limit of instances they stay, and hear nothing until there is room.
            let Some(Ok(instance)) = roots.0.as_ref().map(|own| self.instance_with_roots(own))
            else {
                continue;
            };
            while self.subscriptions.remove(&uri, &roots) {
                instance.subscriptions.add(&uri, &roots);
            }
            instance.tell_of_subscribers(&uri, method::SUBSCRIBE);
            self.tell_of_subscribers(&uri, method::UNSUBSCRIBE);
        }
    }

    /// Sends one of the two requests in the background, if it is still right by then.
    fn tell_of_subscribers(self: &Arc<Self>, uri: &str, method: &'static str) {
        self.context.check_servers_soon();
        let upstream = self.clone();
        let uri = uri.to_owned();
        self.context.background.start(async move {
            let _changing = upstream.subscriptions.changing.lock().await;
            let is_wanted = upstream.subscriptions.contains(&uri);
            let connection = match method {
                method::SUBSCRIBE if is_wanted => upstream.connection().await.ok(),
                method::UNSUBSCRIBE if !is_wanted => upstream.current_connection(),
                _ => None,
            };
            if let Some(connection) = connection {
                upstream
                    .change_subscription(&connection, method, &uri)
                    .await;
            }
        });
    }

    /// Repeats every subscription on a new connection.
    pub(super) async fn resubscribe(&self, connection: &LiveConnection) {
        let uris: Vec<String> = self.subscriptions.by_uri.lock().keys().cloned().collect();
        for uri in uris {
            self.change_subscription(connection, method::SUBSCRIBE, &uri)
                .await;
        }
    }

    /// No client waits for this request, so a failure is only logged.
    async fn change_subscription(
        &self,
        connection: &LiveConnection,
        method: &'static str,
        uri: &str,
    ) {
        let server = self.server();
        let clock = &self.context.ports.clock;
        let request = Request::new(method, RawObject::default().with("uri", &uri));
        let outcome = clock
            .timeout(server.request_timeout, connection.request(request))
            .await;
        if !matches!(outcome, Some(Ok(Ok(_)))) {
            tracing::warn!(
                server = server.name,
                method,
                "could not change a subscription"
            );
        }
    }
}

/// What `uri` adds to `parent`, if it names that resource or a part of it.
pub(crate) fn part_below<'a>(parent: &str, uri: &'a str) -> Option<&'a str> {
    let rest = uri.strip_prefix(parent)?;
    let is_at_boundary =
        rest.is_empty() || parent.ends_with('/') || rest.starts_with(['/', '?', '#']);
    is_at_boundary.then_some(rest)
}
