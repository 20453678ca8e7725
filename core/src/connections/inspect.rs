//! Everything that one server offers, for people to read.

use std::sync::atomic::Ordering;

use serde::Serialize;

use super::{Parameter, Runtime, Tool, ToolRoute, signature};
use crate::definition::ResolvedServer;
use crate::mcp::ListKind;
use crate::ports::Endpoint;
use crate::{Error, RawJson, Result};

/// One server, as it describes itself.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Inspection {
    /// Its key in `mcp.servers`.
    pub server: String,
    /// Its own name and version.
    pub server_info: RawJson,
    /// The protocol version in use.
    pub protocol_version: String,
    /// Its advice for a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Its usable tools, those that the filter hides included.
    pub tools: Vec<InspectedTool>,
    /// Its resources, as it sent them.
    pub resources: Vec<RawJson>,
    /// Its resource templates, as it sent them.
    pub resource_templates: Vec<RawJson>,
    /// Its prompts, as it sent them.
    pub prompts: Vec<RawJson>,
    /// The names of the variables that its process receives.
    pub environment: Vec<String>,
    /// What had to be repaired or left out.
    pub warnings: Vec<String>,
    /// About how many tokens its tools cost a model: the bytes of their text, divided by 4.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub estimated_tokens: Option<u32>,
}

/// One tool of an [`Inspection`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct InspectedTool {
    /// The server's own name for it.
    pub name: String,
    /// What it does. May be empty.
    pub description: String,
    /// Its name and parameters on one line.
    pub signature: String,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// Whether the filter lets it through.
    pub allowed: bool,
    /// Whether only the server's Apps may call it.
    pub app_only: bool,
    /// Whether it has an App that shows its results.
    pub has_app: bool,
    /// The JSON Schema of its arguments, as the server sent it.
    pub input_schema: RawJson,
    /// That of its structured result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<RawJson>,
    /// What it says about its own effects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<RawJson>,
}

impl InspectedTool {
    fn new(tool: &Tool, server: &ResolvedServer) -> Self {
        let parameters = Parameter::all_of(&tool.input_schema());
        Self {
            name: tool.name.clone(),
            description: tool.description.clone(),
            signature: signature(&tool.name, &parameters),
            parameters,
            allowed: server.allows_tool(&tool.name),
            app_only: !tool.is_for_models,
            has_app: tool.app_uri.is_some(),
            input_schema: tool.definition.get("inputSchema").unwrap_or_default(),
            output_schema: tool.definition.get("outputSchema"),
            annotations: tool.definition.get("annotations"),
        }
    }
}

impl Runtime {
    /// The tools, resources and prompts of one server.
    pub async fn inspect(&self, server: &str) -> Result<Inspection> {
        let upstream = self.upstream(server)?;
        let catalog = upstream.catalog().await?;
        let server = upstream.server();
        let (resources, templates, prompts) = tokio::join!(
            upstream.list(ListKind::RESOURCES),
            upstream.list(ListKind::TEMPLATES),
            upstream.list(ListKind::PROMPTS),
        );
        let mut warnings = server.remarks_on(&catalog.warnings);
        let tools = catalog.tools.iter();
        Ok(Inspection {
            server: server.name.clone(),
            server_info: RawJson::of(&catalog.greeting.server_info),
            protocol_version: catalog.greeting.protocol_version.clone(),
            instructions: catalog.greeting.instructions.clone(),
            tools: tools
                .map(|tool| InspectedTool::new(tool, &server))
                .collect(),
            resources: items_or_warning(resources, &mut warnings),
            resource_templates: items_or_warning(templates, &mut warnings),
            prompts: items_or_warning(prompts, &mut warnings),
            environment: variable_names(&server),
            warnings,
            estimated_tokens: Some(catalog.estimated_tokens(&server)),
        })
    }

    /// Like [`Self::inspect`], with the config as it is now and over a new connection.
    ///
    /// A server that is busy with a call keeps its connection, and is asked again over that.
    pub async fn probe(&self, server: &str) -> Result<Inspection> {
        self.reload().await?;
        self.context().saves_lists.store(true, Ordering::Relaxed);
        let upstream = self.upstream(server)?;
        upstream.router.mark_tools_stale();
        if upstream.router.is_idle_for(0) && upstream.current_connection().is_some() {
            upstream.disconnect();
        }
        let inspection = self.inspect(server).await?;

        // A daemon answers from its own list, and does not notice that an HTTP server has stopped.
        if upstream.is_attached() && upstream.server().http().is_some() {
            let mut report = self.inner.mcp.probe(Some(server)).await?;
            if let Some(failure) = report.diagnostics.pop() {
                let error = Error::new(failure.kind, failure.message);
                return Err(match failure.hint {
                    Some(hint) => error.with_hint(hint),
                    None => error,
                });
            }
        }
        Ok(inspection)
    }

    /// One tool that can be called, by its server's own name for it.
    pub async fn inspect_tool(&self, server: &str, tool: &str) -> Result<InspectedTool> {
        let route = ToolRoute::for_model(self.upstream(server)?, tool).await?;
        Ok(InspectedTool::new(&route.tool, &route.upstream.server()))
    }
}

/// A list that failed is shown as empty, with a warning.
fn items_or_warning(listed: Result<Vec<RawJson>>, warnings: &mut Vec<String>) -> Vec<RawJson> {
    match listed {
        Ok(items) => items,
        Err(error) => {
            warnings.push(error.to_string());
            Vec::new()
        }
    }
}

/// The sorted names of the variables that the server's process receives.
fn variable_names(server: &ResolvedServer) -> Vec<String> {
    let Some(Endpoint::Stdio(process)) = &server.endpoint else {
        return Vec::new();
    };
    let variables = process.inherited_env.iter().chain(&process.env);
    let mut names: Vec<String> = variables.map(|(name, _)| name.clone()).collect();
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{World, options};

    #[tokio::test(start_paused = true)]
    async fn a_probe_asks_the_server_again_and_its_cost_is_known_without_a_start() {
        let world = World::with_servers(json!({"s": {"command": "x"}}));
        let server = world.servers.add("x", &["old"]);
        let names = ["s".to_owned()];
        let runtime = world.mcp().runtime(options(json!({}))).await.unwrap();
        assert!(runtime.known_token_costs(&names).await.unwrap().is_empty());
        assert_eq!(runtime.probe("s").await.unwrap().tools[0].name, "old");
        server.lock().tools[0]["name"] = "a_new_and_longer_name".into();
        let inspection = runtime.probe("s").await.unwrap();
        assert_eq!(inspection.tools[0].name, "a_new_and_longer_name");
        runtime.close().await;

        let later = world.mcp().runtime(options(json!({}))).await.unwrap();
        let costs = later.known_token_costs(&names).await.unwrap();
        assert_eq!(costs.get("s").copied(), inspection.estimated_tokens);
        assert!(later.upstream("s").unwrap().known_catalog().is_none());
    }
}
