//! Opens the socket, with TLS for `wss://`.

use std::sync::Arc;

use openclaw_mcp_core::ports::GatewayEndpoint;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha256};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_util::either::Either;
use url::Url;

use crate::system::blocking;
use crate::tls::{self, TrustedRoots};

/// Above the Gateway's own limit of 25 MiB.
pub(super) const MAX_FRAME_BYTES: usize = 32 << 20;
/// The library zeroes this much before every read, so a large buffer would cost more than the message.
const READ_BUFFER_BYTES: usize = 16 << 10;

pub(super) type Stream = WebSocketStream<Either<TcpStream, Box<TlsStream<TcpStream>>>>;

fn failure(cause: impl std::error::Error + 'static) -> Error {
    tls::unreachable(&cause, "Check the Gateway's TLS settings.")
}

pub(super) async fn dial(to: &GatewayEndpoint, roots: &TrustedRoots) -> Result<Stream> {
    let url = Url::parse(to.url.expose()).map_err(failure)?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if to.pinned_certificate.is_some() && url.scheme() != "wss" {
        return Err(Error::new(
            ErrorKind::InvalidConfig,
            "A certificate is pinned, and the URL has no TLS.",
        )
        .with_hint("Use wss://, or remove gateway.remote.tlsFingerprint."));
    }
    let tcp = TcpStream::connect((host, url.port_or_known_default().unwrap_or(0)))
        .await
        .map_err(failure)?;
    tcp.set_nodelay(true).map_err(failure)?;
    let stream = if url.scheme() == "wss" {
        let (pin, roots) = (to.pinned_certificate, roots.clone());
        let connector = TlsConnector::from(Arc::new(
            blocking(move || client_config(pin, &roots)).await?,
        ));
        Either::Right(Box::new(
            connector
                .connect(ServerName::try_from(host.to_owned()).map_err(failure)?, tcp)
                .await
                .map_err(failure)?,
        ))
    } else {
        Either::Left(tcp)
    };
    let limits = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(Some(MAX_FRAME_BYTES))
        .max_message_size(Some(MAX_FRAME_BYTES));
    Ok(
        tokio_tungstenite::client_async_with_config(url.as_str(), stream, Some(limits))
            .await
            .map_err(failure)?
            .0,
    )
}

fn client_config(pin: Option<[u8; 32]>, roots: &TrustedRoots) -> Result<ClientConfig> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(failure)?;
    let builder = match pin {
        Some(hash) => builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Pinned { hash, algorithms })),
        None => {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots.load()?);
            builder.with_root_certificates(store)
        }
    };
    Ok(builder.with_no_client_auth())
}

/// Accepts one certificate, from whoever holds its key.
#[derive(Debug)]
struct Pinned {
    hash: [u8; 32],
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match Sha256::digest(leaf) {
            seen if seen[..] == self.hash => Ok(ServerCertVerified::assertion()),
            seen => Err(rustls::Error::General(format!(
                "its certificate has the fingerprint {}, which is not the pinned one",
                hex::encode(seen)
            ))),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
