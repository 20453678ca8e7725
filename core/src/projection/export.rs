//! Projects the registry for one client. Whatever is left out is said, with the reason.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::{GEMINI_HOME, GEMINI_SETTINGS};
use super::portable::{ExactFilter, Link, Portable, Text};
use super::writer::{Mode, VIA_PROXY, Writer};
use super::{Client, codex, json_clients};
use crate::auth::Tokens;
use crate::config::Config;
use crate::definition::ResolvedServer;
use crate::ports::Bearer;
use crate::{Error, JsonObject, OpenClawMcp, Result, ServerDefinition};

const PROXY_NAME: &str = "openclaw";
const LOCATION_VARIABLES: [&str; 4] =
    ["OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_INCLUDE_ROOTS"];

/// What to project, and how.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ProjectionOptions {
    /// Only these servers. Empty means all.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub servers: Vec<String>,
    /// The agent that Codex runs as, for servers with `codex.agents`.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub agent: Option<String>,
    /// Writes secrets out where no reference can stand for them. Otherwise such a server is left out.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub reveal: bool,
    /// Projects for one run of the client, with its files in this owner-only directory. Secrets are included.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub launch_directory: Option<String>,
    /// Projects one entry in place of the servers, which runs this `openclaw-mcp` program as their proxy.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub proxy_program: Option<String>,
}

/// Something that did not reach the client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct Omission {
    /// The server.
    pub server: String,
    /// The part of it that is left out. If unset, the whole server is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Why.
    pub reason: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// A variable to start a client with.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct EnvironmentVariable {
    /// Its name.
    pub name: String,
    /// Its value, which may be a secret.
    pub value: String,
}

/// All that a client needs. It may hold secrets, which its `Debug` leaves out.
#[derive(Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Projection {
    /// The client.
    pub client: Client,
    /// The text of its config: TOML for Codex, and otherwise JSON.
    pub config: String,
    /// For a launch, the file that the caller has to write it to, if the client reads one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The names of the entries in it.
    pub servers: Vec<String>,
    /// The arguments to start the client with.
    pub arguments: Vec<String>,
    /// The variables to start it with.
    pub environment: Vec<EnvironmentVariable>,
    /// What is left out.
    pub omissions: Vec<Omission>,
}

impl fmt::Debug for Projection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Projection")
            .field("client", &self.client)
            .field("servers", &self.servers)
            .field("omissions", &self.omissions)
            .finish_non_exhaustive()
    }
}

impl Omission {
    pub(super) fn of_server(server: &str, reason: impl Into<String>) -> Self {
        Self { server: server.into(), field: None, reason: reason.into(), hint: None }
    }

    pub(super) fn of_field(server: &str, field: &str, reason: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..Self::of_server(server, reason) }
    }

    fn of_error(server: &str, error: &Error) -> Self {
        Self { hint: error.hint().map(Into::into), ..Self::of_server(server, error.to_string()) }
    }

    pub(super) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// A projection while it is made.
struct Draft<'a> {
    client: Client,
    mode: Mode,
    config: &'a Config,
    entries: JsonObject,
    environment: IndexMap<String, String>,
    denied_tools: Vec<String>,
    omissions: Vec<Omission>,
}

impl OpenClawMcp {
    /// The registry in a client's own terms. Tokens are refreshed first, and only a server whose filter cannot be
    /// spelt out otherwise is started.
    pub async fn project(&self, client: Client, options: &ProjectionOptions) -> Result<Projection> {
        let can_launch = client.program().is_some() || client == Client::Openclaw;
        if !Client::TARGETS.contains(&client) || (options.launch_directory.is_some() && !can_launch) {
            return Err(Error::invalid_input(format!("There is no such projection for {client}.")));
        }
        let config = self.config().await?;
        let mode = if options.launch_directory.is_some() {
            Mode::Launch
        } else if options.reveal {
            Mode::Revealed
        } else {
            Mode::Guarded
        };
        let (entries, environment, denied_tools, omissions) = Default::default();
        let mut draft = Draft { client, mode, config: &config, entries, environment, denied_tools, omissions };
        let chosen = draft.choose(options)?;
        match &options.proxy_program {
            Some(program) => draft.add_proxy(program, &chosen, options),
            None if client == Client::Openclaw => {
                chosen.iter().for_each(|(definition, server)| draft.add_canonical(definition, &server.name))
            }
            None => self.add_portable(&mut draft, chosen).await,
        }
        let inherited = match self.file_of(client).await.filter(|_| client == Client::Gemini && mode == Mode::Launch) {
            Some(own) => super::merge::read_json(&*self.ports.host, &own).await?.1,
            None => JsonObject::new(),
        };
        Ok(draft.finish(options.launch_directory.as_deref(), inherited))
    }

    async fn add_portable(&self, draft: &mut Draft<'_>, chosen: Vec<(ServerDefinition, ResolvedServer)>) {
        let client = draft.client;
        let needs_catalog = |server: &ResolvedServer| {
            let has_wildcard = |filter: &crate::ToolFilter| {
                filter.include.iter().chain(&filter.exclude).any(|pattern| pattern.contains('*'))
            };
            // Claude Code can only deny tools, so it has to be told all the others.
            server.tool_filter.as_ref().is_some_and(|filter| {
                client.program().is_some()
                    && (has_wildcard(filter) || (client == Client::ClaudeCode && !filter.include.is_empty()))
            })
        };
        let asked = chosen
            .iter()
            .filter(|(_, server)| needs_catalog(server))
            .map(|(_, server)| (server.name.clone(), Ok(server.clone())));
        let (roster, failures) = self.probed_roster(draft.config, asked.collect()).await;
        let failures: HashMap<_, _> =
            failures.into_iter().map(|failure| (failure.server_name.clone(), failure)).collect();
        for (definition, server) in chosen {
            let (name, mut notes) = (&server.name, Vec::new());
            let portable = async {
                let mut portable = self.with_token(&definition, &server, draft.config, &mut notes).await?;
                if let Some(failure) = failures.get(name) {
                    return Err(Omission {
                        hint: failure.hint.clone(),
                        ..Omission::of_server(
                            name,
                            format!("Its tools cannot be listed to spell out its filter. {}", failure.message),
                        )
                    });
                }
                let offer = roster.0.get(name).and_then(|member| member.upstream.as_ref().ok()?.known_offer());
                portable.filter = exact_filter(
                    &server,
                    offer.as_ref().map(|offer| offer.tools.iter().map(|tool| tool.name.clone()).collect()),
                )?;
                Ok(portable)
            };
            match portable.await {
                Ok(portable) => draft.add(&portable, notes),
                Err(omission) => draft.omissions.push(omission),
            }
        }
    }

    /// Of a login, only the current access token is handed on.
    async fn with_token(
        &self,
        definition: &ServerDefinition,
        server: &ResolvedServer,
        config: &Config,
        notes: &mut Vec<Omission>,
    ) -> Result<Portable, Omission> {
        let (name, failed) = (&server.name, |error: Error| Omission::of_error(&server.name, &error));
        let mut portable = Portable::of(definition, server, &config.variables, notes)
            .ok_or_else(|| Omission::of_server(name, "It has neither a command nor a url."))?;
        if server.http().is_some_and(|http| http.tls.client_cert.is_some() || http.tls.client_key.is_some()) {
            return Err(Omission::of_server(name, "The client cannot present its clientCert.").with_hint(VIA_PROXY));
        }
        if let (Some(tokens), Link::Http { headers, .. }) =
            (Tokens::of(&self.ports, server, None).map_err(failed)?, &mut portable.link)
        {
            headers.push((
                "Authorization".into(),
                Text::secret(&format!("Bearer {}", tokens.token().await.map_err(failed)?.expose())),
            ));
            notes.push(
                Omission::of_field(
                    name,
                    "the refresh token",
                    "The client gets the current access token, which will expire.",
                )
                .with_hint(VIA_PROXY),
            );
        }
        Ok(portable)
    }
}

fn exact_filter(server: &ResolvedServer, live: Option<Vec<String>>) -> Result<Option<ExactFilter>, Omission> {
    let Some(filter) = server.tool_filter.as_ref().filter(|filter| **filter != crate::ToolFilter::default()) else {
        return Ok(None);
    };
    let trimmed = |patterns: &[String]| patterns.iter().map(|pattern| pattern.trim().to_owned()).collect();
    let Some(live) = live else {
        return Ok(Some(ExactFilter { include: trimmed(&filter.include), exclude: trimmed(&filter.exclude) }));
    };
    let (include, exclude): (std::collections::BTreeSet<_>, _) = live.into_iter().partition(|tool| filter.allows(tool));
    if include.is_empty() {
        Err(Omission::of_server(&server.name, "Its filter leaves it no tool."))
    } else {
        Ok(Some(ExactFilter { include, exclude }))
    }
}

impl Draft<'_> {
    /// The selected servers that are enabled, valid and meant for this agent.
    fn choose(&mut self, options: &ProjectionOptions) -> Result<Vec<(ServerDefinition, ResolvedServer)>> {
        let selected =
            options.servers.iter().map(|name| self.config.entry(name)).collect::<Result<IndexMap<_, _>>>()?;
        let mut chosen = Vec::new();
        for (name, entry) in
            if selected.is_empty() { self.config.entries(None)? } else { selected.into_iter().collect() }
        {
            let definition = ServerDefinition::of_entry(entry).unwrap_or_default().normalized();
            let is_for_agent = |server: &ResolvedServer| {
                let is_this = |id: &String| {
                    options.agent.as_ref().is_some_and(|agent| agent.trim().eq_ignore_ascii_case(id.trim()))
                };
                self.client != Client::Codex
                    || server
                        .codex
                        .as_ref()
                        .and_then(|codex| codex.agents.as_ref())
                        .is_none_or(|agents| agents.iter().any(is_this))
            };
            match self.config.resolve_saved(name, entry) {
                _ if !definition.is_enabled() => self.omissions.push(Omission::of_server(name, "It is disabled.")),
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

    fn add(&mut self, server: &Portable, notes: Vec<Omission>) {
        let mut writer = self.writer(&server.name, notes);
        let entry = if self.client == Client::Codex {
            codex::entry(server, &mut writer)
        } else {
            json_clients::entry(server, &mut writer)
        };
        let Writer { environment, denied_tools, mut notes, .. } = writer;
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
    fn add_canonical(&mut self, definition: &ServerDefinition, name: &str) {
        let mut definition = definition.clone();
        definition.0.shift_remove("codex");
        if self.mode == Mode::Guarded && definition.masked() != definition {
            self.omissions.push(self.writer(name, Vec::new()).needs_reveal());
        } else {
            self.entries.insert(name.into(), definition.into());
        }
    }

    fn add_proxy(&mut self, program: &str, chosen: &[(ServerDefinition, ResolvedServer)], options: &ProjectionOptions) {
        let variables = &self.config.variables;
        let names: Vec<_> = chosen.iter().map(|(_, server)| server.name.as_str()).collect();
        let has_agents = self.client == Client::Codex
            && self.config.servers().values().any(|entry| entry["codex"].get("agents").is_some());
        let is_fixed = has_agents || !options.servers.is_empty();
        if is_fixed && names.is_empty() {
            return;
        }
        let args = ["proxy".to_owned()].into_iter().chain(is_fixed.then(|| format!("--servers={}", names.join(","))));
        let mut env: IndexMap<String, Text> = LOCATION_VARIABLES
            .iter()
            .filter_map(|name| Some(((*name).into(), Text::literal(&variables.of_process(name)?))))
            .collect();
        // Clients give their servers a thin environment, so the variables that only this one holds are handed on.
        let portables: Vec<_> = chosen
            .iter()
            .filter_map(|(definition, server)| Portable::of(definition, server, variables, &mut Vec::new()))
            .collect();
        let needed = portables
            .iter()
            .flat_map(Portable::texts)
            .flat_map(Text::variables)
            .filter(|name| variables.of_process(name).is_some());
        for name in needed {
            if self.client == Client::ClaudeDesktop && name != "HOME" {
                let reason = "Claude Desktop cannot hand a variable on.";
                self.omissions.push(
                    Omission::of_field(PROXY_NAME, &format!("the value of {name}"), reason)
                        .with_hint("Put it in the .env file of OpenClaw's state directory."),
                );
            } else {
                env.insert(name.into(), Text::of(&format!("${{{name}}}"), &[], true, variables));
            }
        }
        let args: Vec<String> = args.collect();
        if self.client == Client::Openclaw {
            return self.add_canonical(&ServerDefinition::stdio(program, args, Vec::new(), None), PROXY_NAME);
        }
        let link = Link::Stdio {
            command: Text::literal(program),
            args: args.iter().map(|arg| Text::literal(arg)).collect(),
            env: env.into_iter().collect(),
            cwd: None,
        };
        self.add(&Portable::plain(PROXY_NAME, link), Vec::new());
    }

    fn finish(mut self, launch_directory: Option<&str>, inherited: JsonObject) -> Projection {
        let (client, mut arguments, mut document) = (self.client, Vec::new(), Value::from(inherited));
        if client == Client::Codex {
            self.entries.sort_keys();
        }
        let servers: Vec<String> = self.entries.keys().cloned().collect();
        self.denied_tools.sort();
        if !self.denied_tools.is_empty() {
            arguments.extend(["--disallowedTools".into(), self.denied_tools.join(",")]);
        }
        let name = if client == Client::Gemini { GEMINI_SETTINGS } else { "mcp.json" };
        let file = launch_directory.filter(|_| client != Client::Codex).map(|directory| format!("{directory}/{name}"));
        match (client, launch_directory) {
            // The last flag takes no value, so that the user's own arguments are not read as more of a list.
            (Client::ClaudeCode, Some(_)) => arguments.extend([
                "--mcp-config".into(),
                file.clone().unwrap_or_default(),
                "--strict-mcp-config".into(),
            ]),
            (Client::Codex, Some(_)) => {
                arguments.extend(["-c".into(), format!("mcp_servers={}", codex::inline(&self.entries.clone().into()))])
            }
            // Gemini has no such flag, and takes system settings only from root. So it gets a home of its own.
            (Client::Gemini, Some(directory)) => {
                super::merge::object_at(&mut document, &["mcp"]).insert("allowed".into(), json!(servers));
                self.environment.insert(GEMINI_HOME.into(), directory.into());
            }
            _ => {}
        }
        let config = if client == Client::Codex {
            codex::document(&self.entries)
        } else {
            super::merge::object_at(&mut document, client.section()).extend(self.entries);
            format!("{document:#}\n")
        };
        let environment =
            self.environment.into_iter().map(|(name, value)| EnvironmentVariable { name, value }).collect();
        Projection { client, config, file, servers, arguments, environment, omissions: self.omissions }
    }
}
