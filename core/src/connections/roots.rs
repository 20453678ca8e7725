//! The roots of a client: the folders that it lets servers work in.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Caller;
use crate::RawObject;
use crate::ports::{Clock, Reply};

pub(super) const LIST_ROOTS: &str = "roots/list";
/// A client answers this without asking its user, so it has little time.
pub(super) const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);

/// The result of `roots/list`. The default has no roots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Roots {
    /// In the client's order, since servers take the first root for the main one.
    roots: Vec<Value>,
}

impl Roots {
    /// A client that fails, or does not answer in time, has no roots.
    pub(super) fn from_reply(reply: Option<Reply>) -> Self {
        if let Some(Ok(result)) = reply
            && let Some(roots) = result.parse()
        {
            return roots;
        }
        tracing::debug!("a client gave no roots");
        Self::default()
    }

    /// Asks the client for the roots that it has now.
    pub(super) async fn of(caller: &Caller, clock: &(dyn Clock + 'static)) -> Self {
        match &caller.listener {
            Some(listener) if caller.declares("roots") => {
                let asking = listener.asked(LIST_ROOTS, RawObject::default());
                Self::from_reply(clock.timeout(ROOTS_TIMEOUT, asking).await)
            }
            _ => Self::default(),
        }
    }
}
