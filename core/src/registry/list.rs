//! The saved servers, as authored.

use serde::{Deserialize, Serialize};

use crate::base::text::collation_key;
use crate::definition::ResolvedServer;
use crate::{ConfigIssue, JsonObject, OpenClawMcp, Result, ServerDefinition, Transport};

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
        Ok(self
            .list(Some(name), secrets)
            .await?
            .servers
            .pop()
            .map(|server| server.definition)
            .unwrap_or_default())
    }

    /// The named server, or all of them. An invalid entry is listed too, with its issues.
    pub async fn list(&self, name: Option<&str>, secrets: Secrets) -> Result<Listing> {
        let config = self.config().await?;
        let (mut servers, mut faults) = (Vec::new(), Vec::new());
        let mut warnings = config.stray_sections();
        for (name, entry) in config.entries(name)? {
            let authored = ServerDefinition::of_entry(entry).unwrap_or_default();
            warnings.extend(
                authored
                    .ignored_settings(name)
                    .map(|ignored| ignored.about(name)),
            );
            let resolved = config
                .resolve_entry(name, entry)
                .map_err(|found| faults.extend(found))
                .ok();
            servers.push(ListedServer {
                name: name.into(),
                valid: resolved.is_some(),
                enabled: authored.is_enabled(),
                transport: resolved.as_ref().and_then(ResolvedServer::transport),
                launch: resolved
                    .map(|server| server.launch)
                    .filter(|launch| !launch.is_empty()),
                definition: if secrets == Secrets::Masked {
                    authored.masked()
                } else {
                    authored
                },
            });
        }
        Ok(Listing {
            path: config.snapshot.location.clone(),
            servers,
            issues: config.locate(faults).await,
            warnings,
        })
    }
}
