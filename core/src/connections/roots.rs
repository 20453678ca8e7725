//! The roots of a client: the folders that it lets servers work in.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Caller, Context};
use crate::RawObject;
use crate::mcp::method;
use crate::ports::{Clock, Reply};

/// A client answers this without asking its user, so it has little time.
pub(super) const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);

/// The result of `roots/list`. The default has no roots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Roots {
    /// In the client's order, since servers take the first root for the main one.
    roots: Vec<Value>,
}

impl Roots {
    /// A client that fails, or does not answer in time, has no roots.
    pub(super) fn from_reply(reply: Option<Reply>) -> Self {
        if let Some(Ok(result)) = reply
            && let Some(roots) = result.parse()
        {
            return roots;
        }
        tracing::debug!("a client gave no roots");
        Self::default()
    }

    /// Asks the client for the roots that it has now.
    pub(super) async fn of(caller: &Caller, clock: &(dyn Clock + 'static)) -> Self {
        match &caller.listener {
            Some(listener) if caller.declares("roots") => {
                let asking = listener.asked(method::LIST_ROOTS, RawObject::default());
                Self::from_reply(clock.timeout(ROOTS_TIMEOUT, asking).await)
            }
            _ => Self::default(),
        }
    }
}

/// Holds calls back while a server gets its roots.
///
/// A server that is started for a call asks for them at once, and would run that call without them.
#[derive(Default)]
pub(super) struct RootsDelivery {
    /// Calls wait until then. It is 0 if there is nothing to wait for.
    until_ms: AtomicU64,
}

impl RootsDelivery {
    const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);
    /// Nothing tells when a server has looked at the folders in the answer.
    const SETTLING_MS: u64 = 50;
    const POLL_INTERVAL: Duration = Duration::from_millis(10);

    /// Gives the answer to a server's request for roots.
    pub(super) async fn deliver(
        &self,
        context: &Context,
        answer: impl Future<Output = Reply>,
    ) -> Reply {
        let deadline_ms = context.now() + Self::ANSWER_TIMEOUT.as_millis() as u64;
        self.until_ms.store(deadline_ms, Ordering::Relaxed);
        let reply = answer.await;
        let settled_ms = context.now() + Self::SETTLING_MS;
        self.until_ms.store(settled_ms, Ordering::Relaxed);
        reply
    }

    pub(super) fn is_pending(&self) -> bool {
        self.until_ms.load(Ordering::Relaxed) != 0
    }

    pub(super) async fn wait(&self, context: &Context) {
        let clock = &context.ports.clock;
        let settled = async {
            while context.now() < self.until_ms.load(Ordering::Relaxed) {
                clock.sleep(Self::POLL_INTERVAL).await;
            }
        };
        clock.timeout(Self::ANSWER_TIMEOUT, settled).await;
        self.until_ms.store(0, Ordering::Relaxed);
    }
}
