//! Three tools that stand in for all others, so that a large catalog costs a model's context almost nothing.

use serde_json::{Value, json};

use super::{Proxy, ServedClient, tool_error};
use crate::base::text::excerpt;
use crate::connections::{Caller, Parameter, Table, signature};
use crate::ports::{Reply, RpcError};
use crate::{RawJson, RawObject};

pub(super) const INSTRUCTIONS: &str = "Many more tools are available than are listed. Find one with search_tools, read its schema with describe_tool, and run it with call_tool.";
const DEFAULT_MATCHES: u64 = 8;
const MAX_MATCHES: u64 = 50;
const MAX_QUERY_WORDS: usize = 32;
/// A word of a tool's name counts as much as this many of its description.
const NAME_WEIGHT: f64 = 4.0;

pub(super) fn tools() -> Value {
    let name =
        json!({"type": "string", "description": "The tool's name, as search_tools gave it."});
    let tool = |name: &str,
                description: &str,
                properties: Value,
                required: &str,
                is_read_only: bool| json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties, "required": [required]}, "annotations": {"readOnlyHint": is_read_only}});
    let query = json!({"query": {"type": "string", "description": "A few words on the task."}, "limit": {"type": "integer", "minimum": 1, "maximum": MAX_MATCHES}});
    json!([
        tool(
            "search_tools",
            "Search the tools of all connected MCP servers. Gives the best matches first, with their signatures.",
            query,
            "query",
            true
        ),
        tool(
            "describe_tool",
            "Give the full description and input schema of one tool.",
            json!({"name": name}),
            "name",
            true
        ),
        tool(
            "call_tool",
            "Run one tool.",
            json!({"name": name, "arguments": {"type": "object", "description": "Its arguments."}}),
            "name",
            false
        ),
    ])
}

/// Lower-case stems, split at anything else than letters and digits and within camelCase.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    for (previous, c) in [' '].into_iter().chain(text.chars()).zip(text.chars()) {
        spaced.extend(
            (c.is_uppercase() && previous.is_lowercase())
                .then_some(' ')
                .into_iter()
                .chain(c.to_lowercase()),
        );
    }
    let stem = |word: &str| {
        ["ies", "ing", "es", "ed", "s", "e", "y"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2))
            .unwrap_or(word)
            .to_owned()
    };
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(stem)
        .collect()
}

/// The indices of the tools that match, best first, by BM25.
fn rank(table: &Table, query: &str) -> Vec<usize> {
    let documents: Vec<_> = table
        .0
        .iter()
        .map(|(name, target)| (words(name), words(&target.tool.description)))
        .collect();
    let length = |(name, description): &(Vec<String>, Vec<String>)| {
        name.len() as f64 * NAME_WEIGHT + description.len() as f64
    };
    let average = documents.iter().map(length).sum::<f64>() / documents.len().max(1) as f64;
    let mut scores = vec![0.0; documents.len()];
    for term in words(query).iter().take(MAX_QUERY_WORDS) {
        let hits = |words: &[String]| {
            words
                .iter()
                .map(|word| {
                    if word == term {
                        1.0
                    } else if term.len() > 2 && word.starts_with(term) {
                        0.3
                    } else {
                        0.0
                    }
                })
                .sum::<f64>()
        };
        let counts: Vec<f64> = documents
            .iter()
            .map(|(name, description)| hits(name) * NAME_WEIGHT + hits(description))
            .collect();
        let matching = counts.iter().filter(|count| **count > 0.0).count() as f64;
        let rarity = (1.0 + (documents.len() as f64 - matching + 0.5) / (matching + 0.5)).ln();
        for ((score, count), document) in scores.iter_mut().zip(counts).zip(&documents) {
            *score +=
                rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length(document) / average));
        }
    }
    let mut ranked: Vec<usize> = (0..scores.len())
        .filter(|index| scores[*index] > 0.0 || query.trim().is_empty())
        .collect();
    ranked.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    ranked
}

fn data(value: Value) -> RawJson {
    json!({"content": [{"type": "text", "text": value.to_string()}], "structuredContent": value})
        .into()
}

impl Proxy {
    pub(super) async fn call_on_demand(
        &self,
        client: &ServedClient,
        caller: &Caller,
        tool: &str,
        params: RawObject,
    ) -> Reply {
        let arguments: RawObject = params.get("arguments").unwrap_or_default();
        let needed = if tool == "search_tools" {
            "query"
        } else {
            "name"
        };
        match (tool, arguments.get::<String>(needed)) {
            ("search_tools", Some(query)) => Ok(self
                .search(&query, arguments.get("limit").unwrap_or(DEFAULT_MATCHES))
                .await),
            ("describe_tool", Some(name)) => Ok(match self.runtime.target(&name).await {
                Ok(target) => data(
                    RawJson::of(&target.tool.definition.clone().with("name", &name)).to_value(),
                ),
                Err(error) => tool_error(&error.with_advice()),
            }),
            ("call_tool", Some(name)) => {
                // Models often give an object as its JSON text.
                let quoted = || serde_json::from_str(&arguments.get::<String>("arguments")?).ok();
                let Some(inner) = arguments
                    .get::<Option<RawObject>>("arguments")
                    .or_else(quoted)
                    .or((!arguments.has("arguments")).then_some(None))
                else {
                    return Ok(tool_error("The arguments must be an object."));
                };
                self.call_named(
                    client,
                    caller,
                    &name,
                    params.with("arguments", &inner.unwrap_or_default()),
                )
                .await
            }
            ("search_tools" | "describe_tool" | "call_tool", None) => Ok(tool_error(&format!(
                "The argument \"{needed}\" is missing."
            ))),
            _ => Err(RpcError::new(
                RpcError::INVALID_PARAMS,
                "The tools are search_tools, describe_tool and call_tool.",
            )),
        }
    }

    async fn search(&self, query: &str, limit: u64) -> RawJson {
        let missing = self
            .runtime
            .load_offers(self.runtime.server_set().0.values())
            .await;
        let table = self.runtime.table();
        let ranked = rank(&table, query);
        let describe = |(name, target): (&String, &crate::connections::Target)| {
            let signature = signature(name, &Parameter::all_of(&target.tool.input_schema()));
            json!({"name": name, "description": excerpt(&target.tool.description, 240), "signature": excerpt(&signature, 400)})
        };
        let best: Vec<_> = ranked
            .iter()
            .take(limit.clamp(1, MAX_MATCHES) as usize)
            .filter_map(|index| table.0.get_index(*index))
            .map(describe)
            .collect();
        let mut found = json!({"tools": best, "matches": ranked.len()});
        if !missing.is_empty() {
            found["unavailableServers"] = missing
                .into_iter()
                .map(|diagnostic| diagnostic.server_name)
                .collect();
        }
        data(found)
    }
}
