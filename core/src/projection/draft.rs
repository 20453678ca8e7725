//! A projection while its entries are collected.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::document::{Format, object_at, toml_document, without_blanks};
use super::portable::{Chosen, Portable};
use super::profile::{Output, WriteEntry};
use super::shell::Shell;
use super::writer::{Mode, Writer};
use super::{Client, EnvironmentVariable, Omission, Projection, ProjectionOptions};
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::config::Config;
use crate::definition::own_settings::OWN_SETTINGS_KEY;
use crate::definition::{ResolvedServer, ServerDefinition};
use crate::ports::ClientAction;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connecting {
    Allowed,
    /// The servers that need a connection get no entry.
    Forbidden,
}

/// What a launch finds of the client's own config.
#[derive(Default)]
pub(super) struct OwnConfig {
    /// The user's settings, if the launch file replaces them.
    pub replaced: JsonObject,
    /// The entries that the client reads beside those of the launch.
    pub entries: JsonObject,
}

pub(super) struct Draft<'a> {
    pub client: Client,
    pub mode: Mode,
    pub config: &'a Config,
    /// The project, if the entries are for its file.
    pub project: Option<PathBuf>,
    /// What the entries take from the user's shell.
    pub shell: Shell,
    /// Whether servers may be started and logins refreshed.
    pub connecting: Connecting,
    /// The definitions of the servers whose entries cannot be made without connecting.
    pub live_definitions: JsonObject,
    pub entries: JsonObject,
    environment: IndexMap<String, String>,
    denied_tools: Vec<String>,
    pub omissions: Vec<Omission>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(client: Client, mode: Mode, config: &'a Config) -> Self {
        Self {
            client,
            mode,
            config,
            project: None,
            shell: Shell::default(),
            connecting: Connecting::Allowed,
            live_definitions: JsonObject::new(),
            entries: JsonObject::new(),
            environment: IndexMap::new(),
            denied_tools: Vec::new(),
            omissions: Vec::new(),
        }
    }

    /// The selected servers that are enabled, valid and meant for this agent.
    pub(super) fn choose(&mut self, options: &ProjectionOptions) -> Result<Vec<Chosen>> {
        let config = self.config;
        let selected = config.selected_entries(&options.servers, &options.groups)?;
        let mut chosen = Vec::new();
        for (name, entry) in selected {
            // An entry that is not an object fails to resolve below.
            let definition = ServerDefinition::of_entry(entry)
                .unwrap_or_default()
                .normalized();
            if !definition.is_enabled() {
                self.omissions
                    .push(Omission::of_server(name, "It is disabled."));
                continue;
            }
            match config.resolve_saved(name, entry) {
                Ok(server) if self.is_for_agent(&server, options.agent.as_deref()) => {
                    chosen.push(Chosen { definition, server });
                }
                Ok(_) => {
                    let reason = "codex.agents keeps it for other agents.";
                    let hint = config.ports.hint(ClientAction::NameAgent);
                    self.omissions
                        .push(Omission::of_server(name, reason).with_hint(hint));
                }
                Err(invalid) => self.omissions.push(Omission::of_error(name, &invalid)),
            }
        }
        Ok(chosen)
    }

    /// Leaves out the servers that only we can run as they are saved.
    pub(super) fn keep_direct(&mut self, chosen: &mut Vec<Chosen>) {
        chosen.retain(|chosen| {
            let Some(reason) = why_only_through_proxy(chosen) else {
                return true;
            };
            let hint = self.config.ports.hint(ClientAction::ExportViaProxy);
            let omission = Omission::of_server(&chosen.server.name, reason).with_hint(hint);
            self.omissions.push(omission);
            false
        });
    }

    fn is_for_agent(&self, server: &ResolvedServer, agent: Option<&str>) -> bool {
        if !self.client.profile().runs_as_agent() {
            return true;
        }
        let Some(allowed) = server
            .codex
            .as_ref()
            .and_then(|codex| codex.agents.as_ref())
        else {
            return true;
        };
        let Some(agent) = agent else {
            return false;
        };
        allowed
            .iter()
            .any(|id| id.trim().eq_ignore_ascii_case(agent.trim()))
    }

    /// Adds a server in the client's terms. Its `notes` count only if it is not left out.
    pub(super) fn add_translated(
        &mut self,
        server: &Portable,
        write_entry: WriteEntry,
        notes: Vec<Omission>,
    ) {
        let mut writer = Writer {
            client: self.client,
            mode: self.mode,
            config: self.config,
            server: &server.name,
            shared_environment: &self.environment,
            environment: Vec::new(),
            denied_tools: Vec::new(),
            notes,
        };
        let mut entry = match write_entry(server, &mut writer) {
            Ok(entry) => without_blanks(entry),
            Err(omission) => return self.omissions.push(omission),
        };
        self.client.profile().add_required_keys(&mut entry);
        let Writer {
            environment,
            denied_tools,
            mut notes,
            ..
        } = writer;
        notes.dedup();
        self.entries.insert(server.name.clone(), entry.into());
        self.environment.extend(environment);
        self.denied_tools.extend(denied_tools);
        self.omissions.extend(notes);
    }

    /// Adds a definition as it is saved, without its settings for Codex and our own.
    pub(super) fn add_unchanged(&mut self, name: &str, definition: &ServerDefinition) {
        let mut fields = definition.fields().clone();
        fields.retain(|key, _| key != "codex" && !key.eq_ignore_ascii_case(OWN_SETTINGS_KEY));
        let definition = ServerDefinition::from(fields);
        if self.mode == Mode::Guarded && definition.masked() != definition {
            self.omissions
                .push(Omission::of_secret(name, &self.config.ports));
        } else {
            self.entries.insert(name.into(), definition.into());
        }
    }

    /// Prints the config.
    pub(super) fn finish(self, launch_directory: Option<&str>, own: OwnConfig) -> Projection {
        let profile = self.client.profile();
        let launch_file = launch_directory
            .zip(profile.launch_file())
            .map(|(directory, file)| format!("{directory}/{file}"));
        let mut output = Output {
            entries: self.entries,
            own_entries: own.entries,
            omissions: self.omissions,
            document: own.replaced.into(),
            arguments: Vec::new(),
            environment: self.environment,
            denied_tools: self.denied_tools,
            launch_directory: launch_directory.map(Into::into),
            launch_file,
        };
        profile.finish(&mut output);

        let servers = output.entries.keys().cloned().collect();
        let config = match profile.format() {
            Format::Toml => toml_document(profile.section(), &output.entries),
            Format::Json => {
                object_at(&mut output.document, profile.section()).extend(output.entries);
                format!("{:#}\n", output.document)
            }
        };
        let environment = output
            .environment
            .into_iter()
            .map(|(name, value)| EnvironmentVariable { name, value })
            .collect();
        Projection {
            client: self.client,
            config,
            file: output.launch_file,
            servers,
            arguments: output.arguments,
            environment,
            omissions: output.omissions,
        }
    }
}

fn why_only_through_proxy(chosen: &Chosen) -> Option<String> {
    if chosen.definition.is_guarded() {
        return Some("It is guarded, and guards hold only on the way through the proxy.".into());
    }
    let command = chosen.server.secret_commands().first()?;
    Some(format!(
        "Its secret {} comes from a command, which no client can run.",
        command.name
    ))
}
