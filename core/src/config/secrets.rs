//! Resolves a secret in the config: a string, a variable, or a reference to a secret provider.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Config;
use crate::base::json::text_of;
use crate::base::tolerant;
use crate::definition::template::{has_placeholder, is_variable_name};
use crate::ports::StdioEndpoint;
use crate::{Error, ErrorKind, JsonObject, RawJson, Result, Secret};

const MAX_FILE_BYTES: u64 = 1 << 20;
const DEFAULT_PROVIDER_TIMEOUT_MS: u64 = 5000;

/// Names a secret that is kept outside the config.
#[derive(Deserialize)]
struct Reference {
    /// The kind of provider: `env`, `file`, `exec` or `store`.
    source: String,
    id: String,
    #[serde(default, deserialize_with = "tolerant::or_default")]
    provider: Option<String>,
}

/// An entry of `secrets.providers`. Each kind of provider reads its own fields.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Provider {
    #[serde(deserialize_with = "tolerant::or_default")]
    allowlist: Option<Vec<Value>>,
    #[serde(deserialize_with = "tolerant::text")]
    path: Option<String>,
    #[serde(deserialize_with = "tolerant::or_default")]
    mode: FileMode,
    #[serde(deserialize_with = "tolerant::text")]
    command: Option<String>,
    #[serde(deserialize_with = "tolerant::items")]
    args: Vec<String>,
    #[serde(deserialize_with = "tolerant::items")]
    pass_env: Vec<String>,
    #[serde(deserialize_with = "tolerant::or_default")]
    env: JsonObject,
    #[serde(deserialize_with = "tolerant::or_default")]
    timeout_ms: Option<u64>,
    #[serde(deserialize_with = "tolerant::or_default")]
    json_only: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
enum FileMode {
    /// The secret's id is a JSON pointer into the file.
    #[default]
    Json,
    /// The whole file is the secret.
    SingleValue,
}

/// An error whose message continues "... cannot be resolved: ".
fn unresolved(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidConfig, reason)
}

/// The trimmed secret, unless it is blank.
fn non_blank(text: &str) -> Option<Secret> {
    match text.trim() {
        "" => None,
        trimmed => Some(Secret::new(trimmed)),
    }
}

impl Config {
    /// The secret at a path of keys from the top of the config. `None` if it is not set or blank.
    pub(crate) async fn secret_at(&self, path: &[&str]) -> Result<Option<Secret>> {
        let resolved = match self.value_at(path) {
            Some(value) => self.resolve_secret(value).await,
            None => Ok(None),
        };
        match resolved {
            Ok(text) => Ok(text.as_deref().and_then(non_blank)),
            Err(error) => {
                let reason = error.message().trim_end_matches('.');
                let message = format!("{} cannot be resolved: {reason}.", path.join("."));
                Err(Error::new(ErrorKind::InvalidConfig, message))
            }
        }
    }

    /// The secret in a variable. `None` if it is not set or blank.
    pub(crate) fn secret_in_variable(&self, name: &str) -> Option<Secret> {
        non_blank(&self.variables.get(name)?)
    }

    /// The authored value at a path of keys from the top of the config.
    pub(crate) fn value_at(&self, path: &[&str]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        let mut value = self.snapshot.document.get(*first)?;
        for key in rest {
            value = value.get(key)?;
        }
        Some(value)
    }

    async fn resolve_secret(&self, value: &Value) -> Result<Option<String>> {
        if let Some(text) = text_of(value) {
            return self.expand_secret(text).map(Some);
        }
        match RawJson::of(value).parse::<Reference>() {
            Some(reference) => self.follow_reference(&reference).await.map(Some),
            None => Ok(None),
        }
    }

    /// Text may be `$NAME` or `${NAME}` as a whole, or hold placeholders.
    fn expand_secret(&self, text: &str) -> Result<String> {
        if let Some(rest) = text.strip_prefix('$') {
            let name = rest.trim_matches(['{', '}']);
            if is_variable_name(name) {
                return self.required_variable(name);
            }
        }
        let expanded = self.variables.expand(text);
        let has_escaped_placeholder = text.contains("$${");
        if has_placeholder(&expanded) && !has_escaped_placeholder {
            return Err(unresolved("a variable in it is not set"));
        }
        Ok(expanded)
    }

    fn required_variable(&self, name: &str) -> Result<String> {
        self.variables
            .get(name)
            .ok_or_else(|| unresolved(format!("the variable {name} is not set")))
    }

    async fn follow_reference(&self, reference: &Reference) -> Result<String> {
        let source = reference.source.as_str();
        let id = reference.id.as_str();
        let default_name = self
            .value_at(&["secrets", "defaults", source])
            .and_then(Value::as_str)
            .unwrap_or("default");
        let name = reference.provider.as_deref().unwrap_or(default_name);
        let provider = self.secret_provider(name);
        let found = match source {
            "env" => match &provider.allowlist {
                Some(allowed) if !allowed.contains(&id.into()) => None,
                _ => Some(self.required_variable(id)?),
            },
            "file" => self.secret_in_file(&provider, id).await?,
            "exec" => self.secret_from_program(name, &provider, id).await?,
            "store" => {
                let stored = self.ports.credentials()?.stored_secret(id).await?;
                stored.map(|secret| secret.expose().into())
            }
            _ => return Err(Error::unsupported(&format!("the secret source {source}"))),
        };
        found.ok_or_else(|| unresolved(format!("the {source} provider \"{name}\" has no {id}")))
    }

    /// A provider that is not configured has no settings.
    fn secret_provider(&self, name: &str) -> Provider {
        let Some(authored) = self.value_at(&["secrets", "providers", name]) else {
            return Provider::default();
        };
        let mut expanded = authored.clone();
        self.variables.expand_within(&mut expanded);
        RawJson::of(&expanded).parse().unwrap_or_default()
    }

    async fn secret_in_file(&self, provider: &Provider, id: &str) -> Result<Option<String>> {
        let Some(path) = &provider.path else {
            return Ok(None);
        };
        let host = &self.ports.host;
        let path = host.locations().absolute(path);
        let Some(text) = host.read_text(&path, MAX_FILE_BYTES).await? else {
            return Ok(None);
        };
        if let FileMode::SingleValue = provider.mode {
            return Ok(Some(text));
        }
        let Ok(document) = serde_json::from_str::<Value>(&text) else {
            tracing::debug!(path = %path.display(), "a secret provider's file is not JSON");
            return Ok(None);
        };
        Ok(document.pointer(id).and_then(Value::as_str).map(Into::into))
    }

    async fn secret_from_program(
        &self,
        name: &str,
        provider: &Provider,
        id: &str,
    ) -> Result<Option<String>> {
        let program = self.provider_program(provider)?;
        let input = json!({"protocolVersion": 1, "provider": name, "ids": [id]}).to_string();
        let timeout_ms = provider.timeout_ms.unwrap_or(DEFAULT_PROVIDER_TIMEOUT_MS);
        let running = self.ports.host.run_secret_provider(&program, &input);
        let timeout = Duration::from_millis(timeout_ms);
        let Some(output) = self.ports.clock.timeout(timeout, running).await else {
            return Err(unresolved("its provider's program took too long"));
        };
        let output = output?;
        match serde_json::from_str::<JsonObject>(output.expose()) {
            Ok(answer) => {
                let value = answer.get("values").and_then(|values| values.get(id));
                Ok(value.and_then(Value::as_str).map(Into::into))
            }
            Err(_) if provider.json_only == Some(false) => Ok(Some(output.expose().into())),
            Err(_) => Ok(None),
        }
    }

    fn provider_program(&self, provider: &Provider) -> Result<StdioEndpoint> {
        let Some(command) = &provider.command else {
            return Err(Error::unsupported(
                "secret providers that come from plugins",
            ));
        };
        let command = self.ports.host.locations().absolute(command);
        let mut inherited_env = Vec::new();
        for name in &provider.pass_env {
            if let Some(value) = self.variables.get(name) {
                inherited_env.push((name.clone(), Secret::new(value)));
            }
        }
        let mut env = Vec::new();
        for (name, value) in &provider.env {
            if let Some(value) = value.as_str() {
                env.push((name.clone(), Secret::new(value)));
            }
        }
        Ok(StdioEndpoint {
            command: Secret::new(command.to_string_lossy()),
            args: provider.args.iter().map(Secret::new).collect(),
            inherited_env,
            env,
            dropped_env: Vec::new(),
            cwd: None,
        })
    }
}
