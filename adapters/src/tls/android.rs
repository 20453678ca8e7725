//! Android's own verifier, which is reached through the app's Java VM.

use std::sync::atomic::{AtomicBool, Ordering};

use jni::Env;
use jni::objects::JObject;
use rustls::pki_types::CertificateDer;

/// The verifier panics if it is used before it has been given the Java VM.
static IS_INITIALIZED: AtomicBool = AtomicBool::new(false);

/// Lets Android check certificates. Call it with the application's `Context` before the first
/// connection.
pub fn init_android_tls(env: &mut Env<'_>, context: JObject<'_>) -> jni::errors::Result<()> {
    rustls_platform_verifier::android::init_with_env(env, context)?;
    IS_INITIALIZED.store(true, Ordering::Release);
    Ok(())
}

/// Where the verifier cannot be used, the roots are read from the system's directory.
pub(super) fn uses_own_verifier(extra_roots: &[CertificateDer<'static>]) -> bool {
    let reason = if !IS_INITIALIZED.load(Ordering::Acquire) {
        "the app has not called AndroidTls.init"
    } else if !extra_roots.is_empty() {
        "it takes no roots from SSL_CERT_FILE or the like"
    } else {
        return true;
    };
    tracing::warn!(
        reason,
        "Android's verifier is not used, so roots that the user has added or disabled do not count"
    );
    false
}

/// [`uses_own_verifier`] has made sure that there are no extra roots.
#[cfg(feature = "gateway")]
pub(super) fn verifier(
    _extra_roots: Vec<CertificateDer<'static>>,
    provider: std::sync::Arc<rustls::crypto::CryptoProvider>,
) -> Result<rustls_platform_verifier::Verifier, rustls::Error> {
    rustls_platform_verifier::Verifier::new(provider)
}
