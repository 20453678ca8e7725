//! How each server would be reached, worked out without connecting.

use std::time::Duration;

use serde::Serialize;

use crate::auth::{AuthStatus, Logins};
use crate::base::error::{ConfigIssue, Result};
use crate::base::text::collation_key;
use crate::definition::{CodexSettings, ResolvedServer, ServerDefinition, ToolFilter, Transport};
use crate::handle::OpenClawMcp;

/// Every saved server, sorted by name.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct StatusReport {
    /// Where the configuration is kept.
    pub path: String,
    /// The servers, valid or not.
    pub servers: Vec<ServerStatus>,
    /// What makes any of them invalid. OpenClaw rejects the whole file while there is one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<ConfigIssue>,
    /// What is written in the configuration and has no effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// One server. The fields from `transport` to `codex` are there only if its entry is valid and has a transport.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ServerStatus {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Always true; OpenClaw prints it.
    pub configured: bool,
    /// Whether it is offered to agents.
    pub enabled: bool,
    /// Whether it is enabled and has a usable transport.
    pub ok: bool,
    /// How it is reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<Transport>,
    /// Its command line or URL, redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
    /// How long a request may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_timeout_ms: Option<u32>,
    /// How long connecting may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection_timeout_ms: Option<u32>,
    /// Whether its tools may be called side by side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supports_parallel_tool_calls: Option<bool>,
    /// Which of its tools are offered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_filter: Option<ToolFilter>,
    /// Its settings for Codex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codex: Option<CodexSettings>,
    /// `oauth`, if its definition says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth: Option<String>,
    /// The state of its shared login.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth_status: Option<AuthStatus>,
    /// How many requesters are logged in, if each has a login of their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connected_principals: Option<u32>,
    /// Why its credentials cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth_error: Option<String>,
}

impl OpenClawMcp {
    /// The resolved settings and login state of every server. It starts and writes nothing.
    pub async fn status(&self) -> Result<StatusReport> {
        let config = self.config().await?;
        let logins = Logins::new(&self.ports);
        let mut servers = Vec::new();
        let mut faults = Vec::new();
        let mut warnings = config.stray_sections();
        for (name, entry) in config.servers() {
            // An entry that is not an object fails to resolve below.
            let authored = ServerDefinition::of_entry(entry).unwrap_or_default();
            for ignored in authored.ignored_settings(name) {
                warnings.push(ignored.about(name));
            }
            let mut status = ServerStatus {
                name: name.clone(),
                configured: true,
                enabled: authored.is_enabled(),
                auth: authored
                    .fields()
                    .contains_key("auth")
                    .then(|| "oauth".into()),
                ..ServerStatus::default()
            };
            match config.resolve_entry(name, entry) {
                Ok(server) if server.endpoint.is_some() => status.describe(server, &logins).await,
                Ok(_) => {}
                Err(found) => faults.extend(found),
            }
            servers.push(status);
        }
        servers.sort_by_cached_key(|server| collation_key(&server.name));
        Ok(StatusReport {
            path: config.snapshot.location.clone(),
            servers,
            issues: config.locate(faults).await,
            warnings,
        })
    }
}

impl ServerStatus {
    async fn describe(&mut self, server: ResolvedServer, logins: &Logins<'_>) {
        let milliseconds = |timeout: Duration| timeout.as_millis().try_into().ok();
        let login = logins.summary(&server).await;
        self.auth_status = login.auth_status;
        self.connected_principals = login.connected_principals;
        self.auth_error = login.auth_error;
        self.ok = self.enabled;
        self.transport = server.transport();
        self.launch = Some(server.launch);
        self.request_timeout_ms = milliseconds(server.request_timeout);
        self.connection_timeout_ms = milliseconds(server.connection_timeout);
        self.supports_parallel_tool_calls = Some(server.supports_parallel_tool_calls);
        self.tool_filter = server.tool_filter;
        self.codex = server.codex;
    }
}
