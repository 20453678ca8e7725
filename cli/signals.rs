//! Lets a command clean up when it is told to stop.

use openclaw_mcp_adapters::system::{logins_settled, termination_requested};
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

/// Lets a refresh that is under way be saved, unless the user insists.
pub async fn settle() {
    tokio::select! {
        biased;
        () = logins_settled() => {}
        () = termination_requested() => {}
    }
}

/// Like [`interruptible`], for work that is meant to go on until it is stopped.
pub async fn until_stopped(work: impl Future<Output = Result<()>>) -> Result<()> {
    interruptible(work).await.or_else(|error| {
        if error.kind() == ErrorKind::Cancelled {
            Ok(())
        } else {
            Err(error)
        }
    })
}
