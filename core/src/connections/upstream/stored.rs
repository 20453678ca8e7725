//! Stores the lists that a server gives, and offers them in a later process without a start.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::future::join_all;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::freshness::{Freshness, MIN_TTL_MS};
use super::stored_format::ListContent;
use super::{LiveConnection, Upstream};
use crate::JsonObject;
use crate::auth::Tokens;
use crate::base::digest::PartsDigest;
use crate::base::sync::Guarded;
use crate::connections::ServerCatalog;
use crate::connections::context::{Purpose, shared_capabilities};
use crate::connections::roots::Roots;
use crate::connections::server_catalog::WholeList;
use crate::definition::ResolvedServer;
use crate::mcp::ListKind;
use crate::ports::{CatalogKey, CatalogStore, StoredList};

const MAX_STORED_LIST_BYTES: usize = 8 << 20;
/// A list that has not changed is written again, with its new time, only after this long.
const REWRITE_AFTER_MS: u64 = 60 * 60 * 1000;
/// A probe reports tools, so it waits only this long for each other list.
const PROBE_LIST_TIMEOUT: Duration = Duration::from_secs(1);

/// What a server has to do with the store.
#[derive(Default)]
pub(super) struct StoredLists {
    /// The store is read once.
    restored: OnceCell<()>,
    saving: Guarded<Saving>,
    /// When the server last gave its lists.
    pub checked_ms: AtomicU64,
}

#[derive(Default)]
struct Saving {
    /// The key for the latest connection. `None` if its lists are not stored.
    key: Option<CatalogKey>,
    /// What the store is known to hold under that key, by method.
    saved: HashMap<String, SavedList>,
}

struct SavedList {
    digest: [u8; 32],
    checked_ms: u64,
}

impl SavedList {
    fn of(list: &StoredList) -> Self {
        Self {
            digest: Sha256::digest(&list.json).into(),
            checked_ms: list.checked_ms,
        }
    }
}

impl Upstream {
    fn reads_store(&self) -> bool {
        self.context.uses_stored_lists() || self.context.purpose == Purpose::Probe
    }

    fn catalog_store(&self) -> Option<&dyn CatalogStore> {
        let is_used = self.reads_store() || self.context.saves_lists.load(Ordering::Relaxed);
        if !is_used {
            return None;
        }
        self.context.ports.catalogs.as_deref()
    }

    /// `None` if the server's lists are not stored, or it lacks a login.
    async fn catalog_key(&self, capabilities: &JsonObject) -> Option<CatalogKey> {
        self.catalog_store()?;
        self.key_in_store(capabilities).await
    }

    async fn key_in_store(&self, capabilities: &JsonObject) -> Option<CatalogKey> {
        let server = self.server();
        if !may_be_stored(&server) {
            return None;
        }
        let ports = &self.context.ports;
        let mut variant = PartsDigest::default();
        variant.add_named("capabilities", canonical(capabilities));
        // `node server.js` is another server in each project, and others list the project's files.
        let runs_here = server.stdio().is_some_and(|process| process.cwd.is_none());
        // Any server can learn the project from the client's roots.
        let has_roots = self.context.capabilities.lock().contains_key("roots");
        if runs_here || has_roots {
            variant.add_path("directory", Some(&ports.host.locations().working_dir));
        }
        if let Some(tokens) = Tokens::of(ports, &server, self.context.requester.as_ref()).ok()? {
            variant.add_named("login", tokens.login_digest().await.ok()?);
        }
        let identity = server.identity(&*ports.host).await;
        Some(CatalogKey::new(identity.as_str(), variant.finish()))
    }

    /// Takes the stored lists as this server's, if it has not been asked itself yet.
    pub(super) async fn restore_lists(&self) {
        let restore = async || {
            if self.reads_store()
                && let Some(store) = self.catalog_store()
                && let Some(key) = self.catalog_key(&self.expected_capabilities().await).await
            {
                self.adopt(&store.load(&key).await);
            }
        };
        self.stored.restored.get_or_init(restore).await;
    }

    /// The tools that were stored for this runtime, a probe or a shared server, however long ago.
    /// They are only looked at, and do not become this server's catalog.
    pub(in crate::connections) async fn last_stored_catalog(&self) -> Option<ServerCatalog> {
        let store = self.context.ports.catalogs.as_deref()?;
        for capabilities in [
            self.client_capabilities(),
            self.with_app_support(JsonObject::new()),
            self.with_app_support(shared_capabilities()),
        ] {
            let lists = store.load(&self.key_in_store(&capabilities).await?).await;
            let tools = lists
                .iter()
                .find(|list| list.method == ListKind::TOOLS.method);
            if let Some(content) = tools.and_then(|list| ListContent::parse(&list.json)) {
                return content.into_catalog(&self.server());
            }
        }
        None
    }

    fn adopt(&self, lists: &[StoredList]) {
        let now = self.context.now();
        let usable = |kind: ListKind| {
            let list = lists.iter().find(|list| list.method == kind.method)?;
            let content = ListContent::parse(&list.json)?;
            // A time in the future means that the clock was changed, so the age is unknown.
            let age_ms = now.checked_sub(list.checked_ms)?;
            let has_expired = content.ttl_ms.is_some_and(|ttl_ms| age_ms >= ttl_ms);
            (!has_expired).then_some((content, list.checked_ms))
        };
        let Some((tools, mut oldest_ms)) = usable(ListKind::TOOLS) else {
            return;
        };
        let Some(catalog) = tools.into_catalog(&self.server()) else {
            return;
        };
        let catalog = Arc::new(catalog);

        let mut state = self.state.lock();
        if state.catalog.is_some() || state.failures.is_some() {
            return;
        }
        state.freshness = Freshness::new(&catalog, oldest_ms);
        let was_left_out = state.replace_catalog(Some(catalog.clone()));
        state.is_unconfirmed = true;
        drop(state);

        for kind in ListKind::BESIDES_TOOLS {
            if let Some((content, checked_ms)) = usable(kind) {
                self.keep_stored_list(kind, content.into_list(), checked_ms);
                oldest_ms = oldest_ms.min(checked_ms);
            }
        }
        self.stored.checked_ms.store(oldest_ms, Ordering::Relaxed);
        tracing::debug!(server = self.server().name, "using the stored catalog");
        self.publish_catalog(None, &catalog);
        self.context.catalog_restored.notify_one();
        if was_left_out {
            self.context.announce_every_list();
        }
    }

    /// Whether the catalog comes from the store, and the server has not listed it since.
    pub(crate) fn is_unconfirmed(&self) -> bool {
        self.state.lock().is_unconfirmed
    }

    /// The catalog for a client's list. A stored one will do, and then nothing is started.
    pub(crate) async fn listed_catalog(self: &Arc<Self>) -> crate::Result<Arc<ServerCatalog>> {
        self.restore_lists().await;
        if self.is_unconfirmed()
            && let Some(catalog) = self.unexpired_catalog()
        {
            return Ok(catalog);
        }
        self.catalog().await
    }

    /// Decides where the lists of a new connection are stored. It was told `capabilities`.
    pub(super) async fn prepare_saving(&self, capabilities: &JsonObject) {
        let key = self.catalog_key(capabilities).await;
        let mut saved = HashMap::new();
        if self.context.purpose == Purpose::Probe
            && let Some(store) = self.catalog_store()
            && let Some(key) = &key
        {
            for list in store.load(key).await {
                saved.insert(list.method.clone(), SavedList::of(&list));
            }
        }
        *self.stored.saving.lock() = Saving { key, saved };
    }

    /// The lists of a new connection are not stored.
    pub(super) fn stop_saving(&self) {
        *self.stored.saving.lock() = Saving::default();
    }

    /// Stores a list that the server has just given. It never waits.
    pub(in crate::connections) fn save_list(
        &self,
        connection: &LiveConnection,
        kind: ListKind,
        list: &WholeList,
    ) {
        let now = self.context.now();
        if kind == ListKind::TOOLS {
            self.stored.checked_ms.store(now, Ordering::Relaxed);
        }
        let Some(store) = self.catalog_store() else {
            return;
        };
        let Some(key) = self.stored.saving.lock().key.clone() else {
            return;
        };
        // What a shared server says within one client's roots is not for the next client.
        if self
            .router
            .roots()
            .is_some_and(|roots| *roots != Roots::default())
        {
            return;
        }
        let json = ListContent::new(connection, kind, list).to_json();
        // One of our proxies may lead back to the next caller, which only a handshake shows.
        let may_be_proxy = connection.greeting().is_from_this_program();
        if may_be_proxy || !self.is_worth_storing(list, &json) {
            self.stored.saving.lock().saved.remove(kind.method);
            return store.remove(&key, kind.method);
        }

        let stored = StoredList::new(kind.method, now, json);
        let new = SavedList::of(&stored);
        let rewrite_after_ms = match list.ttl_ms {
            Some(_) => MIN_TTL_MS,
            None => REWRITE_AFTER_MS,
        };
        let mut saving = self.stored.saving.lock();
        if let Some(old) = saving.saved.get(kind.method)
            && old.digest == new.digest
            && (old.checked_ms..old.checked_ms.saturating_add(rewrite_after_ms)).contains(&now)
        {
            return;
        }
        saving.saved.insert(kind.method.into(), new);
        store.save(&key, stored);
    }

    fn is_worth_storing(&self, list: &WholeList, json: &str) -> bool {
        let quotes_token = |tokens: &Arc<Tokens>| tokens.hide_in(json) != json;
        list.ttl_ms.is_none_or(|ttl_ms| ttl_ms >= MIN_TTL_MS)
            && json.len() <= MAX_STORED_LIST_BYTES
            && !self.server().has_secret_in(json)
            && !self.tokens.lock().as_ref().is_some_and(quotes_token)
    }

    /// After a failed start, the next process should try the server and not offer its old lists.
    pub(super) async fn forget_stored_lists(&self) {
        let is_first_failure = self.state.lock().failures.is_none();
        if let Some(store) = self.catalog_store()
            && is_first_failure
            && !self.is_retired()
        {
            let identity = self.server().identity(&*self.context.ports.host).await;
            store.remove_server(identity.as_str());
        }
    }

    /// Completes a probe's refresh of the store. The probe has listed the tools already.
    pub(in crate::connections) async fn refresh_stored_lists(&self) {
        let Some(store) = self.catalog_store() else {
            return;
        };
        let Some(connection) = self.current_connection() else {
            return;
        };
        let Some(key) = self.stored.saving.lock().key.clone() else {
            return;
        };
        let refresh = async |kind: ListKind| {
            if !self.stored.saving.lock().saved.contains_key(kind.method) {
                return;
            }
            let clock = &self.context.ports.clock;
            let listing = self.list_on(&connection, kind);
            if !matches!(
                clock.timeout(PROBE_LIST_TIMEOUT, listing).await,
                Some(Ok(_))
            ) {
                store.remove(&key, kind.method);
            }
        };
        join_all(ListKind::BESIDES_TOOLS.map(refresh)).await;
        // A list for another kind of client may be just as old, and only that client can ask again.
        store.remove_differing(&key);
    }
}

/// A pinned server's tools are offered only after the server itself has shown them to be unchanged.
fn may_be_stored(server: &ResolvedServer) -> bool {
    server.pin().is_none() && server.connectable().is_ok()
}

/// The capabilities as a text that does not depend on the order of their keys.
fn canonical(capabilities: &JsonObject) -> String {
    let mut capabilities = capabilities.clone();
    // This holds only the proxy's mark of its registry, which changes with every edit.
    capabilities.shift_remove("experimental");
    let mut capabilities = serde_json::Value::Object(capabilities);
    capabilities.sort_all_objects();
    capabilities.to_string()
}
