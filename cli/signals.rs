//! Lets a command clean up when it is told to stop.

use openclaw_mcp_adapters::process::{logins_settled, termination_requested};
use openclaw_mcp_core::{Error, ErrorKind, Result};

/// The work's result, or `Cancelled` on Ctrl-C or a request to end. The work is dropped then.
pub async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let interrupted = async {
        termination_requested().await;
        settle().await;
    };
    tokio::select! {
        biased;
        () = interrupted => Err(Error::new(ErrorKind::Cancelled, "Interrupted.")),
        result = work => result,
    }
}

/// Waits until a login that is being refreshed is saved, or for a second signal.
pub async fn settle() {
    tokio::select! {
        biased;
        () = logins_settled() => {}
        () = termination_requested() => {}
    }
}

/// Like [`interruptible`], for work that is meant to go on until it is stopped.
pub async fn until_stopped(work: impl Future<Output = Result<()>>) -> Result<()> {
    match interruptible(work).await {
        Err(error) if error.kind() == ErrorKind::Cancelled => Ok(()),
        outcome => outcome,
    }
}
