//! The way to one URL, directly or through a web proxy, and what a failure on that way means.

use http::StatusCode;
use openclaw_mcp_core::internal::network::is_private;
use openclaw_mcp_core::ports::{NetworkSettings, TlsSettings};
use openclaw_mcp_core::{Error, ErrorKind, Result, Secret};
use reqwest::{Client, Proxy, Response};
use url::Url;

use crate::tls;

const PROXY_SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];
const CHECK_PROXY_HINT: &str =
    "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or add the server's host to NO_PROXY.";
const PROXY_LOGIN_HINT: &str = "Put the proxy's user and password in HTTPS_PROXY, HTTP_PROXY or \
    ALL_PROXY, as in http://USER:PASSWORD@HOST:PORT, with special characters percent-encoded.";
const MISSING_PROXY_HINT: &str = "Check the URL. If this network needs a proxy, set HTTPS_PROXY \
    or HTTP_PROXY, in the environment or in the .env file of the state directory.";

/// The client for one URL, with what is needed to explain its failures.
pub(crate) struct Route<'a> {
    pub client: Client,
    url: &'a Url,
    proxy: Option<WebProxy>,
}

/// A proxy that the user's variables name.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct WebProxy {
    url: Secret,
    /// Its scheme, host and port, which a message may show.
    address: String,
}

impl WebProxy {
    /// An unusable proxy is an error, because the request must not go around it.
    pub(super) fn for_url(network: &NetworkSettings, url: &Url) -> Result<Option<Self>> {
        let Some(text) = network.proxy_for(url) else {
            return Ok(None);
        };
        let parsed = Url::parse(text.expose()).map_err(|_| invalid_proxy())?;
        // A bare `/`, `?` or `#` in a password would make the user's name pass for the host.
        let has_split_password = parsed[url::Position::BeforePath..].contains('@');
        if !PROXY_SCHEMES.contains(&parsed.scheme()) || !parsed.has_host() || has_split_password {
            return Err(invalid_proxy());
        }
        let host_and_port = &parsed[url::Position::BeforeHost..url::Position::AfterPort];
        Ok(Some(Self {
            address: format!("{}://{host_and_port}", parsed.scheme()),
            url: text,
        }))
    }

    pub(super) fn needs_tls(&self) -> bool {
        self.address.starts_with("https:")
    }

    pub(super) fn for_reqwest(&self) -> Result<Proxy> {
        Proxy::all(self.url.expose()).map_err(|_| invalid_proxy())
    }
}

fn invalid_proxy() -> Error {
    let message = "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a usable URL.";
    Error::new(ErrorKind::InvalidConfig, message).with_hint(
        "Write it as http://HOST:PORT or socks5h://HOST:PORT, \
         and percent-encode special characters in a password.",
    )
}

impl<'a> Route<'a> {
    pub(super) fn new(client: Client, url: &'a Url, proxy: Option<WebProxy>) -> Self {
        Self { client, url, proxy }
    }

    /// The response to a request on this route, or an error that says which hop failed.
    pub(crate) fn check(&self, outcome: reqwest::Result<Response>) -> Result<Response> {
        let cause = match outcome {
            Ok(response) => {
                if let Some(proxy) = &self.proxy
                    && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED
                {
                    let cause = "it asks for a login (HTTP status 407)";
                    return Err(proxy_failure(proxy, cause, PROXY_LOGIN_HINT));
                }
                return Ok(response);
            }
            Err(cause) => cause,
        };
        if !cause.is_connect() || tls::is_tls_failure(&cause) {
            return Err(failure(cause));
        }
        match &self.proxy {
            Some(proxy) => Err(failure_at_proxy(proxy, &cause.without_url())),
            None if is_private(self.url) => Err(failure(cause)),
            None => Err(failure(cause).with_hint(MISSING_PROXY_HINT)),
        }
    }
}

/// Why a request got no whole response. The error does not hold its URL.
pub(super) fn failure(cause: reqwest::Error) -> Error {
    let hint = "If it asks for a client certificate, set clientCert and clientKey.";
    tls::unreachable(&cause.without_url(), hint)
}

fn failure_at_proxy(proxy: &WebProxy, cause: &reqwest::Error) -> Error {
    let cause = tls::root_cause(cause);
    if cause.contains("auth") || cause.contains("credentials") {
        proxy_failure(proxy, &cause, PROXY_LOGIN_HINT)
    } else {
        proxy_failure(proxy, &cause, CHECK_PROXY_HINT)
    }
}

fn proxy_failure(proxy: &WebProxy, cause: &str, hint: &str) -> Error {
    let address = &proxy.address;
    let message = format!("The connection through the proxy {address} failed: {cause}.");
    Error::new(ErrorKind::Unavailable, message).with_hint(hint)
}

/// A hint that a refusal may be the proxy's, if the URL takes one.
pub(crate) fn proxy_remark(settings: &TlsSettings, url: &Url) -> Option<String> {
    let WebProxy { address, .. } = WebProxy::for_url(&settings.network, url).ok()??;
    Some(format!(
        "The answer may come from the proxy {address}. {CHECK_PROXY_HINT}"
    ))
}

#[cfg(test)]
#[tokio::test]
async fn only_a_public_server_that_cannot_be_reached_suggests_a_proxy() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let closed: Url = format!("http://{}", listener.local_addr().unwrap())
        .parse()
        .unwrap();
    drop(listener);
    let client = Client::builder().no_proxy().tls_certs_only([]);
    let client = client.build().unwrap();
    // The public URL is never dialled. It only says what the failure is about.
    let public: Url = "https://server.example".parse().unwrap();
    for (url, expected) in [(&public, Some(MISSING_PROXY_HINT)), (&closed, None)] {
        let outcome = client.get(closed.clone()).send().await;
        let route = Route::new(client.clone(), url, None);
        assert_eq!(route.check(outcome).unwrap_err().hint(), expected);
    }
}
