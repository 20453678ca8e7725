//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of its own.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::StatusCode;
use openclaw_mcp_core::internal::long_work;
use openclaw_mcp_core::internal::mcp::method;
use openclaw_mcp_core::ports::{HttpFlavor, Introduction};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::Response;
use tokio::time::{Instant, sleep, timeout};

use super::refusal::{Refusal, is_temporary};
use super::sender::{HttpSender, Repetition};
use super::standing_stream::StandingStream;
use super::streamable_session::{StreamProgress, StreamableSession};
use crate::http as web;
use crate::mcp::client::connection::Connection;
use crate::mcp::client::dispatcher::Dispatcher;
use crate::mcp::client::error_text::{message_in, with_server_message};
use crate::mcp::client::malformed;
use crate::mcp::client::transport::{OutgoingMessage, RequestStyle, Transport};
use crate::mcp::wire::events::{self, Events};
use crate::mcp::wire::{MAX_MESSAGE_BYTES, too_large, unavailable};

const MAX_RESUME_ATTEMPTS: usize = 3;
/// How long a reply that may be lost gets to appear on the standing stream after all.
const STRAY_REPLY_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a stream may take to end after its reply.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
const DELETE_TIMEOUT: Duration = Duration::from_secs(1);

struct StreamableTransport {
    session: Arc<StreamableSession>,
    standing_stream: StandingStream,
}

/// What became of one POST.
enum PostOutcome {
    /// The reply was dispatched, or none is expected.
    Done,
    /// The server took the request, and will reply on the standing stream.
    Accepted { id: u64 },
    /// The response ended before the reply. The server may have acted.
    Interrupted(Error),
}

pub(super) async fn connect(
    sender: HttpSender,
    introduction: &Introduction,
    deadline: Instant,
) -> Result<Connection> {
    let dispatcher = Dispatcher::new(introduction.listener.clone());
    let session = Arc::new(StreamableSession::new(sender, dispatcher.clone()));
    let transport = StreamableTransport {
        standing_stream: StandingStream::new(session.clone()),
        session,
    };
    Connection::start(Arc::new(transport), dispatcher, introduction, deadline).await
}

impl StreamableTransport {
    async fn post(&self, message: &OutgoingMessage, body: Bytes) -> Result<PostOutcome> {
        let session = &self.session;
        let response = session.post(message, body).await?;
        let status = response.status();
        if !status.is_success() {
            let refusal = Refusal::read(response, &session.sender).await;
            refusal.answer(message, session.session_id(), &session.dispatcher)?;
            return Ok(PostOutcome::Done);
        }
        let Some(id) = message.id else {
            return Ok(PostOutcome::Done);
        };
        if !events::is_event_stream(&response) {
            return self.read_body(response, message, id).await;
        }
        match self.read_stream(response, message).await? {
            PostOutcome::Interrupted(_) if status == StatusCode::ACCEPTED => {
                Ok(PostOutcome::Accepted { id })
            }
            outcome => Ok(outcome),
        }
    }

    async fn read_body(
        &self,
        response: Response,
        request: &OutgoingMessage,
        id: u64,
    ) -> Result<PostOutcome> {
        let status = response.status();
        let body = match web::body(response, MAX_MESSAGE_BYTES).await {
            Ok(body) => body.ok_or_else(too_large)?,
            Err(failure) => return Ok(PostOutcome::Interrupted(failure)),
        };
        long_work::before_bytes(body.len()).await;
        let text = String::from_utf8_lossy(&body);
        self.session.dispatcher.receive(&text, Some(request));
        if !self.session.is_awaited(request) {
            Ok(PostOutcome::Done)
        } else if status == StatusCode::ACCEPTED || body.is_empty() {
            Ok(PostOutcome::Accepted { id })
        } else {
            Err(malformed::error_for(&text))
        }
    }

    /// Reads the request's own stream, and resumes it for as long as its events have ids.
    async fn read_stream(
        &self,
        mut response: Response,
        request: &OutgoingMessage,
    ) -> Result<PostOutcome> {
        let mut progress = StreamProgress::default();
        loop {
            let mut events = Events::of(response);
            let reading = self
                .session
                .read_events(&mut events, Some(request), &mut progress);
            let outcome = reading.await;
            if !self.session.is_awaited(request) {
                // Only a response that is read to its end leaves its connection fit for reuse.
                tokio::spawn(async move { timeout(DRAIN_TIMEOUT, events.next("message")).await });
                return Ok(PostOutcome::Done);
            }
            let failure = match outcome {
                Ok(()) => ended_without_reply(&progress),
                Err(failure) if failure.kind() == ErrorKind::Unavailable => failure,
                Err(failure) => return Err(failure),
            };
            match Box::pin(self.resume(&progress)).await {
                Some(resumed) => response = resumed,
                None => return Ok(PostOutcome::Interrupted(failure)),
            }
        }
    }

    /// The rest of a stream that ended early, if the server can give it.
    async fn resume(&self, progress: &StreamProgress) -> Option<Response> {
        progress.last_event_id.as_ref()?;
        for attempt in 1..=MAX_RESUME_ATTEMPTS {
            sleep(progress.pause).await;
            tracing::debug!(attempt, "resuming a request's stream");
            match self.session.get(progress).await {
                Ok(response) if events::is_event_stream(&response) => return Some(response),
                Ok(response) if !is_temporary(response.status()) => return None,
                _ => {}
            }
        }
        None
    }
}

fn ended_without_reply(progress: &StreamProgress) -> Error {
    let message = progress.stray_text.as_deref().and_then(message_in);
    let sentence = "It ended its stream without an answer";
    unavailable(with_server_message(sentence, message.as_deref()))
}

#[async_trait]
impl Transport for StreamableTransport {
    /// The caller drops this future as soon as the reply arrives, on whichever stream.
    async fn send(&self, mut message: OutgoingMessage) -> Result<()> {
        let is_in_session = message.style == RequestStyle::InSession;
        if is_in_session && message.method == method::CALL_TOOL {
            self.standing_stream.wait_until_tried().await;
        }
        let body = Bytes::from(std::mem::take(&mut message.text));
        let mut may_repeat = Repetition::of(&message) == Repetition::Harmless;
        loop {
            let was_listening = self.standing_stream.is_open();
            let mut outcome = Ok(());
            match self.post(&message, body.clone()).await? {
                PostOutcome::Done => return Ok(()),
                PostOutcome::Accepted { .. } if !is_in_session => {
                    let message = "It accepted the request, and gave no answer.";
                    return Err(Error::new(ErrorKind::Protocol, message));
                }
                PostOutcome::Accepted { id } => {
                    self.standing_stream.expect_reply(id);
                    if was_listening || !may_repeat || message.method == method::INITIALIZE {
                        return Ok(());
                    }
                    // The server may have dropped the reply, because no stream was open for it.
                    sleep(STRAY_REPLY_TIMEOUT).await;
                }
                PostOutcome::Interrupted(failure) => {
                    if self.standing_stream.is_open() {
                        sleep(STRAY_REPLY_TIMEOUT).await;
                    }
                    outcome = Err(failure);
                }
            }
            if !self.session.is_awaited(&message) {
                return Ok(());
            }
            if !may_repeat {
                if self.session.dispatcher.is_in_session() {
                    self.session.dispatcher.session.doubt();
                }
                return outcome;
            }
            tracing::debug!(method = message.method, "repeating an unanswered request");
            may_repeat = false;
        }
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        Some(HttpFlavor::Streamable)
    }

    fn open_standing_stream(&self) {
        self.standing_stream.open();
    }

    async fn close(&self) {
        self.standing_stream.close();
        let outcome = timeout(DELETE_TIMEOUT, self.session.delete()).await;
        if !matches!(outcome, Ok(Ok(()))) {
            tracing::debug!("the server was not told that the session is over");
        }
    }
}
