//! The requests in flight between two peers, in both directions.

use std::collections::HashMap;
use std::sync::Arc;

use openclaw_mcp_core::sync::Guarded;
use openclaw_mcp_core::{Error, ErrorKind, RawJson, Result};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

/// How many of a peer's requests are worked on at once.
const MAX_SERVED: usize = 1024;

/// Matches replies of type `T` to our requests, and keeps the peer's requests cancellable.
pub struct Exchange<T>(Guarded<State<T>>);

struct State<T> {
    last_id: u64,
    awaited: HashMap<u64, oneshot::Sender<T>>,
    served: HashMap<String, AbortHandle>,
    /// Why nothing more can be exchanged.
    end: Option<Error>,
}

/// One of our requests, until it is dropped.
pub struct Expected<'a, T> {
    /// The id to send it with.
    pub id: u64,
    exchange: &'a Exchange<T>,
    reply: oneshot::Receiver<T>,
}

impl<T> Default for Exchange<T> {
    fn default() -> Self {
        Self(Guarded::new(State {
            last_id: 0,
            awaited: HashMap::new(),
            served: HashMap::new(),
            end: None,
        }))
    }
}

impl<T: Send + 'static> Exchange<T> {
    /// Prepares for a reply. Fails if the exchange has ended.
    pub fn expect(&self) -> Result<Expected<'_, T>> {
        let mut state = self.0.lock();
        state.end.clone().map_or(Ok(()), Err)?;
        state.last_id += 1;
        let (id, (sender, reply)) = (state.last_id, oneshot::channel());
        state.awaited.insert(id, sender);
        Ok(Expected {
            id,
            exchange: self,
            reply,
        })
    }

    /// Hands a reply to whoever waits for it. Some peers give a number back as a string.
    pub fn settle(&self, id: &str, reply: T) {
        let waiting = id
            .trim_matches('"')
            .parse()
            .ok()
            .and_then(|id| self.0.lock().awaited.remove(&id));
        waiting.map(|waiting| waiting.send(reply));
    }

    /// Whether the request has had no reply and is still wanted.
    pub fn awaits(&self, id: u64) -> bool {
        self.0.lock().awaited.contains_key(&id)
    }

    /// Works on the peer's request in a task. `None` if too many are under way, or one with the same id is.
    pub fn serve(
        self: &Arc<Self>,
        id: &RawJson,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Option<AbortHandle> {
        let (mut state, key) = (self.0.lock(), id.as_str().to_owned());
        if state.served.len() >= MAX_SERVED {
            state.served.retain(|_, task| !task.is_finished());
        }
        if state.end.is_some()
            || state.served.len() >= MAX_SERVED
            || state
                .served
                .get(&key)
                .is_some_and(|task| !task.is_finished())
        {
            return None;
        }
        let (exchange, finished) = (self.clone(), key.clone());
        let task = tokio::spawn(async move {
            work.await;
            exchange.0.lock().served.remove(&finished);
        });
        state.served.insert(key, task.abort_handle());
        Some(task.abort_handle())
    }

    /// Drops the work on a request that the peer has cancelled.
    pub fn cancel(&self, id: &RawJson) {
        self.0
            .lock()
            .served
            .remove(id.as_str())
            .inspect(AbortHandle::abort);
    }

    /// Whether any of the peer's requests is being worked on.
    pub fn is_serving(&self) -> bool {
        self.0
            .lock()
            .served
            .values()
            .any(|task| !task.is_finished())
    }

    /// Fails our requests, now and later, and drops the peer's. The first reason counts.
    pub fn end(&self, reason: Error) {
        let mut state = self.0.lock();
        state.end.get_or_insert(reason);
        state.awaited.clear();
        state.served.drain().for_each(|(_, task)| task.abort());
    }

    /// Why it ended, if it has.
    pub fn ending(&self) -> Option<Error> {
        self.0.lock().end.clone()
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
        self.exchange.0.lock().awaited.remove(&self.id);
    }
}
