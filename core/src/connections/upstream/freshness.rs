//! Lists a server's tools again when they have changed, have expired, or could not be listed.

use std::sync::Arc;
use std::time::Duration;

use super::{ConnectionState, LiveConnection, RETRY_BACKOFF, Upstream};
use crate::base::sync::OnDrop;
use crate::connections::context::Purpose;
use crate::connections::{RuntimeEvent, ServerCatalog};
use crate::{Error, ErrorKind, Result};

/// Many servers give a `ttlMs` of 0, which would have each request list the tools anew.
pub(super) const MIN_TTL_MS: u64 = 1000;
/// Clients keep a list until they hear of a change, so an expired one is also checked unasked.
const MIN_POLL_INTERVAL_MS: u64 = 30_000;

/// When the tools are to be listed again.
#[derive(Default)]
pub(super) struct Freshness {
    /// From then on, a caller does not get the known list.
    expires_ms: Option<u64>,
    /// Then they are listed in the background.
    pub(super) poll_ms: Option<u64>,
    /// How many listings in a row have failed or were given up.
    failures: u32,
}

impl Freshness {
    /// For a list that has just arrived.
    pub(super) fn new(catalog: &ServerCatalog, now_ms: u64) -> Self {
        let Some(ttl_ms) = catalog.ttl_ms else {
            return Self::default();
        };
        let mut freshness = Self {
            expires_ms: Some(now_ms.saturating_add(ttl_ms.max(MIN_TTL_MS))),
            ..Self::default()
        };
        if !catalog
            .capabilities
            .tools
            .is_some_and(|tools| tools.list_changed)
        {
            freshness.poll_ms = Some(now_ms.saturating_add(ttl_ms.max(MIN_POLL_INTERVAL_MS)));
        }
        freshness
    }
}

impl Upstream {
    /// The catalog as it was last listed, which may be out of date.
    pub(crate) fn known_catalog(&self) -> Option<Arc<ServerCatalog>> {
        self.state.lock().catalog.clone()
    }

    /// Whether the server itself has listed the known tools, and has announced no change since.
    pub(crate) fn has_current_tools(&self) -> bool {
        !self.router.has_stale_tools() && !self.is_unconfirmed()
    }

    fn fresh_catalog(&self) -> Option<Arc<ServerCatalog>> {
        if self.is_unconfirmed() {
            return None;
        }
        self.unexpired_catalog()
    }

    pub(super) fn unexpired_catalog(&self) -> Option<Arc<ServerCatalog>> {
        let state = self.state.lock();
        let expires_ms = state.freshness.expires_ms;
        if self.router.has_stale_tools() || expires_ms.is_some_and(|at| self.context.now() >= at) {
            return None;
        }
        state.catalog.clone()
    }

    /// The current catalog. The server is asked only if that is unknown or out of date.
    pub(crate) async fn catalog(self: &Arc<Self>) -> Result<Arc<ServerCatalog>> {
        let _listing = self.listing_tools.lock().await;
        if let Some(catalog) = self.fresh_catalog() {
            return Ok(catalog);
        }
        // A new connection lists the tools by itself.
        let connection = self.connection().await?;
        let listed = match self.context.purpose {
            Purpose::Probe => self.known_catalog(),
            Purpose::Calls | Purpose::SharedCalls => self.fresh_catalog(),
        };
        match listed {
            Some(catalog) => Ok(catalog),
            None => self.list_tools_again(&connection).await,
        }
    }

    pub(crate) async fn list_tools_again(
        &self,
        connection: &LiveConnection,
    ) -> Result<Arc<ServerCatalog>> {
        // The server's own notification has reached the clients, unless they then got an old list.
        let has_failed = self.state.lock().freshness.failures > 0;
        let is_announced = self.router.has_stale_tools() && !has_failed;
        let retry_later = OnDrop::new(|| self.schedule_retry());
        let listed = self.read_catalog(connection).await;
        let catalog = listed.map_err(|error| self.explain(error))?;
        retry_later.disarm();

        let mut state = self.state.lock();
        state.freshness = Freshness::new(&catalog, self.context.now());
        self.context.check_servers_soon();
        if state.catalog.as_ref() == Some(&catalog) {
            return Ok(catalog);
        }
        let previous = state.catalog.replace(catalog.clone());
        drop(state);
        self.publish_catalog(previous.as_deref(), &catalog);
        if !is_announced {
            self.context.announce(RuntimeEvent::ListChanged("tools"));
        }
        Ok(catalog)
    }

    fn schedule_retry(&self) {
        self.router.mark_tools_stale();
        let freshness = &mut self.state.lock().freshness;
        let pause_ms = RETRY_BACKOFF.pause(freshness.failures).as_millis() as u64;
        freshness.poll_ms = Some(self.context.now() + pause_ms);
        freshness.failures = freshness.failures.saturating_add(1);
        self.context.check_servers_soon();
    }

    /// Has the routes rebuilt, and reports the tools that were repaired or left out.
    pub(super) fn publish_catalog(&self, previous: Option<&ServerCatalog>, new: &ServerCatalog) {
        self.context.mark_catalog_changed();
        if previous.is_some_and(|previous| previous.warnings == new.warnings) {
            return;
        }
        let server = self.server();
        for remark in server.remarks_on(&new.warnings) {
            let warning = format!("{}: {remark}", server.name);
            self.context.announce(RuntimeEvent::Warning(warning));
        }
    }

    /// Lists the tools in the background, if that is due and the server is connected.
    pub(crate) fn poll_tools_if_due(self: &Arc<Self>) {
        let mut state = self.state.lock();
        let is_due = state
            .freshness
            .poll_ms
            .is_some_and(|at| self.context.now() >= at);
        if !is_due || !matches!(state.connection, ConnectionState::Open(_)) {
            return;
        }
        state.freshness.poll_ms = None;
        drop(state);
        let upstream = self.clone();
        self.context.background.start(async move {
            if let Err(error) = upstream.catalog().await {
                let server = &upstream.server().name;
                tracing::warn!(server, kind = ?error.kind(), "could not list the tools again");
            }
        });
    }

    /// Like [`Self::listed_catalog`], but waits only until `wait` after the server began to connect. If
    /// the server is late or fails, its last catalog is used.
    pub(crate) async fn catalog_within(
        self: &Arc<Self>,
        wait: Duration,
    ) -> Result<Arc<ServerCatalog>> {
        let remaining = wait.saturating_sub(self.time_spent_opening());
        let clock = &self.context.ports.clock;
        let error = match clock.timeout(remaining, self.listed_catalog()).await {
            Some(Ok(catalog)) => return Ok(catalog),
            Some(Err(error)) => error,
            None => Error::new(ErrorKind::Timeout, "It is still starting."),
        };
        let mut state = self.state.lock();
        state.was_left_out = true;
        self.context.check_servers_soon();
        state.catalog.clone().ok_or(error)
    }

    fn time_spent_opening(&self) -> Duration {
        match self.state.lock().connection {
            ConnectionState::Opening { since_ms, .. } => {
                Duration::from_millis(self.context.now().saturating_sub(since_ms))
            }
            _ => Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{World, options, pass};

    #[tokio::test(start_paused = true)]
    async fn a_list_is_kept_for_its_ttl_and_then_read_again() {
        let world = World::with_servers(json!({"s": {"command": "x"}}));
        let server = world.servers.add("x", &["old"]);
        let runtime = world.mcp().runtime(options(json!({}))).await.unwrap();
        let upstream = runtime.upstream("s").unwrap();
        let listed = upstream.catalog().await.unwrap();
        let with_ttl = ServerCatalog {
            greeting: listed.greeting.clone(),
            tools: Vec::new(),
            blocked_tools: Vec::new(),
            warnings: Vec::new(),
            ttl_ms: Some(2000),
            ..*listed
        };
        upstream.state.lock().freshness = Freshness::new(&with_ttl, upstream.context.now());
        server.lock().tools[0]["name"] = "new".into();

        pass(1900).await;
        assert_eq!(upstream.catalog().await.unwrap().tools[0].name, "old");
        pass(200).await;
        assert_eq!(upstream.catalog().await.unwrap().tools[0].name, "new");
    }
}
