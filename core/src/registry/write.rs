//! Adds, replaces, changes and removes one server.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ServerPatch, ToolSelection, servers_mut};
use crate::base::error::{Error, ErrorKind, Result};
use crate::config::Config;
use crate::connections::ProbeReport;
use crate::definition::ServerDefinition;
use crate::handle::OpenClawMcp;
use crate::ports::RegistryAction;

/// The first start of an `npx` or `uvx` server downloads it.
const FIRST_START_TIMEOUT: Duration = Duration::from_secs(300);

/// Whether a change is tried on the server before it is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Probing {
    /// Connect first, and save nothing if that fails.
    /// A disabled server or one that uses OAuth is saved untried.
    First,
    /// Just save.
    Skip,
}

/// The outcome of a change to one server.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Saved {
    /// Where the configuration is kept.
    pub path: String,
    /// The server's key in `mcp.servers`.
    pub name: String,
    /// Its entry now, with secrets masked. Absent if the entry was removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<ServerDefinition>,
    /// What the server offered, if it was probed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<ProbeReport>,
    /// What in the entry has no effect, or will keep it from connecting.
    pub warnings: Vec<String>,
}

/// What is to become of one entry.
struct Change {
    name: String,
    /// The new definition, or `None` to remove the entry.
    definition: Option<ServerDefinition>,
}

impl Change {
    fn save(name: &str, definition: ServerDefinition) -> Self {
        Self {
            name: name.into(),
            definition: Some(definition),
        }
    }

    fn remove(name: &str) -> Self {
        Self {
            name: name.into(),
            definition: None,
        }
    }
}

impl OpenClawMcp {
    /// Saves a new server. Fails with `AlreadyExists` if the name is taken.
    pub async fn add(
        &self,
        name: &str,
        definition: ServerDefinition,
        probing: Probing,
    ) -> Result<Saved> {
        let name = new_name(name)?;
        let change = |config: &Config| {
            if config.servers().contains_key(name) {
                let message = format!("There is already an MCP server named \"{name}\".");
                let action = RegistryAction::ChangeOrReplace {
                    server: name.into(),
                };
                let hint = self.ports.hint(action);
                return Err(Error::new(ErrorKind::AlreadyExists, message).with_hint(hint));
            }
            Ok(Change::save(name, definition.normalized()))
        };
        self.change_server(change, probing).await
    }

    /// Saves a server in place of any that has its name.
    ///
    /// [`REDACTED`](crate::REDACTED) in place of a value keeps the saved secret. The saved
    /// guards are kept too, unless the definition has its own.
    pub async fn set(&self, name: &str, definition: ServerDefinition) -> Result<Saved> {
        let name = new_name(name)?;
        let change = |config: &Config| {
            let mut definition = definition.normalized();
            let saved = config.servers().get(name);
            if let Some(saved) = saved.and_then(ServerDefinition::of_entry)
                && !definition.is_guarded()
            {
                definition.keep_guards_of(&saved);
            }
            Ok(Change::save(name, definition))
        };
        self.change_server(change, Probing::Skip).await
    }

    /// Changes single settings of a saved server.
    ///
    /// An entry that only disabled a server is removed when that server is enabled.
    pub async fn configure(
        &self,
        name: &str,
        patch: &ServerPatch,
        probing: Probing,
    ) -> Result<Saved> {
        let change = |config: &Config| {
            let (name, entry) = config.entry(name)?;
            let patched = saved_definition(config, name, entry)?.patched(patch)?;
            if patch.enabled == Some(true) && patched.fields().is_empty() {
                Ok(Change::remove(name))
            } else {
                Ok(Change::save(name, patched))
            }
        };
        self.change_server(change, probing).await
    }

    /// Changes which tools of a saved server are offered.
    pub async fn select_tools(&self, name: &str, selection: &ToolSelection) -> Result<Saved> {
        let change = |config: &Config| {
            let (name, entry) = config.entry(name)?;
            let saved = saved_definition(config, name, entry)?;
            Ok(Change::save(name, saved.with_tools(selection)))
        };
        self.change_server(change, Probing::Skip).await
    }

    /// Removes a server, even an invalid one, and its OAuth credentials.
    pub async fn unset(&self, name: &str) -> Result<Saved> {
        let change = |config: &Config| {
            let (name, _) = config.entry(name)?;
            Ok(Change::remove(name))
        };
        self.change_server(change, Probing::Skip).await
    }

    /// `change` runs once for the probe, and once for each attempt to save.
    async fn change_server(
        &self,
        change: impl Fn(&Config) -> Result<Change>,
        probing: Probing,
    ) -> Result<Saved> {
        let mut probe = None;
        if probing == Probing::First {
            let config = self.config().await?;
            let Change { name, definition } = change(&config)?;
            if let Some(definition) = definition {
                probe = self.probe_unsaved(&config, &name, definition).await?;
            }
        }
        self.edit(|config, section| {
            let Change { name, definition } = change(config)?;
            let servers = servers_mut(section)?;
            let mut warnings = Vec::new();
            if let Some(definition) = &definition {
                servers.insert(name.clone(), definition.clone().into());
                warnings = warnings_about(config, &name, definition);
            } else {
                servers.shift_remove(&name);
            }
            Ok(Saved {
                path: config.snapshot.location.clone(),
                name,
                definition: definition.map(|definition| definition.masked()),
                probe: probe.clone(),
                warnings,
            })
        })
        .await
    }

    /// Gives `None` for a server that cannot be probed yet: a disabled one, or one that uses OAuth.
    async fn probe_unsaved(
        &self,
        config: &Config,
        name: &str,
        definition: ServerDefinition,
    ) -> Result<Option<ProbeReport>> {
        let definition = config.prepared(name, &definition.into())?;
        let has_own_timeout = definition.fields().contains_key("connectionTimeoutMs");
        let mut server = config.resolve_saved(name, &Value::from(definition))?;
        if !server.enabled || server.oauth.is_some() {
            return Ok(None);
        }
        if !has_own_timeout && server.http().is_none() {
            server.connection_timeout = FIRST_START_TIMEOUT;
        }
        let report = self.probe_servers(config, vec![server]).await;
        let Some(failure) = report.diagnostics.first() else {
            return Ok(Some(report));
        };
        let message = format!(
            "\"{name}\" was not saved, as its probe failed. {}",
            failure.message
        );
        let skip_probe = "To save it as it is, skip the probe.";
        let hint = match &failure.hint {
            Some(hint) => format!("{hint} {skip_probe}"),
            None => skip_probe.into(),
        };
        Err(Error::new(failure.kind, message).with_hint(hint))
    }
}

/// What in a definition has no effect, or will keep the server from connecting.
fn warnings_about(config: &Config, name: &str, definition: &ServerDefinition) -> Vec<String> {
    let mut warnings: Vec<String> = definition
        .ignored_settings(name)
        .map(|ignored| ignored.about(name))
        .collect();
    let saved = config.servers().get(name);
    if let Some(saved) = saved.and_then(ServerDefinition::of_entry)
        && saved.is_guarded()
        && saved.guards() != definition.guards()
    {
        warnings.push(format!(
            "{name}: Its guards were replaced by those of the new definition."
        ));
    }
    // An invalid definition needs no warning, since the edit refuses it.
    if let Ok(server) = config.resolve_entry(name, &definition.clone().into())
        && server.enabled
        && let Err(obstacle) = server.connectable()
    {
        warnings.push(obstacle.message().to_owned());
    }
    warnings
}

fn new_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() {
        return Err(Error::invalid_input("A server needs a name."));
    }
    Ok(name)
}

fn saved_definition(config: &Config, name: &str, entry: &Value) -> Result<ServerDefinition> {
    match ServerDefinition::of_entry(entry) {
        Some(definition) => Ok(definition),
        // The entry is not an object, and this gives the error that says so.
        None => config.prepared(name, entry),
    }
}
