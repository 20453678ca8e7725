//! The one entry that runs our proxy in place of all the servers.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::draft::Draft;
use super::portable::{Chosen, Link, Pairs, Portable};
use super::profile::Export;
use super::text::Text;
use super::{Omission, ProjectionOptions};
use crate::definition::{ServerDefinition, Variables};
use crate::ports::ClientAction;

/// The name `openclaw` is avoided, since it is usual for an entry that runs the bridge.
const ENTRY_NAME: &str = "openclaw-proxy";
/// Clients refuse a tool name past 64 characters. The longest prefix is `mcp__<entry>__`.
const MAX_NAME_LENGTH: usize = 64 - "mcp____".len() - ENTRY_NAME.len();
/// How long the proxy waits for servers, for a client that keeps its first list of tools.
const FIRST_LIST_WAIT_SECONDS: u64 = 25;
/// How long that client is told to wait for the proxy.
const FIRST_LIST_TIMEOUT_MS: u64 = 30_000;
/// The variables that tell the proxy where the registry is.
const LOCATION_VARIABLES: [&str; 4] = [
    "OPENCLAW_HOME",
    "OPENCLAW_STATE_DIR",
    "OPENCLAW_CONFIG_PATH",
    "OPENCLAW_INCLUDE_ROOTS",
];

impl Draft<'_> {
    pub(super) fn add_proxy(
        &mut self,
        export: Export,
        program: &str,
        chosen: &[Chosen],
        options: &ProjectionOptions,
    ) {
        let mut args = vec!["proxy".to_owned()];
        // Without a list of names, the proxy also serves the servers that are added later.
        if !options.servers.is_empty() || self.depends_on_agent() {
            let names = self.listable_names(chosen);
            if names.is_empty() {
                return;
            }
            args.push(format!("--servers={}", names.join(",")));
        }
        args.push(format!("--max-name-length={MAX_NAME_LENGTH}"));
        let mut connection_timeout_ms = None;
        if self.client.profile().keeps_first_tool_list() {
            args.push(format!("--wait={FIRST_LIST_WAIT_SECONDS}"));
            connection_timeout_ms = Some(FIRST_LIST_TIMEOUT_MS);
        }
        let env = self.proxy_environment(chosen);
        match export {
            Export::Unchanged => {
                let definition = ServerDefinition::stdio(program, args, Vec::new(), None);
                self.add_unchanged(ENTRY_NAME, &definition);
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
                    ..Portable::plain(ENTRY_NAME, link)
                };
                self.add_translated(&entry, write_entry, Vec::new());
            }
        }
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
    fn proxy_environment(&mut self, chosen: &[Chosen]) -> Pairs {
        let config = self.config;
        let working_dir = &config.ports.host.locations().working_dir;
        let mut env: IndexMap<String, Text> = IndexMap::new();
        for name in LOCATION_VARIABLES {
            if let Some(path) = config.variables.of_process(name) {
                env.insert(name.into(), Text::literal(&absolute(path, working_dir)));
            }
        }
        for name in needed_variables(chosen, &config.variables) {
            let obstacle = match config.variables.of_process(&name) {
                Some(_) => self.client.profile().cannot_pass_variable(&name),
                None => Some("It is not set."),
            };
            if let Some(reason) = obstacle {
                let note = Omission::of_field(ENTRY_NAME, &format!("the value of {name}"), reason)
                    .with_hint("Put it in the .env file of OpenClaw's state directory.");
                self.omissions.push(note);
            } else {
                let reference = Text::reference_to(&name, &config.variables);
                env.insert(name, reference);
            }
        }
        env.into_iter().collect()
    }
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
            if !variables.is_only_stored(name) {
                needed.insert(name.to_owned());
            }
        }
    }
    needed
}
