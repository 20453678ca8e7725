//! The requests of one client that are being worked on, so that they can be cancelled.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{AbortHandle, AbortRegistration, Abortable, BoxFuture};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::RawJson;
use crate::base::sync::Guarded;
use crate::mcp::{Reply, RpcError};

/// How many of a client's requests are worked on at once.
pub(super) const MAX_OPEN_REQUESTS: usize = 1024;

/// Work that the transport must run to its end, beside all other work. Core never spawns.
pub type Task = BoxFuture<'static, ()>;

/// A client's requests, by the JSON text of their ids.
pub(super) struct OpenRequests {
    /// A request holds a place until its response is queued.
    places: Arc<Semaphore>,
    state: Guarded<State>,
}

#[derive(Default)]
struct State {
    last_serial: u64,
    by_id: HashMap<String, OpenRequest>,
    has_ended: bool,
}

struct OpenRequest {
    /// Tells this request from a later one with the same id.
    serial: u64,
    abort: AbortHandle,
}

/// A request's entry among the open ones.
pub(super) struct Registration {
    id: HeldId,
    place: OwnedSemaphorePermit,
    abort: AbortRegistration,
}

/// Keeps other requests from using an id, until it is dropped.
struct HeldId {
    requests: Arc<OpenRequests>,
    key: String,
    serial: u64,
}

impl Default for OpenRequests {
    fn default() -> Self {
        Self {
            places: Arc::new(Semaphore::new(MAX_OPEN_REQUESTS)),
            state: Guarded::default(),
        }
    }
}

impl OpenRequests {
    /// Fails if too many requests are open, or one with this id is.
    pub fn register(self: &Arc<Self>, id: &RawJson) -> Result<Registration, RpcError> {
        let refusal = || {
            let message = "Too many requests are under way, or one with this id is.";
            RpcError::new(RpcError::INTERNAL, message)
        };
        let place = self.places.clone().try_acquire_owned();
        let place = place.map_err(|_| refusal())?;
        let key = id.as_str().to_owned();
        let mut state = self.state.lock();
        if state.has_ended || state.by_id.contains_key(&key) {
            return Err(refusal());
        }
        state.last_serial += 1;
        let serial = state.last_serial;
        let (abort, registration) = AbortHandle::new_pair();
        let open = OpenRequest { serial, abort };
        state.by_id.insert(key.clone(), open);
        Ok(Registration {
            id: HeldId {
                requests: self.clone(),
                key,
                serial,
            },
            place,
            abort: registration,
        })
    }

    /// Drops the work on a request that the client has cancelled.
    pub fn cancel(&self, id: &RawJson) {
        if let Some(open) = self.state.lock().by_id.remove(id.as_str()) {
            open.abort.abort();
        }
    }

    /// Whether no request is being worked on.
    pub fn is_empty(&self) -> bool {
        self.places.available_permits() == MAX_OPEN_REQUESTS
    }

    /// Cancels every request, and refuses later ones.
    pub fn end(&self) {
        let mut state = self.state.lock();
        state.has_ended = true;
        for (_, open) in state.by_id.drain() {
            open.abort.abort();
        }
    }
}

impl Registration {
    /// The task that does the work and hands its reply to `finish`, unless it is cancelled.
    pub fn into_task<F: Future<Output = ()> + Send + 'static>(
        self,
        work: impl Future<Output = Reply> + Send + 'static,
        finish: impl FnOnce(Reply) -> F + Send + 'static,
    ) -> Task {
        let Self { id, place, abort } = self;
        let task = Abortable::new(work, abort).then(|outcome| async move {
            // A client may use the id again as soon as it has the response.
            drop(id);
            if let Ok(reply) = outcome {
                finish(reply).await;
            }
            drop(place);
        });
        task.boxed()
    }
}

impl Drop for HeldId {
    fn drop(&mut self) {
        let by_id = &mut self.requests.state.lock().by_id;
        let open = by_id.get(&self.key);
        if open.is_some_and(|open| open.serial == self.serial) {
            by_id.remove(&self.key);
        }
    }
}
