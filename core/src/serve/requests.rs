//! The requests of one client that are being worked on, so that they can be cancelled.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{AbortHandle, Abortable, BoxFuture};

use crate::RawJson;
use crate::base::sync::{Guarded, OnDrop};
use crate::mcp::RpcError;

/// How many of a client's requests are worked on at once.
pub(super) const MAX_OPEN_REQUESTS: usize = 1024;

/// Work that the transport must run to its end, beside all other work. Core never spawns.
pub type Task = BoxFuture<'static, ()>;

/// The work on one request, and the handle that cancels it.
pub(super) struct StartedRequest {
    pub task: Task,
    pub abort: AbortHandle,
}

/// A client's requests, by the JSON text of their ids.
#[derive(Default)]
pub(super) struct OpenRequests {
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

impl OpenRequests {
    /// Makes the work cancellable. Fails if too many requests are open, or one with this id is.
    pub fn start(
        self: &Arc<Self>,
        id: &RawJson,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Result<StartedRequest, RpcError> {
        let key = id.as_str().to_owned();
        let mut state = self.state.lock();
        let is_id_taken = state
            .by_id
            .get(&key)
            .is_some_and(|open| !open.abort.is_aborted());
        if state.has_ended || state.by_id.len() >= MAX_OPEN_REQUESTS || is_id_taken {
            return Err(RpcError::new(
                RpcError::INTERNAL,
                "Too many requests are under way, or one with this id is.",
            ));
        }
        state.last_serial += 1;
        let serial = state.last_serial;
        let (abort, registration) = AbortHandle::new_pair();
        let open = OpenRequest {
            serial,
            abort: abort.clone(),
        };
        state.by_id.insert(key.clone(), open);

        let requests = self.clone();
        let forget = OnDrop::new(move || requests.forget(&key, serial));
        let task = Abortable::new(work, registration).map(move |_| drop(forget));
        Ok(StartedRequest {
            task: task.boxed(),
            abort,
        })
    }

    fn forget(&self, key: &str, serial: u64) {
        let by_id = &mut self.state.lock().by_id;
        if by_id.get(key).is_some_and(|open| open.serial == serial) {
            by_id.remove(key);
        }
    }

    /// Drops the work on a request that the client has cancelled.
    pub fn cancel(&self, id: &RawJson) {
        if let Some(open) = self.state.lock().by_id.remove(id.as_str()) {
            open.abort.abort();
        }
    }

    /// Whether no request is being worked on.
    pub fn is_empty(&self) -> bool {
        self.state.lock().by_id.is_empty()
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
