//! What every listener of ours does: it binds to loopback unless told otherwise, and checks
//! `Host`, `Origin` and a token.

use std::io;
use std::net::SocketAddr;

use axum::http::HeaderMap;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use url::{Host, Url};

/// A secret that a request has to present. Only hashes are compared, so timing reveals nothing.
pub struct Token {
    hash: [u8; 32],
}

impl Token {
    /// Keeps only the secret's hash.
    pub fn new(secret: &str) -> Self {
        Self {
            hash: Sha256::digest(secret).into(),
        }
    }

    /// Whether a request has presented the secret.
    pub fn matches(&self, presented: &str) -> bool {
        self.hash == Self::new(presented).hash
    }
}

/// Listens on `HOST:PORT`, or on loopback if the address is only a port.
pub async fn bind(address: &str) -> Result<(TcpListener, SocketAddr)> {
    let address = address.trim();
    let address = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address.into(),
    };
    let failure = |cause: io::Error| {
        let message = format!("Cannot listen on {address}: {cause}.");
        Error::new(ErrorKind::Unavailable, message)
            .with_hint("Give a free port, or HOST:PORT. Port 0 picks one.")
    };
    let listener = TcpListener::bind(&address).await.map_err(failure)?;
    let local = listener.local_addr().map_err(failure)?;
    tracing::info!(address = %local, "listening");
    Ok((listener, local))
}

/// A header's value, if it is there and is text.
pub fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Whether `Host` is a name that nobody else can point at this machine, or an allowed one.
pub fn has_own_host(headers: &HeaderMap, allowed: &[String]) -> bool {
    let Some(host) = text_of(headers, "host") else {
        return false;
    };
    let Ok(url) = Url::parse(&format!("http://{host}")) else {
        return false;
    };
    if !url.username().is_empty() {
        return false;
    }
    match url.host() {
        Some(Host::Ipv4(_) | Host::Ipv6(_) | Host::Domain("localhost")) => true,
        Some(Host::Domain(name)) => allowed
            .iter()
            .any(|allowed| allowed.trim().eq_ignore_ascii_case(name)),
        None => false,
    }
}

/// Whether no page of another origin made the request. Another port is another origin.
pub fn has_own_origin(headers: &HeaderMap) -> bool {
    let host = text_of(headers, "host");
    let is_own = |origin: &str| match (origin.split_once("://"), host) {
        (Some((_scheme, authority)), Some(host)) => authority.eq_ignore_ascii_case(host),
        _ => false,
    };
    headers
        .get_all("origin")
        .iter()
        .all(|origin| origin.to_str().is_ok_and(is_own))
}
