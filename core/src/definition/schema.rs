//! OpenClaw's schema for the `mcp` section. A message never quotes a value, which may be a secret.

use serde_json::Value;
use url::Url;

use super::ServerDefinition;
use crate::base::text::closest;
use crate::definition::Variables;
use crate::definition::template::has_placeholder;
use crate::{ConfigIssue, JsonObject};

/// A breach of the schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    path: String,
    message: String,
    /// The keys that lead to the line to correct.
    pub written_at: Vec<String>,
}

impl From<Fault> for ConfigIssue {
    fn from(fault: Fault) -> Self {
        Self {
            path: fault.path,
            message: fault.message,
            file: None,
            line: None,
        }
    }
}

/// What to make of a URL that still holds a placeholder after expansion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placeholders {
    /// When reading: the server fails once it is used, naming the variable.
    Tolerate,
    /// When writing: OpenClaw would reject the whole file if the URL does not parse.
    Refuse,
}

enum Shape {
    Flag,
    Text,
    /// A string that passes the test, and how to describe such a string.
    Format(fn(&str) -> bool, &'static str),
    Number(fn(f64) -> bool, &'static str),
    Scalar,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    NonEmptyList(&'static Shape),
    Map(&'static Shape),
    /// An object with these fields and no others.
    Closed(&'static [(&'static str, Shape)]),
    /// An object with these fields and any others.
    Open(&'static [(&'static str, Shape)]),
    /// A key that must not be there, and what to write instead.
    Retired(&'static str),
}

const NON_BLANK: Shape =
    Shape::Format(|text| !text.trim().is_empty(), "a string that is not blank");
const HTTP_URL: Shape = Shape::Format(
    |text| http_url(text).is_some(),
    "an http:// or https:// URL",
);
const TIMEOUT: Shape = Shape::Number(|number| number > 0.0, "a number of milliseconds above 0");
const RETIRED_CONNECT_TIMEOUT: Shape = Shape::Retired("connectionTimeoutMs, in milliseconds");

const SERVER: Shape = Shape::Open(&[
    ("enabled", Shape::Flag),
    ("command", Shape::Text),
    ("args", Shape::List(&Shape::Text)),
    ("env", Shape::Map(&Shape::Scalar)),
    ("cwd", Shape::Text),
    ("url", HTTP_URL),
    (
        "transport",
        Shape::OneOf(&["streamable-http", "sse", "stdio"]),
    ),
    ("headers", Shape::Map(&Shape::Scalar)),
    ("requestTimeoutMs", TIMEOUT),
    ("connectionTimeoutMs", TIMEOUT),
    ("supportsParallelToolCalls", Shape::Flag),
    ("sslVerify", Shape::Flag),
    ("clientCert", Shape::Text),
    ("clientKey", Shape::Text),
    ("auth", Shape::OneOf(&["oauth"])),
    ("oauth", OAUTH),
    (
        "toolFilter",
        Shape::Closed(&[("include", TOOL_PATTERNS), ("exclude", TOOL_PATTERNS)]),
    ),
    ("codex", CODEX),
    ("disabled", Shape::Retired("\"enabled\": false")),
    (
        "timeout",
        Shape::Retired("requestTimeoutMs, in milliseconds"),
    ),
    ("connectTimeout", RETIRED_CONNECT_TIMEOUT),
    ("connect_timeout", RETIRED_CONNECT_TIMEOUT),
]);

const TOOL_PATTERNS: Shape = Shape::NonEmptyList(&NON_BLANK);

const OAUTH: Shape = Shape::Closed(&[
    ("scope", NON_BLANK),
    ("authProfileId", NON_BLANK),
    ("redirectUrl", HTTP_URL),
    (
        "clientMetadataUrl",
        Shape::Format(is_metadata_url, "an https:// URL with a path"),
    ),
    ("identity", Shape::OneOf(&["shared", "per-requester"])),
]);

const CODEX: Shape = Shape::Closed(&[
    (
        "agents",
        Shape::NonEmptyList(&Shape::Format(
            is_agent_id,
            "an agent id: up to 64 letters, digits, _ and -",
        )),
    ),
    (
        "defaultToolsApprovalMode",
        Shape::OneOf(&["auto", "prompt", "approve"]),
    ),
]);

const SECTION: Shape = Shape::Closed(&[
    ("servers", Shape::Open(&[])),
    (
        "sessionIdleTtlMs",
        Shape::Number(
            |number| number >= 0.0,
            "a number of milliseconds, 0 or more",
        ),
    ),
    ("apps", APPS),
]);

const APPS: Shape = Shape::Closed(&[
    ("enabled", Shape::Flag),
    (
        "sandboxOrigin",
        Shape::Format(is_origin, "an http(s) origin with no path, query or user"),
    ),
    (
        "sandboxPort",
        Shape::Number(
            |port| port.fract() == 0.0 && (1.0..=65535.0).contains(&port),
            "a port, 1 to 65535",
        ),
    ),
]);

fn http_url(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_metadata_url(text: &str) -> bool {
    http_url(text).is_some_and(|url| url.scheme() == "https" && url.path() != "/")
}

fn is_origin(text: &str) -> bool {
    http_url(text)
        .is_some_and(|url| url.origin().ascii_serialization() == text.trim_end_matches('/'))
}

fn is_agent_id(text: &str) -> bool {
    let id = text.trim();
    id.len() <= 64
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// The faults of the section itself, leaving those of single servers aside.
pub(crate) fn section_faults(section: &Value, variables: &Variables) -> Vec<Fault> {
    let mut checker = Checker::at(&["mcp"], variables, Placeholders::Tolerate);
    checker.check(section, &SECTION);
    checker.faults
}

pub(crate) fn not_an_object(name: &str) -> Fault {
    fault(&["mcp", "servers", name], None, "must be an object")
}

/// The faults of a normalized definition.
pub(crate) fn server_faults(
    name: &str,
    definition: &ServerDefinition,
    variables: &Variables,
    placeholders: Placeholders,
) -> Vec<Fault> {
    let mut checker = Checker::at(&["mcp", "servers", name], variables, placeholders);
    if name == "__proto__" {
        checker.report("is a name that OpenClaw cannot store");
    }
    checker.check_fields(&definition.0, &SERVER);
    if definition.text("transport") == Some("stdio") && definition.text("command").is_none() {
        checker.report_at(&["transport"], "is stdio, which needs a command");
    }
    for need in unmet_needs_of_per_requester(definition) {
        let message = format!("is per-requester, which needs {need}");
        checker.report_at(&["oauth", "identity"], &message);
    }
    checker.faults
}

/// What is missing for each requester to log in for themselves, if the definition asks for that.
fn unmet_needs_of_per_requester(definition: &ServerDefinition) -> Vec<&'static str> {
    let oauth = |key: &str| definition.fields().get("oauth")?.get(key);
    let mut needs = Vec::new();
    if oauth("identity").is_none_or(|identity| identity != "per-requester") {
        return needs;
    }
    if definition.text("auth") != Some("oauth") {
        needs.push("\"auth\": \"oauth\"");
    }
    if definition.text("url").is_none() || definition.text("command").is_some() {
        needs.push("a url and no command");
    }
    if oauth("authProfileId").is_some() {
        needs.push("oauth.authProfileId to be left out");
    }
    needs
}

fn fault(path: &[impl AsRef<str>], unknown_key: Option<&str>, message: &str) -> Fault {
    let keys: Vec<&str> = path.iter().map(AsRef::as_ref).collect();
    let written_at = keys
        .iter()
        .copied()
        .chain(unknown_key)
        .map(Into::into)
        .collect();
    Fault {
        path: keys.join("."),
        message: message.into(),
        written_at,
    }
}

struct Checker<'a> {
    path: Vec<String>,
    faults: Vec<Fault>,
    variables: &'a Variables,
    placeholders: Placeholders,
}

impl<'a> Checker<'a> {
    fn at(path: &[&str], variables: &'a Variables, placeholders: Placeholders) -> Self {
        Self {
            path: path.iter().map(|key| (*key).into()).collect(),
            faults: Vec::new(),
            variables,
            placeholders,
        }
    }

    fn report(&mut self, message: &str) {
        self.report_at(&[], message);
    }

    fn report_at(&mut self, keys: &[&str], message: &str) {
        let path: Vec<&str> = self
            .path
            .iter()
            .map(String::as_str)
            .chain(keys.iter().copied())
            .collect();
        self.faults.push(fault(&path, None, message));
    }

    fn report_wrong_format(&mut self, expanded: &str, description: &str) {
        if !has_placeholder(expanded) {
            self.report(&format!("must be {description}"));
        } else if self.placeholders == Placeholders::Refuse {
            self.report(&format!(
                "must be {description}, and a variable in it is not set"
            ));
        }
    }

    fn report_unknown_key(&mut self, key: &str, known: &[(&str, Shape)]) {
        let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
        let advice = match closest(key, names.iter().copied()) {
            Some(near) => format!("did you mean \"{near}\"?"),
            None => format!("it takes {}", names.join(", ")),
        };
        let message = format!("has the unknown key \"{key}\": {advice}");
        self.faults.push(fault(&self.path, Some(key), &message));
    }

    fn check_child(&mut self, key: String, value: &Value, shape: &Shape) {
        self.path.push(key);
        self.check(value, shape);
        self.path.pop();
    }

    fn check(&mut self, value: &Value, shape: &Shape) {
        match (shape, value) {
            (Shape::Flag, Value::Bool(_)) | (Shape::Text, Value::String(_)) => {}
            (Shape::Scalar, Value::String(_) | Value::Number(_) | Value::Bool(_)) => {}
            (Shape::Number(passes, _), Value::Number(number))
                if number.as_f64().is_some_and(passes) => {}
            (Shape::OneOf(choices), Value::String(text))
                if choices.contains(&&*self.variables.expand(text)) => {}
            (Shape::Format(passes, description), Value::String(text)) => {
                let text = self.variables.expand(text);
                if !passes(&text) {
                    self.report_wrong_format(&text, description);
                }
            }
            (Shape::NonEmptyList(_), Value::Array(items)) if items.is_empty() => {
                self.report("must not be empty: leave it out instead");
            }
            (Shape::List(item_shape) | Shape::NonEmptyList(item_shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.check_child(index.to_string(), item, item_shape);
                }
            }
            (Shape::Map(_) | Shape::Open(_) | Shape::Closed(_), Value::Object(fields)) => {
                self.check_fields(fields, shape)
            }
            (Shape::Retired(replacement), _) => self.report(&format!(
                "is a key that OpenClaw rejects: use {replacement}"
            )),
            _ => self.report(&format!("must be {}", shape.description())),
        }
    }

    fn check_fields(&mut self, fields: &JsonObject, shape: &Shape) {
        for (key, value) in fields {
            if let Some(field_shape) = shape.of_field(key) {
                self.check_child(key.clone(), value, field_shape);
            } else if let Shape::Closed(known) = shape {
                self.report_unknown_key(key, known);
            }
        }
    }
}

/// The field that a key differs from by letter case alone.
/// OpenClaw keeps such a key and ignores it.
pub(crate) fn miscased_field(key: &str) -> Option<&'static str> {
    let Shape::Open(fields) = SERVER else {
        return None;
    };
    fields
        .iter()
        .map(|(name, _)| *name)
        .find(|name| *name != key && name.eq_ignore_ascii_case(key))
}

impl Shape {
    fn of_field(&self, key: &str) -> Option<&'static Self> {
        match self {
            Self::Map(shape) => Some(shape),
            Self::Open(fields) | Self::Closed(fields) => fields
                .iter()
                .find(|(name, _)| *name == key)
                .map(|(_, shape)| shape),
            _ => None,
        }
    }

    fn description(&self) -> String {
        match self {
            Self::Flag => "true or false, without quotes".into(),
            Self::Text => "a string".into(),
            Self::Format(_, description) | Self::Number(_, description) => (*description).into(),
            Self::Scalar => "a string, a number or a boolean".into(),
            Self::OneOf(choices) => format!("\"{}\"", choices.join("\" or \"")),
            Self::List(_) | Self::NonEmptyList(_) => "a list of strings".into(),
            Self::Map(_) | Self::Closed(_) | Self::Open(_) | Self::Retired(_) => "an object".into(),
        }
    }
}
