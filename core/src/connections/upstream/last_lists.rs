//! Keeps a server's last prompts, resources and templates, for when it fails to list them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};

use super::{RETRY_BACKOFF, Upstream};
use crate::base::sync::OnDrop;
use crate::connections::{Caller, RuntimeEvent};
use crate::mcp::ListKind;
use crate::{RawJson, Result};

type Listing = BoxFuture<'static, Result<Vec<RawJson>>>;

/// Each list is known by its method.
#[derive(Default)]
pub(super) struct LastLists {
    items: HashMap<&'static str, Arc<[RawJson]>>,
    /// The lists that are being asked for in the background.
    pending: HashSet<&'static str>,
}

impl Upstream {
    /// The list as this client is to see it. `None` if the server has never given it.
    ///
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
        let listed = instance.clone();
        let mut listing: Listing = async move { listed.list(kind).await }.boxed();
        let outcome = self.context.ports.clock.timeout(wait, &mut listing).await;
        match outcome {
            Some(Ok(items)) => {
                instance.store_list(kind, items);
            }
            Some(failure) => instance.finish_list_later(kind, ready(failure).boxed()),
            None => instance.finish_list_later(kind, listing),
        }
        let lists = instance.last_lists.lock();
        lists.items.get(kind.method).cloned()
    }

    /// Stores a list, and announces it if clients may hold another.
    fn store_list(&self, kind: ListKind, items: Vec<RawJson>) {
        let items: Arc<[RawJson]> = items.into();
        let mut lists = self.last_lists.lock();
        let previous = lists.items.insert(kind.method, items.clone());
        let was_pending = lists.pending.contains(kind.method);
        drop(lists);
        if was_pending && previous.unwrap_or_default() != items {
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
                Ok(items) => return self.store_list(kind, items),
                Err(error) => self.log_failed_list(kind, &error),
            }
            let pause = RETRY_BACKOFF.pause(failures);
            self.context.ports.clock.sleep(pause).await;
            failures = failures.saturating_add(1);
            // A server that was removed, or stopped for being idle, is not started for this.
            if self.is_stopped() {
                return;
            }
            outcome = self.list(kind).await;
        }
    }

    fn log_failed_list(&self, kind: ListKind, error: &crate::Error) {
        let server = &self.server().name;
        tracing::warn!(server, method = kind.method, kind = ?error.kind(), "a list failed");
    }
}
