//! Keeps a runtime in step with the configuration, retries what failed and stops what is idle.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;

use super::{Runtime, Update};
use crate::Result;

const TICK: Duration = Duration::from_millis(500);

impl Runtime {
    /// Does the work between calls until [`Self::close`]: it follows the configuration, stops servers that have been
    /// idle for `mcp.sessionIdleTtlMs`, and lets a server go on starting when nobody waits for it.
    ///
    /// Calls work without it, so a short-lived program need not run it.
    pub async fn run(&self) {
        self.run_with_idle_default(None).await;
    }

    pub(crate) async fn run_with_idle_default(&self, default_idle_ms: Option<u64>) {
        let (context, mut closed) = (self.context(), self.0.closed.subscribe());
        let background = context.background.run();
        let ticks = async {
            let mut last_complaint = None;
            loop {
                context.ports.clock.sleep(TICK).await;
                let complaint = self
                    .follow_config()
                    .await
                    .err()
                    .map(|error| format!("The last good config stays in use. {error}"));
                if let Some(new) = complaint
                    .as_ref()
                    .filter(|new| last_complaint.as_ref() != Some(*new))
                {
                    context.announce(Update::Trouble(new.clone()));
                }
                last_complaint = complaint;
                self.retry_and_stop_idle(default_idle_ms);
            }
        };
        tokio::select! {
            biased;
            _ = closed.wait_for(|closed| *closed).map(drop) => {}
            () = background => {}
            () = ticks => {}
        }
    }

    /// Reads the configuration now, and gives each failed server another try at its next use. Only a server whose
    /// command, URL or login settings changed is reconnected, and its calls in flight finish first.
    pub async fn reload(&self) -> Result<()> {
        self.server_set()
            .upstreams()
            .for_each(|upstream| upstream.resume());
        self.follow_config().await
    }

    /// Like [`Self::reload`], and reconnects every server at its next use.
    pub async fn restart(&self) -> Result<()> {
        for upstream in self.server_set().upstreams() {
            upstream
                .router
                .has_stale_tools
                .store(true, Ordering::Relaxed);
            upstream.disconnect();
        }
        self.context().announce_every_list();
        self.reload().await
    }

    pub(crate) async fn follow_config(&self) -> Result<()> {
        let config = self.0.mcp.config().await?;
        let mut state = self.0.state.lock();
        let (known, old) = state.clone();
        if *self.0.closed.borrow()
            || (known.snapshot.revision == config.snapshot.revision
                && known.variables.equals(&config.variables))
        {
            return Ok(());
        }
        let servers = config.enabled_servers(&self.0.options.servers);
        let broken: Vec<_> = servers
            .iter()
            .filter_map(|(_, server)| Some(server.as_ref().err()?.to_string()))
            .collect();
        let before: Vec<_> = old.upstreams().map(|upstream| upstream.server()).collect();
        let new = Arc::new(old.succeeded_by(self.context(), servers, config.has_apps()));
        *state = (config.into(), new.clone());
        drop(state);
        let mut is_changed = !before
            .into_iter()
            .eq(new.upstreams().map(|upstream| upstream.server()));
        for upstream in old.upstreams() {
            let successor = new
                .0
                .get(&upstream.server().name)
                .and_then(|member| member.upstream.as_ref().ok());
            if successor.is_none_or(|successor| !Arc::ptr_eq(successor, upstream)) {
                upstream.retire();
                successor.inspect(|successor| {
                    *successor.subscriptions.lock() = upstream.subscriptions.lock().clone()
                });
                is_changed = true;
            }
        }
        self.context().generation.fetch_add(1, Ordering::Relaxed);
        // The old table holds on to the retired servers.
        self.table();
        broken
            .into_iter()
            .for_each(|fault| self.context().announce(Update::Trouble(fault)));
        if is_changed {
            self.context().announce_every_list();
        }
        Ok(())
    }

    fn retry_and_stop_idle(&self, default_idle_ms: Option<u64>) {
        let configured = self
            .config()
            .setting("/sessionIdleTtlMs")
            .as_f64()
            .map(|idle| idle as u64);
        let idle_ms = configured.or(default_idle_ms).filter(|idle| *idle > 0);
        for upstream in self.server_set().upstreams() {
            if upstream.is_due_for_retry() {
                let upstream = upstream.clone();
                self.context()
                    .background
                    .start(async move { drop(upstream.connection().await) });
            } else if idle_ms.is_some_and(|idle_ms| upstream.is_idle_for(idle_ms)) {
                upstream.disconnect();
            }
        }
    }
}
