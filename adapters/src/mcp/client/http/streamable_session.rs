//! The HTTP requests and event streams of one streamable HTTP connection.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::Response;
use sse_core::MessageEvent;

use super::refusal::SessionId;
use super::sender::{HttpRequest, HttpSender, Repetition, Role};
use crate::http::set_header;
use crate::mcp::client::dispatcher::Dispatcher;
use crate::mcp::client::malformed;
use crate::mcp::client::transport::{OutgoingMessage, RequestStyle};
use crate::mcp::wire::events::{self, Events};
use crate::mcp::wire::headers::{
    EVENT_STREAM_MIME_TYPE, HEADER_LAST_EVENT_ID, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID,
    JSON_MIME_TYPE,
};

const JSON_OR_EVENT_STREAM: &str = "application/json, text/event-stream";
const DEFAULT_RESUME_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_RESUME_PAUSE: Duration = Duration::from_millis(50);
pub(super) const LONGEST_RESUME_PAUSE: Duration = Duration::from_secs(30);

/// What the transport and its standing stream share.
pub(super) struct StreamableSession {
    pub sender: HttpSender,
    pub dispatcher: Arc<Dispatcher>,
    /// The value of `Mcp-Session-Id`, if the server gave one.
    id: Guarded<Option<HeaderValue>>,
}

/// How far an event stream has come, across reconnects.
pub(super) struct StreamProgress {
    /// The event after which the stream can be resumed.
    pub last_event_id: Option<String>,
    /// How long to wait before resuming it.
    pub pause: Duration,
    /// The last event that held no MCP message. It may say why a reply is missing.
    pub stray_text: Option<String>,
}

impl Default for StreamProgress {
    fn default() -> Self {
        Self {
            last_event_id: None,
            pause: DEFAULT_RESUME_PAUSE,
            stray_text: None,
        }
    }
}

impl StreamableSession {
    pub(super) fn new(sender: HttpSender, dispatcher: Arc<Dispatcher>) -> Self {
        Self {
            sender,
            dispatcher,
            id: Guarded::default(),
        }
    }

    pub(super) fn session_id(&self) -> SessionId {
        match *self.id.lock() {
            Some(_) => SessionId::Sent,
            None => SessionId::Absent,
        }
    }

    /// Whether the message is a request that still waits for its reply.
    pub(super) fn is_awaited(&self, message: &OutgoingMessage) -> bool {
        message
            .id
            .is_some_and(|id| self.dispatcher.exchange.awaits(id))
    }

    pub(super) async fn post(&self, message: &OutgoingMessage, body: Bytes) -> Result<Response> {
        let mut headers = self.headers(JSON_OR_EVENT_STREAM)?;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON_MIME_TYPE));
        for (name, value) in &message.routing_headers {
            set_header(&mut headers, name, value)?;
        }
        let role = match (message.style, self.session_id()) {
            (RequestStyle::Probe, _) => Role::Optional,
            (_, SessionId::Sent) => Role::InSession,
            (_, SessionId::Absent) => Role::Standalone,
        };
        let request = HttpRequest {
            method: Method::POST,
            url: &self.sender.url,
            headers,
            body,
            role,
            repetition: Repetition::of(message),
            timeout: self.sender.timeout_for(message.method),
        };
        let outcome = self.sender.send(&request).await;
        match &outcome {
            Ok(response) if message.style == RequestStyle::InSession => self.adopt_id(response),
            Err(failure) if failure.kind() == ErrorKind::Conflict => {
                self.dispatcher.session.mark_lost();
            }
            _ => {}
        }
        outcome
    }

    /// Asks for the standing stream, or for the rest of a stream that broke.
    pub(super) async fn get(&self, progress: &StreamProgress) -> Result<Response> {
        let mut headers = self.headers(EVENT_STREAM_MIME_TYPE)?;
        if let Some(id) = &progress.last_event_id {
            set_header(&mut headers, HEADER_LAST_EVENT_ID, id)?;
        }
        self.send_without_body(Method::GET, headers).await
    }

    /// Tells the server that the session is over, once.
    pub(super) async fn delete(&self) -> Result<()> {
        let headers = self.headers(JSON_OR_EVENT_STREAM)?;
        let had_id = self.id.lock().take().is_some();
        if had_id && !self.dispatcher.session.is_lost() {
            self.send_without_body(Method::DELETE, headers).await?;
        }
        Ok(())
    }

    /// Dispatches the events until the stream ends, or until `request` has its reply.
    pub(super) async fn read_events(
        &self,
        events: &mut Events,
        request: Option<&OutgoingMessage>,
        progress: &mut StreamProgress,
    ) -> Result<()> {
        let outcome = loop {
            if request.is_some_and(|request| !self.is_awaited(request)) {
                return Ok(());
            }
            match events.next_event().await {
                Ok(Some(event)) => self.handle_event(event, request, progress)?,
                Ok(None) => break Ok(()),
                Err(failure) => break Err(failure),
            }
        };
        if let Some(id) = events.last_id() {
            progress.last_event_id = Some(id);
        }
        if let Some(pause) = events.retry_pause() {
            progress.pause = pause.clamp(SHORTEST_RESUME_PAUSE, LONGEST_RESUME_PAUSE);
        }
        outcome
    }

    fn handle_event(
        &self,
        event: MessageEvent,
        request: Option<&OutgoingMessage>,
        progress: &mut StreamProgress,
    ) -> Result<()> {
        if event.event == "endpoint" && self.dispatcher.version.get().is_none() {
            let message = "It answered as a server of the SSE transport does.";
            return Err(Error::new(ErrorKind::Protocol, message));
        }
        if !events::may_hold_message(&event) || self.dispatcher.receive(&event.data, request) {
            return Ok(());
        }
        if event.event == "error" && request.is_some() {
            return Err(malformed::error_for(&event.data));
        }
        self.dispatcher.receive_malformed(&event.data, request);
        progress.stray_text = Some(event.data);
        Ok(())
    }

    /// Like the official SDK, this takes the id from any response, so a server can change it.
    fn adopt_id(&self, response: &Response) {
        if response.status().is_success()
            && let Some(given) = response.headers().get(HEADER_SESSION_ID)
            && !given.is_empty()
        {
            let mut id = self.id.lock();
            if id.as_ref() != Some(given) {
                *id = Some(given.clone());
            }
        }
    }

    fn headers(&self, accept: &'static str) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT, HeaderValue::from_static(accept));
        if let Some(id) = &*self.id.lock() {
            headers.insert(HEADER_SESSION_ID, id.clone());
        }
        if let Some(version) = self.dispatcher.version.get() {
            set_header(&mut headers, HEADER_MCP_PROTOCOL_VERSION, version.name())?;
        }
        Ok(headers)
    }

    async fn send_without_body(&self, method: Method, headers: HeaderMap) -> Result<Response> {
        let request = HttpRequest {
            method,
            url: &self.sender.url,
            headers,
            body: Bytes::new(),
            role: Role::Optional,
            repetition: Repetition::Harmless,
            timeout: self.sender.connection_timeout,
        };
        self.sender.send(&request).await
    }
}
