//! Says why a Gateway refused a connection or a request, and whether to try again.

use std::time::Duration;

use serde::Deserialize;

use super::delivery::unfinished_delivery;
use super::wire;
use crate::base::redact::redact_url;
use crate::base::text::{excerpt, shell_word, without_secrets};
use crate::base::tolerant::text;
use crate::ports::{BridgeAction, GatewayEndpoint, Ports, Refusal};
use crate::{Error, ErrorKind, RawJson};

/// The least time between two attempts to connect.
pub(super) const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
/// The least time before another attempt, after the Gateway has refused one.
const REFUSED_PAUSE: Duration = Duration::from_secs(1);
const RATE_LIMIT_PAUSE: Duration = Duration::from_secs(60);
/// A Gateway that asks for a longer pause gets this one.
const LONGEST_REQUESTED_PAUSE: Duration = Duration::from_secs(600);

/// The codes which say that the secret is wrong. Repeating it would only lock this address out.
const WRONG_SECRET: [&str; 7] = [
    "AUTH_TOKEN_MISSING",
    "AUTH_TOKEN_MISMATCH",
    "AUTH_PASSWORD_MISSING",
    "AUTH_PASSWORD_MISMATCH",
    "AUTH_BOOTSTRAP_TOKEN_INVALID",
    "AUTH_DEVICE_TOKEN_MISMATCH",
    "AUTH_SCOPE_MISMATCH",
];

/// Why there is no session.
pub(crate) struct ConnectFailure {
    pub error: Error,
    pub(super) retry: Retry,
}

/// Whether to try again.
pub(super) enum Retry {
    /// Not before this much time has passed.
    After(Duration),
    /// Again and again, until the Gateway's owner has approved this device.
    UntilPaired { request_id: Option<String> },
    /// Trying again cannot help.
    Never,
}

impl Retry {
    /// `None` if there is to be no further attempt.
    pub(super) fn least_pause(&self) -> Option<Duration> {
        match self {
            Self::After(pause) => Some(*pause),
            Self::UntilPaired { .. } => Some(REFUSED_PAUSE),
            Self::Never => None,
        }
    }
}

impl From<Error> for ConnectFailure {
    fn from(error: Error) -> Self {
        let retry = match error.kind() {
            ErrorKind::Unsupported => Retry::Never,
            _ => Retry::After(SHORTEST_PAUSE),
        };
        Self { error, retry }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RefusalDetails {
    /// More exact than the refusal's own code.
    #[serde(deserialize_with = "text")]
    code: Option<String>,
    /// The id of a pairing request.
    #[serde(deserialize_with = "text")]
    request_id: Option<String>,
}

/// The pause that the Gateway asked for, if it did.
fn requested_pause(refusal: &Refusal) -> Option<Duration> {
    let pause = Duration::from_millis(refusal.retry_after_ms?);
    Some(pause.clamp(SHORTEST_PAUSE, LONGEST_REQUESTED_PAUSE))
}

impl GatewayEndpoint {
    /// The URL without secrets, for a message.
    pub(crate) fn shown_url(&self) -> String {
        redact_url(self.url.expose()).trim_end_matches('/').into()
    }

    /// The Gateway's words, without the secret that it was given.
    fn quote(&self, refusal: &Refusal) -> String {
        let mut words = refusal.message.clone();
        let header_values = self.headers.iter().map(|(_, value)| value);
        for secret in self.token.iter().chain(&self.password).chain(header_values) {
            words = words.replace(secret.expose(), "***");
        }
        excerpt(&without_secrets(&words), 500)
    }

    pub(super) fn request_refused(&self, method: &str, refusal: &Refusal) -> Error {
        let kind = match refusal.code.as_str() {
            "FORBIDDEN" => ErrorKind::Forbidden,
            _ => ErrorKind::Protocol,
        };
        let words = self.quote(refusal);
        if let Some(error) = unfinished_delivery(refusal, &words) {
            return error;
        }
        let error = Error::new(kind, format!("The Gateway refused {method}: {words}"));
        if refusal.retryable {
            return error.with_hint("It is busy or starting. Try again shortly.");
        }
        error
    }

    pub(super) fn connection_refused(&self, refusal: &Refusal, ports: &Ports) -> ConnectFailure {
        let details: RefusalDetails = wire::read(&RawJson::of(&refusal.details));
        let code = details.code.as_deref().unwrap_or(&refusal.code);
        let url = self.shown_url();
        let words = self.quote(refusal);
        let message = format!("The Gateway at {url} refused the connection ({code}): {words}");
        match code {
            "PAIRING_REQUIRED" | "NOT_PAIRED" => ConnectFailure {
                error: pairing_required(&url, details.request_id.as_deref()),
                retry: Retry::UntilPaired {
                    request_id: details.request_id.clone(),
                },
            },
            "AUTH_RATE_LIMITED" => ConnectFailure {
                error: Error::new(ErrorKind::Unavailable, message),
                retry: Retry::After(requested_pause(refusal).unwrap_or(RATE_LIMIT_PAUSE)),
            },
            _ if refusal.retryable => ConnectFailure {
                error: Error::new(ErrorKind::Unavailable, message),
                retry: Retry::After(requested_pause(refusal).unwrap_or(SHORTEST_PAUSE)),
            },
            "PROTOCOL_MISMATCH" | "CLIENT_VERSION_MISMATCH" => ConnectFailure {
                error: Error::new(ErrorKind::Protocol, message)
                    .with_hint("Update OpenClaw or openclaw-mcp, whichever is older."),
                retry: Retry::Never,
            },
            _ if WRONG_SECRET.contains(&code) => ConnectFailure {
                error: Error::new(ErrorKind::Unauthorized, message)
                    .with_hint(ports.hint(BridgeAction::CorrectSecret)),
                retry: Retry::Never,
            },
            _ => ConnectFailure {
                error: Error::new(kind_of_passing_refusal(code), message),
                retry: Retry::After(requested_pause(refusal).unwrap_or(REFUSED_PAUSE)),
            },
        }
    }
}

/// The kind of a refusal that may pass by itself, as one for a clock that is off or a failed
/// look-up does.
fn kind_of_passing_refusal(code: &str) -> ErrorKind {
    if code == "UNAVAILABLE" {
        ErrorKind::Unavailable
    } else if code.starts_with("AUTH_") || code.starts_with("DEVICE_AUTH_") {
        ErrorKind::Unauthorized
    } else {
        ErrorKind::Protocol
    }
}

fn pairing_required(url: &str, request_id: Option<&str>) -> Error {
    let request = shell_word(request_id.unwrap_or("--latest"));
    let message = format!("The Gateway at {url} wants this device, or its new scopes, approved.");
    let hint = format!("Run `openclaw devices approve {request}` on the Gateway's host.");
    Error::new(ErrorKind::Unauthorized, message).with_hint(hint)
}
