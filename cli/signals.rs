//! Lets a command clean up when it is told to stop.

use openclaw_mcp_core::{Error, ErrorKind, Result};

/// The work's result, or `Cancelled` on Ctrl-C or a request to end. The work is dropped then.
pub async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        biased;
        () = openclaw_mcp_adapters::system::termination_requested() => Err(Error::new(ErrorKind::Cancelled, "Interrupted.")),
        result = work => result,
    }
}

/// Like [`interruptible`], for work that is meant to go on until it is stopped.
pub async fn until_stopped(work: impl Future<Output = Result<()>>) -> Result<()> {
    interruptible(work).await.or_else(|error| if error.kind() == ErrorKind::Cancelled { Ok(()) } else { Err(error) })
}
