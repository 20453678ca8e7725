//! Real handshakes under each way of checking a certificate, with this system's own verifier.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::Trust;

const SERVER_NAME: &str = "gateway.test";

type Authority = CertifiedIssuer<'static, KeyPair>;

fn new_authority(name: &str) -> Authority {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

fn server_signed_by(authority: &Authority) -> TlsAcceptor {
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new([SERVER_NAME.to_owned()]).unwrap();
    let certificate = params.signed_by(&key, authority).unwrap();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key)
        .unwrap();
    TlsAcceptor::from(Arc::new(config))
}

async fn connects(trust: Trust, server: &TlsAcceptor, name: &'static str) -> bool {
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap();
    let connector = TlsConnector::from(Arc::new(trust.apply(builder).unwrap()));
    let (near, far) = tokio::io::duplex(64 << 10);
    let name = ServerName::try_from(name).unwrap();
    let (connected, _) = tokio::join!(connector.connect(name, near), server.accept(far));
    connected.is_ok()
}

async fn assert_trusts_only_its_root(trusting: fn(CertificateDer<'static>) -> Trust) {
    let authority = new_authority("trusted");
    let trust = || trusting(authority.der().clone());
    let server = server_signed_by(&authority);
    let stranger = server_signed_by(&new_authority("unknown"));

    assert!(connects(trust(), &server, SERVER_NAME).await);
    assert!(!connects(trust(), &server, "other.test").await);
    assert!(!connects(trust(), &stranger, SERVER_NAME).await);
}

#[tokio::test]
async fn listed_roots_admit_only_their_own_certificates() {
    assert_trusts_only_its_root(|root| Trust::Roots(vec![root])).await;
}

#[tokio::test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "other verifiers have rules of their own for a certificate's lifetime and usage"
)]
async fn the_system_verifier_admits_the_roots_that_the_user_adds() {
    assert_trusts_only_its_root(|root| Trust::SystemVerifier {
        extra_roots: vec![root],
    })
    .await;
}
