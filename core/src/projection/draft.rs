//! A projection while it is made.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::client::{GEMINI_HOME, GEMINI_SETTINGS};
use super::portable::{Link, Portable, Text};
use super::writer::{Mode, Writer};
use super::{
    Client, EnvironmentVariable, Omission, Projection, ProjectionOptions, codex, json_clients,
};
use crate::config::Config;
use crate::definition::ResolvedServer;
use crate::{JsonObject, Result, ServerDefinition};

/// Not `openclaw`, which is the usual name of an entry that runs `serve`.
const PROXY_NAME: &str = "openclaw-proxy";
const LOCATION_VARIABLES: [&str; 4] = [
    "OPENCLAW_HOME",
    "OPENCLAW_STATE_DIR",
    "OPENCLAW_CONFIG_PATH",
    "OPENCLAW_INCLUDE_ROOTS",
];

pub(super) struct Draft<'a> {
    pub client: Client,
    mode: Mode,
    pub config: &'a Config,
    entries: JsonObject,
    environment: IndexMap<String, String>,
    denied_tools: Vec<String>,
    pub omissions: Vec<Omission>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(client: Client, mode: Mode, config: &'a Config) -> Self {
        let (entries, environment, denied_tools, omissions) = Default::default();
        Self {
            client,
            mode,
            config,
            entries,
            environment,
            denied_tools,
            omissions,
        }
    }

    /// The selected servers that are enabled, valid and meant for this agent.
    pub(super) fn choose(
        &mut self,
        options: &ProjectionOptions,
    ) -> Result<Vec<(ServerDefinition, ResolvedServer)>> {
        let selected = options
            .servers
            .iter()
            .map(|name| self.config.entry(name))
            .collect::<Result<IndexMap<_, _>>>()?;
        let mut chosen = Vec::new();
        for (name, entry) in if selected.is_empty() {
            self.config.entries(None)?
        } else {
            selected.into_iter().collect()
        } {
            let definition = ServerDefinition::of_entry(entry)
                .unwrap_or_default()
                .normalized();
            let is_for_agent = |server: &ResolvedServer| {
                let is_this = |id: &String| {
                    options
                        .agent
                        .as_ref()
                        .is_some_and(|agent| agent.trim().eq_ignore_ascii_case(id.trim()))
                };
                self.client != Client::Codex
                    || server
                        .codex
                        .as_ref()
                        .and_then(|codex| codex.agents.as_ref())
                        .is_none_or(|agents| agents.iter().any(is_this))
            };
            match self.config.resolve_saved(name, entry) {
                _ if !definition.is_enabled() => self
                    .omissions
                    .push(Omission::of_server(name, "It is disabled.")),
                Err(invalid) => self.omissions.push(Omission::of_error(name, &invalid)),
                Ok(server) if is_for_agent(&server) => chosen.push((definition, server)),
                Ok(_) => self.omissions.push(
                    Omission::of_server(name, "codex.agents keeps it for other agents.")
                        .with_hint("Name one of them with --agent."),
                ),
            }
        }
        Ok(chosen)
    }

    fn writer<'w>(&'w self, server: &'w str, notes: Vec<Omission>) -> Writer<'w> {
        let (client, mode, variables) = (self.client, self.mode, &self.config.variables);
        Writer {
            client,
            mode,
            variables,
            server,
            shared_environment: &self.environment,
            environment: Vec::new(),
            denied_tools: Vec::new(),
            notes,
        }
    }

    pub(super) fn add(&mut self, server: &Portable, notes: Vec<Omission>) {
        let mut writer = self.writer(&server.name, notes);
        let entry = if self.client == Client::Codex {
            codex::entry(server, &mut writer)
        } else {
            json_clients::entry(server, &mut writer)
        };
        let Writer {
            environment,
            denied_tools,
            mut notes,
            ..
        } = writer;
        match entry {
            Ok(entry) => {
                notes.dedup();
                self.entries.insert(server.name.clone(), entry.into());
                self.environment.extend(environment);
                self.denied_tools.extend(denied_tools);
                self.omissions.extend(notes);
            }
            Err(omission) => self.omissions.push(omission),
        }
    }

    /// OpenClaw has wildcards, references and the same logins, so it gets the definition as it is.
    pub(super) fn add_canonical(&mut self, definition: &ServerDefinition, name: &str) {
        let mut definition = definition.clone();
        definition.0.shift_remove("codex");
        if self.mode == Mode::Guarded && definition.masked() != definition {
            self.omissions
                .push(self.writer(name, Vec::new()).needs_reveal());
        } else {
            self.entries.insert(name.into(), definition.into());
        }
    }

    pub(super) fn add_proxy(
        &mut self,
        program: &str,
        working_dir: &std::path::Path,
        chosen: &[(ServerDefinition, ResolvedServer)],
        options: &ProjectionOptions,
    ) {
        let variables = &self.config.variables;
        let mut names: Vec<_> = chosen
            .iter()
            .map(|(_, server)| server.name.as_str())
            .collect();
        let has_agents = self.client == Client::Codex
            && self
                .config
                .servers()
                .values()
                .any(|entry| entry["codex"].get("agents").is_some());
        let is_fixed = has_agents || !options.servers.is_empty();
        let unnameable = names.extract_if(.., |name| is_fixed && name.contains(','));
        self.omissions.extend(
            unnameable.map(|name| {
                Omission::of_server(name, "--servers cannot hold a name with a comma.")
            }),
        );
        if is_fixed && names.is_empty() {
            return;
        }
        let args = ["proxy".to_owned()]
            .into_iter()
            .chain(is_fixed.then(|| format!("--servers={}", names.join(","))));
        // The client starts the proxy in a directory of its own choice.
        let anchored = |path: String| {
            if path.trim().starts_with('~') {
                path
            } else {
                working_dir.join(path.trim()).to_string_lossy().into()
            }
        };
        let mut env: IndexMap<String, Text> = LOCATION_VARIABLES
            .iter()
            .filter_map(|name| {
                Some((
                    (*name).into(),
                    Text::literal(&anchored(variables.of_process(name)?)),
                ))
            })
            .collect();
        // Clients give their servers a thin environment, so the variables that only this one holds are handed on.
        let portables: Vec<_> = chosen
            .iter()
            .filter_map(|(definition, server)| {
                Portable::of(definition, server, variables, &mut Vec::new())
            })
            .collect();
        let needed = portables
            .iter()
            .flat_map(Portable::texts)
            .flat_map(Text::variables)
            .filter(|name| !variables.is_only_stored(name));
        for name in needed.collect::<indexmap::IndexSet<_>>() {
            let goes_without = |reason: &str| {
                Omission::of_field(PROXY_NAME, &format!("the value of {name}"), reason)
                    .with_hint("Put it in the .env file of OpenClaw's state directory.")
            };
            if variables.of_process(name).is_none() {
                self.omissions.push(goes_without("It is not set."));
            } else if self.client == Client::ClaudeDesktop && name != "HOME" {
                self.omissions
                    .push(goes_without("Claude Desktop cannot hand a variable on."));
            } else {
                env.insert(
                    name.into(),
                    Text::of(&format!("${{{name}}}"), &[], true, variables),
                );
            }
        }
        let args: Vec<String> = args.collect();
        if self.client == Client::Openclaw {
            return self.add_canonical(
                &ServerDefinition::stdio(program, args, Vec::new(), None),
                PROXY_NAME,
            );
        }
        let link = Link::Stdio {
            command: Text::literal(program),
            args: args.iter().map(|arg| Text::literal(arg)).collect(),
            env: env.into_iter().collect(),
            cwd: None,
        };
        self.add(&Portable::plain(PROXY_NAME, link), Vec::new());
    }

    pub(super) fn finish(
        mut self,
        launch_directory: Option<&str>,
        inherited: JsonObject,
    ) -> Projection {
        let (client, mut arguments, mut document) =
            (self.client, Vec::new(), Value::from(inherited));
        if client == Client::Codex {
            self.entries.sort_keys();
        }
        let servers: Vec<String> = self.entries.keys().cloned().collect();
        self.denied_tools.sort();
        if !self.denied_tools.is_empty() {
            arguments.extend(["--disallowedTools".into(), self.denied_tools.join(",")]);
        }
        let name = if client == Client::Gemini {
            GEMINI_SETTINGS
        } else {
            "mcp.json"
        };
        let file = launch_directory
            .filter(|_| client != Client::Codex)
            .map(|directory| format!("{directory}/{name}"));
        match (client, launch_directory) {
            // The last flag takes no value, so that the user's own arguments are not read as more of a list.
            (Client::ClaudeCode, Some(_)) => arguments.extend([
                "--mcp-config".into(),
                file.clone().unwrap_or_default(),
                "--strict-mcp-config".into(),
            ]),
            (Client::Codex, Some(_)) => arguments.extend([
                "-c".into(),
                format!(
                    "mcp_servers={}",
                    codex::inline(&self.entries.clone().into())
                ),
            ]),
            // Gemini has no such flag, and takes system settings only from root. So it gets a home of its own.
            (Client::Gemini, Some(directory)) => {
                super::merge::object_at(&mut document, &["mcp"])
                    .insert("allowed".into(), json!(servers));
                self.environment
                    .insert(GEMINI_HOME.into(), directory.into());
            }
            _ => {}
        }
        let config = if client == Client::Codex {
            codex::document(&self.entries)
        } else {
            super::merge::object_at(&mut document, client.section()).extend(self.entries);
            format!("{document:#}\n")
        };
        let environment = self
            .environment
            .into_iter()
            .map(|(name, value)| EnvironmentVariable { name, value })
            .collect();
        Projection {
            client,
            config,
            file,
            servers,
            arguments,
            environment,
            omissions: self.omissions,
        }
    }
}
