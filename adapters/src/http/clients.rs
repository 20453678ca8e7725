//! Builds and keeps HTTP clients: one for each combination of TLS settings and proxy.

use std::path::Path;
use std::time::Duration;

use openclaw_mcp_core::ports::TlsSettings;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use reqwest::{Certificate, Client, ClientBuilder, Identity, redirect};
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use super::route::{Route, WebProxy};
use crate::system::{blocking, files};
use crate::tls::{self, MAX_PEM_BYTES, Trust, TrustedRoots};

const USER_AGENT: &str = concat!("openclaw-mcp/", env!("CARGO_PKG_VERSION"));
/// Below the default `connectionTimeoutMs`, so that a blocked network is named as the cause.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// After this a client with a certificate is built again, so that a renewed file is picked up.
const IDENTITY_LIFETIME: Duration = Duration::from_secs(60);
/// Past this many, the oldest client is dropped, and built again when it is next needed.
const MAX_CLIENTS: usize = 64;

/// None of these clients follows redirects, keeps cookies or reads the proxy variables itself.
pub(crate) struct HttpClients {
    roots: TrustedRoots,
    built: Mutex<Vec<BuiltClient>>,
}

struct BuiltClient {
    /// A client without TLS settings is spared the loading of roots.
    tls: Option<TlsSettings>,
    proxy: Option<WebProxy>,
    client: Client,
    built_at: Instant,
}

impl HttpClients {
    pub(crate) fn new(roots: TrustedRoots) -> Self {
        Self {
            roots,
            built: Mutex::default(),
        }
    }

    /// How to reach the URL: directly or through the user's proxy, under these TLS settings.
    pub(crate) async fn route<'a>(&self, tls: &TlsSettings, url: &'a Url) -> Result<Route<'a>> {
        let proxy = WebProxy::for_url(&tls.network, url)?;
        // One client has one TLS setup, which it would also use for the proxy.
        if url.scheme() == "https"
            && proxy.as_ref().is_some_and(WebProxy::needs_tls)
            && (has_identity(tls) || tls.skip_verification)
        {
            let message = "Its clientCert or sslVerify would also apply to the https proxy.";
            return Err(invalid_config(message).with_hint(
                "Add the server's host to NO_PROXY, or name the proxy by an http or socks5h URL.",
            ));
        }
        let tls = match &proxy {
            _ if url.scheme() == "https" => Some(tls),
            Some(proxy) if proxy.needs_tls() => Some(&tls.for_other_origin()),
            _ => None,
        };
        let client = self.cached_or_built(tls, proxy.as_ref()).await?;
        Ok(Route::new(client, url, proxy))
    }

    async fn cached_or_built(
        &self,
        tls: Option<&TlsSettings>,
        proxy: Option<&WebProxy>,
    ) -> Result<Client> {
        let mut built = self.built.lock().await;
        built.retain(BuiltClient::is_fresh);
        let is_match = |one: &&BuiltClient| one.tls.as_ref() == tls && one.proxy.as_ref() == proxy;
        if let Some(cached) = built.iter().find(is_match) {
            return Ok(cached.client.clone());
        }
        let roots = self.roots.clone();
        let tls = tls.cloned();
        let proxy = proxy.cloned();
        let new = blocking(move || BuiltClient::new(&roots, tls, proxy)).await?;
        let client = new.client.clone();
        if built.len() >= MAX_CLIENTS {
            built.remove(0);
        }
        built.push(new);
        Ok(client)
    }
}

impl BuiltClient {
    /// Blocks, because it reads certificates.
    fn new(
        roots: &TrustedRoots,
        tls: Option<TlsSettings>,
        proxy: Option<WebProxy>,
    ) -> Result<Self> {
        let builder = Client::builder()
            .user_agent(USER_AGENT)
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        let builder = match &proxy {
            Some(proxy) => builder.proxy(proxy.for_reqwest()?),
            None => builder.no_proxy(),
        };
        let builder = match &tls {
            Some(settings) => with_tls(builder, roots, settings)?,
            None => builder.tls_certs_only([]),
        };
        let client = builder.build().map_err(|cause| {
            let cause = tls::root_cause(&cause);
            invalid_config(format!("Its TLS settings cannot be used: {cause}."))
        })?;
        Ok(Self {
            tls,
            proxy,
            client,
            built_at: Instant::now(),
        })
    }

    fn is_fresh(&self) -> bool {
        let has_identity = self.tls.as_ref().is_some_and(has_identity);
        !has_identity || self.built_at.elapsed() < IDENTITY_LIFETIME
    }
}

fn with_tls(
    mut builder: ClientBuilder,
    roots: &TrustedRoots,
    settings: &TlsSettings,
) -> Result<ClientBuilder> {
    if has_identity(settings) {
        builder = builder.identity(identity(settings)?);
    }
    if settings.skip_verification {
        let builder = builder.tls_danger_accept_invalid_certs(true);
        return Ok(builder.tls_certs_only([]));
    }
    let roots = roots.with_paths(&settings.network.extra_roots);
    Ok(match roots.load()? {
        Trust::Roots(roots) => builder.tls_certs_only(certificates(&roots)),
        Trust::SystemVerifier { extra_roots } => {
            builder.tls_certs_merge(certificates(&extra_roots))
        }
    })
}

fn certificates(roots: &[impl AsRef<[u8]>]) -> Vec<Certificate> {
    roots
        .iter()
        .filter_map(|root| Certificate::from_der(root.as_ref()).ok())
        .collect()
}

fn has_identity(settings: &TlsSettings) -> bool {
    settings.client_cert.is_some() || settings.client_key.is_some()
}

/// One file may hold both the certificate and its key.
fn identity(settings: &TlsSettings) -> Result<Identity> {
    let certificate = read_pem("clientCert", settings.client_cert.as_deref())?;
    let key = read_pem("clientKey", settings.client_key.as_deref())?;
    Identity::from_pem(format!("{certificate}\n{key}\n").as_bytes()).map_err(|_| {
        invalid_config(
            "Its clientCert and clientKey must hold a PEM certificate and its unencrypted key.",
        )
    })
}

fn read_pem(setting: &str, path: Option<&Path>) -> Result<String> {
    let Some(path) = path else {
        return Ok(String::new());
    };
    match files::read_text(path, MAX_PEM_BYTES) {
        Ok(Some(pem)) => Ok(pem),
        // The path stays out of the message: the key itself is sometimes pasted in its place.
        _ => Err(invalid_config(format!(
            "Its {setting} is not a PEM file that can be read."
        ))),
    }
}

fn invalid_config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidConfig, message)
}
