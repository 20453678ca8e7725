//! Says why a server failed, in its own words where it has any, and without its secrets.

use std::time::Duration;

use super::Upstream;
use crate::base::text::{command_for, excerpt};
use crate::ports::RpcError;
use crate::{Error, ErrorKind};

const LONGEST_QUOTE: usize = 500;

impl Upstream {
    fn scrub(&self, text: &str) -> String {
        let without_tokens = self
            .tokens
            .lock()
            .as_ref()
            .map(|tokens| tokens.hide_in(text));
        self.server()
            .scrub(without_tokens.as_deref().unwrap_or(text))
    }

    pub(super) fn too_slow(&self, what: &str, limit: Duration, flag: &str) -> Error {
        let command = command_for("configure", &self.server().name, &format!("{flag} SECONDS"));
        Error::new(
            ErrorKind::Timeout,
            format!("It did not answer {what} within {} s.", limit.as_secs_f64()),
        )
        .with_hint(format!("If it is only slow, run `{command}`."))
    }

    /// A server's JSON-RPC error as ours.
    pub(crate) fn refusal(&self, method: &str, refusal: &RpcError) -> Error {
        let words = excerpt(&self.scrub(&refusal.message), LONGEST_QUOTE);
        Error::new(
            ErrorKind::Protocol,
            format!(
                "It answered {method} with the error {}: {words}",
                refusal.code
            ),
        )
    }

    /// The failure with what the process last printed, and without the server's secrets.
    pub(super) fn explain(&self, error: Error) -> Error {
        let is_silent_failure = matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Timeout);
        let printed = self.scrub(&if is_silent_failure {
            self.router.printed.lines().join("\n")
        } else {
            String::new()
        });
        let printed: String = printed
            .lines()
            .map(|line| format!("\n  | {}", excerpt(line, LONGEST_QUOTE)))
            .collect();
        let heading = if printed.is_empty() {
            ""
        } else {
            " It last printed:"
        };
        error.map_message(|message| {
            format!(
                "{}{heading}{printed}",
                excerpt(&self.scrub(message), 2 * LONGEST_QUOTE)
            )
        })
    }
}
