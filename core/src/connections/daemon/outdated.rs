//! Follows the config, to stop the servers whose entries no caller can have any more.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::Daemon;
use crate::config::Config;
use crate::connections::maintenance::DEFAULT_IDLE_MS;
use crate::connections::watching::POLL_INTERVAL;
use crate::definition::ServerDefinition;
use crate::definition::keys::{HTTP_KEYS, STDIO_KEYS};

impl Daemon {
    /// It never returns.
    pub(super) async fn watch_config(&self) {
        let ports = &self.inner.mcp.ports;
        loop {
            // The watch starts before the read, so that no edit falls between them.
            let files = ports.config.files();
            let change = match &files {
                Some(files) => ports.host.watch_files(files).await,
                None => None,
            };
            self.follow_config().await;
            if let Some(change) = change
                && ports.config.files() == files
            {
                tokio::select! {
                    () = change => {}
                    () = self.inner.signals.outdated_server_left.notified() => {}
                }
            }
            // A save takes several steps.
            ports.clock.sleep(POLL_INTERVAL).await;
        }
    }

    /// Reads the config, and stops each outdated server that no client uses.
    pub(super) async fn follow_config(&self) -> Option<Config> {
        // A server that starts during the read may have a newer entry.
        let servers = self.servers();
        let config = self.usable_config().await?;
        self.take_idle_limit(&config);
        for server in servers {
            let is_outdated = entry_of(&config, &server.name()) != server.entry;
            server.is_outdated.store(is_outdated, Ordering::Relaxed);
        }
        self.remove_where(|server| server.is_outdated.load(Ordering::Relaxed) && !server.is_used())
            .await;
        Some(config)
    }

    /// `None` while the file is broken, missing or empty, as it may be in the middle of an edit.
    pub(super) async fn usable_config(&self) -> Option<Config> {
        match self.inner.mcp.config().await {
            Ok(config) if config.snapshot.document.is_empty() => None,
            Ok(config) => Some(config),
            Err(error) => {
                tracing::debug!(kind = ?error.kind(), "the daemon could not read the config");
                None
            }
        }
    }

    pub(super) fn take_idle_limit(&self, config: &Config) {
        let limit_ms = config.idle_limit_ms(Some(DEFAULT_IDLE_MS));
        let before = std::mem::replace(&mut *self.inner.signals.idle_limit_ms.lock(), limit_ms);
        if before != limit_ms {
            for server in self.servers() {
                server.upstream.context.check_servers_soon();
            }
        }
    }
}

/// What an enabled entry says about its connection, with no variable expanded.
pub(super) fn entry_of(config: &Config, name: &str) -> Option<Value> {
    let definition = ServerDefinition::of_entry(config.servers().get(name)?)?.normalized();
    if !definition.is_enabled() {
        return None;
    }
    let keys = STDIO_KEYS.into_iter().chain(HTTP_KEYS).chain(["transport"]);
    let fields: Vec<_> = keys.map(|key| definition.fields().get(key)).collect();
    let sandbox = definition.guards().ok().map(|guards| guards.sandbox);
    Some(json!([fields, sandbox, definition.sharing().ok()]))
}
