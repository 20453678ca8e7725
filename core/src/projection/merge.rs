//! Reads another client's file, and merges a projection into it while all else in it stays.

use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::{Client, Projection, codex};
use crate::ports::Host;
use crate::{Error, JsonObject, OpenClawMcp, Result, json5_text};

/// Claude Code's file also holds its history.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The keys that a projection decides. An entry's other keys are the client's own, and stay.
const PROJECTED_KEYS: &str = "type command args env cwd url httpUrl serverUrl headers timeout includeTools excludeTools env_vars http_headers \
    env_http_headers bearer_token_env_var startup_timeout_sec startup_timeout_ms tool_timeout_sec supports_parallel_tool_calls enabled_tools \
    disabled_tools default_tools_approval_mode";

fn is_projected(key: &str) -> bool {
    PROJECTED_KEYS.split(' ').any(|projected| projected == key)
}

/// The text, or `None` if there is no file, and its object. A file without content is an empty object.
pub(super) async fn read_json(host: &dyn Host, path: &Path) -> Result<(Option<String>, JsonObject)> {
    let text = host.read_text(path, MAX_FILE_BYTES).await?;
    match text
        .as_deref()
        .filter(|text| !json5_text::is_blank(text))
        .map(|text| json5_text::parse(path, text))
        .transpose()?
    {
        None => Ok((text, JsonObject::new())),
        Some(Value::Object(document)) => Ok((text, document)),
        Some(_) => Err(json5_text::damaged(path, None, "must hold one object, in braces".into())),
    }
}

pub(super) async fn read_toml(host: &dyn Host, path: &Path) -> Result<(Option<String>, DocumentMut)> {
    let text = host.read_text(path, MAX_FILE_BYTES).await?;
    let source = text.as_deref().unwrap_or_default();
    // The parser's own display quotes the line, which may hold a secret.
    let damaged = |cause: toml_edit::TomlError| {
        json5_text::damaged(
            path,
            cause.span().map(|span| source.bytes().take(span.start).filter(|byte| *byte == b'\n').count()),
            cause.message().into(),
        )
    };
    let document = source.parse().map_err(damaged)?;
    Ok((text, document))
}

pub(super) fn toml_as_json(item: &Item) -> Value {
    match (item.as_table_like(), item.as_value()) {
        (Some(table), _) => table.iter().map(|(key, field)| (key, toml_as_json(field))).collect(),
        (_, Some(toml_edit::Value::Array(items))) => {
            items.iter().map(|item| toml_as_json(&item.clone().into())).collect()
        }
        _ => [
            item.as_str().map(Value::from),
            item.as_integer().map(Into::into),
            item.as_float().map(Into::into),
            item.as_bool().map(Into::into),
        ]
        .into_iter()
        .flatten()
        .next()
        .unwrap_or_default(),
    }
}

/// The object at the end of the keys. Whatever is in the way, or missing, becomes an object.
pub(super) fn object_at<'a>(value: &'a mut Value, keys: &[&str]) -> &'a mut JsonObject {
    match (value, keys) {
        (Value::Object(fields), []) => fields,
        (Value::Object(fields), [key, rest @ ..]) => object_at(fields.entry(*key).or_insert(Value::Null), rest),
        (other, _) => {
            *other = JsonObject::new().into();
            object_at(other, keys)
        }
    }
}

impl OpenClawMcp {
    /// Merges a projection into the client's own file, or into `file`, and returns that file's path.
    /// The old content stays beside it as `.bak`. Nothing is written if nothing changes.
    pub async fn write_projection(&self, projection: &Projection, file: Option<&str>) -> Result<String> {
        let (host, client) = (&*self.ports.host, projection.client);
        let path = match file {
            Some(file) => self.locations().absolute(file),
            None => self.file_of(client).await.ok_or_else(|| {
                Error::invalid_input(format!("{client} has no file of its own here."))
                    .with_hint("Name one with --file.")
            })?,
        };
        let (old, new) = if client == Client::Codex {
            let (old, document) = read_toml(host, &path).await?;
            let new = merged_toml(&path, document, projection)?;
            let has_crlf = old.as_ref().is_some_and(|old| old.contains("\r\n"));
            (old, if has_crlf { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new })
        } else {
            let (old, document) = read_json(host, &path).await?;
            let new = merged_json(&path, old.as_deref().unwrap_or_default(), &document, projection)?;
            (old, new)
        };
        if !projection.servers.is_empty() && old.as_ref() != Some(&new) {
            host.revise(&path, old.as_deref(), &new).await?;
        }
        Ok(path.display().to_string())
    }
}

fn not_a_table(path: &Path, client: Client) -> Error {
    json5_text::damaged(path, None, format!("has a {} that is not an object of servers", client.section().join(".")))
}

fn merged_json(path: &Path, text: &str, before: &JsonObject, projection: &Projection) -> Result<String> {
    let (client, mut after) = (projection.client, Value::from(before.clone()));
    let is_in_the_way = |depth| {
        !matches!(
            client.section()[..depth].iter().fold(&after, |value, key| &value[key]),
            Value::Null | Value::Object(_)
        )
    };
    if (1..=client.section().len()).any(is_in_the_way) {
        return Err(not_a_table(path, client));
    }
    let mut projected: Value = serde_json::from_str(&projection.config).unwrap_or_default();
    for (name, entry) in object_at(&mut projected, client.section()) {
        let own = object_at(object_at(&mut after, client.section()).entry(name).or_insert(Value::Null), &[]);
        own.retain(|key, _| entry.get(key).is_some() || !(is_projected(key) || client == Client::Openclaw));
        own.append(object_at(entry, &[]));
    }
    let text = if json5_text::is_blank(text) {
        format!("{text}{}{{}}\n", if text.is_empty() { "" } else { "\n" })
    } else {
        text.into()
    };
    json5_text::edit(path, &text, before, object_at(&mut after, &[]))
}

fn merged_toml(path: &Path, mut document: DocumentMut, projection: &Projection) -> Result<String> {
    let projected =
        projection.config.parse::<DocumentMut>().map(|projected| toml_as_json(projected.as_item())).unwrap_or_default();
    let servers = document
        .entry("mcp_servers")
        .or_insert(codex::implicit_table())
        .as_table_like_mut()
        .ok_or_else(|| not_a_table(path, Client::Codex))?;
    for (name, entry) in projected["mcp_servers"].as_object().into_iter().flatten() {
        if servers.get(name).is_none() {
            servers.insert(name, toml_edit::table());
        }
        let own =
            servers.get_mut(name).and_then(Item::as_table_like_mut).ok_or_else(|| not_a_table(path, Client::Codex))?;
        let outdated: Vec<String> = own
            .iter()
            .map(|(key, _)| key.to_owned())
            .filter(|key| is_projected(key) && entry.get(key).is_none())
            .collect();
        outdated.iter().for_each(|key| drop(own.remove(key)));
        for (key, value) in entry.as_object().into_iter().flatten() {
            let mut new = codex::inline(value);
            match own.get_mut(key) {
                Some(old) if toml_as_json(old) == *value => {}
                Some(Item::Value(old)) => {
                    *new.decor_mut() = old.decor().clone();
                    *old = new;
                }
                _ => drop(own.insert(key, new.into())),
            }
        }
    }
    Ok(document.to_string())
}
