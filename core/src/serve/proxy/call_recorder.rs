//! Reports each tool call when it ends, without its arguments or its result.

use super::{Proxy, ServedClient};
use crate::base::text::{excerpt, timestamp};
use crate::connections::ToolRoute;
use crate::mcp::Reply;
use crate::serve::CallRecord;
use crate::{ErrorKind, RawJson, RawObject, Result};

const MAX_NAME_CHARACTERS: usize = 128;

/// How a call ended.
#[derive(Clone, Copy)]
enum Outcome {
    Ok,
    ToolError,
    InputRequired,
    Error,
    Timeout,
    Cancelled,
}

impl Outcome {
    fn of_result(result: &RawJson) -> Self {
        let Some(fields) = result.parse::<RawObject>() else {
            return Self::Ok;
        };
        if fields.get("isError") == Some(true) {
            Self::ToolError
        } else if fields.get("resultType") == Some("input_required") {
            Self::InputRequired
        } else {
            Self::Ok
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::ToolError => "tool-error",
            Self::InputRequired => "input-required",
            Self::Error => "error",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
        }
    }
}

/// Reports a call when it is dropped, so that a cancelled call is reported too.
pub(super) struct CallRecorder<'a> {
    proxy: &'a Proxy,
    client: &'a ServedClient,
    started_ms: u64,
    server: Option<String>,
    tool: String,
    outcome: Outcome,
}

impl<'a> CallRecorder<'a> {
    /// `None` if calls are not recorded.
    pub(super) fn start(proxy: &'a Proxy, client: &'a ServedClient, name: &str) -> Option<Self> {
        if !proxy.options.record_calls {
            return None;
        }
        Some(Self {
            proxy,
            client,
            started_ms: proxy.runtime.context().now(),
            server: None,
            tool: excerpt(name, MAX_NAME_CHARACTERS),
            outcome: Outcome::Cancelled,
        })
    }

    pub(super) fn set_route(&mut self, route: &ToolRoute) {
        self.server = Some(route.upstream.server().name.clone());
        self.tool.clone_from(&route.tool.name);
    }

    pub(super) fn finish(mut self, outcome: &Result<Reply>) {
        self.outcome = match outcome {
            Ok(Ok(result)) => Outcome::of_result(result),
            Err(error) if error.kind() == ErrorKind::Timeout => Outcome::Timeout,
            _ => Outcome::Error,
        };
    }
}

impl Drop for CallRecorder<'_> {
    fn drop(&mut self) {
        let now = self.proxy.runtime.context().now();
        self.proxy.events.tool_called(CallRecord {
            time: timestamp(self.started_ms),
            client: self.client.name.to_string(),
            server: self.server.take(),
            tool: std::mem::take(&mut self.tool),
            duration_ms: now.saturating_sub(self.started_ms),
            outcome: self.outcome.name(),
        });
    }
}
