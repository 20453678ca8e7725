//! Keeps a session with the Gateway open, and hands it to the calls that need one.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::approvals::NewApprovals;
use super::marks::Marks;
use super::refusal::{ConnectFailure, SHORTEST_PAUSE};
use super::{Bridge, LinkState, LinkStatus, Session};
use crate::base::backoff::Backoff;
use crate::{Error, ErrorKind, RawJson, Result};

const RECONNECT: Backoff = Backoff {
    first: SHORTEST_PAUSE,
    longest: Duration::from_secs(15),
};
/// A connection that lasts this long resets the back-off.
const STABLE_CONNECTION_MS: u64 = 10_000;
/// How long a call waits for an attempt to connect.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the Gateway may take to show that a connection still works.
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);
/// A call fails at once if the next attempt to connect is further away than this.
const LONGEST_AWAITED_PAUSE_MS: u64 = 1000;

#[derive(Clone, Default)]
pub(super) enum State {
    #[default]
    Connecting,
    Ready(Arc<Session>),
    Down {
        error: Error,
        /// The earliest time of the next attempt.
        retry_at_ms: u64,
    },
    Closed,
}

impl Bridge {
    /// Keeps the link up and fills the event queue until [`Self::close`].
    /// Drive it once, beside all other calls.
    ///
    /// `report` hears of each change: an error when the link fails, and `Ok` with a sentence when
    /// it is up.
    pub async fn run(&self, report: impl Fn(Result<String>) + Send + Sync) {
        tokio::select! {
            biased;
            () = self.closed() => {}
            () = self.stay_connected(&report) => {}
        }
    }

    /// Why the link is down, if it is. No events arrive meanwhile.
    pub fn outage(&self) -> Option<Error> {
        match &*self.shared.link.borrow() {
            State::Down { error, .. } => Some(error.clone()),
            _ => None,
        }
    }

    /// Ends the link and every wait.
    pub fn close(&self) {
        self.shared.link.send_replace(State::Closed);
        self.set_status(LinkStatus::of(LinkState::Closed));
    }

    async fn closed(&self) {
        let mut link = self.shared.link.subscribe();
        // This cannot fail, since `self` holds the sender.
        let _ = link.wait_for(|state| matches!(state, State::Closed)).await;
    }

    /// The work's result, or `None` if the bridge is closed first.
    pub(super) async fn until_closed<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            outcome = work => Some(outcome),
            () = self.closed() => None,
        }
    }

    /// The work's result, or `None` if the time runs out or the bridge is closed first.
    pub(super) async fn wait_up_to<T>(
        &self,
        timeout: Duration,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        self.clock()
            .timeout(timeout, self.until_closed(work))
            .await?
    }

    /// A closed bridge stays closed.
    fn set_state(&self, next: State) {
        self.shared.link.send_if_modified(|state| {
            if let State::Closed = state {
                return false;
            }
            *state = next;
            true
        });
    }

    async fn stay_connected(&self, report: &(impl Fn(Result<String>) + Sync)) {
        let mut marks = None;
        let mut last_error = None;
        let mut earlier_failures = 0_u32;
        loop {
            let started_ms = self.now_ms();
            let Err(failure) = self.run_session(&mut marks, report).await;
            let error = &failure.error;
            let was_ready = matches!(*self.shared.link.borrow(), State::Ready(_));
            if was_ready || last_error.as_ref() != Some(error) {
                tracing::info!(kind = ?error.kind(), "the Gateway is not connected");
                report(Err(error.clone()));
            }
            last_error = Some(error.clone());
            if was_ready && self.now_ms().saturating_sub(started_ms) > STABLE_CONNECTION_MS {
                earlier_failures = 0;
            }
            tokio::select! {
                biased;
                () = self.stay_down(&failure, RECONNECT.pause(earlier_failures)) => {
                    earlier_failures = earlier_failures.saturating_add(1);
                }
                () = self.retry_requested() => earlier_failures = 0,
            }
            self.set_state(State::Connecting);
            self.set_status(LinkStatus::of(LinkState::Connecting));
        }
    }

    /// Waits for the failure's least pause, and then until `usual` has passed in all or a call
    /// wants the connection. After a failure that allows no further attempt, it never returns.
    async fn stay_down(&self, failure: &ConnectFailure, usual: Duration) {
        let least = failure.retry.least_pause();
        let time_after = |pause: Duration| self.now_ms() + pause.as_millis() as u64;
        self.set_state(State::Down {
            error: failure.error.clone(),
            retry_at_ms: least.map_or(u64::MAX, time_after),
        });
        let pause = least.unwrap_or_default().max(usual);
        self.set_status(LinkStatus::after(failure, time_after(pause)));
        let Some(least) = least else {
            return std::future::pending().await;
        };
        tracing::debug!(?pause, "waiting to connect to the Gateway again");
        self.clock().sleep(least).await;
        let wanted = self.shared.connection_wanted.notified();
        self.clock().timeout(pause - least, wanted).await;
    }

    /// The shortest pause still applies, so a program that retries after each failure cannot spin.
    async fn retry_requested(&self) {
        self.clock().sleep(SHORTEST_PAUSE).await;
        self.shared.retry_wanted.notified().await;
    }

    /// Checks the connection whenever the program asks for a retry. Returns if the Gateway is
    /// silent, as it is on a socket that died while a phone was asleep.
    async fn found_dead(&self, session: &Session) -> Error {
        loop {
            self.shared.retry_wanted.notified().await;
            // Subscribing again changes nothing. Even a refusal shows that the Gateway is there.
            let check = session.request_within(Duration::ZERO, "sessions.subscribe", json!({}));
            if self.clock().timeout(CHECK_TIMEOUT, check).await.is_none() {
                return Error::new(ErrorKind::Unavailable, "It no longer answers.");
            }
        }
    }

    /// Connects, and takes events until the connection ends.
    /// `marks` is `None` before the first connection.
    async fn run_session(
        &self,
        marks: &mut Option<Marks>,
        report: &(impl Fn(Result<String>) + Sync),
    ) -> Result<Infallible, ConnectFailure> {
        let session = Session::open(&self.shared.ports, &self.shared.endpoint).await?;
        let session = Arc::new(session);
        session.request("sessions.subscribe", json!({})).await?;
        let is_reconnect = marks.is_some();
        let marks = marks.get_or_insert_with(|| Marks::since(session.hello().time_ms));
        let new_approvals = if is_reconnect {
            NewApprovals::Queue
        } else {
            NewApprovals::OnlyList
        };
        self.sync_approvals(&session, new_approvals).await?;
        self.set_state(State::Ready(session.clone()));
        self.set_status(LinkStatus::of(LinkState::Up));

        tracing::info!(is_reconnect, "connected to the Gateway");
        let url = self.shared.endpoint.shown_url();
        let scopes = session.hello().scopes.join(", ");
        let news = format!("Connected to the Gateway at {url} with {scopes}.");
        report(Ok(news));

        if is_reconnect {
            let caught_up = self.catch_up(&session, marks).await;
            caught_up.map_err(connection_lost)?;
        }
        let ended = tokio::select! {
            biased;
            ended = self.take_events(&session, marks) => ended,
            cause = self.found_dead(&session) => Err(cause),
        };
        ended.map_err(connection_lost)
    }

    /// The session, after a brief wait for an attempt that is under way or may start now.
    pub(super) async fn session(&self) -> Result<Arc<Session>> {
        self.await_session(None, CONNECT_TIMEOUT).await
    }

    /// The session that follows a lost one. It waits through failed attempts to connect.
    pub(super) async fn session_after(
        &self,
        lost: &Arc<Session>,
        timeout: Duration,
    ) -> Result<Arc<Session>> {
        self.await_session(Some(lost), timeout).await
    }

    async fn await_session(
        &self,
        lost: Option<&Arc<Session>>,
        timeout: Duration,
    ) -> Result<Arc<Session>> {
        let mut link = self.shared.link.subscribe();
        let mut last_error = None;
        let mut has_waited = false;
        let waiting = async {
            loop {
                let state = link.borrow_and_update().clone();
                match state {
                    State::Connecting => {}
                    State::Ready(session) => {
                        if lost.is_none_or(|lost| !Arc::ptr_eq(lost, &session)) {
                            return Ok(session);
                        }
                    }
                    State::Down { error, retry_at_ms } => {
                        let is_far_off = retry_at_ms > self.now_ms() + LONGEST_AWAITED_PAUSE_MS;
                        let has_had_its_attempt = has_waited && lost.is_none();
                        if is_far_off || has_had_its_attempt {
                            return Err(error);
                        }
                        last_error = Some(error);
                        self.shared.connection_wanted.notify_one();
                    }
                    State::Closed => return Err(bridge_closed()),
                }
                has_waited = true;
                link.changed().await.map_err(|_| bridge_closed())?;
            }
        };
        match self.clock().timeout(timeout, waiting).await {
            Some(outcome) => outcome,
            None => Err(last_error.unwrap_or_else(|| self.not_connected_yet())),
        }
    }

    fn not_connected_yet(&self) -> Error {
        let url = self.shared.endpoint.shown_url();
        let message = format!("The Gateway at {url} is not connected yet.");
        Error::new(ErrorKind::Unavailable, message).with_hint("Try again shortly.")
    }

    /// Sends a request that changes nothing, and so can be repeated once if the connection ends
    /// under it.
    pub(super) async fn read(&self, method: &str, params: Value) -> Result<RawJson> {
        let session = self.session().await?;
        match session.request(method, params.clone()).await {
            Err(lost) if lost.kind() == ErrorKind::Unavailable => {
                let next = self.session_after(&session, CONNECT_TIMEOUT).await?;
                tracing::debug!(method, "repeating a request after a reconnect");
                next.request(method, params).await
            }
            outcome => outcome,
        }
    }
}

fn connection_lost(cause: Error) -> ConnectFailure {
    cause
        .map_message(|cause| format!("The connection to the Gateway was lost. {cause}"))
        .into()
}

pub(super) fn bridge_closed() -> Error {
    Error::new(ErrorKind::Unavailable, "The bridge is closed.")
}
