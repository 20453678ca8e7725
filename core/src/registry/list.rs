//! The saved servers, as authored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{ConfigIssue, Result};
use crate::base::json::JsonObject;
use crate::base::text::collation_key;
use crate::definition::{ServerDefinition, Transport};
use crate::handle::OpenClawMcp;

/// Whether literal secrets are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum Secrets {
    /// Each is replaced by [`REDACTED`](crate::REDACTED).
    #[default]
    Masked,
    /// They are shown as saved.
    Revealed,
}

/// Saved servers in file order.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Listing {
    /// Where the configuration is kept.
    pub path: String,
    /// The servers, valid or not.
    pub servers: Vec<ListedServer>,
    /// What makes any of them invalid.
    pub issues: Vec<ConfigIssue>,
    /// What is written in the configuration and has no effect.
    pub warnings: Vec<String>,
}

/// One saved server.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ListedServer {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Its entry as authored.
    pub definition: ServerDefinition,
    /// Whether the entry meets the schema.
    pub valid: bool,
    /// Whether it is offered to agents.
    pub enabled: bool,
    /// How it is reached, if the entry is valid and says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<Transport>,
    /// Its command line or URL, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
}

impl Listing {
    /// Sorts the servers by name, in the order in which OpenClaw lists them.
    pub fn sort_by_name(&mut self) {
        self.servers
            .sort_by_cached_key(|server| collation_key(&server.name));
    }

    /// The definitions by name, in the shape of `mcp.servers`.
    pub fn definitions(&self) -> JsonObject {
        self.servers
            .iter()
            .map(|server| (server.name.clone(), server.definition.clone().into()))
            .collect()
    }
}

impl OpenClawMcp {
    /// One server's definition as authored.
    pub async fn show(&self, name: &str, secrets: Secrets) -> Result<ServerDefinition> {
        let config = self.config().await?;
        let (_, entry) = config.entry(name)?;
        Ok(shown(entry, secrets))
    }

    /// The named server, or all of them. An invalid entry is listed too, with its issues.
    pub async fn list(&self, name: Option<&str>, secrets: Secrets) -> Result<Listing> {
        let config = self.config().await?;
        let mut servers = Vec::new();
        let mut faults = Vec::new();
        let mut warnings = config.stray_sections();
        for (name, entry) in config.entries(name)? {
            let authored = shown(entry, Secrets::Revealed);
            for ignored in authored.ignored_settings(name) {
                warnings.push(ignored.about(name));
            }
            let mut listed = ListedServer {
                name: name.into(),
                definition: shown(entry, secrets),
                valid: false,
                enabled: authored.is_enabled(),
                transport: None,
                launch: None,
            };
            match config.resolve_entry(name, entry) {
                Ok(server) => {
                    listed.valid = true;
                    listed.transport = server.transport();
                    if !server.launch.is_empty() {
                        listed.launch = Some(server.launch);
                    }
                }
                Err(found) => faults.extend(found),
            }
            servers.push(listed);
        }
        Ok(Listing {
            path: config.snapshot.location.clone(),
            servers,
            issues: config.locate(faults).await,
            warnings,
        })
    }
}

/// An entry that is not an object is shown as an empty definition.
fn shown(entry: &Value, secrets: Secrets) -> ServerDefinition {
    let authored = ServerDefinition::of_entry(entry).unwrap_or_default();
    match secrets {
        Secrets::Masked => authored.masked(),
        Secrets::Revealed => authored,
    }
}
