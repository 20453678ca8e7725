//! Finds an MCP server's authorization server (RFC 9728 and RFC 8414).

use std::time::Duration;

use http::StatusCode;
use openclaw_mcp_core::internal::mcp::method;
use openclaw_mcp_core::ports::Discovery;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rmcp::transport::auth::WWWAuthenticateParams;
use serde_json::{Value, json};
use url::Url;

use super::metadata::{MetadataLocation, ProviderMetadata, ResourceMetadata, at_path, web_url};
use super::session::{Body, Reply, Session};

/// How many of the authorization servers that one MCP server names are tried.
const MAX_PROVIDERS: usize = 8;
/// A server that opens a stream for a GET may never send its headers.
const STREAM_TIMEOUT: Duration = Duration::from_secs(5);

/// What a `WWW-Authenticate` header says about logging in.
#[derive(Default)]
struct LoginChallenge {
    metadata_url: Option<Url>,
    scope: Option<String>,
}

impl LoginChallenge {
    fn read(header: &str, base: &Url) -> Self {
        let parsed = WWWAuthenticateParams::parse(header, base);
        // rmcp drops a URL on a private network, which a server on that network may name.
        let quoted_url = || {
            let (_, rest) = header.split_once("resource_metadata=\"")?;
            let (url, _) = rest.split_once('"')?;
            web_url(url)
        };
        Self {
            metadata_url: parsed.resource_metadata_url.or_else(quoted_url),
            scope: parsed.scope,
        }
    }
}

/// An authorization server's metadata, with the URL under which that server was named.
struct Provider {
    url: String,
    metadata: ProviderMetadata,
}

pub(super) async fn discover(
    session: &Session<'_>,
    known_metadata_url: Option<&str>,
) -> Result<Discovery> {
    let mut challenge = provoke_challenge(session).await?;
    if challenge.metadata_url.is_none() {
        challenge.metadata_url = known_metadata_url.and_then(web_url);
    }
    let resource = find_resource(session, challenge.metadata_url.clone()).await?;
    let named = match &resource {
        Some(resource) => resource.authorization_servers.as_slice(),
        None => &[],
    };
    let provider = find_provider(session, named).await?;
    check_endpoints(session, &provider.metadata)?;
    Ok(Discovery {
        suggested_scopes: suggested_scopes(&challenge, resource.as_ref(), &provider.metadata),
        resource_metadata: resource.map_or(Value::Null, |resource| json!(resource)),
        authorization_server_metadata: json!(provider.metadata),
        authorization_server_url: provider.url,
    })
}

/// Makes requests without a token, to see what the server answers.
async fn provoke_challenge(session: &Session<'_>) -> Result<LoginChallenge> {
    // Many servers challenge only a POST, and some only one that is more than a handshake.
    let body = Body::json(&json!({"jsonrpc": "2.0", "id": 1, "method": method::LIST_TOOLS}));
    let posted = session.post_to_server(&body).await?;
    let mut challenge = LoginChallenge::read(&posted.challenge, &session.server_url);
    if challenge.metadata_url.is_some() {
        return Ok(challenge);
    }
    // A server that speaks only SSE challenges a GET.
    let fetched = session.get_head(&session.server_url, "text/event-stream");
    let fetched = match tokio::time::timeout(STREAM_TIMEOUT, fetched).await {
        Ok(Ok(reply)) => reply,
        _ => {
            tracing::debug!("the server did not answer a GET, so its OAuth metadata is looked for");
            return Ok(challenge);
        }
    };
    let second = LoginChallenge::read(&fetched.challenge, &session.server_url);
    challenge.metadata_url = second.metadata_url;
    challenge.scope = challenge.scope.or(second.scope);
    Ok(challenge)
}

/// Fetches a document. A temporary fault is an error, since it does not show that there is none.
async fn fetch(session: &Session<'_>, url: &Url) -> Result<Reply> {
    let mut reply = session.get_document(url.clone()).await?;
    let status = reply.status;
    if status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429) {
        let origin = url.origin().ascii_serialization();
        let message = format!("The metadata at {origin} has the HTTP status {status}.");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    if status != StatusCode::OK {
        reply.fields = None;
    }
    Ok(reply)
}

/// The server's own metadata, from where its challenge points or from a well-known URL.
async fn find_resource(
    session: &Session<'_>,
    advertised: Option<Url>,
) -> Result<Option<ResourceMetadata>> {
    let server_url = &session.server_url;
    if let Some(url) = advertised
        && may_follow(session, &url)
        && let Some(fields) = fetch(session, &url).await?.fields
    {
        // A token for another resource could be used there by this server.
        return match ResourceMetadata::read(&fields, &url) {
            Some(metadata) if metadata.covers(server_url) => Ok(Some(metadata)),
            Some(metadata) => Err(other_resource(&metadata)),
            None => Err(Error::new(
                ErrorKind::Protocol,
                "The server's OAuth metadata names no resource.",
            )),
        };
    }
    for mut url in ResourceMetadata::urls(server_url) {
        let mut reply = fetch(session, &url).await?;
        if let Some(pointed) = LoginChallenge::read(&reply.challenge, server_url).metadata_url
            && may_follow(session, &pointed)
        {
            url = pointed;
            reply = fetch(session, &url).await?;
        }
        let Some(fields) = reply.fields else {
            continue;
        };
        match ResourceMetadata::read(&fields, &url) {
            Some(metadata) if metadata.covers(server_url) => return Ok(Some(metadata)),
            _ => tracing::debug!("passed over OAuth metadata that is not this server's"),
        }
    }
    Ok(None)
}

/// A server behind a reverse proxy may point at its inner address. The well-known URLs still work.
fn may_follow(session: &Session<'_>, url: &Url) -> bool {
    let is_allowed = session.check_named(url).is_ok();
    if !is_allowed {
        tracing::debug!("passed over a metadata URL that is local or lacks TLS");
    }
    is_allowed
}

fn other_resource(metadata: &ResourceMetadata) -> Error {
    // The path stays out of the message, since a server's URL may have a key in it.
    let origin = match web_url(&metadata.resource) {
        Some(url) => url.origin().ascii_serialization(),
        None => "an unknown origin".into(),
    };
    let message = format!("The server's OAuth metadata is for another resource, at {origin}.");
    Error::new(ErrorKind::Protocol, message)
        .with_hint("Check that the url is the one that the server's documentation gives.")
}

/// The first metadata that names its expected issuer, or else the first that names another.
async fn find_provider(session: &Session<'_>, named: &[String]) -> Result<Provider> {
    let mut locations = Vec::new();
    for name in named.iter().take(MAX_PROVIDERS) {
        locations.extend(MetadataLocation::of_named(name));
    }
    if named.is_empty() {
        locations = MetadataLocation::of_server(&session.server_url);
    }
    locations.retain(|location| may_follow(session, &location.url));

    let mut mismatched = None;
    for location in locations {
        let reply = match (fetch(session, &location.url).await, &mismatched) {
            (Ok(reply), _) => reply,
            (Err(error), None) => return Err(error),
            (Err(_), Some(_)) => break,
        };
        let read = |fields| ProviderMetadata::read(&fields, &location.issuer);
        let Some(metadata) = reply.fields.and_then(read) else {
            continue;
        };
        let is_expected =
            metadata.issuer.trim_end_matches('/') == location.issuer.trim_end_matches('/');
        let provider = Provider {
            url: location.issuer,
            metadata,
        };
        if is_expected {
            return Ok(provider);
        }
        mismatched.get_or_insert(provider);
    }
    Ok(mismatched.unwrap_or_else(|| assumed_provider(session, named)))
}

/// A provider that publishes no metadata.
fn assumed_provider(session: &Session<'_>, named: &[String]) -> Provider {
    tracing::debug!("found no metadata of the OAuth provider, so its endpoints are assumed");
    let origin = at_path(&session.server_url, "/");
    let name = named.first().map_or(origin.as_str(), String::as_str);
    let url = web_url(name).unwrap_or_else(|| origin.clone());
    Provider {
        url: name.into(),
        metadata: ProviderMetadata::assumed(name, &url),
    }
}

/// Checks the endpoints that this process will make requests to.
fn check_endpoints(session: &Session<'_>, metadata: &ProviderMetadata) -> Result<()> {
    let mut endpoints = vec![&metadata.authorization_endpoint, &metadata.token_endpoint];
    endpoints.extend(&metadata.registration_endpoint);
    for url in endpoints.into_iter().filter_map(|text| web_url(text)) {
        session.check_named(&url)?;
    }
    Ok(())
}

/// The scopes of the challenge, or else all that the server's metadata lists.
fn suggested_scopes(
    challenge: &LoginChallenge,
    resource: Option<&ResourceMetadata>,
    provider: &ProviderMetadata,
) -> Vec<String> {
    const OFFLINE_ACCESS: &str = "offline_access";
    let has_offline_access = |scopes: &[String]| scopes.iter().any(|name| name == OFFLINE_ACCESS);
    let mut scopes = Vec::new();
    if let Some(scope) = &challenge.scope {
        scopes.extend(scope.split_whitespace().map(String::from));
    }
    if scopes.is_empty()
        && let Some(resource) = resource
        && let Some(listed) = &resource.scopes_supported
    {
        scopes.clone_from(listed);
    }
    // Asking for this scope alone would replace the provider's default scopes.
    if !scopes.is_empty()
        && !has_offline_access(&scopes)
        && let Some(offered) = &provider.scopes_supported
        && has_offline_access(offered)
    {
        scopes.push(OFFLINE_ACCESS.into());
    }
    scopes
}
