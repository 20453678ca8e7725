//! The roots that one instance of a shared server is told, which never change afterwards.

use std::sync::atomic::Ordering;

use super::CallRouter;
use super::owners::OWNER_TIMEOUT;
use crate::connections::roots::{ROOTS_TIMEOUT, Roots};
use crate::mcp::method;
use crate::ports::Reply;
use crate::{RawJson, RawObject};

impl CallRouter {
    pub(in crate::connections) fn uses_roots(&self) -> bool {
        self.uses_roots.load(Ordering::Relaxed)
    }

    /// The roots of this instance, once they are decided.
    pub(in crate::connections) fn roots(&self) -> Option<&Roots> {
        self.roots.get()
    }

    /// Keeps the roots of a router that this one replaces.
    pub(in crate::connections) fn keep_roots_of(&self, replaced: &Self) {
        if let Some(roots) = replaced.roots()
            && self.roots.set(roots.clone()).is_ok()
        {
            self.uses_roots.store(true, Ordering::Relaxed);
        }
    }

    /// Whether this request is for [`Self::answer_roots`], and not for a client.
    pub(in crate::connections) fn keeps_roots_apart(&self, method: &str) -> bool {
        method == method::LIST_ROOTS && self.context.is_shared()
    }

    /// A server may keep the answer, so it always gets the same one.
    pub(in crate::connections) async fn answer_roots(&self) -> Reply {
        self.uses_roots.store(true, Ordering::Relaxed);
        let roots = self.settled_roots().await;
        // Clients with other roots may have subscribed here.
        self.context.check_servers_soon();
        Ok(RawJson::of(roots))
    }

    pub(in crate::connections) async fn settled_roots(&self) -> &Roots {
        self.roots.get_or_init(|| self.roots_of_owner()).await
    }

    /// No roots, unless the request is beyond doubt for one client.
    async fn roots_of_owner(&self) -> Roots {
        let clock = &self.context.ports.clock;
        let finding = async { self.wait_for_owner(self.arrival()?).await };
        let Some(owner) = clock.timeout(OWNER_TIMEOUT, finding).await else {
            return Roots::default();
        };
        let asking = self.ask(owner, method::LIST_ROOTS, RawObject::default());
        Roots::from_reply(clock.timeout(ROOTS_TIMEOUT, asking).await)
    }
}
