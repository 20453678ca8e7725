//! Merges a projection into a client's file, and keeps everything else in that file.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use super::document::{
    Format, implicit_table, json_as_toml, not_servers, object_at, read_json, read_toml,
    toml_as_json, value_at,
};
use super::profile::Profile;
use super::{Client, MergeReport, Projection};
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::config::json5_text;
use crate::handle::OpenClawMcp;
use crate::ports::{ClientAction, Host};

/// The keys that a projection decides. An entry's other keys are the client's own, and stay.
pub(super) const PROJECTED_KEYS: &[&str] = &[
    "type",
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "httpUrl",
    "serverUrl",
    "headers",
    "timeout",
    "includeTools",
    "excludeTools",
    "env_vars",
    "http_headers",
    "env_http_headers",
    "bearer_token_env_var",
    "startup_timeout_sec",
    "startup_timeout_ms",
    "tool_timeout_sec",
    "supports_parallel_tool_calls",
    "enabled_tools",
    "disabled_tools",
    "default_tools_approval_mode",
];

/// A client's file before and after a merge, as text and as data.
struct Merge {
    old_text: Option<String>,
    new_text: String,
    before: Value,
    after: Value,
}

impl OpenClawMcp {
    /// Merges a projection into the client's own file, or into `file`.
    ///
    /// The last five contents stay beside it, as `.bak` to `.bak.4`. Nothing is written if nothing
    /// changes.
    pub async fn write_projection(
        &self,
        projection: &Projection,
        file: Option<&str>,
    ) -> Result<MergeReport> {
        let host = &*self.ports.host;
        let path = self.merge_target(projection.client, file).await?;
        let merge = match projection.client.profile().format() {
            Format::Json => merge_json(host, &path, projection).await?,
            Format::Toml => merge_toml(host, &path, projection).await?,
        };
        let old_text = merge.old_text.as_deref();
        if !projection.servers.is_empty() && old_text != Some(merge.new_text.as_str()) {
            host.revise(&path, old_text, &merge.new_text).await?;
        }
        Ok(report(&path, &merge, projection))
    }

    async fn merge_target(&self, client: Client, file: Option<&str>) -> Result<PathBuf> {
        let path = match file {
            Some(file) => Some(self.locations().absolute(file)),
            None => self.file_of(client).await,
        };
        let Some(path) = path else {
            let message = format!("{client} has no file of its own here.");
            let hint = self.ports.hint(ClientAction::NameTargetFile);
            return Err(Error::invalid_input(message).with_hint(hint));
        };
        let registry = &self.locations().config_path;
        if self.ports.host.is_same_file(&path, registry).await {
            let message = format!("{} is the registry itself.", path.display());
            let hint = self.ports.hint(ClientAction::NameAnotherFile);
            return Err(Error::invalid_input(message).with_hint(hint));
        }
        Ok(path)
    }
}

fn report(path: &Path, merge: &Merge, projection: &Projection) -> MergeReport {
    let section = projection.client.profile().section();
    let before = value_at(&merge.before, section);
    let after = value_at(&merge.after, section);
    let mut report = MergeReport {
        path: path.display().to_string(),
        replaced: Vec::new(),
        left_behind: Vec::new(),
    };
    for name in &projection.servers {
        if before.get(name).is_some_and(|old| *old != after[name]) {
            report.replaced.push(name.clone());
        }
    }
    for omission in &projection.omissions {
        if omission.field.is_none() && before.get(&omission.server).is_some() {
            report.left_behind.push(omission.server.clone());
        }
    }
    report
}

/// A caller may have changed `Projection::config`. The parser's message could quote a secret.
fn damaged_projection() -> Error {
    Error::invalid_input("The projection's config cannot be parsed, so nothing was written.")
}

async fn merge_json(host: &dyn Host, path: &Path, projection: &Projection) -> Result<Merge> {
    let profile = projection.client.profile();
    let section = profile.section();
    let stored = read_json(host, path).await?;
    let mut after = Value::from(stored.document.clone());
    for depth in 1..=section.len() {
        let value = value_at(&after, &section[..depth]);
        if !value.is_null() && !value.is_object() {
            return Err(not_servers(path, section));
        }
    }

    let mut projected: Value =
        serde_json::from_str(&projection.config).map_err(|_| damaged_projection())?;
    for (name, entry) in object_at(&mut projected, section) {
        let servers = object_at(&mut after, section);
        let own = object_at(servers.entry(name).or_insert(Value::Null), &[]);
        own.retain(|key, _| entry.get(key).is_some() || !profile.is_projected_key(key));
        own.append(object_at(entry, &[]));
    }

    let text = match stored.text.as_deref() {
        None | Some("") => "{}\n".to_owned(),
        Some(comments) if json5_text::is_blank(comments) => format!("{comments}\n{{}}\n"),
        Some(text) => text.to_owned(),
    };
    let new_text = json5_text::edit(path, &text, &stored.document, object_at(&mut after, &[]))?;
    Ok(Merge {
        old_text: stored.text,
        new_text,
        before: stored.document.into(),
        after,
    })
}

async fn merge_toml(host: &dyn Host, path: &Path, projection: &Projection) -> Result<Merge> {
    let profile = projection.client.profile();
    let section = profile.section();
    let stored = read_toml(host, path).await?;
    let mut document = stored.document;
    let before = toml_as_json(document.as_item());
    let projected: DocumentMut = projection
        .config
        .parse()
        .map_err(|_| damaged_projection())?;
    let mut projected = toml_as_json(projected.as_item());

    let mut servers: &mut dyn TableLike = document.as_table_mut();
    for key in section {
        servers =
            table_in(servers, key, implicit_table()).ok_or_else(|| not_servers(path, section))?;
    }
    for (name, entry) in object_at(&mut projected, section) {
        let own = table_in(servers, name, toml_edit::table())
            .ok_or_else(|| not_servers(path, section))?;
        update_toml_entry(own, object_at(entry, &[]), profile);
    }

    let mut new_text = document.to_string();
    if stored.text.as_ref().is_some_and(|old| old.contains("\r\n")) {
        new_text = new_text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Ok(Merge {
        old_text: stored.text,
        new_text,
        before,
        after: toml_as_json(document.as_item()),
    })
}

/// The table under a key, which starts as `empty` if it is missing. `None` if it is not a table.
fn table_in<'a>(
    parent: &'a mut dyn TableLike,
    key: &str,
    empty: Item,
) -> Option<&'a mut dyn TableLike> {
    if parent.get(key).is_none() {
        parent.insert(key, empty);
    }
    parent.get_mut(key)?.as_table_like_mut()
}

fn update_toml_entry(own: &mut dyn TableLike, projected: &JsonObject, profile: &dyn Profile) {
    let own_keys: Vec<String> = own.iter().map(|(key, _)| key.to_owned()).collect();
    for key in own_keys {
        if profile.is_projected_key(&key) && !projected.contains_key(&key) {
            own.remove(&key);
        }
    }
    for (key, value) in projected {
        let mut new = json_as_toml(value);
        match own.get_mut(key) {
            Some(old) if toml_as_json(old) == *value => {}
            Some(Item::Value(old)) => {
                // The decor holds the comment on that line.
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            _ => {
                own.insert(key, new.into());
            }
        }
    }
}
