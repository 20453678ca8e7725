//! Translates one entry. The clients' keys rarely clash, so one reading serves all of them.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde_json::{Value, json};

use super::placeholders::{Placeholders, reference};
use super::sources::{Source, is_same_key};
use crate::base::text::command_for;
use crate::definition::Variables;
use crate::definition::milliseconds;
use crate::definition::template::escape;
use crate::ports::Locations;
use crate::projection::Client;
use crate::projection::json_clients::without_blanks;
use crate::{JsonObject, ServerDefinition};

/// The reason why an entry is skipped.
type Result<T> = std::result::Result<T, String>;

/// The keys that have not been read yet.
struct Reader<'a> {
    fields: JsonObject,
    placeholders: Placeholders<'a>,
    notes: &'a mut Vec<String>,
}

pub(super) fn translate(
    client: Client,
    name: &str,
    source: &Source,
    variables: &Variables,
    locations: &Locations,
    notes: &mut Vec<String>,
) -> Result<ServerDefinition> {
    let fields = source
        .entry
        .as_object()
        .cloned()
        .ok_or("It is not an object.")?;
    let placeholders = Placeholders {
        client,
        variables,
        home: &locations.user_home,
        workspace: &source.workspace,
    };
    let mut reader = Reader {
        fields,
        placeholders,
        notes,
    };
    let kind = reader
        .take(&["type", "transport"])
        .and_then(|kind| Some(kind.as_str()?.to_ascii_lowercase().replace(['-', '_'], "")));
    let is_remote = kind
        .as_deref()
        .is_some_and(|kind| !matches!(kind, "stdio" | "local"));
    let has_command = reader.fields.iter().any(|(key, value)| {
        (is_same_key(key, "command") || key == "executable") && !value.is_null() && *value != ""
    });
    let mut entry = if has_command && !is_remote {
        reader.stdio()?
    } else {
        reader.remote(kind.as_deref(), name)?
    };
    if source.needs_workspace && entry.get("command").is_some() {
        let cwd = entry["cwd"].as_str().unwrap_or_default();
        if !cwd.starts_with(['~', '$']) {
            let absolute: PathBuf = Path::new(&escape(&source.workspace.to_string_lossy()))
                .join(cwd)
                .components()
                .collect();
            entry["cwd"] = absolute.to_string_lossy().into();
        }
    }
    reader.notes.extend(
        source
            .hides_another
            .then(|| "It is defined more than once. This is the one that wins there.".into()),
    );
    reader.add_timeouts(&mut entry)?;
    reader.add_filter(&mut entry, &source.hidden_tools)?;
    let switches = [
        reader.flag("enabled")? == Some(false),
        reader.flag("disabled")? == Some(true),
        source.is_disabled,
    ];
    entry["enabled"] = json!(switches.contains(&true).then_some(false));
    entry["supportsParallelToolCalls"] = json!(
        reader
            .flag("supports_parallel_tool_calls")?
            .filter(|is_on| *is_on)
    );
    entry["codex"] = without_blanks(
        json!({"defaultToolsApprovalMode": reader.take(&["default_tools_approval_mode"])}),
    )
    .into();
    let unread: Vec<_> = without_blanks(reader.fields.into())
        .into_iter()
        .map(|(key, _)| key)
        .collect();
    reader.notes.extend((!unread.is_empty()).then(|| {
        format!(
            "These settings have no counterpart, and were left out: {}.",
            unread.join(", ")
        )
    }));
    reader.notes.dedup();
    Ok(without_blanks(entry).into())
}

impl Reader<'_> {
    /// The value under the first of these keys that is set.
    fn take(&mut self, keys: &[&str]) -> Option<Value> {
        let found = keys.iter().find_map(|wanted| {
            self.fields
                .iter()
                .find(|(key, value)| is_same_key(key, wanted) && !value.is_null())
        });
        let key = found?.0.clone();
        self.fields.shift_remove(&key)
    }

    /// A number or a flag, with or without quotes.
    fn scalar<T: FromStr>(&mut self, key: &str, expected: &str) -> Result<Option<T>> {
        let text = |value: Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), |text| text.trim().to_lowercase())
        };
        self.take(&[key])
            .map(|value| {
                text(value)
                    .parse()
                    .map_err(|_| format!("Its {key} is not {expected}."))
            })
            .transpose()
    }

    fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.scalar(key, "true or false")
    }

    fn text_of(&mut self, what: &str, value: &Value) -> Result<String> {
        match value {
            Value::String(text) => self.placeholders.translate(text, self.notes),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(format!("Its {what} is not text.")),
        }
    }

    fn text(&mut self, keys: &[&str]) -> Result<Option<String>> {
        self.take(keys)
            .map(|value| self.text_of(keys[0], &value))
            .transpose()
    }

    fn items(&mut self, keys: &[&str]) -> Result<Option<Vec<Value>>> {
        self.take(keys)
            .map(|list| {
                list.as_array()
                    .cloned()
                    .ok_or_else(|| format!("Its {} is not a list.", keys[0]))
            })
            .transpose()
    }

    fn pairs(&mut self, keys: &[&str]) -> Result<JsonObject> {
        let Some(pairs) = self.take(keys) else {
            return Ok(JsonObject::new());
        };
        let pairs = pairs
            .as_object()
            .ok_or_else(|| format!("Its {} is not an object.", keys[0]))?
            .iter()
            .filter(|(_, value)| !value.is_null());
        pairs
            .map(|(name, value)| {
                Ok((
                    name.clone(),
                    self.text_of(&format!("{}.{name}", keys[0]), value)?.into(),
                ))
            })
            .collect()
    }

    fn stdio(&mut self) -> Result<Value> {
        let args = self.items(&["args"])?;
        let words = match self.take(&["command", "executable"]).unwrap_or_default() {
            Value::Array(words) => words,
            Value::String(line)
                if self.placeholders.client == Client::Mcporter && args.is_none() =>
            {
                shlex::split(&line)
                    .ok_or("Its command has an unclosed quote.")?
                    .into_iter()
                    .map(Into::into)
                    .collect()
            }
            word => vec![word],
        };
        let words = words
            .iter()
            .chain(args.iter().flatten())
            .map(|word| self.text_of("command or one of its args", word))
            .collect::<Result<Vec<_>>>()?;
        let (command, args) = words.split_first().ok_or("Its command is empty.")?;
        let mut env = self.pairs(&["env", "environment"])?;
        for handed_on in self.items(&["env_vars"])?.unwrap_or_default() {
            let name = handed_on
                .as_str()
                .or(handed_on["name"].as_str())
                .unwrap_or_default();
            env.entry(name).or_insert(reference(name)?.into());
        }
        Ok(json!({"command": command, "args": args, "env": env, "cwd": self.text(&["cwd"])?}))
    }

    fn remote(&mut self, kind: Option<&str>, name: &str) -> Result<Value> {
        let streamable_url = self.text(&["httpUrl"])?;
        let url = streamable_url
            .clone()
            .or(self.text(&["url", "serverUrl", "baseUrl"])?)
            .ok_or("It has neither a command nor a url.")?;
        // These clients try streamable HTTP first on a bare URL, where OpenClaw would try only SSE.
        let looks_like_sse = url
            .split('?')
            .next()
            .is_some_and(|path| path.trim_end_matches('/').ends_with("/sse"));
        let transport = match kind {
            _ if streamable_url.is_some() || self.placeholders.client == Client::Codex => {
                "streamable-http"
            }
            Some("http" | "streamablehttp") => "streamable-http",
            Some("sse") => "sse",
            None | Some("remote") => {
                if looks_like_sse {
                    "sse"
                } else {
                    "streamable-http"
                }
            }
            Some(other) => {
                return Err(format!(
                    "Its type \"{}\" is not a transport for a url here.",
                    crate::base::text::excerpt(other, 40)
                ));
            }
        };
        let mut headers = self.pairs(&["headers", "http_headers"])?;
        for (header, variable) in self.pairs(&["env_http_headers"])? {
            headers.insert(
                header,
                reference(variable.as_str().unwrap_or_default())?.into(),
            );
        }
        let by_name = self
            .text(&["bearer_token_env_var", "bearerTokenEnv"])?
            .map(|name| reference(&name))
            .transpose()?;
        if let Some(token) = by_name.or(self.text(&["bearerToken"])?) {
            headers.insert(
                "Authorization".into(),
                format!("Bearer {}", token.trim_start_matches("Bearer ")).into(),
            );
        }
        let mut entry = json!({"url": url, "transport": transport, "headers": headers});
        self.add_login(&mut entry, name);
        Ok(entry)
    }

    fn add_login(&mut self, entry: &mut Value, name: &str) {
        let (block, scope, client_id) = (
            self.take(&["oauth", "auth"]).unwrap_or_default(),
            self.take(&["scopes", "oauthScope"]),
            self.take(&["oauthClientId"]),
        );
        if !(block == "oauth"
            || (block.is_object() && block["enabled"] != false)
            || scope.is_some()
            || client_id.is_some())
        {
            return;
        }
        let scope = scope
            .as_ref()
            .or(block.get("scopes"))
            .or(block.get("scope"));
        let scopes: Vec<_> = scope
            .map(|scope| {
                scope
                    .as_array()
                    .map_or(std::slice::from_ref(scope), Vec::as_slice)
            })
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        (entry["auth"], entry["oauth"]) = (
            "oauth".into(),
            without_blanks(
                json!({"scope": Some(scopes.join(" ")).filter(|scope| !scope.trim().is_empty())}),
            )
            .into(),
        );
        let has_own_client = client_id.is_some()
            || block
                .as_object()
                .is_some_and(|block| block.keys().any(|key| is_same_key(key, "clientId")));
        let is_read = |key: &str| {
            ["enabled", "scope", "scopes", "clientId"]
                .iter()
                .any(|read| is_same_key(key, read))
        };
        let unread = block
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !is_read(key));
        self.fields
            .extend(unread.map(|(key, value)| (format!("oauth.{key}"), value.clone())));
        let login = command_for(
            "login",
            name,
            if has_own_client { "--client-id ID" } else { "" },
        );
        self.notes
            .push(format!("Logins do not carry over: run `{login}`."));
    }

    fn add_timeouts(&mut self, entry: &mut Value) -> Result<()> {
        let mut limit = |key: &str, per_second: f64| -> Result<_> {
            Ok(self
                .scalar(key, "a number")?
                .and_then(|limit: f64| milliseconds(limit / per_second)))
        };
        let (general, request) = (limit("timeout", 1000.0)?, limit("tool_timeout_sec", 1.0)?);
        let connection =
            limit("startup_timeout_sec", 1.0)?.or(limit("startup_timeout_ms", 1000.0)?);
        let (request, connection) = match self.placeholders.client {
            // Its timeout is for listing tools, as a server starts.
            Client::Opencode => (None, general),
            Client::Gemini => (general, None),
            // Claude Code ignores one under a second, and elsewhere such a number was likelier meant as seconds.
            _ if general.is_some_and(|limit| limit < 1000) => {
                self.notes
                    .push("Its timeout is under 1000 ms, and was left out.".into());
                (request, connection)
            }
            _ => (request.or(general), connection),
        };
        (entry["requestTimeoutMs"], entry["connectionTimeoutMs"]) =
            (json!(request), json!(connection));
        Ok(())
    }

    fn add_filter(&mut self, entry: &mut Value, hidden: &[String]) -> Result<()> {
        let include = self.items(&["includeTools", "enabled_tools", "allowedTools"])?;
        let mut exclude = self
            .items(&["excludeTools", "disabled_tools", "blockedTools"])?
            .unwrap_or_default();
        exclude.extend(hidden.iter().map(|pattern| pattern.as_str().into()));
        // There an empty list allows no tool, and here it would allow all.
        if include.as_ref().is_some_and(Vec::is_empty) {
            exclude = vec!["*".into()];
        }
        entry["toolFilter"] =
            without_blanks(json!({"include": include, "exclude": exclude})).into();
        Ok(())
    }
}
