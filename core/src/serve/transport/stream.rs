//! One client that sends and receives one message a line, as on stdio.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;

use super::{QueuedMessage, Task, UNREAD_TIMEOUT};
use crate::mcp::{MAX_MESSAGE_BYTES, Message, Reply};
use crate::serve::McpServer;
use crate::serve::outbox::{Addressee, Outbox};
use crate::serve::session::{ClientRequest, Session};
use crate::{Error, ErrorKind, Result};

const QUEUED_MESSAGES: usize = 1024;
/// How long requests may take after the input has ended, for a script that pipes them in.
const LAST_REQUESTS_TIMEOUT: Duration = Duration::from_secs(1);
const LAST_REQUESTS_CHECK_INTERVAL: Duration = Duration::from_millis(2);
const UNREAD_CHECK_INTERVAL: Duration = Duration::from_secs(10);

/// The session of a client on a pair of streams. It ends when this is dropped.
pub struct StreamSession {
    session: Arc<Session>,
}

/// A new session, and what its transport must look after.
pub struct OpenedStream {
    /// Takes what the client sends.
    pub session: StreamSession,
    /// The messages to write to the client. Drop each one once it is written.
    pub outgoing: mpsc::Receiver<QueuedMessage>,
    /// The session's background work.
    pub task: Task,
}

impl StreamSession {
    /// Fails if the server is not shared and has a client already.
    pub fn open(server: &McpServer) -> Result<OpenedStream> {
        let (outbox, outgoing) = Outbox::new(&server.context, Arc::default(), QUEUED_MESSAGES);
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
            session: Self { session },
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
    ///
    /// A request waits here while the client's budget is full. Read nothing more meanwhile.
    pub async fn receive(&self, message: Message) -> Option<Task> {
        let Message::Request { id, method, params } = message else {
            self.session.receive(message);
            return None;
        };
        let outbox = self.session.outbox.clone();
        outbox.budget.wait_for_room().await;
        let addressee = Addressee::new(id.clone(), &method);
        let request = ClientRequest {
            id,
            method,
            params,
            outbox: outbox.clone(),
        };
        match self.session.admit(request) {
            Ok(admitted) => Some(admitted.into_task(|reply| respond(outbox, addressee, reply))),
            Err(refusal) => {
                respond(outbox, addressee, Err(refusal)).await;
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

    /// Returns once the client's outbox has been full for [`UNREAD_TIMEOUT`] without a read.
    /// The transport then closes the session with this error.
    pub fn stopped_reading(&self) -> impl Future<Output = Error> + Send + use<> {
        let clock = self.session.server.context.ports.clock.clone();
        let outbox = self.session.outbox.clone();
        async move {
            let mut unread_for = Duration::ZERO;
            while unread_for < UNREAD_TIMEOUT {
                outbox.budget.wait_for_message().await;
                let was_full = outbox.is_full();
                let taken_before = outbox.budget.messages_taken();
                clock.sleep(UNREAD_CHECK_INTERVAL).await;
                if was_full && outbox.budget.messages_taken() == taken_before {
                    unread_for += UNREAD_CHECK_INTERVAL;
                } else {
                    unread_for = Duration::ZERO;
                }
            }
            let minutes = UNREAD_TIMEOUT.as_secs() / 60;
            let message = format!("The client has read nothing for {minutes} minutes.");
            Error::new(ErrorKind::Timeout, message).with_hint("Start the client again.")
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

async fn respond(outbox: Outbox, addressee: Addressee, reply: Reply) {
    let response = outbox.response(&addressee, reply);
    if outbox.send_charged(response).await.is_err() {
        tracing::debug!("dropped a response for a client that has left");
    }
}
