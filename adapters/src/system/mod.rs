//! The clock, the environment and the file system.

pub(crate) mod backup;
mod clock;
pub mod files;
mod host;
pub(crate) mod lock;
mod overlay;
pub(crate) mod platform;
#[cfg(feature = "stdio")]
pub(crate) mod process;
#[cfg(feature = "stdio")]
pub(crate) mod sandbox;
#[cfg(feature = "stdio")]
mod secret_command;
#[cfg(unix)]
mod unix;
pub(crate) mod watch;
#[cfg(windows)]
mod windows;
pub(crate) mod workers;

use std::sync::LazyLock;

pub(crate) use clock::SystemClock;
pub(crate) use host::SystemHost;
use openclaw_mcp_core::{Error, ErrorKind, Result};
pub use overlay::Overlay;
#[cfg(feature = "stdio")]
pub use platform::run_in_foreground;
#[cfg(feature = "server")]
pub(crate) use platform::standard_streams;
pub use platform::{has_desktop, is_closed_pipe, return_large_buffers};

/// Counts the leases on logins that this process holds.
pub(crate) static LOGIN_CHANGES: LazyLock<tokio_util::task::TaskTracker> =
    LazyLock::new(Default::default);

/// Returns once no login is being changed. A process that ends before would lose a token that the provider has rotated.
pub async fn logins_settled() {
    LOGIN_CHANGES.close();
    LOGIN_CHANGES.wait().await;
}

/// Runs work that blocks, off the async threads. It runs to its end even if the caller stops waiting.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|cause| {
        Error::new(
            ErrorKind::Cancelled,
            format!("The work was cut short: {cause}."),
        )
    })?
}

/// Returns on Ctrl-C or a request to end the process. Once it has been polled, those no longer end the process.
pub async fn termination_requested() {
    if platform::termination_signal().await.is_err() {
        std::future::pending().await
    }
}
