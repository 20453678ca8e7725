//! The tools through which a model reaches a server's resources and prompts.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Caller, Offer, Tool, Upstream};
use crate::mcp::ListKind;
use crate::{RawJson, RawObject, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Utility {
    ListResources,
    ReadResource,
    ListPrompts,
    GetPrompt,
}

impl Utility {
    pub(super) fn offered_by(offer: &Offer) -> impl Iterator<Item = Self> + use<> {
        let resources = offer
            .has("resources")
            .then_some([Self::ListResources, Self::ReadResource]);
        let prompts = offer
            .has("prompts")
            .then_some([Self::ListPrompts, Self::GetPrompt]);
        resources.into_iter().chain(prompts).flatten()
    }

    pub(super) fn tool(self, server: &str) -> Tool {
        let text = json!({"type": "string"});
        let (name, purpose, properties, required) = match self {
            Self::ListResources => ("resources_list", "List the resources", json!({}), json!([])),
            Self::ReadResource => (
                "resources_read",
                "Read, by its URI, a resource",
                json!({"uri": text}),
                json!(["uri"]),
            ),
            Self::ListPrompts => ("prompts_list", "List the prompts", json!({}), json!([])),
            Self::GetPrompt => {
                let properties = json!({"name": text, "arguments": {"type": "object", "additionalProperties": text}});
                (
                    "prompts_get",
                    "Fetch, by its name, a prompt",
                    properties,
                    json!(["name"]),
                )
            }
        };
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        Tool::own(
            name,
            format!("{purpose} of the MCP server {server}."),
            schema,
        )
    }

    /// `params` are those of `tools/call`, and so is the result.
    pub(super) async fn run(
        self,
        upstream: &Arc<Upstream>,
        params: &RawObject,
        caller: &Caller,
    ) -> Result<RawJson> {
        let mut arguments: RawObject = params.get("arguments").unwrap_or_default();
        arguments.remove("_meta");
        let caller = &Caller {
            takes_input_required: false,
            ..caller.clone()
        };
        let listed = async |kind: ListKind| {
            upstream
                .list(kind)
                .await
                .map(|items| RawJson::of(&RawObject::default().with(kind.field, &items)).to_value())
        };
        let found: Value = match self {
            Self::ListResources => listed(ListKind::RESOURCES).await?,
            Self::ListPrompts => listed(ListKind::PROMPTS).await?,
            Self::ReadResource => upstream
                .result_of("resources/read", arguments, caller)
                .await?
                .to_value(),
            Self::GetPrompt => upstream
                .result_of("prompts/get", arguments, caller)
                .await?
                .to_value(),
        };
        Ok(json!({"content": [{"type": "text", "text": found.to_string()}], "structuredContent": found}).into())
    }
}
