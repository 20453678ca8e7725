//! Sends HTTP requests to one server, with its headers, token and cookies, and follows redirects.
//!
//! The entry's headers, its TLS settings and the token never leave the server's origin.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use openclaw_mcp_core::internal::mcp::method;
use openclaw_mcp_core::internal::sync::Guarded;
use openclaw_mcp_core::ports::{Bearer, HttpEndpoint, Introduction, TlsSettings};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use reqwest::Response;
use url::{Origin, Url};

use super::cookies::Cookies;
use super::refusal::Refusal;
use super::retry_after::requested_pause;
use crate::http::{self as web, HttpClients};
use crate::mcp::client::transport::OutgoingMessage;
use crate::mcp::wire::headers::HEADER_SESSION_ID;
use crate::mcp::wire::unavailable;

const MAX_REDIRECTS: usize = 5;
/// How often one request is sent again after `Retry-After`.
const MAX_RETRIES: usize = 10;
const SHORTEST_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The HTTP side of one connection.
pub(super) struct HttpSender {
    clients: Arc<HttpClients>,
    pub url: Url,
    pub origin: Origin,
    pub tls: TlsSettings,
    pub connection_timeout: Duration,
    request_timeout: Duration,
    headers: HeaderMap,
    cookies: Cookies,
    bearer: Option<Arc<dyn Bearer>>,
    /// The token with which the session began.
    first_token: OnceLock<Secret>,
    /// Where harmless requests were last redirected to, and so where the server really is.
    known_targets: Guarded<Vec<Url>>,
    /// The origin that issued the session id, if that is not the server's own.
    session_origin: Guarded<Option<Origin>>,
    /// Whether the server has accepted a token within the session, which it could then lose.
    has_session_worked: AtomicBool,
}

/// One request, before the entry's headers, the token and the cookies are added.
pub(super) struct HttpRequest<'a> {
    pub method: Method,
    pub url: &'a Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub role: Role,
    pub repetition: Repetition,
    /// The pauses that `Retry-After` asks for must add up to less than this.
    pub timeout: Duration,
}

/// What a request is for, which decides what a refusal says about the token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A refused token is renewed.
    Standalone,
    /// As above, but the session may be bound to the token with which it began.
    InSession,
    /// The server may not offer this at all, so a refusal is no reason to doubt the token.
    Optional,
}

/// Whether a request may be sent again if the server might have acted on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    Harmless,
    Forbidden,
}

impl Repetition {
    pub(super) fn of(message: &OutgoingMessage) -> Self {
        match message.method {
            // A tool must not run twice. A subscription has its own loop, which reports the gap.
            method::CALL_TOOL | method::LISTEN => Self::Forbidden,
            _ => Self::Harmless,
        }
    }
}

/// Whether a request has so far stayed on the server's origin. It never counts as back again.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    OwnOrigin,
    OtherOrigin,
}

impl HttpSender {
    pub(super) fn new(
        clients: &Arc<HttpClients>,
        endpoint: &HttpEndpoint,
        introduction: &Introduction,
    ) -> Result<Self> {
        let headers = web::headers_of(endpoint)?;
        let url = web::url_of(endpoint)?;
        Ok(Self {
            clients: clients.clone(),
            origin: url.origin(),
            url,
            tls: endpoint.tls.clone(),
            connection_timeout: introduction.connection_timeout,
            request_timeout: introduction.request_timeout,
            headers,
            cookies: Cookies::default(),
            bearer: introduction.bearer.clone(),
            first_token: OnceLock::new(),
            known_targets: Guarded::default(),
            session_origin: Guarded::default(),
            has_session_worked: AtomicBool::new(false),
        })
    }

    /// How long core waits for a message with this method.
    pub(super) fn timeout_for(&self, method: &str) -> Duration {
        match method {
            method::DISCOVER | method::INITIALIZE | method::INITIALIZED => self.connection_timeout,
            _ => self.request_timeout,
        }
    }

    /// The response, whatever its status. It waits and sends again as `Retry-After` asks.
    pub(super) async fn send(&self, request: &HttpRequest<'_>) -> Result<Response> {
        let mut waited = Duration::ZERO;
        let mut retries = 0;
        loop {
            let response = self.send_with_token(request).await?;
            let Some(pause) = retry_pause(&response, request.repetition) else {
                return Ok(response);
            };
            waited = waited.saturating_add(pause);
            retries += 1;
            if waited >= request.timeout || retries > MAX_RETRIES {
                return Ok(response);
            }
            let status = response.status().as_u16();
            drop(response);
            tracing::debug!(status, ?pause, "waiting as Retry-After asks");
            tokio::time::sleep(pause).await;
        }
    }

    /// A token that the server refuses is renewed once.
    async fn send_with_token(&self, request: &HttpRequest<'_>) -> Result<Response> {
        let Some(bearer) = &self.bearer else {
            return self.follow_redirects(request, None).await;
        };
        let mut is_retry = false;
        loop {
            let source = bearer.clone();
            let token = uninterrupted(async move { source.token().await }).await?;
            let response = self.follow_redirects(request, Some(&token)).await?;
            let status = response.status();
            if status.is_success() {
                self.first_token.get_or_init(|| token);
                if request.role == Role::InSession {
                    self.has_session_worked.store(true, Ordering::Relaxed);
                }
                return Ok(response);
            }
            if request.role == Role::Optional || response.url().origin() != self.origin {
                return Ok(response);
            }
            let challenge = web::challenge(&response, is_retry);
            let has_changed_token = self.first_token.get().is_some_and(|first| *first != token);
            if request.role == Role::InSession
                && has_changed_token
                && !challenge.lacks_scope
                && may_resend_in_new_session(status, request.repetition)
            {
                let message = "Its session does not accept the refreshed token.";
                return Err(self.refused_in_session(message, response).await);
            }
            if status != StatusCode::UNAUTHORIZED && !challenge.lacks_scope {
                return Ok(response);
            }
            // Some servers report a lost session as 401. Only a new session can tell the two apart.
            let may_have_lost_session = request.role == Role::InSession
                && !challenge.lacks_scope
                && self.has_session_worked.load(Ordering::Relaxed);
            if may_have_lost_session && (is_retry || !bearer.can_replace(&token).await?) {
                let message = "Its session does not accept the token.";
                return Err(self.refused_in_session(message, response).await);
            }
            tracing::debug!(status = status.as_u16(), "the server refuses the token");
            let source = bearer.clone();
            let renewal = async move { source.rejected(&token, &challenge).await };
            if let Err(error) = uninterrupted(renewal).await {
                return Err(Refusal::read(response, self).await.add_message_to(error));
            }
            if is_retry {
                return Ok(response);
            }
            is_retry = true;
        }
    }

    /// Core repeats the request on a new session. The caller sees this error if that fails too.
    async fn refused_in_session(&self, message: &str, response: Response) -> Error {
        let error = Error::new(ErrorKind::Conflict, message);
        let error = error.with_hint("If that goes on, log in again.");
        Refusal::read(response, self).await.add_message_to(error)
    }

    async fn follow_redirects(
        &self,
        request: &HttpRequest<'_>,
        token: Option<&Secret>,
    ) -> Result<Response> {
        let mut redirected_to = None;
        let mut destination = Destination::OwnOrigin;
        for _ in 0..=MAX_REDIRECTS {
            let url = redirected_to.as_ref().unwrap_or(request.url);
            if url.origin() != self.origin {
                destination = Destination::OtherOrigin;
            }
            let response = self.send_to(url, destination, request, token).await?;
            self.cookies.store(&response);
            if destination == Destination::OtherOrigin
                && response.headers().contains_key(HEADER_SESSION_ID)
            {
                *self.session_origin.lock() = Some(url.origin());
            }
            let Some(target) = self.redirect_target(&response, request) else {
                return Ok(response);
            };
            if url.scheme() == "https" && target.scheme() != "https" {
                let message = "It redirects from https to an address without TLS.";
                return Err(Error::new(ErrorKind::Forbidden, message));
            }
            tracing::debug!(status = response.status().as_u16(), "following a redirect");
            redirected_to = Some(target);
        }
        let message = format!("It redirects past the limit of {MAX_REDIRECTS} times.");
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }

    /// A harmless request is sent once more if the connection breaks before the response.
    async fn send_to(
        &self,
        url: &Url,
        destination: Destination,
        request: &HttpRequest<'_>,
        token: Option<&Secret>,
    ) -> Result<Response> {
        let tls = match destination {
            Destination::OwnOrigin => &self.tls,
            Destination::OtherOrigin => &self.tls.for_other_origin(),
        };
        let route = self.clients.route(tls, url).await?;
        let mut may_repeat = request.repetition == Repetition::Harmless;
        loop {
            let mut headers = match destination {
                Destination::OwnOrigin => self.credentials(token)?,
                Destination::OtherOrigin => HeaderMap::new(),
            };
            self.cookies.add_to(&mut headers, url);
            headers.extend(request.headers.clone());
            if destination == Destination::OtherOrigin && !self.has_issued_session(url) {
                headers.remove(HEADER_SESSION_ID);
            }
            let builder = route.client.request(request.method.clone(), url.clone());
            let builder = builder.headers(headers).body(request.body.clone());
            match builder.send().await {
                Err(cause) if may_repeat && cause.is_request() && !cause.is_connect() => {
                    tracing::debug!("the connection broke, so the request is sent again");
                    may_repeat = false;
                }
                outcome => return route.check(outcome),
            }
        }
    }

    fn has_issued_session(&self, url: &Url) -> bool {
        let origin = url.origin();
        origin == self.origin || *self.session_origin.lock() == Some(origin)
    }

    /// Where to send the request next, if the response is a redirect that is safe to follow.
    fn redirect_target(&self, response: &Response, request: &HttpRequest<'_>) -> Option<Url> {
        let status = response.status();
        // After a 303 the server has acted, so the request must not be sent again.
        let has_acted = status == StatusCode::SEE_OTHER && request.method != Method::GET;
        if has_acted || !status.is_redirection() {
            return None;
        }
        let target = web::location(response)?;
        let mut known_targets = self.known_targets.lock();
        let is_known = known_targets.contains(&target);
        if request.repetition == Repetition::Forbidden {
            // Web frameworks also answer 302 after they have acted.
            let asks_for_same_request = matches!(status.as_u16(), 307 | 308);
            return (asks_for_same_request || is_known).then_some(target);
        }
        if !is_known {
            known_targets.insert(0, target.clone());
            known_targets.truncate(2 * MAX_REDIRECTS);
        }
        Some(target)
    }

    /// The entry's headers, and the token.
    fn credentials(&self, token: Option<&Secret>) -> Result<HeaderMap> {
        let mut headers = self.headers.clone();
        if let Some(token) = token {
            let value = format!("Bearer {}", token.expose());
            web::set_header(&mut headers, "Authorization", &value)?;
        }
        Ok(headers)
    }
}

/// How long to wait before the request is sent again, if it may be.
fn retry_pause(response: &Response, repetition: Repetition) -> Option<Duration> {
    let may_repeat = match response.status() {
        StatusCode::TOO_MANY_REQUESTS => true,
        // A gateway also answers 503 when it loses the server half way through a request.
        StatusCode::SERVICE_UNAVAILABLE => repetition == Repetition::Harmless,
        _ => false,
    };
    if !may_repeat {
        return None;
    }
    Some(requested_pause(response.headers())?.max(SHORTEST_RETRY_PAUSE))
}

/// A tool that has run may also fail with 403 or 404, so there the connection pings first.
fn may_resend_in_new_session(status: StatusCode, repetition: Repetition) -> bool {
    match status {
        StatusCode::UNAUTHORIZED => true,
        StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => repetition == Repetition::Harmless,
        _ => false,
    }
}

/// Runs the work to its end even if the caller gives up, so that a refreshed token is never lost.
async fn uninterrupted<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work)
        .await
        .map_err(|cause| unavailable(format!("The token could not be fetched: {cause}.")))?
}
