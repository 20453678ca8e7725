//! Whom TLS connections trust, and why one failed.

use std::path::PathBuf;

use openclaw_mcp_core::ports::Host;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::system::{files, platform};

pub(crate) const MAX_PEM_BYTES: u64 = 4 << 20;

/// The system's roots, and those in the files that `SSL_CERT_FILE` and Node's `NODE_EXTRA_CA_CERTS` name.
#[derive(Clone)]
pub(crate) struct TrustedRoots(Vec<PathBuf>);

impl TrustedRoots {
    pub(crate) fn of(host: &dyn Host) -> Self {
        let named = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"]
            .into_iter()
            .filter_map(|name| host.variable(name));
        Self(
            named
                .filter(|path| !path.trim().is_empty())
                .map(|path| host.locations().absolute(&path))
                .collect(),
        )
    }

    /// Blocks. Certificates that cannot serve as roots are left out.
    pub(crate) fn load(&self) -> Result<Vec<CertificateDer<'static>>> {
        let mut roots = rustls_native_certs::load_native_certs().certs;
        // Where `SSL_CERT_FILE` is set, that crate reads it in place of the system's store.
        if std::env::var_os("SSL_CERT_FILE").is_some() || roots.is_empty() {
            let directories = platform::CERTIFICATE_DIRECTORIES
                .iter()
                .map(std::path::Path::new);
            roots.extend(directories.flat_map(|directory| {
                rustls_native_certs::load_certs_from_paths(None, Some(directory)).certs
            }));
        }
        for path in &self.0 {
            let pem = files::read_text(path, MAX_PEM_BYTES)?.unwrap_or_default();
            roots.extend(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
        }
        roots.retain(|root| rustls::RootCertStore::empty().add(root.clone()).is_ok());
        Ok(roots)
    }
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    // An I/O error does not give what it wraps as its source.
    std::iter::successors(Some(error), |error| {
        match error.downcast_ref::<std::io::Error>() {
            Some(io) => io.get_ref().map(|inner| inner as _),
            None => error.source(),
        }
    })
}

pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

/// The error for a connection that failed. `on_alert` is the hint for a peer that broke off the TLS handshake.
pub(crate) fn unreachable(error: &(dyn std::error::Error + 'static), on_alert: &str) -> Error {
    let Some(tls) = causes(error).find_map(|cause| cause.downcast_ref::<rustls::Error>()) else {
        return Error::new(
            ErrorKind::Unavailable,
            format!("The connection failed: {}.", root_cause(error)),
        );
    };
    let hint = match tls {
        rustls::Error::InvalidCertificate(_) => {
            "If it uses a private CA, name that CA's certificate in SSL_CERT_FILE."
        }
        rustls::Error::AlertReceived(_) => on_alert,
        _ => "Check that this port speaks TLS.",
    };
    Error::new(ErrorKind::Unavailable, format!("TLS failed: {tls}.")).with_hint(hint)
}
