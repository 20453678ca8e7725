//! A program's tool calls, and their records in the activity.

use std::sync::Arc;

use super::{CallListener, CallRecorder, Outcome, Runtime, ToolRoute, Upstream, typed_arguments};
use crate::{ErrorKind, JsonObject, RawJson, Result};

impl Runtime {
    /// Calls a tool by its name in the catalog. The result is the server's own, and may have
    /// `isError` set.
    pub async fn call(
        &self,
        name: &str,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        let Some(mut recorder) = self.start_recording(name) else {
            let route = self.route(name).await?;
            return route.call_with_listener(arguments, listener).await;
        };
        let outcome = match self.route_recorded(name, &mut recorder).await {
            Ok(route) => route.call_with_listener(arguments, listener).await,
            Err(error) => Err(error),
        };
        recorder.finish(outcome_of(&outcome));
        outcome
    }

    /// Like [`Self::call`], by the server's key and its own name for the tool.
    pub async fn call_tool(
        &self,
        server: &str,
        tool: &str,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        self.call_on_server(server, tool, |_| Ok(arguments), listener)
            .await
    }

    /// Like [`Self::call_tool`], with more arguments as texts. [`typed_arguments`] gives them the
    /// types of the tool's schema, and finds missing or misspelt ones before anything is sent.
    pub async fn call_tool_typed(
        &self,
        server: &str,
        tool: &str,
        arguments: JsonObject,
        texts: &[(String, String)],
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        let typed = |route: &ToolRoute| {
            let schema: Option<RawJson> = route.tool.definition.get("inputSchema");
            typed_arguments(&schema.unwrap_or_default().to_value(), arguments, texts)
        };
        self.call_on_server(server, tool, typed, listener).await
    }

    async fn call_on_server(
        &self,
        server: &str,
        tool: &str,
        arguments_for: impl FnOnce(&ToolRoute) -> Result<JsonObject>,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        let upstream = self.upstream(server)?;
        let call = async {
            let route = ToolRoute::for_model(upstream.clone(), tool).await?;
            let arguments = arguments_for(&route)?;
            route.call_with_listener(arguments, listener).await
        };
        self.recorded(&upstream, tool, call).await
    }

    /// Makes the call, and records it if this runtime's calls are recorded.
    pub(crate) async fn recorded(
        &self,
        upstream: &Upstream,
        tool: &str,
        call: impl Future<Output = Result<RawJson>>,
    ) -> Result<RawJson> {
        let mut recorder = self.start_recording(tool);
        if let Some(recorder) = &mut recorder {
            recorder.set_server(&upstream.server().name);
        }
        let outcome = call.await;
        if let Some(recorder) = recorder {
            recorder.finish(outcome_of(&outcome));
        }
        outcome
    }

    /// Like [`Self::route`]. A call whose server does not start is recorded under that server.
    pub(crate) async fn route_recorded(
        &self,
        name: &str,
        recorder: &mut CallRecorder<'_>,
    ) -> Result<ToolRoute> {
        if let Some(route) = self.tool_routes().get(name) {
            recorder.set_route(route);
            if route.upstream.has_current_tools() {
                return Ok(route.clone());
            }
        }
        let outcome = self.route(name).await;
        match &outcome {
            Ok(route) => recorder.set_route(route),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(_) => {
                if let [owner] = self.possible_owners(name).as_slice() {
                    recorder.set_server(&owner.name);
                }
            }
        }
        outcome
    }

    /// `None` if this runtime's calls are not recorded.
    fn start_recording(&self, tool: &str) -> Option<CallRecorder<'_>> {
        let client = self.inner.options.client_name.as_ref()?;
        Some(CallRecorder::start(self.context(), client, tool))
    }
}

fn outcome_of(call: &Result<RawJson>) -> Outcome {
    match call {
        Ok(result) => Outcome::of_result(result),
        Err(error) => Outcome::of_error(error),
    }
}
