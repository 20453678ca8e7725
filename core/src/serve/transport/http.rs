//! The rules of streamable HTTP: which session a message belongs to, and what its headers must say.

use std::sync::Arc;

use futures::stream::{self, BoxStream, StreamExt};
use serde_json::value::RawValue;
use tokio::sync::{Semaphore, oneshot};

use super::http_response::{FinalResponse, OnHangUp, PendingRequest, PendingRequests};
use super::http_sessions::{HttpSession, HttpSessions};
use super::{PendingResponse, QueuedMessage, Task};
use crate::mcp::{self, Message, Reply, RpcError, method};
use crate::serve::budget::NamedBudgets;
use crate::serve::outbox::{Addressee, Outbox};
use crate::serve::requests::MAX_OPEN_REQUESTS;
use crate::serve::session::{ClientRequest, Session};
use crate::serve::{McpServer, stateless};
use crate::{Error, RawJson, RawObject, Result};

const OK: u16 = 200;
/// How many requests of all clients are worked on at once.
const MAX_REQUESTS: usize = 2048;
/// How many notifications and questions may wait for the stream of one request.
const QUEUED_MESSAGES: usize = 256;

/// Serves any number of clients, each with a session or without.
pub struct StreamableHttp {
    server: McpServer,
    sessions: HttpSessions,
    request_places: Arc<Semaphore>,
    /// Clients without a session can be told apart only by the names that they give themselves.
    stateless_budgets: NamedBudgets,
}

/// A POST that has passed the listener's guards. The headers are decoded.
#[derive(Default)]
pub struct HttpPost<'a> {
    /// The header `Mcp-Session-Id`.
    pub session_id: Option<&'a str>,
    /// The header `MCP-Protocol-Version`.
    pub version: Option<String>,
    /// The header `Mcp-Method`.
    pub method: Option<String>,
    /// The header `Mcp-Name`.
    pub name: Option<String>,
    /// The whole body.
    pub body: &'a [u8],
}

/// What became of a POST.
pub enum HttpAnswer {
    /// It held no request, so its response is 202 without a body.
    Accepted,
    /// It held a request, which is ready to be worked on.
    Started(StartedPost),
}

/// A POST whose response will come once its tasks run.
pub struct StartedPost {
    /// The `Mcp-Session-Id` of the session that this POST opened.
    pub new_session_id: Option<String>,
    /// The work to run.
    pub tasks: Vec<Task>,
    /// Gives the body of the response.
    pub response: PendingResponse,
}

/// The parts of a JSON-RPC request.
struct PostedRequest {
    id: RawJson,
    method: String,
    params: RawObject,
}

/// A request that is not taken.
#[derive(Debug)]
pub struct HttpRefusal {
    /// The HTTP status.
    pub status: u16,
    /// The id of the request, or `null` if that is not known.
    id: RawJson,
    error: RpcError,
}

impl HttpRefusal {
    pub(super) const BAD_REQUEST: u16 = 400;
    pub(super) const NOT_FOUND: u16 = 404;
    pub(super) const TOO_MANY_REQUESTS: u16 = 429;
    pub(super) const UNAVAILABLE: u16 = 503;

    /// Refuses a request as invalid.
    pub fn new(status: u16, message: &str) -> Self {
        Self::with_error(status, RpcError::new(RpcError::INVALID_REQUEST, message))
    }

    fn with_error(status: u16, error: RpcError) -> Self {
        Self {
            status,
            id: RawJson::default(),
            error,
        }
    }

    fn unreadable(message: &str) -> Self {
        let error = RpcError::new(RpcError::PARSE_ERROR, message);
        Self::with_error(Self::BAD_REQUEST, error)
    }

    /// The JSON-RPC error that is the response's body.
    pub fn into_body(self) -> String {
        mcp::response(&self.id, &Err(self.error))
    }
}

impl HttpPost<'_> {
    fn names_stateless_version(&self) -> bool {
        self.version
            .as_deref()
            .is_some_and(stateless::is_stateless_version)
    }
}

impl StreamableHttp {
    /// Fails if the server was made for one client.
    pub fn new(server: &McpServer) -> Result<Self> {
        if !server.context.is_shared {
            return Err(Error::invalid_input(
                "Only a shared server can be offered over HTTP.",
            ));
        }
        Ok(Self {
            server: server.clone(),
            sessions: HttpSessions::new(server.clone()),
            request_places: Arc::new(Semaphore::new(MAX_REQUESTS)),
            stateless_budgets: NamedBudgets::default(),
        })
    }

    /// Ends abandoned sessions, for as long as it is polled.
    pub async fn run(&self) {
        self.sessions.end_abandoned().await;
    }

    /// Answers a GET with the session's messages that belong to no request.
    pub fn get(
        &self,
        session_id: Option<&str>,
    ) -> Result<BoxStream<'static, QueuedMessage>, HttpRefusal> {
        Ok(self.sessions.find(session_id)?.open_stream())
    }

    /// Answers a DELETE by ending the session.
    pub fn delete(&self, session_id: Option<&str>) -> Result<(), HttpRefusal> {
        let session = self.sessions.find(session_id)?;
        self.sessions.end(&session);
        Ok(())
    }

    /// Returns once the session's budget has room. Read the body of its POST only then.
    pub async fn wait_for_room(&self, session_id: Option<&str>) {
        // A POST without a known session is stateless, or is refused once it has been read.
        let Ok(owner) = self.sessions.find(session_id) else {
            return;
        };
        let budget = owner.session.outbox.budget.clone();
        drop(owner);
        budget.wait_for_room().await;
    }

    /// Takes the message in a POST, or its batch of messages.
    pub fn post(&self, post: &HttpPost<'_>) -> Result<HttpAnswer, HttpRefusal> {
        let not_a_message = || HttpRefusal::unreadable("The body is not a JSON-RPC message.");
        let text = str::from_utf8(post.body).map_err(|_| not_a_message())?;
        let text = text.trim_start_matches('\u{feff}').trim_start();
        if text.starts_with('[') {
            return self.post_batch(post, text);
        }
        let message = Message::parse(text).ok_or_else(not_a_message)?;
        let Message::Request { id, method, params } = message else {
            if !post.names_stateless_version() || post.session_id.is_some() {
                let owner = self.sessions.find(post.session_id)?;
                owner.session.receive(message);
            }
            return Ok(HttpAnswer::Accepted);
        };
        let request = PostedRequest {
            id: id.clone(),
            method,
            params,
        };
        match self.post_request(post, request) {
            Ok(started) => Ok(HttpAnswer::Started(started)),
            Err(refusal) => Err(HttpRefusal { id, ..refusal }),
        }
    }

    fn post_request(
        &self,
        post: &HttpPost<'_>,
        request: PostedRequest,
    ) -> Result<StartedPost, HttpRefusal> {
        let is_handshake = request.method == method::INITIALIZE;
        let is_stateless = stateless::is_stateless(&request.method, &request.params)
            || (post.names_stateless_version() && !is_handshake);
        let mut tasks = Vec::new();
        let mut new_session_id = None;
        let owner = if is_stateless {
            self.check_stateless(post, &request.method, &request.params)
                .map_err(|error| HttpRefusal::with_error(HttpRefusal::BAD_REQUEST, error))?;
            None
        } else if is_handshake {
            let (opened, background) = self.sessions.open()?;
            tasks.push(background);
            new_session_id = Some(opened.id.clone());
            Some(opened)
        } else {
            Some(self.sessions.find(post.session_id)?)
        };
        let (task, pending) = self
            .start(owner.as_deref(), request)
            .map_err(|error| HttpRefusal::with_error(HttpRefusal::TOO_MANY_REQUESTS, error))?;
        tasks.push(task);
        Ok(StartedPost {
            new_session_id,
            tasks,
            response: self.response_to(PendingRequests::One(pending)),
        })
    }

    /// The protocol of 2025-03-26 lets a client send several messages of its session at once.
    fn post_batch(&self, post: &HttpPost<'_>, text: &str) -> Result<HttpAnswer, HttpRefusal> {
        let messages = parse_batch(text)?;
        let owner = self.sessions.find(post.session_id)?;
        let mut tasks = Vec::new();
        let mut responses = Vec::new();
        for message in messages {
            let Message::Request { id, method, params } = message else {
                owner.session.receive(message);
                continue;
            };
            let addressee = Addressee::new(id.clone(), &method);
            let started =
                if method == method::INITIALIZE || stateless::is_stateless(&method, &params) {
                    let message = "This request cannot be part of a batch.";
                    Err(RpcError::new(RpcError::INVALID_REQUEST, message))
                } else {
                    self.start(Some(&owner), PostedRequest { id, method, params })
                };
            match started {
                Ok((task, pending)) => {
                    tasks.push(task);
                    responses.push(pending.into_stream());
                }
                Err(error) => {
                    let refusal = owner.session.outbox.response(&addressee, Err(error));
                    responses.push(stream::iter([refusal]).boxed());
                }
            }
        }
        if responses.is_empty() {
            return Ok(HttpAnswer::Accepted);
        }
        Ok(HttpAnswer::Started(StartedPost {
            new_session_id: None,
            tasks,
            response: self.response_to(PendingRequests::Batch(responses)),
        }))
    }

    fn response_to(&self, requests: PendingRequests) -> PendingResponse {
        PendingResponse {
            requests,
            clock: self.server.context.ports.clock.clone(),
        }
    }

    fn check_stateless(
        &self,
        post: &HttpPost<'_>,
        method: &str,
        params: &RawObject,
    ) -> Result<(), RpcError> {
        if let Some(version) = stateless::version_of(params) {
            check_header("MCP-Protocol-Version", post.version.as_deref(), &version)?;
        }
        stateless::check(&*self.server.service, method, params)?;
        check_header("Mcp-Method", post.method.as_deref(), method)?;
        if let Some(subject) = method::subject(method, params) {
            check_header("Mcp-Name", post.name.as_deref(), &subject)?;
        }
        Ok(())
    }

    /// Starts a request of a session, or a stateless one. Fails if too many are under way.
    fn start(
        &self,
        owner: Option<&HttpSession>,
        request: PostedRequest,
    ) -> Result<(Task, PendingRequest), RpcError> {
        let Ok(place) = self.request_places.clone().try_acquire_owned() else {
            let message = format!("{MAX_REQUESTS} requests are under way already.");
            return Err(RpcError::new(RpcError::INTERNAL, message));
        };
        let is_stateless = owner.is_none();
        let budget = match owner {
            Some(owner) => owner.session.outbox.budget.clone(),
            None => self
                .stateless_budgets
                .of(stateless::client_name(&request.params)),
        };
        let (outbox, related) = Outbox::new(&self.server.context, budget, QUEUED_MESSAGES);
        let session = match owner {
            Some(owner) => owner.session.clone(),
            None => Session::new(self.server.clone(), outbox.clone()),
        };
        let addressee = Addressee::new(request.id.clone(), &request.method);
        let admitted = session.admit(ClientRequest {
            id: request.id,
            method: request.method,
            params: request.params,
            outbox: outbox.clone(),
        })?;

        let (response_sender, response) = oneshot::channel();
        let task = admitted.into_task(move |reply| async move {
            let status = if is_stateless {
                stateless_status(&reply)
            } else {
                OK
            };
            let message = outbox.response(&addressee, reply);
            drop(place);
            let sent = response_sender.send(FinalResponse { status, message });
            if sent.is_err() {
                tracing::warn!("dropped a response whose client has hung up");
            }
        });
        let on_hang_up = match owner {
            Some(owner) => OnHangUp::Continue {
                _connected: owner.connect(),
            },
            None => OnHangUp::Cancel(session),
        };
        let pending = PendingRequest {
            related,
            response,
            _on_hang_up: on_hang_up,
        };
        Ok((task, pending))
    }
}

/// A batch with a part that is no message is refused whole, so that nothing is lost unnoticed.
fn parse_batch(text: &str) -> Result<Vec<Message>, HttpRefusal> {
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) else {
        return Err(HttpRefusal::unreadable("The body is not JSON."));
    };
    if items.is_empty() || items.len() > MAX_OPEN_REQUESTS {
        let message = format!("A batch must hold 1 to {MAX_OPEN_REQUESTS} messages.");
        return Err(HttpRefusal::new(HttpRefusal::BAD_REQUEST, &message));
    }
    let messages: Option<Vec<Message>> = items
        .iter()
        .map(|item| Message::parse(item.get()))
        .collect();
    messages.ok_or_else(|| {
        let message = "A part of the batch is not a JSON-RPC message.";
        HttpRefusal::new(HttpRefusal::BAD_REQUEST, message)
    })
}

/// The stateless protocol gives some errors an HTTP status of their own.
fn stateless_status(reply: &Reply) -> u16 {
    let Err(error) = reply else {
        return OK;
    };
    match error.code {
        RpcError::METHOD_NOT_FOUND => HttpRefusal::NOT_FOUND,
        RpcError::HEADER_MISMATCH
        | RpcError::MISSING_CLIENT_CAPABILITY
        | RpcError::UNSUPPORTED_VERSION => HttpRefusal::BAD_REQUEST,
        _ => OK,
    }
}

/// A stateless request repeats parts of its body in headers, so that gateways can route it unread.
fn check_header(name: &str, value: Option<&str>, expected: &str) -> Result<(), RpcError> {
    if value == Some(expected) {
        return Ok(());
    }
    let message = format!("The header {name} is missing, or differs from the body.");
    Err(RpcError::new(RpcError::HEADER_MISMATCH, message))
}
