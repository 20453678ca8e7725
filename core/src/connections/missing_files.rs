//! Waits for a config or `.env` file that has gone, since an editor may be saving it.

use std::path::Path;
use std::time::Duration;

use crate::Result;
use crate::base::sync::Guarded;
use crate::config::Config;
use crate::ports::{PathKind, Ports};

/// A file that is missing or empty for less than this changes nothing.
const GRACE_MS: u64 = 5000;

#[derive(Default)]
pub(super) struct MissingFiles {
    /// Since when a file has been missing or empty.
    since_ms: Guarded<Option<u64>>,
}

impl MissingFiles {
    /// Whether the current config has to stay for now, in place of the one that was just read.
    pub(super) async fn are_awaited(&self, current: &Config, new: &Config) -> Result<bool> {
        if may_be_mid_save(current, new).await? {
            let now = new.ports.clock.now_ms();
            let since_ms = *self.since_ms.lock().get_or_insert(now);
            if now.saturating_sub(since_ms) < GRACE_MS {
                tracing::debug!("a file is missing or empty, so the last config stays for now");
                return Ok(true);
            }
        }
        *self.since_ms.lock() = None;
        Ok(false)
    }

    /// How much longer a file that has gone is waited for, if one is.
    pub(super) fn remaining_grace(&self, ports: &Ports) -> Option<Duration> {
        let since_ms = (*self.since_ms.lock())?;
        let waited_ms = ports.clock.now_ms().saturating_sub(since_ms);
        Some(Duration::from_millis(GRACE_MS.saturating_sub(waited_ms)))
    }
}

/// Whether the config's file or a `.env` file has just gone.
async fn may_be_mid_save(current: &Config, new: &Config) -> Result<bool> {
    if new.variables.lacks_a_file_of(&current.variables) {
        return Ok(true);
    }
    let snapshot = &new.snapshot;
    if !snapshot.document.is_empty() || current.snapshot.document.is_empty() {
        return Ok(false);
    }
    // A missing file reads as an empty document, but so does one whose last server was removed.
    let ports = &new.ports;
    let path = &ports.host.locations().config_path;
    if Path::new(&snapshot.location) != path {
        return Ok(false);
    }
    if ports.host.path_kind(path).await == PathKind::Missing {
        return Ok(true);
    }
    // The file may have come back since it was read.
    Ok(ports.config.load().await?.revision != snapshot.revision)
}
