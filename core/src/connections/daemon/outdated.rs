//! Follows the config, to stop the servers whose entries no caller can have any more.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::Daemon;
use crate::Result;
use crate::config::Config;
use crate::connections::maintenance::DEFAULT_IDLE_MS;
use crate::connections::watching::{POLL_INTERVAL, config_files};
use crate::definition::ServerDefinition;
use crate::definition::keys::{HTTP_KEYS, STDIO_KEYS};
use crate::definition::template::references_in;

impl Daemon {
    /// It never returns.
    pub(super) async fn watch_config(&self) {
        let ports = &self.inner.mcp.ports;
        loop {
            // The watch starts before the read, so that no edit falls between them.
            let files = config_files(ports);
            let change = match &files {
                Some(files) => ports.host.watch_files(files).await,
                None => None,
            };
            self.follow_config().await;
            let grace = self.inner.missing_files.remaining_grace(ports);
            let awaits_file = grace.is_some_and(|grace| !grace.is_zero());
            if let Some(change) = change
                && config_files(ports) == files
                && !awaits_file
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
    ///
    /// Gives the last good config, once those servers have ended.
    pub(super) async fn follow_config(&self) -> Arc<Config> {
        let mut config = self.inner.config.lock().await;
        // A server that starts during the read may have a newer entry.
        let servers = self.servers();
        if let Err(error) = self.reread(&mut config).await {
            tracing::debug!(kind = ?error.kind(), "the daemon could not read the config");
        }
        self.take_idle_limit(&config);
        for server in servers {
            let is_outdated = entry_of(&config, &server.name()) != server.entry;
            server.is_outdated.store(is_outdated, Ordering::Relaxed);
        }
        self.remove_where(|server| server.is_outdated.load(Ordering::Relaxed) && !server.is_used())
            .await;
        config.clone()
    }

    async fn reread(&self, config: &mut Arc<Config>) -> Result<()> {
        let new = self.inner.mcp.config().await?;
        if !self.inner.missing_files.are_awaited(config, &new).await? {
            *config = Arc::new(new);
        }
        Ok(())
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

/// What an enabled entry says about its connection, and what is stored for its variables.
///
/// No variable is expanded, since each caller may have values of its own.
pub(super) fn entry_of(config: &Config, name: &str) -> Option<Value> {
    let definition = ServerDefinition::of_entry(config.servers().get(name)?)?.normalized();
    if !definition.is_enabled() {
        return None;
    }
    let keys = STDIO_KEYS.into_iter().chain(HTTP_KEYS).chain(["transport"]);
    let fields: Vec<_> = keys.map(|key| definition.fields().get(key)).collect();
    let names: Vec<_> = fields
        .iter()
        .copied()
        .flatten()
        .flat_map(references_in)
        .collect();
    let variables = config.variables.digest_of_stored(&names);
    let sandbox = definition.guards().ok().map(|guards| guards.sandbox);
    Some(json!([
        fields,
        variables,
        sandbox,
        definition.sharing().ok()
    ]))
}
