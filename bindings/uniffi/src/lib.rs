//! openclaw-mcp for Swift and Kotlin: one forwarding call for each method.
//!
//! The records and enums are core's own. All work runs on this library's own threads, so no call
//! blocks the caller's thread, and a panic arrives as an error.

#[cfg(target_os = "android")]
mod android;
mod bridge;
mod clients;
mod draft;
mod editing;
mod guards;
mod handlers;
mod host;
mod logs;
mod registry;
mod runtime;
mod server;

use std::fmt;
use std::sync::{Arc, LazyLock};

use openclaw_mcp_core::{ConfigIssue, Error, ErrorKind, JsonObject, ServerDefinition};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use crate::bridge::McpBridge;
pub use crate::draft::{Draft, DraftedServer, IndexOptions};
pub use crate::handlers::{
    ApprovalHandler, ElicitationAnswer, ElicitationHandler, EventHandler, Handlers, RootsHandler,
    SamplingHandler,
};
pub use crate::host::{ConfigStore, CredentialStore, ProgressListener, StoredConfig, TokenSource};
pub use crate::logs::{LogHandler, LogRecord, LogSeverity, set_logger};
pub use crate::registry::{OpenClawMcp, OpenOptions};
pub use crate::runtime::McpRuntime;
pub use crate::server::{ClientStreams, HostedServer};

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
    fn from(error: McpError) -> Self {
        let McpError::Failed {
            kind, reason, hint, ..
        } = error;
        let error = Self::new(kind, reason);
        match hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

impl From<uniffi::UnexpectedUniFFICallbackError> for McpError {
    fn from(cause: uniffi::UnexpectedUniFFICallbackError) -> Self {
        let message = format!("The host's callback failed: {}", cause.reason);
        Error::new(ErrorKind::Storage, message).into()
    }
}

/// Ends the calls that it is given to.
///
/// Kotlin can cancel the coroutine instead. Cancelling a Swift task does not reach this library.
#[derive(Default, uniffi::Object)]
pub struct Cancellation {
    token: CancellationToken,
}

#[uniffi::export]
impl Cancellation {
    /// A cancellation that has not been used.
    #[uniffi::constructor]
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the calls that were given this cancellation fail with the kind `cancelled`.
    pub fn cancel(&self) {
        self.token.cancel();
    }
}

/// Starts work on the library's threads. Dropping the handle ends it.
fn spawn<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<AbortOnDropHandle<T>> {
    match &*THREADS {
        Ok(threads) => Ok(AbortOnDropHandle::new(threads.spawn(work))),
        Err(cause) => {
            let message = format!("The library cannot start: {cause}.");
            Err(Error::new(ErrorKind::Unavailable, message).into())
        }
    }
}

/// Runs work on the library's threads, until it ends or is cancelled.
async fn run<T: Send + 'static>(
    cancellation: Option<Arc<Cancellation>>,
    work: impl Future<Output = openclaw_mcp_core::Result<T>> + Send + 'static,
) -> Result<T> {
    let cancellation = cancellation.unwrap_or_default();
    let outcome = match cancellation.token.run_until_cancelled(spawn(work)?).await {
        Some(Ok(outcome)) => outcome,
        Some(Err(panic)) => {
            let message = format!("The call broke off: {panic}.");
            Err(Error::new(ErrorKind::Unavailable, message))
        }
        None => Err(Error::new(ErrorKind::Cancelled, "The call was cancelled.")),
    };
    Ok(outcome?)
}

/// Forwards a call on a clone of the handle, on the library's threads.
///
/// `forward!(name = handle => call)` binds the clone to `name` for `call`. A cancellation may come
/// first.
macro_rules! forward {
    ($name:ident = $handle:expr => $call:expr) => {
        forward!(None, $name = $handle => $call)
    };
    ($cancellation:expr, $name:ident = $handle:expr => $call:expr) => {{
        let $name = $handle.clone();
        crate::run($cancellation, async move { $call }).await
    }};
}

pub(crate) use forward;

/// `subject` names the text in the error.
fn parse_object(subject: &str, text: &str) -> openclaw_mcp_core::Result<JsonObject> {
    // The parser's own message may quote the text, which may hold a secret.
    serde_json::from_str(text).map_err(|_| {
        let message = format!("{subject} must be the JSON text of an object.");
        Error::new(ErrorKind::InvalidInput, message)
    })
}

/// A definition, given as JSON, in canonical keys.
#[uniffi::export]
pub fn normalize(definition: &str) -> Result<ServerDefinition> {
    let definition = ServerDefinition::from_json(definition)?;
    Ok(definition.normalized())
}

/// What OpenClaw would reject in a definition.
#[uniffi::export(default(name = "server"))]
pub fn validate(definition: &str, name: &str) -> Result<Vec<ConfigIssue>> {
    let definition = ServerDefinition::from_json(definition)?;
    Ok(definition.issues(name))
}

/// A definition with its literal secrets masked.
#[uniffi::export]
pub fn redact(definition: &str) -> Result<ServerDefinition> {
    let definition = ServerDefinition::from_json(definition)?;
    Ok(definition.masked())
}
