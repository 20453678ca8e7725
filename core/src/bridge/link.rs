//! Connects to the Gateway, says why that fails, and connects again.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use serde_json::{Value, json};

use super::Bridge;
use super::catch_up::Marks;
use crate::base::redact::redact_url;
use crate::base::text::{excerpt, shell_word, without_secrets};
use crate::ports::{GatewayConnection, GatewayEndpoint, Hello, Ports, Refusal};
use crate::{Error, ErrorKind, RawJson, Result};

pub(crate) const READ: &str = "operator.read";
pub(super) const WRITE: &str = "operator.write";
pub(super) const APPROVALS: &str = "operator.approvals";
pub(crate) const ADMIN: &str = "operator.admin";

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(180);
/// How long a call waits for an attempt to connect.
const CALL_PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A connection that lasts this long resets the back-off.
const STABLE_MS: u64 = 10_000;

/// One accepted connection.
pub(crate) struct Session {
    connection: Box<dyn GatewayConnection>,
    ports: Arc<Ports>,
    endpoint: GatewayEndpoint,
    opened_ms: u64,
}

/// Why there is no session, and how long to wait at least. With no wait, trying again cannot help.
pub(crate) struct Failure {
    pub error: Error,
    wait: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let wait = (error.kind() != ErrorKind::Unsupported).then_some(FIRST_PAUSE);
        Self { error, wait }
    }
}

impl GatewayEndpoint {
    pub(crate) fn shown_url(&self) -> String {
        redact_url(self.url.expose()).trim_end_matches('/').into()
    }

    /// The Gateway's words, without the secret that it was given.
    fn quote(&self, refusal: &Refusal) -> String {
        let hidden = self
            .token
            .iter()
            .chain(&self.password)
            .fold(refusal.message.clone(), |text, secret| {
                text.replace(secret.expose(), "***")
            });
        excerpt(&without_secrets(&hidden), 500)
    }

    fn rejection(&self, refusal: &Refusal) -> Failure {
        let (url, code) = (
            self.shown_url(),
            refusal.details["code"].as_str().unwrap_or(&refusal.code),
        );
        let error = |kind| {
            Error::new(
                kind,
                format!(
                    "The Gateway at {url} refused the connection ({code}): {}",
                    self.quote(refusal)
                ),
            )
        };
        let wait = refusal
            .retry_after_ms
            .map(|wait| Duration::from_millis(wait.min(600_000)));
        let (error, wait) = match code {
            "PAIRING_REQUIRED" | "NOT_PAIRED" => {
                let request =
                    shell_word(refusal.details["requestId"].as_str().unwrap_or("--latest"));
                let error = Error::new(
                    ErrorKind::Unauthorized,
                    format!("The Gateway at {url} wants this device, or its new scopes, approved."),
                );
                (
                    error.with_hint(format!(
                        "Run `openclaw devices approve {request}` on the Gateway's host."
                    )),
                    Some(Duration::from_secs(1)),
                )
            }
            "AUTH_RATE_LIMITED" => (
                error(ErrorKind::Unavailable),
                wait.or(Some(Duration::from_secs(60))),
            ),
            _ if refusal.retryable => (error(ErrorKind::Unavailable), wait.or(Some(FIRST_PAUSE))),
            "PROTOCOL_MISMATCH" => (
                error(ErrorKind::Protocol)
                    .with_hint("Update OpenClaw or openclaw-mcp, whichever is older."),
                None,
            ),
            _ if code.starts_with("AUTH_") => {
                let hint = "Give the Gateway's secret with --token-file or --password-file, and start again. With --url, no other source is used.";
                (error(ErrorKind::Unauthorized).with_hint(hint), None)
            }
            _ => (error(ErrorKind::Protocol), None),
        };
        Failure { error, wait }
    }
}

impl Session {
    pub(crate) async fn open(
        ports: &Arc<Ports>,
        endpoint: &GatewayEndpoint,
    ) -> Result<Self, Failure> {
        let transport = ports
            .gateway
            .as_ref()
            .ok_or_else(|| Error::unsupported("Gateways"))?;
        let outcome = ports
            .clock
            .timeout(HANDSHAKE_TIMEOUT, transport.connect(endpoint))
            .await;
        let outcome = outcome
            .unwrap_or_else(|| {
                Err(Error::new(
                    ErrorKind::Timeout,
                    "It did not finish the handshake in time.",
                ))
            })
            .map_err(|error| {
                let hint = error
                    .hint()
                    .unwrap_or("Check that it runs, with `openclaw gateway status`.")
                    .to_owned();
                error
                    .map_message(|cause| {
                        format!(
                            "The Gateway at {} cannot be reached. {cause}",
                            endpoint.shown_url()
                        )
                    })
                    .with_hint(hint)
            });
        let session = Self {
            connection: outcome?.map_err(|refusal| endpoint.rejection(&refusal))?,
            ports: ports.clone(),
            endpoint: endpoint.clone(),
            opened_ms: ports.clock.now_ms(),
        };
        if !session.has_scope(READ) && !session.has_scope(WRITE) {
            let error = Error::new(
                ErrorKind::Forbidden,
                format!(
                    "The Gateway at {} granted no scope to read with.",
                    endpoint.shown_url()
                ),
            );
            return Err(Failure {
                error: error.with_hint(
                    "See this device with `openclaw devices list` on the Gateway's host.",
                ),
                wait: Some(LONGEST_PAUSE),
            });
        }
        Ok(session)
    }

    pub(crate) fn hello(&self) -> &Hello {
        self.connection.hello()
    }

    /// A time of the Gateway's clock, on ours.
    pub(super) fn local_time(&self, time_ms: u64) -> u64 {
        match self.hello().time_ms {
            0 => time_ms,
            theirs => time_ms
                .saturating_add(self.opened_ms)
                .saturating_sub(theirs),
        }
    }

    pub(crate) fn has_scope(&self, scope: &str) -> bool {
        self.hello()
            .scopes
            .iter()
            .any(|granted| granted == scope || granted == ADMIN)
    }

    pub(super) fn offers(&self, method: &str) -> bool {
        self.hello().methods.iter().any(|offered| offered == method)
    }

    pub(super) fn connection(&self) -> &dyn GatewayConnection {
        &*self.connection
    }

    /// Fails with `Unavailable` only if the connection ended. Nulls are left out, since the Gateway refuses them.
    pub(crate) async fn request(&self, method: &str, mut params: Value) -> Result<RawJson> {
        params
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        let outcome = self
            .ports
            .clock
            .timeout(REQUEST_TIMEOUT, self.connection.request(method, &params))
            .await;
        outcome
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Timeout,
                    format!("The Gateway did not answer {method} in time."),
                )
            })??
            .map_err(|refusal| {
                let kind = if refusal.code == "FORBIDDEN" {
                    ErrorKind::Forbidden
                } else {
                    ErrorKind::Protocol
                };
                Error::new(
                    kind,
                    format!(
                        "The Gateway refused {method}: {}",
                        self.endpoint.quote(&refusal)
                    ),
                )
            })
    }
}

#[derive(Clone, Default)]
pub(super) enum State {
    #[default]
    Connecting,
    Ready(Arc<Session>),
    /// `retry_at_ms` is the earliest time of the next attempt.
    Down {
        error: Error,
        retry_at_ms: u64,
    },
    Closed,
}

impl Bridge {
    /// Keeps the link up and fills the event queue until [`Self::close`]. Drive it once, beside all other calls.
    ///
    /// `report` hears of each change: an error when the link fails, and `Ok` with a sentence when it is up.
    pub async fn run(&self, report: impl Fn(Result<String>) + Send + Sync) {
        tokio::select! {
            biased;
            () = self.closed() => {}
            () = self.stay_connected(&report) => {}
        }
    }

    /// Why the link is down, if it is. No events arrive meanwhile.
    pub fn outage(&self) -> Option<Error> {
        if let State::Down { error, .. } = &*self.0.link.borrow() {
            Some(error.clone())
        } else {
            None
        }
    }

    /// Ends the link and every wait.
    pub fn close(&self) {
        self.0.link.send_replace(State::Closed);
    }

    pub(super) async fn closed(&self) {
        self.0
            .link
            .subscribe()
            .wait_for(|state| matches!(state, State::Closed))
            .map(drop)
            .await;
    }

    fn enter(&self, next: State) {
        self.0.link.send_if_modified(|state| {
            !matches!(state, State::Closed) && {
                *state = next;
                true
            }
        });
    }

    async fn stay_connected(&self, report: &(impl Fn(Result<String>) + Sync)) {
        let (clock, mut marks) = (&self.0.ports.clock, None);
        let (mut pause, mut last_error) = (FIRST_PAUSE, None);
        loop {
            let started = self.now();
            let Err(Failure { error, wait }) = self.serve_one_connection(&mut marks, report).await;
            let was_ready = matches!(*self.0.link.borrow(), State::Ready(_));
            if was_ready || last_error.as_ref() != Some(&error) {
                report(Err(error.clone()));
            }
            last_error = Some(error.clone());
            self.enter(State::Down {
                error,
                retry_at_ms: wait.map_or(u64::MAX, |wait| self.now() + wait.as_millis() as u64),
            });
            let Some(wait) = wait else {
                return std::future::pending().await;
            };
            pause = if was_ready && self.now().saturating_sub(started) > STABLE_MS {
                FIRST_PAUSE
            } else {
                pause
            };
            clock.sleep(wait).await;
            clock
                .timeout(pause.saturating_sub(wait), self.0.wanted.notified())
                .await;
            pause = LONGEST_PAUSE.min(pause * 2);
            self.enter(State::Connecting);
        }
    }

    async fn serve_one_connection(
        &self,
        marks: &mut Option<Marks>,
        report: &(impl Fn(Result<String>) + Sync),
    ) -> Result<std::convert::Infallible, Failure> {
        let session = Arc::new(Session::open(&self.0.ports, &self.0.endpoint).await?);
        session.request("sessions.subscribe", json!({})).await?;
        let is_first = marks.is_none();
        let marks = marks.get_or_insert_with(|| Marks::since(session.hello().time_ms));
        self.sync_approvals(&session, !is_first).await?;
        self.enter(State::Ready(session.clone()));
        report(Ok(format!(
            "Connected to the Gateway at {} with {}.",
            self.0.endpoint.shown_url(),
            session.hello().scopes.join(", ")
        )));
        let ending = async {
            if !is_first {
                self.catch_up(&session, marks).await?;
            }
            self.take_events(&session, marks).await
        };
        Ok(ending.await.map_err(|error| {
            error.map_message(|cause| format!("The connection to the Gateway was lost. {cause}"))
        })?)
    }

    /// The session, after a brief wait for an attempt that is under way or may start now.
    pub(super) async fn session(&self) -> Result<Arc<Session>> {
        self.session_other_than(None, CALL_PATIENCE).await
    }

    /// With a `lost` session, it waits through failed attempts.
    pub(super) async fn session_other_than(
        &self,
        lost: Option<&Arc<Session>>,
        patience: Duration,
    ) -> Result<Arc<Session>> {
        let (mut link, mut last_error, mut has_asked) = (self.0.link.subscribe(), None, false);
        let wait = async {
            loop {
                let state = link.borrow_and_update().clone();
                match state {
                    State::Ready(session)
                        if lost.is_none_or(|lost| !Arc::ptr_eq(lost, &session)) =>
                    {
                        return Ok(session);
                    }
                    State::Closed => {
                        return Err(Error::new(ErrorKind::Unavailable, "The bridge is closed."));
                    }
                    State::Down { error, retry_at_ms }
                        if retry_at_ms > self.now() + 1000 || (has_asked && lost.is_none()) =>
                    {
                        return Err(error);
                    }
                    State::Down { error, .. } => {
                        last_error = Some(error);
                        self.0.wanted.notify_one();
                    }
                    State::Ready(_) | State::Connecting => {}
                }
                has_asked = true;
                let _ = link.changed().await;
            }
        };
        let outcome = self.0.ports.clock.timeout(patience, wait).await;
        let still_connecting = || {
            Error::new(
                ErrorKind::Unavailable,
                format!(
                    "The Gateway at {} is not connected yet.",
                    self.0.endpoint.shown_url()
                ),
            )
            .with_hint("Try again shortly.")
        };
        outcome.unwrap_or_else(|| Err(last_error.unwrap_or_else(still_connecting)))
    }

    /// A request that changes nothing, and so is repeated once if the connection ends under it.
    pub(super) async fn read(&self, method: &str, params: Value) -> Result<RawJson> {
        let session = self.session().await?;
        match session.request(method, params.clone()).await {
            Err(lost) if lost.kind() == ErrorKind::Unavailable => {
                self.session_other_than(Some(&session), CALL_PATIENCE)
                    .await?
                    .request(method, params)
                    .await
            }
            outcome => outcome,
        }
    }
}
