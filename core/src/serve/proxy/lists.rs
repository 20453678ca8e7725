//! Joins the lists of prompts, resources or templates of all servers.

use std::collections::HashSet;
use std::time::Duration;

use futures::future::join_all;

use super::Proxy;
use crate::connections::{Caller, EnabledServer, RuntimeEvent, mend_item};
use crate::mcp::ListKind;
use crate::{RawJson, RawObject};

/// One item of one server's list.
pub(super) struct ListedItem {
    pub server: EnabledServer,
    pub fields: RawObject,
}

/// The items of all servers.
#[derive(Default)]
pub(super) struct JoinedList {
    pub items: Vec<ListedItem>,
    /// The names of the servers whose lists are in it.
    pub servers: HashSet<String>,
}

/// The result of a list request.
pub(super) fn result(kind: ListKind, items: &[RawObject]) -> RawJson {
    RawJson::of(&RawObject::default().with(kind.field, &items))
}

/// The field by which clients ask for an item.
pub(super) fn key_of(kind: ListKind) -> &'static str {
    match kind {
        ListKind::RESOURCES => "uri",
        ListKind::TEMPLATES => "uriTemplate",
        _ => "name",
    }
}

impl Proxy {
    /// The servers that declare the list, in file order.
    pub(super) async fn servers_with(&self, kind: ListKind) -> Vec<EnabledServer> {
        self.runtime.load_catalogs().await;
        let mut servers = Vec::new();
        for server in self.runtime.server_set().iter() {
            if let Some(catalog) = server.known_catalog()
                && catalog.capabilities.declares(kind)
            {
                servers.push(server.clone());
            }
        }
        servers
    }

    /// A server that has never given its list is left out, and announced once it has.
    pub(super) async fn list_all(&self, kind: ListKind, caller: &Caller) -> JoinedList {
        let servers = self.servers_with(kind).await;
        self.join_lists(&servers, kind, caller, self.wait()).await
    }

    pub(super) async fn join_lists(
        &self,
        servers: &[EnabledServer],
        kind: ListKind,
        caller: &Caller,
        wait: Duration,
    ) -> JoinedList {
        let listings = servers.iter().map(|server| async move {
            let upstream = server.upstream.as_ref().ok()?;
            upstream.list_or_last(kind, caller, wait).await
        });
        let lists = join_all(listings).await;
        let mut joined = JoinedList::default();
        for (server, items) in servers.iter().zip(lists) {
            if let Some(items) = items {
                joined.items.extend(self.usable_items(server, kind, &items));
                joined.servers.insert(server.name.clone());
            }
        }
        joined
    }

    /// Mends the items that a client would reject, and leaves out those that none could ask for.
    pub(super) fn usable_items(
        &self,
        server: &EnabledServer,
        kind: ListKind,
        items: &[RawJson],
    ) -> Vec<ListedItem> {
        let mut usable = Vec::new();
        let mut mended = 0;
        for mut fields in items.iter().filter_map(RawJson::parse::<RawObject>) {
            if fields.get::<String>(key_of(kind)).is_none() {
                continue;
            }
            if !mend_item(kind, &mut fields).is_empty() {
                mended += 1;
            }
            usable.push(ListedItem {
                server: server.clone(),
                fields,
            });
        }
        let left_out = items.len() - usable.len();
        if mended + left_out > 0 {
            self.warn_once(format!(
                "{}: Its {} has items that clients would reject: \
                 {mended} mended, {left_out} left out.",
                server.name, kind.method,
            ));
        }
        usable
    }

    /// Lists are asked for again and again, and a warning should not be repeated each time.
    fn warn_once(&self, warning: String) {
        const MAX_REMEMBERED: usize = 1024;
        let mut given = self.list_warnings.lock();
        if given.len() < MAX_REMEMBERED && given.insert(warning.clone()) {
            self.runtime
                .context()
                .announce(RuntimeEvent::Warning(warning));
        }
    }
}
