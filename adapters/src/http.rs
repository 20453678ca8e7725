//! HTTP clients, one for each set of TLS settings, and what their failures mean.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use http::header::{LOCATION, WWW_AUTHENTICATE};
use openclaw_mcp_core::ports::{Challenge, HttpEndpoint, TlsSettings};
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::{Certificate, Client, Identity, Response, redirect};
use rmcp::transport::auth::WWWAuthenticateParams;
use tokio::time::Instant;
use url::Url;

use crate::system::{blocking, files};
use crate::tls::{self, MAX_PEM_BYTES, TrustedRoots};

const USER_AGENT: &str = concat!("openclaw-mcp/", env!("CARGO_PKG_VERSION"));
/// After this a client with a certificate is built again, so that a renewed file is picked up.
const IDENTITY_LIFETIME: Duration = Duration::from_secs(60);

/// None of them follows redirects. Each honours the proxy variables.
pub(crate) struct HttpClients {
    roots: TrustedRoots,
    built: tokio::sync::Mutex<HashMap<Option<TlsSettings>, (Client, Instant)>>,
}

impl HttpClients {
    pub(crate) fn new(roots: TrustedRoots) -> Self {
        Self {
            roots,
            built: tokio::sync::Mutex::default(),
        }
    }

    /// A client that does not need TLS is spared the loading of roots.
    pub(crate) async fn client(
        &self,
        settings: Option<&TlsSettings>,
        needs_tls: bool,
    ) -> Result<Client> {
        let (key, mut built) = (
            needs_tls.then(|| settings.cloned().unwrap_or_default()),
            self.built.lock().await,
        );
        let has_identity = key
            .as_ref()
            .is_some_and(|settings| settings.client_cert.is_some());
        if let Some((client, _)) = built
            .get(&key)
            .filter(|(_, since)| !has_identity || since.elapsed() < IDENTITY_LIFETIME)
        {
            return Ok(client.clone());
        }
        let (roots, settings) = (self.roots.clone(), key.clone());
        let client = blocking(move || build(&roots, settings.as_ref())).await?;
        built.insert(key, (client.clone(), Instant::now()));
        Ok(client)
    }
}

fn build(roots: &TrustedRoots, settings: Option<&TlsSettings>) -> Result<Client> {
    let mut builder = Client::builder()
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none());
    let trusted = if settings.is_some_and(|settings| !settings.skip_verification) {
        roots.load()?
    } else {
        Vec::new()
    };
    builder = builder.tls_certs_only(
        trusted
            .iter()
            .filter_map(|root| Certificate::from_der(root).ok()),
    );
    if let Some(settings) = settings {
        builder = builder.tls_danger_accept_invalid_certs(settings.skip_verification);
        if settings.client_cert.is_some() || settings.client_key.is_some() {
            builder = builder.identity(identity([&settings.client_cert, &settings.client_key])?);
        }
    }
    builder.build().map_err(|cause| {
        Error::new(
            ErrorKind::InvalidConfig,
            format!(
                "Its TLS settings cannot be used: {}.",
                tls::root_cause(&cause)
            ),
        )
    })
}

/// One file may hold both the certificate and its key.
fn identity(paths: [&Option<PathBuf>; 2]) -> Result<Identity> {
    let invalid = |message: String| Error::new(ErrorKind::InvalidConfig, message);
    let mut pem = String::new();
    for (key, path) in ["clientCert", "clientKey"]
        .into_iter()
        .zip(paths)
        .filter_map(|(key, path)| Some((key, path.as_ref()?)))
    {
        // The path stays out of the message: the key itself is sometimes pasted in its place.
        pem += &files::read_text(path, MAX_PEM_BYTES)
            .ok()
            .flatten()
            .ok_or_else(|| invalid(format!("Its {key} is not a PEM file that can be read.")))?;
        pem.push('\n');
    }
    Identity::from_pem(pem.as_bytes()).map_err(|_| {
        invalid(
            "Its clientCert and clientKey must hold a PEM certificate and its unencrypted key."
                .into(),
        )
    })
}

pub(crate) fn url_of(endpoint: &HttpEndpoint) -> Result<Url> {
    Url::parse(endpoint.url.expose()).map_err(|cause| {
        Error::new(
            ErrorKind::InvalidConfig,
            format!("Its url is invalid: {cause}."),
        )
    })
}

/// Why a request got no response, without its URL.
pub(crate) fn failure(cause: reqwest::Error) -> Error {
    tls::unreachable(
        &cause.without_url(),
        "If it asks for a client certificate, set clientCert and clientKey.",
    )
}

/// The body, or `None` if it is larger than `max_bytes`.
pub(crate) async fn body(mut response: Response, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failure)? {
        if bytes.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

pub(crate) fn location(response: &Response) -> Option<Url> {
    response
        .url()
        .join(response.headers().get(LOCATION)?.to_str().ok()?)
        .ok()
}

pub(crate) fn www_authenticate(response: &Response) -> String {
    response
        .headers()
        .get_all(WWW_AUTHENTICATE)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .collect::<Vec<_>>()
        .join(", ")
}

pub(crate) fn challenge(response: &Response, is_retry: bool) -> Challenge {
    let params = WWWAuthenticateParams::parse(&www_authenticate(response), response.url());
    Challenge {
        lacks_scope: params.is_insufficient_scope(),
        scope: params.scope,
        resource_metadata_url: params.resource_metadata_url.map(Into::into),
        is_retry,
    }
}
