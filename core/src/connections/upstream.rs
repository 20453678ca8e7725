//! One server's connection: opened on demand, shared, and paused after a failure.

mod connect;

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};

use self::connect::Opened;
use super::call_router::CallRouter;
use super::context::Purpose;
use super::subscriptions::Subscriptions;
use super::{Context, RuntimeEvent, ServerCatalog};
use crate::auth::Tokens;
use crate::base::backoff::Backoff;
use crate::base::sync::{Guarded, OnDrop};
use crate::definition::ResolvedServer;
use crate::ports::McpConnection;
use crate::{Error, ErrorKind, Result};

const RECONNECT_BACKOFF: Backoff = Backoff {
    first: Duration::from_secs(1),
    longest: Duration::from_secs(60),
};

pub(super) type Connection = Arc<dyn McpConnection>;

/// One attempt to connect, which any number of callers can await.
type Attempt = Shared<BoxFuture<'static, Result<Opened>>>;

/// Whether servers are told that their MCP Apps can be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AppSupport {
    Announced,
    Off,
}

#[derive(Default)]
enum ConnectionState {
    #[default]
    Closed,
    Opening {
        attempt: Attempt,
        since_ms: u64,
    },
    Open(Connection),
    /// The last attempt failed, and the next is not made before that time.
    Paused {
        until_ms: u64,
    },
}

/// The attempts that have failed since the last one that worked.
struct Failures {
    last: Error,
    count: u32,
}

#[derive(Default)]
struct State {
    connection: ConnectionState,
    /// Outlives an idle or crashed connection, so that listing tools starts nothing.
    catalog: Option<Arc<ServerCatalog>>,
    failures: Option<Failures>,
    /// Whether a list went out without this server, so that its arrival has to be announced.
    was_left_out: bool,
    /// Whether the server was removed, replaced or closed. It never connects again.
    is_retired: bool,
}

impl State {
    fn is_running(&self, attempt: &Attempt) -> bool {
        match &self.connection {
            ConnectionState::Opening {
                attempt: current, ..
            } => current.ptr_eq(attempt),
            _ => false,
        }
    }

    /// Returns whether clients hold a list that is now out of date.
    fn replace_catalog(&mut self, catalog: Option<Arc<ServerCatalog>>) -> bool {
        let previous = std::mem::replace(&mut self.catalog, catalog);
        if previous == self.catalog {
            return false;
        }
        previous.is_some() || std::mem::take(&mut self.was_left_out)
    }
}

/// One server behind a runtime, whether or not it is connected.
pub(crate) struct Upstream {
    pub(super) context: Arc<Context>,
    pub(super) router: Arc<CallRouter>,
    pub(super) app_support: AppSupport,
    /// The OAuth tokens of the latest connection.
    pub(super) tokens: Guarded<Option<Arc<Tokens>>>,
    pub(super) subscriptions: Subscriptions,
    server: Guarded<Arc<ResolvedServer>>,
    state: Guarded<State>,
    /// Held while the tools are listed, so that callers share one listing.
    listing_tools: tokio::sync::Mutex<()>,
}

impl Upstream {
    pub(super) fn new(
        context: &Arc<Context>,
        server: ResolvedServer,
        app_support: AppSupport,
    ) -> Arc<Self> {
        Arc::new(Self {
            context: context.clone(),
            router: CallRouter::new(context.clone(), server.name.clone()),
            app_support,
            tokens: Guarded::default(),
            subscriptions: Subscriptions::default(),
            server: Guarded::new(Arc::new(server)),
            state: Guarded::default(),
            listing_tools: tokio::sync::Mutex::default(),
        })
    }

    /// The server's current definition.
    pub(crate) fn server(&self) -> Arc<ResolvedServer> {
        self.server.lock().clone()
    }

    /// Takes a definition that needs no new connection.
    pub(super) fn redefine(&self, server: ResolvedServer) {
        *self.server.lock() = Arc::new(server);
        self.end_pause();
    }

    /// Lets a failed server be tried again at once.
    pub(super) fn end_pause(&self) {
        if let ConnectionState::Paused { until_ms } = &mut self.state.lock().connection {
            *until_ms = 0;
        }
    }

    /// The catalog as it was last listed, which may be out of date.
    pub(crate) fn known_catalog(&self) -> Option<Arc<ServerCatalog>> {
        self.state.lock().catalog.clone()
    }

    /// The current catalog. The server is asked only if that is unknown or has changed.
    pub(crate) async fn catalog(self: &Arc<Self>) -> Result<Arc<ServerCatalog>> {
        let _listing = self.listing_tools.lock().await;
        if let Some(catalog) = self.known_catalog()
            && !self.router.has_stale_tools()
        {
            return Ok(catalog);
        }
        // A new connection lists the tools by itself.
        let connection = self.connection().await?;
        if let Some(catalog) = self.known_catalog()
            && (!self.router.has_stale_tools() || self.context.purpose == Purpose::Probe)
        {
            return Ok(catalog);
        }
        let stay_stale = OnDrop::new(|| self.router.mark_tools_stale());
        let listed = self.read_catalog(&*connection).await;
        let catalog = listed.map_err(|error| self.explain(error))?;
        stay_stale.disarm();
        self.state.lock().catalog = Some(catalog.clone());
        self.context.mark_catalog_changed();
        Ok(catalog)
    }

    /// Like [`Self::catalog`], but waits only until `wait` after the server began to connect. If
    /// the server is late or fails, its last catalog is used.
    pub(super) async fn catalog_within(
        self: &Arc<Self>,
        wait: Duration,
    ) -> Result<Arc<ServerCatalog>> {
        let remaining = wait.saturating_sub(self.time_spent_opening());
        let clock = &self.context.ports.clock;
        let error = match clock.timeout(remaining, self.catalog()).await {
            Some(Ok(catalog)) => return Ok(catalog),
            Some(Err(error)) => error,
            None => Error::new(ErrorKind::Timeout, "It is still starting."),
        };
        let mut state = self.state.lock();
        state.was_left_out = true;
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

    /// The open connection, or a new one. During a pause it fails with the last attempt's error.
    pub(super) async fn connection(self: &Arc<Self>) -> Result<Connection> {
        let attempt = {
            let mut state = self.state.lock();
            match (&state.connection, &state.failures) {
                (ConnectionState::Open(connection), _) if connection.is_open() => {
                    return Ok(connection.clone());
                }
                (ConnectionState::Paused { until_ms }, Some(failures))
                    if self.context.now() < *until_ms =>
                {
                    return Err(failures.last.clone());
                }
                _ if state.is_retired => return Err(retired()),
                (ConnectionState::Opening { attempt, .. }, _) => attempt.clone(),
                _ => self.start_attempt(&mut state),
            }
        };
        self.finish_attempt(attempt).await
    }

    fn start_attempt(self: &Arc<Self>, state: &mut State) -> Attempt {
        let attempt = self.clone().open().boxed().shared();
        state.connection = ConnectionState::Opening {
            attempt: attempt.clone(),
            since_ms: self.context.now(),
        };
        // The server goes on starting even if this caller stops waiting.
        let upstream = self.clone();
        let in_background = attempt.clone();
        self.context.background.start(async move {
            let outcome = in_background.clone().await;
            upstream.record_outcome(&in_background, &outcome);
        });
        attempt
    }

    async fn finish_attempt(&self, attempt: Attempt) -> Result<Connection> {
        let outcome = attempt.clone().await;
        self.record_outcome(&attempt, &outcome);
        outcome.map(|opened| opened.connection)
    }

    /// Everyone who awaited the attempt calls this. Only the first call has an effect.
    fn record_outcome(&self, attempt: &Attempt, outcome: &Result<Opened>) {
        let mut state = self.state.lock();
        if !state.is_running(attempt) {
            return;
        }
        let earlier = state.failures.take();
        let mut warning = None;
        let lists_changed;
        match outcome {
            Ok(opened) => {
                lists_changed = state.replace_catalog(Some(opened.catalog.clone()));
                state.connection = ConnectionState::Open(opened.connection.clone());
            }
            Err(error) => {
                lists_changed = state.replace_catalog(None);
                state.was_left_out |= lists_changed;
                let earlier_count = earlier.as_ref().map_or(0, |failures| failures.count);
                self.pause(&mut state, error, earlier_count);
                if earlier.is_none_or(|failures| failures.last.kind() != error.kind()) {
                    warning = Some(format!("{}: {}", self.server().name, error.with_advice()));
                }
            }
        }
        drop(state);

        self.router.mark_used();
        self.context.mark_catalog_changed();
        if let Some(warning) = warning {
            self.context.announce(RuntimeEvent::Warning(warning));
        }
        if lists_changed {
            self.context.announce_every_list();
        }
    }

    fn pause(&self, state: &mut State, error: &Error, earlier_failures: u32) {
        let server = self.server();
        // Looking for a login is a local matter, and a new login should count at once.
        let awaits_login = error.kind() == ErrorKind::Unauthorized && server.oauth.is_some();
        let pause_ms = if awaits_login {
            0
        } else {
            RECONNECT_BACKOFF.pause(earlier_failures).as_millis() as u64
        };
        tracing::debug!(
            server = server.name,
            kind = ?error.kind(),
            pause_ms,
            "pausing before the next attempt to connect"
        );
        state.connection = ConnectionState::Paused {
            until_ms: self.context.now() + pause_ms,
        };
        state.failures = Some(Failures {
            last: error.clone(),
            count: earlier_failures.saturating_add(1),
        });
    }

    /// Whether a client waits for this server to come back, and its pause is over.
    pub(super) fn is_due_for_retry(&self) -> bool {
        let state = self.state.lock();
        let can_connect = match &state.connection {
            ConnectionState::Closed => true,
            ConnectionState::Opening { .. } => false,
            ConnectionState::Open(connection) => !connection.is_open(),
            ConnectionState::Paused { until_ms } => self.context.now() >= *until_ms,
        };
        let is_missing_from_lists = state.was_left_out && state.catalog.is_none();
        can_connect && (is_missing_from_lists || !self.subscriptions.is_empty())
    }

    /// Whether the server is connected, and nobody has needed it for that long.
    pub(super) fn is_idle_for(&self, idle_ms: u64) -> bool {
        self.router.is_idle_for(idle_ms)
            && self.subscriptions.is_empty()
            && self.current_connection().is_some()
    }

    /// The connection, if there is one. It starts nothing.
    pub(super) fn current_connection(&self) -> Option<Connection> {
        match &self.state.lock().connection {
            ConnectionState::Open(connection) => Some(connection.clone()),
            _ => None,
        }
    }

    /// Lets go of the connection, which ends with its last call. The next use opens another.
    pub(super) fn disconnect(&self) -> Option<Connection> {
        let previous = std::mem::take(&mut self.state.lock().connection);
        match previous {
            ConnectionState::Open(connection) => Some(connection),
            _ => None,
        }
    }

    /// Like [`Self::disconnect`], but the server never connects again.
    pub(super) fn retire(&self) -> Option<Connection> {
        self.state.lock().is_retired = true;
        self.disconnect()
    }

    /// Ends the connection now, with its calls.
    pub(super) async fn close(&self) {
        if let Some(connection) = self.retire() {
            tracing::info!(server = self.server().name, "closing the connection");
            connection.close().await;
        }
    }
}

fn retired() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "The connection was closed, or the server's definition has just changed.",
    )
}
