//! Streamable HTTP: each message is a POST, answered with JSON or with a stream of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use http::{Method, StatusCode};
use openclaw_mcp_core::ports::{Introduction, Listener, RpcError};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::Response;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::channel::{Call, Channel, header};
use super::connection::Client;
use super::link::{Inbox, Outgoing, Wire};
use crate::http as web;
use crate::mcp::wire::events::{self, Events};
use crate::mcp::wire::headers::{
    HEADER_LAST_EVENT_ID, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID, JSON_MIME_TYPE,
};
use crate::mcp::wire::{MAX_MESSAGE_BYTES, Message, too_large, unavailable};

const ABOUT_THE_REQUEST: [i32; 3] = [
    RpcError::INVALID_PARAMS,
    RpcError::METHOD_NOT_FOUND,
    RpcError::INTERNAL,
];
const RESUME_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_RESUME_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_RESUME_PAUSE: Duration = Duration::from_secs(30);
const PARTING_PATIENCE: Duration = Duration::from_secs(1);
/// Some servers put their questions on the standing stream, and lose them if a call begins before that is open.
const STANDING_STREAM_HEAD_START: Duration = Duration::from_millis(400);

struct Streamable {
    channel: Channel,
    inbox: Arc<Inbox>,
    session: OnceLock<String>,
    is_lost: AtomicBool,
    /// Fires once the standing stream is open, refused or not worth waiting for.
    may_call: CancellationToken,
}

/// Where a broken stream goes on.
struct Resumption {
    last_event_id: Option<String>,
    pause: Duration,
}

pub(super) async fn connect(channel: Channel, introduction: &Introduction) -> Result<Client> {
    let inbox = Inbox::new(introduction.listener.clone());
    let may_call = CancellationToken::new();
    if !introduction.wants_updates {
        may_call.cancel();
    }
    let wire = Streamable {
        channel,
        inbox: inbox.clone(),
        session: OnceLock::new(),
        is_lost: false.into(),
        may_call,
    };
    Client::start(Arc::new(wire), inbox, introduction).await
}

impl Streamable {
    async fn request(
        &self,
        method: Method,
        extra: &[(String, String)],
        body: String,
    ) -> Result<Response> {
        let standard = [
            ("accept", Some("application/json, text/event-stream")),
            (
                "content-type",
                (method == Method::POST).then_some(JSON_MIME_TYPE),
            ),
            (HEADER_SESSION_ID, self.session.get().map(String::as_str)),
            (
                HEADER_MCP_PROTOCOL_VERSION,
                self.inbox.version.get().map(|version| version.as_str()),
            ),
        ];
        let extra = extra
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let mut headers = http::HeaderMap::new();
        for (name, value) in standard
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .chain(extra)
        {
            headers.extend(
                [header(name, value)?]
                    .into_iter()
                    .collect::<http::HeaderMap>(),
            );
        }
        let (is_optional, is_in_session) = (method != Method::POST, self.session.get().is_some());
        let response = self
            .channel
            .send(Call {
                method,
                url: &self.channel.url,
                headers,
                body: body.into(),
                is_in_session,
                is_optional,
            })
            .await;
        self.is_lost.fetch_or(
            response
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::Conflict),
            Ordering::Relaxed,
        );
        response
    }

    async fn resume(&self, resumption: &Resumption) -> Result<Response> {
        let from = resumption
            .last_event_id
            .clone()
            .map(|id| (HEADER_LAST_EVENT_ID.to_owned(), id));
        self.request(Method::GET, from.as_slice(), String::new())
            .await
    }

    /// Takes in a stream until it ends, or until it has brought the reply to `id`.
    async fn read_stream(
        &self,
        response: Response,
        id: Option<u64>,
        listener: Option<&Arc<dyn Listener>>,
        resumption: &mut Resumption,
    ) -> Result<()> {
        let (mut events, mut outcome) = (Events::of(response), Ok(()));
        while id.is_none_or(|id| self.inbox.exchange.awaits(id)) {
            match events.next("message").await {
                Ok(Some(text)) => drop(self.inbox.receive(&text, listener)),
                ending => {
                    outcome = ending.map(drop);
                    break;
                }
            }
        }
        resumption.last_event_id = events.last_id().or(resumption.last_event_id.take());
        resumption.pause = events
            .pause
            .unwrap_or(resumption.pause)
            .clamp(SHORTEST_RESUME_PAUSE, LONGEST_RESUME_PAUSE);
        // A stream that is read to its end leaves its connection fit for the next request.
        tokio::spawn(async move { timeout(PARTING_PATIENCE, events.next("message")).await });
        outcome
    }

    async fn read_reply(
        &self,
        mut response: Response,
        id: u64,
        listener: Option<&Arc<dyn Listener>>,
    ) -> Result<()> {
        if !events::is_event_stream(&response) {
            let body = web::body(response, MAX_MESSAGE_BYTES)
                .await?
                .ok_or_else(too_large)?;
            self.inbox
                .receive(&String::from_utf8_lossy(&body), listener);
            let unanswered =
                || Error::new(ErrorKind::Protocol, "Its answer is not an MCP message.");
            return if self.inbox.exchange.awaits(id) {
                Err(unanswered())
            } else {
                Ok(())
            };
        }
        let mut resumption = Resumption {
            last_event_id: None,
            pause: RESUME_PAUSE,
        };
        while events::is_event_stream(&response) {
            let outcome = self
                .read_stream(response, Some(id), listener, &mut resumption)
                .await;
            match outcome {
                _ if !self.inbox.exchange.awaits(id) => return Ok(()),
                Err(failure)
                    if failure.kind() == ErrorKind::LimitExceeded
                        || resumption.last_event_id.is_none() =>
                {
                    return Err(failure);
                }
                _ if resumption.last_event_id.is_none() => break,
                _ => sleep(resumption.pause).await,
            }
            response = self.resume(&resumption).await?;
        }
        Err(unavailable("It ended its stream without an answer."))
    }

    async fn refused(&self, response: Response, message: &Outgoing) -> Result<()> {
        let (status, refusal) = (response.status(), self.channel.refusal(&response));
        let Some(id) = message
            .id
            .filter(|_| matches!(status, StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND))
        else {
            return Err(refusal);
        };
        let body = web::body(response, MAX_MESSAGE_BYTES)
            .await?
            .unwrap_or_default();
        // The stateless protocol sends JSON-RPC errors under these statuses, and so do some older servers.
        if let Some(Message::Response {
            reply: Err(error), ..
        }) = Message::parse(&String::from_utf8_lossy(&body))
            && (!message.routing.is_empty()
                || (status == StatusCode::BAD_REQUEST && ABOUT_THE_REQUEST.contains(&error.code)))
        {
            self.inbox.exchange.settle(&id.to_string(), Err(error));
            return Ok(());
        }
        // For a lost session the specification asks for 404, and many servers answer 400.
        self.session.get().ok_or(refusal)?;
        self.is_lost.store(true, Ordering::Relaxed);
        Err(unavailable(format!(
            "It no longer knows the session (HTTP status {status}). The request was not repeated."
        ))
        .with_hint("The next request starts a new session."))
    }
}

#[async_trait]
impl Wire for Streamable {
    async fn send(&self, mut message: Outgoing) -> Result<()> {
        if message.method == "tools/call"
            && message.routing.is_empty()
            && !self.may_call.is_cancelled()
        {
            let _ = timeout(STANDING_STREAM_HEAD_START, self.may_call.cancelled()).await;
            self.may_call.cancel();
        }
        let response = self
            .request(
                Method::POST,
                &message.routing,
                std::mem::take(&mut message.text),
            )
            .await?;
        if !response.status().is_success() {
            return self.refused(response, &message).await;
        }
        if let Some(session) = response
            .headers()
            .get(HEADER_SESSION_ID)
            .and_then(|id| id.to_str().ok())
            .filter(|_| message.method == "initialize")
        {
            self.session.get_or_init(|| session.into());
        }
        match message.id {
            Some(id) => {
                self.read_reply(response, id, message.listener.as_ref())
                    .await
            }
            None => Ok(()),
        }
    }

    fn has_session(&self) -> bool {
        !self.is_lost.load(Ordering::Relaxed)
    }

    fn is_streamable(&self) -> bool {
        true
    }

    /// The stream is optional: no request depends on it, and a refusal ends the attempts.
    async fn listen(&self) {
        let mut resumption = Resumption {
            last_event_id: None,
            pause: RESUME_PAUSE,
        };
        let mut has_worked = false;
        while self.has_session() {
            let outcome = self.resume(&resumption).await;
            self.may_call.cancel();
            match outcome {
                Ok(response) if events::is_event_stream(&response) => {
                    has_worked = true;
                    let _ = self
                        .read_stream(response, None, None, &mut resumption)
                        .await;
                }
                Ok(response)
                    if response.status().is_client_error() || response.status().is_success() =>
                {
                    // A stream that worked before and is refused now has lost its session.
                    self.is_lost.fetch_or(
                        has_worked && matches!(response.status().as_u16(), 400 | 404),
                        Ordering::Relaxed,
                    );
                    return;
                }
                _ => resumption.pause = LONGEST_RESUME_PAUSE.min(resumption.pause * 2),
            }
            sleep(resumption.pause).await;
        }
    }

    async fn close(&self) {
        if !self.is_lost.swap(true, Ordering::Relaxed) && self.session.get().is_some() {
            let _ = timeout(
                PARTING_PATIENCE,
                self.request(Method::DELETE, &[], String::new()),
            )
            .await;
        }
    }
}
