//! Checks the registry, and on request mends it and tries its servers.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::checks::{self, Checks};
use super::{Finding, Severity};
use crate::auth::{self, Logins};
use crate::base::text::{collation_key, command_for};
use crate::config::Config;
use crate::definition::ResolvedServer;
use crate::{BridgeOptions, ConfigIssue, OpenClawMcp, Result, ServerDefinition};

/// What `doctor` does beyond reading.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct DoctorOptions {
    /// The one server to look at.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub name: Option<String>,
    /// Also connect to each enabled server that has no other error.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub probe: bool,
    /// First rewrite retired and miscased keys, and import retired OAuth files.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub fix: bool,
    /// First move literal secrets to the `.env` file of the state directory, and leave references to them.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub move_secrets: bool,
    /// Also connect to the Gateway, as a bridge with these options would.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub gateway: Option<BridgeOptions>,
}

/// What `doctor` found.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct DoctorReport {
    /// Where the configuration is kept.
    pub path: String,
    /// Whether no finding is an error.
    pub ok: bool,
    /// The servers, sorted by name.
    pub servers: Vec<ServerHealth>,
    /// What concerns the configuration as a whole, or only its style.
    pub findings: Vec<Finding>,
    /// What was changed, a sentence each.
    pub fixed: Vec<String>,
    /// The Gateway, if it was checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gateway: Option<ServerHealth>,
}

/// The findings of one server.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ServerHealth {
    /// Its key in `mcp.servers`.
    pub name: String,
    /// Whether none of them is an error.
    pub ok: bool,
    /// Errors first.
    pub issues: Vec<Finding>,
}

impl OpenClawMcp {
    /// Looks for what keeps servers from working. It connects and writes only as the options ask.
    pub async fn doctor(&self, options: &DoctorOptions) -> Result<DoctorReport> {
        let name = options.name.as_deref();
        let mut fixed = Vec::new();
        if options.fix {
            fixed.extend(self.mend_definitions(name).await?);
        }
        if options.move_secrets {
            fixed.extend(self.move_secrets(name).await?);
        }
        let config = self.config().await?;
        let mut findings = checks::of_section(&config, &config.entries(name)?);
        if name.is_none() {
            self.check_retired_logins(options.fix, &mut findings, &mut fixed)
                .await;
        }
        let (mut found, usable) = self.check_servers(&config, name).await?;
        if options.probe {
            self.add_probe_findings(&config, usable, &mut found).await;
        }
        let health = |(name, mut issues): (String, Vec<Finding>)| {
            issues.sort_by_key(|issue| issue.level);
            ServerHealth {
                name,
                ok: !issues.iter().any(Finding::is_error),
                issues,
            }
        };
        let mut servers: Vec<_> = found.into_iter().map(health).collect();
        servers.sort_by_cached_key(|server| collation_key(&server.name));
        let gateway = match &options.gateway {
            Some(options) => Some(health((
                "Gateway".into(),
                self.check_gateway(options).await,
            ))),
            None => None,
        };
        let ok = servers.iter().chain(&gateway).all(|server| server.ok)
            && !findings.iter().any(Finding::is_error);
        Ok(DoctorReport {
            path: config.snapshot.location.clone(),
            ok,
            servers,
            findings,
            fixed,
            gateway,
        })
    }

    /// The findings by server, and the enabled servers that have no error.
    async fn check_servers(
        &self,
        config: &Config,
        name: Option<&str>,
    ) -> Result<(Findings, Vec<ResolvedServer>)> {
        let mut checks = Checks::new(&*self.ports.host, Logins::new(&self.ports));
        let (mut found, mut usable, mut faults) = (Findings::new(), Vec::new(), Vec::new());
        for (name, entry) in config.entries(name)? {
            let authored = ServerDefinition::of_entry(entry).unwrap_or_default();
            let mut issues = checks::of_definition(name, &authored, &self.ports);
            match config.resolve_entry(name, entry) {
                Ok(server) => {
                    issues.extend(checks.of_server(&authored, &server).await);
                    let is_readable_by_us = issues.iter().filter(|issue| issue.is_error()).count()
                        <= authored.retired_keys().len();
                    usable.extend((server.enabled && is_readable_by_us).then_some(server));
                }
                Err(own) => {
                    let is_mendable = config
                        .resolve_entry(name, &authored.mended().into())
                        .is_ok();
                    faults.extend(own.into_iter().map(|fault| ((name, is_mendable), fault)));
                }
            }
            found.insert(name.into(), issues);
        }
        let (owners, faults): (Vec<_>, Vec<_>) = faults.into_iter().unzip();
        for ((name, is_mendable), issue) in owners.into_iter().zip(config.locate(faults).await) {
            found
                .entry(name.into())
                .or_default()
                .push(invalid_entry(name, &issue, is_mendable));
        }
        Ok((found, usable))
    }

    async fn add_probe_findings(
        &self,
        config: &Config,
        servers: Vec<ResolvedServer>,
        found: &mut Findings,
    ) {
        let report = self.probe_servers(config, servers).await;
        for failure in report.diagnostics {
            let finding = Finding {
                level: Severity::Error,
                message: failure.message,
                hint: failure.hint,
            };
            found.entry(failure.server_name).or_default().push(finding);
        }
        for server in report.servers {
            let advice = server
                .approval_hint
                .map(|hint| Finding::new(Severity::Info, hint));
            found.entry(server.name).or_default().extend(advice);
        }
    }

    async fn check_retired_logins(
        &self,
        fix: bool,
        findings: &mut Vec<Finding>,
        fixed: &mut Vec<String>,
    ) {
        for file in auth::retired_files(&self.ports).await {
            if !fix {
                let message = format!(
                    "{} holds a login that OpenClaw no longer reads.",
                    file.display()
                );
                findings.push(
                    Finding::new(Severity::Warning, message).mended_by("openclaw-mcp doctor --fix"),
                );
                continue;
            }
            match auth::import_retired_file(&self.ports, &file).await {
                Ok(done) => fixed.push(done),
                Err(failure) => findings.push(Finding::of_error(Severity::Warning, &failure)),
            }
        }
    }
}

type Findings = HashMap<String, Vec<Finding>>;

fn invalid_entry(name: &str, issue: &ConfigIssue, is_mendable: bool) -> Finding {
    let finding = Finding::new(Severity::Error, issue.to_string());
    if is_mendable {
        finding.mended_by(&command_for("doctor", name, "--fix"))
    } else {
        finding.with_hint(format!(
            "Correct the file, or replace the entry with `{} JSON`.",
            command_for("set", name, "")
        ))
    }
}
