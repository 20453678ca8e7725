//! One client that sends and receives one message a line, as on stdio.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;

use super::Task;
use crate::mcp::{self, MAX_MESSAGE_BYTES, Message, Reply};
use crate::serve::McpServer;
use crate::serve::backlog::Backlog;
use crate::serve::session::{ClientRequest, Session};
use crate::{Error, ErrorKind, RawJson, Result};

const QUEUED_MESSAGES: usize = 1024;
/// How long requests may take after the input has ended, for a script that pipes them in.
const LAST_REQUESTS_TIMEOUT: Duration = Duration::from_secs(1);
const LAST_REQUESTS_CHECK_INTERVAL: Duration = Duration::from_millis(2);

/// The session of a client on a pair of streams. It ends when this is dropped.
pub struct StreamSession {
    session: Arc<Session>,
    backlog: Backlog,
}

/// A new session, and what its transport must look after.
pub struct OpenedStream {
    /// Takes what the client sends.
    pub session: StreamSession,
    /// The messages to write to the client.
    pub outgoing: mpsc::Receiver<String>,
    /// The session's background work.
    pub task: Task,
}

impl StreamSession {
    /// Fails if the server is not shared and has a client already.
    pub fn open(server: &McpServer) -> Result<OpenedStream> {
        let (outbox, outgoing) = mpsc::channel(QUEUED_MESSAGES);
        let session = Session::new(server.clone(), outbox);
        if !server.context.is_shared {
            let mut sole_client = server.context.sole_client.lock();
            if sole_client.is_some() {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    "This server is not shared, and it has a client already.",
                ));
            }
            *sole_client = Some(session.client_outside_requests().listener);
        }
        Ok(OpenedStream {
            task: session.background_task(),
            session: Self {
                session,
                backlog: Backlog::default(),
            },
            outgoing,
        })
    }

    /// The messages in a line. The operator is warned of a line that holds none.
    pub fn parse(&self, line: &str) -> Vec<Message> {
        let messages = Message::parse_all(line);
        if messages.is_empty() && !line.trim().is_empty() {
            self.warn("A line that is not a JSON-RPC message was skipped.");
        }
        messages
    }

    /// Warns the operator of a line past [`MAX_MESSAGE_BYTES`].
    pub fn skipped_long_line(&self) {
        let limit = MAX_MESSAGE_BYTES >> 20;
        self.warn(&format!(
            "A line past the limit of {limit} MiB was skipped."
        ));
    }

    /// Takes one message. A request gives the task that answers it.
    pub async fn receive(&self, message: Message) -> Option<Task> {
        let Message::Request { id, method, params } = message else {
            self.session.receive(message);
            return None;
        };
        let request = ClientRequest {
            id: id.clone(),
            method,
            params,
            outbox: self.session.outbox.clone(),
        };
        let responder = self.responder(id.clone());
        match self.session.start(request, |reply| responder.send(reply)) {
            Ok(started) => Some(started.task),
            Err(refusal) => {
                self.responder(id).send(Err(refusal)).await;
                None
            }
        }
    }

    /// Gives the requests that came before the end of the input a moment to finish.
    pub async fn finish_requests(&self) {
        let clock = &self.session.server.context.ports.clock;
        let all_finished = async {
            while self.session.has_open_requests() {
                clock.sleep(LAST_REQUESTS_CHECK_INTERVAL).await;
            }
        };
        let outcome = clock.timeout(LAST_REQUESTS_TIMEOUT, all_finished).await;
        if outcome.is_none() {
            self.warn(
                "The input has ended, so the requests that were still under way are cancelled.",
            );
        }
    }

    fn responder(&self, id: RawJson) -> Responder {
        Responder {
            id,
            outbox: self.session.outbox.clone(),
            backlog: self.backlog.clone(),
        }
    }

    fn warn(&self, text: &str) {
        self.session.server.context.observer.warning(text);
    }
}

impl Drop for StreamSession {
    fn drop(&mut self) {
        self.session.end();
        *self.session.server.context.sole_client.lock() = None;
    }
}

/// Queues the response to one request.
struct Responder {
    id: RawJson,
    outbox: mpsc::Sender<String>,
    backlog: Backlog,
}

impl Responder {
    async fn send(self, reply: Reply) {
        let admitted = self.backlog.admit(reply);
        // A large reply counts against the backlog until the queue is nearly empty.
        let free_places = match admitted.permit {
            Some(_) => QUEUED_MESSAGES - 2,
            None => 1,
        };
        if let Ok(mut places) = self.outbox.reserve_many(free_places).await
            && let Some(place) = places.next()
        {
            place.send(mcp::response(&self.id, &admitted.reply));
        }
    }
}
