//! The checks that `doctor` makes without connecting.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Finding;
use super::Severity::{Error, Info, Warning};
use crate::auth::Logins;
use crate::base::text::{command_for, shell_word};
use crate::config::Config;
use crate::definition::{ResolvedServer, TILDE_ADVICE, is_literal};
use crate::ports::{Endpoint, Host, HttpEndpoint, PathKind, StdioEndpoint};
use crate::{ServerDefinition, ToolFilter};

/// The last words of the `env` and `headers` keys whose literal values OpenClaw warns about.
const SECRET_ENDINGS: [&str; 7] = [
    "apikey",
    "api_key",
    "authorization",
    "bearer",
    "password",
    "secret",
    "token",
];

/// Findings that OpenClaw's doctor lacks and that break nothing stand apart, so that its counts by server still hold.
pub(super) fn of_section(config: &Config, entries: &[(&str, &Value)]) -> Vec<Finding> {
    let mut findings: Vec<_> = config
        .stray_sections()
        .into_iter()
        .map(|stray| Finding::new(Error, stray))
        .collect();
    for remark in config.variables.remarks_on_skipped_files() {
        findings.push(Finding::new(Warning, remark));
    }
    if config.has_apps() {
        let message = "MCP Apps are on, so servers may show their own pages in a sandbox.";
        let hint = "Unless you trust every server, run `openclaw-mcp apps disable`.";
        findings.push(Finding::new(Warning, message).with_hint(hint));
    }
    for (name, entry) in entries {
        let definition = ServerDefinition::of_entry(entry).unwrap_or_default();
        if let Ok(server) = config.resolve_entry(name, entry)
            && server.stdio().is_some_and(StdioEndpoint::passes_tilde)
        {
            let message = format!(
                "{name}: a path in args or env starts with ~, which the server gets as it is."
            );
            findings.push(Finding::new(Info, message).with_hint(TILDE_ADVICE));
        }
        if definition.transport_from_type().is_some() {
            let message =
                format!("{name}: \"type\" is another client's key; OpenClaw's is \"transport\".");
            findings
                .push(Finding::new(Info, message).mended_by(&command_for("doctor", name, "--fix")));
        }
        definition.rewrite_secrets(|slot| {
            if !is_flagged_secret(slot.field, slot.key, slot.text) {
                let place = if slot.key == slot.field {
                    slot.key.into()
                } else {
                    format!("{}.{}", slot.field, slot.key)
                };
                let message = format!("{name}: {place} seems to hold a literal secret.");
                findings.push(Finding::new(Info, message).mended_by(&command_for(
                    "doctor",
                    name,
                    "--fix --move-secrets",
                )));
            }
            String::new()
        });
    }
    findings.dedup();
    findings
}

/// What the text of an entry shows, whether or not it is valid.
pub(super) fn of_definition(
    name: &str,
    definition: &ServerDefinition,
    ports: &crate::ports::Ports,
) -> Vec<Finding> {
    let retired = definition
        .retired_keys()
        .into_iter()
        .map(|(key, replacement)| {
            Finding::new(
                Error,
                format!(
                    "OpenClaw rejects the whole file for \"{key}\", which is now \"{replacement}\"."
                ),
            )
            .mended_by(&command_for("doctor", name, "--fix"))
        });
    let ignored = definition
        .ignored_settings(name)
        .map(|found| Finding::new(Warning, found.message).with_hint(ports.hint(found.action)));
    let mut findings: Vec<_> = retired.chain(ignored).collect();
    for field in ["env", "headers"] {
        for (key, value) in definition
            .0
            .get(field)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
        {
            if value
                .as_str()
                .is_some_and(|text| is_flagged_secret(field, key, text))
            {
                let finding =
                    Finding::new(Warning, format!("{field}.{key} holds a literal secret."));
                findings.push(finding.mended_by(&command_for(
                    "doctor",
                    name,
                    "--fix --move-secrets",
                )));
            }
        }
    }
    findings
}

fn is_flagged_secret(field: &str, key: &str, text: &str) -> bool {
    let key = format!("_{}", key.to_ascii_lowercase().replace('-', "_"));
    matches!(field, "env" | "headers")
        && SECRET_ENDINGS.iter().any(|ending| {
            key.strip_suffix(ending)
                .is_some_and(|start| start.ends_with('_'))
        })
        && !text.trim_start().starts_with('$')
        && is_literal(text)
}

/// The checks that look at the machine and at stored logins.
pub(super) struct Checks<'a> {
    host: &'a dyn Host,
    logins: Logins<'a>,
    /// By command, search path and directory. Most servers share a few commands.
    is_executable: HashMap<(String, Option<String>, PathBuf), bool>,
}

impl<'a> Checks<'a> {
    pub(super) fn new(host: &'a dyn Host, logins: Logins<'a>) -> Self {
        Self {
            host,
            logins,
            is_executable: HashMap::new(),
        }
    }

    pub(super) async fn of_server(
        &mut self,
        authored: &ServerDefinition,
        server: &ResolvedServer,
    ) -> Vec<Finding> {
        let configure = |flags| command_for("configure", &server.name, flags);
        let mut findings = Vec::new();
        if server
            .tool_filter
            .as_ref()
            .is_some_and(|filter| *filter == ToolFilter::default())
        {
            findings.push(
                Finding::new(Warning, "toolFilter is empty.")
                    .mended_by(&configure("--clear-tools")),
            );
        }
        if !server.enabled {
            findings
                .push(Finding::new(Warning, "It is disabled.").mended_by(&configure("--enable")));
            return findings;
        }
        match server.connectable() {
            Ok(Endpoint::Stdio(process)) => findings.extend(self.of_process(server, process).await),
            Ok(Endpoint::Http(http)) => findings.extend(self.of_tls(server, http).await),
            Err(obstacle) => findings.push(Finding::of_error(Error, &obstacle)),
        }
        if server.oauth.is_some() {
            findings.extend(
                self.logins
                    .problem(server)
                    .await
                    .map(|problem| Finding::of_error(Warning, &problem)),
            );
            if authored
                .pairs("headers")
                .iter()
                .any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
            {
                let hint = format!(
                    "Remove the header, or stop using OAuth with `{}`.",
                    configure("--clear-auth")
                );
                findings.push(
                    Finding::new(Warning, "The Authorization header is ignored under OAuth.")
                        .with_hint(hint),
                );
            }
        }
        findings
    }

    async fn of_process(
        &mut self,
        server: &ResolvedServer,
        process: &StdioEndpoint,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        let cwd = process
            .cwd
            .as_deref()
            .unwrap_or(&self.host.locations().working_dir);
        let command = process.command.expose();
        if !self.finds(command, process, cwd).await {
            let set = command_for("set", &server.name, "");
            let mut words = shlex::Shlex::new(command);
            findings.push(match words.next().zip(words.next()) {
                Some((program, _)) if self.finds(&program, process, cwd).await => {
                    let program = shell_word(&server.scrub(&program));
                    Finding::new(
                        Error,
                        "command holds a whole command line, and no shell will split it.",
                    )
                    .with_hint(format!(
                        "Keep {program} in command and move the rest to args, with `{set} JSON`."
                    ))
                }
                _ => Finding::new(
                    Error,
                    format!(
                        "The command \"{}\" is not an executable file.",
                        server.scrub(command)
                    ),
                )
                .with_hint(process.advice_for_missing_command()),
            });
        }
        if process.cwd.is_some() && self.host.path_kind(cwd).await != PathKind::Directory {
            let message = format!(
                "cwd {} is not a directory.",
                server.scrub(&cwd.display().to_string())
            );
            findings
                .push(Finding::new(Error, message).with_hint("Create it, or correct the path."));
        }
        findings
    }

    async fn finds(&mut self, command: &str, process: &StdioEndpoint, cwd: &Path) -> bool {
        let key = (
            command.to_owned(),
            process.search_path().map(str::to_owned),
            cwd.to_owned(),
        );
        if let Some(known) = self.is_executable.get(&key) {
            return *known;
        }
        let is_found = self
            .host
            .find_executable(command, process.search_path(), cwd)
            .await
            .is_some();
        *self.is_executable.entry(key).or_insert(is_found)
    }

    async fn of_tls(&self, server: &ResolvedServer, http: &HttpEndpoint) -> Vec<Finding> {
        let configure = |flags: &str| command_for("configure", &server.name, flags);
        let mut findings = Vec::new();
        if http.tls.skip_verification {
            let finding = Finding::new(
                Warning,
                "sslVerify is false, so anyone on the network can pose as this server.",
            );
            findings.push(finding.mended_by(&configure("--ssl-verify true")));
        }
        let files = [
            ("clientCert", "--client-cert", &http.tls.client_cert),
            ("clientKey", "--client-key", &http.tls.client_key),
        ];
        for (key, flag, path) in files {
            if let Some(path) = path
                && self.host.path_kind(path).await != PathKind::File
            {
                // The key itself is sometimes pasted where its path belongs.
                let shown =
                    Some(path.display().to_string()).filter(|path| !path.contains("-----BEGIN"));
                let message = format!(
                    "{key} {} is not a file.",
                    shown.as_deref().unwrap_or("holds PEM text, which")
                );
                findings.push(
                    Finding::new(Error, message).mended_by(&configure(&format!("{flag} FILE"))),
                );
            }
        }
        findings
    }
}
