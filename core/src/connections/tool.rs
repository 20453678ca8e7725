//! One tool of a server: its definition as sent, and the few facts that core reads from it.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::mending::{OutputSchema, mend_item};
use super::mirrored_arguments::MirroredArguments;
use crate::base::text::{collation_key, excerpt};
use crate::definition::ResolvedServer;
use crate::mcp::ListKind;
use crate::ports::Greeting;
use crate::{RawJson, RawObject};

pub(crate) const APP_MIME_TYPE: &str = "text/html;profile=mcp-app";
pub(crate) const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";
const SAFETY_HINTS: [&str; 4] = [
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
];

/// A tool that can be offered to clients.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Tool {
    /// The server's own name for it.
    pub name: String,
    /// Its description, or else its title. May be empty.
    pub description: String,
    pub definition: RawObject,
    /// Whether its annotations say anything about its effects.
    pub has_safety_hints: bool,
    pub is_for_models: bool,
    pub is_for_apps: bool,
    /// The `ui://` resource that shows its results.
    pub app_uri: Option<String>,
    pub(super) mirrored_arguments: MirroredArguments,
    /// The definition without the parts that the official SDK rejects, if it has any.
    mended: Option<RawObject>,
    output_schema: OutputSchema,
}

/// What the `type` of an input schema says.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SchemaType {
    Object,
    Missing,
    Other,
}

/// The fields of a definition that core decides on. One of the wrong type counts as missing.
struct ToolFields<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
    input_type: SchemaType,
    output_schema: Option<&'a Value>,
    runs_only_as_task: bool,
    has_safety_hints: bool,
    /// Who may call the tool. `None` means everyone.
    visibility: Option<&'a Vec<Value>>,
    ui_resource_uri: Option<&'a str>,
}

impl<'a> ToolFields<'a> {
    fn parse(definition: &'a Value) -> Self {
        let text = |pointer: &str| definition.pointer(pointer).and_then(Value::as_str);
        let input_schema = &definition["inputSchema"];
        let annotations = &definition["annotations"];
        Self {
            name: text("/name").unwrap_or(""),
            description: text("/description").or(text("/title")).unwrap_or(""),
            input_schema,
            input_type: match &input_schema["type"] {
                Value::Null => SchemaType::Missing,
                kind if kind == "object" => SchemaType::Object,
                _ => SchemaType::Other,
            },
            output_schema: definition.get("outputSchema"),
            runs_only_as_task: text("/execution/taskSupport") == Some("required"),
            has_safety_hints: SAFETY_HINTS
                .iter()
                .any(|hint| annotations[hint].is_boolean()),
            visibility: definition["_meta"]["ui"]["visibility"].as_array(),
            // The second is the older key `ui/resourceUri`.
            ui_resource_uri: text("/_meta/ui/resourceUri").or(text("/_meta/ui~1resourceUri")),
        }
    }

    fn is_visible_to(&self, audience: &str) -> bool {
        self.visibility
            .is_none_or(|audiences| audiences.iter().any(|listed| listed == audience))
    }
}

/// The tools of one list that can be offered.
pub(super) struct UsableTools<'a> {
    server: &'a ResolvedServer,
    /// Sorted by name.
    pub tools: Vec<Tool>,
    /// A sentence on each tool that was repaired or left out.
    pub warnings: Vec<String>,
}

pub(super) fn usable_tools<'a>(
    listed: &[RawJson],
    greeting: &Greeting,
    server: &'a ResolvedServer,
) -> UsableTools<'a> {
    let mut usable = UsableTools {
        server,
        tools: Vec::new(),
        warnings: Vec::new(),
    };
    for item in listed {
        usable.add(item, greeting);
    }
    usable
        .tools
        .sort_by_cached_key(|tool| collation_key(&tool.name));
    usable.remove_duplicates();
    usable
}

impl UsableTools<'_> {
    fn add(&mut self, item: &RawJson, greeting: &Greeting) {
        let definition = item.to_value();
        let fields = ToolFields::parse(&definition);
        let mut tool = match Tool::new(item, &fields, greeting) {
            Ok(tool) => tool,
            Err(reason) => return self.warn(fields.name, &format!("is left out: {reason}")),
        };
        if fields.input_type == SchemaType::Missing {
            let remark = "has an inputSchema without a type, and was given the type object";
            self.warn(fields.name, remark);
            let schema: RawObject = tool.definition.get("inputSchema").unwrap_or_default();
            let schema = schema.with("type", &"object");
            tool.definition.set("inputSchema", &schema);
        }
        self.mend(&mut tool);
        self.tools.push(tool);
    }

    /// Prepares the definition that the proxy offers, since one odd tool costs a client all.
    fn mend(&mut self, tool: &mut Tool) {
        let mut mended = tool.definition.clone();
        let changed = mend_item(ListKind::TOOLS, &mut mended);
        if !changed.is_empty() {
            let fields = changed.join(", ");
            let remark =
                format!("has fields that clients would reject, which the proxy mends: {fields}");
            self.warn(&tool.name, &remark);
            tool.mended = Some(mended);
        }
        let rejecting = match tool.output_schema {
            OutputSchema::Accepted => return,
            OutputSchema::StatelessOnly => "clients before 2026-07-28",
            OutputSchema::Invalid => "clients",
        };
        let remark = format!(
            "has an outputSchema that {rejecting} would reject, which the proxy leaves out"
        );
        self.warn(&tool.name, &remark);
    }

    fn warn(&mut self, tool_name: &str, remark: &str) {
        let name = self.shown_name(tool_name);
        self.warnings.push(format!("The tool \"{name}\" {remark}."));
    }

    /// Secrets are hidden first, since one that is cut in half would not be recognized.
    fn shown_name(&self, tool_name: &str) -> String {
        excerpt(&self.server.scrub(tool_name), 80)
    }

    /// Leaves out all tools that share a name, since a call could mean any of them.
    fn remove_duplicates(&mut self) {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for tool in &self.tools {
            let count = counts.entry(tool.name.clone()).or_default();
            *count += 1;
            if *count == 2 {
                let name = self.shown_name(&tool.name);
                let warning = format!("Several tools are named \"{name}\", and are left out.");
                self.warnings.push(warning);
            }
        }
        self.tools.retain(|tool| counts[&tool.name] == 1);
    }
}

impl Tool {
    /// The error says why the tool cannot be used.
    fn new(
        definition: &RawJson,
        fields: &ToolFields<'_>,
        greeting: &Greeting,
    ) -> Result<Self, &'static str> {
        if fields.name.trim().is_empty() {
            return Err("it has no name");
        }
        if fields.input_type == SchemaType::Other {
            return Err("its inputSchema does not describe an object");
        }
        if fields.runs_only_as_task {
            return Err("it runs only as a task");
        }
        let mirrored_arguments = if greeting.mirrors_arguments {
            MirroredArguments::parse(fields.input_schema)?
        } else {
            MirroredArguments::default()
        };
        let app_uri = fields
            .ui_resource_uri
            .filter(|uri| uri.starts_with("ui://"));
        Ok(Self {
            name: fields.name.into(),
            description: fields.description.into(),
            definition: definition.parse().unwrap_or_default(),
            has_safety_hints: fields.has_safety_hints,
            is_for_models: fields.is_visible_to("model"),
            is_for_apps: fields.is_visible_to("app"),
            app_uri: app_uri.map(String::from),
            mirrored_arguments,
            mended: None,
            output_schema: OutputSchema::of(fields.output_schema),
        })
    }

    /// A read-only tool that core itself offers.
    pub(super) fn built_in(name: &str, description: String, input_schema: Value) -> Self {
        let definition = json!({
            "name": name,
            "description": description,
            "inputSchema": input_schema,
            "annotations": {"readOnlyHint": true},
        });
        Self {
            name: name.into(),
            description,
            definition: RawObject::of(&definition),
            has_safety_hints: true,
            is_for_models: true,
            is_for_apps: false,
            app_uri: None,
            mirrored_arguments: MirroredArguments::default(),
            mended: None,
            output_schema: OutputSchema::Accepted,
        }
    }

    /// The definition that a client of 2026-07-28 or later accepts.
    pub(crate) fn definition_for_stateless(&self) -> RawObject {
        let mut definition = self.mended.as_ref().unwrap_or(&self.definition).clone();
        if self.output_schema == OutputSchema::Invalid {
            definition.remove("outputSchema");
        }
        definition
    }

    /// The definition that an older client accepts.
    pub(crate) fn definition_for_sessions(&self) -> RawObject {
        let mut definition = self.definition_for_stateless();
        if self.output_schema == OutputSchema::StatelessOnly {
            definition.remove("outputSchema");
        }
        definition
    }

    /// The JSON Schema of its arguments. Null if that is nested too deeply to be read.
    pub(crate) fn input_schema(&self) -> Value {
        self.definition.get("inputSchema").unwrap_or_default()
    }
}
