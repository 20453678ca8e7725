//! HTTP requests to one server: with its headers and token, neither of which leaves its origin.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use openclaw_mcp_core::ports::{Bearer, HttpEndpoint, HttpFlavor, Introduction};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use reqwest::Response;
use url::Url;

use super::connection::Client;
use super::{sse, streamable};
use crate::http::{self as web, HttpClients};
use crate::mcp::wire::unavailable;

const MAX_REDIRECTS: usize = 5;
/// How long a URL of unstated transport may take to show that it is SSE before the other transport is tried too.
const SSE_HEAD_START: Duration = Duration::from_secs(1);

pub(super) async fn connect(
    clients: &Arc<HttpClients>,
    endpoint: &HttpEndpoint,
    introduction: Introduction,
) -> Result<Client> {
    let channel = || Channel::new(clients, endpoint, introduction.bearer.clone());
    let as_streamable = async { streamable::connect(channel()?, &introduction).await };
    let as_sse = async { sse::connect(channel()?, &introduction).await };
    let suggest = |other: &'static str| {
        move |error: Error| match error.kind() {
            ErrorKind::Protocol if error.hint().is_none() => error.with_hint(format!(
                "Check the URL. If it is right, try \"transport\": \"{other}\"."
            )),
            _ => error,
        }
    };
    match endpoint.flavor {
        HttpFlavor::Streamable => as_streamable.await.map_err(suggest("sse")),
        HttpFlavor::Sse => as_sse.await.map_err(suggest("streamable-http")),
        HttpFlavor::Unstated => {
            let (mut as_sse, mut as_streamable) = (as_sse.boxed(), as_streamable.boxed());
            let early = tokio::time::timeout(SSE_HEAD_START, &mut as_sse).await;
            let (first, other) = match early {
                Ok(outcome) => (outcome, as_streamable),
                Err(_) => tokio::select! {
                    outcome = &mut as_sse => (outcome, as_streamable),
                    outcome = &mut as_streamable => (outcome, as_sse),
                },
            };
            match first {
                // A wrong transport shows as a breach of the protocol, so any other fault says more.
                Err(failure) => other.await.map_err(|later| {
                    if failure.kind() == ErrorKind::Protocol {
                        later
                    } else {
                        failure
                    }
                }),
                connected => connected,
            }
        }
    }
}

pub(super) struct Channel {
    clients: Arc<HttpClients>,
    endpoint: HttpEndpoint,
    pub url: Url,
    headers: HeaderMap,
    bearer: Option<Arc<dyn Bearer>>,
    /// The token with which the session began.
    first_token: OnceLock<Secret>,
}

/// One request.
pub(super) struct Call<'a> {
    pub method: Method,
    pub url: &'a Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub is_in_session: bool,
    /// Whether a refusal is no reason to doubt the token.
    pub is_optional: bool,
}

pub(super) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let invalid = |part| {
        Error::new(
            ErrorKind::InvalidConfig,
            format!("The header \"{name}\" has a {part} that HTTP does not allow."),
        )
    };
    let mut value =
        HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| invalid("value"))?;
    value.set_sensitive(true);
    Ok((name.trim().parse().map_err(|_| invalid("name"))?, value))
}

/// Runs the work to its end even if the caller gives up, so that a refresh never loses the token that it was given.
async fn uninterrupted<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work)
        .await
        .map_err(|cause| unavailable(format!("The token could not be fetched: {cause}.")))?
}

impl Channel {
    fn new(
        clients: &Arc<HttpClients>,
        endpoint: &HttpEndpoint,
        bearer: Option<Arc<dyn Bearer>>,
    ) -> Result<Self> {
        let headers = endpoint
            .headers
            .iter()
            .map(|(name, value)| header(name, value.expose()))
            .collect::<Result<_>>()?;
        Ok(Self {
            clients: clients.clone(),
            endpoint: endpoint.clone(),
            url: web::url_of(endpoint)?,
            headers,
            bearer,
            first_token: OnceLock::new(),
        })
    }

    /// The response, whatever its status. A token that is refused is renewed once.
    pub(super) async fn send(&self, call: Call<'_>) -> Result<Response> {
        let Some(bearer) = &self.bearer else {
            return self.follow(&call, None).await;
        };
        let mut is_retry = false;
        loop {
            let source = bearer.clone();
            let token = uninterrupted(async move { source.token().await }).await?;
            let response = self.follow(&call, Some(&token)).await?;
            let status = response.status();
            if status.is_success() {
                self.first_token.get_or_init(|| token);
                return Ok(response);
            }
            let challenge = web::challenge(&response, is_retry);
            let has_new_token =
                call.is_in_session && self.first_token.get().is_some_and(|first| *first != token);
            if call.is_optional || response.url().origin() != self.url.origin() {
                return Ok(response);
            } else if has_new_token
                && !challenge.lacks_scope
                && matches!(status.as_u16(), 401 | 403 | 404)
            {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    "Its session does not accept the refreshed token.",
                ));
            } else if status != StatusCode::UNAUTHORIZED && !challenge.lacks_scope {
                return Ok(response);
            }
            let source = bearer.clone();
            uninterrupted(async move { source.rejected(&token, &challenge).await }).await?;
            if std::mem::replace(&mut is_retry, true) {
                return Ok(response);
            }
        }
    }

    async fn follow(&self, call: &Call<'_>, token: Option<&Secret>) -> Result<Response> {
        let mut url = call.url.clone();
        let mut is_home = true;
        for _ in 0..=MAX_REDIRECTS {
            is_home &= url.origin() == self.url.origin();
            let mut headers = if is_home {
                self.headers.clone()
            } else {
                HeaderMap::new()
            };
            if let Some(token) = token.filter(|_| is_home) {
                headers.extend([header(
                    AUTHORIZATION.as_str(),
                    &format!("Bearer {}", token.expose()),
                )?]);
            }
            headers.extend(call.headers.clone());
            let client = self
                .clients
                .client(
                    is_home.then_some(&self.endpoint.tls),
                    url.scheme() == "https",
                )
                .await?;
            let request = client
                .request(call.method.clone(), url.clone())
                .headers(headers)
                .body(call.body.clone());
            let response = request.send().await.map_err(web::failure)?;
            // After a 303 the server has acted, and the request must not be sent again.
            let is_moved = response.status().is_redirection()
                && (response.status() != StatusCode::SEE_OTHER || call.method == Method::GET);
            match web::location(&response).filter(|_| is_moved) {
                None => return Ok(response),
                Some(target) if url.scheme() == "https" && target.scheme() != "https" => {
                    return Err(Error::new(
                        ErrorKind::Forbidden,
                        "It redirects from https to an address without TLS.",
                    ));
                }
                Some(target) => url = target,
            }
        }
        Err(Error::new(
            ErrorKind::LimitExceeded,
            format!("It redirects past the limit of {MAX_REDIRECTS} times."),
        ))
    }

    /// The error for a response that is no success. Its body is withheld, as it may echo a secret.
    pub(super) fn refusal(&self, response: &Response) -> Error {
        let status = response.status();
        let error = |kind| Error::new(kind, format!("It answered with HTTP status {status}."));
        match status.as_u16() {
            401 | 403 if response.url().origin() != self.url.origin() => {
                error(ErrorKind::Unauthorized).with_hint(format!(
                    "It redirects to {}, where credentials do not follow. If you trust that address, make it the url.",
                    response.url().origin().ascii_serialization()
                ))
            }
            401 => error(ErrorKind::Unauthorized).with_hint(
                "Check its Authorization header. If it uses OAuth, configure it with --auth oauth and log in.",
            ),
            403 => error(ErrorKind::Forbidden),
            429 | 500.. => error(ErrorKind::Unavailable),
            _ => error(ErrorKind::Protocol),
        }
    }
}
