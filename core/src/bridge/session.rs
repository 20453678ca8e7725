//! One connection that a Gateway has accepted, and the requests on it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::edge_auth;
use super::refusal::{ConnectFailure, Retry};
use crate::base::backoff::Backoff;
use crate::ports::{GatewayConnection, GatewayEndpoint, GatewayEvent, Hello, Ports};
use crate::{Error, ErrorKind, RawJson, Result};

pub(super) const READ: &str = "operator.read";
pub(super) const WRITE: &str = "operator.write";
pub(super) const APPROVALS: &str = "operator.approvals";
pub(crate) const ADMIN: &str = "operator.admin";

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(180);
/// How long a request is repeated while the Gateway says that it is busy or starting.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
const BUSY_PAUSES: Backoff = Backoff {
    first: Duration::from_millis(250),
    longest: Duration::from_secs(5),
};
/// How long to wait before asking again for scopes that were withheld.
const NO_SCOPE_PAUSE: Duration = Duration::from_secs(15);

/// One accepted connection.
pub(crate) struct Session {
    connection: Box<dyn GatewayConnection>,
    ports: Arc<Ports>,
    endpoint: GatewayEndpoint,
    opened_ms: u64,
}

impl Session {
    pub(crate) async fn open(
        ports: &Arc<Ports>,
        endpoint: &GatewayEndpoint,
    ) -> Result<Self, ConnectFailure> {
        let Some(transport) = &ports.gateway else {
            return Err(Error::unsupported("Gateways").into());
        };
        let endpoint = &GatewayEndpoint {
            headers: edge_auth::headers_for(ports, &endpoint.url).await?,
            ..endpoint.clone()
        };
        let connecting = transport.connect(endpoint);
        let connection = match ports.clock.timeout(HANDSHAKE_TIMEOUT, connecting).await {
            Some(Ok(Ok(connection))) => connection,
            Some(Ok(Err(refusal))) => return Err(endpoint.connection_refused(&refusal, ports)),
            Some(Err(cause)) => return Err(cannot_reach(endpoint, cause).into()),
            None => {
                let reason = "It did not finish the handshake in time.";
                let cause = Error::new(ErrorKind::Timeout, reason);
                return Err(cannot_reach(endpoint, cause).into());
            }
        };
        let session = Self {
            connection,
            ports: ports.clone(),
            endpoint: endpoint.clone(),
            opened_ms: ports.clock.now_ms(),
        };
        if !session.has_scope(READ) && !session.has_scope(WRITE) {
            return Err(ConnectFailure {
                error: no_scope(endpoint),
                retry: Retry::After(NO_SCOPE_PAUSE),
            });
        }
        Ok(session)
    }

    pub(crate) fn hello(&self) -> &Hello {
        self.connection.hello()
    }

    /// Converts a time of the Gateway's clock to ours.
    pub(super) fn local_time(&self, time_ms: u64) -> u64 {
        match self.hello().time_ms {
            0 => time_ms,
            gateway_opened_ms => time_ms
                .saturating_add(self.opened_ms)
                .saturating_sub(gateway_opened_ms),
        }
    }

    pub(crate) fn has_scope(&self, scope: &str) -> bool {
        let granted = &self.hello().scopes;
        granted.iter().any(|name| name == scope || name == ADMIN)
    }

    pub(super) fn offers(&self, method: &str) -> bool {
        self.hello().methods.iter().any(|offered| offered == method)
    }

    pub(super) async fn next_event(&self) -> Result<GatewayEvent> {
        self.connection.next_event().await
    }

    /// Fails with `Unavailable` only if the connection ended.
    pub(crate) async fn request(&self, method: &str, params: Value) -> Result<RawJson> {
        self.request_within(BUSY_TIMEOUT, method, params).await
    }

    /// Repeats the request, for up to `busy_timeout`, while the Gateway says that it may succeed
    /// later.
    pub(super) async fn request_within(
        &self,
        busy_timeout: Duration,
        method: &str,
        mut params: Value,
    ) -> Result<RawJson> {
        // The Gateway refuses null for an optional parameter.
        if let Some(fields) = params.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let clock = &self.ports.clock;
        let mut waited = Duration::ZERO;
        let mut earlier_failures = 0;
        loop {
            let answer = self.connection.request(method, &params);
            let Some(answer) = clock.timeout(REQUEST_TIMEOUT, answer).await else {
                let message = format!("The Gateway did not answer {method} in time.");
                return Err(Error::new(ErrorKind::Timeout, message));
            };
            let refusal = match answer? {
                Ok(result) => return Ok(result),
                Err(refusal) => refusal,
            };
            let requested_pause = Duration::from_millis(refusal.retry_after_ms.unwrap_or(0));
            let pause = requested_pause.max(BUSY_PAUSES.pause(earlier_failures));
            waited = waited.saturating_add(pause);
            if !refusal.retryable || waited > busy_timeout {
                return Err(self.endpoint.request_refused(method, &refusal));
            }
            tracing::debug!(method, ?pause, "the Gateway is busy, so a request waits");
            clock.sleep(pause).await;
            earlier_failures += 1;
        }
    }
}

fn cannot_reach(endpoint: &GatewayEndpoint, cause: Error) -> Error {
    let url = endpoint.shown_url();
    let error =
        cause.map_message(|cause| format!("The Gateway at {url} cannot be reached. {cause}"));
    match error.hint() {
        Some(_) => error,
        None => error.with_hint("Check that it runs, with `openclaw gateway status`."),
    }
}

fn no_scope(endpoint: &GatewayEndpoint) -> Error {
    let url = endpoint.shown_url();
    let message = format!("The Gateway at {url} granted no scope to read with.");
    Error::new(ErrorKind::Forbidden, message)
        .with_hint("See this device with `openclaw devices list` on the Gateway's host.")
}
