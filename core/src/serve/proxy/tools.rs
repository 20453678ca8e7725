//! Lists and calls tools, and keeps the record of each call.

use super::{CallRecord, Proxy, ServedClient, list_of, on_demand, text_param, tool_error};
use crate::base::text::{excerpt, timestamp};
use crate::connections::{Caller, Target};
use crate::ports::Reply;
use crate::{Error, ErrorKind, RawJson, RawObject};

/// Reports a call when it ends, however it ends.
struct Recorder<'a> {
    proxy: &'a Proxy,
    started_ms: u64,
    record: CallRecord,
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.record.duration_ms = self
            .proxy
            .runtime
            .context()
            .now()
            .saturating_sub(self.started_ms);
        self.proxy.events.tool_called(self.record.clone());
    }
}

fn outcome_of(outcome: &Result<Reply, Error>) -> &'static str {
    match outcome {
        Ok(Ok(result)) => match result.parse::<RawObject>().unwrap_or_default() {
            result if result.get("isError") == Some(true) => "tool-error",
            result if result.get("resultType") == Some("input_required") => "input-required",
            _ => "ok",
        },
        Err(error) if error.kind() == ErrorKind::Timeout => "timeout",
        _ => "error",
    }
}

impl Proxy {
    pub(super) async fn list_tools(&self) -> RawJson {
        if self.options.on_demand {
            return list_of("tools", &on_demand::tools());
        }
        self.runtime
            .load_offers(self.runtime.server_set().0.values())
            .await;
        let table = self.runtime.table();
        list_of(
            "tools",
            &table
                .0
                .iter()
                .map(|(name, target)| target.tool.definition.clone().with("name", name))
                .collect::<Vec<_>>(),
        )
    }

    pub(super) async fn call_tool(
        &self,
        client: &ServedClient,
        caller: &Caller,
        params: RawObject,
    ) -> Reply {
        let name = text_param(&params, "name")?;
        if self.options.on_demand {
            self.call_on_demand(client, caller, &name, params).await
        } else {
            self.call_named(client, caller, &name, params).await
        }
    }

    /// An unknown tool is an error of the protocol. A server that fails is a result, which the model gets to read.
    pub(super) async fn call_named(
        &self,
        client: &ServedClient,
        caller: &Caller,
        name: &str,
        params: RawObject,
    ) -> Reply {
        let mut recorder = self.options.record_calls.then(|| {
            let started_ms = self.runtime.context().now();
            let record = CallRecord {
                time: timestamp(started_ms),
                client: client.name.to_string(),
                server: None,
                tool: excerpt(name, 128),
                duration_ms: 0,
                outcome: "cancelled",
            };
            Recorder {
                proxy: self,
                started_ms,
                record,
            }
        });
        let target = self.runtime.target(name).await;
        if let (Some(Recorder { record, .. }), Ok(Target { upstream, tool, .. })) =
            (&mut recorder, &target)
        {
            (record.server, record.tool) =
                (Some(upstream.server().name.clone()), tool.name.clone());
        }
        let outcome = match target {
            Ok(target) => target.call(params, caller).await.map_err(|error| {
                error.map_message(|cause| {
                    format!(
                        "The call to \"{}\" failed. {cause}",
                        target.upstream.server().name
                    )
                })
            }),
            Err(error) => Err(error),
        };
        recorder
            .iter_mut()
            .for_each(|recorder| recorder.record.outcome = outcome_of(&outcome));
        match outcome {
            Err(unknown) if unknown.kind() == ErrorKind::NotFound && !self.options.on_demand => {
                Err(unknown.into())
            }
            Err(failure) => Ok(tool_error(&failure.with_advice())),
            Ok(reply) => reply,
        }
    }
}
