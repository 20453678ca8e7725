//! Makes new servers of a README's snippet, with the user's values in place of its blanks.

mod blanks;

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::read_snippet;
use crate::base::redact::{is_secret_key, redact_text};
use crate::base::text::excerpt;
use crate::definition::ServerDefinition;
use crate::ports::{Ports, RegistryAction};
use crate::registry::{NewServer, ServerPatch};
use crate::{Error, ErrorKind, OpenClawMcp, Result};

const MAX_SERVERS: usize = 64;
const MAX_NAMED_BLANKS: usize = 16;
/// A text has few blanks, and each is searched for from its start.
const MAX_BLANKS_IN_TEXT: usize = 16;

/// What the user adds to a snippet.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct SnippetOptions {
    /// The name for the snippet's only server, or the one to take from several.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub name: Option<String>,
    /// Variables to set. A key may also name a placeholder, as `YOUR_KEY` does `<YOUR_KEY>`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub env: HashMap<String, String>,
    /// Headers to set.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub headers: HashMap<String, String>,
}

impl SnippetOptions {
    /// The size of the largest snippet.
    pub const MAX_BYTES: usize = 256 << 10;
}

impl OpenClawMcp {
    /// The servers of a snippet in any client's format, for [`Self::add_servers`].
    ///
    /// Fails if one still has a placeholder such as `<YOUR_KEY>`, and names each.
    pub async fn servers_in_snippet(
        &self,
        text: &str,
        options: &SnippetOptions,
    ) -> Result<Vec<NewServer>> {
        if text.len() > SnippetOptions::MAX_BYTES {
            let limit = SnippetOptions::MAX_BYTES >> 10;
            let message = format!("The snippet is past its limit of {limit} KiB.");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let config = self.config().await?;
        let mut entries = read_snippet(&config, text).map_err(as_fault_of_input)?;
        if entries.len() > MAX_SERVERS {
            let message = format!("The snippet has more than {MAX_SERVERS} servers.");
            return Err(
                Error::new(ErrorKind::LimitExceeded, message).with_hint("Import it as a file.")
            );
        }
        if let Some(name) = &options.name
            && entries.len() > 1
        {
            let names: Vec<String> = entries
                .iter()
                .filter_map(|entry| entry.name.clone())
                .collect();
            entries.retain(|entry| entry.name.as_ref() == Some(name));
            if entries.is_empty() {
                let message = format!("The snippet has several servers: {}.", names.join(", "));
                return Err(Error::invalid_input(message).with_hint("Name one of them, or none."));
            }
        }

        let mut servers = Vec::new();
        for entry in entries {
            let Some(name) = options.name.clone().or(entry.name) else {
                let hint = self.ports.hint(RegistryAction::NameSnippet);
                return Err(
                    Error::invalid_input("The snippet's server has no name.").with_hint(hint)
                );
            };
            let translation = entry.translation.map_err(|reason| {
                Error::invalid_input(format!(
                    "\"{name}\" cannot be added, so nothing was saved. {reason}"
                ))
            })?;
            let mut server = NewServer::new(name, translation.definition);
            server.notes = translation.notes;
            servers.push(server);
        }
        fill_in(&mut servers, options, &self.ports)?;
        Ok(servers)
    }
}

/// The readers of clients' formats speak of files and their backups.
fn as_fault_of_input(error: Error) -> Error {
    if error.kind() != ErrorKind::InvalidConfig {
        return error;
    }
    Error::invalid_input("The snippet cannot be read as JSON or TOML, so nothing was saved.")
        .with_issues(error.issues().to_vec())
        .with_hint("Paste the config alone, without a ... that stands for more of it.")
}

/// Gives each value to the servers that ask for it. Fails if a blank remains.
fn fill_in(servers: &mut [NewServer], options: &SnippetOptions, ports: &Ports) -> Result<()> {
    let is_only_server = servers.len() == 1;
    let mut unused: BTreeSet<&String> = options.env.keys().chain(options.headers.keys()).collect();
    let mut open_blanks = Vec::new();
    for server in servers {
        let mut filler = Filler {
            given: &options.env,
            used: BTreeSet::new(),
            open: Vec::new(),
        };
        let mut entry = Value::from(server.definition.clone());
        let lists = |block: &str, key: &str| {
            let mut names = server.definition.pairs(block).into_iter();
            names.any(|(name, _)| {
                name == key || (block == "headers" && name.eq_ignore_ascii_case(key))
            })
        };
        for field in ["command", "args", "cwd", "url", "env", "headers"] {
            if let Some(value) = entry.get_mut(field) {
                filler.fill(field, value);
            }
        }

        // A secret for one server must not reach the snippet's others.
        let mut patch = ServerPatch {
            env: options.env.clone(),
            headers: options.headers.clone(),
            ..ServerPatch::default()
        };
        patch
            .env
            .retain(|key, _| lists("env", key) || (is_only_server && !filler.used.contains(key)));
        patch
            .headers
            .retain(|key, _| lists("headers", key) || is_only_server);
        unused.retain(|key| {
            !filler.used.contains(key)
                && !patch.env.contains_key(*key)
                && !patch.headers.contains_key(*key)
        });
        for blank in filler.open {
            if !blank.is_replaced_by(&patch) {
                open_blanks.push(format!(
                    "{} in {} of \"{}\"",
                    blank.shown, blank.place, server.name
                ));
            }
        }
        server.definition = ServerDefinition::of_entry(&entry)
            .unwrap_or_default()
            .patched(&patch)?;
    }

    if !open_blanks.is_empty() {
        open_blanks.truncate(MAX_NAMED_BLANKS);
        let message = format!(
            "The snippet has placeholders, so nothing was saved: {}.",
            open_blanks.join(", ")
        );
        let hint = format!(
            "{} Or replace them in the snippet.",
            ports.hint(RegistryAction::GiveValues)
        );
        return Err(Error::invalid_input(message).with_hint(hint));
    }
    if let Some(key) = unused.first() {
        let message = format!("The snippet has several servers, and none of them asks for {key}.");
        return Err(
            Error::invalid_input(message).with_hint("Add the one that needs it by its name.")
        );
    }
    Ok(())
}

/// A blank for which no value was given under its own name.
struct OpenBlank {
    /// A field of the entry, or a key in one, such as `env.API_KEY`.
    place: String,
    shown: String,
}

impl OpenBlank {
    fn is_replaced_by(&self, patch: &ServerPatch) -> bool {
        match self.place.split_once('.') {
            Some(("env", name)) => patch.env.contains_key(name),
            Some(("headers", name)) => patch
                .headers
                .keys()
                .any(|key| key.eq_ignore_ascii_case(name)),
            _ => false,
        }
    }
}

/// Fills in the blanks of one entry.
struct Filler<'a> {
    given: &'a HashMap<String, String>,
    used: BTreeSet<&'a String>,
    open: Vec<OpenBlank>,
}

impl Filler<'_> {
    fn fill(&mut self, place: &str, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.filled(place, text),
            Value::Array(items) => {
                for item in items {
                    self.fill(place, item);
                }
            }
            Value::Object(pairs) => {
                for (name, value) in pairs {
                    let place = format!("{place}.{name}");
                    if *value == "" && is_secret_key(name) {
                        let shown = "an empty value".into();
                        self.open.push(OpenBlank { place, shown });
                    } else {
                        self.fill(&place, value);
                    }
                }
            }
            _ => {}
        }
    }

    fn filled(&mut self, place: &str, mut rest: &str) -> String {
        let mut filled = String::new();
        for _ in 0..MAX_BLANKS_IN_TEXT {
            let Some(range) = blanks::find(rest) else {
                break;
            };
            let blank = &rest[range.clone()];
            filled += &rest[..range.start];
            let by_name = || self.given.get_key_value(blanks::name_of(blank));
            if let Some((key, value)) = self.given.get_key_value(blank).or_else(by_name) {
                self.used.insert(key);
                filled += value;
            } else {
                filled += blank;
                self.open.push(OpenBlank {
                    place: place.into(),
                    // An example path is a whole text, which may have a real secret beside it.
                    shown: excerpt(&redact_text(blank), 100),
                });
            }
            rest = &rest[range.end..];
        }
        filled + rest
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::Result;
    use crate::testing::{World, assert_fails, options};

    async fn read(snippet: &Value, given: Value) -> Result<Value> {
        let mcp = World::default().mcp();
        let servers = mcp
            .servers_in_snippet(&snippet.to_string(), &options(given))
            .await?;
        Ok(servers
            .into_iter()
            .map(|server| (server.name, server.definition))
            .collect())
    }

    #[tokio::test]
    async fn each_blank_is_named_and_a_value_reaches_only_the_server_that_asks_for_it() {
        let snippet = json!({"mcpServers": {
            "a": {"command": "x", "args": ["--dir=<DIR>"], "env": {"API_KEY": "<YOUR_KEY>"}},
            "b": {"command": "y"},
        }});
        let named = "<DIR> in args of \"a\", <YOUR_KEY> in env.API_KEY of \"a\"";
        assert_fails(read(&snippet, json!({})).await, named);

        let mut given = json!({"env": {"DIR": "/d", "API_KEY": "k"}});
        let expected = json!({
            "a": {"command": "x", "args": ["--dir=/d"], "env": {"API_KEY": "k"}},
            "b": {"command": "y"},
        });
        assert_eq!(read(&snippet, given.clone()).await.unwrap(), expected);
        given["env"]["OTHER"] = "o".into();
        assert_fails(read(&snippet, given).await, "none of them asks for OTHER");

        let only_b = read(&snippet, json!({"name": "b"})).await.unwrap();
        assert_eq!(only_b, json!({"b": {"command": "y"}}));
        assert_fails(
            read(&snippet, json!({"name": "c"})).await,
            "several servers: a, b",
        );
    }

    #[tokio::test]
    async fn openclaws_own_format_keeps_its_limits_and_a_broken_text_names_its_line() {
        let entry =
            json!({"command": "x", "requestTimeoutMs": 5000, "toolFilter": {"exclude": ["rm"]}});
        let snippet = json!({"mcp": {"servers": {"s": entry}}});
        assert_eq!(read(&snippet, json!({})).await.unwrap()["s"], entry);

        let mcp = World::default().mcp();
        let broken = mcp
            .servers_in_snippet("{\n  ...\n}", &options(json!({})))
            .await;
        assert_fails(broken, "nothing was saved.\n  the snippet:2");
    }

    #[tokio::test]
    async fn a_bare_entry_needs_a_name_and_takes_any_value() {
        let snippet = json!({"url": "https://h/mcp", "headers": {"X-Api-Key": ""}});
        assert_fails(read(&snippet, json!({})).await, "has no name");
        assert_fails(read(&snippet, json!({"name": "s"})).await, "an empty value");
        let given = json!({"name": "s", "headers": {"x-api-key": "k", "X-Team": "t"}});
        let headers = json!({"X-Api-Key": "k", "X-Team": "t"});
        assert_eq!(
            read(&snippet, given).await.unwrap()["s"]["headers"],
            headers
        );
    }
}
