//! Joins the lists of prompts, resources or templates of all servers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::Proxy;
use crate::base::sync::Guarded;
use crate::connections::{EnabledServer, RuntimeEvent, Upstream};
use crate::mcp::ListKind;
use crate::{RawJson, RawObject};

/// One item of one server's list.
pub(super) struct ListedItem {
    pub server: EnabledServer,
    pub fields: RawObject,
}

impl ListedItem {
    /// An item that is no object is left out.
    pub(super) fn all_of(server: &EnabledServer, items: &[RawJson]) -> Vec<Self> {
        let objects = items.iter().filter_map(RawJson::parse);
        objects
            .map(|fields| Self {
                server: server.clone(),
                fields,
            })
            .collect()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ListKey {
    server: String,
    method: &'static str,
}

/// The lists that arrived after the client had got its answer.
#[derive(Default)]
pub(super) struct LateLists {
    lists: Guarded<HashMap<ListKey, Vec<RawJson>>>,
}

impl LateLists {
    fn get(&self, key: &ListKey) -> Vec<RawJson> {
        self.lists.lock().get(key).cloned().unwrap_or_default()
    }

    /// Returns whether the list differs from the one before.
    fn replace(&self, key: ListKey, items: Vec<RawJson>) -> bool {
        let mut lists = self.lists.lock();
        let list = lists.entry(key).or_default();
        let has_changed = *list != items;
        *list = items;
        has_changed
    }
}

/// The result of a list request.
pub(super) fn result(kind: ListKind, items: &[RawObject]) -> RawJson {
    RawJson::of(&RawObject::default().with(kind.field, &items))
}

impl Proxy {
    /// The servers that declare the list, in file order.
    pub(super) async fn servers_with(&self, kind: ListKind) -> Vec<EnabledServer> {
        self.runtime.load_catalogs().await;
        let mut servers = Vec::new();
        for server in self.runtime.server_set().iter() {
            if let Ok(upstream) = &server.upstream
                && let Some(catalog) = upstream.known_catalog()
                && catalog.capabilities.declares(kind)
            {
                servers.push(server.clone());
            }
        }
        servers
    }

    /// The items of all servers. A server that fails is left out.
    pub(super) async fn list_all(&self, kind: ListKind) -> Vec<ListedItem> {
        let servers = self.servers_with(kind).await;
        let lists = join_all(servers.iter().map(|server| self.list_one(server, kind))).await;
        lists.into_iter().flatten().collect()
    }

    async fn list_one(&self, server: &EnabledServer, kind: ListKind) -> Vec<ListedItem> {
        let Ok(upstream) = server.upstream.clone() else {
            return Vec::new();
        };
        ListedItem::all_of(server, &self.list_in_time(upstream, kind).await)
    }

    /// A slow server's last list is used while it answers, and a change is announced afterwards.
    async fn list_in_time(&self, upstream: Arc<Upstream>, kind: ListKind) -> Vec<RawJson> {
        let context = self.runtime.context().clone();
        let key = ListKey {
            server: upstream.server().name.clone(),
            method: kind.method,
        };
        let wait = Duration::from_millis(self.options.wait_ms.into());
        let mut listing = Box::pin(list_or_nothing(upstream, kind));
        if let Some(items) = context.ports.clock.timeout(wait, &mut listing).await {
            return items;
        }
        let last_items = self.late_lists.get(&key);
        let late_lists = self.late_lists.clone();
        self.runtime.context().background.start(async move {
            if late_lists.replace(key, listing.await) {
                context.announce(RuntimeEvent::ListChanged(kind.capability));
            }
        });
        last_items
    }
}

async fn list_or_nothing(upstream: Arc<Upstream>, kind: ListKind) -> Vec<RawJson> {
    upstream.list(kind).await.unwrap_or_else(|error| {
        let server = &upstream.server().name;
        tracing::warn!(server, method = kind.method, kind = ?error.kind(), "a list failed");
        Vec::new()
    })
}
