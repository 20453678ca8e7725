//! Reads a response with an error status: the server's own message, and what it means for us.

use std::time::Duration;

use http::StatusCode;
use openclaw_mcp_core::internal::mcp::method;
use openclaw_mcp_core::ports::{Reply, RpcError};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::Response;
use tokio::time::timeout;

use super::retry_after::requested_pause;
use super::sender::HttpSender;
use crate::http as web;
use crate::mcp::client::dispatcher::Dispatcher;
use crate::mcp::client::error_text::{message_in, with_server_message};
use crate::mcp::client::session::mentions_session;
use crate::mcp::client::transport::{OutgoingMessage, RequestStyle};
use crate::mcp::wire::events::{self, Events};
use crate::mcp::wire::{self, MAX_MESSAGE_BYTES, Message, unavailable};

/// How long the body of an error may take. The status alone is reported after that.
const BODY_TIMEOUT: Duration = Duration::from_secs(3);
/// An error with one of these codes is about the request, even if it does not name its id.
const CODES_ABOUT_A_REQUEST: [i32; 3] = [
    RpcError::INVALID_PARAMS,
    RpcError::METHOD_NOT_FOUND,
    RpcError::INTERNAL,
];

/// A response whose status is not a success.
pub(super) struct Refusal {
    status: StatusCode,
    /// The server's own words. They may hold secrets, which core hides.
    message: Option<String>,
    /// The JSON-RPC response in the body, if there is one.
    response: Option<RpcResponse>,
    hint: Option<String>,
}

struct RpcResponse {
    id: Option<u64>,
    reply: Reply,
}

/// Whether a request named a session that the server could have lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionId {
    Sent,
    Absent,
}

impl Refusal {
    pub(super) async fn read(response: Response, sender: &HttpSender) -> Self {
        let status = response.status();
        let hint = hint_for(&response, sender);
        let body = match timeout(BODY_TIMEOUT, body_text(response)).await {
            Ok(Some(body)) => body,
            _ => String::new(),
        };
        let response = rpc_response_in(&body);
        let message = match response.as_ref().map(|response| &response.reply) {
            Some(Err(error)) => Some(error.explanation()),
            Some(Ok(_)) => None,
            None => message_in(&body),
        };
        Self {
            status,
            message,
            response,
            hint,
        }
    }

    /// Dispatches the reply in the body as under status 200, or else fails with the status.
    pub(super) fn answer(
        self,
        sent: &OutgoingMessage,
        session_id: SessionId,
        dispatcher: &Dispatcher,
    ) -> Result<()> {
        let Some(id) = sent.id else {
            return Err(self.into_error());
        };
        if dispatcher.is_in_session() && self.status != StatusCode::TOO_MANY_REQUESTS {
            if session_id == SessionId::Sent && self.reports_lost_session(id) {
                dispatcher.session.mark_lost();
                return Err(self.into_lost_session_error());
            }
            dispatcher.session.doubt();
        }
        if sent.style == RequestStyle::Probe && self.status == StatusCode::UNAUTHORIZED {
            // Some gateways answer 401 to every method that they do not know.
            return Err(Error::new(ErrorKind::Protocol, self.sentence()));
        }
        let is_reply = self.is_reply_to(sent, id);
        match self.response {
            Some(response) if is_reply => {
                dispatcher.exchange.settle_id(id, Ok(response.reply));
                Ok(())
            }
            _ => Err(self.into_error()),
        }
    }

    /// The error with the server's own message after it, if there is one.
    pub(super) fn add_message_to(&self, error: Error) -> Error {
        if self.message.is_none() {
            return error;
        }
        let message = format!("{} {}", error.message(), self.sentence());
        let extended = Error::new(error.kind(), message);
        match error.hint() {
            Some(hint) => extended.with_hint(hint),
            None => extended,
        }
    }

    pub(super) fn into_error(self) -> Error {
        let kind = match self.status.as_u16() {
            401 => ErrorKind::Unauthorized,
            403 => ErrorKind::Forbidden,
            _ if is_temporary(self.status) => ErrorKind::Unavailable,
            _ => ErrorKind::Protocol,
        };
        let error = Error::new(kind, self.sentence());
        match self.hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }

    fn sentence(&self) -> String {
        let start = format!("It answered with HTTP status {}", self.status);
        with_server_message(&start, self.message.as_deref())
    }

    fn into_lost_session_error(self) -> Error {
        let message = format!(
            "It no longer knows the session, and the request was not repeated. {}",
            self.sentence()
        );
        unavailable(message).with_hint("The next request starts a new session.")
    }

    /// Only the clear cases count. A `ping` settles the others.
    fn reports_lost_session(&self, id: u64) -> bool {
        let names_session = self.message.as_deref().is_some_and(mentions_session);
        match self.status {
            StatusCode::NOT_FOUND | StatusCode::GONE => names_session || !self.is_about_request(id),
            StatusCode::BAD_REQUEST => names_session && !self.is_about_request(id),
            _ => false,
        }
    }

    fn is_about_request(&self, id: u64) -> bool {
        let Some(response) = &self.response else {
            return false;
        };
        match &response.reply {
            _ if response.id == Some(id) => true,
            Err(error) => CODES_ABOUT_A_REQUEST.contains(&error.code),
            Ok(_) => false,
        }
    }

    fn requires_a_visit(&self) -> bool {
        match self.response.as_ref().map(|response| &response.reply) {
            Some(Err(error)) => error.code == RpcError::URL_ELICITATION_REQUIRED,
            _ => false,
        }
    }

    fn is_reply_to(&self, sent: &OutgoingMessage, id: u64) -> bool {
        match self.status.as_u16() {
            // The error lists the pages to visit, which the status cannot.
            401 if sent.method != method::INITIALIZE && self.requires_a_visit() => true,
            // In these cases the status decides what the user is told to do.
            401 | 429 => false,
            _ if sent.method == method::INITIALIZE => false,
            // The stateless protocol sends its own errors under these two.
            400 | 404 if sent.style != RequestStyle::InSession => true,
            _ => self.is_about_request(id),
        }
    }
}

/// Whether a later attempt may get another answer.
pub(super) fn is_temporary(status: StatusCode) -> bool {
    match status {
        StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => true,
        StatusCode::NOT_IMPLEMENTED => false,
        _ => status.is_server_error(),
    }
}

/// The first JSON-RPC error in the body of a response with any status.
pub(super) async fn rpc_error_in(response: Response) -> Option<RpcError> {
    rpc_response_in(&body_text(response).await?)?.reply.err()
}

fn rpc_response_in(body: &str) -> Option<RpcResponse> {
    Message::parse_all(body)
        .into_iter()
        .find_map(|message| match message {
            Message::Response { id, reply } => Some(RpcResponse {
                id: wire::parse_id(id.as_str()),
                reply,
            }),
            _ => None,
        })
}

/// The body as text. Of an event stream, it is the first event that is not a notification.
async fn body_text(response: Response) -> Option<String> {
    let is_event_stream = events::has_event_stream_type(&response);
    if !is_event_stream {
        let bytes = web::body(response, MAX_MESSAGE_BYTES).await.ok()??;
        return Some(String::from_utf8_lossy(&bytes).into_owned());
    }
    let mut events = Events::of(response);
    loop {
        let data = events.next_event().await.ok()??.data;
        let is_notification = matches!(Message::parse(&data), Some(Message::Notification { .. }));
        if !data.is_empty() && !is_notification {
            return Some(data);
        }
    }
}

fn hint_for(response: &Response, sender: &HttpSender) -> Option<String> {
    let url = response.url();
    let pause = requested_pause(response.headers());
    match (response.status().as_u16(), pause) {
        (401 | 403, _) if url.origin() != sender.origin => Some(format!(
            "It redirects to {}, where credentials do not follow. \
             If you trust that address, make it the url.",
            url.origin().ascii_serialization()
        )),
        (401, _) => Some(
            "Check its Authorization header. \
             If it uses OAuth, set \"auth\": \"oauth\" in its entry and log in."
                .into(),
        ),
        (429 | 503, Some(pause)) => Some(format!(
            "It asks for a pause of {} s. Try again after that.",
            pause.as_secs_f64().ceil()
        )),
        // Without TLS, a proxy's own refusal looks like the server's.
        (403 | 502..=504, _) if url.scheme() == "http" => web::proxy_remark(&sender.tls, url),
        _ => None,
    }
}
