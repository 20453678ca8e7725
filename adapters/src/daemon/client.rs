//! One connection to a daemon, from the client's side.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use openclaw_mcp_core::internal::sync::{Guarded, OnDrop};
use openclaw_mcp_core::ports::{Listener, RpcError};
use openclaw_mcp_core::{Error, ErrorKind, RawJson, RawObject, Result};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::address::Address;
use super::frames::{
    FrameReader, FromDaemon, Hello, Outcome, ToDaemon, VERSION, encode, write_frames,
};
use super::platform;
use crate::mcp::wire::{Exchange, unavailable};

const HELLO_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection to a daemon of our own version. Dropping it cancels its requests.
pub(super) struct Client {
    pub hello: Hello,
    state: Arc<State>,
}

/// What the connection shares with the task that reads it.
struct State {
    exchange: Arc<Exchange<Result<Outcome>>>,
    outgoing: mpsc::UnboundedSender<String>,
    listener: Option<Arc<dyn Listener>>,
    /// The listeners of the requests in flight, by id.
    request_listeners: Guarded<HashMap<u64, Arc<dyn Listener>>>,
    /// Fires when the daemon says that the server's process is gone, and with `closed`.
    detached: CancellationToken,
    closed: CancellationToken,
}

impl Client {
    /// `None` if no daemon runs. Fails if there is one that cannot be used.
    pub(super) async fn connect(
        address: &Address,
        listener: Option<Arc<dyn Listener>>,
    ) -> Result<Option<Self>> {
        match timeout(HELLO_TIMEOUT, Self::open(address, listener)).await {
            Ok(outcome) => outcome,
            Err(_) => Err(no_answer(address, HELLO_TIMEOUT)),
        }
    }

    async fn open(address: &Address, listener: Option<Arc<dyn Listener>>) -> Result<Option<Self>> {
        let streams = platform::connect(address).await.map_err(|cause| {
            let path = address.file(platform::EXTENSION);
            let path = path.display();
            unavailable(format!("The daemon at {path} cannot be used: {cause}."))
        })?;
        let Some((input, output)) = streams else {
            return Ok(None);
        };
        let mut frames = FrameReader::new(input);
        // A daemon that is stopping closes the connection without a word.
        let Some(hello) = frames.next::<Hello>().await else {
            return Ok(None);
        };
        if hello.version != VERSION {
            return Err(other_version(&hello));
        }
        let (outgoing, lines) = mpsc::unbounded_channel();
        let closed = CancellationToken::new();
        let state = Arc::new(State {
            exchange: Arc::default(),
            outgoing,
            listener,
            request_listeners: Guarded::default(),
            detached: closed.child_token(),
            closed,
        });
        // A failed write is followed by the end of the input, after the last replies in it.
        let writing = write_frames(lines, output);
        tokio::spawn(state.closed.clone().run_until_cancelled_owned(writing));
        let reading = state.clone().read_all(frames);
        tokio::spawn(state.closed.clone().run_until_cancelled_owned(reading));
        Ok(Some(Self { hello, state }))
    }

    /// Sends the frame that is made for an id, and waits for its outcome.
    /// Dropping the future cancels the work.
    pub(super) async fn ask(
        &self,
        frame: impl FnOnce(u64) -> ToDaemon,
        listener: Option<Arc<dyn Listener>>,
    ) -> Result<Outcome> {
        let state = &self.state;
        let mut expected = state.exchange.expect()?;
        let id = expected.id;
        if let Some(listener) = listener {
            state.request_listeners.lock().insert(id, listener);
        }
        let _forget_listener = OnDrop::new(|| drop(state.request_listeners.lock().remove(&id)));
        let cancel = OnDrop::new(|| state.send(&ToDaemon::Cancel { id }));
        state.send(&frame(id));
        let outcome = expected.reply().await.flatten();
        cancel.disarm();
        outcome
    }

    /// Asks the daemon to end, and waits until it has closed the connection.
    pub(super) async fn stop_daemon(&self) {
        self.state.send(&ToDaemon::Stop);
        self.state.closed.cancelled().await;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.closed.is_cancelled()
    }

    /// Fires once no further request to the server can succeed.
    pub(super) fn detached(&self) -> &CancellationToken {
        &self.state.detached
    }

    pub(super) fn close(&self) {
        self.state.close(unavailable("The connection was closed."));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn send(&self, frame: &ToDaemon) {
        if self.outgoing.send(encode(frame)).is_err() {
            tracing::debug!("dropped a message for a daemon that has gone");
        }
    }

    fn close(&self, reason: Error) {
        self.closed.cancel();
        self.exchange.end(reason);
    }

    async fn read_all(self: Arc<Self>, mut frames: FrameReader) {
        while let Some(frame) = frames.next().await {
            self.receive(frame);
            tokio::task::coop::consume_budget().await;
        }
        let message = "The daemon went away before the answer came. \
            The request may have been carried out, so it was not sent again.";
        self.close(unavailable(message).with_hint("The next request connects anew."));
    }

    fn receive(self: &Arc<Self>, frame: FromDaemon) {
        match frame {
            FromDaemon::Done { id, outcome } => {
                self.exchange.settle_id(id, outcome.map_err(Into::into));
            }
            FromDaemon::Notification {
                request,
                method,
                params,
            } => {
                if let Some(listener) = self.listener_for(request) {
                    listener.notified(&method, params);
                }
            }
            FromDaemon::Question {
                id,
                request,
                method,
                params,
            } => self.answer(id, self.listener_for(request), method, params),
            FromDaemon::CancelQuestion { id } => self.exchange.cancel(&RawJson::of(&id)),
            FromDaemon::Ended => self.detached.cancel(),
        }
    }

    fn listener_for(&self, request: Option<u64>) -> Option<Arc<dyn Listener>> {
        let own = request.and_then(|id| self.request_listeners.lock().get(&id).cloned());
        own.or_else(|| self.listener.clone())
    }

    fn answer(
        self: &Arc<Self>,
        id: u64,
        listener: Option<Arc<dyn Listener>>,
        method: String,
        params: RawObject,
    ) {
        let state = self.clone();
        let task = self.exchange.serve(&RawJson::of(&id), async move {
            let reply = match listener {
                Some(listener) => listener.asked(&method, params).await,
                None => Err(RpcError::unknown_method(&method)),
            };
            state.send(&ToDaemon::Answer { id, reply });
        });
        if task.is_none() {
            let reply = Err(RpcError::new(
                RpcError::INTERNAL,
                "Too many requests are open.",
            ));
            self.send(&ToDaemon::Answer { id, reply });
        }
    }
}

/// The error for a daemon that hangs.
pub(super) fn no_answer(address: &Address, limit: Duration) -> Error {
    let message = format!("The daemon did not answer within {} s.", limit.as_secs());
    let error = Error::new(ErrorKind::Timeout, message);
    match address.saved_pid() {
        Some(pid) => error.with_hint(format!(
            "If that lasts, end process {pid}, and start the daemon again."
        )),
        None => error,
    }
}

fn other_version(hello: &Hello) -> Error {
    let version = openclaw_mcp_core::display::excerpt(&hello.version, 40);
    let pid = hello.pid;
    let message = format!(
        "The daemon (process {pid}) has version {version}, and this program has {VERSION}."
    );
    Error::new(ErrorKind::Conflict, message).with_hint(format!(
        "Stop it with the program that started it, or end process {pid}. Then start it again."
    ))
}

/// The error for an outcome that does not fit what was asked.
pub(super) fn unexpected_outcome() -> Error {
    let message = "The daemon gave an answer that does not fit the request.";
    Error::new(ErrorKind::Protocol, message).with_hint("Restart the daemon.")
}
