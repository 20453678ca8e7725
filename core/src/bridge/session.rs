//! One connection that a Gateway has accepted, and the requests on it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::refusal::{ConnectFailure, Retry};
use crate::ports::{GatewayConnection, GatewayEndpoint, GatewayEvent, Hello, Ports};
use crate::{Error, ErrorKind, RawJson, Result};

pub(super) const READ: &str = "operator.read";
pub(super) const WRITE: &str = "operator.write";
pub(super) const APPROVALS: &str = "operator.approvals";
pub(crate) const ADMIN: &str = "operator.admin";

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(180);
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

    /// Fails with `Unavailable` only if the connection ended. Nulls are left out, since the Gateway refuses them.
    pub(crate) async fn request(&self, method: &str, mut params: Value) -> Result<RawJson> {
        if let Some(fields) = params.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let answer = self.connection.request(method, &params);
        let Some(answer) = self.ports.clock.timeout(REQUEST_TIMEOUT, answer).await else {
            let message = format!("The Gateway did not answer {method} in time.");
            return Err(Error::new(ErrorKind::Timeout, message));
        };
        answer?.map_err(|refusal| self.endpoint.request_refused(method, &refusal))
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
