//! What a valid definition holds to no effect, so that its author can be told.

use super::{ServerDefinition, Transport};
use crate::base::text::command_for;
use crate::definition::unsafe_variables::is_unsafe_for_servers;

const STDIO_FIELDS: [&str; 3] = ["args", "env", "cwd"];
const HTTP_FIELDS: [&str; 7] = [
    "url",
    "headers",
    "auth",
    "oauth",
    "sslVerify",
    "clientCert",
    "clientKey",
];

/// A part of a definition that is ignored, and how to mend that.
pub(crate) struct Oversight {
    pub message: String,
    pub hint: String,
}

impl Oversight {
    /// The message for a reader who does not know which server is meant.
    pub(crate) fn about(self, server: &str) -> String {
        format!("{server}: {}", self.message)
    }
}

impl ServerDefinition {
    pub(crate) fn oversights(&self, name: &str) -> impl Iterator<Item = Oversight> {
        let miscased = self
            .miscased_keys()
            .into_iter()
            .map(move |(key, field)| Oversight {
                message: format!("\"{key}\" is ignored: the key is spelt \"{field}\"."),
                hint: format!("Run `{}`.", command_for("doctor", name, "--fix")),
            });
        miscased
            .chain(self.mixed_transports(name))
            .chain(self.dropped_variables())
    }

    fn mixed_transports(&self, name: &str) -> Option<Oversight> {
        let (used, mut ignored) = match (self.text("command"), self.text("url")) {
            (Some(_), _) => ("command", HTTP_FIELDS.to_vec()),
            (None, Some(_)) => ("url", STDIO_FIELDS.to_vec()),
            (None, None) => return None,
        };
        let transport = self
            .text("transport")
            .and_then(|text| text.parse::<Transport>().ok());
        if used == "command" && transport.is_some_and(|transport| transport != Transport::Stdio) {
            ignored.push("transport");
        }
        let is_blank =
            |value: &serde_json::Value| matches!(value.to_string().as_str(), "\"\"" | "[]" | "{}");
        ignored.retain(|field| self.0.get(*field).is_some_and(|value| !is_blank(value)));
        (!ignored.is_empty()).then(|| Oversight {
            message: format!("A server with a {used} ignores {}.", ignored.join(", ")),
            hint: format!(
                "Keep one kind of transport, with `{} JSON`.",
                command_for("set", name, "")
            ),
        })
    }

    fn dropped_variables(&self) -> Option<Oversight> {
        let names = self
            .text("command")
            .and(self.0.get("env"))?
            .as_object()?
            .keys();
        let dropped: Vec<&str> = names
            .map(String::as_str)
            .filter(|name| is_unsafe_for_servers(name))
            .collect();
        (!dropped.is_empty()).then(|| Oversight {
            message: self::dropped(&dropped),
            hint: "Such variables change how a program starts. If it needs them, set them in a wrapper script.".into(),
        })
    }
}

pub(super) fn dropped(names: &[impl std::borrow::Borrow<str>]) -> String {
    format!("The safety filter drops {} from env.", names.join(", "))
}
