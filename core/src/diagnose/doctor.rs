//! Checks the registry, and on request mends it and probes its servers.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::server_checks::ServerChecks;
use super::{Finding, Severity, checks, guards, transport};
use crate::auth;
use crate::base::error::Result;
use crate::base::text::collation_key;
use crate::bridge::BridgeOptions;
use crate::config::{Config, check_dotenv_is_file};
use crate::definition::{ResolvedServer, ServerDefinition};
use crate::handle::OpenClawMcp;
use crate::ports::{RegistryAction, ServerAction};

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

impl ServerHealth {
    fn of(name: String, mut issues: Vec<Finding>) -> Self {
        issues.sort_by_key(|issue| issue.level);
        let ok = !issues.iter().any(Finding::is_error);
        Self { name, ok, issues }
    }
}

/// What the checks found out about the servers.
#[derive(Default)]
struct ServerFindings {
    by_name: HashMap<String, Vec<Finding>>,
    /// The enabled servers that nothing keeps us from connecting to.
    usable: Vec<ResolvedServer>,
}

impl ServerFindings {
    fn add(&mut self, server: &str, finding: Finding) {
        self.by_name.entry(server.into()).or_default().push(finding);
    }
}

impl OpenClawMcp {
    /// Looks for what keeps servers from working. It connects and writes only as the options ask.
    pub async fn doctor(&self, options: &DoctorOptions) -> Result<DoctorReport> {
        let name = options.name.as_deref();
        if options.move_secrets {
            check_dotenv_is_file(&*self.ports.host).await?;
        }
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
            findings.extend(self.drift_findings(&config).await);
            if options.fix {
                self.import_retired_logins(&mut findings, &mut fixed).await;
            } else {
                self.report_retired_logins(&mut findings).await;
            }
        }

        let mut found = self.check_servers(&config, name).await?;
        if options.probe {
            self.add_probe_findings(&config, &mut found).await;
        }
        let mut servers: Vec<_> = found
            .by_name
            .into_iter()
            .map(|(name, issues)| ServerHealth::of(name, issues))
            .collect();
        servers.sort_by_cached_key(|server| collation_key(&server.name));

        let mut gateway = None;
        if let Some(options) = &options.gateway {
            let issues = self.check_gateway(options).await;
            gateway = Some(ServerHealth::of("Gateway".into(), issues));
        }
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

    async fn check_servers(&self, config: &Config, name: Option<&str>) -> Result<ServerFindings> {
        let mut server_checks = ServerChecks::new(&self.ports);
        let mut found = ServerFindings::default();
        let mut faults = Vec::new();
        // For each fault, the name of its server and the way to mend it.
        let mut advice = Vec::new();
        for (name, entry) in config.entries(name)? {
            // An entry that is not an object fails to resolve below.
            let authored = ServerDefinition::of_entry(entry).unwrap_or_default();
            let mut issues = checks::of_definition(name, &authored, &self.ports);
            match config.resolve_entry(name, entry) {
                Ok(server) => {
                    issues.extend(server_checks.run(&authored, &server).await);
                    issues.extend(guards::of_settings(&server, &self.ports).await);
                    // Each retired key is one error, which stops OpenClaw but does not stop us.
                    let errors = issues.iter().filter(|issue| issue.is_error()).count();
                    if server.enabled && errors <= authored.retired_keys().len() {
                        found.usable.push(server);
                    }
                }
                Err(own_faults) => {
                    let hint = hint_for_invalid(config, name, &authored);
                    for fault in own_faults {
                        faults.push(fault);
                        advice.push((name, hint.clone()));
                    }
                }
            }
            found.by_name.insert(name.into(), issues);
        }
        // All faults are located in one call, since each call parses the file.
        let issues = config.locate(faults).await;
        for (issue, (name, hint)) in issues.into_iter().zip(advice) {
            found.add(
                name,
                Finding::new(Severity::Error, issue.to_string()).with_hint(hint),
            );
        }
        Ok(found)
    }

    async fn add_probe_findings(&self, config: &Config, found: &mut ServerFindings) {
        let usable = std::mem::take(&mut found.usable)
            .into_iter()
            .map(|server| (server.name.clone(), Ok(server)))
            .collect();
        let (probed, diagnostics) = self.probed_server_set(config, usable).await;
        for upstream in probed.upstreams() {
            if let Some(advice) = transport::advice(upstream) {
                found.add(&upstream.server().name, advice);
            }
            if let Some(catalog) = upstream.known_catalog() {
                let server = upstream.server();
                for remark in catalog.unmatched_patterns(&server) {
                    found.add(&server.name, Finding::new(Severity::Warning, remark));
                }
            }
        }
        for (server, finding) in self.probe_guards(&probed).await {
            found.add(&server, finding);
        }
        let report = self.probe_report(&probed, diagnostics);
        for failure in report.diagnostics {
            let finding = Finding {
                level: Severity::Error,
                message: failure.message,
                hint: failure.hint,
            };
            found.add(&failure.server_name, finding);
        }
        for server in report.servers {
            if let Some(hint) = server.approval_hint {
                found.add(&server.name, Finding::new(Severity::Info, hint));
            }
        }
    }

    async fn report_retired_logins(&self, findings: &mut Vec<Finding>) {
        for file in auth::retired_files(&self.ports).await {
            let message = format!(
                "{} holds a login that OpenClaw no longer reads.",
                file.display()
            );
            let hint = self.ports.hint(RegistryAction::ImportRetiredLogins);
            findings.push(Finding::new(Severity::Warning, message).with_hint(hint));
        }
    }

    async fn import_retired_logins(&self, findings: &mut Vec<Finding>, fixed: &mut Vec<String>) {
        for file in auth::retired_files(&self.ports).await {
            match auth::import_retired_file(&self.ports, &file).await {
                Ok(done) => fixed.push(done),
                Err(failure) => findings.push(Finding::of_error(Severity::Warning, &failure)),
            }
        }
    }
}

fn hint_for_invalid(config: &Config, name: &str, authored: &ServerDefinition) -> String {
    let server = name.to_owned();
    let is_mendable = config
        .resolve_entry(name, &authored.mended().into())
        .is_ok();
    if is_mendable {
        config.ports.hint(ServerAction::FixKeys { server })
    } else {
        config
            .ports
            .hint(RegistryAction::CorrectOrReplace { server })
    }
}
