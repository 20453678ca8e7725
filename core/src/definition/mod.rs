//! One saved server: as authored ([`ServerDefinition`]) and ready to use ([`ResolvedServer`]).

pub(crate) mod dotenv;
mod groups;
mod guards;
pub(crate) mod identity;
mod ignored;
pub(crate) mod keys;
mod known_secrets;
mod mask;
mod network_variables;
mod normalize;
pub(crate) mod own_settings;
mod resolve;
mod resolver;
pub(crate) mod schema;
mod secret_command;
mod secret_forms;
mod settings;
mod sharing;
mod start_advice;
pub(crate) mod template;
mod tool_filter;
pub(crate) mod unsafe_variables;
pub(crate) mod variables;

use std::fmt;

pub use guards::{Guards, SandboxGuard};
pub(crate) use ignored::dropped_variables_remark;
pub use mask::REDACTED;
pub(crate) use mask::{SecretSlot, is_literal};
pub(crate) use network_variables::certificate_paths;
pub(crate) use normalize::milliseconds;
pub(crate) use resolve::{
    DEFAULT_CONNECTION_TIMEOUT, DEFAULT_REQUEST_TIMEOUT, ResolvedServer, ServerLaunch,
    ServerSettings,
};
pub(crate) use secret_command::SecretCommand;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use settings::OAuthSettings;
pub use settings::{ApprovalMode, CodexSettings, Transport};
pub use sharing::Sharing;
pub(crate) use start_advice::{TILDE_ADVICE, advice_for_output};
pub use tool_filter::ToolFilter;
pub(crate) use tool_filter::glob_matches;
pub(crate) use variables::Variables;

use crate::{ConfigIssue, Error, JsonObject, Result};

/// An entry of `mcp.servers` as its author wrote it: unknown fields, key order and `${VAR}` references included.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ServerDefinition(pub(crate) JsonObject);

impl ServerDefinition {
    /// Reads a definition from strict JSON.
    pub fn from_json(text: &str) -> Result<Self> {
        const EXAMPLE: &str =
            r#"Give one JSON object, such as '{"command":"uvx","args":["context7-mcp"]}'."#;
        // Reading any value first keeps serde's messages from quoting the input, which may hold a
        // secret.
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(Value::Object(fields)) => Ok(Self(fields)),
            Ok(_) => {
                Err(Error::invalid_input("The definition is not a JSON object.").with_hint(EXAMPLE))
            }
            Err(cause) => Err(Error::invalid_input(format!(
                "The definition is not JSON: {cause}."
            ))
            .with_hint(EXAMPLE)),
        }
    }

    /// A server that runs as a child process.
    /// `env` holds variables for it, and `cwd` its working directory.
    pub fn stdio(
        command: &str,
        args: Vec<String>,
        env: Vec<(String, String)>,
        cwd: Option<&str>,
    ) -> Self {
        let cwd = cwd.unwrap_or_default().trim();
        Self::of_given([
            ("command", command.trim().into()),
            ("args", args.into()),
            ("env", object_of(env)),
            ("cwd", cwd.into()),
        ])
    }

    /// A server behind a URL. With no transport, SSE is tried first and then streamable HTTP.
    pub fn remote(url: &str, transport: Option<Transport>, headers: Vec<(String, String)>) -> Self {
        let transport = transport
            .map(|transport| transport.to_string())
            .unwrap_or_default();
        Self::of_given([
            ("url", url.trim().into()),
            ("transport", transport.into()),
            ("headers", object_of(headers)),
        ])
    }

    /// A definition with those of the fields that are not empty.
    fn of_given<const N: usize>(fields: [(&str, Value); N]) -> Self {
        let mut given = JsonObject::new();
        for (key, value) in fields {
            if !ignored::is_empty(&value) {
                given.insert(key.into(), value);
            }
        }
        Self(given)
    }

    /// What OpenClaw would reject if this were saved under that name. A `${VAR}` is taken on trust.
    pub fn issues(&self, name: &str) -> Vec<ConfigIssue> {
        let faults = schema::server_faults(
            name,
            &self.normalized(),
            &Variables::default(),
            schema::Placeholders::Tolerate,
        );
        faults.into_iter().map(Into::into).collect()
    }

    /// The fields as written.
    pub fn fields(&self) -> &JsonObject {
        &self.0
    }

    pub(crate) fn of_entry(entry: &Value) -> Option<Self> {
        entry.as_object().cloned().map(Self)
    }

    /// Sets a field, or removes it.
    pub(crate) fn set(&mut self, key: &str, value: Option<Value>) {
        match value {
            Some(value) => self.0.insert(key.into(), value),
            None => self.0.shift_remove(key),
        };
    }

    /// Sets a key of a nested object, or removes it. The last key takes the object with it.
    pub(crate) fn set_in_block(&mut self, block: &str, key: &str, value: Option<Value>) {
        let mut settings = self
            .0
            .get(block)
            .and_then(Self::of_entry)
            .unwrap_or_default();
        settings.set(key, value);
        let is_empty = settings.0.is_empty();
        self.set(block, (!is_empty).then(|| settings.into()));
    }

    /// A string field, unless it is blank.
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.0
            .get(key)?
            .as_str()
            .filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.as_bool()
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.flag("enabled") != Some(false)
    }

    /// The tool filter as authored. A missing or invalid one is empty.
    pub(crate) fn tool_filter(&self) -> ToolFilter {
        let filter = self.0.get("toolFilter").map(ToolFilter::deserialize);
        filter.and_then(Result::ok).unwrap_or_default()
    }

    /// Whether it has a command or a URL.
    pub(crate) fn has_endpoint(&self) -> bool {
        self.text("command").is_some() || self.text("url").is_some()
    }

    /// The strings in `args`.
    pub(crate) fn args(&self) -> Vec<&str> {
        match self.0.get("args") {
            Some(Value::Array(args)) => args.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }

    /// The entries of `env` or `headers`, with numbers and booleans as text.
    pub(crate) fn pairs(&self, key: &str) -> Vec<(&str, String)> {
        let Some(Value::Object(fields)) = self.0.get(key) else {
            return Vec::new();
        };
        let text_of = |value: &Value| match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        fields
            .iter()
            .map(|(name, value)| (name.as_str(), text_of(value)))
            .collect()
    }
}

fn object_of(pairs: Vec<(String, String)>) -> Value {
    pairs
        .into_iter()
        .map(|(name, value)| (name.trim().to_owned(), value))
        .collect()
}

impl From<JsonObject> for ServerDefinition {
    fn from(fields: JsonObject) -> Self {
        Self(fields)
    }
}

impl From<ServerDefinition> for Value {
    fn from(definition: ServerDefinition) -> Self {
        Self::Object(definition.0)
    }
}

impl fmt::Debug for ServerDefinition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ServerDefinition({})", Value::from(self.masked()))
    }
}
