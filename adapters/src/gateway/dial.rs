//! Opens the socket, with TLS for `wss://`.

use std::sync::Arc;

use openclaw_mcp_core::ports::GatewayEndpoint;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rustls::ClientConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::client::Request;
use tokio_tungstenite::tungstenite::http::{HeaderName, HeaderValue};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use tokio_util::either::Either;
use url::Url;

use super::pinning::PinnedCertificate;
use crate::system::blocking;
use crate::tls::{self, TrustedRoots};

/// The largest frame that is read. It is above the Gateway's own limit of 25 MiB.
pub(super) const MAX_FRAME_BYTES: usize = 32 << 20;
/// The library zeroes this much before every read, so a large buffer would cost more than the
/// message.
const READ_BUFFER_BYTES: usize = 16 << 10;

pub(super) type Stream = WebSocketStream<Either<TcpStream, Box<TlsStream<TcpStream>>>>;

fn failure(cause: impl std::error::Error + 'static) -> Error {
    tls::unreachable(&cause, "Check the Gateway's TLS settings.")
}

pub(super) async fn dial(to: &GatewayEndpoint, roots: &TrustedRoots) -> Result<Stream> {
    let url = Url::parse(to.url.expose()).map_err(failure)?;
    let has_tls = url.scheme() == "wss";
    if to.pinned_certificate.is_some() && !has_tls {
        return Err(Error::new(
            ErrorKind::InvalidConfig,
            "A certificate is pinned, and the URL has no TLS.",
        )
        .with_hint("Use wss://, or remove gateway.remote.tlsFingerprint."));
    }
    let request = upgrade_request(&url, to)?;
    // A URL writes an IPv6 address in brackets.
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let port = url.port_or_known_default().unwrap_or(0);
    tracing::debug!(host, port, has_tls, "dialling the Gateway");
    let tcp = TcpStream::connect((host, port)).await.map_err(failure)?;
    tcp.set_nodelay(true).map_err(failure)?;
    let stream = if has_tls {
        let tls = start_tls(tcp, host, to.pinned_certificate, roots.clone()).await?;
        Either::Right(Box::new(tls))
    } else {
        Either::Left(tcp)
    };
    let limits = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(Some(MAX_FRAME_BYTES))
        .max_message_size(Some(MAX_FRAME_BYTES));
    let upgrade = client_async_with_config(request, stream, Some(limits));
    let (socket, _response) = upgrade.await.map_err(failure)?;
    Ok(socket)
}

fn upgrade_request(url: &Url, to: &GatewayEndpoint) -> Result<Request> {
    let mut request = url.as_str().into_client_request().map_err(failure)?;
    for (name, value) in &to.headers {
        let header_name = HeaderName::try_from(name.as_str());
        let header_value = HeaderValue::try_from(value.expose());
        let (Ok(header_name), Ok(mut header_value)) = (header_name, header_value) else {
            let message = format!("The header {name} holds a character that HTTP does not allow.");
            return Err(Error::new(ErrorKind::InvalidConfig, message));
        };
        header_value.set_sensitive(true);
        request.headers_mut().insert(header_name, header_value);
    }
    Ok(request)
}

async fn start_tls(
    tcp: TcpStream,
    host: &str,
    pin: Option<[u8; 32]>,
    roots: TrustedRoots,
) -> Result<TlsStream<TcpStream>> {
    let config = blocking(move || client_config(pin, &roots)).await?;
    let name = ServerName::try_from(host.to_owned()).map_err(failure)?;
    let connector = TlsConnector::from(Arc::new(config));
    connector.connect(name, tcp).await.map_err(failure)
}

/// Blocks while it reads the trusted roots.
fn client_config(pin: Option<[u8; 32]>, roots: &TrustedRoots) -> Result<ClientConfig> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(failure)?;
    let Some(hash) = pin else {
        return roots.load()?.apply(builder).map_err(failure);
    };
    let verifier = Arc::new(PinnedCertificate { hash, algorithms });
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth())
}
