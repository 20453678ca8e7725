//! Every server with its state and its findings, for a settings screen.

use std::collections::HashMap;

use serde::Serialize;

use super::{DoctorOptions, Finding, ServerStatus};
use crate::{OpenClawMcp, Result};

/// The whole registry at a glance.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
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
pub struct OverviewRow {
    /// How the server would be reached.
    #[serde(flatten)]
    pub status: ServerStatus,
    /// What `doctor` says about the server.
    pub findings: Vec<Finding>,
}

impl OpenClawMcp {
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
            servers.push(OverviewRow { status, findings });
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
