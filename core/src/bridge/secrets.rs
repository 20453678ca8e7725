//! Resolves the Gateway's secret from the config: a string, a variable, or a reference to a secret provider.

use std::time::Duration;

use serde_json::{Value, json};

use crate::base::json::text_of;
use crate::config::Config;
use crate::definition::template::{has_placeholder, is_variable_name};
use crate::ports::{Ports, StdioEndpoint};
use crate::{Error, ErrorKind, Result, Secret};

const MAX_FILE_BYTES: u64 = 1 << 20;
const DEFAULT_PROVIDER_TIMEOUT_MS: u64 = 5000;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Variable(&'static str),
    /// The block of `gateway`, and the key in it.
    Setting(&'static str, &'static str),
}

pub(super) struct Secrets<'a> {
    pub config: &'a Config,
    pub ports: &'a Ports,
}

impl Secrets<'_> {
    /// The first that is set. A reference that does not resolve is an error, not a reason to try the next.
    pub(super) async fn first_of(&self, sources: &[Source]) -> Result<Option<Secret>> {
        for source in sources {
            let found = match *source {
                Source::Variable(name) => self.config.variables.get(name),
                Source::Setting(block, key) => self
                    .resolve(&self.top("gateway")[block][key])
                    .await
                    .map_err(|reason| {
                        Error::new(
                            ErrorKind::InvalidConfig,
                            format!("gateway.{block}.{key} cannot be resolved: {reason}."),
                        )
                        .with_hint(
                            "Mend that, or pass the secret with --token-file or --password-file.",
                        )
                    })?,
            };
            if let Some(secret) = found.filter(|secret| !secret.trim().is_empty()) {
                return Ok(Some(Secret::new(secret.trim())));
            }
        }
        Ok(None)
    }

    fn top(&self, key: &str) -> &Value {
        self.config
            .snapshot
            .document
            .get(key)
            .unwrap_or(&Value::Null)
    }

    fn variable(&self, name: &str) -> Result<String, String> {
        self.config
            .variables
            .get(name)
            .ok_or_else(|| format!("the variable {name} is not set"))
    }

    async fn resolve(&self, value: &Value) -> Result<Option<String>, String> {
        if let Some(text) = text_of(value) {
            let expanded = self.config.variables.expand(text);
            return match text
                .strip_prefix('$')
                .map(|rest| rest.trim_matches(['{', '}']))
                .filter(|name| is_variable_name(name))
            {
                Some(name) => self.variable(name).map(Some),
                None if has_placeholder(&expanded) && !text.contains("$${") => {
                    Err("a variable in it is not set".into())
                }
                None => Ok(Some(expanded)),
            };
        }
        let (Some(source), Some(id)) = (value["source"].as_str(), value["id"].as_str()) else {
            return Ok(None);
        };
        let name = value["provider"]
            .as_str()
            .or(self.top("secrets")["defaults"][source].as_str())
            .unwrap_or("default");
        let mut provider = self.top("secrets")["providers"][name].clone();
        self.config.variables.expand_within(&mut provider);
        let found = match source {
            "env"
                if provider["allowlist"]
                    .as_array()
                    .is_some_and(|allowed| !allowed.contains(&id.into())) =>
            {
                Ok(None)
            }
            "env" => return self.variable(id).map(Some),
            "file" => self.in_file(&provider, id).await,
            "exec" => self.by_program(name, &provider, id).await,
            "store" => {
                async {
                    Ok(self
                        .ports
                        .credentials()?
                        .stored_secret(id)
                        .await?
                        .map(|secret| secret.expose().into()))
                }
                .await
            }
            _ => Err(Error::unsupported(&format!("the secret source {source}"))),
        };
        let found = found.map_err(|error| error.message().trim_end_matches('.').to_owned())?;
        found
            .map(Some)
            .ok_or_else(|| format!("the {source} provider \"{name}\" has no {id}"))
    }

    async fn in_file(&self, provider: &Value, id: &str) -> Result<Option<String>> {
        let Some(path) = text_of(&provider["path"]) else {
            return Ok(None);
        };
        let text = self
            .ports
            .host
            .read_text(&self.ports.host.locations().absolute(path), MAX_FILE_BYTES)
            .await?;
        if provider["mode"] == "singleValue" {
            return Ok(text);
        }
        Ok(text.and_then(|text| {
            Some(
                serde_json::from_str::<Value>(&text)
                    .ok()?
                    .pointer(id)?
                    .as_str()?
                    .into(),
            )
        }))
    }

    async fn by_program(&self, name: &str, provider: &Value, id: &str) -> Result<Option<String>> {
        let command = text_of(&provider["command"])
            .ok_or_else(|| Error::unsupported("secret providers that come from plugins"))?;
        let strings = |key: &str| {
            provider[key]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
        };
        let own = provider["env"].as_object().into_iter().flatten();
        let program = StdioEndpoint {
            command: Secret::new(
                self.ports
                    .host
                    .locations()
                    .absolute(command)
                    .to_string_lossy(),
            ),
            args: strings("args").map(Secret::new).collect(),
            inherited_env: strings("passEnv")
                .filter_map(|name| {
                    Some((name.into(), Secret::new(self.config.variables.get(name)?)))
                })
                .collect(),
            env: own
                .filter_map(|(name, value)| Some((name.clone(), Secret::new(value.as_str()?))))
                .collect(),
            dropped_env: Vec::new(),
            cwd: None,
        };
        let input = json!({"protocolVersion": 1, "provider": name, "ids": [id]}).to_string();
        let limit = Duration::from_millis(
            provider["timeoutMs"]
                .as_u64()
                .unwrap_or(DEFAULT_PROVIDER_TIMEOUT_MS),
        );
        let output = self
            .ports
            .clock
            .timeout(limit, self.ports.host.run_secret_provider(&program, &input))
            .await;
        let output = output.ok_or_else(|| {
            Error::new(ErrorKind::Timeout, "its provider's program took too long")
        })??;
        Ok(
            match serde_json::from_str::<Value>(output.expose())
                .ok()
                .filter(Value::is_object)
            {
                Some(answer) => answer["values"][id].as_str().map(Into::into),
                None => (provider["jsonOnly"] == false).then(|| output.expose().into()),
            },
        )
    }
}
