//! Records a client's tool calls, and reports them to the proxy's host if that has asked.

use super::{Proxy, ServedClient};
use crate::Result;
use crate::base::text::{excerpt, timestamp};
use crate::connections::{CallRecorder, Outcome};
use crate::mcp::Reply;
use crate::serve::CallRecord;

const MAX_NAME_CHARACTERS: usize = 128;

impl Proxy {
    pub(super) fn start_recording(&self, client: &ServedClient, name: &str) -> CallRecorder<'_> {
        let name = excerpt(name, MAX_NAME_CHARACTERS);
        let mut recorder = CallRecorder::start(self.runtime.context(), &client.name, &name);
        if self.options.record_calls {
            recorder.report_to(move |record, outcome| {
                self.events.tool_called(CallRecord {
                    time: timestamp(record.time_ms),
                    client: record.client.clone(),
                    server: record.server.clone(),
                    tool: record.tool.clone(),
                    duration_ms: record.duration_ms,
                    outcome: outcome.name(),
                });
            });
        }
        recorder
    }
}

pub(super) fn outcome_of(call: &Result<Reply>) -> Outcome {
    match call {
        Ok(Ok(result)) => Outcome::of_result(result),
        Ok(Err(_)) => Outcome::Error,
        Err(error) => Outcome::of_error(error),
    }
}
