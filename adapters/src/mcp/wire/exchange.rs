//! The requests in flight between two peers, in both directions.

use std::collections::HashMap;
use std::sync::Arc;

use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;

/// How many of a peer's requests are worked on at once.
const MAX_SERVED: usize = 1024;

/// Matches replies of type `T` to our requests, and keeps the peer's requests cancellable.
pub struct Exchange<T> {
    state: Guarded<State<T>>,
    /// Fires once the exchange has ended.
    pub ended: CancellationToken,
}

struct State<T> {
    last_id: u64,
    /// Our requests that wait for a reply.
    awaited: HashMap<u64, oneshot::Sender<T>>,
    /// The tasks that work on the peer's requests, by the JSON text of their ids.
    served: HashMap<String, AbortHandle>,
    /// Why nothing more can be exchanged.
    end: Option<Error>,
}

/// One of our requests. Dropping it stops the wait for its reply.
pub struct Expected<'a, T> {
    /// The id to send it with.
    pub id: u64,
    exchange: &'a Exchange<T>,
    reply: oneshot::Receiver<T>,
}

/// One of our ids, from its JSON text. Some peers give `7` back as `"7"` or as `7.0`.
pub(crate) fn parse_id(text: &str) -> Option<u64> {
    let text = text.trim_matches('"');
    let id = text.strip_suffix(".0").unwrap_or(text).parse().ok()?;
    // Our ids start at 1, and some peers write 0 for a missing id.
    (id > 0).then_some(id)
}

impl<T> Default for Exchange<T> {
    fn default() -> Self {
        let state = State {
            last_id: 0,
            awaited: HashMap::new(),
            served: HashMap::new(),
            end: None,
        };
        Self {
            state: Guarded::new(state),
            ended: CancellationToken::new(),
        }
    }
}

impl<T: Send + 'static> Exchange<T> {
    /// Prepares for a reply. Fails if the exchange has ended.
    pub fn expect(&self) -> Result<Expected<'_, T>> {
        let mut state = self.state.lock();
        if let Some(reason) = &state.end {
            return Err(reason.clone());
        }
        state.last_id += 1;
        let id = state.last_id;
        let (sender, reply) = oneshot::channel();
        state.awaited.insert(id, sender);
        Ok(Expected {
            id,
            exchange: self,
            reply,
        })
    }

    /// Hands a reply to whoever waits for it. `id` is the JSON text of the response's id.
    pub fn settle(&self, id: &str, reply: T) {
        match parse_id(id) {
            Some(id) => self.settle_id(id, reply),
            None => tracing::debug!("dropped a reply that names none of our requests"),
        }
    }

    pub(crate) fn settle_id(&self, id: u64, reply: T) {
        let waiter = self.state.lock().awaited.remove(&id);
        if let Some(waiter) = waiter
            && waiter.send(reply).is_ok()
        {
            return;
        }
        tracing::debug!(id, "dropped a reply that nobody waits for");
    }

    /// Whether the request has had no reply and is still wanted.
    pub fn awaits(&self, id: u64) -> bool {
        self.state.lock().awaited.contains_key(&id)
    }

    /// The id of the request that waits for a reply, if exactly one does.
    #[cfg(any(feature = "stdio", feature = "http"))]
    pub(crate) fn only_awaited_id(&self) -> Option<u64> {
        let state = self.state.lock();
        match state.awaited.len() {
            1 => state.awaited.keys().next().copied(),
            _ => None,
        }
    }

    /// Works on the peer's request in a task.
    ///
    /// Gives `None` if too many requests are under way, or if one with the same id is.
    pub fn serve(
        self: &Arc<Self>,
        id: &RawJson,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Option<AbortHandle> {
        let mut state = self.state.lock();
        if state.served.len() >= MAX_SERVED {
            state.served.retain(|_, task| !task.is_finished());
        }
        let earlier = state.served.get(id.as_str());
        let is_id_in_use = earlier.is_some_and(|task| !task.is_finished());
        if state.end.is_some() || state.served.len() >= MAX_SERVED || is_id_in_use {
            return None;
        }
        let exchange = self.clone();
        let key = id.as_str().to_owned();
        let task = tokio::spawn(async move {
            work.await;
            exchange.state.lock().served.remove(&key);
        });
        state.served.insert(id.as_str().into(), task.abort_handle());
        Some(task.abort_handle())
    }

    /// Drops the work on a request that the peer has cancelled.
    pub fn cancel(&self, id: &RawJson) {
        if let Some(task) = self.state.lock().served.remove(id.as_str()) {
            task.abort();
        }
    }

    /// Fails our requests, now and later, and drops the peer's. The first reason counts.
    pub fn end(&self, reason: Error) {
        let mut state = self.state.lock();
        state.end.get_or_insert(reason);
        self.ended.cancel();
        state.awaited.clear();
        for (_, task) in state.served.drain() {
            task.abort();
        }
    }

    /// Why the exchange ended, if it has.
    pub fn ending(&self) -> Option<Error> {
        self.state.lock().end.clone()
    }
}

impl<T: Send + 'static> Expected<'_, T> {
    /// The reply, or why the exchange ended without it.
    pub async fn reply(&mut self) -> Result<T> {
        (&mut self.reply).await.map_err(|_| {
            self.exchange
                .ending()
                .unwrap_or_else(|| Error::new(ErrorKind::Unavailable, "The connection is closed."))
        })
    }
}

impl<T> Drop for Expected<'_, T> {
    fn drop(&mut self) {
        self.exchange.state.lock().awaited.remove(&self.id);
    }
}
