//! What the upstreams of one runtime share.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use tokio::sync::Semaphore;

use super::{Observer, Update};
use crate::base::sync::{Background, Guarded};
use crate::ports::Ports;
use crate::{JsonObject, Requester};

const MAX_OPENING_AT_ONCE: usize = 64;

pub(crate) struct Context {
    pub ports: Arc<Ports>,
    pub requester: Option<Requester>,
    pub wants_updates: bool,
    /// Declared to each server from its next connection on.
    pub capabilities: Guarded<JsonObject>,
    pub observer: Guarded<Option<Arc<dyn Observer>>>,
    /// Rises whenever the catalog may have changed.
    pub generation: AtomicU64,
    pub background: Background,
    pub(super) opening: Semaphore,
}

impl Context {
    pub(crate) fn new(
        ports: &Arc<Ports>,
        requester: Option<Requester>,
        wants_updates: bool,
    ) -> Arc<Self> {
        let (capabilities, observer, generation, background) = Default::default();
        let opening = Semaphore::new(MAX_OPENING_AT_ONCE);
        Arc::new(Self {
            ports: ports.clone(),
            requester,
            wants_updates,
            capabilities,
            observer,
            generation,
            background,
            opening,
        })
    }

    pub(crate) fn now(&self) -> u64 {
        self.ports.clock.now_ms()
    }

    pub(super) fn observer(&self) -> Option<Arc<dyn Observer>> {
        self.observer.lock().clone()
    }

    pub(crate) fn announce(&self, update: Update<'_>) {
        self.observer().inspect(|observer| observer.updated(update));
    }

    pub(super) fn announce_every_list(&self) {
        ["tools", "prompts", "resources"]
            .into_iter()
            .for_each(|list| self.announce(Update::List(list)));
    }
}
