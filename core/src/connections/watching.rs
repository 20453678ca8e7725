//! Notices edits of the config and new logins. It polls only where a port cannot tell of changes.

use std::future::pending;
use std::path::PathBuf;
use std::time::Duration;

use super::{Runtime, RuntimeEvent};
use crate::ErrorKind;
use crate::base::backoff::Backoff;
use crate::definition::Variables;
use crate::ports::{NextChange, Ports};

/// How often we look at what cannot be watched.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A save takes several steps, so we read this long after the first.
const SAVE_DURATION: Duration = Duration::from_millis(100);
/// A read can fail for a cause that no file shows, such as too many open files.
const READ_BACKOFF: Backoff = Backoff {
    first: POLL_INTERVAL,
    longest: Duration::from_secs(60),
};

/// The config, its includes and the `.env` files. `None` if the config is in no file.
pub(super) fn config_files(ports: &Ports) -> Option<Vec<PathBuf>> {
    let mut files = ports.config.files()?;
    files.extend(Variables::files(ports.host.locations()));
    Some(files)
}

impl Runtime {
    /// Applies each edit of the config, its includes and the `.env` files. It never returns.
    pub(super) async fn watch_config(&self) {
        let context = self.context();
        let mut last_warning = None;
        let mut failures = 0;
        loop {
            // The watch starts before the read, so that no edit falls between them.
            let files = config_files(&context.ports);
            let change = match &files {
                Some(files) => context.ports.host.watch_files(files).await,
                None => None,
            };
            let mut limit = None;
            match self.follow_config().await {
                Ok(()) => {
                    last_warning = None;
                    failures = 0;
                    limit = self.inner.missing_files.remaining_grace(&context.ports);
                }
                Err(error) => {
                    let warning = format!("The last good config stays in use. {error}");
                    if last_warning.as_ref() != Some(&warning) {
                        context.announce(RuntimeEvent::Warning(warning.clone()));
                    }
                    last_warning = Some(warning);
                    if error.kind() != ErrorKind::InvalidConfig {
                        limit = Some(READ_BACKOFF.pause(failures));
                        failures = failures.saturating_add(1);
                    }
                }
            }
            if config_files(&context.ports) != files {
                // The config has a new include, which is not watched yet.
                limit = Some(SAVE_DURATION);
            }
            let changed = self.wait_for(change);
            match limit {
                Some(limit) => {
                    context.ports.clock.timeout(limit, changed).await;
                }
                None => changed.await,
            }
        }
    }

    /// Connects the servers that lack a login once one is stored. It never returns.
    pub(super) async fn watch_logins(&self) {
        let context = self.context();
        let Some(credentials) = &context.ports.credentials else {
            return pending().await;
        };
        loop {
            context.login_missed.notified().await;
            loop {
                // OpenClaw writes other things to the same store, at any rate.
                context.ports.clock.sleep(POLL_INTERVAL).await;
                let mut instances = self.server_set().instances();
                instances.retain(|instance| instance.lacks_login());
                if instances.is_empty() {
                    break;
                }
                let change = credentials.watch().await;
                for instance in instances {
                    if instance.is_awaited() {
                        instance.retry_in_background();
                    }
                }
                if let Some(change) = change {
                    change.await;
                }
            }
        }
    }

    async fn wait_for(&self, change: Option<NextChange>) {
        let clock = &self.context().ports.clock;
        match change {
            Some(change) => {
                change.await;
                clock.sleep(SAVE_DURATION).await;
            }
            None => clock.sleep(POLL_INTERVAL).await,
        }
    }
}
