//! Arguments that are sent as HTTP headers too, which a schema asks for with `x-mcp-header`.

use std::collections::HashSet;

use serde_json::Value;

use crate::RawObject;
use crate::base::network::is_http_token;

const INVALID: &str = "it has an invalid x-mcp-header";

#[derive(Debug, PartialEq, Eq)]
struct MirroredArgument {
    header: String,
    /// The keys that lead to the value, from the top of the arguments.
    path: Vec<String>,
}

/// The arguments of one tool that are sent as headers too.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct MirroredArguments {
    arguments: Vec<MirroredArgument>,
}

impl MirroredArguments {
    /// Reads an input schema. The error says why the tool cannot be used.
    pub(super) fn parse(schema: &Value) -> Result<Self, &'static str> {
        let mut mirrored = Self::default();
        mirrored.collect(schema, &mut Vec::new())?;
        let mut headers = HashSet::new();
        for argument in &mirrored.arguments {
            if !headers.insert(argument.header.to_ascii_lowercase()) {
                return Err("it repeats an x-mcp-header");
            }
        }
        Ok(mirrored)
    }

    /// A header's name has to be an HTTP token, and its value a string, an integer or a boolean.
    fn collect(&mut self, schema: &Value, path: &mut Vec<String>) -> Result<(), &'static str> {
        if let Some(header) = schema.get("x-mcp-header") {
            let header = header.as_str().ok_or(INVALID)?;
            let is_primitive = matches!(
                schema["type"].as_str(),
                Some("string" | "integer" | "boolean")
            );
            if !is_primitive || !is_http_token(header) {
                return Err(INVALID);
            }
            self.arguments.push(MirroredArgument {
                header: header.into(),
                path: path.clone(),
            });
        }
        if let Some(properties) = schema["properties"].as_object() {
            for (name, property) in properties {
                path.push(name.clone());
                self.collect(property, path)?;
                path.pop();
            }
        }
        Ok(())
    }

    /// The header names and values for a `tools/call` with these `params`.
    pub(super) fn headers(&self, params: &RawObject) -> Vec<(String, String)> {
        let mut headers = Vec::new();
        if self.arguments.is_empty() {
            return headers;
        }
        let arguments: Value = params.get("arguments").unwrap_or_default();
        for MirroredArgument { header, path } in &self.arguments {
            let value = path.iter().fold(&arguments, |value, key| &value[key]);
            let text = match value {
                Value::String(text) => text.clone(),
                Value::Bool(_) | Value::Number(_) => value.to_string(),
                _ => continue,
            };
            headers.push((header.clone(), text));
        }
        headers
    }
}
