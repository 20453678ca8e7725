//! Says why a server failed, in its own words where it has any, and without its secrets.

use std::time::Duration;

use serde::Deserialize;

use super::Upstream;
use crate::base::redact;
use crate::base::text::excerpt;
use crate::definition::{TILDE_ADVICE, dropped_variables_remark};
use crate::ports::{RpcError, ServerAction, StdioEndpoint, TimeoutKind};
use crate::{Error, ErrorKind};

const LONGEST_QUOTE: usize = 500;
const LONGEST_MESSAGE: usize = 1000;
const LONGEST_URL: usize = 8000;
const MAX_PAGES_SHOWN: usize = 16;

/// The `data` of [`RpcError::URL_ELICITATION_REQUIRED`].
#[derive(Deserialize)]
struct RequiredPages {
    elicitations: Vec<RequiredPage>,
}

#[derive(Deserialize)]
struct RequiredPage {
    url: Option<String>,
    message: Option<String>,
}

impl Upstream {
    /// The error for a server that did not answer `what` within the limit.
    pub(super) fn too_slow(&self, what: &str, limit: Duration, timeout: TimeoutKind) -> Error {
        let server = self.server();
        let mut hint = self.context.ports.hint(ServerAction::RaiseTimeout {
            server: server.name.clone(),
            timeout,
        });
        if timeout == TimeoutKind::Connection
            && let Some(advice) = server
                .stdio()
                .and_then(StdioEndpoint::advice_for_slow_start)
        {
            hint = format!("{hint} {advice}");
        }
        let message = format!("It did not answer {what} within {} s.", limit.as_secs_f64());
        Error::new(ErrorKind::Timeout, message).with_hint(hint)
    }

    /// A server's JSON-RPC error as ours.
    pub(crate) fn refusal(&self, method: &str, refusal: &RpcError) -> Error {
        let words = excerpt(&self.scrub(&refusal.explanation()), LONGEST_QUOTE);
        let message = format!(
            "It answered {method} with the error {}: {words}",
            refusal.code
        );
        let pages = self.required_pages(refusal);
        if pages.is_empty() {
            return Error::new(ErrorKind::Protocol, message);
        }
        Error::new(ErrorKind::Protocol, message + &pages).with_hint(
            "If you trust the server, open each address in a browser, and then try again.",
        )
    }

    /// A line for each page that the user must visit before the request can work.
    fn required_pages(&self, refusal: &RpcError) -> String {
        let mut lines = String::new();
        if refusal.code != RpcError::URL_ELICITATION_REQUIRED {
            return lines;
        }
        let Some(pages) = refusal
            .data
            .as_ref()
            .and_then(|data| data.parse::<RequiredPages>())
        else {
            return lines;
        };
        for page in pages.elicitations.into_iter().take(MAX_PAGES_SHOWN) {
            let Some(url) = page.url else { continue };
            // Its parameters often look like secrets, and the page does not work without them.
            let url = excerpt(&self.hide_own_secrets(&url), LONGEST_URL);
            let message = excerpt(
                &self.scrub(&page.message.unwrap_or_default()),
                LONGEST_QUOTE,
            );
            lines += &format!("\n  {url} {message}");
        }
        lines
    }

    /// The failure without the server's secrets.
    /// For a process, it adds what that last printed, and the likely cause.
    pub(super) fn explain(&self, error: Error) -> Error {
        // The daemon has the process and its output, and has done the rest.
        if self.is_attached() {
            return error.map_message(|message| self.scrub(message));
        }
        let error = error.map_message(|message| excerpt(&self.scrub(message), LONGEST_MESSAGE));
        let server = self.server();
        let Some(process) = server.stdio() else {
            return error;
        };
        match error.kind() {
            ErrorKind::NotFound => Error::new(ErrorKind::Unavailable, error.message())
                .with_hint(process.advice_for_missing_command()),
            ErrorKind::Unavailable | ErrorKind::Timeout => {
                self.explain_failed_process(error, process)
            }
            _ => error,
        }
    }

    fn explain_failed_process(&self, error: Error, process: &StdioEndpoint) -> Error {
        let printed = self.router.printed.text();
        let mut message = error.message().to_owned();
        let mut hints = Vec::new();
        hints.extend(self.router.printed.advice());
        hints.extend(error.hint().map(str::to_owned));
        if !process.dropped_env.is_empty() {
            message = format!(
                "{message} {}",
                dropped_variables_remark(&process.dropped_env)
            );
            hints.push(self.context.ports.hint(ServerAction::UseWrapperScript));
        }
        if process.passes_tilde() && error.kind() == ErrorKind::Unavailable {
            hints.push(TILDE_ADVICE.into());
        }
        if self.server().sandbox().is_some() {
            let server = self.server().name.clone();
            hints.push(self.context.ports.hint(ServerAction::AllowPath { server }));
        }
        if !printed.is_empty() {
            message += " It last printed:";
        }
        for line in self.scrub(&printed).lines() {
            message += &format!("\n  | {}", excerpt(line, LONGEST_QUOTE));
        }
        let explained = Error::new(error.kind(), message);
        if hints.is_empty() {
            return explained;
        }
        explained.with_hint(hints.join(" "))
    }

    /// The text without the server's secrets and tokens, or anything else that looks like one.
    fn scrub(&self, text: &str) -> String {
        redact::redact_text(&self.hide_own_secrets(text))
    }

    pub(super) fn hide_own_secrets(&self, text: &str) -> String {
        match self.tokens.lock().as_ref() {
            Some(tokens) => self.server().hide_own_secrets(&tokens.hide_in(text)),
            None => self.server().hide_own_secrets(text),
        }
    }
}
