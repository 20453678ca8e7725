//! A private CA, and a listener that speaks TLS under it.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::Home;

/// Writes `ca.pem`, `server.pem`, `client.pem` and `client.key` to the home.
pub fn acceptor(home: &Home, wants_client_certificate: bool) -> TlsAcceptor {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(rcgen::DnType::CommonName, "Test CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let [(server, server_key), (client, client_key)] =
        ["127.0.0.1", "client.example"].map(|name| {
            let key = KeyPair::generate().unwrap();
            (
                CertificateParams::new([name.into()])
                    .unwrap()
                    .signed_by(&key, &authority)
                    .unwrap(),
                key,
            )
        });
    let files = [
        ("ca.pem", authority.pem()),
        ("server.pem", server.pem()),
        ("client.pem", client.pem()),
        ("client.key", client_key.serialize_pem()),
    ];
    files.iter().for_each(|(name, pem)| home.write(name, pem));

    let (mut roots, provider) = (
        RootCertStore::empty(),
        Arc::new(rustls::crypto::aws_lc_rs::default_provider()),
    );
    roots.add(authority.der().clone()).unwrap();
    let verifier = match wants_client_certificate {
        true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .unwrap(),
        false => WebPkiClientVerifier::no_client_auth(),
    };
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier);
    Arc::new(
        config
            .with_single_cert(vec![server.into()], server_key.into())
            .unwrap(),
    )
    .into()
}

pub struct TlsListener(pub TcpListener, pub TlsAcceptor);

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = self.0.accept().await.unwrap();
            if let Ok(secured) = self.1.accept(stream).await {
                return (secured, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
