//! The rules of streamable HTTP: which session a message belongs to, and what its headers must say.

use std::sync::Arc;

use futures::stream::BoxStream;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::http_sessions::{HttpSession, HttpSessions};
use super::{PendingResponse, Task};
use crate::mcp::{self, Message, RpcError, method};
use crate::serve::backlog::Backlog;
use crate::serve::session::{ClientRequest, Session};
use crate::serve::{McpServer, stateless};
use crate::{Error, RawJson, RawObject, Result};

/// How many requests of all clients are worked on at once.
const MAX_REQUESTS: usize = 2048;
/// How many notifications and questions may wait for the stream of one request.
const QUEUED_MESSAGES: usize = 256;

/// Serves any number of clients, each with a session or without.
pub struct StreamableHttp {
    server: McpServer,
    sessions: HttpSessions,
    request_places: Arc<Semaphore>,
    /// The clients that have no session share this backlog.
    stateless_backlog: Backlog,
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
            stateless_backlog: Backlog::default(),
        })
    }

    /// Ends abandoned sessions, for as long as it is polled.
    pub async fn run(&self) {
        self.sessions.end_abandoned().await;
    }

    /// Answers a GET with the session's messages that belong to no request.
    pub fn get(&self, session_id: Option<&str>) -> Result<BoxStream<'static, String>, HttpRefusal> {
        Ok(self.sessions.find(session_id)?.open_stream())
    }

    /// Answers a DELETE by ending the session.
    pub fn delete(&self, session_id: Option<&str>) -> Result<(), HttpRefusal> {
        let session = self.sessions.find(session_id)?;
        self.sessions.end(&session);
        Ok(())
    }

    /// Takes the message in a POST.
    pub fn post(&self, post: &HttpPost<'_>) -> Result<HttpAnswer, HttpRefusal> {
        let Some(message) = str::from_utf8(post.body).ok().and_then(Message::parse) else {
            let message = "The body is not one JSON-RPC message.";
            let error = RpcError::new(RpcError::PARSE_ERROR, message);
            return Err(HttpRefusal::with_error(HttpRefusal::BAD_REQUEST, error));
        };
        let Message::Request { id, method, params } = message else {
            if !post.names_stateless_version() || post.session_id.is_some() {
                self.sessions
                    .find(post.session_id)?
                    .session
                    .receive(message);
            }
            return Ok(HttpAnswer::Accepted);
        };
        match self.post_request(post, id.clone(), method, params) {
            Ok(started) => Ok(HttpAnswer::Started(started)),
            Err(refusal) => Err(HttpRefusal { id, ..refusal }),
        }
    }

    fn post_request(
        &self,
        post: &HttpPost<'_>,
        id: RawJson,
        method: String,
        params: RawObject,
    ) -> Result<StartedPost, HttpRefusal> {
        let is_handshake = method == method::INITIALIZE;
        let is_stateless = stateless::is_stateless(&method, &params)
            || (post.names_stateless_version() && !is_handshake);
        if is_stateless {
            self.check_stateless(post, &method, &params)
                .map_err(|error| HttpRefusal::with_error(HttpRefusal::BAD_REQUEST, error))?;
            return self.start(None, id, method, params);
        }
        if !is_handshake {
            let session = self.sessions.find(post.session_id)?;
            return self.start(Some(&session), id, method, params);
        }
        let (session, background) = self.sessions.open()?;
        let mut started = self.start(Some(&session), id, method, params)?;
        started.new_session_id = Some(session.id.clone());
        started.tasks.push(background);
        Ok(started)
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

    /// Starts a request of a session, or a stateless one.
    fn start(
        &self,
        owner: Option<&HttpSession>,
        id: RawJson,
        method: String,
        params: RawObject,
    ) -> Result<StartedPost, HttpRefusal> {
        let too_many = |error| HttpRefusal::with_error(HttpRefusal::TOO_MANY_REQUESTS, error);
        let Ok(place) = self.request_places.clone().try_acquire_owned() else {
            let message = format!("{MAX_REQUESTS} requests are under way already.");
            return Err(too_many(RpcError::new(RpcError::INTERNAL, message)));
        };
        let (outbox, related) = mpsc::channel(QUEUED_MESSAGES);
        let session = match owner {
            Some(owner) => owner.session.clone(),
            None => Session::new(self.server.clone(), outbox.clone()),
        };
        let backlog = match owner {
            Some(owner) => owner.backlog.clone(),
            None => self.stateless_backlog.clone(),
        };
        let request = ClientRequest {
            id: id.clone(),
            method,
            params,
            outbox,
        };
        let (reply_sender, reply) = oneshot::channel();
        let finish = move |reply| async move {
            if reply_sender.send(backlog.admit(reply)).is_err() {
                tracing::debug!("dropped a reply whose client has hung up");
            }
        };
        let started = session.start(request, finish).map_err(too_many)?;
        Ok(StartedPost {
            new_session_id: None,
            tasks: vec![started.task],
            response: PendingResponse {
                id,
                is_stateless: owner.is_none(),
                clock: self.server.context.ports.clock.clone(),
                related,
                reply,
                abort: started.abort,
                _place: place,
            },
        })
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
