//! Keeps a server's last prompts, resources and templates, for when it is stopped or fails.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};

use super::{Connection, RETRY_BACKOFF, Upstream};
use crate::base::sync::OnDrop;
use crate::connections::server_catalog::WholeList;
use crate::connections::{Caller, RuntimeEvent};
use crate::mcp::ListKind;
use crate::{RawJson, Result};

type Listing = BoxFuture<'static, Result<WholeList>>;

struct KeptList {
    items: Arc<[RawJson]>,
    checked_ms: u64,
    ttl_ms: Option<u64>,
}

impl KeptList {
    fn new(list: WholeList, checked_ms: u64) -> Self {
        Self {
            items: list.items.into(),
            checked_ms,
            ttl_ms: list.ttl_ms,
        }
    }
}

/// Each list is known by its method.
#[derive(Default)]
pub(super) struct LastLists {
    kept: HashMap<&'static str, KeptList>,
    /// The lists that are being asked for in the background.
    pending: HashSet<&'static str>,
}

impl Upstream {
    /// The list as this client is to see it. `None` if the server has never given it.
    ///
    /// A server is not started for a list that is known and has not expired.
    /// If the server fails or takes longer than `wait`, its last list is used. It is then asked
    /// until it answers, and a change is announced.
    pub(crate) async fn list_or_last(
        self: &Arc<Self>,
        kind: ListKind,
        caller: &Caller,
        wait: Duration,
    ) -> Option<Arc<[RawJson]>> {
        let instance = match self.instance_for(caller).await {
            Ok(instance) => instance,
            Err(error) => {
                self.log_failed_list(kind, &error);
                return None;
            }
        };
        if instance.current_connection().is_none()
            && let Some(items) = instance.unexpired_list(kind)
        {
            return Some(items);
        }
        let listed = instance.clone();
        let mut listing: Listing = async move { listed.whole_list(kind).await }.boxed();
        let outcome = self.context.ports.clock.timeout(wait, &mut listing).await;
        match outcome {
            Some(Ok(list)) => instance.store_list(kind, list),
            Some(failure) => instance.finish_list_later(kind, ready(failure).boxed()),
            None => instance.finish_list_later(kind, listing),
        }
        instance.last_list(kind)
    }

    /// The list as this instance has last given it, however long ago.
    pub(crate) fn last_list(&self, kind: ListKind) -> Option<Arc<[RawJson]>> {
        let lists = self.last_lists.lock();
        Some(lists.kept.get(kind.method)?.items.clone())
    }

    /// Whether the list can be had without starting the server, for any client.
    pub(crate) fn has_list_at_hand(&self, kind: ListKind) -> bool {
        let is_at_hand = self.current_connection().is_some() || self.unexpired_list(kind).is_some();
        is_at_hand && !self.is_split_by_roots()
    }

    fn unexpired_list(&self, kind: ListKind) -> Option<Arc<[RawJson]>> {
        let lists = self.last_lists.lock();
        let kept = lists.kept.get(kind.method)?;
        let age_ms = self.context.now().saturating_sub(kept.checked_ms);
        let has_expired = kept.ttl_ms.is_some_and(|ttl_ms| age_ms >= ttl_ms);
        if has_expired || self.router.lists_changed_ms() > kept.checked_ms {
            return None;
        }
        Some(kept.items.clone())
    }

    /// Takes a list from the store, unless the server has given one meanwhile.
    pub(super) fn keep_stored_list(&self, kind: ListKind, list: WholeList, checked_ms: u64) {
        let mut lists = self.last_lists.lock();
        let entry = lists.kept.entry(kind.method);
        entry.or_insert_with(|| KeptList::new(list, checked_ms));
    }

    /// Asks in the background for each list that clients may hold, and announces a difference.
    pub(super) fn check_kept_lists(self: &Arc<Self>, connection: &Connection) {
        for kind in ListKind::BESIDES_TOOLS {
            if !self.last_lists.lock().kept.contains_key(kind.method) {
                continue;
            }
            let upstream = self.clone();
            let connection = connection.clone();
            let listing = async move { upstream.list_on(&connection, kind).await };
            self.finish_list_later(kind, listing.boxed());
        }
    }

    /// Stores a list, and announces it if clients may hold another.
    fn store_list(&self, kind: ListKind, list: WholeList) {
        let kept = KeptList::new(list, self.context.now());
        let items = kept.items.clone();
        let mut lists = self.last_lists.lock();
        let previous = lists.kept.insert(kind.method, kept);
        let was_pending = lists.pending.contains(kind.method);
        drop(lists);
        let previous_items = previous.map(|previous| previous.items);
        if was_pending && previous_items.unwrap_or_default() != items {
            self.context
                .announce(RuntimeEvent::ListChanged(kind.capability));
        }
    }

    fn finish_list_later(self: &Arc<Self>, kind: ListKind, listing: Listing) {
        if !self.last_lists.lock().pending.insert(kind.method) {
            return;
        }
        let upstream = self.clone();
        let end_pending = OnDrop::new(move || {
            upstream.last_lists.lock().pending.remove(kind.method);
        });
        let upstream = self.clone();
        self.context.background.start(async move {
            upstream.list_until_answered(kind, listing).await;
            drop(end_pending);
        });
    }

    async fn list_until_answered(self: &Arc<Self>, kind: ListKind, listing: Listing) {
        let mut outcome = listing.await;
        let mut failures = 0;
        loop {
            match outcome {
                Ok(list) => return self.store_list(kind, list),
                Err(error) => self.log_failed_list(kind, &error),
            }
            let pause = RETRY_BACKOFF.pause(failures);
            self.context.ports.clock.sleep(pause).await;
            failures = failures.saturating_add(1);
            // A server that was removed, or stopped for being idle, is not started for this.
            if self.is_stopped() {
                return;
            }
            outcome = self.whole_list(kind).await;
        }
    }

    fn log_failed_list(&self, kind: ListKind, error: &crate::Error) {
        let server = &self.server().name;
        tracing::warn!(server, method = kind.method, kind = ?error.kind(), "a list failed");
    }
}
