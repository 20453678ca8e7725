//! One tool of a server: its definition as sent, and the few facts that core reads from it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::base::text::{collation_key, excerpt};
use crate::{RawJson, RawObject};

pub(crate) const APP_MIME_TYPE: &str = "text/html;profile=mcp-app";
const SAFETY_HINTS: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];
const MIRROR_KEY: &str = "x-mcp-header";

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Tool {
    pub name: String,
    pub description: String,
    pub definition: RawObject,
    pub has_safety_hints: bool,
    pub is_for_models: bool,
    pub is_for_apps: bool,
    /// The `ui://` resource that shows its results.
    pub app_uri: Option<String>,
    /// The header name and the path of each argument that travels as a header too.
    mirrored: Vec<(String, Vec<String>)>,
}

/// The usable tools of a list, sorted by name, and a sentence on each that had to be repaired or left out.
pub(super) fn usable_tools(
    listed: &[RawJson],
    mirrors_arguments: bool,
) -> (Vec<Tool>, Vec<String>) {
    let (mut tools, mut warnings) = (Vec::new(), Vec::new());
    for item in listed {
        let fields = item.to_value();
        let name = fields["name"].as_str().unwrap_or_default();
        let mut warn =
            |remark: &str| warnings.push(format!("The tool \"{}\" {remark}.", excerpt(name, 80)));
        match Tool::read(item, &fields, mirrors_arguments) {
            Ok(tool) if fields["inputSchema"]["type"] == "object" => tools.push(tool),
            Ok(tool) => {
                warn("has an inputSchema without a type, and was given the type object");
                tools.push(tool.with_object_schema());
            }
            Err(reason) => warn(&format!("is left out: {reason}")),
        }
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    tools
        .iter()
        .for_each(|tool| *uses.entry(tool.name.clone()).or_default() += 1);
    tools.sort_by_cached_key(|tool| collation_key(&tool.name));
    let (mut ambiguous, tools): (Vec<_>, Vec<_>) =
        tools.into_iter().partition(|tool| uses[&tool.name] > 1);
    ambiguous.dedup_by(|a, b| a.name == b.name);
    warnings.extend(ambiguous.iter().map(|tool| {
        format!(
            "Several tools are named \"{}\", and are left out.",
            excerpt(&tool.name, 80)
        )
    }));
    (tools, warnings)
}

impl Tool {
    fn read(item: &RawJson, fields: &Value, mirrors_arguments: bool) -> Result<Self, &'static str> {
        let name = fields["name"]
            .as_str()
            .filter(|name| !name.trim().is_empty())
            .ok_or("it has no name")?;
        let schema = &fields["inputSchema"];
        if !(schema["type"].is_null() || schema["type"] == "object") {
            return Err("its inputSchema does not describe an object");
        } else if fields["execution"]["taskSupport"] == "required" {
            return Err("it runs only as a task");
        }
        let mut mirrored = Vec::new();
        if mirrors_arguments {
            collect_mirrored(schema, &mut Vec::new(), &mut mirrored)
                .ok_or("it has an invalid x-mcp-header")?;
            if mirrored
                .iter()
                .map(|(header, _)| header.to_ascii_lowercase())
                .collect::<HashSet<_>>()
                .len()
                < mirrored.len()
            {
                return Err("it repeats an x-mcp-header");
            }
        }
        let meta = &fields["_meta"];
        let is_visible_to = |who: &str| {
            meta["ui"]["visibility"]
                .as_array()
                .is_none_or(|all| all.contains(&who.into()))
        };
        let app_uri = meta["ui"]["resourceUri"]
            .as_str()
            .or(meta["ui/resourceUri"].as_str());
        Ok(Self {
            name: name.into(),
            description: fields["description"]
                .as_str()
                .or(fields["title"].as_str())
                .unwrap_or_default()
                .into(),
            definition: item.parse().unwrap_or_default(),
            has_safety_hints: SAFETY_HINTS
                .iter()
                .any(|hint| fields["annotations"][hint].is_boolean()),
            is_for_models: is_visible_to("model"),
            is_for_apps: is_visible_to("app"),
            app_uri: app_uri
                .filter(|uri| uri.starts_with("ui://"))
                .map(Into::into),
            mirrored,
        })
    }

    /// A tool that core itself offers.
    pub(super) fn own(name: &str, description: String, input_schema: Value) -> Self {
        let fields = json!({"name": name, "description": description, "inputSchema": input_schema, "annotations": {"readOnlyHint": true}});
        let definition = RawObject::of(&fields);
        Self {
            name: name.into(),
            description,
            definition,
            has_safety_hints: true,
            is_for_models: true,
            is_for_apps: false,
            app_uri: None,
            mirrored: Vec::new(),
        }
    }

    fn with_object_schema(mut self) -> Self {
        let schema: RawObject = self.definition.get("inputSchema").unwrap_or_default();
        self.definition
            .set("inputSchema", &schema.with("type", &"object"));
        self
    }

    pub(crate) fn input_schema(&self) -> Value {
        self.definition.get("inputSchema").unwrap_or_default()
    }

    /// The header names and values for a call with these parameters.
    pub(super) fn mirrored_arguments(&self, params: &RawObject) -> Vec<(String, String)> {
        if self.mirrored.is_empty() {
            return Vec::new();
        }
        let arguments: Value = params.get("arguments").unwrap_or_default();
        let header = |(header, path): &(String, Vec<String>)| match path
            .iter()
            .fold(&arguments, |value, key| &value[key])
        {
            Value::String(text) => Some((header.clone(), text.clone())),
            scalar @ (Value::Bool(_) | Value::Number(_)) => {
                Some((header.clone(), scalar.to_string()))
            }
            _ => None,
        };
        self.mirrored.iter().filter_map(header).collect()
    }
}

/// `None` if an annotation breaks the rules: it has to be an HTTP token, on a string, an integer or a boolean.
fn collect_mirrored(
    schema: &Value,
    path: &mut Vec<String>,
    found: &mut Vec<(String, Vec<String>)>,
) -> Option<()> {
    if let Some(header) = schema.get(MIRROR_KEY) {
        let is_primitive = matches!(
            schema["type"].as_str(),
            Some("string" | "integer" | "boolean")
        );
        found.push((
            header
                .as_str()
                .filter(|name| is_primitive && crate::base::network::is_http_token(name))?
                .into(),
            path.clone(),
        ));
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        path.push(name.clone());
        collect_mirrored(property, path, found)?;
        path.pop();
    }
    Some(())
}
