//! What every listener of ours does: bind to loopback unless told otherwise, and check `Host`, `Origin` and a token.

use std::net::SocketAddr;

use axum::Router;
use axum::http::HeaderMap;
use axum::serve::ListenerExt;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use url::{Host, Url};

use crate::output;

/// A secret that a request has to present. Only hashes are compared, so timing tells nothing about it.
pub struct Token([u8; 32]);

impl Token {
    pub fn new(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }

    pub fn matches(&self, presented: &str) -> bool {
        self.0 == Self::new(presented).0
    }
}

pub use openclaw_mcp_core::random_token;

/// `address` is `HOST:PORT`, or a port on loopback.
pub async fn bind(address: &str) -> Result<(TcpListener, SocketAddr)> {
    let address = match address.trim().trim_start_matches(':').parse::<u16>() {
        Ok(port) => format!("127.0.0.1:{port}"),
        Err(_) => address.trim().into(),
    };
    let bound = async {
        TcpListener::bind(&address)
            .await
            .and_then(|listener| Ok((listener.local_addr()?, listener)))
    };
    let (local, listener) = bound.await.map_err(|cause| {
        Error::new(
            ErrorKind::Unavailable,
            format!("Cannot listen on {address}: {cause}."),
        )
        .with_hint("Give a free port, or HOST:PORT. Port 0 picks one.")
    })?;
    if !local.ip().is_loopback() {
        output::warn(&format!(
            "{local} can be reached from other machines, without TLS. Put it behind a TLS proxy or a private network."
        ));
    }
    Ok((listener, local))
}

pub async fn serve(listener: TcpListener, routes: Router) -> Result<()> {
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    axum::serve(listener, routes).await.map_err(|cause| {
        Error::new(
            ErrorKind::Unavailable,
            format!("The listener failed: {cause}."),
        )
    })
}

pub fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Whether the request came under a name that nobody else can point at this machine, or one that the user allowed.
pub fn has_own_host(headers: &HeaderMap, allowed: &[String]) -> bool {
    let url = text_of(headers, "host")
        .and_then(|host| Url::parse(&format!("http://{host}")).ok())
        .filter(|url| url.username().is_empty());
    url.as_ref()
        .and_then(Url::host)
        .is_some_and(|host| match host {
            Host::Domain(name) => {
                name == "localhost"
                    || allowed
                        .iter()
                        .any(|allowed| allowed.trim().eq_ignore_ascii_case(name))
            }
            Host::Ipv4(_) | Host::Ipv6(_) => true,
        })
}

/// Whether no page of another origin made the request. Another port of this host is another origin.
pub fn has_own_origin(headers: &HeaderMap) -> bool {
    let is_own = |origin: &str| {
        origin
            .split_once("://")
            .zip(text_of(headers, "host"))
            .is_some_and(|((_, authority), host)| authority.eq_ignore_ascii_case(host))
    };
    headers
        .get_all("origin")
        .iter()
        .all(|origin| origin.to_str().is_ok_and(is_own))
}

pub fn check_host_and_origin(
    headers: &HeaderMap,
    allowed_hosts: &[String],
) -> Result<(), &'static str> {
    match (
        has_own_host(headers, allowed_hosts),
        has_own_origin(headers),
    ) {
        (false, _) => Err("This server does not answer under that host name."),
        (_, false) => Err("Requests from other origins are refused."),
        _ => Ok(()),
    }
}
