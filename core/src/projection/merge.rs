//! Reads another client's file, and merges a projection into it while all else in it stays.

use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::{Client, MergeReport, Projection, codex};
use crate::config::json5_text;
use crate::ports::Host;
use crate::{Error, JsonObject, OpenClawMcp, Result};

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
pub(super) async fn read_json(
    host: &dyn Host,
    path: &Path,
) -> Result<(Option<String>, JsonObject)> {
    let text = host.read_text(path, MAX_FILE_BYTES).await?;
    match text
        .as_deref()
        .filter(|text| !json5_text::is_blank(text))
        .map(|text| json5_text::parse(path, text))
        .transpose()?
    {
        None => Ok((text, JsonObject::new())),
        Some(Value::Object(document)) => Ok((text, document)),
        Some(_) => Err(json5_text::damaged(
            path,
            None,
            "must hold one object, in braces".into(),
        )),
    }
}

pub(super) async fn read_toml(
    host: &dyn Host,
    path: &Path,
) -> Result<(Option<String>, DocumentMut)> {
    let text = host.read_text(path, MAX_FILE_BYTES).await?;
    let source = text.as_deref().unwrap_or_default();
    // The parser's own display quotes the line, which may hold a secret.
    let damaged = |cause: toml_edit::TomlError| {
        json5_text::damaged(
            path,
            cause.span().map(|span| {
                source
                    .bytes()
                    .take(span.start)
                    .filter(|byte| *byte == b'\n')
                    .count()
            }),
            cause.message().into(),
        )
    };
    let document = source.parse().map_err(damaged)?;
    Ok((text, document))
}

pub(super) fn toml_as_json(item: &Item) -> Value {
    match (item.as_table_like(), item.as_value()) {
        (Some(table), _) => table
            .iter()
            .map(|(key, field)| (key, toml_as_json(field)))
            .collect(),
        (_, Some(toml_edit::Value::Array(items))) => items
            .iter()
            .map(|item| toml_as_json(&item.clone().into()))
            .collect(),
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
        (Value::Object(fields), [key, rest @ ..]) => {
            object_at(fields.entry(*key).or_insert(Value::Null), rest)
        }
        (other, _) => {
            *other = JsonObject::new().into();
            object_at(other, keys)
        }
    }
}

impl OpenClawMcp {
    /// Merges a projection into the client's own file, or into `file`.
    /// The last five contents stay beside it, as `.bak` to `.bak.4`. Nothing is written if nothing changes.
    pub async fn write_projection(
        &self,
        projection: &Projection,
        file: Option<&str>,
    ) -> Result<MergeReport> {
        let (host, client) = (&*self.ports.host, projection.client);
        let path = match file {
            Some(file) => self.locations().absolute(file),
            None => self.file_of(client).await.ok_or_else(|| {
                Error::invalid_input(format!("{client} has no file of its own here."))
                    .with_hint("Name one with --file.")
            })?,
        };
        if host
            .is_same_file(&path, &self.locations().config_path)
            .await
        {
            return Err(Error::invalid_input(format!(
                "{} is the registry itself.",
                path.display()
            ))
            .with_hint("Name another file with --file."));
        }
        let (old, new, before, after) = if client == Client::Codex {
            let (old, mut document) = read_toml(host, &path).await?;
            let before = toml_as_json(document.as_item());
            merge_toml(&path, &mut document, projection)?;
            let (new, has_crlf) = (
                document.to_string(),
                old.as_ref().is_some_and(|old| old.contains("\r\n")),
            );
            let new = if has_crlf {
                new.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                new
            };
            (old, new, before, toml_as_json(document.as_item()))
        } else {
            let (old, before) = read_json(host, &path).await?;
            let (new, after) = merged_json(
                &path,
                old.as_deref().unwrap_or_default(),
                &before,
                projection,
            )?;
            (old, new, before.into(), after)
        };
        if !projection.servers.is_empty() && old.as_ref() != Some(&new) {
            host.revise(&path, old.as_deref(), &new).await?;
        }
        let [before, after] = [&before, &after]
            .map(|all| client.section().iter().fold(all, |value, key| &value[key]));
        let was_there = |name: &&String| before.get(name).is_some();
        let left_out = projection
            .omissions
            .iter()
            .filter(|omission| omission.field.is_none());
        Ok(MergeReport {
            path: path.display().to_string(),
            replaced: projection
                .servers
                .iter()
                .filter(was_there)
                .filter(|name| before[name] != after[name])
                .cloned()
                .collect(),
            left_behind: left_out
                .map(|omission| &omission.server)
                .filter(was_there)
                .cloned()
                .collect(),
        })
    }
}

fn not_a_table(path: &Path, client: Client) -> Error {
    json5_text::damaged(
        path,
        None,
        format!(
            "has a {} that is not an object of servers",
            client.section().join(".")
        ),
    )
}

fn merged_json(
    path: &Path,
    text: &str,
    before: &JsonObject,
    projection: &Projection,
) -> Result<(String, Value)> {
    let (client, mut after) = (projection.client, Value::from(before.clone()));
    let is_in_the_way = |depth| {
        !matches!(
            client.section()[..depth]
                .iter()
                .fold(&after, |value, key| &value[key]),
            Value::Null | Value::Object(_)
        )
    };
    if (1..=client.section().len()).any(is_in_the_way) {
        return Err(not_a_table(path, client));
    }
    let mut projected: Value = serde_json::from_str(&projection.config).unwrap_or_default();
    for (name, entry) in object_at(&mut projected, client.section()) {
        let own = object_at(
            object_at(&mut after, client.section())
                .entry(name)
                .or_insert(Value::Null),
            &[],
        );
        own.retain(|key, _| {
            entry.get(key).is_some()
                || !(is_projected(key) || (client == Client::Openclaw && key != "codex"))
        });
        own.append(object_at(entry, &[]));
    }
    let text = if json5_text::is_blank(text) {
        format!("{text}{}{{}}\n", if text.is_empty() { "" } else { "\n" })
    } else {
        text.into()
    };
    Ok((
        json5_text::edit(path, &text, before, object_at(&mut after, &[]))?,
        after,
    ))
}

fn merge_toml(path: &Path, document: &mut DocumentMut, projection: &Projection) -> Result<()> {
    let projected = projection
        .config
        .parse::<DocumentMut>()
        .map(|projected| toml_as_json(projected.as_item()))
        .unwrap_or_default();
    let servers = document
        .entry("mcp_servers")
        .or_insert(codex::implicit_table())
        .as_table_like_mut()
        .ok_or_else(|| not_a_table(path, Client::Codex))?;
    for (name, entry) in projected["mcp_servers"].as_object().into_iter().flatten() {
        if servers.get(name).is_none() {
            servers.insert(name, toml_edit::table());
        }
        let own = servers
            .get_mut(name)
            .and_then(Item::as_table_like_mut)
            .ok_or_else(|| not_a_table(path, Client::Codex))?;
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
    Ok(())
}
