//! The OAuth requests for one MCP server, each with the headers and TLS settings of its own origin.

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use openclaw_mcp_core::internal::network;
use openclaw_mcp_core::ports::HttpEndpoint;
use openclaw_mcp_core::{Error, ErrorKind, JsonObject, Result, Secret};
use reqwest::Response;
use rmcp::transport::OAuthAddressPolicy;
use serde_json::Value;
use url::Url;

use crate::http::{self as web, HttpClients};

const MAX_RESPONSE_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 5;
const JSON: &str = "application/json";
/// Host names under which a cloud serves its machines' own credentials.
const CLOUD_METADATA_HOSTS: [&str; 3] = [
    "metadata",
    "metadata.azure.internal",
    "metadata.google.internal",
];

/// What a POST sends.
pub(super) struct Body {
    pub content_type: &'static str,
    pub text: Secret,
    /// What follows `Basic` in the `Authorization` header.
    pub basic_credentials: Option<Secret>,
}

impl Body {
    pub(super) fn json(value: &Value) -> Self {
        Self {
            content_type: JSON,
            text: Secret::new(value.to_string()),
            basic_credentials: None,
        }
    }
}

/// A response that was read.
pub(super) struct Reply {
    pub status: StatusCode,
    pub location: Option<Url>,
    /// The `WWW-Authenticate` headers, joined. Empty if there are none.
    pub challenge: String,
    /// The body, if it is a JSON object.
    pub fields: Option<JsonObject>,
}

impl Reply {
    /// Leaves the body unread.
    fn head_of(response: &Response) -> Self {
        Self {
            status: response.status(),
            location: web::location(response),
            challenge: web::www_authenticate(response),
            fields: None,
        }
    }

    async fn read(response: Response) -> Result<Self> {
        let mut reply = Self::head_of(&response);
        let Some(body) = web::body(response, MAX_RESPONSE_BYTES).await? else {
            let message = "Its response is past the limit of 1 MiB.";
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        };
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&body);
        // An error page is often HTML, and then its status is all that counts.
        reply.fields = serde_json::from_str(&text).ok();
        Ok(reply)
    }
}

pub(super) struct Session<'a> {
    clients: &'a HttpClients,
    server: &'a HttpEndpoint,
    /// The MCP server's URL as configured.
    pub server_url: Url,
}

impl<'a> Session<'a> {
    pub(super) fn new(clients: &'a HttpClients, server: &'a HttpEndpoint) -> Result<Self> {
        Ok(Self {
            clients,
            server,
            server_url: web::url_of(server)?,
        })
    }

    /// Fetches a metadata document. It follows redirects to any origin that may be named.
    pub(super) async fn get_document(&self, mut url: Url) -> Result<Reply> {
        for _ in 0..=MAX_REDIRECTS {
            self.check_named(&url)?;
            let response = self.send(&url, JSON, None).await?;
            match web::location(&response) {
                Some(target) if response.status().is_redirection() => url = target,
                _ => return Reply::read(response).await,
            }
        }
        Err(too_many_redirects())
    }

    /// Makes a GET request. It reads no body and follows no redirect.
    pub(super) async fn get_head(&self, url: &Url, accept: &'static str) -> Result<Reply> {
        let response = self.send(url, accept, None).await?;
        Ok(Reply::head_of(&response))
    }

    /// Posts to a provider's endpoint.
    pub(super) async fn post(&self, url: Url, body: &Body) -> Result<Reply> {
        let response = self.post_within_origin(url, JSON, body).await?;
        if response.status().is_redirection()
            && let Some(target) = web::location(&response)
        {
            let message = format!(
                "It redirects to {} with HTTP status {}, which credentials do not follow.",
                target.origin().ascii_serialization(),
                response.status().as_u16()
            );
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        Reply::read(response).await
    }

    /// Posts to the MCP server itself. It reads no body, since that may be an endless stream.
    pub(super) async fn post_to_server(&self, body: &Body) -> Result<Reply> {
        let accept = "application/json, text/event-stream";
        let url = self.server_url.clone();
        let response = self.post_within_origin(url, accept, body).await?;
        Ok(Reply::head_of(&response))
    }

    /// A body may hold secrets, so it is sent again only within its origin.
    async fn post_within_origin(
        &self,
        mut url: Url,
        accept: &'static str,
        body: &Body,
    ) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(&url, accept, Some(body)).await?;
            let wants_same_request = matches!(response.status().as_u16(), 307 | 308);
            match web::location(&response) {
                Some(target) if wants_same_request && target.origin() == url.origin() => {
                    url = target;
                }
                _ => return Ok(response),
            }
        }
        Err(too_many_redirects())
    }

    /// Sends one request, which is a POST if it has a body.
    async fn send(&self, url: &Url, accept: &'static str, body: Option<&Body>) -> Result<Response> {
        self.check_scheme(url)?;
        let (tls, mut headers) = if self.is_server_origin(url) {
            (self.server.tls.clone(), web::headers_of(self.server)?)
        } else {
            (self.server.tls.for_other_origin(), HeaderMap::new())
        };
        headers.insert(ACCEPT, HeaderValue::from_static(accept));
        let mut method = Method::GET;
        if let Some(body) = body {
            method = Method::POST;
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(body.content_type));
            if let Some(credentials) = &body.basic_credentials {
                let value = format!("Basic {}", credentials.expose());
                web::set_header(&mut headers, AUTHORIZATION.as_str(), &value)?;
            }
        }
        let origin = url.origin().ascii_serialization();
        tracing::trace!(%method, origin, "OAuth request");

        let route = self.clients.route(&tls, url).await?;
        let mut request = route.client.request(method, url.clone()).headers(headers);
        if let Some(body) = body {
            request = request.body(body.text.expose().to_owned());
        }
        match route.check(request.send().await) {
            Err(failure) if !self.is_server_origin(url) => Err(at_other_origin(&origin, &failure)),
            outcome => outcome,
        }
    }

    fn is_server_origin(&self, url: &Url) -> bool {
        url.origin() == self.server_url.origin()
    }

    /// A server that uses TLS must not send its login through plain HTTP.
    fn check_scheme(&self, url: &Url) -> Result<()> {
        match url.scheme() {
            "https" => Ok(()),
            "http" if self.server_url.scheme() == "http" => Ok(()),
            _ => Err(Error::new(
                ErrorKind::Forbidden,
                "It names an endpoint without TLS.",
            )),
        }
    }

    /// Checks a URL that a server or a provider has named.
    ///
    /// A public server may not send us to this machine or its network. One on that network may.
    pub(super) fn check_named(&self, url: &Url) -> Result<()> {
        self.check_scheme(url)?;
        if self.is_server_origin(url) || may_name(&self.server_url, url) {
            return Ok(());
        }
        let message = format!(
            "It names {}, a local address that a server at {} may not name.",
            url.origin().ascii_serialization(),
            self.server_url.origin().ascii_serialization()
        );
        Err(Error::new(ErrorKind::Forbidden, message))
    }
}

/// Judges addresses as they are written, and resolves no name.
fn may_name(server_url: &Url, named: &Url) -> bool {
    let is_this_machine =
        |url: &Url| network::is_loopback(url) || domain(url).ends_with(".localhost");
    if is_this_machine(named) {
        return is_this_machine(server_url);
    }
    if CLOUD_METADATA_HOSTS.contains(&domain(named)) {
        return false;
    }
    let mut policy = OAuthAddressPolicy::new(server_url);
    if network::is_private(server_url) {
        policy = policy.allowing_private_addresses();
    }
    policy.allows_url(named)
}

/// Empty for an IP address.
fn domain(url: &Url) -> &str {
    url.domain().unwrap_or("").trim_end_matches('.')
}

/// Names the origin, and keeps a hint about the entry's TLS settings from misleading.
fn at_other_origin(origin: &str, error: &Error) -> Error {
    let explained = Error::new(error.kind(), format!("At {origin}: {error}"));
    match error.hint() {
        Some(hint) => explained.with_hint(format!(
            "{hint} A server's sslVerify and clientCert apply to its own origin only."
        )),
        None => explained,
    }
}

fn too_many_redirects() -> Error {
    let message = format!("It redirects past the limit of {MAX_REDIRECTS} times.");
    Error::new(ErrorKind::LimitExceeded, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only URLs are compared here. Nothing is sent.
    #[test]
    fn a_server_may_name_no_address_nearer_than_its_own() {
        let cases = [
            ("mcp.example", "id.example", true),
            ("mcp.example", "localhost", false),
            ("mcp.example", "id.localhost", false),
            ("mcp.example", "127.0.0.1", false),
            ("mcp.example", "10.0.0.9", false),
            ("10.0.0.5", "10.0.0.9", true),
            ("box.local", "10.0.0.9", true),
            ("10.0.0.5", "[::1]", false),
            ("127.0.0.1", "localhost", true),
            ("localhost", "10.0.0.9", true),
        ];
        let url = |host| Url::parse(&format!("https://{host}/")).unwrap();
        for (server, named, expected) in cases {
            let is_allowed = may_name(&url(server), &url(named));
            assert_eq!(is_allowed, expected, "{server} names {named}");
        }
    }
}
