//! `add`, `set`, `configure`, `tools` and `unset`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ServerPatch, ToolSelection, servers_mut};
use crate::base::text::command_for;
use crate::config::Config;
use crate::{Error, ErrorKind, OpenClawMcp, ProbeReport, Result, ServerDefinition};

/// The first start of an `npx` or `uvx` server downloads it.
const FIRST_START_TIMEOUT: Duration = Duration::from_secs(300);

/// Whether a change is tried on the server before it is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Probing {
    /// Connect first, and save nothing if that fails. A disabled server or one that uses OAuth is saved untried.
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
            if !config.servers().contains_key(name) {
                return Ok((name.into(), Some(definition.normalized())));
            }
            let (configure, set) = (
                command_for("configure", name, ""),
                command_for("set", name, ""),
            );
            Err(Error::new(
                ErrorKind::AlreadyExists,
                format!("There is already an MCP server named \"{name}\"."),
            )
            .with_hint(format!(
                "Change it with `{configure}`, or replace it with `{set} JSON`."
            )))
        };
        self.change_server(change, probing).await
    }

    /// Saves a server in place of any that has its name. [`REDACTED`](crate::REDACTED) keeps a saved secret.
    pub async fn set(&self, name: &str, definition: ServerDefinition) -> Result<Saved> {
        let name = new_name(name)?;
        self.change_server(
            |_| Ok((name.into(), Some(definition.normalized()))),
            Probing::Skip,
        )
        .await
    }

    /// Changes single settings of a saved server. An entry that only disabled a server is removed by enabling it.
    pub async fn configure(
        &self,
        name: &str,
        patch: &ServerPatch,
        probing: Probing,
    ) -> Result<Saved> {
        let change = |config: &Config| {
            let (name, saved) = saved_definition(config, name)?;
            let patched = saved.patched(patch)?;
            Ok((
                name,
                Some(patched)
                    .filter(|patched| patch.enabled != Some(true) || !patched.0.is_empty()),
            ))
        };
        self.change_server(change, probing).await
    }

    /// Changes which tools of a saved server are offered.
    pub async fn select_tools(&self, name: &str, selection: &ToolSelection) -> Result<Saved> {
        let change = |config: &Config| {
            saved_definition(config, name)
                .map(|(name, saved)| (name, Some(saved.with_tools(selection))))
        };
        self.change_server(change, Probing::Skip).await
    }

    /// Removes a server, even an invalid one, and its OAuth credentials.
    pub async fn unset(&self, name: &str) -> Result<Saved> {
        self.change_server(
            |config| Ok((config.entry(name)?.0.into(), None)),
            Probing::Skip,
        )
        .await
    }

    /// `change` gives the server's name and its new definition, or none to remove it.
    async fn change_server(
        &self,
        change: impl Fn(&Config) -> Result<(String, Option<ServerDefinition>)>,
        probing: Probing,
    ) -> Result<Saved> {
        let mut probe = None;
        if probing == Probing::First {
            let config = self.config().await?;
            if let (name, Some(definition)) = change(&config)? {
                probe = self.try_out(&config, &name, definition).await?;
            }
        }
        let saved = self.edit(|config, section| {
            let (name, definition) = change(config)?;
            let servers = servers_mut(section)?;
            match definition.clone() {
                Some(definition) => servers.insert(name.clone(), definition.into()),
                None => servers.shift_remove(&name),
            };
            let warnings = definition
                .as_ref()
                .map(|new| warnings(config, &name, new))
                .unwrap_or_default();
            let definition = definition.map(|definition| definition.masked());
            Ok(Saved {
                path: config.snapshot.location.clone(),
                name,
                definition,
                probe: None,
                warnings,
            })
        });
        Ok(Saved {
            probe,
            ..saved.await?
        })
    }

    async fn try_out(
        &self,
        config: &Config,
        name: &str,
        definition: ServerDefinition,
    ) -> Result<Option<ProbeReport>> {
        let definition = config.prepared(name, &definition.into())?;
        let has_own_timeout = definition.0.contains_key("connectionTimeoutMs");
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
        let advice = failure
            .hint
            .iter()
            .map(String::as_str)
            .chain(["To save it as it is, skip the probe."]);
        Err(Error::new(
            failure.kind,
            format!(
                "\"{name}\" was not saved, as its probe failed. {}",
                failure.message
            ),
        )
        .with_hint(advice.collect::<Vec<_>>().join(" ")))
    }
}

fn warnings(config: &Config, name: &str, definition: &ServerDefinition) -> Vec<String> {
    let server = config
        .resolve_entry(name, &definition.clone().into())
        .ok()
        .filter(|server| server.enabled);
    let obstacle = server
        .and_then(|server| server.connectable().err())
        .map(|error| error.message().to_owned());
    definition
        .ignored_settings(name)
        .map(|ignored| ignored.about(name))
        .chain(obstacle)
        .collect()
}

fn new_name(name: &str) -> Result<&str> {
    Some(name.trim())
        .filter(|name| !name.is_empty())
        .ok_or_else(|| Error::invalid_input("A server needs a name."))
}

fn saved_definition(config: &Config, name: &str) -> Result<(String, ServerDefinition)> {
    let (name, entry) = config.entry(name)?;
    let definition =
        ServerDefinition::of_entry(entry).map_or_else(|| config.prepared(name, entry), Ok)?;
    Ok((name.into(), definition))
}
