//! Three tools that stand in for all others, so that a large catalog costs a model few tokens.

use serde_json::{Value, json};

use super::{Proxy, ServedClient};
use crate::base::long_work;
use crate::base::text::excerpt;
use crate::connections::{Parameter, Tool, signature, structured_result};
use crate::mcp::{Reply, RpcError};
use crate::serve::service::tool_error;
use crate::{RawJson, RawObject};

const DEFAULT_MATCHES: u64 = 8;
const MAX_MATCHES: u64 = 50;
const MAX_DESCRIPTION_CHARACTERS: usize = 240;
const MAX_SIGNATURE_CHARACTERS: usize = 400;

/// The definitions of the three tools.
pub(super) fn tools() -> Vec<RawObject> {
    let name = json!({
        "type": "string",
        "description": "The tool's name, as search_tools gave it.",
    });
    let search = json!({
        "name": "search_tools",
        "description": "Search the tools of all connected MCP servers. \
            Gives the best matches first, with their signatures.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "A few words on the task."},
                "limit": {"type": "integer", "minimum": 1, "maximum": MAX_MATCHES},
            },
            "required": ["query"],
        },
        "annotations": {"readOnlyHint": true},
    });
    let describe = json!({
        "name": "describe_tool",
        "description": "Give the full description and input schema of one tool.",
        "inputSchema": {
            "type": "object",
            "properties": {"name": name},
            "required": ["name"],
        },
        "annotations": {"readOnlyHint": true},
    });
    let call = json!({
        "name": "call_tool",
        "description": "Run one tool.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "name": name,
                "arguments": {"type": "object", "description": "Its arguments."},
            },
            "required": ["name"],
        },
        "annotations": {"readOnlyHint": false},
    });
    [search, describe, call].iter().map(RawObject::of).collect()
}

impl Proxy {
    /// Calls one of the three tools.
    pub(super) async fn call_on_demand(
        &self,
        client: &ServedClient,
        tool: &str,
        params: RawObject,
    ) -> Reply {
        let arguments: RawObject = params.get("arguments").unwrap_or_default();
        match tool {
            "search_tools" => Ok(self.search_tools(client, &arguments).await),
            "describe_tool" => Ok(self.describe_tool(client, &arguments).await),
            "call_tool" => {
                let Some(name) = arguments.get::<String>("name") else {
                    return Ok(missing_argument("name"));
                };
                let Some(inner) = inner_arguments(&arguments) else {
                    return Ok(tool_error("The arguments must be an object."));
                };
                let params = params.with("arguments", &inner);
                self.call_by_name(client, &name, params).await
            }
            _ => Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                "The tools are search_tools, describe_tool and call_tool.",
            )),
        }
    }

    async fn search_tools(&self, client: &ServedClient, arguments: &RawObject) -> RawJson {
        let Some(query) = arguments.get::<String>("query") else {
            return missing_argument("query");
        };
        let limit = arguments.get("limit").unwrap_or(DEFAULT_MATCHES);
        let unavailable = self.runtime.load_catalogs().await;
        let routes = self.runtime.tool_routes_for(&client.caller()).await;
        long_work::before_tools(routes.by_name.len()).await;
        let ranked = routes.search(&query);
        let best: Vec<Value> = ranked
            .iter()
            .take(limit.clamp(1, MAX_MATCHES) as usize)
            .map(|(name, route)| summary(name, &route.tool))
            .collect();
        let mut found = json!({"tools": best, "matches": ranked.len()});
        // Some clients never show the instructions, and those may predate a server.
        if ranked.is_empty() || query.trim().is_empty() {
            found["servers"] = self.server_overview().into();
        }
        if !unavailable.is_empty() {
            let names = unavailable.into_iter().map(|server| server.server_name);
            found["unavailableServers"] = names.collect();
        }
        result_of(&found)
    }

    async fn describe_tool(&self, client: &ServedClient, arguments: &RawObject) -> RawJson {
        let Some(name) = arguments.get::<String>("name") else {
            return missing_argument("name");
        };
        let route = match self.runtime.own_route(&name, &client.caller()).await {
            Ok(Some(route)) => Ok(route),
            Ok(None) => self.runtime.listed_route(&name).await,
            Err(error) => Err(error),
        };
        match route {
            Ok(route) => {
                let definition = route.tool.definition.clone().with("name", &name);
                result_of(&RawJson::of(&definition).to_value())
            }
            Err(error) => tool_error(&error.with_advice()),
        }
    }
}

/// The arguments that `call_tool` is to pass on. `None` if they are not an object.
fn inner_arguments(arguments: &RawObject) -> Option<RawObject> {
    let Some(inner) = arguments.get::<RawJson>("arguments") else {
        return Some(RawObject::default());
    };
    // Models often give an object as its JSON text, and `null` for none.
    let parsed: Option<RawObject> = match inner.parse::<String>() {
        Some(text) => serde_json::from_str(&text).ok()?,
        None => inner.parse()?,
    };
    Some(parsed.unwrap_or_default())
}

fn summary(name: &str, tool: &Tool) -> Value {
    let signature = signature(name, &Parameter::all_of(&tool.input_schema()));
    json!({
        "name": name,
        "description": excerpt(&tool.description, MAX_DESCRIPTION_CHARACTERS),
        "signature": excerpt(&signature, MAX_SIGNATURE_CHARACTERS),
    })
}

fn missing_argument(name: &str) -> RawJson {
    tool_error(&format!("The argument \"{name}\" is missing."))
}

fn result_of(value: &Value) -> RawJson {
    structured_result(value).unwrap_or_else(|error| tool_error(error.message()))
}
