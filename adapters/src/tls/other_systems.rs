//! When the system's own verifier checks certificates, on every system but Android.

use rustls::pki_types::CertificateDer;

/// The verifier is used where the system's roots cannot be listed.
pub(super) fn uses_own_verifier(_extra_roots: &[CertificateDer<'static>]) -> bool {
    if cfg!(any(windows, target_os = "macos")) {
        return super::variables_replace_system_store();
    }
    // iOS lets no app read its roots.
    cfg!(target_vendor = "apple")
}

#[cfg(feature = "gateway")]
pub(super) fn verifier(
    extra_roots: Vec<CertificateDer<'static>>,
    provider: std::sync::Arc<rustls::crypto::CryptoProvider>,
) -> Result<rustls_platform_verifier::Verifier, rustls::Error> {
    if extra_roots.is_empty() {
        return rustls_platform_verifier::Verifier::new(provider);
    }
    rustls_platform_verifier::Verifier::new_with_extra_roots(extra_roots, provider)
}
