//! What a well-behaved server answers, on any transport.

use serde_json::{Value, json};

/// A tool's result that holds one text.
pub fn text(text: impl ToString) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}]})
}

/// The response with this result. Without one, the method is unknown.
pub fn reply(request: &Value, result: Option<Value>) -> Value {
    let id = &request["id"];
    let unknown_method = json!({"code": -32601, "message": "No such method"});
    match result {
        Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        None => json!({"jsonrpc": "2.0", "id": id, "error": unknown_method}),
    }
}

pub fn result(request: &Value) -> Option<Value> {
    let params = &request["params"];
    match request["method"].as_str()? {
        "initialize" => Some(json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "fixture", "version": "1"},
        })),
        "tools/list" => Some(json!({"tools": tools()})),
        "tools/call" => call(params["name"].as_str()?, &params["arguments"]),
        _ => None,
    }
}

fn tools() -> Vec<Value> {
    let mut tools = Vec::new();
    for name in ["fail", "image", "ask", "environment"] {
        tools.push(json!({"name": name, "inputSchema": {"type": "object"}}));
    }
    tools.push(json!({
        "name": "echo",
        "description": "Says it again.",
        "inputSchema": {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "properties": {"text": {"type": "string"}, "times": {"type": "integer"}},
            "required": ["text"],
        },
    }));
    tools
}

fn call(tool: &str, arguments: &Value) -> Option<Value> {
    match tool {
        "echo" => {
            let times = arguments["times"].as_u64().unwrap_or(1);
            Some(text(arguments["text"].as_str()?.repeat(times as usize)))
        }
        "fail" => {
            let mut result = text("It went wrong.");
            result["isError"] = true.into();
            Some(result)
        }
        "image" => {
            let image = json!({"type": "image", "mimeType": "image/png", "data": "G1sySg=="});
            Some(json!({"content": [image]}))
        }
        "environment" => {
            let names: Vec<String> = std::env::vars().map(|(name, _)| name).collect();
            Some(text(names.join(" ")))
        }
        _ => None,
    }
}
