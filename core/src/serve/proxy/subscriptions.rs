//! Which resources clients have subscribed to at which server, and who hears of an update.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::base::sync::Guarded;
use crate::connections::{Roots, SubscriberRoots, part_below};

/// A resource that at least one client has subscribed to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SubscribedResource {
    pub server: String,
    pub roots: SubscriberRoots,
    /// The server's own URI for the resource.
    pub own_uri: String,
    /// The URI that the client used. It is `own_uri`, or that with a prefix that names the server.
    pub exposed_uri: String,
}

/// An update as the subscribers of one URI must get it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct ExposedUpdate {
    pub subscribed_uri: String,
    /// The URI of what has changed, with the prefix of `subscribed_uri` if that has one.
    pub updated_uri: String,
    /// The clients that have subscribed at the instance which sent the update.
    pub clients: HashSet<u64>,
}

/// How many subscriptions to one resource each client has, by its id.
type Counts = HashMap<u64, usize>;

/// Counts the subscriptions of all clients. Clones share the counts.
#[derive(Clone, Default)]
pub(super) struct SubscribedResources {
    counts: Arc<Guarded<HashMap<SubscribedResource, Counts>>>,
}

/// One subscription, which counts until it is dropped.
pub(super) struct CountedSubscription {
    all: SubscribedResources,
    client_id: u64,
    resource: SubscribedResource,
}

impl SubscribedResources {
    pub fn add(&self, client_id: u64, resource: SubscribedResource) -> CountedSubscription {
        let mut counts = self.counts.lock();
        let by_client = counts.entry(resource.clone()).or_default();
        *by_client.entry(client_id).or_default() += 1;
        CountedSubscription {
            all: self.clone(),
            client_id,
            resource,
        }
    }

    /// The subscriptions at an instance with these roots that cover the URI: to it, or to a resource above it.
    pub fn covering(&self, server: &str, roots: Option<&Roots>, uri: &str) -> Vec<ExposedUpdate> {
        let mut updates = Vec::new();
        for (resource, by_client) in self.counts.lock().iter() {
            if resource.server == server
                && resource.roots.admit(roots)
                && let Some(rest) = part_below(&resource.own_uri, uri)
            {
                updates.push(ExposedUpdate {
                    subscribed_uri: resource.exposed_uri.clone(),
                    updated_uri: format!("{}{rest}", resource.exposed_uri),
                    clients: by_client.keys().copied().collect(),
                });
            }
        }
        updates
    }
}

impl Drop for CountedSubscription {
    fn drop(&mut self) {
        let mut counts = self.all.counts.lock();
        let Some(by_client) = counts.get_mut(&self.resource) else {
            return;
        };
        if let Some(count) = by_client.get_mut(&self.client_id) {
            *count -= 1;
            if *count == 0 {
                by_client.remove(&self.client_id);
            }
        }
        if by_client.is_empty() {
            counts.remove(&self.resource);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subscription_covers_what_is_below_it_at_its_own_server() {
        let all = SubscribedResources::default();
        let folder = SubscribedResource {
            server: "b".into(),
            roots: SubscriberRoots::default(),
            own_uri: "file:///docs".into(),
            exposed_uri: "openclaw-mcp://b/file:///docs".into(),
        };
        let first = all.add(1, folder.clone());
        let second = all.add(2, folder);
        drop(first);

        let expected = ExposedUpdate {
            subscribed_uri: "openclaw-mcp://b/file:///docs".into(),
            updated_uri: "openclaw-mcp://b/file:///docs/a.txt".into(),
            clients: [2].into(),
        };
        assert_eq!(all.covering("b", None, "file:///docs/a.txt"), [expected]);
        assert_eq!(all.covering("a", None, "file:///docs/a.txt"), []);
        assert_eq!(all.covering("b", None, "file:///docs-private/a.txt"), []);
        drop(second);
        assert_eq!(all.covering("b", None, "file:///docs"), []);
    }
}
