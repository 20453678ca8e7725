//! Gives a server another name.

use serde_json::Value;

use super::write::new_name;
use super::{Saved, servers_mut};
use crate::base::text::safe_server_name;
use crate::config::Config;
use crate::definition::ServerDefinition;
use crate::guard::sandbox::private_home;
use crate::ports::{Rename, SaveOptions};
use crate::{Error, ErrorKind, JsonObject, OpenClawMcp, Result};

impl OpenClawMcp {
    /// Renames a server. It keeps its settings, comments, position and logins.
    ///
    /// Fails with `AlreadyExists` if the new name is taken.
    pub async fn rename(&self, name: &str, to: &str) -> Result<Saved> {
        let from = self.config().await?.entry(name)?.0.to_owned();
        let rename = Rename::new(from, new_name(to)?);
        let Rename { from, to } = &rename;
        check_name(to)?;
        let change = |config: &Config, section: &mut JsonObject| {
            let (_, entry) = config.entry(from)?;
            if config.servers().contains_key(to) {
                return Err(name_is_taken(to));
            }
            let servers = servers_mut(section)?;
            let position = servers.keys().take_while(|name| *name != from).count();
            servers.shift_insert(position, to.clone(), entry.clone());
            servers.shift_remove(from);
            Ok(Saved {
                path: config.snapshot.location.clone(),
                name: to.clone(),
                definition: Some(
                    ServerDefinition::of_entry(entry)
                        .unwrap_or_default()
                        .masked(),
                ),
                probe: None,
                warnings: warnings_about_rename(config, &rename),
            })
        };
        let options = SaveOptions {
            renames: vec![rename.clone()],
            restore: None,
        };
        let edited = self.edit_with(&options, change).await?;
        let mut saved = edited.outcome;
        saved.warnings.extend(edited.warning);
        Ok(saved)
    }
}

/// Fails if no server can be saved under this name.
pub(super) fn check_name(name: &str) -> Result<()> {
    new_name(name)?;
    match ServerDefinition::default().issues(name).first() {
        Some(issue) => Err(Error::invalid_input(format!(
            "\"{name}\" {}.",
            issue.message
        ))),
        None => Ok(()),
    }
}

pub(super) fn name_is_taken(name: &str) -> Error {
    let message = format!("There is already an MCP server named \"{name}\".");
    let hint = "Choose another name, or remove that server first.";
    Error::new(ErrorKind::AlreadyExists, message).with_hint(hint)
}

/// What does not follow the server to its new name.
pub(super) fn warnings_about_rename(config: &Config, rename: &Rename) -> Vec<String> {
    let Rename { from, to } = rename;
    let mut warnings = Vec::new();
    let old_prefix = format!("{}__", safe_server_name(from));
    for (key, setting) in &config.snapshot.document {
        if key != "mcp" && names_tools(setting, &old_prefix.to_ascii_lowercase()) {
            warnings.push(format!(
                "The config's \"{key}\" names tools as {old_prefix}…, and they are now {}__…. \
                 Its rules do not apply to them until you change those names.",
                safe_server_name(to)
            ));
        }
    }
    if let Some(entry) = config.servers().get(from)
        && let Ok(server) = config.resolve_entry(from, entry)
        && server.oauth.is_some()
        && server
            .http()
            .is_some_and(|http| http.url.expose().contains("${"))
    {
        warnings.push(format!(
            "{to}: A variable in its url is not set, so its login could not be found and moved."
        ));
    }
    let definition = config
        .servers()
        .get(from)
        .and_then(ServerDefinition::of_entry);
    if let Some(definition) = definition
        && definition
            .guards()
            .is_ok_and(|guards| guards.sandbox.is_some())
    {
        let locations = config.ports.host.locations();
        warnings.push(format!(
            "{to}: Its sandbox has a new private home. To keep what it has stored, move {} to {}.",
            private_home(locations, from).display(),
            private_home(locations, to).display()
        ));
    }
    warnings
}

/// Whether any string in the setting starts with the prefix. OpenClaw's tool rules ignore case.
fn names_tools(setting: &Value, prefix: &str) -> bool {
    match setting {
        Value::String(text) => text.trim().to_ascii_lowercase().starts_with(prefix),
        Value::Array(items) => items.iter().any(|item| names_tools(item, prefix)),
        Value::Object(fields) => fields.values().any(|field| names_tools(field, prefix)),
        _ => false,
    }
}
