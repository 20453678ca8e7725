//! One server's connection: opened on demand, shared, and paused after a failure.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use serde_json::json;

use super::call_router::CallRouter;
use super::{APP_MIME_TYPE, Context, Offer, Update};
use crate::auth::Tokens;
use crate::base::sync::{Guarded, OnDrop};
use crate::definition::ResolvedServer;
use crate::ports::{Introduction, McpConnection, Request, TimeoutKind};
use crate::{Error, ErrorKind, RawObject, Result};

const FIRST_PAUSE_MS: u64 = 1000;
const LONGEST_PAUSE_MS: u64 = 60_000;

type Connection = Arc<dyn McpConnection>;
type Attempt = Shared<BoxFuture<'static, Result<(Connection, Arc<Offer>)>>>;

#[derive(Default)]
enum Link {
    #[default]
    Closed,
    Opening {
        attempt: Attempt,
        since_ms: u64,
    },
    Open(Connection),
    Paused {
        until_ms: u64,
    },
}

#[derive(Default)]
struct State {
    link: Link,
    /// Outlives an idle or crashed connection, so that listing tools starts nothing.
    offer: Option<Arc<Offer>>,
    /// The last failure and how many there were in a row.
    failure: Option<(Error, u32)>,
    /// Whether a list went out without this server, so that its arrival has to be announced.
    was_missed: bool,
    is_retired: bool,
}

pub(crate) struct Upstream {
    pub(super) context: Arc<Context>,
    pub(super) router: Arc<CallRouter>,
    server: Guarded<Arc<ResolvedServer>>,
    pub(super) has_apps: bool,
    state: Guarded<State>,
    relisting: tokio::sync::Mutex<()>,
    /// Those of the latest connection, under OAuth.
    pub(super) tokens: Guarded<Option<Arc<Tokens>>>,
    /// Keeps the changes of subscriptions in order.
    pub(super) subscribing: tokio::sync::Mutex<()>,
    /// How many clients follow each resource.
    pub(super) subscriptions: Guarded<HashMap<String, usize>>,
}

impl Upstream {
    pub(crate) fn new(context: &Arc<Context>, server: ResolvedServer, has_apps: bool) -> Arc<Self> {
        let router = CallRouter::new(context.clone(), server.name.clone());
        let (state, relisting, tokens, subscribing, subscriptions) = Default::default();
        Arc::new(Self {
            context: context.clone(),
            router,
            server: Guarded::new(server.into()),
            has_apps,
            state,
            relisting,
            tokens,
            subscribing,
            subscriptions,
        })
    }

    pub(crate) fn server(&self) -> Arc<ResolvedServer> {
        self.server.lock().clone()
    }

    /// Takes settings that need no new connection.
    pub(super) fn redefine(&self, server: ResolvedServer) {
        *self.server.lock() = server.into();
        self.resume();
    }

    /// Ends a pause.
    pub(super) fn resume(&self) {
        if let Link::Paused { until_ms } = &mut self.state.lock().link {
            *until_ms = 0;
        }
    }

    pub(crate) fn known_offer(&self) -> Option<Arc<Offer>> {
        self.state.lock().offer.clone()
    }

    /// What the server offers now. It is asked only if that is unknown or has changed.
    pub(crate) async fn offer(self: &Arc<Self>) -> Result<Arc<Offer>> {
        let (stale, _turn) = (&self.router.has_stale_tools, self.relisting.lock().await);
        if let Some(offer) = self
            .known_offer()
            .filter(|_| !stale.load(Ordering::Relaxed))
        {
            return Ok(offer);
        }
        let connection = self.connection().await?;
        if let Some(offer) = self
            .known_offer()
            .filter(|_| !stale.load(Ordering::Relaxed) || !self.context.wants_updates)
        {
            return Ok(offer);
        }
        let still_stale = OnDrop::new(|| stale.store(true, Ordering::Relaxed));
        let offer = self
            .read_offer(&*connection)
            .await
            .map_err(|error| self.explain(error))?;
        still_stale.disarm();
        self.state.lock().offer = Some(offer.clone());
        self.context.generation.fetch_add(1, Ordering::Relaxed);
        Ok(offer)
    }

    /// Like [`Self::offer`], but a server gets no more than `wait` from the start of its connection.
    pub(crate) async fn offer_within(
        self: &Arc<Self>,
        wait: Option<Duration>,
    ) -> Result<Arc<Offer>> {
        let Some(wait) = wait else {
            return self.offer().await;
        };
        let waited = match self.state.lock().link {
            Link::Opening { since_ms, .. } => {
                Duration::from_millis(self.context.now().saturating_sub(since_ms))
            }
            _ => Duration::ZERO,
        };
        let outcome = self
            .context
            .ports
            .clock
            .timeout(wait.saturating_sub(waited), self.offer())
            .await;
        let mut state = self.state.lock();
        state.was_missed |= !matches!(outcome, Some(Ok(_)));
        let outcome =
            outcome.unwrap_or_else(|| Err(Error::new(ErrorKind::Timeout, "It is still starting.")));
        outcome.or_else(|error| state.offer.clone().ok_or(error))
    }

    pub(super) async fn connection(self: &Arc<Self>) -> Result<Connection> {
        let (attempt, is_new) = {
            let (mut state, now) = (self.state.lock(), self.context.now());
            match (&state.link, &state.failure) {
                (Link::Open(connection), _) if connection.is_open() => {
                    return Ok(connection.clone());
                }
                (Link::Paused { until_ms }, Some((error, _))) if now < *until_ms => {
                    return Err(error.clone());
                }
                _ if state.is_retired => return Err(closed()),
                (Link::Opening { attempt, .. }, _) => (attempt.clone(), false),
                _ => {
                    let attempt = self.clone().open().boxed().shared();
                    state.link = Link::Opening {
                        attempt: attempt.clone(),
                        since_ms: now,
                    };
                    (attempt, true)
                }
            }
        };
        if is_new {
            // The server goes on starting even if this caller stops waiting.
            self.context
                .background
                .start(self.clone().settle(attempt.clone()).map(drop));
        }
        self.clone().settle(attempt).await
    }

    /// Whoever first sees the attempt end records its outcome.
    async fn settle(self: Arc<Self>, attempt: Attempt) -> Result<Connection> {
        let outcome = attempt.clone().await;
        let mut state = self.state.lock();
        if !matches!(&state.link, Link::Opening { attempt: current, .. } if current.ptr_eq(&attempt))
        {
            return outcome.map(|(connection, _)| connection);
        }
        let previous = std::mem::replace(
            &mut state.offer,
            outcome.as_ref().ok().map(|(_, offer)| offer.clone()),
        );
        let is_news = previous != state.offer
            && (previous.is_some() || std::mem::take(&mut state.was_missed));
        let last_failure = state.failure.take();
        state.link = match &outcome {
            Ok((connection, _)) => Link::Open(connection.clone()),
            Err(error) => {
                let failures = last_failure.as_ref().map_or(0, |(_, count)| *count);
                state.failure = Some((error.clone(), failures + 1));
                state.was_missed |= is_news;
                // Whether a login has happened is looked up locally, and should count at once.
                let awaits_login =
                    error.kind() == ErrorKind::Unauthorized && self.server().oauth.is_some();
                let pause = if awaits_login {
                    0
                } else {
                    LONGEST_PAUSE_MS.min(FIRST_PAUSE_MS << failures.min(16))
                };
                Link::Paused {
                    until_ms: self.context.now() + pause,
                }
            }
        };
        drop(state);
        self.router
            .last_used_ms
            .store(self.context.now(), Ordering::Relaxed);
        self.context.generation.fetch_add(1, Ordering::Relaxed);
        if let Err(error) = &outcome
            && last_failure.is_none_or(|(last, _)| last.kind() != error.kind())
        {
            self.context.announce(Update::Trouble(format!(
                "{}: {}",
                self.server().name,
                error.with_advice()
            )));
        }
        if is_news {
            self.context.announce_every_list();
        }
        outcome.map(|(connection, _)| connection)
    }

    async fn open(self: Arc<Self>) -> Result<(Connection, Arc<Offer>)> {
        let (server, ports) = (self.server(), &self.context.ports);
        let endpoint = server.connectable()?;
        let transport = ports
            .transport
            .as_ref()
            .ok_or_else(|| Error::unsupported("connections to servers"))?;
        let tokens = Tokens::of(ports, &server, self.context.requester.as_ref())?.map(Arc::new);
        self.tokens.lock().clone_from(&tokens);
        if let Some(tokens) = &tokens {
            tokens.check().await?;
        }
        let mut capabilities = self.context.capabilities.lock().clone();
        if self.has_apps
            && let Some(extensions) = capabilities
                .entry("extensions")
                .or_insert(json!({}))
                .as_object_mut()
        {
            extensions.insert(
                "io.modelcontextprotocol/ui".into(),
                json!({"mimeTypes": [APP_MIME_TYPE]}),
            );
        }
        let introduction = Introduction {
            capabilities: capabilities.into(),
            wants_updates: self.context.wants_updates,
            bearer: tokens.map(|tokens| tokens as _),
            listener: self.router.clone(),
        };
        let _slot = self.context.opening.acquire().await;
        self.router.printed.clear();
        let connecting = ports
            .clock
            .timeout(
                server.connection_timeout,
                transport.connect(endpoint, introduction),
            )
            .await;
        let connection = connecting.unwrap_or_else(|| {
            Err(self.too_slow(
                "the handshake",
                server.connection_timeout,
                TimeoutKind::Connection,
            ))
        });
        let connection: Connection = connection.map_err(|error| self.explain(error))?.into();
        match self.read_offer(&*connection).await {
            Ok(offer) => {
                let followed: Vec<String> = self.subscriptions.lock().keys().cloned().collect();
                for uri in followed {
                    let request = Request::new(
                        "resources/subscribe",
                        RawObject::default().with("uri", &uri),
                    );
                    ports
                        .clock
                        .timeout(server.request_timeout, connection.request(request))
                        .await;
                }
                Ok((connection, offer))
            }
            Err(error) => {
                connection.close().await;
                Err(self.explain(error))
            }
        }
    }

    /// Whether someone waits for this server to come back, and its pause is over.
    pub(super) fn is_due_for_retry(&self) -> bool {
        let state = self.state.lock();
        let is_down = match &state.link {
            Link::Paused { until_ms } => self.context.now() >= *until_ms,
            Link::Open(connection) => !connection.is_open(),
            Link::Closed => true,
            Link::Opening { .. } => false,
        };
        is_down
            && ((state.was_missed && state.offer.is_none())
                || !self.subscriptions.lock().is_empty())
    }

    pub(super) fn is_idle_for(&self, idle_ms: u64) -> bool {
        let unused_ms = self
            .context
            .now()
            .saturating_sub(self.router.last_used_ms.load(Ordering::Relaxed));
        unused_ms >= idle_ms
            && !self.router.is_busy()
            && self.subscriptions.lock().is_empty()
            && self.open_connection().is_some()
    }

    pub(super) fn open_connection(&self) -> Option<Connection> {
        match &self.state.lock().link {
            Link::Open(connection) => Some(connection.clone()),
            _ => None,
        }
    }

    /// Lets go of the connection, which ends when the last call in flight does. The next use opens another.
    pub(super) fn disconnect(&self) -> Option<Connection> {
        match std::mem::take(&mut self.state.lock().link) {
            Link::Open(connection) => Some(connection),
            _ => None,
        }
    }

    /// Like [`Self::disconnect`], for good.
    pub(crate) fn retire(&self) -> Option<Connection> {
        self.state.lock().is_retired = true;
        self.disconnect()
    }

    /// Ends the connection now, with its calls.
    pub(crate) async fn close(&self) {
        if let Some(connection) = self.retire() {
            connection.close().await;
        }
    }
}

pub(super) fn closed() -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "The connection was closed, or the server's definition has just changed.",
    )
}
