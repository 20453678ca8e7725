//! What the servers of one runtime share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde_json::json;
use tokio::sync::{Mutex, Notify, Semaphore, watch};

use super::handler_router::HandlerRouter;
use super::holding::MAX_HELD_CALLS;
use super::{Observer, RuntimeEvent};
use crate::base::sync::{Background, Guarded};
use crate::config::SecretCommandRuns;
use crate::ports::Ports;
use crate::{JsonObject, Requester};

const MAX_CONNECTING_AT_ONCE: usize = 64;

/// Why connections are opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To list the tools once and close again.
    Probe,
    /// To stay open for calls, and to hear of changes.
    Calls,
    /// The same, for several clients that must be kept apart.
    SharedCalls,
}

/// What a shared server is told that it may ask, since any client may come later.
pub(crate) fn shared_capabilities() -> JsonObject {
    JsonObject::from_iter([
        ("sampling".into(), json!({})),
        ("elicitation".into(), json!({"form": {}, "url": {}})),
        ("roots".into(), json!({})),
    ])
}

/// The ports, settings and background work of one runtime.
pub(crate) struct Context {
    pub ports: Arc<Ports>,
    /// The client capabilities that each server is told from its next connection on.
    pub capabilities: Guarded<JsonObject>,
    pub observer: Guarded<Option<Arc<dyn Observer>>>,
    pub background: Background,
    /// Takes what servers ask and say during a program's calls.
    pub(super) handlers: Guarded<Option<Arc<HandlerRouter>>>,
    pub(super) requester: Option<Requester>,
    pub(super) purpose: Purpose,
    pub(super) is_closed: watch::Sender<bool>,
    /// Limits how many servers start at the same time.
    pub(super) connecting: Semaphore,
    /// Wakes the check of the servers before its next deadline.
    pub(super) check_requested: Notify,
    /// Tells that a server could not connect for want of a login.
    pub(super) login_missed: Notify,
    /// Fires when a server has got its catalog from the store.
    pub(super) catalog_restored: Notify,
    uses_stored_lists: AtomicBool,
    /// Whether lists are stored even if no stored one is used.
    pub(super) saves_lists: AtomicBool,
    pub(super) secret_commands: SecretCommandRuns,
    /// What a program calls itself, if it has said.
    pub(super) client_name: Guarded<Option<Arc<str>>>,
    /// Limits how many calls wait for a decision.
    pub(super) held_calls: Semaphore,
    /// Whether a daemon has started this process as a server. It would meet itself there.
    pub runs_within_daemon: AtomicBool,
    /// Whether clients share an instance even if their roots differ.
    pub(super) disregards_roots: AtomicBool,
    catalog_version: AtomicU64,
    /// By server name, so that a lock outlives an edit of its server.
    process_locks: Guarded<HashMap<String, Arc<Mutex<()>>>>,
}

impl Context {
    pub(super) fn new(
        ports: &Arc<Ports>,
        requester: Option<Requester>,
        purpose: Purpose,
    ) -> Arc<Self> {
        Arc::new(Self {
            ports: ports.clone(),
            capabilities: Guarded::default(),
            observer: Guarded::default(),
            background: Background::default(),
            handlers: Guarded::default(),
            requester,
            purpose,
            is_closed: watch::Sender::new(false),
            connecting: Semaphore::new(MAX_CONNECTING_AT_ONCE),
            check_requested: Notify::new(),
            login_missed: Notify::new(),
            catalog_restored: Notify::new(),
            uses_stored_lists: AtomicBool::new(false),
            saves_lists: AtomicBool::new(false),
            secret_commands: SecretCommandRuns::default(),
            client_name: Guarded::default(),
            held_calls: Semaphore::new(MAX_HELD_CALLS),
            runs_within_daemon: AtomicBool::new(false),
            disregards_roots: AtomicBool::new(false),
            catalog_version: AtomicU64::new(0),
            process_locks: Guarded::default(),
        })
    }

    /// Returns once the runtime is closed.
    pub(super) async fn closed(&self) {
        let mut changes = self.is_closed.subscribe();
        // This cannot fail, since `self` holds the sender.
        let _ = changes.wait_for(|is_closed| *is_closed).await;
    }

    /// Milliseconds since 1970.
    pub(crate) fn now(&self) -> u64 {
        self.ports.clock.now_ms()
    }

    /// Call this after a change that may bring a retry, a listing, a ping or an idle stop nearer.
    pub(super) fn check_servers_soon(&self) {
        self.check_requested.notify_one();
    }

    pub(super) fn is_shared(&self) -> bool {
        self.purpose == Purpose::SharedCalls
    }

    /// Has lists answered from the store where it can, so that a server starts only when it is used.
    pub(crate) fn use_stored_lists(&self) {
        self.uses_stored_lists.store(true, Ordering::Relaxed);
    }

    pub(super) fn uses_stored_lists(&self) -> bool {
        self.uses_stored_lists.load(Ordering::Relaxed)
    }

    /// The lock that a server's process holds for as long as it runs.
    pub(super) fn process_lock(&self, server: &str) -> Arc<Mutex<()>> {
        let mut locks = self.process_locks.lock();
        locks.entry(server.into()).or_default().clone()
    }

    /// A number that rises whenever the catalog may have changed.
    pub(super) fn catalog_version(&self) -> u64 {
        self.catalog_version.load(Ordering::Relaxed)
    }

    pub(super) fn mark_catalog_changed(&self) {
        self.catalog_version.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn observer(&self) -> Option<Arc<dyn Observer>> {
        self.observer.lock().clone()
    }

    /// Tells the observer, if there is one.
    pub(crate) fn announce(&self, event: RuntimeEvent<'_>) {
        if let Some(observer) = self.observer() {
            observer.on_event(event);
        }
    }

    pub(super) fn announce_every_list(&self) {
        for list in ["tools", "prompts", "resources"] {
            self.announce(RuntimeEvent::ListChanged(list));
        }
    }
}
