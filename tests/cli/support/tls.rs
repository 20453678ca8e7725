//! A private CA, and a listener that speaks TLS under it.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::Home;

type Authority = CertifiedIssuer<'static, KeyPair>;

/// Whether a server demands a certificate from its clients.
#[derive(PartialEq)]
enum ClientCertificate {
    NotAsked,
    Required,
}

/// Writes `ca.pem`, `server.pem`, `client.pem` and `client.key` to the home.
pub fn acceptor(home: &Home) -> TlsAcceptor {
    build_acceptor(home, ClientCertificate::NotAsked)
}

/// Like [`acceptor`], and refuses a client that does not show `client.pem`.
pub fn mutual_acceptor(home: &Home) -> TlsAcceptor {
    build_acceptor(home, ClientCertificate::Required)
}

fn build_acceptor(home: &Home, client_certificate: ClientCertificate) -> TlsAcceptor {
    let authority = authority();
    let (server, server_key) = issue("127.0.0.1", &authority);
    let (client, client_key) = issue("client.example", &authority);
    home.write("ca.pem", authority.pem());
    home.write("server.pem", server.pem());
    home.write("client.pem", client.pem());
    home.write("client.key", client_key.serialize_pem());

    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = if client_certificate == ClientCertificate::Required {
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .unwrap()
    } else {
        WebPkiClientVerifier::no_client_auth()
    };
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![server.into()], server_key.into())
        .unwrap();
    Arc::new(config).into()
}

fn authority() -> Authority {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
        .distinguished_name
        .push(DnType::CommonName, "Test CA");
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn issue(name: &str, authority: &Authority) -> (Certificate, KeyPair) {
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new([name.into()]).unwrap();
    (params.signed_by(&key, authority).unwrap(), key)
}

/// A listener for axum. It passes over connections whose handshake fails.
pub struct TlsListener(pub TcpListener, pub TlsAcceptor);

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        let Self(listener, acceptor) = self;
        loop {
            let (stream, address) = axum::serve::Listener::accept(listener).await;
            if let Ok(secured) = acceptor.accept(stream).await {
                return (secured, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        let Self(listener, _) = self;
        listener.local_addr()
    }
}
