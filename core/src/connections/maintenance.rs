//! A runtime's work between calls: following the config, retrying servers, and stopping idle ones.

use std::sync::Arc;

use super::{Runtime, RuntimeEvent, ServerSet};
use crate::Result;
use crate::config::Config;

/// How long the servers of a proxy or a daemon may be idle, unless the config says otherwise.
pub(crate) const DEFAULT_IDLE_MS: u64 = 30 * 60 * 1000;

impl Runtime {
    /// Does the work between calls until [`Self::close`]: it follows the configuration, stops
    /// servers that have been idle for `mcp.sessionIdleTtlMs`, and lets a server go on starting
    /// when nobody waits for it.
    ///
    /// Calls work without it, so a short-lived program need not run it.
    pub async fn run(&self) {
        self.run_with_idle_default(None).await;
    }

    /// Like [`Self::run`], with an idle limit for a config that sets none.
    pub(crate) async fn run_with_idle_default(&self, default_idle_ms: Option<u64>) {
        let background = self.context().background.run();
        let servers = || {
            let idle_limit_ms = self.config().idle_limit_ms(default_idle_ms);
            (self.server_set().instances(), idle_limit_ms)
        };
        tokio::select! {
            biased;
            () = self.context().closed() => {}
            () = background => {}
            () = self.watch_config() => {}
            () = self.watch_logins() => {}
            () = self.check_old_catalogs() => {}
            () = self.context().check_forever(servers) => {}
        }
    }

    /// Reads the configuration now, and gives each failed server another try at its next use.
    /// Only a server whose command, URL or login settings changed is reconnected, and its calls in
    /// flight finish first.
    pub async fn reload(&self) -> Result<()> {
        for upstream in self.server_set().instances() {
            upstream.end_pause();
        }
        self.follow_config().await
    }

    /// Like [`Self::reload`], and reconnects every server at its next use.
    pub async fn restart(&self) -> Result<()> {
        tracing::info!("restarting every server");
        for upstream in self.server_set().instances() {
            upstream.router.mark_tools_stale();
            upstream.disconnect();
        }
        self.context().announce_every_list();
        self.reload().await
    }

    /// Reads the configuration, and applies it if it has changed.
    pub(crate) async fn follow_config(&self) -> Result<()> {
        let config = self.inner.mcp.config().await?;
        let missing_files = &self.inner.missing_files;
        if !missing_files.are_awaited(&self.config(), &config).await? {
            self.apply_config(config);
        }
        Ok(())
    }

    fn apply_config(&self, config: Config) {
        let context = self.context();
        let mut loaded = self.inner.loaded.lock();
        let is_same = loaded.config.snapshot.revision == config.snapshot.revision
            && loaded.config.variables.equals(&config.variables);
        if is_same || *self.context().is_closed.borrow() {
            // A `.env` file may have come or gone without changing any variable.
            loaded.config = Arc::new(config);
            return;
        }

        let servers = config.enabled_servers_for(&self.inner.options);
        let mut warnings = Vec::new();
        for (_, server) in &servers {
            if let Err(error) = server {
                warnings.push(error.to_string());
            }
        }
        let old = loaded.servers.clone();
        // These are taken first, since the update gives kept servers their new definitions.
        let old_definitions: Vec<_> = old.upstreams().map(|upstream| upstream.server()).collect();
        let new = Arc::new(old.updated(context, &config, servers));
        loaded.config = Arc::new(config);
        loaded.servers = new.clone();
        drop(loaded);

        let new_definitions: Vec<_> = new.upstreams().map(|upstream| upstream.server()).collect();
        let retired = retire_replaced(&old, &new);
        tracing::info!(
            servers = new_definitions.len(),
            retired,
            "reloaded the config"
        );
        context.mark_catalog_changed();
        context.check_servers_soon();
        // The old routes would keep the retired servers in memory.
        self.tool_routes();
        for warning in warnings {
            context.announce(RuntimeEvent::Warning(warning));
        }
        if retired > 0 || old_definitions != new_definitions {
            context.announce_every_list();
        }
    }
}

/// Retires the servers that the new set has not taken over, and returns their number.
fn retire_replaced(old: &ServerSet, new: &ServerSet) -> usize {
    let mut retired = 0;
    for upstream in old.upstreams() {
        match new.upstream(&upstream.server().name) {
            Some(kept) if Arc::ptr_eq(kept, upstream) => continue,
            Some(replacement) => replacement.keep_subscriptions_of(upstream),
            None => {}
        }
        upstream.retire();
        retired += 1;
    }
    retired
}
