//! What a well-behaved server answers, on any transport.

use serde_json::{Value, json};

pub fn text(text: impl ToString) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}]})
}

pub fn reply(request: &Value, result: Option<Value>) -> Value {
    match result {
        Some(result) => json!({"jsonrpc": "2.0", "id": request["id"], "result": result}),
        None => {
            json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "No such method"}})
        }
    }
}

pub fn result(request: &Value) -> Option<Value> {
    let (params, properties) = (
        &request["params"],
        json!({"text": {"type": "string"}, "times": {"type": "integer"}}),
    );
    let schema = json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "properties": properties, "required": ["text"]});
    Some(
        match (request["method"].as_str()?, params["name"].as_str()) {
            ("initialize", _) => {
                json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "fixture", "version": "1"}})
            }
            ("tools/list", _) => {
                let others = ["fail", "image", "ask", "environment"]
                    .map(|name| json!({"name": name, "inputSchema": {"type": "object"}}));
                let echo =
                    json!({"name": "echo", "description": "Says it again.", "inputSchema": schema});
                json!({"tools": others.into_iter().chain([echo]).collect::<Value>()})
            }
            ("tools/call", Some("echo")) => text(
                params["arguments"]["text"]
                    .as_str()?
                    .repeat(params["arguments"]["times"].as_u64().unwrap_or(1) as usize),
            ),
            ("tools/call", Some("fail")) => {
                json!({"content": text("It went wrong.")["content"], "isError": true})
            }
            ("tools/call", Some("image")) => {
                json!({"content": [{"type": "image", "mimeType": "image/png", "data": "G1sySg=="}]})
            }
            ("tools/call", Some("environment")) => text(
                std::env::vars()
                    .map(|(name, _)| name)
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            _ => return None,
        },
    )
}
