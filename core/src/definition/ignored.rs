//! The parts of a valid definition that have no effect, so that its author can be told.

use serde_json::Value;

use super::keys::{HTTP_KEYS, STDIO_KEYS};
use super::unsafe_variables::is_unsafe_for_servers;
use super::{ServerDefinition, Transport};
use crate::ports::ServerAction;

/// A part of a definition that is ignored, and how to mend that.
pub(crate) struct IgnoredSetting {
    pub message: String,
    pub action: ServerAction,
}

impl IgnoredSetting {
    /// The message for a reader who does not know which server is meant.
    pub(crate) fn about(self, server: &str) -> String {
        format!("{server}: {}", self.message)
    }
}

impl ServerDefinition {
    pub(crate) fn ignored_settings(&self, name: &str) -> impl Iterator<Item = IgnoredSetting> {
        let mut ignored = Vec::new();
        for (key, field) in self.miscased_keys() {
            ignored.push(IgnoredSetting {
                message: format!("\"{key}\" is ignored: the key is spelt \"{field}\"."),
                action: ServerAction::FixKeys {
                    server: name.into(),
                },
            });
        }
        ignored.extend(self.fields_of_other_transport(name));
        ignored.extend(self.dropped_variables());
        if let Err(error) = self.groups() {
            ignored.push(IgnoredSetting {
                message: format!("It is in no group, because {}", error.message()),
                action: ServerAction::CorrectOrRemove {
                    server: name.into(),
                },
            });
        }
        ignored.into_iter()
    }

    fn fields_of_other_transport(&self, name: &str) -> Option<IgnoredSetting> {
        let (used, mut ignored) = match (self.text("command"), self.text("url")) {
            (Some(_), _) => ("command", HTTP_KEYS.to_vec()),
            (None, Some(_)) => ("url", STDIO_KEYS.to_vec()),
            (None, None) => return None,
        };
        let transport = self
            .text("transport")
            .and_then(|text| text.parse::<Transport>().ok());
        if used == "command" && transport.is_some_and(|transport| transport != Transport::Stdio) {
            ignored.push("transport");
        }
        ignored.retain(|field| {
            self.fields()
                .get(*field)
                .is_some_and(|value| !is_empty(value))
        });
        if ignored.is_empty() {
            return None;
        }
        Some(IgnoredSetting {
            message: format!("A server with a {used} ignores {}.", ignored.join(", ")),
            action: ServerAction::KeepOneTransport {
                server: name.into(),
            },
        })
    }

    /// The keys of `env` that the process would not get.
    pub(crate) fn dropped_variables(&self) -> Option<IgnoredSetting> {
        self.text("command")?;
        let mut dropped: Vec<String> = self
            .fields()
            .get("env")?
            .as_object()?
            .keys()
            .cloned()
            .collect();
        dropped.retain(|name| is_unsafe_for_servers(name));
        if dropped.is_empty() {
            return None;
        }
        Some(IgnoredSetting {
            message: dropped_variables_remark(&dropped),
            action: ServerAction::UseWrapperScript,
        })
    }
}

/// Whether the value is an empty string, list or object.
pub(super) fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

pub(crate) fn dropped_variables_remark(names: &[String]) -> String {
    format!("The safety filter drops {} from env.", names.join(", "))
}
