//! The state of the link, for a program that shows it.

use serde::Serialize;

use super::Bridge;
use super::refusal::{ConnectFailure, Retry};
use crate::ErrorKind;

/// Where the link to a Gateway stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum LinkState {
    /// An attempt to connect is under way.
    #[default]
    Connecting,
    /// Calls work, and events arrive.
    Up,
    /// The Gateway's owner has to approve this device. The link keeps trying meanwhile.
    WaitingForPairing,
    /// The secret or the version is wrong. The link tries again only when it is asked to.
    Refused,
    /// The Gateway cannot be used now. The link tries again by itself.
    Down,
    /// The bridge was closed. No other state follows.
    Closed,
}

/// The state of the link, and why it is not up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct LinkStatus {
    /// Where the link stands.
    pub state: LinkState,
    /// Rises with each change. Pass it back to wait for the next one.
    pub revision: u64,
    /// The kind of the last failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_kind: Option<ErrorKind>,
    /// The sentence that describes that failure. It holds no secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What the user can do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The pairing request that the owner has to approve, if the Gateway has named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pairing_request_id: Option<String>,
    /// When a link that is down tries again, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at_ms: Option<u64>,
}

impl LinkStatus {
    pub(super) fn of(state: LinkState) -> Self {
        Self {
            state,
            ..Self::default()
        }
    }

    pub(super) fn after(failure: &ConnectFailure, retry_at_ms: u64) -> Self {
        let mut status = Self {
            error_kind: Some(failure.error.kind()),
            reason: Some(failure.error.to_string()),
            hint: failure.error.hint().map(String::from),
            ..Self::default()
        };
        match &failure.retry {
            Retry::After(_) => {
                status.state = LinkState::Down;
                status.retry_at_ms = Some(retry_at_ms);
            }
            Retry::UntilPaired { request_id } => {
                status.state = LinkState::WaitingForPairing;
                status.pairing_request_id.clone_from(request_id);
            }
            Retry::Never => status.state = LinkState::Refused,
        }
        status
    }

    /// Whether a user who has seen `self` has to be told of `next`.
    fn is_outdated_by(&self, next: &Self) -> bool {
        match (self.state, next.state) {
            (LinkState::Closed, _) => false,
            // The request's id would otherwise leave the screen during each attempt.
            (LinkState::WaitingForPairing, LinkState::Connecting) => false,
            _ => self != next,
        }
    }
}

impl Bridge {
    /// The state of the link now.
    pub fn link_status(&self) -> LinkStatus {
        self.shared.status.borrow().clone()
    }

    /// The state of the link, as soon as its revision is past the given one. Without a revision, it
    /// returns at once. `None` once the caller has had the state `Closed`.
    ///
    /// A slow caller gets the newest state, and misses those between.
    pub async fn follow_link(&self, after_revision: Option<u64>) -> Option<LinkStatus> {
        let is_new = |status: &LinkStatus| after_revision.is_none_or(|seen| status.revision > seen);
        let mut statuses = self.shared.status.subscribe();
        let status = statuses
            .wait_for(|status| is_new(status) || status.state == LinkState::Closed)
            .await
            .ok()?;
        is_new(&status).then(|| status.clone())
    }

    /// Tries to connect now, even after a refusal. If the link is up, it checks that the Gateway
    /// still answers. Call it when an app returns from the background, or the network has changed.
    pub fn retry_link(&self) {
        self.shared.retry_wanted.notify_one();
    }

    pub(super) fn set_status(&self, mut next: LinkStatus) {
        self.shared.status.send_if_modified(|status| {
            next.revision = status.revision;
            if !status.is_outdated_by(&next) {
                return false;
            }
            next.revision += 1;
            *status = next;
            true
        });
    }
}
