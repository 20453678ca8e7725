//! One connection of a client, from the daemon's side.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use openclaw_mcp_core::internal::mcp::method;
use openclaw_mcp_core::internal::sync::OnDrop;
use openclaw_mcp_core::internal::transport::{Budget, QueuedMessage};
use openclaw_mcp_core::ports::{
    AttachRequest, Attached, DaemonLink, Listener, McpConnection, Reply, Request, RpcError,
};
use openclaw_mcp_core::{Daemon, Error, ErrorKind, RawJson, RawObject, Result};
use serde::Serialize;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::frames::{
    FrameReader, FromDaemon, Hello, Outcome, ToDaemon, VERSION, WireGreeting, WireRequest, encode,
    write_frames,
};
use crate::mcp::server::ClientConnection;
use crate::mcp::wire::{Exchange, unavailable};
use crate::system::platform::StandardStreams;
use crate::system::workers;

/// Why a session has ended.
pub(super) enum Ending {
    ClientLeft,
    /// The client waits for this connection to close, which tells it that the daemon has ended.
    StopRequested(FrameReader),
}

struct Session {
    daemon: Daemon,
    peer: Arc<Peer>,
    connection: OnceLock<Box<dyn McpConnection>>,
}

/// The way to the client.
struct Peer {
    exchange: Arc<Exchange<Reply>>,
    outgoing: mpsc::UnboundedSender<QueuedMessage>,
    budget: Arc<Budget>,
    /// Fires if the client would miss a message that it cannot do without.
    overflowed: CancellationToken,
}

/// Serves one client. Dropping the future cancels that client's requests.
pub(super) async fn serve(daemon: Daemon, (input, output): StandardStreams) -> Ending {
    let (outgoing, lines) = mpsc::unbounded_channel();
    let peer = Arc::new(Peer {
        exchange: Arc::default(),
        outgoing,
        budget: Arc::default(),
        overflowed: CancellationToken::new(),
    });
    let _cancel_requests = OnDrop::new(|| peer.exchange.end(unavailable("The client has left.")));
    peer.send(&Hello {
        version: VERSION.into(),
        pid: std::process::id(),
    });
    let writing = write_frames(lines, ClientConnection::new(output));
    let writing = peer.overflowed.clone().run_until_cancelled_owned(writing);
    let writer = AbortOnDropHandle::new(tokio::spawn(writing));
    let session = Arc::new(Session {
        daemon,
        peer: peer.clone(),
        connection: OnceLock::new(),
    });
    tokio::select! {
        biased;
        ending = session.read_all(FrameReader::new(input)) => ending,
        _ = writer => Ending::ClientLeft,
    }
}

impl Session {
    async fn read_all(self: Arc<Self>, mut frames: FrameReader) -> Ending {
        while let Some(frame) = frames.next().await {
            let session = self.clone();
            match frame {
                ToDaemon::Request { id, request } => {
                    self.peer.budget.wait_for_room().await;
                    self.start(id, async move { session.request(id, request).await });
                }
                ToDaemon::Attach { id, request } => {
                    self.start(id, async move { session.attach(request).await });
                }
                ToDaemon::Status { id } => self.start(id, async move {
                    Ok(Outcome::Servers(session.daemon.status().await))
                }),
                ToDaemon::Restart { id, server } => self.start(id, async move {
                    let processes = session.daemon.restart(server.as_deref()).await?;
                    Ok(Outcome::Stopped { processes })
                }),
                ToDaemon::OfferRecords { id, records } => self.start(id, async move {
                    let records = records.into_iter().map(Into::into).collect();
                    let are_taken = session.daemon.offer_records(records).await;
                    Ok(Outcome::RecordsTaken(are_taken))
                }),
                ToDaemon::FlushRecords { id } => self.start(id, async move {
                    session.daemon.flush_records().await;
                    Ok(Outcome::RecordsFlushed)
                }),
                ToDaemon::Cancel { id } => self.peer.exchange.cancel(&RawJson::of(&id)),
                ToDaemon::Answer { id, reply } => self.peer.exchange.settle_id(id, reply),
                ToDaemon::Stop => return Ending::StopRequested(frames),
            }
            // Reading from the buffer never waits, and would keep other clients waiting.
            tokio::task::coop::consume_budget().await;
        }
        Ending::ClientLeft
    }

    /// Does the work in a task, and sends its outcome.
    fn start(&self, id: u64, work: impl Future<Output = Result<Outcome>> + Send + 'static) {
        let peer = self.peer.clone();
        let task = workers::run(Box::pin(async move { peer.finish(id, work.await) }));
        if self.peer.exchange.serve(&RawJson::of(&id), task).is_none() {
            let message = "This client has too many requests open at the daemon.";
            let error = Error::new(ErrorKind::LimitExceeded, message);
            self.peer.finish(id, Err(error));
        }
    }

    async fn attach(&self, request: AttachRequest) -> Result<Outcome> {
        let listener = self.listener(None);
        let connection = match self.daemon.attach(request, listener).await? {
            Attached::Connection(connection) => connection,
            Attached::NeedsDefinition => return Ok(Outcome::NeedsDefinition),
            _ => return Ok(Outcome::NotShared),
        };
        let greeting = WireGreeting::new(connection.greeting(), connection.http_flavor());
        match self.connection.set(connection) {
            Ok(()) => Ok(Outcome::Attached(greeting)),
            Err(_) => Err(out_of_order("This connection has a server already.")),
        }
    }

    async fn request(&self, id: u64, wire: WireRequest) -> Result<Outcome> {
        let Some(connection) = self.connection.get() else {
            return Err(out_of_order("This connection has no server yet."));
        };
        let Some(method) = method::relayed(&wire.method) else {
            let refusal = RpcError::unknown_method(&wire.method);
            return Ok(Outcome::Reply(Err(refusal)));
        };
        let mut request = Request::new(method, wire.params);
        request.capabilities = wire.capabilities;
        request.log_level = wire.log_level;
        request.mirrored_arguments = wire.mirrored_arguments;
        request.listener = Some(self.listener(Some(id)));
        connection.request(request).await.map(Outcome::Reply)
    }

    fn listener(&self, request: Option<u64>) -> Arc<dyn Listener> {
        Arc::new(PeerListener {
            peer: self.peer.clone(),
            request,
        })
    }
}

fn out_of_order(message: &str) -> Error {
    Error::new(ErrorKind::Protocol, message)
}

impl Peer {
    fn send(&self, frame: &impl Serialize) {
        self.queue(encode(frame));
    }

    fn queue(&self, line: String) {
        if self.outgoing.send(self.budget.charge(line)).is_err() {
            tracing::debug!("dropped a message for a client that has left");
        }
    }

    fn finish(&self, id: u64, outcome: Result<Outcome>) {
        let outcome = outcome.map_err(Into::into);
        let line = encode(&FromDaemon::Done { id, outcome });
        if self.budget.has_room_for_response(line.len()) {
            return self.queue(line);
        }
        let message = "The request was done, and its result dropped: too many replies are unread.";
        let outcome = Err(Error::new(ErrorKind::LimitExceeded, message).into());
        self.send(&FromDaemon::Done { id, outcome });
    }
}

/// Carries a server's notifications and questions to the client.
struct PeerListener {
    peer: Arc<Peer>,
    request: Option<u64>,
}

#[async_trait]
impl Listener for PeerListener {
    fn notified(&self, method: &str, params: RawObject) {
        if !self.peer.budget.is_full() {
            self.peer.send(&FromDaemon::Notification {
                request: self.request,
                method: method.into(),
                params,
            });
        } else if method.ends_with("/list_changed") {
            // On a new connection the client lists everything again.
            self.peer.overflowed.cancel();
        } else {
            tracing::warn!("dropped a notification for a client that is not reading");
        }
    }

    async fn asked(&self, method: &str, params: RawObject) -> Reply {
        let peer = &self.peer;
        let client_left = |error: Error| RpcError::new(RpcError::INTERNAL, error.message());
        let mut expected = peer.exchange.expect().map_err(client_left)?;
        let id = expected.id;
        peer.budget.wait_for_room().await;
        peer.send(&FromDaemon::Question {
            id,
            request: self.request,
            method: method.into(),
            params,
        });
        let cancel = OnDrop::new(|| peer.send(&FromDaemon::CancelQuestion { id }));
        let answer = expected.reply().await;
        cancel.disarm();
        answer.map_err(client_left)?
    }

    fn ended(&self) {
        self.peer.send(&FromDaemon::Ended);
    }
}
