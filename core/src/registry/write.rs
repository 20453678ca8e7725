//! Adds, replaces, changes and removes one server.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ServerPatch, ToolSelection, losses, servers_mut};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::JsonObject;
use crate::config::Config;
use crate::connections::ProbeReport;
use crate::definition::keys::ENTRY_KEYS;
use crate::definition::{ResolvedServer, ServerDefinition, ToolFilter};
use crate::handle::OpenClawMcp;
use crate::ports::{HttpFlavor, RegistryAction, SaveOptions};

/// The first start of an `npx` or `uvx` server downloads it.
const FIRST_START_TIMEOUT: Duration = Duration::from_secs(300);

impl Config {
    /// The server with time for a download, unless its entry sets a limit.
    pub(super) fn resolve_for_first_start(
        &self,
        name: &str,
        definition: ServerDefinition,
    ) -> Result<ResolvedServer> {
        let has_own_timeout = definition.fields().contains_key("connectionTimeoutMs");
        let mut server = self.resolve_saved(name, &Value::from(definition))?;
        if !has_own_timeout && server.http().is_none() {
            server.connection_timeout = FIRST_START_TIMEOUT;
        }
        Ok(server)
    }
}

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

impl Saved {
    /// Whether the server uses OAuth, so that it can be probed only after a login.
    pub fn needs_login(&self) -> bool {
        self.definition.as_ref().is_some_and(|definition| {
            let fields = definition.fields();
            fields.contains_key("auth") && !fields.contains_key("command")
        })
    }
}

/// What is to become of one entry.
struct Change {
    name: String,
    /// The new definition, or `None` to remove the entry.
    definition: Option<ServerDefinition>,
    /// What the change takes away.
    warnings: Vec<String>,
}

/// What one server answered to a probe.
pub(super) struct Probed {
    pub report: ProbeReport,
    /// The HTTP transport that it turned out to speak.
    pub flavor: Option<HttpFlavor>,
}

impl Change {
    fn save(name: &str, definition: ServerDefinition) -> Self {
        Self {
            name: name.into(),
            definition: Some(definition),
            warnings: Vec::new(),
        }
    }

    /// Like [`Self::save`], and names what the old definition's filter hid and the new one does not.
    fn replace(name: &str, old: &ServerDefinition, new: ServerDefinition) -> Self {
        Self {
            warnings: losses::of_filter(name, old, &new),
            ..Self::save(name, new)
        }
    }

    fn remove(name: &str) -> Self {
        Self {
            name: name.into(),
            definition: None,
            warnings: Vec::new(),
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
            check_name_is_free(config, name)?;
            check_is_not_wrapped(config, name, &definition)?;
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
            check_is_not_wrapped(config, name, &definition)?;
            let saved = config.servers().get(name);
            let saved = saved
                .and_then(ServerDefinition::of_entry)
                .unwrap_or_default();
            if saved.has_endpoint() && !definition.has_endpoint() && definition.is_enabled() {
                return Err(cannot_replace(config, name));
            }
            if !definition.is_guarded() {
                definition.keep_guards_of(&saved);
            }
            let dropped = losses::of_keys(name, &saved, &definition);
            let mut change = Change::replace(name, &saved, definition);
            change.warnings.extend(dropped);
            Ok(change)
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
            let (name, saved) = config.definition(name)?;
            let patched = saved.patched(patch)?;
            if patch.enabled == Some(true) && patched.fields().is_empty() {
                Ok(Change::remove(name))
            } else {
                Ok(Change::replace(name, &saved, patched))
            }
        };
        self.change_server(change, probing).await
    }

    /// Changes which tools of a saved server are offered.
    pub async fn select_tools(&self, name: &str, selection: &ToolSelection) -> Result<Saved> {
        let change = |config: &Config| {
            let (name, saved) = config.definition(name)?;
            let replaced = saved.clone().with_tools(selection);
            let lost = losses::of_filter(name, &saved, &replaced);
            let (definition, remarks) = replaced.with_hidden(name, selection)?;
            Ok(Change {
                warnings: [lost, remarks].concat(),
                ..Change::save(name, definition)
            })
        };
        self.change_server(change, Probing::Skip).await
    }

    /// Saves what `change` makes of the filter, for a caller that tells the user itself what changes.
    pub(super) async fn change_filter(
        &self,
        name: &str,
        change: impl Fn(&mut ToolFilter) -> Vec<String>,
    ) -> Result<Saved> {
        let change = |config: &Config| {
            let (name, saved) = config.definition(name)?;
            let mut filter = saved.filter_to_change(name)?;
            let warnings = change(&mut filter);
            Ok(Change {
                warnings,
                ..Change::save(name, saved.with_filter(filter))
            })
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
            let Change {
                name, definition, ..
            } = change(&config)?;
            if let Some(definition) = definition {
                let probed = self.probe_unsaved(&config, &name, definition).await?;
                probe = probed.map(|probed| probed.report);
            }
        }
        let save = |config: &Config, section: &mut JsonObject| {
            let Change {
                name,
                definition,
                mut warnings,
            } = change(config)?;
            let servers = servers_mut(section)?;
            if let Some(definition) = &definition {
                servers.insert(name.clone(), definition.clone().into());
                warnings.extend(warnings_about(config, &name, definition));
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
        };
        let edited = self.edit_with(&SaveOptions::default(), save).await?;
        let mut saved = edited.outcome;
        saved.warnings.extend(edited.warning);
        Ok(saved)
    }

    /// Gives `None` for a server that cannot be probed yet: a disabled one, or one that uses OAuth.
    pub(super) async fn probe_unsaved(
        &self,
        config: &Config,
        name: &str,
        definition: ServerDefinition,
    ) -> Result<Option<Probed>> {
        let definition = config.prepared(name, &definition.into())?;
        let server = config.resolve_for_first_start(name, definition)?;
        if !server.enabled || server.oauth.is_some() {
            return Ok(None);
        }
        let probed = self.probe_resolved(config, server).await;
        let Some(failure) = probed.report.diagnostics.first() else {
            return Ok(Some(probed));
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

    pub(super) async fn probe_resolved(&self, config: &Config, server: ResolvedServer) -> Probed {
        let named = vec![(server.name.clone(), Ok(server))];
        let (servers, diagnostics) = self.probed_server_set(config, named).await;
        let catalog = servers.iter().find_map(|server| server.known_catalog());
        Probed {
            report: self.probe_report(&servers, diagnostics),
            flavor: catalog.and_then(|catalog| catalog.http_flavor),
        }
    }
}

/// What in a definition has no effect, or will keep the server from connecting.
pub(super) fn warnings_about(
    config: &Config,
    name: &str,
    definition: &ServerDefinition,
) -> Vec<String> {
    warnings_about_change(config, config.servers().get(name), name, definition)
}

/// Like [`warnings_about`], for a definition that was made from `saved`.
pub(super) fn warnings_about_change(
    config: &Config,
    saved: Option<&Value>,
    name: &str,
    definition: &ServerDefinition,
) -> Vec<String> {
    let mut warnings: Vec<String> = definition
        .ignored_settings(name)
        .map(|ignored| ignored.about(name))
        .collect();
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

pub(super) fn check_name_is_free(config: &Config, name: &str) -> Result<()> {
    if !config.servers().contains_key(name) {
        return Ok(());
    }
    let message = format!("There is already an MCP server named \"{name}\".");
    let action = RegistryAction::ChangeOrReplace {
        server: name.into(),
    };
    Err(Error::new(ErrorKind::AlreadyExists, message).with_hint(config.ports.hint(action)))
}

/// Fails for a README's whole snippet, which would be saved as a server that cannot start.
fn check_is_not_wrapped(config: &Config, name: &str, definition: &ServerDefinition) -> Result<()> {
    const OWN_BLOCKS: [&str; 3] = ["env", "headers", "openclawMcp"];
    let mut fields = definition.fields().iter();
    let is_wrapped = !definition.has_endpoint()
        && fields.any(|(key, value)| !OWN_BLOCKS.contains(&key.as_str()) && holds_entry(value));
    if !is_wrapped {
        return Ok(());
    }
    let message = "The JSON has a server's entry inside it, and is not one, so nothing was saved.";
    let action = RegistryAction::UnwrapSnippet {
        server: name.into(),
    };
    Err(Error::invalid_input(message).with_hint(config.ports.hint(action)))
}

fn holds_entry(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            let has_endpoint = |key: &&str| fields.contains_key(*key);
            ENTRY_KEYS.iter().any(has_endpoint) || fields.values().any(holds_entry)
        }
        Value::Array(items) => items.iter().any(holds_entry),
        _ => false,
    }
}

fn cannot_replace(config: &Config, name: &str) -> Error {
    let message = format!(
        "The new definition has neither a command nor a url, so \"{name}\" was not replaced."
    );
    let action = RegistryAction::ChangeOrReplace {
        server: name.into(),
    };
    Error::invalid_input(message).with_hint(config.ports.hint(action))
}

pub(super) fn new_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() {
        return Err(Error::invalid_input("A server needs a name."));
    }
    Ok(name)
}
