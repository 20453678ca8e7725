//! The one entry that runs our proxy in place of all the servers.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::document::without_blanks;
use super::draft::Draft;
use super::portable::{Chosen, Link, Pairs, Portable};
use super::profile::{Export, TimeoutMeaning};
use super::shell::PathNeed;
use super::text::Text;
use super::writer::Mode;
use super::{Omission, ProjectionOptions};
use crate::base::json::JsonObject;
use crate::definition::{ApprovalMode, Variables};
use crate::guard;
use crate::mcp::SDK_MAX_MESSAGE_BYTES;
use crate::ports::ClientAction;

/// The name `openclaw` is avoided, since it is usual for an entry that runs the bridge.
pub(super) const ENTRY_NAME: &str = "openclaw-proxy";
/// Clients refuse a tool name past 64 characters. The longest prefix is `mcp__<entry>__`.
const MAX_NAME_LENGTH: usize = 64 - "mcp____".len() - ENTRY_NAME.len();
/// A larger message ends the connection of a client that uses the official TypeScript SDK.
const SDK_MAX_MESSAGE_MIB: usize = SDK_MAX_MESSAGE_BYTES >> 20;
/// How long the proxy waits for servers, for a client that keeps its first list of tools.
const FIRST_LIST_WAIT_SECONDS: u64 = 25;
const LONGEST_WAIT_SECONDS: u64 = 600;
/// How much longer than the proxy a client is told to wait, so that it gets the proxy's answer.
const MARGIN_MS: u64 = 5000;
/// How long most clients wait for a call, unless they are told otherwise.
const USUAL_REQUEST_TIMEOUT_MS: u64 = 60_000;
/// The variables that tell the proxy where the registry is.
const LOCATION_VARIABLES: [&str; 4] = [
    "OPENCLAW_HOME",
    "OPENCLAW_STATE_DIR",
    "OPENCLAW_CONFIG_PATH",
    "OPENCLAW_INCLUDE_ROOTS",
];
/// The variables without which the proxy would go around the user's web proxy.
const WEB_PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];
const STORE_VARIABLE: &str = "Put it in the .env file of OpenClaw's state directory.";

impl Draft<'_> {
    pub(super) fn add_proxy(
        &mut self,
        export: Export,
        program: &str,
        chosen: &[Chosen],
        options: &ProjectionOptions,
        path_need: &PathNeed,
    ) {
        let profile = self.client.profile();
        let mut args = vec!["proxy".to_owned()];
        // Without a list of names, the proxy also serves the servers that are added later.
        if !options.servers.is_empty() || self.depends_on_agent() {
            let names = self.listable_names(chosen);
            if names.is_empty() {
                return;
            }
            args.push(format!("--servers={}", names.join(",")));
        } else if !options.groups.is_empty() {
            args.push(format!("--group={}", options.groups.join(",")));
        }
        args.push(format!("--max-name-length={MAX_NAME_LENGTH}"));
        if profile.uses_typescript_sdk() {
            args.push(format!("--max-message-size={SDK_MAX_MESSAGE_MIB}"));
        }
        let mut connection_timeout_ms = None;
        if profile.keeps_first_tool_list() {
            let wait = first_list_wait_seconds(chosen);
            args.push(format!("--wait={wait}"));
            connection_timeout_ms = Some(wait * 1000 + MARGIN_MS);
        } else if profile.timeout_meaning() == TimeoutMeaning::Connection {
            // Such a client's own limit is no longer than the proxy's usual wait.
            connection_timeout_ms = Some(FIRST_LIST_WAIT_SECONDS * 1000 + MARGIN_MS);
        }
        let request_timeout_ms = request_timeout_ms(chosen);
        let env = self.proxy_environment(chosen, path_need);
        match export {
            Export::Unchanged => {
                let env: JsonObject = env
                    .into_iter()
                    .map(|(name, text)| (name, text.authored().into()))
                    .collect();
                let definition = without_blanks(json!({
                    "command": program,
                    "args": args,
                    "env": env,
                    "requestTimeoutMs": request_timeout_ms,
                }));
                self.add_unchanged(ENTRY_NAME, &definition.into());
            }
            Export::Translated(write_entry) => {
                let link = Link::Stdio {
                    command: Text::literal(program),
                    args: args.iter().map(|arg| Text::literal(arg)).collect(),
                    env,
                    cwd: None,
                };
                let entry = Portable {
                    connection_timeout_ms,
                    request_timeout_ms,
                    approval: self.shared_approval_mode(chosen),
                    ..Portable::plain(ENTRY_NAME, link)
                };
                self.add_translated(&entry, write_entry, Vec::new());
            }
        }
    }

    /// One entry has one mode, so the strictest applies to all.
    ///
    /// It is never `approve`, which would also cover the servers that are added later.
    fn shared_approval_mode(&mut self, chosen: &[Chosen]) -> Option<ApprovalMode> {
        if !self.client.profile().runs_as_agent() {
            return None;
        }
        let mode_of = |chosen: &Chosen| chosen.server.codex.as_ref()?.default_tools_approval_mode;
        let asks = |chosen: &Chosen| mode_of(chosen) == Some(ApprovalMode::Prompt);
        let shared = chosen.iter().any(asks).then_some(ApprovalMode::Prompt);
        let reason = match shared {
            Some(_) => "The proxy's entry has one mode, and another server needs \"prompt\".",
            None => "The proxy's entry has one mode, which later servers would get too.",
        };
        for chosen in chosen {
            if mode_of(chosen).unwrap_or_default() != shared.unwrap_or_default() {
                let note = Omission::of_field(&chosen.server.name, "its own approval mode", reason);
                self.omissions.push(note);
            }
        }
        shared
    }

    /// Whether `codex.agents` may keep a server from this client.
    fn depends_on_agent(&self) -> bool {
        let mut entries = self.config.servers().values();
        self.client.profile().runs_as_agent()
            && entries.any(|entry| entry.pointer("/codex/agents").is_some())
    }

    /// The names that fit in a list with commas between them. The other servers are left out.
    fn listable_names<'c>(&mut self, chosen: &'c [Chosen]) -> Vec<&'c str> {
        let mut names = Vec::new();
        for Chosen { server, .. } in chosen {
            if server.name.contains(',') {
                let reason = self.config.ports.hint(ClientAction::AvoidCommaInName);
                self.omissions
                    .push(Omission::of_server(&server.name, reason));
            } else {
                names.push(server.name.as_str());
            }
        }
        names
    }

    /// Clients give their servers few variables, so the entry names those that the proxy needs.
    fn proxy_environment(&mut self, chosen: &[Chosen], path_need: &PathNeed) -> Pairs {
        let config = self.config;
        let variables = &config.variables;
        let working_dir = &config.ports.host.locations().working_dir;
        let mut paths = Vec::new();
        for name in LOCATION_VARIABLES {
            if let Some(path) = variables.of_process(name) {
                paths.push((name, absolute(path, working_dir)));
            }
        }
        if !path_need.servers.is_empty() {
            paths.push(("PATH", path_need.search_path.clone()));
        }

        let mut env: IndexMap<String, Text> = IndexMap::new();
        for (name, path) in paths {
            if self.mode == Mode::Project {
                let reason = "A project's file gets no path of this machine.";
                self.note_variable(name, reason, "Set it where the client starts.");
            } else {
                env.insert(name.into(), Text::literal(&path));
            }
        }
        let remembered = std::mem::take(&mut self.shell.variables);
        for name in needed_variables(chosen, variables) {
            if variables.of_process(&name).is_none() && !remembered.contains(&name) {
                self.note_variable(&name, "It is not set.", STORE_VARIABLE);
            } else if self.client.profile().can_pass_variables() {
                let reference = Text::reference_to(&name, variables);
                env.entry(name.clone()).or_insert(reference);
                self.shell.variables.insert(name);
            } else if name != "HOME" && name != "PATH" {
                let reason = format!("{} cannot hand a variable on.", self.client);
                self.note_variable(&name, &reason, STORE_VARIABLE);
            }
        }
        for name in WEB_PROXY_VARIABLES {
            if variables.of_process(name).is_some() && !env.contains_key(name) {
                let reason = "It is set in this shell, and the client may not hand it on.";
                self.note_variable(name, reason, STORE_VARIABLE);
            }
        }
        env.into_iter().collect()
    }

    fn note_variable(&mut self, name: &str, reason: &str, hint: &str) {
        let note = Omission::of_field(ENTRY_NAME, &format!("the value of {name}"), reason);
        self.omissions.push(note.with_hint(hint));
    }
}

/// Long enough for each server that was given a start of its own length.
fn first_list_wait_seconds(chosen: &[Chosen]) -> u64 {
    let mut wait = FIRST_LIST_WAIT_SECONDS;
    for Chosen { definition, server } in chosen {
        if definition.fields().contains_key("connectionTimeoutMs") {
            wait = wait.max(server.connection_timeout.as_secs());
        }
    }
    wait.min(LONGEST_WAIT_SECONDS)
}

/// Long enough for the slowest server, or `None` if a client's usual limit is.
fn request_timeout_ms(chosen: &[Chosen]) -> Option<u64> {
    let mut longest = 0;
    for Chosen { definition, server } in chosen {
        let mut timeout = server.request_timeout.as_millis() as u64;
        if definition
            .guards()
            .is_ok_and(|guards| guards.ask_destructive || !guards.ask.is_empty())
        {
            timeout = timeout.saturating_add(guard::ANSWER_TIMEOUT.as_millis() as u64);
        }
        longest = longest.max(timeout);
    }
    (longest > USUAL_REQUEST_TIMEOUT_MS).then(|| longest.saturating_add(MARGIN_MS))
}

/// The client starts the proxy in a directory of its own choice, so a relative path would break.
fn absolute(path: String, working_dir: &Path) -> String {
    if path.trim().starts_with('~') {
        path
    } else {
        working_dir.join(path.trim()).to_string_lossy().into()
    }
}

/// The variables that the servers refer to, and that the proxy will not find in OpenClaw's files.
fn needed_variables(chosen: &[Chosen], variables: &Variables) -> IndexSet<String> {
    let mut needed = IndexSet::new();
    for server in chosen {
        let Some(portable) = Portable::of(server, variables, &mut Vec::new()) else {
            continue;
        };
        for name in portable.texts().into_iter().flat_map(Text::variables) {
            if !variables.is_only_stored(name) && variables.command_for(name).is_none() {
                needed.insert(name.to_owned());
            }
        }
    }
    needed
}
