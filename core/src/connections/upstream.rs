//! One server's connection: opened on demand, shared, and paused after a failure.

mod attach;
mod connect;
mod daily_check;
mod deadlines;
mod freshness;
mod health;
mod in_daemon;
mod isolation;
mod last_lists;
mod live_connection;
mod stored;
mod stored_format;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};

pub(super) use self::attach::SharedDefinition;
use self::connect::{Failed, Opened};
use self::freshness::Freshness;
use self::last_lists::LastLists;
pub(super) use self::live_connection::LiveConnection;
use self::stored::StoredLists;
use super::call_router::CallRouter;
use super::subscriptions::Subscriptions;
use super::turns::Turns;
use super::{Context, RuntimeEvent, ServerCatalog};
use crate::auth::Tokens;
use crate::base::backoff::Backoff;
use crate::base::sync::Guarded;
use crate::definition::ResolvedServer;
use crate::{Error, ErrorKind, Result};

const RETRY_BACKOFF: Backoff = Backoff {
    first: Duration::from_secs(1),
    longest: Duration::from_secs(60),
};

pub(super) type Connection = Arc<LiveConnection>;

/// One attempt to connect, which any number of callers can await.
type Attempt = Shared<BoxFuture<'static, Result<Opened, Failed>>>;

/// Whether servers are told that their MCP Apps can be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Whether only a new login can help, so that the passing of time is no reason to retry.
    lacks_login: bool,
    /// A caller then runs the secret's command again at once. Only our own retries keep the pause.
    lacks_secret: bool,
}

#[derive(Default)]
struct State {
    connection: ConnectionState,
    /// Outlives an idle or crashed connection, so that listing tools starts nothing.
    catalog: Option<Arc<ServerCatalog>>,
    /// Whether the catalog comes from the store, and the server has not listed it since.
    is_unconfirmed: bool,
    failures: Option<Failures>,
    /// Whether a list went out without this server, so that its arrival has to be announced.
    was_left_out: bool,
    freshness: Freshness,
    /// How many connections in a row have ended soon after they were opened.
    crashes: u32,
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
        self.is_unconfirmed = false;
        if self.catalog == catalog {
            return false;
        }
        let previous = std::mem::replace(&mut self.catalog, catalog);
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
    listing_tools: Mutex<()>,
    last_lists: Guarded<LastLists>,
    stored: StoredLists,
    /// Held by the server's process, so that a new one waits for the old one to end.
    process_lock: Arc<Mutex<()>>,
    /// Held while a server that seems hung is pinged.
    pinging: Arc<Mutex<()>>,
    turns: Turns,
    /// The instances for clients with other roots. Only a server's first instance has any.
    extra_instances: Guarded<Vec<Arc<Self>>>,
    is_attached: AtomicBool,
    /// Whether the server was removed, replaced or closed. It never connects again.
    is_retired: watch::Sender<bool>,
}

impl Upstream {
    pub(super) fn new(
        context: &Arc<Context>,
        server: ResolvedServer,
        app_support: AppSupport,
    ) -> Arc<Self> {
        let router = CallRouter::new(context.clone(), server.name.clone());
        let process_lock = context.process_lock(&server.name);
        Self::with_router(router, Arc::new(server), app_support, process_lock)
    }

    fn with_router(
        router: Arc<CallRouter>,
        server: Arc<ResolvedServer>,
        app_support: AppSupport,
        process_lock: Arc<Mutex<()>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            context: router.context.clone(),
            router,
            app_support,
            tokens: Guarded::default(),
            subscriptions: Subscriptions::default(),
            server: Guarded::new(server),
            state: Guarded::default(),
            listing_tools: Mutex::default(),
            last_lists: Guarded::default(),
            stored: StoredLists::default(),
            process_lock,
            pinging: Arc::default(),
            turns: Turns::default(),
            extra_instances: Guarded::default(),
            is_attached: AtomicBool::new(false),
            is_retired: watch::Sender::new(false),
        })
    }

    /// The server's current definition.
    pub(crate) fn server(&self) -> Arc<ResolvedServer> {
        self.server.lock().clone()
    }

    /// Takes a definition that needs no new connection.
    pub(super) fn redefine(self: &Arc<Self>, mut server: ResolvedServer) {
        server.keep_command_outputs_of(&self.server());
        self.detach_if_changed(&server);
        let server = Arc::new(server);
        for instance in self.instances() {
            let previous = std::mem::replace(&mut *instance.server.lock(), server.clone());
            if previous.pin() != server.pin() {
                instance.router.mark_tools_stale();
            }
            instance.end_pause();
        }
    }

    /// Lets a failed server be tried again at once.
    pub(super) fn end_pause(&self) {
        let mut state = self.state.lock();
        if let ConnectionState::Paused { until_ms } = &mut state.connection {
            *until_ms = 0;
        }
        if let Some(failures) = &mut state.failures {
            failures.lacks_login = false;
        }
        self.context.check_servers_soon();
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
                    if self.context.now() < *until_ms
                        && !failures.lacks_secret
                        && !self.awaits_login(&failures.last) =>
                {
                    return Err(failures.last.clone());
                }
                _ if self.is_retired() => return Err(retired()),
                (ConnectionState::Opening { attempt, .. }, _) => attempt.clone(),
                _ => self.start_attempt(&mut state),
            }
        };
        self.finish_attempt(attempt).await
    }

    fn start_attempt(self: &Arc<Self>, state: &mut State) -> Attempt {
        let mut pause = Duration::ZERO;
        if let ConnectionState::Open(ended) = &state.connection {
            let lifetime_ms = self.context.now().saturating_sub(ended.opened_ms);
            pause = state.record_end(lifetime_ms);
        }
        let attempt = self.clone().open(pause).boxed().shared();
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

    async fn finish_attempt(self: &Arc<Self>, attempt: Attempt) -> Result<Connection> {
        let outcome = attempt.clone().await;
        self.record_outcome(&attempt, &outcome);
        match outcome {
            Ok(opened) => Ok(opened.connection),
            Err(failed) => Err(failed.error),
        }
    }

    /// Everyone who awaited the attempt calls this. Only the first call has an effect.
    fn record_outcome(self: &Arc<Self>, attempt: &Attempt, outcome: &Result<Opened, Failed>) {
        let state = self.state.lock();
        if !state.is_running(attempt) {
            return;
        }
        self.router.mark_used();
        self.context.check_servers_soon();
        let lists_changed = match outcome {
            Ok(opened) => self.record_success(state, opened),
            Err(failed) => self.record_failure(state, failed),
        };
        if lists_changed {
            self.context.announce_every_list();
        }
        if let Ok(opened) = outcome {
            self.check_kept_lists(&opened.connection);
        }
    }

    /// Returns whether clients hold a list that is now out of date.
    fn record_success(&self, mut state: MutexGuard<'_, State>, opened: &Opened) -> bool {
        let previous = state.catalog.clone();
        let lists_changed = state.replace_catalog(Some(opened.catalog.clone()));
        state.connection = ConnectionState::Open(opened.connection.clone());
        state.freshness = Freshness::new(&opened.catalog, self.context.now());
        state.failures = None;
        drop(state);

        self.router.mark_responsive();
        if previous.as_ref() != Some(&opened.catalog) {
            self.publish_catalog(previous.as_deref(), &opened.catalog);
        }
        lists_changed
    }

    /// Returns whether clients hold a list that is now out of date.
    fn record_failure(&self, mut state: MutexGuard<'_, State>, failed: &Failed) -> bool {
        let server = self.server();
        let error = &failed.error;
        let lists_changed = state.replace_catalog(None);
        state.was_left_out |= lists_changed;
        let earlier = state.failures.take();
        let earlier_count = earlier.as_ref().map_or(0, |failures| failures.count);
        // Looking for a login asks no server, and a new login should count at once.
        let pause_ms = if failed.lacks_login {
            0
        } else {
            RETRY_BACKOFF.pause(earlier_count).as_millis() as u64
        };
        state.connection = ConnectionState::Paused {
            until_ms: self.context.now() + pause_ms,
        };
        state.failures = Some(Failures {
            last: error.clone(),
            count: earlier_count.saturating_add(1),
            lacks_login: failed.lacks_login,
            lacks_secret: failed.lacks_secret,
        });
        drop(state);
        if failed.lacks_login {
            self.context.login_missed.notify_one();
        }

        tracing::debug!(
            server = server.name,
            pause_ms,
            "pausing before the next attempt"
        );
        if lists_changed {
            self.context.mark_catalog_changed();
        }
        if earlier.is_none_or(|failures| failures.last.kind() != error.kind()) {
            let warning = format!("{}: {}", server.name, error.with_advice());
            self.context.announce(RuntimeEvent::Warning(warning));
        }
        lists_changed
    }

    /// Whether a login may have ended this failure, so that a caller need not wait out the pause.
    fn awaits_login(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Unauthorized && self.server().oauth.is_some()
    }

    /// Whether the server is connected, and nobody has needed it for that long.
    pub(super) fn is_idle_for(&self, idle_ms: u64) -> bool {
        self.router.is_idle_for(idle_ms)
            && self.subscriptions.is_empty()
            && self.current_connection().is_some()
    }

    /// Why a server that has failed is not running.
    pub(super) fn last_failure(&self) -> Error {
        if let Some(failures) = &self.state.lock().failures {
            return failures.last.clone();
        }
        self.explain(Error::new(ErrorKind::Unavailable, "It has ended."))
    }

    /// The connection, if there is one. It starts nothing.
    pub(super) fn current_connection(&self) -> Option<Connection> {
        match &self.state.lock().connection {
            ConnectionState::Open(connection) => Some(connection.clone()),
            _ => None,
        }
    }

    /// Lets go of the connection, which ends with its last call. The next use opens another.
    pub(super) fn disconnect(&self) {
        let previous = std::mem::take(&mut self.state.lock().connection);
        // An attempt holds this server, so it is dropped only after the state is unlocked.
        drop(previous);
        self.context.check_servers_soon();
    }

    fn is_opening(&self) -> bool {
        matches!(
            self.state.lock().connection,
            ConnectionState::Opening { .. }
        )
    }

    /// Whether the server is not connected, and has not failed either.
    fn is_stopped(&self) -> bool {
        matches!(self.state.lock().connection, ConnectionState::Closed)
    }

    pub(super) fn is_retired(&self) -> bool {
        *self.is_retired.borrow()
    }

    /// Like [`Self::disconnect`], for every instance and for good. One that is starting ends.
    pub(super) fn retire(&self) {
        self.is_retired.send_replace(true);
        self.disconnect();
        for instance in self.extra_instances.lock().iter() {
            instance.retire();
        }
    }

    /// Ends this instance now, with its calls, and also if it is still starting.
    pub(super) async fn close(&self) {
        self.is_retired.send_replace(true);
        let previous = std::mem::take(&mut self.state.lock().connection);
        let connection = match previous {
            ConnectionState::Open(connection) => connection,
            // The attempt sees that the server is retired, and drops what it has started.
            ConnectionState::Opening { attempt, .. } => match attempt.await {
                Ok(opened) => opened.connection,
                Err(_) => return,
            },
            _ => return,
        };
        tracing::info!(server = self.server().name, "closing the connection");
        connection.close().await;
    }
}

fn retired() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "The connection was closed, or the server's definition has just changed.",
    )
}
