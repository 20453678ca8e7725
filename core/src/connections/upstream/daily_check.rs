//! Checks the catalogs that are a day old, in the background and one server at a time.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::future::join_all;

use super::Upstream;
use crate::Result;
use crate::connections::Runtime;

const MAX_AGE_MS: u64 = 24 * 60 * 60 * 1000;
/// How often the ages are looked at, besides after a catalog was read from the store.
/// One timer for the whole day would stand still while a laptop sleeps.
const SEARCH_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// A client's first lists and calls come before any check.
const START_DELAY: Duration = Duration::from_secs(2);

impl Runtime {
    /// From now on, a list of tools may come from a server's stored catalog, and start nothing.
    pub fn use_stored_catalogs(&self) {
        self.context().use_stored_lists();
    }

    /// Starts the servers whose stored catalogs are old, for a program that ends before a check.
    pub(in crate::connections) async fn replace_old_stored_catalogs(&self) {
        let servers = self.server_set();
        let mut replacing = Vec::new();
        for upstream in servers.upstreams() {
            replacing.push(upstream.replace_old_stored_catalog());
        }
        join_all(replacing).await;
    }

    /// Never returns.
    pub(in crate::connections) async fn check_old_catalogs(&self) {
        let context = self.context();
        let clock = &context.ports.clock;
        if !context.uses_stored_lists() {
            return std::future::pending().await;
        }
        loop {
            let restored = context.catalog_restored.notified();
            clock.timeout(SEARCH_INTERVAL, restored).await;
            clock.sleep(START_DELAY).await;
            let servers = self.server_set();
            for upstream in servers.upstreams() {
                if upstream.has_old_catalog()
                    && let Err(error) = upstream.check_catalog().await
                {
                    let server = &upstream.server().name;
                    tracing::warn!(server, kind = ?error.kind(), "could not check an old catalog");
                }
            }
        }
    }
}

impl Upstream {
    fn has_old_catalog(&self) -> bool {
        let checked_ms = self.stored.checked_ms.load(Ordering::Relaxed);
        self.known_catalog().is_some()
            && self.context.now().saturating_sub(checked_ms) >= MAX_AGE_MS
    }

    async fn replace_old_stored_catalog(self: &Arc<Self>) {
        self.restore_lists().await;
        if self.is_unconfirmed()
            && self.has_old_catalog()
            && let Err(error) = self.catalog().await
        {
            let server = &self.server().name;
            tracing::debug!(server, kind = ?error.kind(), "could not replace an old catalog");
        }
    }

    /// Lists everything again. A server that is started for this alone is stopped afterwards.
    async fn check_catalog(self: &Arc<Self>) -> Result<()> {
        tracing::debug!(server = self.server().name, "found an old catalog");
        if let Some(connection) = self.current_connection()
            && connection.is_open()
        {
            self.check_kept_lists(&connection);
            let _listing = self.listing_tools.lock().await;
            self.list_tools_again(&connection).await?;
            return Ok(());
        }
        // A password manager may ask its user, who should not be asked for a server nobody uses.
        if !self.server().secret_commands().is_empty() {
            return Ok(());
        }
        let calls_before = self.router.call_count();
        // A new connection checks every list by itself.
        self.connection().await?;
        if self.router.call_count() == calls_before && self.is_idle_for(0) {
            self.release().await;
            self.disconnect();
            self.wait_for_old_process(&self.server()).await;
        }
        Ok(())
    }
}
