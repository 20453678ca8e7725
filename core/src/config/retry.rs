//! Repeats a write that another writer has overtaken.

use std::time::Duration;

use crate::ports::Clock;
use crate::{Error, ErrorKind, Result};

/// An attempt fails only when another writer succeeds, so this many writers may overtake one edit.
const MAX_ATTEMPTS: u32 = 200;
const PAUSE_PER_ATTEMPT_MS: u32 = 4;
const LONGEST_PAUSE_MS: u32 = 100;

/// The attempts at one write.
#[derive(Default)]
pub(crate) struct Attempts {
    failed: u32,
}

impl Attempts {
    /// Waits before the next attempt. Gives the error back unless another attempt can help.
    pub(crate) async fn pause_after(&mut self, error: Error, clock: &dyn Clock) -> Result<()> {
        self.failed += 1;
        if error.kind() != ErrorKind::Conflict || self.failed >= MAX_ATTEMPTS {
            return Err(error);
        }
        tracing::debug!(
            attempt = self.failed,
            "another writer was faster, so retrying"
        );
        clock.sleep(self.random_pause()).await;
        Ok(())
    }

    /// Random pauses keep racing writers from colliding again.
    fn random_pause(&self) -> Duration {
        let longest = LONGEST_PAUSE_MS.min(self.failed * PAUSE_PER_ATTEMPT_MS);
        // If the system has no randomness, retrying at once is still correct.
        let random = getrandom::u32().unwrap_or(0);
        Duration::from_millis((random % longest).into())
    }
}
