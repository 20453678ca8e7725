//! Everything that one server offers, for people to read.

use serde::Serialize;

use super::parameters::signature;
use super::{Parameter, Runtime, Target, Tool};
use crate::mcp::ListKind;
use crate::ports::Endpoint;
use crate::{RawJson, Result};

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
    fn of(tool: &Tool, allowed: bool) -> Self {
        let parameters = Parameter::all_of(&tool.input_schema());
        Self {
            name: tool.name.clone(),
            description: tool.description.clone(),
            signature: signature(&tool.name, &parameters),
            parameters,
            allowed,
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
        let (offer, definition) = (upstream.offer().await?, upstream.server());
        let (resources, templates, prompts) = tokio::join!(
            upstream.list(ListKind::RESOURCES),
            upstream.list(ListKind::TEMPLATES),
            upstream.list(ListKind::PROMPTS)
        );
        let mut warnings = definition.remarks_on(&offer.warnings);
        let mut or_warn = |listed: Result<Vec<RawJson>>| {
            listed
                .map_err(|error| warnings.push(error.to_string()))
                .unwrap_or_default()
        };
        let mut environment: Vec<String> = match &definition.endpoint {
            Some(Endpoint::Stdio(process)) => process
                .inherited_env
                .iter()
                .chain(&process.env)
                .map(|(name, _)| name.clone())
                .collect(),
            _ => Vec::new(),
        };
        environment.sort();
        environment.dedup();
        Ok(Inspection {
            server: definition.name.clone(),
            server_info: RawJson::of(&offer.greeting.server_info),
            protocol_version: offer.greeting.protocol_version.clone(),
            instructions: offer.greeting.instructions.clone(),
            tools: offer
                .tools
                .iter()
                .map(|tool| InspectedTool::of(tool, definition.allows_tool(&tool.name)))
                .collect(),
            resources: or_warn(resources),
            resource_templates: or_warn(templates),
            prompts: or_warn(prompts),
            environment,
            warnings,
        })
    }

    /// One tool that can be called, by its server's own name for it.
    pub async fn inspect_tool(&self, server: &str, tool: &str) -> Result<InspectedTool> {
        Ok(InspectedTool::of(
            &Target::named(self.upstream(server)?, tool).await?.tool,
            true,
        ))
    }
}
