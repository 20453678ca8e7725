//! The checks that `doctor` makes on a valid server: its files and its login. None connects.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Finding;
use super::Severity::{Error, Warning};
use crate::auth::Logins;
use crate::base::text::shell_word;
use crate::definition::{ResolvedServer, ServerDefinition, ToolFilter};
use crate::guard::sandbox;
use crate::ports::{Endpoint, HttpEndpoint, PathKind, Ports, RegistryAction, StdioEndpoint};

/// All that decides whether a command is found.
#[derive(PartialEq, Eq, Hash)]
struct CommandLookup {
    command: String,
    search_path: Option<String>,
    cwd: PathBuf,
}

pub(super) struct ServerChecks<'a> {
    ports: &'a Ports,
    logins: Logins<'a>,
    /// Earlier answers are kept, since most servers share a few commands.
    is_executable: HashMap<CommandLookup, bool>,
}

impl<'a> ServerChecks<'a> {
    pub(super) fn new(ports: &'a Arc<Ports>) -> Self {
        Self {
            ports,
            logins: Logins::new(ports),
            is_executable: HashMap::new(),
        }
    }

    pub(super) async fn run(
        &mut self,
        authored: &ServerDefinition,
        server: &ResolvedServer,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        if server.tool_filter == Some(ToolFilter::default()) {
            let action = RegistryAction::ClearToolFilter {
                server: server.name.clone(),
            };
            findings.push(self.warning("toolFilter is empty.", action));
        }
        if !server.enabled {
            let action = RegistryAction::Enable {
                server: server.name.clone(),
            };
            findings.push(self.warning("It is disabled.", action));
            return findings;
        }
        match server.connectable() {
            Ok(Endpoint::Stdio(process)) => findings.extend(self.of_process(server, process).await),
            Ok(Endpoint::Http(http)) => findings.extend(self.of_tls(server, http).await),
            Err(obstacle) => findings.push(Finding::of_error(Error, &obstacle)),
        }
        if findings.iter().all(|finding| finding.level != Error)
            && let Err(refusal) = sandbox::check(self.ports, server).await
        {
            findings.push(Finding::of_error(Error, &refusal));
        }
        if server.oauth.is_some() {
            findings.extend(self.of_login(authored, server).await);
        }
        findings
    }

    fn warning(&self, message: &str, action: RegistryAction) -> Finding {
        Finding::new(Warning, message).with_hint(self.ports.hint(action))
    }

    async fn of_login(&self, authored: &ServerDefinition, server: &ResolvedServer) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Some(problem) = self.logins.problem(server).await {
            findings.push(Finding::of_error(Warning, &problem));
        }
        let headers = authored.pairs("headers");
        if headers
            .iter()
            .any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
        {
            let action = RegistryAction::DropHeaderOrOauth {
                server: server.name.clone(),
            };
            findings.push(self.warning("The Authorization header is ignored under OAuth.", action));
        }
        findings
    }

    async fn of_process(
        &mut self,
        server: &ResolvedServer,
        process: &StdioEndpoint,
    ) -> Vec<Finding> {
        let host = &*self.ports.host;
        let cwd = process
            .cwd
            .as_deref()
            .unwrap_or(&host.locations().working_dir);
        let mut findings = Vec::new();
        if !server.needs_output_to_find_program()
            && !self.finds(process.command.expose(), process, cwd).await
        {
            findings.push(self.missing_command(server, process, cwd).await);
        }
        if process.cwd.is_some()
            && !server.needs_output_in(&cwd.to_string_lossy())
            && host.path_kind(cwd).await != PathKind::Directory
        {
            let shown = server.scrub(&cwd.display().to_string());
            let finding = Finding::new(Error, format!("cwd {shown} is not a directory."));
            findings.push(finding.with_hint("Create it, or correct the path."));
        }
        findings
    }

    async fn missing_command(
        &mut self,
        server: &ResolvedServer,
        process: &StdioEndpoint,
        cwd: &Path,
    ) -> Finding {
        let command = process.command.expose();
        let words: Vec<String> = shlex::Shlex::new(command).collect();
        if let [program, _, ..] = &words[..]
            && self.finds(program, process, cwd).await
        {
            let message = "command holds a whole command line, and no shell will split it.";
            let action = RegistryAction::SplitCommand {
                server: server.name.clone(),
                program: shell_word(&server.scrub(program)),
            };
            return Finding::new(Error, message).with_hint(self.ports.hint(action));
        }
        let shown = server.scrub(command);
        let message = format!("The command \"{shown}\" is not an executable file.");
        Finding::new(Error, message).with_hint(process.advice_for_missing_command())
    }

    async fn finds(&mut self, command: &str, process: &StdioEndpoint, cwd: &Path) -> bool {
        let search_path = process.search_path();
        let lookup = CommandLookup {
            command: command.into(),
            search_path: search_path.map(str::to_owned),
            cwd: cwd.into(),
        };
        if let Some(known) = self.is_executable.get(&lookup) {
            return *known;
        }
        let found = self
            .ports
            .host
            .find_executable(command, search_path, cwd)
            .await;
        self.is_executable.insert(lookup, found.is_some());
        found.is_some()
    }

    async fn of_tls(&self, server: &ResolvedServer, http: &HttpEndpoint) -> Vec<Finding> {
        let name = || server.name.clone();
        let mut findings = Vec::new();
        if http.tls.skip_verification {
            let message = "sslVerify is false, so anyone on the network can pose as this server.";
            let action = RegistryAction::VerifyCertificate { server: name() };
            findings.push(self.warning(message, action));
        }
        let is_known = |path: &&PathBuf| !server.needs_output_in(&path.to_string_lossy());
        if let Some(path) = http.tls.client_cert.as_ref().filter(is_known) {
            let action = RegistryAction::NameClientCert { server: name() };
            findings.extend(self.missing_pem_file("clientCert", path, action).await);
        }
        if let Some(path) = http.tls.client_key.as_ref().filter(is_known) {
            let action = RegistryAction::NameClientKey { server: name() };
            findings.extend(self.missing_pem_file("clientKey", path, action).await);
        }
        findings
    }

    async fn missing_pem_file(
        &self,
        key: &str,
        path: &Path,
        action: RegistryAction,
    ) -> Option<Finding> {
        if self.ports.host.path_kind(path).await == PathKind::File {
            return None;
        }
        let path = path.display().to_string();
        // People sometimes paste the private key where its path belongs, and it must not be shown.
        let message = if path.contains("-----BEGIN") {
            format!("{key} holds PEM text, which is not a file.")
        } else {
            format!("{key} {path} is not a file.")
        };
        Some(Finding::new(Error, message).with_hint(self.ports.hint(action)))
    }
}
