//! Which certificate authorities TLS connections trust, and why a connection failed.

#[cfg(target_os = "android")]
pub(crate) mod android;
#[cfg(not(target_os = "android"))]
mod other_systems;
#[cfg(test)]
#[cfg(feature = "gateway")]
mod tests;

use std::error::Error as StdError;
use std::path::{Path, PathBuf};

use openclaw_mcp_core::ports::Host;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, RootCertStore};

#[cfg(target_os = "android")]
use self::android as this_system;
#[cfg(not(target_os = "android"))]
use self::other_systems as this_system;
use crate::system::{files, platform};

pub(crate) const MAX_PEM_BYTES: u64 = 4 << 20;

/// How a peer's certificate is checked.
pub(crate) enum Trust {
    /// Against these roots alone.
    Roots(Vec<CertificateDer<'static>>),
    /// By the system's own verifier, which also trusts the roots that the user adds.
    SystemVerifier {
        extra_roots: Vec<CertificateDer<'static>>,
    },
}

impl Trust {
    /// Makes a client check certificates in this way.
    #[cfg(feature = "gateway")]
    pub(crate) fn apply(
        self,
        builder: rustls::ConfigBuilder<rustls::ClientConfig, rustls::WantsVerifier>,
    ) -> Result<rustls::ClientConfig, rustls::Error> {
        let builder = match self {
            Self::Roots(roots) => {
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(roots);
                builder.with_root_certificates(store)
            }
            Self::SystemVerifier { extra_roots } => {
                let provider = builder.crypto_provider().clone();
                let verifier = this_system::verifier(extra_roots, provider)?;
                builder
                    .dangerous()
                    .with_custom_certificate_verifier(std::sync::Arc::new(verifier))
            }
        };
        Ok(builder.with_no_client_auth())
    }
}

/// The system's roots, and those that the user adds.
#[derive(Clone)]
pub(crate) struct TrustedRoots {
    /// PEM files, and directories of them.
    extra_paths: Vec<PathBuf>,
}

impl TrustedRoots {
    /// Adds what `SSL_CERT_FILE`, `SSL_CERT_DIR` and Node's `NODE_EXTRA_CA_CERTS` name.
    pub(crate) fn of(host: &dyn Host) -> Self {
        let mut named = Vec::new();
        named.extend(host.variable("SSL_CERT_FILE"));
        named.extend(host.variable("NODE_EXTRA_CA_CERTS"));
        if let Some(directories) = host.variable("SSL_CERT_DIR") {
            let directories = std::env::split_paths(&directories);
            named.extend(directories.map(|path| path.to_string_lossy().into_owned()));
        }
        let extra_paths = named
            .iter()
            .filter(|path| !path.trim().is_empty())
            .map(|path| host.locations().absolute(path))
            .collect();
        Self { extra_paths }
    }

    /// These roots, and those in further files or directories.
    #[cfg(feature = "http")]
    pub(crate) fn with_paths(&self, paths: &[PathBuf]) -> Self {
        let mut extra_paths = [&self.extra_paths, paths].concat();
        extra_paths.sort();
        extra_paths.dedup();
        Self { extra_paths }
    }

    /// Reads the roots, or leaves the system's to its own verifier. It blocks.
    pub(crate) fn load(&self) -> Result<Trust> {
        let extra_roots = self.load_extra()?;
        if this_system::uses_own_verifier(&extra_roots) {
            return Ok(Trust::SystemVerifier { extra_roots });
        }
        let mut roots = rustls_native_certs::load_native_certs().certs;
        if variables_replace_system_store() || roots.is_empty() {
            for directory in platform::CERTIFICATE_DIRECTORIES {
                roots.extend(certificates_in_directory(Path::new(directory)));
            }
        }
        roots.retain(can_be_root);
        roots.extend(extra_roots);
        Ok(Trust::Roots(roots))
    }

    /// Only the roots that the user adds. It blocks.
    fn load_extra(&self) -> Result<Vec<CertificateDer<'static>>> {
        let mut roots = Vec::new();
        for path in &self.extra_paths {
            let mut found = certificates_at(path)?;
            found.retain(can_be_root);
            if found.is_empty() {
                tracing::warn!(path = %path.display(), "found no PEM certificate to trust");
            }
            roots.extend(found);
        }
        Ok(roots)
    }
}

/// With either variable set, `rustls_native_certs` reads what it names and nothing else.
fn variables_replace_system_store() -> bool {
    std::env::var_os("SSL_CERT_FILE").is_some() || std::env::var_os("SSL_CERT_DIR").is_some()
}

fn certificates_at(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    if path.is_dir() {
        return Ok(certificates_in_directory(path));
    }
    let Some(pem) = files::read_text(path, MAX_PEM_BYTES)? else {
        return Ok(Vec::new());
    };
    Ok(CertificateDer::pem_slice_iter(pem.as_bytes())
        .flatten()
        .collect())
}

fn certificates_in_directory(directory: &Path) -> Vec<CertificateDer<'static>> {
    rustls_native_certs::load_certs_from_paths(None, Some(directory)).certs
}

fn can_be_root(certificate: &CertificateDer<'static>) -> bool {
    RootCertStore::empty().add(certificate.clone()).is_ok()
}

/// The error, its cause, the cause of that, and so on.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<std::io::Error>() {
            // An I/O error does not give what it wraps as its source.
            Some(io) => io.get_ref().map(|inner| inner as _),
            None => error.source(),
        }
    })
}

pub(crate) fn root_cause(error: &(dyn StdError + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn tls_cause<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a rustls::Error> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

#[cfg(feature = "http")]
pub(crate) fn is_tls_failure(error: &(dyn StdError + 'static)) -> bool {
    tls_cause(error).is_some()
}

/// The error for a connection that failed.
///
/// `on_alert` is the hint for a peer that broke off the TLS handshake.
pub(crate) fn unreachable(error: &(dyn StdError + 'static), on_alert: &str) -> Error {
    let Some(cause) = tls_cause(error) else {
        let message = format!("The connection failed: {}.", root_cause(error));
        return Error::new(ErrorKind::Unavailable, message);
    };
    let hint = match cause {
        rustls::Error::InvalidCertificate(fault) => certificate_hint(fault),
        rustls::Error::AlertReceived(_) => on_alert,
        _ => "Check that this port speaks TLS.",
    };
    Error::new(ErrorKind::Unavailable, format!("TLS failed: {cause}.")).with_hint(hint)
}

fn certificate_hint(fault: &CertificateError) -> &'static str {
    match fault {
        CertificateError::Expired
        | CertificateError::ExpiredContext { .. }
        | CertificateError::NotValidYet
        | CertificateError::NotValidYetContext { .. } => {
            "Check this machine's clock. If that is right, the server needs a new certificate."
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "Use a host name in the URL that the certificate was made for."
        }
        CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity") => {
            "It uses a CA's certificate as its own. Give it one with basicConstraints=CA:FALSE, \
             and name that certificate or its CA in SSL_CERT_FILE."
        }
        _ => {
            "If it or this network uses a private CA, name that CA's certificate in \
             SSL_CERT_FILE, as a PEM file."
        }
    }
}
