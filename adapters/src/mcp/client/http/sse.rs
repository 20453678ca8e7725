//! The legacy HTTP+SSE transport: one event stream names a URL to post to, and carries the replies.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use openclaw_mcp_core::ports::{HttpFlavor, Introduction};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::refusal::{self, Refusal, SessionId};
use super::sender::{HttpRequest, HttpSender, Repetition, Role};
use crate::http::set_header;
use crate::mcp::client::connection::Connection;
use crate::mcp::client::dispatcher::Dispatcher;
use crate::mcp::client::transport::{OutgoingMessage, Transport};
use crate::mcp::wire::events::{self, Events};
use crate::mcp::wire::headers::{
    EVENT_STREAM_MIME_TYPE, HEADER_MCP_PROTOCOL_VERSION, JSON_MIME_TYPE,
};
use crate::mcp::wire::unavailable;

/// An event stream that has named its endpoint, before the handshake.
pub(super) struct OpenStream {
    sender: HttpSender,
    events: Events,
    post_url: Url,
}

struct SseTransport {
    sender: HttpSender,
    dispatcher: Arc<Dispatcher>,
    post_url: Url,
    reader: AbortOnDropHandle<()>,
}

/// Opens the server's event stream, and waits for the endpoint.
pub(super) async fn open(sender: HttpSender) -> Result<OpenStream> {
    let mut headers = HeaderMap::new();
    headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM_MIME_TYPE));
    let request = HttpRequest {
        method: Method::GET,
        url: &sender.url,
        headers,
        body: Bytes::new(),
        role: Role::Standalone,
        repetition: Repetition::Harmless,
        timeout: sender.connection_timeout,
    };
    let response = sender.send(&request).await?;
    if !response.status().is_success() {
        return Err(Refusal::read(response, &sender).await.into_error());
    }
    if !events::is_event_stream(&response) {
        let message = "It did not answer with an event stream.";
        return Err(Error::new(ErrorKind::Protocol, message));
    }
    let stream_url = response.url().clone();
    let mut events = Events::of(response);
    let Some(endpoint) = events.next("endpoint").await? else {
        let message = "Its event stream ended without naming an endpoint.";
        return Err(Error::new(ErrorKind::Protocol, message));
    };
    match stream_url.join(endpoint.trim()) {
        Ok(post_url) if post_url.origin() == stream_url.origin() => Ok(OpenStream {
            sender,
            events,
            post_url,
        }),
        _ => {
            let message = "It names an endpoint on another origin, which is not followed.";
            Err(Error::new(ErrorKind::Forbidden, message))
        }
    }
}

impl OpenStream {
    pub(super) async fn connect(
        self,
        introduction: &Introduction,
        deadline: Instant,
    ) -> Result<Connection> {
        let dispatcher = Dispatcher::new(introduction.listener.clone());
        let reading = Box::pin(read_events(self.events, dispatcher.clone()));
        let reader = tokio::spawn(crate::system::workers::run(reading));
        let transport = SseTransport {
            sender: self.sender,
            dispatcher: dispatcher.clone(),
            post_url: self.post_url,
            reader: AbortOnDropHandle::new(reader),
        };
        Connection::start(Arc::new(transport), dispatcher, introduction, deadline).await
    }
}

/// The session lives as long as this stream does.
async fn read_events(mut events: Events, dispatcher: Arc<Dispatcher>) {
    let reason = loop {
        let event = match events.next_event().await {
            Ok(Some(event)) => event,
            Ok(None) => break unavailable("It closed its event stream."),
            Err(failure) => break failure,
        };
        if events::may_hold_message(&event) && !dispatcher.receive(&event.data, None) {
            dispatcher.receive_malformed(&event.data, None);
        }
    };
    tracing::info!("a server's event stream ended");
    dispatcher.exchange.end(reason);
}

#[async_trait]
impl Transport for SseTransport {
    async fn send(&self, mut message: OutgoingMessage) -> Result<()> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON_MIME_TYPE));
        if let Some(version) = self.dispatcher.version.get() {
            set_header(&mut headers, HEADER_MCP_PROTOCOL_VERSION, version.name())?;
        }
        let request = HttpRequest {
            method: Method::POST,
            url: &self.post_url,
            headers,
            body: std::mem::take(&mut message.text).into(),
            role: Role::InSession,
            repetition: Repetition::of(&message),
            timeout: self.sender.timeout_for(message.method),
        };
        let response = match self.sender.send(&request).await {
            Err(failure) if failure.kind() == ErrorKind::Conflict => {
                self.dispatcher.session.mark_lost();
                return Err(failure);
            }
            outcome => outcome?,
        };
        if !response.status().is_success() {
            let refusal = Refusal::read(response, &self.sender).await;
            return refusal.answer(&message, SessionId::Sent, &self.dispatcher);
        }
        // Some servers report a lost session in the body, where only "Accepted" belongs.
        if let Some(id) = message.id
            && let Some(error) = refusal::rpc_error_in(response).await
        {
            self.dispatcher.exchange.settle_id(id, Ok(Err(error)));
        }
        Ok(())
    }

    fn http_flavor(&self) -> Option<HttpFlavor> {
        Some(HttpFlavor::Sse)
    }

    async fn close(&self) {
        self.reader.abort();
    }
}
