//! Every server with its state and its findings, for a settings screen.

use std::collections::HashMap;

use serde::Serialize;

use super::{DoctorOptions, Finding, ServerStatus};
use crate::definition::ServerDefinition;
use crate::registry::revision_of;
use crate::{OpenClawMcp, Result};

/// The whole registry at a glance.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Overview {
    /// Where the configuration is kept.
    pub path: String,
    /// Changes when the `mcp` section does, and not with other settings.
    pub revision: String,
    /// Whether MCP Apps are on.
    pub apps_enabled: bool,
    /// What `doctor` says about the registry as a whole.
    pub findings: Vec<Finding>,
    /// The servers, sorted by name.
    pub servers: Vec<OverviewRow>,
}

/// One server in an [`Overview`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OverviewRow {
    /// How the server would be reached.
    #[serde(flatten)]
    pub status: ServerStatus,
    /// What `doctor` says about the server.
    pub findings: Vec<Finding>,
    /// The groups that it is in.
    pub groups: Vec<String>,
    /// Changes with its entry, so that an earlier probe is known to be out of date.
    /// Its tool filter and its groups do not count.
    pub revision: String,
}

/// The [`OverviewRow::revision`] of an entry.
fn server_revision(mut definition: ServerDefinition) -> String {
    definition.set("toolFilter", None);
    definition.set_own_setting("groups", None);
    revision_of(&definition.into())
}

impl OpenClawMcp {
    /// The current [`OverviewRow::revision`] of one server.
    pub async fn server_revision(&self, name: &str) -> Result<String> {
        let config = self.config().await?;
        let (_, entry) = config.entry(name)?;
        Ok(server_revision(
            ServerDefinition::of_entry(entry).unwrap_or_default(),
        ))
    }

    /// The reports of [`Self::status`] and [`Self::doctor`] in one. It connects to nothing.
    pub async fn overview(&self) -> Result<Overview> {
        let config = self.config().await?;
        let status = self.status().await?;
        let health = self.doctor(&DoctorOptions::default()).await?;

        let mut findings_by_server: HashMap<String, Vec<Finding>> = health
            .servers
            .into_iter()
            .map(|server| (server.name, server.issues))
            .collect();
        let mut servers = Vec::new();
        for status in status.servers {
            let findings = findings_by_server.remove(&status.name).unwrap_or_default();
            let entry = config.servers().get(&status.name);
            let definition = entry
                .and_then(ServerDefinition::of_entry)
                .unwrap_or_default();
            servers.push(OverviewRow {
                status,
                findings,
                groups: definition.groups().unwrap_or_default(),
                revision: server_revision(definition),
            });
        }
        Ok(Overview {
            path: status.path,
            revision: config.section_revision(),
            apps_enabled: config.has_apps(),
            findings: health.findings,
            servers,
        })
    }
}
