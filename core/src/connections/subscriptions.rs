//! One subscription at the server for each resource, however many clients subscribe to it.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::upstream::LiveConnection;
use super::{Caller, Upstream};
use crate::base::sync::Guarded;
use crate::ports::{Reply, Request};
use crate::{RawObject, Result};

/// The resources of one server that clients have subscribed to.
#[derive(Default)]
pub(super) struct Subscriptions {
    /// The number of subscribers, by URI.
    counts: Guarded<HashMap<String, usize>>,
    /// Held while the server is told of a change, so that it hears of changes in order.
    changing: tokio::sync::Mutex<()>,
}

impl Subscriptions {
    pub(super) fn is_empty(&self) -> bool {
        self.counts.lock().is_empty()
    }

    /// Takes over the subscriptions of a server that this one replaces.
    pub(super) fn copy_from(&self, other: &Self) {
        let counts = other.counts.lock().clone();
        *self.counts.lock() = counts;
    }

    fn contains(&self, uri: &str) -> bool {
        self.counts.lock().contains_key(uri)
    }

    fn add(&self, uri: &str) {
        *self.counts.lock().entry(uri.into()).or_default() += 1;
    }

    /// Returns whether that was the resource's last subscriber.
    fn remove(&self, uri: &str) -> bool {
        let mut counts = self.counts.lock();
        let Some(count) = counts.get_mut(uri) else {
            return false;
        };
        *count -= 1;
        if *count > 0 {
            return false;
        }
        counts.remove(uri);
        true
    }
}

impl Upstream {
    /// The instance at which this client subscribes, so that it hears only of its own roots.
    pub(crate) async fn instance_to_subscribe_at(
        self: &Arc<Self>,
        caller: &Caller,
    ) -> Result<Arc<Self>> {
        // Only a server that runs shows whether it uses roots.
        if self.context.is_shared() {
            self.connection().await?;
        }
        self.instance_for(caller).await
    }

    /// Adds a subscriber to a resource. The server hears only of the first.
    pub(crate) async fn subscribe(self: &Arc<Self>, uri: &str, caller: &Caller) -> Result<Reply> {
        let _changing = self.subscriptions.changing.lock().await;
        let reply = if self.subscriptions.contains(uri) {
            Ok(json!({}).into())
        } else {
            let params = RawObject::default().with("uri", &uri);
            self.request("resources/subscribe", params, caller).await?
        };
        if reply.is_ok() {
            self.subscriptions.add(uri);
            self.context.check_servers_soon();
        }
        Ok(reply)
    }

    /// Removes a subscriber. The server hears only of the last.
    pub(crate) fn unsubscribe(self: &Arc<Self>, uri: &str) {
        if !self.subscriptions.remove(uri) {
            return;
        }
        self.context.check_servers_soon();
        let upstream = self.clone();
        let uri = uri.to_owned();
        self.context.background.start(async move {
            let _changing = upstream.subscriptions.changing.lock().await;
            // Another client may have subscribed meanwhile.
            if !upstream.subscriptions.contains(&uri)
                && let Some(connection) = upstream.current_connection()
            {
                upstream
                    .change_subscription(&connection, "resources/unsubscribe", &uri)
                    .await;
            }
        });
    }

    /// Repeats every subscription on a new connection.
    pub(super) async fn resubscribe(&self, connection: &LiveConnection) {
        let uris: Vec<String> = self.subscriptions.counts.lock().keys().cloned().collect();
        for uri in uris {
            self.change_subscription(connection, "resources/subscribe", &uri)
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
