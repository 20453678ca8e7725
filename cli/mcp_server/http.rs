//! Several clients over streamable HTTP, behind a bearer token.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{Stream, StreamExt, stream};
use openclaw_mcp_adapters::wire::headers::{
    self, HEADER_MCP_METHOD, HEADER_MCP_NAME, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID,
};
use openclaw_mcp_adapters::wire::{self, ErrorCode, MAX_MESSAGE_BYTES, Message};
use openclaw_mcp_core::ports::{Reply, RpcError};
use openclaw_mcp_core::sync::{Guarded, OnDrop};
use openclaw_mcp_core::{OpenClawMcp, RawJson, RawObject, Result};
use tokio::sync::{Mutex, Semaphore, mpsc, oneshot};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::backlog::{Backlog, Room};
use super::session::{Asked, Session};
use super::{Audience, Listening, Service, stateless};
use crate::commands::secret_in;
use crate::output;
use crate::web::guard::{self, Token, text_of};

const MAX_SESSIONS: usize = 256;
const MAX_REQUESTS: usize = 2048;
const QUEUED_MESSAGES: usize = 256;
const SESSION_IDLE: Duration = Duration::from_secs(30 * 60);
/// When all places are taken, a session that has been idle this long gives up its own.
const CROWDED_IDLE: Duration = Duration::from_secs(60);
/// A reply that takes longer is sent as a stream, whose comments keep the connection alive.
const JSON_PATIENCE: Duration = Duration::from_secs(15);

type Refusal = (StatusCode, RpcError);

struct Server {
    service: Arc<dyn Service>,
    audience: Arc<Audience>,
    token: Token,
    allowed_hosts: Vec<String>,
    sessions: Guarded<HashMap<String, Arc<Seat>>>,
    requests: Arc<Semaphore>,
    /// Shared by the clients that have no session.
    backlog: Backlog,
}

/// A session, with the messages that wait for its standing stream.
struct Seat {
    session: Arc<Session>,
    backlog: Backlog,
    waiting: Arc<Mutex<mpsc::Receiver<String>>>,
    /// Ends the standing stream.
    stream: Guarded<CancellationToken>,
    last_used: Guarded<Instant>,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.session.end();
        self.stream.lock().cancel();
    }
}

pub async fn serve(
    flags: &Listening,
    address: &str,
    mcp: &OpenClawMcp,
    service: Arc<dyn Service>,
    audience: Arc<Audience>,
) -> Result<()> {
    let given = flags
        .http_token_file
        .as_deref()
        .map(|file| secret_in(mcp, file))
        .transpose()?;
    let (listener, local) = guard::bind(address).await?;
    output::remark(format_args!("Serving MCP at http://{local}/mcp"));
    let token = given.unwrap_or_else(|| {
        let token = guard::random_token();
        output::remark(format_args!(
            "Clients must send this header:\nAuthorization: Bearer {token}"
        ));
        token
    });
    let (sessions, requests) = (Guarded::default(), Arc::new(Semaphore::new(MAX_REQUESTS)));
    let server = Arc::new(Server {
        service,
        audience,
        token: Token::new(&token),
        allowed_hosts: flags.http_allow_host.clone(),
        sessions,
        requests,
        backlog: Backlog::default(),
    });
    let sweep = async {
        loop {
            sleep(CROWDED_IDLE).await;
            server.evict(SESSION_IDLE);
        }
    };
    let routes = ["/mcp", "/"]
        .into_iter()
        .fold(Router::new(), |routes, path| {
            routes.route(path, axum::routing::any(respond))
        });
    tokio::select! {
        outcome = guard::serve(listener, routes.with_state(server.clone())) => outcome,
        never = sweep => never,
    }
}

fn refusal(status: StatusCode, message: &str) -> Refusal {
    (status, RpcError::new(ErrorCode::INVALID_REQUEST.0, message))
}

/// Keeps its room until its last byte is written.
struct Unread(
    String,
    #[expect(dead_code, reason = "it is only held")] Room,
);

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

fn json_response(status: StatusCode, id: &RawJson, reply: &Reply, room: Room) -> Response {
    let body = Bytes::from_owner(Unread(wire::response(id, reply), room));
    (
        status,
        [(header::CONTENT_TYPE, headers::JSON_MIME_TYPE)],
        body,
    )
        .into_response()
}

fn event_stream(messages: impl Stream<Item = String> + Send + 'static) -> Response {
    // The comment makes the headers go out at once.
    let events = stream::iter([Event::default().comment("")])
        .chain(messages.map(|text| Event::default().event("message").data(text)));
    Sse::new(events.map(Ok::<_, Infallible>))
        .keep_alive(KeepAlive::default())
        .into_response()
}

async fn respond(State(server): State<Arc<Server>>, request: Request) -> Response {
    let mut id = RawJson::default();
    server
        .route(request, &mut id)
        .await
        .unwrap_or_else(|(status, error)| {
            let challenge = (status == StatusCode::UNAUTHORIZED)
                .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
            (challenge, json_response(status, &id, &Err(error), None)).into_response()
        })
}

impl Server {
    async fn route(&self, request: Request, request_id: &mut RawJson) -> Result<Response, Refusal> {
        let (parts, body) = request.into_parts();
        let headers = &parts.headers;
        guard::check_host_and_origin(headers, &self.allowed_hosts)
            .map_err(|reason| refusal(StatusCode::FORBIDDEN, reason))?;
        let bearer = text_of(headers, "authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if !bearer.is_some_and(|(_, token)| self.token.matches(token.trim())) {
            return Err(refusal(
                StatusCode::UNAUTHORIZED,
                "Send this server's token as Authorization: Bearer TOKEN.",
            ));
        }
        match parts.method {
            Method::POST => {}
            Method::GET if headers.contains_key(HEADER_SESSION_ID) => {
                return Ok(self.seat(headers)?.standing_stream());
            }
            Method::DELETE => {
                self.seat(headers)?.session.end();
                self.sessions
                    .lock()
                    .remove(text_of(headers, HEADER_SESSION_ID).unwrap_or_default());
                return Ok(StatusCode::OK.into_response());
            }
            _ => {
                return Err(refusal(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "Send messages with POST.",
                ));
            }
        }
        let too_large = |_| {
            refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!(
                    "The body is past the limit of {} MiB.",
                    MAX_MESSAGE_BYTES >> 20
                ),
            )
        };
        let body = axum::body::to_bytes(body, MAX_MESSAGE_BYTES)
            .await
            .map_err(too_large)?;
        let message = std::str::from_utf8(&body).ok().and_then(Message::parse);
        let message = message.ok_or((
            StatusCode::BAD_REQUEST,
            RpcError::new(
                ErrorCode::PARSE_ERROR.0,
                "The body is not one JSON-RPC message.",
            ),
        ))?;
        let version = text_of(headers, HEADER_MCP_PROTOCOL_VERSION);
        let has_stateless_header = version.is_some_and(|name| {
            wire::known_version(name).is_none_or(|version| !version.has_initialize())
        });
        let Message::Request { id, method, params } = message else {
            if !has_stateless_header || headers.contains_key(HEADER_SESSION_ID) {
                self.seat(headers)?.session.receive(message);
            }
            return Ok(StatusCode::ACCEPTED.into_response());
        };
        request_id.clone_from(&id);
        if stateless::is_meant(&method, &params) || (has_stateless_header && method != "initialize")
        {
            self.check_stateless(headers, &method, &params)
                .map_err(|error| (StatusCode::BAD_REQUEST, error))?;

            return self.answer(None, id, method, params).await;
        }
        if method != "initialize" {
            return self
                .answer(Some(self.seat(headers)?), id, method, params)
                .await;
        }
        let (key, seat) = self.open_seat()?;
        Ok((
            [(HEADER_SESSION_ID, key)],
            self.answer(Some(seat), id, method, params).await?,
        )
            .into_response())
    }

    fn check_stateless(
        &self,
        headers: &HeaderMap,
        method: &str,
        params: &RawObject,
    ) -> Result<(), RpcError> {
        let mismatch = |name: &str| {
            RpcError::new(
                ErrorCode::HEADER_MISMATCH.0,
                format!("The header {name} is missing, or differs from the body."),
            )
        };
        let check = |(name, expected): (&str, Option<String>)| match expected {
            Some(expected)
                if text_of(headers, name).and_then(headers::decode).as_ref() != Some(&expected) =>
            {
                Err(mismatch(name))
            }
            _ => Ok(()),
        };
        check((HEADER_MCP_PROTOCOL_VERSION, stateless::version_of(params)))?;
        stateless::check(&*self.service, method, params)?;
        [
            (HEADER_MCP_METHOD, Some(method.to_owned())),
            (HEADER_MCP_NAME, headers::subject(method, params)),
        ]
        .into_iter()
        .try_for_each(check)
    }

    fn seat(&self, headers: &HeaderMap) -> Result<Arc<Seat>, Refusal> {
        let key = text_of(headers, HEADER_SESSION_ID).ok_or_else(|| {
            refusal(
                StatusCode::BAD_REQUEST,
                "Send initialize first, and then its Mcp-Session-Id.",
            )
        })?;
        let seat = self.sessions.lock().get(key).cloned().ok_or_else(|| {
            refusal(
                StatusCode::NOT_FOUND,
                "That session has ended. Send initialize again.",
            )
        })?;
        *seat.last_used.lock() = Instant::now();
        Ok(seat)
    }

    fn open_seat(&self) -> Result<(String, Arc<Seat>), Refusal> {
        if self.sessions.lock().len() >= MAX_SESSIONS {
            self.evict(CROWDED_IDLE);
        }
        let mut sessions = self.sessions.lock();
        if sessions.len() >= MAX_SESSIONS {
            return Err(refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                &format!("The limit of {MAX_SESSIONS} clients is reached."),
            ));
        }
        // Many clients never open their stream. Without a queue here, repeated notices merge where they arise.
        let ((outbox, waiting), key) = (mpsc::channel(1), guard::random_token());
        let session = Session::new(self.service.clone(), self.audience.clone(), outbox);
        let seat = Arc::new(Seat {
            session,
            backlog: Backlog::default(),
            waiting: Arc::new(waiting.into()),
            stream: Guarded::default(),
            last_used: Guarded::new(Instant::now()),
        });
        sessions.insert(key.clone(), seat.clone());
        Ok((key, seat))
    }

    fn evict(&self, idle: Duration) {
        self.sessions.lock().retain(|_, seat| {
            seat.last_used.lock().elapsed() < idle
                || seat.waiting.try_lock().is_err()
                || seat.session.exchange.is_serving()
        });
    }

    /// Plain JSON if the reply comes first and soon, and otherwise a stream. A client that hangs up cancels the request.
    async fn answer(
        &self,
        seat: Option<Arc<Seat>>,
        id: RawJson,
        method: String,
        params: RawObject,
    ) -> Result<Response, Refusal> {
        let is_stateless = seat.is_none();
        let (session, backlog) = match seat {
            Some(seat) => (seat.session.clone(), seat.backlog.clone()),
            None => (
                Session::new(
                    self.service.clone(),
                    self.audience.clone(),
                    mpsc::channel(1).0,
                ),
                self.backlog.clone(),
            ),
        };
        let crowded = |error| (StatusCode::TOO_MANY_REQUESTS, error);
        let place = self.requests.clone().try_acquire_owned().map_err(|_| {
            crowded(RpcError::new(
                RpcError::INTERNAL,
                format!("{MAX_REQUESTS} requests are under way already."),
            ))
        })?;
        let ((sink, mut related), (done, mut reply)) =
            (mpsc::channel(QUEUED_MESSAGES), oneshot::channel());
        let task = session
            .start(
                Asked {
                    id: id.clone(),
                    method,
                    params,
                    sink,
                },
                |reply| async move { drop(done.send(backlog.admit(reply))) },
            )
            .map_err(crowded)?;
        let in_flight = (OnDrop::new(move || task.abort()), place);
        let first = tokio::select! {
            biased;
            Some(text) = related.recv() => Some(text),
            reply = &mut reply => return Ok(match reply {
                Ok((reply, room)) => json_response(if is_stateless { status_of(&reply) } else { StatusCode::OK }, &id, &reply, room),
                Err(_cancelled) => event_stream(stream::empty()),
            }),
            () = sleep(JSON_PATIENCE) => None,
        };
        let rest = stream::unfold(Some((related, reply, id, in_flight)), |state| async move {
            let (mut related, mut reply, id, in_flight) = state?;
            tokio::select! {
                biased;
                Some(text) = related.recv() => Some((text, Some((related, reply, id, in_flight)))),
                reply = &mut reply => Some((wire::response(&id, &reply.ok()?.0), None)),
            }
        });
        Ok(event_stream(stream::iter(first).chain(rest)))
    }
}

fn status_of(reply: &Reply) -> StatusCode {
    match reply.as_ref().err().map(|error| ErrorCode(error.code)) {
        Some(ErrorCode::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(
            ErrorCode::HEADER_MISMATCH
            | ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY
            | ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
        ) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

impl Seat {
    /// It takes over from an earlier one, which the client may have lost without our knowing.
    fn standing_stream(&self) -> Response {
        let replaced = CancellationToken::new();
        std::mem::replace(&mut *self.stream.lock(), replaced.clone()).cancel();
        let messages = stream::unfold((None, self.waiting.clone()), |(held, waiting)| async move {
            let mut held = if let Some(held) = held {
                held
            } else {
                waiting.clone().lock_owned().await
            };
            Some((held.recv().await?, (Some(held), waiting)))
        });
        event_stream(messages.take_until(replaced.cancelled_owned()))
    }
}
