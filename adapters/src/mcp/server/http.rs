//! Serves several clients over streamable HTTP, behind a bearer token.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures::stream::{self, BoxStream, StreamExt};
use openclaw_mcp_core::internal::long_work::LARGE_BYTES;
use openclaw_mcp_core::internal::mcp::MAX_MESSAGE_BYTES;
use openclaw_mcp_core::internal::transport::{
    HttpAnswer, HttpBody, HttpPost, HttpRefusal, QueuedMessage, StreamableHttp,
};
use openclaw_mcp_core::{Error, ErrorKind, McpServer, Result, Secret, random_token};
use tokio::net::TcpListener;
use tokio::time::timeout;

use super::connection::ClientListener;
use super::guard::{self, Token, text_of};
use crate::mcp::wire::headers::{
    self, HEADER_MCP_METHOD, HEADER_MCP_NAME, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID,
};
use crate::system::workers;

/// A quiet stream gets a comment this often, so that nothing on its way closes it.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(15);

/// Where an [`HttpListener`] listens, and whom it lets in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HttpOptions {
    /// `HOST:PORT`, or only a port, which means loopback. Port 0 picks a free one.
    pub address: String,
    /// The bearer token that clients must send. Without it, a random one is made.
    pub token: Option<Secret>,
    /// The host names under which clients may reach it, besides `localhost` and IP addresses.
    pub allowed_hosts: Vec<String>,
}

impl HttpOptions {
    /// Listens at this address, with a random token.
    pub fn new(address: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            token: None,
            allowed_hosts: Vec::new(),
        }
    }
}

/// A bound port on which an [`McpServer`] can be offered. It speaks HTTP without TLS.
pub struct HttpListener {
    listener: TcpListener,
    address: SocketAddr,
    token: Secret,
    allowed_hosts: Vec<String>,
}

impl HttpListener {
    /// Takes the port. No request is answered before [`Self::serve`].
    ///
    /// It raises this process's soft limit of open files, since each server and client takes some.
    pub async fn bind(options: HttpOptions) -> Result<Self> {
        let token = token_from(options.token)?;
        crate::system::platform::raise_open_file_limit();
        let (listener, address) = guard::bind(&options.address).await?;
        Ok(Self {
            listener,
            address,
            token,
            allowed_hosts: options.allowed_hosts,
        })
    }

    /// The address that was bound. Unless it is a loopback one, other machines can reach it.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The URL to give to clients.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// The bearer token that clients must send.
    pub fn token(&self) -> &Secret {
        &self.token
    }

    /// Serves clients until this future is dropped. Fails if the server is not shared.
    pub async fn serve(self, server: &McpServer) -> Result<()> {
        let handler = Arc::new(Handler {
            mcp: StreamableHttp::new(server)?,
            token: Token::new(self.token.expose()),
            allowed_hosts: self.allowed_hosts,
        });
        let routes = Router::new()
            .route("/mcp", any(respond))
            .route("/", any(respond))
            .with_state(handler.clone());
        let listener = ClientListener {
            socket: self.listener,
        };
        let failure = |cause| {
            let message = format!("The listener failed: {cause}.");
            Error::new(ErrorKind::Unavailable, message)
        };
        tokio::select! {
            outcome = axum::serve(listener, routes) => outcome.map_err(failure),
            () = handler.mcp.run() => Ok(()),
        }
    }
}

/// A header cannot carry the white space around a token, such as the line end of a file.
fn token_from(given: Option<Secret>) -> Result<Secret> {
    let Some(given) = given else {
        return Ok(Secret::new(random_token()));
    };
    let token = given.expose().trim();
    if token.is_empty() {
        let error = Error::new(ErrorKind::InvalidInput, "The listener's token is empty.");
        return Err(error.with_hint("Give a token, or leave it out to get a random one."));
    }
    Ok(Secret::new(token.to_owned()))
}

struct Handler {
    mcp: StreamableHttp,
    token: Token,
    allowed_hosts: Vec<String>,
}

async fn respond(State(handler): State<Arc<Handler>>, request: Request) -> Response {
    let refusal = match handler.route(request).await {
        Ok(response) => return response,
        Err(refusal) => refusal,
    };
    tracing::debug!(status = refusal.status, "refused an HTTP request");
    let is_unauthorized = refusal.status == StatusCode::UNAUTHORIZED;
    let challenge = is_unauthorized.then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
    let response = json_response(refusal.status, refusal.into_body().into());
    (challenge, response).into_response()
}

impl Handler {
    async fn route(&self, request: Request) -> Result<Response, HttpRefusal> {
        let (parts, body) = request.into_parts();
        self.check_access(&parts.headers)?;
        let session_id = text_of(&parts.headers, HEADER_SESSION_ID);
        match parts.method {
            Method::POST => self.post(&parts.headers, body).await,
            Method::GET if session_id.is_some() => Ok(event_stream(self.mcp.get(session_id)?)),
            Method::DELETE => {
                self.mcp.delete(session_id)?;
                Ok(StatusCode::OK.into_response())
            }
            _ => Err(refusal(
                StatusCode::METHOD_NOT_ALLOWED,
                "Send messages with POST.",
            )),
        }
    }

    fn check_access(&self, headers: &HeaderMap) -> Result<(), HttpRefusal> {
        if !guard::has_own_host(headers, &self.allowed_hosts) {
            let message = "This server does not answer under that host name.";
            return Err(refusal(StatusCode::FORBIDDEN, message));
        }
        if !guard::has_own_origin(headers) {
            let message = "Requests from other origins are refused.";
            return Err(refusal(StatusCode::FORBIDDEN, message));
        }
        if !bearer_token(headers).is_some_and(|token| self.token.matches(token)) {
            let message = "Send this server's token as Authorization: Bearer TOKEN.";
            return Err(refusal(StatusCode::UNAUTHORIZED, message));
        }
        Ok(())
    }

    async fn post(&self, headers: &HeaderMap, body: Body) -> Result<Response, HttpRefusal> {
        let session_id = text_of(headers, HEADER_SESSION_ID);
        self.mcp.wait_for_room(session_id).await;
        let Ok(body) = axum::body::to_bytes(body, MAX_MESSAGE_BYTES).await else {
            let limit = MAX_MESSAGE_BYTES >> 20;
            let message = format!("The body is past the limit of {limit} MiB.");
            return Err(refusal(StatusCode::PAYLOAD_TOO_LARGE, &message));
        };
        let decoded = |name| text_of(headers, name).and_then(headers::decode);
        let answer = self.mcp.post(&HttpPost {
            session_id,
            version: decoded(HEADER_MCP_PROTOCOL_VERSION),
            method: decoded(HEADER_MCP_METHOD),
            name: decoded(HEADER_MCP_NAME),
            body: &body,
        })?;
        drop(body);
        let HttpAnswer::Started(started) = answer else {
            return Ok(StatusCode::ACCEPTED.into_response());
        };
        for task in started.tasks {
            tokio::spawn(workers::run(task));
        }
        let response = match started.response.body().await {
            HttpBody::Json { status, body } => json_response(status, bytes_of(body)),
            HttpBody::Events(messages) => event_stream(messages),
        };
        let session_header = started.new_session_id.map(|id| [(HEADER_SESSION_ID, id)]);
        Ok((session_header, response).into_response())
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text_of(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn refusal(status: StatusCode, message: &str) -> HttpRefusal {
    HttpRefusal::new(status.as_u16(), message)
}

fn json_response(status: u16, body: Bytes) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let content_type = [(header::CONTENT_TYPE, headers::JSON_MIME_TYPE)];
    (status, content_type, body).into_response()
}

/// A message that is freed on a worker once it is written.
struct LargeMessage(Option<QueuedMessage>);

impl AsRef<[u8]> for LargeMessage {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref().map_or(&[], AsRef::as_ref)
    }
}

impl Drop for LargeMessage {
    fn drop(&mut self) {
        workers::free(self.0.take());
    }
}

fn bytes_of(message: QueuedMessage) -> Bytes {
    if message.as_ref().len() >= LARGE_BYTES {
        Bytes::from_owner(LargeMessage(Some(message)))
    } else {
        Bytes::from_owner(message)
    }
}

/// Sends each message as an event.
///
/// axum's `Sse` would copy it, and the copy would not count against the client's budget.
fn event_stream(messages: BoxStream<'static, QueuedMessage>) -> Response {
    const COMMENT: &[u8] = b":\n\n";
    let events = stream::unfold(messages, |mut messages| async {
        let chunks = match timeout(KEEP_ALIVE_INTERVAL, messages.next()).await {
            Ok(message) => vec![
                Bytes::from_static(b"event: message\ndata: "),
                bytes_of(message?),
                Bytes::from_static(b"\n\n"),
            ],
            Err(_elapsed) => vec![Bytes::from_static(COMMENT)],
        };
        Some((stream::iter(chunks), messages))
    });
    // The first comment makes the headers go out at once.
    let chunks = stream::iter([Bytes::from_static(COMMENT)]).chain(events.flatten());
    let headers = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    let body = Body::from_stream(chunks.map(Ok::<_, Infallible>));
    (headers, body).into_response()
}
