//! The limits and timeouts that a caller may give, each with its default and its maximum.

use super::messages::MAX_MESSAGES;
use crate::{Error, Result};

pub(crate) const CONVERSATIONS_TO_LIST: Count = Count {
    name: "limit",
    default: 50,
    max: 500,
};
pub(crate) const MESSAGES_TO_READ: Count = Count {
    name: "limit",
    default: 20,
    max: MAX_MESSAGES,
};
pub(crate) const MESSAGES_TO_SEARCH: Count = Count {
    name: "limit",
    default: 100,
    max: MAX_MESSAGES,
};
pub(crate) const EVENTS_TO_POLL: Count = Count {
    name: "limit",
    default: 20,
    max: 200,
};
pub(crate) const WAIT_TIMEOUT_MS: Count = Count {
    name: "timeout_ms",
    default: 30_000,
    max: 300_000,
};
/// The Gateway gives 25 at most.
pub(crate) const RESULTS_TO_GIVE: Count = Count {
    name: "limit",
    default: 10,
    max: 25,
};
pub(crate) const REPLY_TIMEOUT_MS: Count = Count {
    name: "timeout_ms",
    default: 30_000,
    max: 300_000,
};
pub(crate) const ANSWER_TIMEOUT_MS: Count = Count {
    name: "timeout_ms",
    default: 120_000,
    max: 600_000,
};

/// A count that a caller may give: from 1 to `max`.
pub(crate) struct Count {
    /// The argument's name, for the error.
    name: &'static str,
    pub default: u32,
    pub max: u32,
}

impl Count {
    /// The given count or the default. One out of range is refused, as OpenClaw refuses it.
    pub(super) fn check(&self, given: Option<u32>) -> Result<u32> {
        let count = given.unwrap_or(self.default);
        if count == 0 || count > self.max {
            let message = format!("{} must be from 1 to {}.", self.name, self.max);
            return Err(Error::invalid_input(message));
        }
        Ok(count)
    }
}
