//! Lists and calls the tools of all servers.

use super::app_tools::hidden_from_models;
use super::call_recorder::outcome_of;
use super::results::with_structured_object_only;
use super::{Proxy, ServedClient, on_demand, required_text};
use crate::base::long_work;
use crate::connections::{CallRecorder, Tool, ToolRoute};
use crate::mcp::Reply;
use crate::serve::service::tool_error;
use crate::{Error, ErrorKind, RawObject, Result};

impl Proxy {
    pub(super) async fn list_tools(&self, client: &ServedClient) -> Vec<RawObject> {
        if self.options.on_demand {
            return on_demand::tools();
        }
        self.runtime.load_catalogs().await;
        let routes = self.runtime.tool_routes_for(&client.caller()).await;
        long_work::before_tools(routes.by_name.len()).await;
        let mut tools: Vec<RawObject> = routes
            .by_name
            .iter()
            .map(|(name, route)| offered_definition(client, name, &route.tool))
            .collect();
        if self.serves_apps_to(client) {
            for tool in self.tools_for_apps_alone() {
                let definition = offered_definition(client, &tool.name, &tool);
                tools.push(hidden_from_models(definition));
            }
        }
        tools
    }

    pub(super) async fn call_tool(&self, client: &ServedClient, params: RawObject) -> Reply {
        let name = required_text(&params, "name")?;
        if self.options.on_demand {
            Box::pin(self.call_on_demand(client, &name, params)).await
        } else {
            self.call_by_name(client, &name, params).await
        }
    }

    /// Calls a tool of the catalog.
    ///
    /// An unknown tool is a protocol error. A server that fails is a result, which a model reads.
    pub(super) async fn call_by_name(
        &self,
        client: &ServedClient,
        name: &str,
        params: RawObject,
    ) -> Reply {
        let mut recorder = self.start_recording(client, name);
        let outcome = match self.route_for(client, name, &mut recorder).await {
            Ok(route) => self.call_route(client, &route, params).await,
            Err(unknown)
                if unknown.kind() == ErrorKind::NotFound && self.serves_apps_to(client) =>
            {
                Box::pin(self.call_for_app(client, name, params, &mut recorder, unknown)).await
            }
            Err(error) => Err(error),
        };
        recorder.finish(outcome_of(&outcome));
        match outcome {
            Ok(reply) => reply,
            // On demand, the name is only an argument, which the model can correct.
            Err(error) if error.kind() == ErrorKind::NotFound && !self.options.on_demand => {
                Err(error.into())
            }
            Err(error) => Ok(tool_error(&error.with_advice())),
        }
    }

    /// The client is asked for its roots only if the server's first instance lacks the tool.
    async fn route_for(
        &self,
        client: &ServedClient,
        name: &str,
        recorder: &mut CallRecorder<'_>,
    ) -> Result<ToolRoute> {
        let unknown = match self.runtime.route_recorded(name, recorder).await {
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            outcome => return outcome,
        };
        let own = Box::pin(self.runtime.own_route(name, &client.caller())).await?;
        let route = own.ok_or(unknown)?;
        recorder.set_route(&route);
        Ok(route)
    }

    /// Calls a tool by the name that its App uses. Fails with `unknown` if no App has that tool.
    async fn call_for_app(
        &self,
        client: &ServedClient,
        name: &str,
        params: RawObject,
        recorder: &mut CallRecorder<'_>,
        unknown: Error,
    ) -> Result<Reply> {
        let route = self.route_for_app(name).await?.ok_or(unknown)?;
        recorder.set_route(&route);
        self.call_route(client, &route, params).await
    }

    async fn call_route(
        &self,
        client: &ServedClient,
        route: &ToolRoute,
        params: RawObject,
    ) -> Result<Reply> {
        let reply = route
            .call(params, &client.caller())
            .await
            .map_err(|error| {
                let server = &route.upstream.server().name;
                error.map_message(|cause| format!("The call to \"{server}\" failed. {cause}"))
            })?;
        let Ok(mut result) = reply else {
            return Ok(reply);
        };
        if !client.is_stateless {
            result = with_structured_object_only(result);
        }
        Ok(Ok(self.with_routed_links(&route.upstream, result).await))
    }
}

/// A tool's definition under its offered name, without what this client would reject.
fn offered_definition(client: &ServedClient, name: &str, tool: &Tool) -> RawObject {
    let definition = if client.is_stateless {
        tool.definition_for_stateless()
    } else {
        tool.definition_for_sessions()
    };
    definition.with("name", &name)
}
