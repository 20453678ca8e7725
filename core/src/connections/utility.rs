//! The built-in tools through which a model reaches a server's resources and prompts.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Caller, ServerCatalog, Tool, Upstream, structured_result};
use crate::mcp::{ListKind, method};
use crate::{RawJson, RawObject, Result};

/// One of the built-in tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Utility {
    ListResources,
    ReadResource,
    ListPrompts,
    GetPrompt,
}

impl Utility {
    /// The built-in tools that a server with this catalog gets.
    pub(super) fn all_for(catalog: &ServerCatalog) -> Vec<Self> {
        let mut utilities = Vec::new();
        if catalog.capabilities.resources.is_some() {
            utilities.extend([Self::ListResources, Self::ReadResource]);
        }
        if catalog.capabilities.prompts.is_some() {
            utilities.extend([Self::ListPrompts, Self::GetPrompt]);
        }
        utilities
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ListResources => "resources_list",
            Self::ReadResource => "resources_read",
            Self::ListPrompts => "prompts_list",
            Self::GetPrompt => "prompts_get",
        }
    }

    pub(super) fn tool(self, server: &str) -> Tool {
        let purpose = match self {
            Self::ListResources => "List the resources",
            Self::ReadResource => "Read, by its URI, a resource",
            Self::ListPrompts => "List the prompts",
            Self::GetPrompt => "Fetch, by its name, a prompt",
        };
        let description = format!("{purpose} of the MCP server {server}.");
        Tool::built_in(self.name(), description, self.input_schema())
    }

    fn input_schema(self) -> Value {
        let string = json!({"type": "string"});
        match self {
            Self::ListResources | Self::ListPrompts => closed_object(json!({}), &[]),
            Self::ReadResource => closed_object(json!({"uri": string}), &["uri"]),
            Self::GetPrompt => {
                let arguments = json!({"type": "object", "additionalProperties": string});
                closed_object(json!({"name": string, "arguments": arguments}), &["name"])
            }
        }
    }

    /// Takes the `params` of a `tools/call`, and gives its result.
    pub(super) async fn run(
        self,
        upstream: &Arc<Upstream>,
        params: &RawObject,
        caller: &Caller,
    ) -> Result<RawJson> {
        let mut arguments: RawObject = params.get("arguments").unwrap_or_default();
        arguments.remove("_meta");
        // The result is wrapped, so the client would not see an `input_required` in it.
        let caller = Caller {
            takes_input_required: false,
            ..caller.clone()
        };
        let request = |method| upstream.result_of(method, arguments, &caller);
        let found = match self {
            Self::ListResources => whole_list(upstream, ListKind::RESOURCES, &caller).await?,
            Self::ListPrompts => whole_list(upstream, ListKind::PROMPTS, &caller).await?,
            Self::ReadResource => request(method::READ_RESOURCE).await?,
            Self::GetPrompt => request(method::GET_PROMPT).await?,
        };
        structured_result(&found.to_value())
    }
}

fn closed_object(properties: Value, required: &[&str]) -> Value {
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

async fn whole_list(upstream: &Arc<Upstream>, kind: ListKind, caller: &Caller) -> Result<RawJson> {
    let items = upstream.instance_for(caller).await?.list(kind).await?;
    Ok(RawJson::of(&RawObject::default().with(kind.field, &items)))
}
