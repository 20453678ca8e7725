//! openclaw-mcp for Swift and Kotlin: one forwarding call for each method. The records and enums are core's own.
//!
//! All work runs on this library's own threads, so no call blocks the caller's, and a panic arrives as an error.

mod bridge;
mod host;
mod registry;
mod runtime;

use std::fmt;
use std::sync::{Arc, LazyLock};

use openclaw_mcp_core::{ConfigIssue, Error, ErrorKind, JsonObject, ServerDefinition};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use crate::bridge::McpBridge;
pub use crate::host::{ConfigStore, CredentialStore, ProgressListener, StoredConfig, TokenSource};
pub use crate::registry::{OpenClawMcp, OpenOptions};
pub use crate::runtime::McpRuntime;

uniffi::setup_scaffolding!();

static THREADS: LazyLock<std::io::Result<tokio::runtime::Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
});

type Result<T> = std::result::Result<T, McpError>;

/// Every failure. Its text holds no secret.
#[derive(Debug, uniffi::Error)]
pub enum McpError {
    /// What went wrong, and what to do next.
    Failed {
        /// For a program to branch on.
        kind: ErrorKind,
        /// The sentence that describes it.
        reason: String,
        /// What to do next.
        hint: Option<String>,
        /// The faults in the configuration, if those are the cause.
        issues: Vec<ConfigIssue>,
    },
}

impl fmt::Display for McpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Failed { reason, .. } = self;
        f.write_str(reason)
    }
}

impl From<Error> for McpError {
    fn from(error: Error) -> Self {
        Self::Failed {
            kind: error.kind(),
            reason: error.to_string(),
            hint: error.hint().map(Into::into),
            issues: error.issues().to_vec(),
        }
    }
}

impl From<McpError> for Error {
    fn from(
        McpError::Failed {
            kind, reason, hint, ..
        }: McpError,
    ) -> Self {
        hint.into_iter()
            .fold(Self::new(kind, reason), Self::with_hint)
    }
}

impl From<uniffi::UnexpectedUniFFICallbackError> for McpError {
    fn from(cause: uniffi::UnexpectedUniFFICallbackError) -> Self {
        Error::new(
            ErrorKind::Storage,
            format!("The host's callback failed: {}", cause.reason),
        )
        .into()
    }
}

/// Ends the calls that it is given to. Kotlin can cancel the coroutine instead; a Swift task's end does not reach here.
#[derive(Default, uniffi::Object)]
pub struct Cancellation(CancellationToken);

#[uniffi::export]
impl Cancellation {
    /// One that has not been used.
    #[uniffi::constructor]
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes them fail with the kind `cancelled`.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

fn spawn<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<AbortOnDropHandle<T>> {
    let threads = THREADS.as_ref().map_err(|cause| {
        Error::new(
            ErrorKind::Unavailable,
            format!("The library cannot start: {cause}."),
        )
    })?;
    Ok(AbortOnDropHandle::new(threads.spawn(work)))
}

async fn run<T: Send + 'static>(
    cancellation: Option<Arc<Cancellation>>,
    work: impl Future<Output = openclaw_mcp_core::Result<T>> + Send + 'static,
) -> Result<T> {
    let token = cancellation
        .map(|cancellation| cancellation.0.clone())
        .unwrap_or_default();
    let outcome = token
        .run_until_cancelled(spawn(work)?)
        .await
        .ok_or_else(|| Error::new(ErrorKind::Cancelled, "The call was cancelled."))?;
    Ok(outcome.map_err(|cause| {
        Error::new(
            ErrorKind::Unavailable,
            format!("The call broke off: {cause}."),
        )
    })??)
}

/// Forwards a call on a clone of the handle, on the library's threads.
macro_rules! forward {
    ($name:ident = $handle:expr => $call:expr) => { forward!(None, $name = $handle => $call) };
    ($cancellation:expr, $name:ident = $handle:expr => $call:expr) => {{
        let $name = $handle.clone();
        crate::run($cancellation, async move { $call }).await
    }};
}

pub(crate) use forward;

fn object(what: &str, text: &str) -> openclaw_mcp_core::Result<JsonObject> {
    serde_json::from_str(text).map_err(|_| {
        Error::new(
            ErrorKind::InvalidInput,
            format!("{what} must be the JSON text of an object."),
        )
    })
}

/// A definition, given as JSON, in canonical keys.
#[uniffi::export]
pub fn normalize(definition: &str) -> Result<ServerDefinition> {
    Ok(ServerDefinition::from_json(definition)?.normalized())
}

/// What OpenClaw would reject in a definition.
#[uniffi::export(default(name = "server"))]
pub fn validate(definition: &str, name: &str) -> Result<Vec<ConfigIssue>> {
    Ok(ServerDefinition::from_json(definition)?.issues(name))
}

/// A definition with its literal secrets masked.
#[uniffi::export]
pub fn redact(definition: &str) -> Result<ServerDefinition> {
    Ok(ServerDefinition::from_json(definition)?.masked())
}
